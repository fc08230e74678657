"""Rules for reducing rows into those that an index names."""

import math
from typing import Any

import torch
from torch import Tensor

from .arguments import claim_batch, claim_end
from .entrywise import as_entry_of, entrywise
from .gathering import index_along, targets
from .program import (
    Domain,
    Node,
    affine,
    aggregate,
    arithmetic,
    spread,
    where,
)
from .reductions import over_all
from .refusal import ExportError, is_users, package_of, stack
from .table import rule
from .trace import Trace, constant_cells, is_constant, is_uniform


def _product(x: Node, total: Any) -> Node:
    """exp Σ ln|x| over the factors that are not 0, with the sign that the count of negative ones
    gives. A single 0 comes in as itself, which gives it its gradient."""
    is_zero = arithmetic("equal", x, 0)
    sign = affine(total(arithmetic("greater", affine(x, -1), 0), "sum"), math.pi).then("cos")
    size = total(arithmetic("add", x.then("abs"), is_zero).then("log"), "sum").then("exp")
    zeros, zero = total(is_zero, "sum"), total(arithmetic("mask", x, is_zero), "sum")
    single = arithmetic("mask", zero, arithmetic("equal", zeros, 1))
    rest = arithmetic("add", arithmetic("equal", zeros, 0), single)
    return arithmetic("multiply", arithmetic("multiply", size, sign), rest)


def _is_of_guessed_size(t: Trace, on: Domain) -> bool:
    """Whether the function that scatters counted the rows by an index, or an aggregation or the
    user's code that led to it. A convolution that does may scatter by other counts too."""
    callers = [f for f, _ in stack() if is_users(f) or package_of(f) == "torch_geometric"]
    further = [f for f in callers if is_users(f) or f.f_code.co_name == "__call__"]
    return any((frame, on) in t.guessing for frame in (*callers[:1], *further))


def scatter(
    t: Trace, base: Tensor, key: Tensor, terms: Tensor, how: str, with_base: bool
) -> Tensor:
    """All are cells, with their rows along the first axis."""
    rows = t.counted(len(key)) if is_constant(key) else t.rows_of(key)
    if rows is None or rows.count == 1:
        raise ExportError("it scatters by a fixed index")
    x = t.on(terms, rows)
    if len(base) == 1 and torch.equal(key, constant_cells(torch.zeros(len(key)))):
        to, relation = t.whole, ""
    elif (index := t.index(t.first_row(key, rows))) and index.fields["relation"] != "self":
        claim_end(index, t.counted(len(base)))
        to, relation = targets(t, index), index.fields["relation"]
    else:
        claim_batch(t.value_at(key[0])[0])
        raise ExportError("it groups rows by numbers that are not the ends of edges or a batch")

    def total(x: Node, aggregation: str) -> Node:
        if relation:
            return aggregate(x, relation, aggregation, rows.mask)
        return over_all(t, x, rows, aggregation)

    row = t.first_row(base, to)
    old = t.node(row[:1] if is_uniform(row) else row, to.domain)
    count = total(spread(t.program.constant(1), rows.domain), "sum")
    y = _product(x, total) if how == "prod" else total(x, how)
    if with_base and how == "mean":
        y = arithmetic("divide", arithmetic("add", total(x, "sum"), old), affine(count, 1, 1))
    elif with_base and how in ("sum", "prod"):
        y = arithmetic("add" if how == "sum" else "multiply", y, old)
    elif with_base or old.scalar != 0 or how == "prod":
        y = arithmetic(f"{how}imum", y, old) if with_base else y
        y = where(arithmetic("greater", count, 0), y, old)
    if _is_of_guessed_size(t, to.domain):
        t.short.add(y)
    return t.cells_of(to, y).reshape(base.shape)


@rule("index_reduce")
def index_reduce(
    t: Trace, x: Tensor, dim: int, index: Tensor, terms: Tensor, how: str, include_self: bool = True
) -> Tensor:
    if x.dtype == torch.bool and how == "sum":
        how = "amax"
    if how == "mean" and not x.is_floating_point():
        raise ExportError("graphonet cannot round a mean to a whole number")
    key = t.cells(index) if index.dim() == 1 else index_along(t.cells(index), dim)
    base, rows = (t.cells(tensor).movedim(dim, 0) for tensor in (x, terms))
    return scatter(t, base, key, rows, how.removeprefix("a"), include_self).movedim(0, dim)


@rule("scatter_reduce")
def scatter_reduce(
    t: Trace, x: Tensor, dim: int, index: Tensor, terms: Tensor, *how: Any, **more: Any
) -> Tensor:
    others = [axis for axis in range(x.dim()) if axis != dim % x.dim()]
    if index.shape != terms.shape or any(index.shape[k] != x.shape[k] for k in others):
        raise ExportError("its index has another shape than what it scatters")
    return index_reduce(t, x, dim, index, terms, *how, **more)


@rule("scatter_add")
def scatter_add(t: Trace, x: Tensor, dim: int, index: Tensor, terms: Tensor) -> Tensor:
    return scatter_reduce(t, x, dim, index, terms, "sum")


@rule("index_add")
def index_add(t: Trace, x: Tensor, dim: int, index: Tensor, terms: Tensor, alpha: float = 1) -> Any:
    return index_reduce(t, x, dim, index, terms, "sum") if alpha == 1 else NotImplemented


@rule("scatter")
def mark(t: Trace, x: Tensor, dim: int, index: Tensor, value: Any, reduce: str = "") -> Any:
    """Only as a one-hot code."""
    if reduce or isinstance(value, Tensor) or index.shape[dim] != 1 or t.counted(x.shape[dim]):
        return NotImplemented
    places = torch.arange(x.shape[dim]).reshape(-1, *[1] * (x.dim() - dim % x.dim() - 1))
    return entrywise(
        t,
        lambda k, place, new, old: where(arithmetic("equal", k, place), new, old),
        index,
        places,
        as_entry_of(x, value),
        x,
    )
