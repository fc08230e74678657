"""What each argument of `forward` is: features, edges, a batch, or a count.

Shapes and names give a first guess. Where the model then uses an argument otherwise, a *claim*
corrects the guess, and tracing starts again.
"""

import copy
import inspect
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data.data import BaseData

from .program import EDGES, GRAPHS, NODES, Domain, Node
from .refusal import ExportError, Place
from .trace import Rows

Kind = str | tuple[str, ...] | None  # A type of nodes or edges, in a heterogeneous graph.
WHOLE = Domain("whole")


@dataclass
class Argument:
    name: str
    example: Any
    kind: Kind
    role: str = "unused"
    domain: Domain | None = None  # Of its rows, or that it counts.

    @property
    def is_integer(self) -> bool:
        return not self.example.is_floating_point() and self.example.dtype != torch.bool

    @property
    def rows(self) -> int:
        return len(self.example) if self.example.dim() else 1


class Claim(BaseException):
    """It is no `Exception`, so that the model's code lets it pass."""

    def __init__(self, about: tuple[str, str], domain: Domain) -> None:
        self.about, self.domain = about, domain
        self.place: Place | None = None


def _integer_argument(value: object) -> str | None:
    is_one = isinstance(value, Node) and value.is_a("argument", is_list=True)
    return value.fields["name"] if isinstance(value, Node) and is_one else None


def claim_batch(value: object) -> None:
    if name := _integer_argument(value):
        raise Claim((name, "batch"), NODES)


def claim_picks(value: Node, among: Domain) -> None:
    if among == GRAPHS:
        claim_batch(value)
    elif (name := _integer_argument(value)) and among.kind == "nodes":
        raise Claim((name, "picks"), among)


def claim_end(index: Node, rows: Rows | None) -> None:
    end, on = index.fields["relation"], index.domain
    is_on_nodes = end in ("source", "target") and rows is not None and rows.domain.kind == "nodes"
    if is_on_nodes and rows is not None and rows.domain.name != getattr(on, end):
        raise Claim((on.name, end), rows.domain)


def _joined(name: str, key: object) -> str:
    text = "__".join(key) if isinstance(key, tuple) else "" if key is None else str(key)
    return ".".join(part for part in (name, text) if part)


def _is_pair_of_ends(value: Any, name: str) -> bool:
    """Edges as `[sources, targets]`."""
    if type(value) not in (tuple, list) or len(value) != 2 or not re.search("edges|index", name):
        return False
    return all(
        isinstance(x, Tensor) and x.dtype == torch.long and x.shape == (value[0].numel(),)
        for x in value
    )


def mapped(value: Any, visit: Callable[[str, Any, Kind], Any], name: str, kind: Kind = None) -> Any:
    """A copy of `value`, with `visit` of each tensor and number in it."""
    if isinstance(value, Tensor) or type(value) in (int, float):
        return visit(name, value, kind)
    if isinstance(value, BaseData):
        value = copy.copy(value)
        for store in value.stores:
            for key, item in list(store.items()):
                store[key] = mapped(
                    item, visit, _joined(_joined(name, store._key), key), store._key
                )
        if hasattr(value, "_num_graphs"):
            value._num_graphs = visit(_joined(name, "num_graphs"), value._num_graphs, None)
        return value
    if isinstance(value, Mapping):
        return {key: mapped(item, visit, _joined(name, key), key) for key, item in value.items()}
    if _is_pair_of_ends(value, name):
        ends = visit(name, torch.stack(tuple(value)), kind)
        return type(value)(ends) if isinstance(ends, Tensor) else value
    if isinstance(value, tuple | list):
        keys = getattr(value, "_fields", range(len(value)))
        items = [mapped(x, visit, _joined(name, k), kind) for k, x in zip(keys, value, strict=True)]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if any(isinstance(item, Tensor) for item in getattr(value, "__dict__", {}).values()):
        value = copy.copy(value)
        vars(value).update(mapped(vars(value), visit, name))
    return value


class Call:
    """The arguments of the example, under the names that `forward` gives them."""

    def __init__(self, model: Any, values: tuple[Any, ...]) -> None:
        given = inspect.signature(model.forward).bind(*values).arguments
        self.values = values
        self.names: list[str] = []
        for name, value in given.items():
            is_rest = len(self.names) + 1 == len(given) and value is not values[len(self.names)]
            self.names += [_joined(name, k) for k in range(len(value))] if is_rest else [name]
        if sum(isinstance(value, BaseData) for value in values) == 1:
            pairs = zip(self.names, values, strict=True)
            self.names = ["" if isinstance(value, BaseData) else name for name, value in pairs]

    def replaced(self, visit: Callable[[str, Any, Kind], Any]) -> list[Any]:
        return [
            mapped(value, visit, name) for name, value in zip(self.names, self.values, strict=True)
        ]

    def arguments(self, claims: dict[tuple[str, str], Domain]) -> dict[str, Argument]:
        found: dict[str, Argument] = {}

        def note(name: str, value: Any, kind: Kind) -> Any:
            if name in found:
                raise ExportError(f"two of its inputs are called '{name}'")
            found[name] = Argument(
                name, torch.tensor(value) if type(value) is float else value, kind
            )
            return value

        self.replaced(note)
        _Guess(list(found.values()), claims)
        return found


def _is_edge_list(argument: Argument, tensors: list[Argument]) -> bool:
    if argument.example.layout != torch.strided:
        return True
    if not argument.is_integer or argument.example.dim() != 2 or argument.rows != 2:
        return False
    return "ind" in argument.name or not any(x.rows == 2 and not x.is_integer for x in tensors)


def _could_be_batch(argument: Argument) -> bool:
    x = argument.example
    return x.dim() == 1 and argument.is_integer and len(x) > 0 and bool((x.diff() >= 0).all())


def _listed(argument: Argument) -> Tensor:
    x = argument.example
    return x if x.layout == torch.strided else x.to_sparse_coo().coalesce().indices().flip(0)


class _Guess:
    """Gives each argument its role and its domain."""

    def __init__(self, arguments: list[Argument], claims: dict[tuple[str, str], Domain]) -> None:
        self.claims = claims
        tensors = [x for x in arguments if isinstance(x.example, Tensor)]
        self.lists = [x for x in tensors if _is_edge_list(x, tensors)]
        others = [x for x in tensors if all(x is not y for y in self.lists)]
        self.types = {end for x in self.lists if isinstance(x.kind, tuple) for end in x.kind[::2]}
        batches = [x for x in others if "batch" in x.name or (x.name, "batch") in claims]
        # That of a bipartite `Batch` spans both sets, so that no features have its rows.
        batches = [
            x for x in batches if sum(y.rows == x.rows for y in others) > 1 or not others[1:]
        ]
        self.batch = next(filter(_could_be_batch, batches), None)
        self.graphs = int(self.batch.example[-1]) + 1 if self.batch else 0
        lengths = {_listed(x).shape[1] for x in self.lists}
        first = min(
            (x for x in others if x.example.dim()),
            key=lambda x: (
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
        fitting = [y for y in self.lists if _listed(y).shape[1] == x.rows]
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
        largest = int(_listed(x)[end].max()) if _listed(x).numel() else 0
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
        counts = [*self.sets.values(), *((y.domain, _listed(y).shape[1]) for y in self.lists)]
        if self.batch and (x.example == self.graphs or "graphs" in x.name):
            x.role, x.domain = "graph_count", GRAPHS
        else:
            x.domain = next((domain for domain, count in counts if count == x.example), None)
