"""Times benchmarks in PyTorch, PyTorch Geometric, ONNX Runtime and igraph, under our names.

    peer.py NAME... [--form FORM...]

Each is run in every form that a skilled user would try. Prints {name: {form: milliseconds}}.
"""

import argparse
import json
import os
import warnings
from collections.abc import Callable
from functools import cache, partial
from itertools import cycle
from pathlib import Path

import igraph
import numpy as np
import torch
from peer_message_passing import Forms, mesh_step, molecule_step, track_inference
from peer_models import GraphFilter, ReducingShift, Shift, as_csr, median_ms, step_ms
from peer_potential import force_call, force_step
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import GATConv, TAGConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.transforms import LargestConnectedComponents
from torch_geometric.utils import add_self_loops, coalesce, to_undirected

NODES, EDGES = 169_343, 1_166_243
WIDTHS = (1, 7, 16, 33, 64, 256)


def data_edges(name: str) -> Tensor:
    with np.load(Path(os.environ["GRAPHONET_DATA"]) / f"{name}.npz") as file:
        if "adj_indptr" in file:
            degrees = np.diff(file["adj_indptr"])
            listed = np.stack([np.repeat(np.arange(len(degrees)), degrees), file["adj_indices"]])
        else:
            listed = file["edge_index"] if "edge_index" in file else file["edges"].T
    edges: Tensor = to_undirected(torch.from_numpy(listed).long())
    return edges


@cache
def sparse_graph(kind: str, nodes: int) -> tuple[Tensor, Tensor, int]:
    count = nodes * EDGES // NODES
    if kind == "directed":
        edges = coalesce(torch.randint(nodes, (2, 2 * count)))
    elif kind in ("uniform", "power_law"):
        ends = torch.rand(2, count, dtype=torch.float64) ** (3 if kind == "power_law" else 1)
        edges = to_undirected((nodes * ends).long(), num_nodes=nodes)
    else:
        edges = data_edges(kind)
        nodes = int(edges.max()) + 1
    if kind in ("uniform", "directed"):
        return edges, torch.full((edges.shape[1],), 1 / 14), nodes
    return edges, gcn_norm(edges, num_nodes=nodes, add_self_loops=False)[1], nodes


def sparse_shift(width: int = 64) -> Forms:
    shift, x = as_csr(*sparse_graph("uniform", NODES)), torch.randn(NODES, width)
    y = torch.zeros_like(x)
    return {
        "csr": lambda: median_ms(lambda: shift @ x),
        "csr_in_place": lambda: median_ms(lambda: torch.addmm(y, shift, x, beta=0, out=y)),
        "csr_reduce": lambda: median_ms(lambda: torch.sparse.mm(shift, x, "sum")),
    }


def sparse_step(
    width: int = 64,
    kind: str = "uniform",
    nodes: int = NODES // 10,
    dtype: torch.dtype = torch.float32,
) -> Forms:
    edges, weights, nodes = sparse_graph(kind, nodes)
    shift = as_csr(edges, weights.to(dtype), nodes)
    reverse = as_csr(edges.flip(0), weights.to(dtype), nodes) if kind == "directed" else shift
    x = torch.randn(nodes, width, dtype=dtype)

    def pyg(*graph: Tensor) -> float:
        return step_ms([TAGConv(width, width, K=3, normalize=False) for _ in range(2)], x, graph)

    def plain(kernel: type[Shift]) -> float:
        return step_ms(
            [GraphFilter(width, width, 4, kernel) for _ in range(2)], x, (shift, reverse)
        )

    return {
        "pyg_edge_index": partial(pyg, edges, weights.to(dtype)),
        "pyg_csr": partial(pyg, shift),
        "csr": partial(plain, Shift),
        "csr_reduce": partial(plain, ReducingShift),
    }


def bernoulli_graph(nodes: int = 8000) -> Tensor:
    u = torch.arange(nodes) / nodes
    chance = (u[:, None] - u).abs_().mul_(-2).exp_().mul_(0.8)
    upper = (torch.rand(nodes, nodes) < chance).triu_(1)
    return upper | upper.T


def bernoulli_triangle(nodes: int = 8000, block: int = 256) -> Tensor:
    """The same graph, with each pair drawn once, in blocks that stay in the cache."""
    u = torch.arange(nodes) / nodes
    links = torch.zeros(nodes, nodes, dtype=torch.bool)
    for first in range(0, nodes, block):
        rows = slice(first, first + block)
        chance = (u[rows, None] - u[first:]).abs_().mul_(-2).exp_().mul_(0.8)
        upper = (torch.rand(chance.shape) < chance).triu_(1)
        links[rows, first:] = upper
        links[first:, rows] |= upper.T
    return links


