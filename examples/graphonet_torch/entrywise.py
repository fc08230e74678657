"""Rules for the operations that treat each entry alone."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .program import Node, affine, arithmetic, is_loop, joined, negation, where
from .refusal import ExportError
from .table import RULES, rule
from .trace import FIXED, Trace, Unknown, constant_cells, is_constant, is_uniform, numbers_in


def _without_repeats(*operands: Tensor) -> list[Tensor]:
    """Of each axis along which no operand changes, only the first place."""
    kept = list(operands)
    for dim in range(kept[0].dim()):
        if all(is_uniform(cells, dim) for cells in kept):
            kept = [cells.narrow(dim, 0, 1) for cells in kept]
    return kept


def _narrowest(row: Tensor) -> Tensor:
    """One cell of each head, if the row is heads of equal cells."""
    return row[:: math.gcd(len(row), *(row.diff().nonzero().flatten() + 1).tolist())]


def of_cells(t: Trace, function: Callable[..., Node], *operands: Tensor) -> Tensor:
    whole = torch.broadcast_tensors(*operands)
    kept = _without_repeats(*whole)
    layout = t.layout(*kept)
    y = function(*(t.node(_narrowest(layout.first_row(x)), layout.rows.domain) for x in kept))
    cells = t.cells_of(layout.rows, y).repeat_interleave(layout.outer * layout.inner // y.width, 1)
    return layout.arranged(cells).reshape(kept[0].shape).expand(whole[0].shape)


def entrywise(t: Trace, function: Callable[..., Node], *operands: Tensor | float) -> Tensor:
    return of_cells(t, function, *map(t.cells, operands))


def count_in(t: Trace, x: Tensor) -> int | None:
    """The value of `x`, if it is one number that follows from a count of rows."""
    if x.numel() != 1:
        return None
    value, rows, place = t.value_at(t.cells(x))
    if (
        isinstance(value, Node)
        and value.is_a("index", relation="graph")
        and place == rows.count - 1
    ):
        return int(x)
    return value.count if isinstance(value, Unknown) else None


def count_cell(t: Trace, count: int) -> Tensor:
    return t.unknown_cell(ExportError("it computes with the size of this one graph"), count, True)


def as_entry_of(x: Tensor, value: Tensor | float) -> Tensor | float:
    """A number that is written into `x` takes its type."""
    if isinstance(value, Tensor) or x.is_floating_point():
        return value
    return torch.tensor(value).to(x.dtype)


def _function(op: str, t: Trace, x: Tensor, **settings: float) -> Tensor:
    return entrywise(t, lambda x: x.then(op, **settings), x)


def _operator(operator: str, t: Trace, a: Tensor, b: Tensor | float) -> Tensor:
    return entrywise(t, partial(arithmetic, operator), a, b)


def _comparison(operator: str, t: Trace, a: Tensor, b: Tensor | float) -> Tensor:
    """PyTorch first rounds a number to the type of the tensor, so a float can equal 0.1."""
    dtype = torch.result_type(a, b)

    def rounded(x: Tensor | float) -> Tensor:
        is_traced = isinstance(x, Tensor) and t.is_traced(x)
        return t.cells(x) if is_traced else constant_cells(torch.as_tensor(x, dtype=dtype))

    return of_cells(t, partial(arithmetic, operator), rounded(a), rounded(b))


def _extreme(operator: str, t: Trace, a: Tensor, b: Tensor) -> Tensor:
    """Two that tie share the gradient, even if one is a constant."""
    return entrywise(t, partial(joined, operator), a, b)


_FUNCTIONS = "exp expm1 log log1p sqrt abs sin cos atan tanh sigmoid silu"
RULES.update({op: partial(_function, op) for op in _FUNCTIONS.split()})
RULES.update({op: partial(_extreme, op) for op in ("maximum", "minimum")})
RULES.update(
    mul=partial(_operator, "multiply"),
    gt=partial(_comparison, "greater"),
    relu=partial(_function, "at_least", floor=0),
)


def _bound(operator: str, t: Trace, x: Tensor, bound: Tensor | float) -> Tensor:
    """At the bound, the gradient goes to `x`."""

    def bounded(x: Node, bound: Node) -> Node:
        if bound.scalar is not None:
            return arithmetic(operator, x, bound)
        sides = (bound, x) if operator == "maximum" else (x, bound)
        return where(arithmetic("greater", *sides), bound, x)

    return entrywise(t, bounded, x, bound)


RULES.update(clamp_min=partial(_bound, "maximum"), clamp_max=partial(_bound, "minimum"))


@rule("hardtanh")
def hardtanh(t: Trace, x: Tensor, low: float = -1, high: float = 1) -> Any:
    """Unlike `clamp`, it has no slope at its bounds."""

    def bounded(x: Node) -> Node:
        flipped = affine(x.then("at_least", floor=float(low)), -1)
        return affine(flipped.then("at_least", floor=-float(high)), -1)

    return entrywise(t, bounded, x) if math.isfinite(high - low) else NotImplemented


@rule("add")
def add(t: Trace, a: Tensor, b: Tensor | float, alpha: float = 1) -> Tensor:
    if isinstance(b, int) and (count := count_in(t, a)) is not None:
        return count_cell(t, count + int(alpha * b))
    operator = "maximum" if torch.result_type(a, b) == torch.bool else "add"
    return entrywise(t, lambda a, b: arithmetic(operator, a, affine(b, alpha)), a, b)


@rule("sub")
def sub(t: Trace, a: Tensor, b: Tensor | float, alpha: float = 1) -> Tensor:
    return entrywise(t, lambda a, b: arithmetic("subtract", a, affine(b, alpha)), a, b)


@rule("div")
def div(t: Trace, a: Tensor, b: Tensor | float, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is not None:
        raise ExportError("graphonet cannot round")
    return _operator("divide", t, a, b)


@rule("pow")
def power(t: Trace, x: Tensor | float, exponent: Tensor | float) -> Any:
    cells = t.cells(exponent).flatten()
    p = float(numbers_in(cells[0])) if is_constant(cells) and is_uniform(cells) else math.nan
    if not math.isfinite(p):
        return NotImplemented

    def raised(x: Node, _: Node) -> Node:
        return arithmetic("multiply", x, x) if p == 2 else x.then("pow", exponent=p)

    return entrywise(t, raised, x, exponent)


@rule("eq")
def equal(t: Trace, a: Tensor, b: Tensor | float) -> Tensor:
    left, right = torch.broadcast_tensors(t.cells(a), t.cells(b))
    if left.dim() == 1 and (rows := t.rows_of(left)).domain.kind in ("edges", "pairs"):
        ends = {t.index(t.first_row(cells, rows)) for cells in (left, right)}
        if ends == {t.index_node(rows.domain, end) for end in ("source", "target")}:
            if rows.domain.kind == "pairs":
                name = rows.domain.name
                raise ExportError(f"only the main list of edges has loops, and '{name}' is another")
            return t.cells_of(rows, is_loop(t.program, rows.domain))
    return _comparison("equal", t, a, b)


@rule("logical_not", "bitwise_not")
def logical_not(t: Trace, x: Tensor) -> Any:
    return entrywise(t, negation, x) if x.dtype == torch.bool else NotImplemented


@rule("where")
def choose(t: Trace, flag: Tensor, *sides: Tensor | float) -> Any:
    return entrywise(t, where, flag, *sides) if sides else NotImplemented


@rule("masked_fill")
def masked_fill(t: Trace, x: Tensor, mask: Tensor, value: Tensor | float) -> Tensor:
    return of_cells(t, where, t.cells(mask), fill(t, x, value), t.cells(x))


@rule("leaky_relu")
def leaky_relu(t: Trace, x: Tensor, negative_slope: float = 0.01) -> Any:
    return _function("leaky_relu", t, x, negative_slope=negative_slope)


@rule("elu")
def elu(t: Trace, x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Any:
    is_plain = scale == input_scale == 1 and alpha > 0
    return _function("elu", t, x, alpha=alpha) if is_plain else NotImplemented


@rule("gelu")
def gelu(t: Trace, x: Tensor, approximate: str = "none") -> Any:
    return _function("gelu", t, x) if approximate == "none" else NotImplemented


@rule("dropout")
def dropout(t: Trace, x: Tensor, p: float, train: bool) -> Any:
    """In eval mode it does nothing, but it is recorded for when graphonet trains the model."""
    if train and p > 0 and not t.findings.is_training:
        raise ExportError("it drops at random even in eval mode; pass training=self.training")
    if not t.findings.in_training(t.program.place, train and p > 0):
        return NotImplemented
    layout = t.layout(cells := t.cells(x))
    if layout.rows == FIXED:
        raise ExportError("it drops entries of a weight or a constant")
    y = t.node(layout.first_row(cells), layout.rows.domain)
    y = y.then("dropout", rate=p, draw=len(t.program.nodes))
    return layout.arranged(t.cells_of(layout.rows, y)).reshape(x.shape)


@rule("fill")
def fill(t: Trace, x: Tensor, value: Tensor | float) -> Tensor:
    value = as_entry_of(x, value)
    return (cast(t, value, x.dtype) if isinstance(value, Tensor) else t.cells(value)).expand(
        x.shape
    )


@rule("zero")
def zero(t: Trace, x: Tensor) -> Tensor:
    return fill(t, x, 0)


@rule("_to_copy")
def cast(t: Trace, x: Tensor, dtype: torch.dtype | None = None, **_: object) -> Tensor:
    dtype = dtype or x.dtype
    if not t.is_traced(x):
        return t.cells(x if dtype.is_floating_point else x.to(dtype))
    if dtype == torch.bool != x.dtype:
        return entrywise(t, lambda x: negation(arithmetic("equal", x, 0)), x)
    is_exact = dtype in (x.dtype, torch.float32, torch.float64) or not (
        x.is_floating_point() or dtype.is_floating_point or dtype.is_complex
    )
    if not is_exact:
        raise ExportError(f"graphonet cannot round to {dtype}")
    return t.cells(x)


@rule("copy")
def copy(t: Trace, to: Tensor, x: Tensor, non_blocking: bool = False) -> Tensor:
    return cast(t, x, to.dtype).expand(to.shape)
