"""Rules for the operations that treat each entry alone."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .program import Node, affine, arithmetic, is_loop, negation, where
from .refusal import ExportError
from .table import RULES, rule
from .trace import Trace, Unknown, is_uniform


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
    return t.unknown_cell(ExportError("it computes with the size of this one graph"), count)


def _function(op: str, t: Trace, x: Tensor) -> Tensor:
    return entrywise(t, lambda x: x.then(op), x)


def _operator(operator: str, t: Trace, a: Tensor, b: Tensor | float) -> Tensor:
    return entrywise(t, partial(arithmetic, operator), a, b)


RULES.update({op: partial(_function, op) for op in ("exp", "log", "sqrt", "abs", "sin", "cos")})
RULES.update(
    mul=partial(_operator, "multiply"),
    maximum=partial(_operator, "maximum"),
    minimum=partial(_operator, "minimum"),
    gt=partial(_operator, "greater"),
)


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
def power(t: Trace, x: Tensor | float, exponent: Tensor | float) -> Tensor:
    def raised(x: Node, p: Node) -> Node:
        if p.scalar == 2:
            return arithmetic("multiply", x, x)
        if p.scalar is not None:
            return x.then("pow", exponent=p.scalar)
        # By cos(πp), a negative number may have a whole exponent. 0⁰ is 1.
        size = arithmetic("multiply", x.then("abs").then("log"), p)
        sign = arithmetic("multiply", arithmetic("greater", affine(x, -1), 0), p)
        size = arithmetic("mask", size, negation(arithmetic("equal", p, 0)))
        return arithmetic("multiply", size.then("exp"), affine(sign, math.pi).then("cos"))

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
    return _operator("equal", t, a, b)


@rule("logical_not", "bitwise_not")
def logical_not(t: Trace, x: Tensor) -> Any:
    return entrywise(t, negation, x) if x.dtype == torch.bool else NotImplemented


@rule("where")
def choose(t: Trace, flag: Tensor, *sides: Tensor | float) -> Any:
    return entrywise(t, where, flag, *sides) if sides else NotImplemented


@rule("masked_fill")
def masked_fill(t: Trace, x: Tensor, mask: Tensor, value: Tensor | float) -> Tensor:
    return entrywise(t, where, mask, value, x)


def _activation(name: str, t: Trace, x: Tensor, **settings: float) -> Any:
    """graphonet's activations are layers, which do not take weights as their input."""
    if t.is_fixed(t.cells(x)):
        return NotImplemented
    return entrywise(t, lambda x: x.then("layer", layer={"type": name, **settings}), x)


RULES.update({op: partial(_activation, op.title()) for op in ("relu", "tanh", "sigmoid", "silu")})


@rule("leaky_relu")
def leaky_relu(t: Trace, x: Tensor, negative_slope: float = 0.01) -> Any:
    return _activation("LeakyRelu", t, x, negative_slope=negative_slope)


@rule("elu")
def elu(t: Trace, x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Any:
    is_plain = scale == input_scale == 1 and alpha > 0
    return _activation("Elu", t, x, alpha=alpha) if is_plain else NotImplemented


@rule("gelu")
def gelu(t: Trace, x: Tensor, approximate: str = "none") -> Any:
    return _activation("Gelu", t, x) if approximate == "none" else NotImplemented


@rule("dropout")
def dropout(t: Trace, x: Tensor, p: float, train: bool) -> Any:
    """It does nothing now, but will if graphonet trains the model further."""
    if train and p > 0:
        raise ExportError("it drops at random even in eval mode; pass training=self.training")
    if not 0 < p < 1 or t.is_fixed(t.cells(x)):
        return NotImplemented
    return entrywise(t, lambda x: x.then("dropout", rate=p, draw=len(t.program.nodes)), x)


@rule("fill")
def fill(t: Trace, x: Tensor, value: Tensor | float) -> Tensor:
    return t.cells(value).expand(x.shape)


@rule("zero")
def zero(t: Trace, x: Tensor) -> Tensor:
    return fill(t, x, 0)


@rule("_to_copy")
def cast(t: Trace, x: Tensor, dtype: torch.dtype | None = None, **_: object) -> Tensor:
    dtype = dtype or x.dtype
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
