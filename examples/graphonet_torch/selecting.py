"""Rules for choosing and overwriting rows by a mask, and for adding loops."""

from typing import Any

import torch
from torch import Tensor

from .entrywise import of_cells
from .gathering import pieces_of, take
from .program import (
    EDGES,
    NODES,
    Domain,
    Node,
    aggregate,
    arithmetic,
    gather,
    is_loop,
    negation,
    spread,
    where,
)
from .refusal import ExportError, stack
from .scattering import scatter
from .table import rule
from .trace import Rows, Trace, constant_cells, is_constant, is_uniform

# In a traced run a selection has a count that tells it from all others, whatever its mask holds.
# That of the edges without their loops must fit with those of the edges with loops added.
LOOPS_REMOVED = 4


def _selected(t: Trace, cells: Tensor, rows: Rows, kept: Rows) -> Tensor:
    pieces = pieces_of(t, cells, rows)
    if kept.domain != rows.domain:
        own = t.index_node(NODES, "self")
        pieces = [
            own if x.op == "index" else aggregate(spread(x, rows.domain), "loop", "sum")
            for x in pieces
        ]
    return t.cells_of(kept, *pieces).reshape(kept.count, *cells.shape[1:])


def selection(t: Trace, mask: Tensor) -> tuple[Rows, Rows]:
    """The rows of `mask`, and those that it keeps."""
    rows = t.rows_of(t.cells(mask))
    if mask.dim() != 1 or rows.count == 1:
        raise ExportError("the shape of its result depends on the data")
    flag = t.on(t.cells(mask), rows)
    if rows.domain.loops == "added" and not rows.mask and flag is is_loop(t.program, rows.domain):
        return rows, t.rows[NODES]  # There is one loop for each node, in their order.
    if (
        rows.domain.kind == "edges"
        and not rows.mask
        and flag is negation(is_loop(t.program, rows.domain))
    ):
        return rows, Rows(rows.domain, t.rows[EDGES].count - LOOPS_REMOVED, flag)
    flag = arithmetic("mask", flag, rows.mask) if rows.mask else flag
    return rows, t.selection(rows.domain, flag)


@rule("nonzero")
def nonzero(t: Trace, mask: Tensor) -> Tensor:
    rows, kept = selection(t, mask)
    if rows.mask or kept.domain != rows.domain:
        raise ExportError("it numbers the rows of a selection")
    return t.cells_of(kept, t.index_node(rows.domain, "self"))


def _traced_index(t: Trace, indices: list[Tensor | None]) -> tuple[int, Tensor] | None:
    given = [(dim, index) for dim, index in enumerate(indices) if index is not None]
    if all(is_constant(t.cells(index)) for _, index in given):
        return None
    if len(given) > 1:
        raise ExportError("it indexes several axes at once by the data")
    return given[0]


@rule("index")
def index(t: Trace, x: Tensor, indices: list[Tensor | None]) -> Tensor:
    if (traced := _traced_index(t, indices)) is None:
        return torch.ops.aten.index(t.cells(x), indices)
    dim, key = traced
    if key.dtype != torch.bool:
        return take(t, x, dim, t.cells(key))
    return _selected(t, t.cells(x).movedim(dim, 0), *selection(t, key)).movedim(0, dim)


def _as_given(x: Node) -> Node:
    return x if x.domain == EDGES else aggregate(x, "same_edge", "sum")


def _put_rows(t: Trace, base: Tensor, key: Tensor, values: Tensor) -> Tensor:
    """`key` is a mask, or a list that a mask selected."""
    if key.dtype == torch.bool:
        to, kept = selection(t, key)
        index = t.index_node(to.domain, "self")
    else:
        kept = t.rows_of(t.cells(key))
        index = t.index(t.first_row(t.cells(key), kept)) or t.on(t.cells(key), kept)
    new = t.on(values.expand(kept.count, *base.shape[1:]), kept)
    if index.is_a("index", relation="self"):
        to = to if key.dtype == torch.bool else t.rows[kept.domain]
        flag = kept.mask or t.program.constant(1)
        if to.domain != kept.domain:
            flag, new = is_loop(t.program, to.domain), gather(new, "loop", to.domain)
    elif (
        index.op == "index"
        and kept.domain.kind == "edges"
        and kept.mask is is_loop(t.program, kept.domain)
    ):
        to, flag = t.rows[NODES], aggregate(is_loop(t.program, kept.domain), "target", "max")
        is_given = kept.domain == EDGES
        new = gather(new, "last_loop", NODES) if is_given else aggregate(new, "loop", "sum")
    else:
        raise ExportError("it overwrites rows by an index, so that the order of the edges matters")
    old = t.node(t.first_row(base, to), to.domain)
    return t.cells_of(to, where(flag, new, old)).reshape(base.shape)


