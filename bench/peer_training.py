"""The time that PyTorch Geometric needs to train fit's `--model sage` to a validation score.

    peer_training.py GRAPH.npz TARGET [--dropout P] [--weight-decay D]

It tunes NeighborLoader's batch size, fanout and learning rate one after another, and then the whole
graph's learning rate. With dense features, a form may take their first mean once, on the whole graph,
and then samples one hop. The clock runs from arrays in memory, and stands still while a score is taken.
Both the latest weights and their running average are scored, and the better counts. A run is credited
with the time halfway between its last two scores. It needs pyg-lib.
Prints {"seconds": ..., "form": ...}, with the median of three further runs of the best form.
"""

import argparse
import copy
import itertools
import json
import math
import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import scipy.sparse
import torch
from peer_models import ReducingShift
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader
from torch_geometric.nn import SimpleConv

WIDTH = 64
SCORES_IN_A_RUN = 8


@dataclass(frozen=True)
class Form:
    learning_rate: float = 0.01
    seeds: int = 0  # For the whole graph.
    fanout: int = 8
    hoists: bool = True


class Problem:
    """What both forms need. The time to make it counts for both."""

    def __init__(self, arrays: dict[str, Any]) -> None:
        self.labels = torch.from_numpy(arrays.get("y", arrays.get("labels"))).long()
        self.training, self.validation = (
            torch.from_numpy(arrays[f"{part}_mask"]).nonzero()[:, 0] for part in ("train", "val")
        )
        shape = (len(self.labels),) * 2
        if "edges" in arrays:
            ones = np.ones(len(arrays["edges"]), np.float32)
            links = scipy.sparse.csr_array((ones, arrays["edges"].T), shape)
            x = torch.from_numpy(arrays["x"])
            self.x = (x - x.mean(0)) / x.std(0)
        else:
            links, self.x = (
                scipy.sparse.csr_array(
                    tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr")),
                    arrays[f"{name}_shape"],
                )
                for name in ("adj", "attr")
            )
        self.links = links + links.T

    def mean_into(self, nodes: Any = slice(None), learns: bool = True) -> Any:
        """The mean over the neighbours of `nodes`. Only one that `learns` has a gradient."""
        links = self.links[nodes] if isinstance(nodes, np.ndarray) else self.links
        degrees = np.diff(links.indptr)
        shares = np.repeat(1 / degrees.clip(min=1).astype(np.float32), degrees)
        means = scipy.sparse.csr_array((shares, links.indices, links.indptr), links.shape)
        matrices = [
            torch.sparse_csr_tensor(*map(torch.from_numpy, (m.indptr, m.indices, m.data)), m.shape)
            for m in (means, means.T.tocsr() if learns else means)
        ]
        return lambda x: ReducingShift.apply(*matrices, x)

    def whole(self, nodes: Tensor, learns: bool) -> tuple[Any, ...]:
        """The model's inputs for the outputs of `nodes`, with all their neighbours."""
        last = self.mean_into(nodes.numpy(), learns)
        if not isinstance(self.x, Tensor):
            return self.x, self.mean_into(learns=learns), last, nodes
        hop = self.mean_into(learns=False)(self.x)  # It never changes.
        return self.x, lambda _: hop, last, nodes


class Sage(nn.Module):
    """Two SAGEConv layers and a readout. Sparse features are multiplied before their mean is taken."""

    def __init__(self, problem: Problem, dropout: float) -> None:
        super().__init__()
        inputs, self.dropout = problem.x.shape[1], dropout
        self.own, self.near = (nn.Linear(inputs, WIDTH, bias=k == 0) for k in range(2))
        self.words = nn.Parameter(torch.empty(inputs, 2 * WIDTH).uniform_(-1, 1) / inputs**0.5)
        self.second = nn.Linear(2 * WIDTH, WIDTH)
        self.readout = nn.Linear(WIDTH, int(problem.labels.max()) + 1)
        self.own.weight.requires_grad_(is_dense := isinstance(problem.x, Tensor))
        self.near.requires_grad_(is_dense)
        self.words.requires_grad_(not is_dense)

    def activated(self, x: Tensor) -> Tensor:
        return functional.dropout(x.relu(), self.dropout, self.training)

    def forward(self, x: Any, first_mean: Any, second_mean: Any, rows: Any) -> Any:
        """A mean gives only the rows that are needed: the first ones, and at last `rows`."""
        if isinstance(x, Tensor):
            near = self.near(first_mean(x))
            x = near + self.own(x[: len(near)])
        else:
            words, starts, counts = map(torch.from_numpy, (x.indices, x.indptr[:-1], x.data))
            both = functional.embedding_bag(
                words, self.words, starts, mode="sum", per_sample_weights=counts
            )
            near = first_mean(both[:, WIDTH:].contiguous())
            x = near + both[: len(near), :WIDTH] + self.own.bias
        near = second_mean(x := self.activated(x))
        return self.readout(self.activated(self.second(torch.cat([x[rows], near], 1))))


