"""Inputs like the example's, for graphs of other sizes."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from .arguments import WHOLE, Argument, Call
from .program import EDGES, GRAPHS, NODES, Domain
from .selecting import LOOPS_REMOVED

_LEAST = {"graphs": 11, "nodes": 41, "edges": 131, "pairs": 131}


def _primes(least: int) -> Iterator[int]:
    return (n for n in itertools.count(least) if all(n % k for k in range(2, math.isqrt(n) + 1)))


class Probe:
    """Each count is a prime that is not yet `taken`, so that a size tells its domain. The graph has
    loops, duplicate edges and isolated nodes."""

    def __init__(self, arguments: dict[str, Argument], taken: set[int]) -> None:
        self.counts: dict[Domain, int] = {WHOLE: 1}
        for domain in [NODES, *(x.domain for x in arguments.values() if x.domain)]:
            self._count(domain, taken)
        if any(x.role == "batch" for x in arguments.values()):
            self._count(GRAPHS, taken)
        self._random = torch.Generator().manual_seed(self.counts[NODES])
        nodes = self.counts[NODES]
        self._batch = torch.arange(nodes) * self.counts.get(GRAPHS, 1) // nodes
        self.of_fixed_shape = {
            name for name, x in arguments.items() if x.domain == WHOLE and x.rows > 1
        }
        self.values = {name: self._value(x) for name, x in arguments.items()}

    def _count(self, domain: Domain, taken: set[int]) -> None:
        if domain in self.counts:
            return
        more = [0]
        if domain == EDGES:
            more += [-LOOPS_REMOVED, self.counts[NODES], self.counts[NODES] - LOOPS_REMOVED]
        count = next(
            n for n in _primes(_LEAST[domain.kind]) if taken.isdisjoint(n + k for k in more)
        )
        taken.update(count + k for k in more)
        self.counts[domain] = count
        if domain == EDGES:
            self.counts[replace(EDGES, loops="appended")] = count + more[2]
            self.counts[replace(EDGES, loops="added")] = count + more[3]

    def _below(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self._random)

    def _ends(self, on: Domain) -> Tensor:
        """Node 0 has no edge, and the last node has, since PyTorch Geometric may count by it."""
        sizes = [self.counts[Domain(name=name)] for name in (on.source, on.target)]
        ends = torch.stack([1 + self._below(size - 1, self.counts[on]) for size in sizes])
        if on.source == on.target == "":
            graph = self._batch[ends[0]]
            first = torch.searchsorted(self._batch, graph).clamp(min=1)
            ends[1] = first + ends[1] % (torch.searchsorted(self._batch, graph, right=True) - first)
        ends[:, 0] = torch.tensor(sizes) - 1
        ends[:, -2:] = ends[:, :2]
        return ends

    def _rows(self, x: Argument, count: int) -> Tensor:
        """Each column is drawn from the example's, so that categories and weights stay valid."""
        example = torch.atleast_1d(x.example.detach().cpu())
        if not len(example):
            return example.new_ones(count, *example.shape[1:])
        rows = example.gather(0, self._below(len(example), count, *example.shape[1:]))
        rows = rows.float() if rows.is_floating_point() and rows.element_size() < 4 else rows
        return rows if x.example.dim() else rows[0]

    def _value(self, x: Argument) -> Any:
        if x.role == "offsets":
            return torch.searchsorted(self._batch, torch.arange(self.counts[GRAPHS] + 1))
        if x.domain is None or not isinstance(x.example, Tensor):
            return self.counts[x.domain] if x.domain else x.example
        if x.role == "batch":
            return self._batch
        if x.name in self.of_fixed_shape:
            return self._rows(x, x.rows)
        if x.role not in ("edges", "pairs", "picks"):
            return self._rows(x, self.counts[x.domain])
        ends = self._ends(x.domain)
        if x.example.layout == torch.strided:
            return (ends[0] if x.role == "picks" else ends).to(x.example.dtype).clone()
        weights = replace(x, example=x.example.to_sparse_coo().coalesce().values())
        shape = (self.counts[NODES],) * 2
        matrix = torch.sparse_coo_tensor(ends.flip(0), self._rows(weights, ends.shape[1]), shape)
        return matrix.coalesce().to_sparse(layout=x.example.layout)

    def arguments(self, call: Call, dtype: torch.dtype | None = None) -> list[Any]:
        """New copies, since the model may change them."""

        def copied(name: str, *_: object) -> Any:
            x = self.values[name]
            if not isinstance(x, Tensor):
                return x
            return x.to(dtype if x.is_floating_point() else None, copy=True)

        return call.replaced(copied)
