"""The ways in which an example can be read, and what to say if none of them fits the model."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from .adjacency import is_sparse
from .arguments import NUMBERS, SIGNALS, WHOLE, Argument, Call
from .guess import Claims, Guess, edge_lists, listed
from .program import GRAPHS, NODES
from .refusal import ExportError

MOST_FIXED_NUMBERS = 1024
MOST_TRIED_COUNTS = 3


@dataclass(frozen=True)
class Reading:
    """By default, the first axis of each tensor holds its rows, and the graph has any size."""

    of_fixed_shape: tuple[str, ...] = ()
    nodes_on_later_axis: int = 0  # Their number in the example.
    signals: int = 0  # The length of a first axis whose places the model treats apart.
    nodes_in_model: int = 0  # If it holds a row for each.

    def arguments(self, call: Call, claims: Claims) -> dict[str, Argument]:
        found = call.arguments()
        if self.nodes_on_later_axis:
            self._turn(list(found.values()))
        if self.nodes_in_model:
            numbers = torch.arange(self.nodes_in_model)
            found[NUMBERS] = Argument(NUMBERS, numbers, numbers, None)
        Guess(list(found.values()), claims | {(x, "whole"): WHOLE for x in self.of_fixed_shape})
        return found

    def _turn(self, arguments: list[Argument]) -> None:
        lists = {x.name: listed(x).shape[1] for x in edge_lists(arguments)}
        counts = {self.nodes_on_later_axis, *lists.values()}
        for x in arguments:
            if isinstance(x.example, Tensor) and x.example.dim() and x.name not in lists:
                axes = [k for k, size in enumerate(x.example.shape) if size in counts]
                x.axis = min(axes, default=0)
                x.is_batched = x.rows == self.signals and 0 not in axes
                x.example = x.example[: 1 if x.is_batched else None].movedim(x.axis, 0)


def _loose(arguments: list[Argument]) -> list[Argument]:
    """Those taken for features of a further set of nodes, which no edge reaches."""
    ends = {end for x in arguments if x.domain for end in (x.domain.source, x.domain.target)}
    return [
        x
        for x in arguments
        if x.role == "features" and x.domain and x.domain.kind == "nodes"
        if x.domain != NODES and x.domain.name not in ends
    ]


def _of_fixed_shape(call: Call, reading: Reading) -> Iterator[Reading]:
    """`reading`, and then the same with such as a vector of conditions, or the cell of a crystal."""
    yield reading
    with suppress(ExportError):
        loose = _loose(list(reading.arguments(call, {}).values()))
        if names := tuple(
            x.name
            for x in loose
            if x.example.is_floating_point() and x.example.numel() <= MOST_FIXED_NUMBERS
        ):
            yield replace(reading, of_fixed_shape=names)


def _counts_in_model(model: Any, least: int) -> list[int]:
    """The sizes of its tensors that could be the number of nodes. Tables may be stacked."""
    shapes = [x.shape for x in model.state_dict().values() if isinstance(x, Tensor)]
    tables = [len(m.weight) for m in model.modules() if isinstance(m, torch.nn.Embedding)]
    sizes = {sum(tables), *(size for shape in shapes for size in shape)}
    return sorted(size for size in sizes if size >= least)


def readings(model: Any, call: Call) -> Iterator[Reading]:
    """The likeliest first."""
    arguments = list(call.arguments().values())
    lists = edge_lists(arguments)
    least = max((int(listed(x).max()) + 1 for x in lists if listed(x).numel()), default=0)
    edges = {listed(x).shape[1] for x in lists}
    shapes = [
        x.example.shape
        for x in arguments
        if isinstance(x.example, Tensor) and all(x is not y for y in lists)
    ]
    firsts = {shape[0] for shape in shapes if shape and shape[0] >= least}
    later = {
        Reading(nodes_on_later_axis=size, signals=shape[0]): size
        for shape in shapes
        for size in shape[1:]
        if size >= least > 0 and size not in edges
    }
    likely = [Reading()] if firsts - edges else []
    for reading in sorted(later, key=later.__getitem__)[:MOST_TRIED_COUNTS]:
        likely += [reading] * all(x.name != SIGNALS for x in arguments)
        likely.append(Reading(nodes_on_later_axis=reading.nodes_on_later_axis))
    held = [n for n in _counts_in_model(model, least) if least and (n in firsts or not likely)]
    likely += [Reading(nodes_in_model=count) for count in held[:MOST_TRIED_COUNTS]]
    for reading in dict.fromkeys([*likely, Reading()]):
        yield from _of_fixed_shape(call, reading)


def _counts(arguments: list[Argument]) -> dict[str, int]:
    counts = {}
    for x in arguments:
        if x.role == "batch":
            counts[f"the {GRAPHS}"] = int(x.example[-1]) + 1
        if x.role in ("edges", "pairs") and not is_sparse(x.example):
            counts[f"the edges of '{x.name}'"] = x.example.shape[1]
        elif isinstance(x.example, Tensor) and x.domain and x.domain.kind == "nodes":
            counts[f"the {x.domain}"] = x.rows
    return counts


def hint(arguments: list[Argument]) -> str:
    vectors = [x for x in _loose(arguments) if x.is_integer and x.example.dim() == 1]
    for a, b in itertools.combinations(vectors, 2):
        if a.rows == b.rows:
            return f"If '{a.name}' and '{b.name}' are ends of edges, take them as one edge_index."
    for x in _loose(arguments):
        if x.is_integer and x.example.shape[1:] == (2,):
            return f"If '{x.name}' lists edges, take it as 2 × edges."
    for x in arguments:
        if x.role == "features" and "adj" in x.name and x.example.shape[-2:] == (x.rows,) * 2:
            return f"If '{x.name}' is a dense adjacency matrix, take edge_index or a sparse one."
    for (one, count), (two, other) in itertools.combinations(_counts(arguments).items(), 2):
        if count == other:
            return f"In the example, {one} and {two} both number {count}. Make them differ."
    for x in arguments:
        is_on_edges = x.role == "features" and x.domain and x.domain.kind in ("edges", "pairs")
        if is_on_edges and "edge" not in x.name:
            return f"In the example, '{x.name}' has as many rows as there are edges."
    return ""
