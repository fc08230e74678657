"""The fewest operations that pick given entries of a value."""

import torch
from torch import Tensor

from .program import ROW, Domain, Node, concat

MOST_AXES = 8


def _evenly_spaced(places: Tensor) -> int:
    """How many of the first places are evenly spaced."""
    steps = places.diff()
    breaks = (steps != steps[:1]).nonzero()
    return int(breaks[0]) + 1 if len(breaks) else len(places)


def _as_view(places: Tensor) -> tuple[list[int], list[int]] | None:
    """The extents and strides of a view that reads these places, if there is one."""
    extents: list[int] = []
    strides: list[int] = []
    while len(places) > 1:
        extent, stride = _evenly_spaced(places), int(places[1] - places[0])
        if len(places) % extent or (places.reshape(-1, extent).diff() != stride).any():
            return None
        extents.insert(0, extent)
        strides.insert(0, stride)
        places = places[::extent]
    return (extents or [1], strides or [1]) if len(extents) <= MOST_AXES else None


def is_run(places: Tensor) -> bool:
    return bool((places.diff() == 1).all())


def pick(x: Node, places: Tensor, rows: int = 1) -> Node:
    """The entries at `places` in each row of `x`. If `x` is fixed, the places count through its
    whole matrix, and the result has `rows` rows."""
    on = Domain("fixed", rows=rows) if x.is_fixed else x.domain
    first, width = int(places[0]), len(places) // rows
    if on == x.domain and is_run(places):
        if len(places) == x.size:
            return x
        if rows == 1:
            return x.program.add("slice", [x], on, width, first=first, count=width)
    if view := _as_view(places):
        shape = {"first": first, "extents": view[0], "strides": view[1], "rows": rows}
        return x.program.add("rearrange", [x], on, width, **shape)
    parts = []
    while len(places):
        length = _evenly_spaced(places)
        parts.append(pick(x, places[:length]))
        places = places[length:]
    return in_rows(concat(parts), rows)


def in_rows(x: Node, rows: int) -> Node:
    """One fixed row, cut into a matrix."""
    return pick(x, torch.arange(x.size), rows) if x.domain == ROW else x
