"""Rules for the operations that only move numbers, and so can move their cells."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from .table import RULES, rule
from .trace import Trace, constant_cells


def _move(name: str, t: Trace, x: Tensor, *arguments: Any) -> Tensor:
    return getattr(torch.ops.aten, name)(t.cells(x), *arguments)


RULES.update({name: partial(_move, name) for name in ("repeat", "flip", "roll")})


@rule("clone")
def clone(t: Trace, x: Tensor, **_: object) -> Tensor:
    return t.cells(x)


@rule("stack")
def stack(t: Trace, tensors: list[Tensor], dim: int = 0) -> Tensor:
    return torch.stack([t.cells(x) for x in tensors], dim)


@rule("constant_pad_nd")
def pad(t: Trace, x: Tensor, widths: list[int], value: float = 0) -> Tensor:
    inside = torch.constant_pad_nd(torch.ones_like(x, dtype=torch.bool), widths)
    return torch.constant_pad_nd(t.cells(x), widths).where(inside, constant_cells(value))