def whole_graph(problem: Problem) -> Iterator[tuple[Any, ...]]:
    """Each step's inputs, and the nodes of its output."""
    return itertools.repeat((problem.whole(problem.training, learns=True), problem.training))


def sampled(problem: Problem, form: Form) -> Iterator[tuple[Any, ...]]:
    rows, columns = (
        torch.from_numpy(x).long() for x in (problem.links.indptr, problem.links.indices)
    )
    ends = torch.stack([columns, torch.repeat_interleave(rows.diff())])
    graph, conv = Data(edge_index=ends, num_nodes=len(problem.labels)), SimpleConv("mean")
    hoists = form.hoists and isinstance(problem.x, Tensor)
    hop = problem.mean_into(learns=False)(problem.x) if hoists else None
    loader = NeighborLoader(
        graph,
        [form.fanout] * (1 if hoists else 2),
        problem.training,
        is_sorted=True,
        batch_size=form.seeds,
        shuffle=True,
    )

    def mean_into(edges: Tensor, count: int) -> Any:
        return lambda x: conv((x, None), edges, size=(len(x), count))

    while True:
        for batch in loader:
            nodes, edges = batch.num_sampled_nodes, batch.num_sampled_edges
            x = problem.x[batch.n_id if isinstance(problem.x, Tensor) else batch.n_id.numpy()]
            second = mean_into(batch.edge_index[:, : edges[0]], nodes[0])
            first = mean_into(batch.edge_index, sum(nodes[:2]))
            if hop is not None:
                first = partial(lambda ids, _: hop[ids], batch.n_id)
            yield (x, first, second, slice(nodes[0])), batch.n_id[: nodes[0]]


def seconds_to_target(
    problem: Problem, form: Form, given: Any, expected: float, limit: float, seed: int
) -> float:
    """Infinite if it takes longer than `limit`. The time `expected` sets how often it scores."""
    torch.manual_seed(seed)
    whole, model = problem.whole(problem.validation, learns=False), Sage(problem, given.dropout)
    average, trained = (
        copy.deepcopy(model).eval(),
        [x for x in model.parameters() if x.requires_grad],
    )
    means = [x for x in average.parameters() if x.requires_grad]
    adam = torch.optim.Adam(
        trained, form.learning_rate, weight_decay=given.weight_decay, fused=True
    )

    def has_arrived(network: Sage) -> bool:
        with torch.no_grad():
            found = network(*whole).argmax(1)
        return bool((found == problem.labels[problem.validation]).float().mean() >= given.target)

    spent, scored, scored_step, start = 0.0, 0.0, -1, time.perf_counter()
    batches = sampled(problem, form) if form.seeds else whole_graph(problem)
    for step, (inputs, nodes) in enumerate(batches):
        adam.zero_grad()
        torch.autograd.backward(functional.cross_entropy(model(*inputs), problem.labels[nodes]))
        adam.step()
        with torch.no_grad():
            torch._foreach_lerp_(means, trained, 8 / (step + 8))
        spent += time.perf_counter() - start
        if spent >= min(scored + expected / SCORES_IN_A_RUN, limit):
            if has_arrived(average) or has_arrived(model.eval()):
                return spent if step == scored_step + 1 else (scored + spent) / 2
            scored, scored_step, _ = spent, step, model.train()
        if spent >= limit:
            break
        start = time.perf_counter()
    return math.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    parser.add_argument("target", type=float)
    parser.add_argument("--dropout", type=float, default=0)
    parser.add_argument("--weight-decay", type=float, default=0)
    parser.add_argument("--limit", type=float, default=30, help="seconds for one run")
    given = parser.parse_args()
    warnings.filterwarnings("ignore")
    arrays, start = dict(np.load(given.graph)), time.perf_counter()
    problem = Problem(arrays)
    preparing, times = time.perf_counter() - start, dict[Form, float]()

    def best_of(*forms: Form) -> Form:
        for form in (form for form in forms if form not in times):
            limit = min([given.limit, *times.values()])
            times[form] = seconds_to_target(problem, form, given, limit, limit, seed=0)
            print(form, times[form], file=sys.stderr)
        return min(forms, key=times.__getitem__)

    form = best_of(Form(seeds=1024), Form(seeds=256), Form(seeds=4096))
    form = best_of(
        form, replace(form, fanout=4), replace(form, fanout=16), replace(form, fanout=32)
    )
    form = best_of(form, replace(form, learning_rate=0.003), replace(form, learning_rate=0.03))
    form = best_of(form, replace(form, seeds=form.seeds // 2), replace(form, seeds=form.seeds * 2))
    if isinstance(problem.x, Tensor):
        form = best_of(form, replace(form, hoists=False))
    form = best_of(form, Form(), Form(0.03))
    expected, limit = min(given.limit, times[form]), given.limit
    seconds = median(
        seconds_to_target(problem, form, given, expected, limit, seed) for seed in (1, 2, 3)
    )
    print(
        json.dumps(
            {
                "seconds": preparing + min(seconds, limit),
                "form": str(form),
                "arrived": seconds < math.inf,
            }
        )
    )


if __name__ == "__main__":
    main()