@rule("index_put")
def index_put(
    t: Trace, x: Tensor, indices: list[Tensor | None], values: Tensor, accumulate: bool = False
) -> Any:
    if (traced := _traced_index(t, indices)) is None:
        if accumulate:
            return NotImplemented
        return torch.ops.aten.index_put(t.cells(x).contiguous(), indices, t.cells(values))
    dim, key = traced
    if accumulate and x.dtype == torch.bool:
        raise ExportError("it adds up truth values in place; use index_add")
    if key.dtype == torch.bool and values.numel() == 1 and not accumulate:
        flag = t.cells(key).reshape(key.shape + (1,) * (x.dim() - dim - key.dim()))
        return of_cells(t, where, flag, t.cells(values).reshape(()), t.cells(x))
    base, new = t.cells(x).movedim(dim, 0), t.cells(values)
    new = new.reshape((1,) * (x.dim() - new.dim()) + new.shape).movedim(dim, 0)
    if accumulate:
        terms = new.expand(len(key), *base.shape[1:])
        return scatter(t, base, t.cells(key), terms, "sum", True).movedim(0, dim)
    return _put_rows(t, base, key, new).movedim(0, dim)


@rule("index_copy")
def index_copy(t: Trace, x: Tensor, dim: int, index: Tensor, values: Tensor) -> Any:
    return index_put(t, x, [*[None] * (dim % x.dim()), index], values)


def _with_loops(t: Trace, edges: Tensor, loops: Tensor, rows: Rows) -> Tensor:
    """A value on the edges, followed by one on the nodes for a loop at each."""
    if any((frame, NODES) in t.guessing for frame, _ in stack()):
        raise ExportError("it adds loops only up to the last node that has an edge; pass num_nodes")
    is_replacing = rows.mask is negation(is_loop(t.program, rows.domain))
    if not is_replacing and rows != t.rows[EDGES]:
        raise ExportError(f"it adds loops to {rows}")
    to = t.rows[Domain("edges", loops="added" if is_replacing else "appended")]
    pieces = pieces_of(t, edges, rows)
    if pieces[0].op == "index":
        if not (loops.reshape(len(loops), -1).T == constant_cells(torch.arange(len(loops)))).all():
            raise ExportError("it adds edges other than a loop at each node")
        joined = [t.index_node(to.domain, piece.fields["relation"]) for piece in pieces]
    else:
        old = gather(_as_given(spread(pieces[0], rows.domain)), "same_edge", to.domain)
        joined = [arithmetic("add", old, gather(t.on(loops, t.rows[NODES]), "loop", to.domain))]
    return t.cells_of(to, *joined).reshape(to.count, *edges.shape[1:])


@rule("cat")
def cat(t: Trace, tensors: list[Tensor], dim: int = 0) -> Tensor:
    parts = [t.cells(x) for x in tensors if x.numel()] or [t.cells(tensors[0])]
    joined = torch.cat(parts, dim)
    if len(parts) != 2 or EDGES not in t.rows or is_uniform(joined, dim):
        return joined
    edges, loops = (part.movedim(dim, 0) for part in parts)
    rows = t.counted(len(edges))
    if len(edges) == t.rows[EDGES].count - LOOPS_REMOVED:
        rows = Rows(EDGES, len(edges), negation(is_loop(t.program, EDGES)))
    if rows is None or rows.domain.kind != "edges" or len(loops) != t.rows[NODES].count:
        return joined
    return _with_loops(t, edges, loops, rows if t.is_fixed(edges) else t.rows_of(edges)).movedim(
        0, dim
    )
