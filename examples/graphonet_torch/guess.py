"""What each argument of `forward` is: features, edges, a batch, or a count.

Shapes and names give a first guess. Where the model then uses an argument otherwise, a claim
corrects the guess, and tracing starts again.
"""

import os
import re

import torch
from torch import Tensor

from .arguments import NUMBERS, WHOLE, Argument
from .program import EDGES, GRAPHS, NODES, Domain
from .refusal import ExportError

Claims = dict[tuple[str, str], Domain]


def _is_edge_list(argument: Argument, tensors: list[Argument]) -> bool:
    if argument.example.layout != torch.strided:
        return True
    if not argument.is_integer or argument.example.dim() != 2 or argument.rows != 2:
        return False
    return "ind" in argument.name or not any(x.rows == 2 and not x.is_integer for x in tensors)


def edge_lists(arguments: list[Argument]) -> list[Argument]:
    tensors = [x for x in arguments if isinstance(x.example, Tensor)]
    return [x for x in tensors if _is_edge_list(x, tensors)]


def could_be_batch(argument: Argument) -> bool:
    x = argument.example
    return x.dim() == 1 and argument.is_integer and len(x) > 0 and bool((x.diff() >= 0).all())


def listed(argument: Argument) -> Tensor:
    x = argument.example
    return x if x.layout == torch.strided else x.to_sparse_coo().coalesce().indices().flip(0)


class Guess:
    """Gives each argument its role and its domain."""

    def __init__(self, arguments: list[Argument], claims: Claims) -> None:
        self.claims = claims
        tensors = [x for x in arguments if isinstance(x.example, Tensor)]
        self.lists = edge_lists(arguments)
        others = [x for x in tensors if all(x is not y for y in self.lists)]
        self.types = {end for x in self.lists if isinstance(x.kind, tuple) for end in x.kind[::2]}
        batches = [x for x in others if "batch" in x.name or (x.name, "batch") in claims]
        # That of a bipartite `Batch` spans both sets, so that no features have its rows.
        batches = [
            x for x in batches if sum(y.rows == x.rows for y in others) > 1 or not others[1:]
        ]
        self.batch = next(filter(could_be_batch, batches), None)
        self.graphs = int(self.batch.example[-1]) + 1 if self.batch else 0
        lengths = {listed(x).shape[1] for x in self.lists}
        first = min(
            (x for x in others if x.example.dim()),
            key=lambda x: (
                x.name != NUMBERS,
                x is not self.batch,
                x.name != "x",
                x.rows in lengths,
                "edge" in x.name,
                x.rows == 1,
            ),
            default=None,
        )
        if first is None or ("edge" in first.name and first.rows in lengths):
            raise ExportError("none of its arguments has a row for each node")
        self.sets = {self._set_key(first): (NODES, first.rows)}
        on_edges = {x.name: self._list_of(x, first.rows) for x in others}
        for x in others:
            if not on_edges[x.name]:
                self._place(x)
        for x in sorted(self.lists, key=lambda x: x.name != "edge_index"):
            self._place_list(x)
        for x in others:
            if edges := on_edges[x.name]:
                self._place_on_edges(x, edges, tensors)
        for x in others:
            if among := claims.get((x.name, "picks")):
                x.role, x.domain = (
                    "picks",
                    Domain("pairs", x.name, source=among.name, target=among.name),
                )
        for x in arguments:
            if type(x.example) is int and not re.search("step|layer|iter|hop|round", x.name):
                self._place_count(x)

    def _set_key(self, x: Argument) -> object:
        return x.kind if x.kind in self.types else x.rows

    def _list_of(self, x: Argument, nodes: int) -> Argument | None:
        if (
            x.kind in self.types
            or not x.example.dim()
            or (x.rows == nodes and "edge" not in x.name)
        ):
            return None
        fitting = [y for y in self.lists if listed(y).shape[1] == x.rows]
        return max(
            fitting,
            key=lambda y: (y.kind == x.kind, len(os.path.commonprefix([x.name, y.name]))),
            default=None,
        )

    def _place(self, x: Argument) -> None:
        key = self._set_key(x)
        x.role = "batch" if x is self.batch else "features"
        if x.name.endswith("ptr") and self.batch and x.rows == self.graphs + 1:
            x.role = "offsets"
        elif (x.name, "whole") in self.claims:
            x.domain = WHOLE
        elif key in self.sets and x.example.dim():
            x.domain = self.sets[key][0]
        elif x.rows == self.graphs and x.example.dim():
            x.domain = GRAPHS
        elif x.rows == 1 and x.kind not in self.types:
            x.domain = WHOLE
        else:
            x.domain = Domain(name=key if isinstance(key, str) else x.name)
            self.sets[key] = (x.domain, x.rows)

    def _end(self, x: Argument, end: int) -> str:
        """At first, the smallest set of nodes that is large enough."""
        word = ("source", "target")[end]
        if claimed := self.claims.get((x.name, word)):
            return claimed.name
        if isinstance(x.kind, tuple) and x.kind[-end] in self.sets:
            return self.sets[x.kind[-end]][0].name
        largest = int(listed(x)[end].max()) if listed(x).numel() else 0
        return min(self.sets.values(), key=lambda s: (s[1] <= largest, s[1]))[0].name

    def _place_list(self, x: Argument) -> None:
        source, target = self._end(x, 0), self._end(x, 1)
        if not source and not target and all(y.domain != EDGES for y in self.lists):
            x.role, x.domain = "edges", EDGES
        elif x.example.layout != torch.strided:
            raise ExportError(
                f"the sparse matrix '{x.name}' is not the model's one square adjacency"
            )
        else:
            x.role, x.domain = "pairs", Domain("pairs", x.name, source=source, target=target)

    @staticmethod
    def _place_on_edges(x: Argument, edges: Argument, tensors: list[Argument]) -> None:
        is_free = all(y.role != "weights" and y.example.layout == torch.strided for y in tensors)
        is_weight = "weight" in x.name and x.example.dim() == 1 and x.example.is_floating_point()
        x.role = "weights" if is_free and is_weight and edges.domain == EDGES else "features"
        x.domain = edges.domain

    def _place_count(self, x: Argument) -> None:
        counts = [*self.sets.values(), *((y.domain, listed(y).shape[1]) for y in self.lists)]
        if self.batch and (x.example == self.graphs or "graphs" in x.name):
            x.role, x.domain = "graph_count", GRAPHS
        else:
            x.domain = next((domain for domain, count in counts if count == x.example), None)
