"""Where a refusal may follow from a wrong guess about an argument."""

import itertools

from torch import Tensor

from .adjacency import is_sparse
from .arguments import Argument
from .program import GRAPHS, NODES

MOST_FIXED_NUMBERS = 1024


def _loose(arguments: list[Argument]) -> list[Argument]:
    """Those taken for features of a further set of nodes, which no edge reaches."""
    ends = {end for x in arguments if x.domain for end in (x.domain.source, x.domain.target)}
    return [
        x
        for x in arguments
        if x.role == "features" and x.domain and x.domain.kind == "nodes"
        if x.domain != NODES and x.domain.name not in ends
    ]


def maybe_of_fixed_shape(arguments: list[Argument]) -> list[Argument]:
    """Such as a vector of conditions, or the cell of a crystal."""
    return [
        x
        for x in _loose(arguments)
        if x.example.is_floating_point() and x.example.numel() <= MOST_FIXED_NUMBERS
    ]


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
