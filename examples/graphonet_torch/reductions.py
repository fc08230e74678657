"""Rules for sums, products of matrices and norms."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .arguments import claim_batch
from .columns import is_run
from .entrywise import cast, count_cell, of_cells
from .program import (
    GRAPHS,
    NODES,
    ROW,
    Domain,
    Node,
    aggregate,
    arithmetic,
    linear,
    related,
    spread,
)
from .refusal import ExportError, is_users, package_of, stack
from .table import RULES, rule
from .trace import FIXED, Rows, Trace, is_uniform

Dims = Sequence[int] | int | None


def over_all(t: Trace, x: Node, rows: Rows, aggregation: str) -> Node:
    t.require_all_rows(x)
    relation = "whole" if t.whole.domain.kind == "whole" else "graph"
    return aggregate(x, relation, aggregation, rows.mask)


def _within_rows(t: Trace, groups: Tensor, on: Domain, aggregation: str) -> Node:
    """Reduces each of the `groups`, which make up a first row."""
    if groups.shape[1] == 1:
        return t.node(groups.flatten(), on)
    across = not is_run(groups.flatten()) and is_run(groups.T.flatten())
    x = t.node((groups.T if across else groups).flatten(), on)
    fields = {"aggregation": aggregation, "heads": groups.shape[across], "across": across}
    return t.program.add("reduce", [x], x.domain, len(groups), **fields)


def _over_last_axis(t: Trace, cells: Tensor, aggregation: str) -> Tensor:
    shape, length = cells.shape[:-1], cells.shape[-1]
    for dim in range(len(shape)):
        cells = cells.narrow(dim, 0, 1) if is_uniform(cells, dim) else cells
    layout = t.layout(cells)
    rows, row = layout.rows, layout.first_row(cells)
    if layout.inner % length == 0:
        y = _within_rows(t, row.reshape(-1, length), rows.domain, aggregation)
        result = layout.arranged(t.cells_of(rows, y))
    elif length % (rows.count * layout.inner) == 0:
        x = spread(t.node(row, rows.domain), rows.domain)
        if rows.mask and aggregation == "mean":  # Of no rows that is NaN.
            y = arithmetic("divide", *(over_all(t, z, rows, "sum") for z in (x, rows.mask)))
        else:
            y = over_all(t, x, rows, aggregation)
        groups = t.cells_of(t.whole, y).reshape(cells.numel() // length, -1)
        result = t.cells_of(t.whole, _within_rows(t, groups, t.whole.domain, aggregation))
    else:
        raise ExportError(f"it groups {rows} by their position")
    return result.reshape(cells.shape[:-1]).expand(shape)


def reduction(
    aggregation: str,
    t: Trace,
    x: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    dtype: Any = None,
) -> Tensor:
    if dtype == torch.bool:
        aggregation = "max"
    cells = torch.atleast_1d(cast(t, x, dtype))
    dims = [dim] if isinstance(dim, int) else list(dim or range(cells.dim()))
    last = list(range(-len(dims), 0))
    return _over_last_axis(t, cells.movedim(dims, last).flatten(last[0]), aggregation)


RULES.update({op: partial(reduction, op[-3:]) for op in ("sum", "amax", "amin")})
RULES["mean"] = partial(reduction, "mean")


def _largest_index(t: Trace, cells: Tensor) -> Tensor | None:
    """PyTorch Geometric counts nodes or graphs so, where it is not told their number."""
    values = [value for value, _ in t.values_in(cells)]
    if len(values) == 1 and isinstance(values[0], Node) and values[0].fields.get("may_be_batch"):
        claim_batch(values[0])
    indices = [value for value in values if isinstance(value, Node) and value.op == "index"]
    sets = {related(index.domain, index.fields["relation"]) for index in indices}
    if len(indices) < len(values) or len(sets) > 1:
        return None
    counted = sets.pop()
    is_batch = counted == GRAPHS and t.rows_of(cells) == t.rows[NODES]
    if not is_batch and not t.program.place.is_assertion:
        callers = (f for f, _ in stack() if is_users(f) or package_of(f) == "torch_geometric")
        caller = next(f for f in callers if f.f_code.co_name != "maybe_num_nodes")
        t.guessing.append((caller, counted))
    return count_cell(t, t.rows[counted].count - 1)


def _extreme(aggregation: str, t: Trace, x: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
    if isinstance(dim, Tensor):
        return NotImplemented
    if dim is not None:
        places = t.unknown_cell(ExportError(f"graphonet cannot say where the {aggregation} lies"))
        return reduction(aggregation, t, x, dim), places
    if aggregation == "max" and (count := _largest_index(t, t.cells(x))) is not None:
        return count
    return reduction(aggregation, t, x)


RULES.update({op: partial(_extreme, op) for op in ("max", "min")})


def _times_weights(t: Trace, a: Tensor, b: Tensor) -> Tensor | None:
    """For batches of matrices, with `b` fixed. None unless the product is within each row."""
    shape, depth = (*a.shape[:2], b.shape[2]), a.shape[2]
    a = a[:, :1] if is_uniform(a, 1) else a
    b = b[:1] if is_uniform(b) else b
    if len(b) == 1 and t.is_fixed(a):
        a = a[:1] if is_uniform(a) else a
        y = t.cells_of(FIXED, linear(t.matrix(a.flatten(0, 1)), t.matrix(b[0])))
        return y.reshape(*a.shape[:2], -1).expand(shape)
    layout = t.layout(a)
    weights, chosen = b.unique(dim=0, return_inverse=True) if len(b) > 1 else (b, b.new_zeros(1))
    chosen = chosen[:, None, None].expand(a.shape)
    if layout.inner % depth or not is_uniform(layout.split(chosen), 1):
        return None
    groups = layout.first_row(a).reshape(-1, depth)
    products = [
        linear(t.node(group, layout.rows.domain), t.matrix(weights[k]))
        for group, k in zip(groups, layout.first_row(chosen)[::depth], strict=True)
    ]
    y = layout.arranged(t.cells_of(layout.rows, *products))
    return y.reshape(*a.shape[:2], -1).expand(shape)


@rule("mm", "bmm")
def product(t: Trace, left: Tensor, right: Tensor) -> Tensor:
    a, b = (t.cells(x).reshape(math.prod(x.shape[:-2]), *x.shape[-2:]) for x in (left, right))
    if t.is_fixed(b) and (y := _times_weights(t, a, b)) is not None:
        return y
    if t.is_fixed(a) and (y := _times_weights(t, b.mT, a.mT)) is not None:
        return y.mT
    terms = of_cells(t, partial(arithmetic, "multiply"), a[:, :, None], b.mT[:, None])
    return _over_last_axis(t, terms, "sum")


def _norm(
    t: Trace, op: str, x: Tensor, width: int, given: list[Tensor | None], **fields: Any
) -> Any:
    """graphonet's norms take whole rows, and a bias only after a weight."""
    cells = t.cells(x)
    layout = t.layout(cells)
    others = [t.cells(tensor).flatten() for tensor in given if tensor is not None]
    is_plain = all(map(t.is_fixed, others)) and (given[-2] is not None or given[-1] is None)
    if not is_plain or layout.rows == FIXED or (layout.outer, layout.inner) != (1, width):
        return NotImplemented
    rows = spread(t.node(layout.first_row(cells), layout.rows.domain), layout.rows.domain)
    return t.cells_of(layout.rows, rows.then(op, *(t.node(row, ROW) for row in others), **fields))


@rule("layer_norm")
def layer_norm(
    t: Trace,
    x: Tensor,
    shape: list[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn: bool = True,
) -> Any:
    if eps <= 0:
        return NotImplemented
    return _norm(t, "layer_norm", x, math.prod(shape), [weight, bias], epsilon=eps)


@rule("batch_norm")
def batch_norm(t: Trace, x: Tensor, *arguments: Any) -> Any:
    weight, bias, mean, variance, training, momentum, eps = arguments[:7]
    follows_mode = t.findings.in_training(t.program.place, training and mean is not None)
    if not follows_mode or training != t.findings.is_training:
        return NotImplemented
    if eps <= 0 or math.prod(x.shape[2:]) > 1 or t.rows_of(t.cells(x)).mask:
        return NotImplemented
    given = [mean, variance, weight, bias]
    return _norm(t, "batch_norm", x, x.shape[1], given, epsilon=eps, momentum=momentum)
