"""The time that PyTorch Geometric needs to train fit's `--model sage` to a validation score.

    peer_training.py GRAPH.npz TARGET [--dropout P] [--weight-decay D]

It tunes the whole graph's learning rate, and then NeighborLoader's batch size, fanout and learning
rate one after another. The clock runs from arrays in memory, and stands still while a score is taken.
Both the latest weights and their running average are scored, and the better counts. It needs pyg-lib.
Prints {"seconds": ..., "form": ...}, with the median of three further runs of the best form.
"""

import argparse
import copy
import json
import math
import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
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
SCORES_IN_A_RUN = 12


@dataclass(frozen=True)
class Form:
    learning_rate: float = 0.01
    seeds: int = 0  # For the whole graph.
    fanout: int = 8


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

    def means(self) -> tuple[Tensor, Tensor]:
        """The matrix of the mean over neighbours, and its transpose."""
        rows, columns = (torch.from_numpy(x) for x in (self.links.indptr, self.links.indices))
        shares = 1 / rows.diff().clamp(min=1)
        weights = shares.repeat_interleave(rows.diff()), shares[columns]
        one, other = (torch.sparse_csr_tensor(rows, columns, w, self.links.shape) for w in weights)
        return one, other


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

    def forward(self, x: Any, first_mean: Any, second_mean: Any) -> Any:
        """A mean gives rows only for the nodes that the next layer needs, which come first."""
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
        return self.readout(self.activated(self.second(torch.cat([x[: len(near)], near], 1))))


def whole_graph(problem: Problem) -> Iterator[tuple[Any, ...]]:
    """Each step's inputs, the rows of its output that are labelled, and their nodes."""
    matrices = problem.means()

    def mean(x: Tensor) -> Any:
        return ReducingShift.apply(*matrices, x)

    hop = mean(problem.x) if isinstance(problem.x, Tensor) else None  # It never changes.
    while True:
        inputs = problem.x, mean if hop is None else lambda _: hop, mean
        yield inputs, problem.training, problem.training


def sampled(problem: Problem, form: Form) -> Iterator[tuple[Any, ...]]:
    rows, columns = (
        torch.from_numpy(x).long() for x in (problem.links.indptr, problem.links.indices)
    )
    ends = torch.stack([columns, torch.repeat_interleave(rows.diff())])
    graph, conv = Data(edge_index=ends, num_nodes=len(problem.labels)), SimpleConv("mean")
    loader = NeighborLoader(
        graph,
        [form.fanout] * 2,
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
            nearest = batch.edge_index[:, : edges[0]]
            means = mean_into(batch.edge_index, sum(nodes[:2])), mean_into(nearest, nodes[0])
            yield (x, *means), slice(None), batch.n_id[: nodes[0]]


def seconds_to_target(problem: Problem, form: Form, given: Any, limit: float, seed: int) -> float:
    """Infinite if it takes longer than `limit`."""
    torch.manual_seed(seed)
    whole, model = next(whole_graph(problem))[0], Sage(problem, given.dropout)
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
            found = network(*whole)[problem.validation].argmax(1)
        return bool((found == problem.labels[problem.validation]).float().mean() >= given.target)

    spent, scored, start = 0.0, 0.0, time.perf_counter()
    batches = sampled(problem, form) if form.seeds else whole_graph(problem)
    for step, (inputs, rows, nodes) in enumerate(batches):
        adam.zero_grad()
        torch.autograd.backward(
            functional.cross_entropy(model(*inputs)[rows], problem.labels[nodes])
        )
        adam.step()
        with torch.no_grad():
            torch._foreach_lerp_(means, trained, 8 / (step + 8))
        spent += time.perf_counter() - start
        if spent >= min(scored + limit / SCORES_IN_A_RUN, limit):
            if has_arrived(average) or has_arrived(model.eval()):
                return spent
            scored, _ = spent, model.train()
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
            times[form] = seconds_to_target(problem, form, given, limit, seed=0)
            print(form, times[form], file=sys.stderr)
        return min(forms, key=times.__getitem__)

    form = best_of(Form(seeds=1024), Form(seeds=256), Form(seeds=4096))
    form = best_of(
        form, replace(form, fanout=4), replace(form, fanout=16), replace(form, fanout=32)
    )
    form = best_of(form, replace(form, learning_rate=0.003), replace(form, learning_rate=0.03))
    form = best_of(form, replace(form, seeds=form.seeds // 2), replace(form, seeds=form.seeds * 2))
    form = best_of(form, Form(), Form(0.03))
    limit = min(given.limit, 1.5 * times[form])
    seconds = median(seconds_to_target(problem, form, given, limit, seed) for seed in (1, 2, 3))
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