def sample_dense() -> Forms:
    return {
        "torch": lambda: median_ms(bernoulli_graph, 3),
        "torch_triangle": lambda: median_ms(bernoulli_triangle, 3),
    }


@cache
def dense_graph(dtype: torch.dtype = torch.float32) -> Tensor:
    return bernoulli_graph().to(dtype) / 8000


def dense_shift(width: int = 32, dtype: torch.dtype = torch.float32) -> Forms:
    shift, x = dense_graph(dtype), torch.randn(8000, width, dtype=dtype)
    rows = x.T.contiguous()
    return {
        "dense": lambda: median_ms(lambda: shift @ x, 3),
        "dense_transposed": lambda: median_ms(lambda: rows @ shift, 3),
    }


def dense_step() -> Forms:
    layers = [GraphFilter(a, b, 4) for a, b in ((1, 32), (32, 32), (32, 1))]
    return {"dense": lambda: step_ms(layers, torch.randn(8000, 1), (dense_graph(), dense_graph()))}


def sample_sparse() -> Forms:
    nodes = 1_000_000
    blocks = ((0.1 + 0.3 * np.eye(4)) * 20 / (0.175 * nodes)).tolist()
    return {"igraph": lambda: median_ms(lambda: igraph.Graph.SBM(blocks, [nodes // 4] * 4), 1)}


def attention_step() -> Forms:
    if "GRAPHONET_DATA" in os.environ:
        graph = LargestConnectedComponents()(Data(edge_index=data_edges("cora"), num_nodes=2708))
    else:
        graph = Data(edge_index=to_undirected(torch.randint(2485, (2, 5069))), num_nodes=2485)
    edges, x = add_self_loops(graph.edge_index)[0], torch.randn(graph.num_nodes, 32)

    def run(compiled: bool) -> float:
        layers = [GATConv(32, 32, add_self_loops=False) for _ in range(128)]
        for layer in layers if compiled else []:
            layer.compile(dynamic=False)
        return step_ms(layers, x, (edges,), torch.tanh)

    return {"pyg": partial(run, False), "pyg_compiled": partial(run, True)}


def control_tick() -> Forms:
    layouts, x = cycle(list(11 * torch.rand(1000, 100, 2))), torch.randn(100, 6)
    history, hidden, readout = [x, x, x], nn.Linear(18, 64), nn.Linear(64, 2)

    def tick() -> object:
        position = next(layouts)
        links = (torch.cdist(position, position) <= 2).float().fill_diagonal_(0)
        shift = links / links.sum(1, keepdim=True).clamp_min(1)
        history[:] = x, shift @ history[0], shift @ history[1]
        return readout(torch.tanh(hidden(torch.cat(history, 1))))

    def run() -> float:
        with torch.inference_mode():
            return median_ms(tick, 1001)

    return {"dense": run}


WORKLOADS: dict[str, Callable[[], Forms]] = {
    "headline/sparse_shift": sparse_shift,
    "headline/sparse_step": partial(sparse_step, nodes=NODES),
    "headline/dense_shift": dense_shift,
    "headline/dense_step": dense_step,
    "headline/sample_dense": sample_dense,
    "headline/sample_sparse": sample_sparse,
    "headline/attention_step": attention_step,
    "headline/control_tick": control_tick,
    "headline/track_inference": track_inference,
    "headline/mesh_step": mesh_step,
    "headline/molecule_step": molecule_step,
    "headline/force_call": force_call,
    "headline/force_step": force_step,
    "headline/cora_step": partial(sparse_step, kind="cora"),
    "headline/tolokers_step": partial(sparse_step, kind="tolokers"),
    "headline/computers_step": partial(sparse_step, kind="amazon_computers"),
    "headline/power_law_step": partial(sparse_step, kind="power_law"),
    **{f"sparse/shift_width/{w}": partial(sparse_shift, w) for w in WIDTHS},
    **{f"sparse/step_width/{w}": partial(sparse_step, w) for w in WIDTHS},
    **{f"dense/shift_float/{w}": partial(dense_shift, w) for w in WIDTHS},
    **{f"dense/shift_double/{w}": partial(dense_shift, w, torch.float64) for w in WIDTHS},
    "sparse/step_directed": partial(sparse_step, kind="directed"),
    "sparse/step_double": partial(sparse_step, dtype=torch.float64),
    "sparse/step_one_thread": sparse_step,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=WORKLOADS, metavar="NAME")
    parser.add_argument("--form", nargs="+", help="run only these forms")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore")
    torch.manual_seed(0)
    threads = torch.get_num_threads()
    times = {}
    for name in arguments.names:
        torch.set_num_threads(1 if name.endswith("one_thread") else threads)
        forms = WORKLOADS[name]()
        times[name] = {
            form: run() for form, run in forms.items() if form in (arguments.form or forms)
        }
    print(json.dumps(times))


if __name__ == "__main__":
    main()
