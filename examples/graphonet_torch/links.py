"""How the rows of each domain are linked to others, on one set of inputs."""

from typing import Any

import torch
from torch import Tensor

from .program import EDGES, GRAPHS, NODES, Domain, related

NONE = -1  # The link of a row that has none.


class Links:
    def __init__(self) -> None:
        self.sizes = {Domain("whole"): 1, GRAPHS: 1}
        self.ends: dict[str, Tensor] = {"": torch.zeros(2, 0, dtype=torch.long)}  # By name.
        self.batch: Tensor | None = None
        self.weights: Tensor | None = None

    def _kept(self, on: Domain) -> Tensor:
        """The given edges or pairs that are among the rows. Any new loops follow them."""
        source, target = self.ends[on.name]
        return (
            (source != target).nonzero()[:, 0] if on.loops == "added" else torch.arange(len(source))
        )

    def _loops(self, on: Domain) -> Tensor:
        return torch.arange(0 if on.loops == "as_given" else self.sizes[NODES])

    def size(self, on: Domain) -> int:
        if on.kind in ("edges", "pairs"):
            return len(self._kept(on)) + len(self._loops(on))
        return self.sizes[on]

    def index(self, on: Domain, relation: str) -> Tensor:
        """For each row of `on`, the row that it is linked to."""
        if relation == "whole" or (relation == "graph" and self.batch is None):
            return torch.zeros(self.size(on), dtype=torch.long)
        if relation == "graph" and self.batch is not None:
            return self.batch if on == NODES else self.batch[self.index(on, "target")]
        source, target = self.ends[on.name]
        if relation == "last_loop":
            loops = (source == target).nonzero()[:, 0]
            return torch.full((self.size(on),), NONE).scatter_reduce(
                0, target[loops], loops, "amax"
            )
        kept, loops = self._kept(on), self._loops(on)
        if relation == "same_edge":
            return torch.cat([kept, torch.full_like(loops, NONE)])
        if relation == "loop":
            is_own = (source == target) & (on.loops == "as_given")
            return torch.cat([target.where(is_own, NONE)[kept], loops])
        return torch.cat([(source if relation == "source" else target)[kept], loops])

    def gather(self, x: Tensor, on: Domain, relation: str) -> Tensor:
        return torch.cat([x, x.new_zeros(1, x.shape[1])])[self.index(on, relation)]

    def aggregate(self, x: Tensor, on: Domain, relation: str, aggregation: str) -> Tensor:
        size = self.size(related(on, relation))
        index = self.index(on, relation) % (size + 1)
        counts = index.bincount(minlength=size + 1)[:size, None]
        if aggregation in ("sum", "mean"):
            total = x.new_zeros(size + 1, x.shape[1]).index_add(0, index, x)[:size]
            return total / counts.clamp(min=1) if aggregation == "mean" else total
        sign = 1 if aggregation == "max" else -1
        lowest = x.new_full((size + 1, x.shape[1]), -torch.inf)
        largest = lowest.scatter_reduce(0, index[:, None].expand(x.shape), sign * x, "amax")
        return (sign * largest[:size]).where(counts > 0, 0)

    def edge_weights(self, dtype: torch.dtype) -> Tensor:
        given = torch.ones(self.size(EDGES)) if self.weights is None else self.weights
        return given.to(dtype)[:, None]

    def shift(self, x: Tensor, convention: dict[str, Any]) -> Tensor:
        on = Domain("edges", loops=convention.get("loops", "as_given"))
        given = self.edge_weights(x.dtype)
        given = torch.ones_like(given) if convention.get("unweighted") else given
        loops = x.new_full((len(self._loops(on)), 1), convention.get("loop_weight", 1))
        if on.loops == "added":  # A loop that is there keeps its weight.
            has_loop = self.index(NODES, "last_loop")[:, None] != NONE
            loops = self.gather(given, NODES, "last_loop").where(has_loop, loops)
        weights = torch.cat([given[self._kept(on)], loops])
        powers = {"none": (0, 0), "symmetric": (-0.5, -0.5), "random_walk": (0, -1)}
        degrees = self.aggregate(weights, on, "target", "sum")
        before, after = (
            (degrees**p).where((degrees != 0) | (p == 0), 0)
            for p in powers[convention.get("normalization", "none")]
        )
        messages = weights * self.gather(before * x, on, "source")
        return after * self.aggregate(messages, on, "target", "sum")
