"""The peer's side of the workloads on edges and graphs, whose models these classes define."""

import io
import itertools
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peer_models import median_ms
from torch import Tensor, nn
from torch_geometric.nn import GINEConv, global_mean_pool

Forms = dict[str, Callable[[], float]]
WIDTH = 64


def mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def sum_at(rows: Tensor, values: Tensor, like: Tensor) -> Tensor:
    zeros = values.new_zeros(like.shape[0], values.shape[1])
    return zeros.scatter_add(0, rows[:, None].expand_as(values), values)


class TrackNetwork(nn.Module):
    """An interaction network that scores each edge, as in particle tracking."""

    def __init__(self) -> None:
        super().__init__()
        self.edge, self.node, self.score = mlp(10, 40, 40, 4), mlp(7, 40, 40, 3), mlp(10, 40, 40, 1)

    def forward(self, x: Tensor, edge_index: Tensor, edge_attr: Tensor) -> Tensor:
        source, target = edge_index[0], edge_index[1]
        e = self.edge(torch.cat([x[target], x[source], edge_attr], 1))
        x = self.node(torch.cat([x, sum_at(target, e, x)], 1))
        return torch.sigmoid(self.score(torch.cat([x[target], x[source], e], 1)))


class MeshBlock(nn.Module):
    """With `mix_first` it multiplies on the nodes and then gathers, which is less arithmetic."""

    def __init__(self, mix_first: bool) -> None:
        super().__init__()
        self.edge, self.node = mlp(3 * WIDTH, WIDTH, WIDTH), mlp(2 * WIDTH, WIDTH, WIDTH)
        self.edge_norm, self.node_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.mix_first = mix_first

    def forward(self, x: Tensor, edge_index: Tensor, e: Tensor) -> tuple[Tensor, Tensor]:
        source, target = edge_index[0], edge_index[1]
        if self.mix_first:
            of_target, of_source, of_edge = self.edge[0].weight.chunk(3, 1)
            here = (x @ of_target.T).index_select(0, target)
            there = (x @ of_source.T).index_select(0, source)
            update = self.edge[1:](here + there + torch.addmm(self.edge[0].bias, e, of_edge.T))
        else:
            ends = [x.index_select(0, target), x.index_select(0, source)]
            update = self.edge(torch.cat([*ends, e], 1))
        e = e + self.edge_norm(update)
        return x + self.node_norm(self.node(torch.cat([x, sum_at(target, e, x)], 1))), e


class MeshNetwork(nn.Module):
    def __init__(self, mix_first: bool) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(MeshBlock(mix_first) for _ in range(4))

    def forward(self, x: Tensor, edge_index: Tensor, e: Tensor) -> Tensor:
        for block in self.blocks:
            x, e = block(x, edge_index, e)
        return x


class MoleculeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.atoms, self.readout = nn.Linear(9, WIDTH), nn.Linear(WIDTH, 1)
        self.convs = nn.ModuleList(GINEConv(mlp(WIDTH, WIDTH, WIDTH), edge_dim=3) for _ in range(3))
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(3))

    def forward(self, x: Tensor, edges: Tensor, e: Tensor, owner: Tensor, graphs: int) -> Tensor:
        x = self.atoms(x)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = x + torch.relu(norm(conv(x, edges, e)))
        y: Tensor = self.readout(global_mean_pool(x, owner, graphs))
        return y


def each_ms(run: Callable[..., object], items: Sequence[Sequence[Any]], repeats: int) -> float:
    return median_ms(lambda: [run(*item) for item in items], repeats) / len(items)


def steps_ms(model: nn.Module, batches: Sequence[Sequence[Any]], compiled: bool = False) -> float:
    """A batch is the model's inputs and then the target."""
    adam = torch.optim.Adam(model.parameters(), 1e-3, fused=True)
    forward = torch.compile(model, dynamic=len(batches) > 1) if compiled else model

    def step(*batch: Tensor) -> None:
        adam.zero_grad()
        torch.autograd.backward(nn.functional.mse_loss(forward(*batch[:-1]), batch[-1]))
        adam.step()

    return each_ms(step, batches, 3)


def track_inference() -> Forms:
    torch.set_num_threads(1)
    model = TrackNetwork().eval()
    graphs = [
        (torch.randn(n, 3), torch.randint(n, (2, 2 * n)), torch.randn(2 * n, 4))
        for n in range(80, 120)
    ]

    def in_torch(scripted: bool) -> float:
        with torch.no_grad():
            form = torch.jit.freeze(torch.jit.script(model)) if scripted else model
            return each_ms(form, graphs, 21)

    def in_onnx_runtime() -> float:
        import onnxruntime

        file = io.BytesIO()
        axes = {"x": {0: "nodes"}, "index": {1: "edges"}, "e": {0: "edges"}}
        torch.onnx.export(
            model, graphs[0], file, input_names=list(axes), dynamic_axes=axes, dynamo=False
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(file.getvalue(), options)
        feeds = [
            (None, {name: tensor.numpy() for name, tensor in zip(axes, graph, strict=True)})
            for graph in graphs
        ]
        return each_ms(session.run, feeds, 21)

    return {
        "torch": partial(in_torch, False),
        "torchscript": partial(in_torch, True),
        "onnxruntime": in_onnx_runtime,
    }


def mesh_step() -> Forms:
    grid = torch.arange(150 * 150).reshape(150, 150)
    pairs = [(grid[:, 1:], grid[:, :-1]), (grid[1:], grid[:-1]), (grid[1:, 1:], grid[:-1, :-1])]
    edges = torch.cat([torch.stack([a.flatten(), b.flatten()]) for a, b in pairs], 1)
    edges = torch.cat([edges, edges.flip(0)], 1)
    edges = edges[:, edges[1].argsort(stable=True)]
    x, target = torch.randn(2, 150 * 150, WIDTH)
    batches = [(x, edges, torch.randn(edges.shape[1], WIDTH), target)]
    return {
        "torch": lambda: steps_ms(MeshNetwork(False), batches),
        "mix_first": lambda: steps_ms(MeshNetwork(True), batches),
        "mix_first_compiled": lambda: steps_ms(MeshNetwork(True), batches, compiled=True),
    }


def molecule_step() -> Forms:
    with np.load(Path(os.environ["GRAPHONET_DATA"]) / "hiv.npz") as file:
        data = {key: torch.from_numpy(value) for key, value in file.items()}
    batches = []
    for first in range(0, 50 * 32, 32):
        nodes, edges = data["node_ptr"][first : first + 33], data["edge_ptr"][first : first + 33]
        x = data["x"][nodes[0] : nodes[-1]].float()
        graph = data["edge_index"][:, edges[0] : edges[-1]].long() - nodes[0]
        e = data["edge_attr"][edges[0] : edges[-1]].float()
        owner = torch.arange(32).repeat_interleave(nodes.diff())
        batches.append((x, graph, e, owner, 32, data["y"][first : first + 32, None]))
    return {
        "pyg": lambda: steps_ms(MoleculeNetwork(), batches),
        "pyg_compiled": lambda: steps_ms(MoleculeNetwork(), batches, compiled=True),
    }
