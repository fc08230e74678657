"""Rules for gathering, scattering, selecting and joining rows."""

import math
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from .arguments import claim_batch, claim_end, claim_picks
from .entrywise import entrywise, of_cells
from .program import (
    EDGES,
    NODES,
    Domain,
    Node,
    affine,
    aggregate,
    arithmetic,
    gather,
    is_loop,
    negation,
    related,
    spread,
    where,
)
from .reductions import over_all
from .refusal import ExportError, stack
from .table import rule
from .trace import Rows, Trace, constant_cells, is_constant, is_uniform, numbers_in

# A selection keeps all its rows in a traced run, so that none is ever empty. Only edges without
# their loops are made fewer, so that their count tells them from the given edges.
LOOPS_REMOVED = 4


def _pieces(t: Trace, cells: Tensor, rows: Rows) -> list[Node]:
    """The value on `rows`, or its columns one by one if they are lists of nodes."""
    row = t.first_row(cells, rows)
    indices = [t.index(cell) for cell in row.split(1)] if t.index(row[:1]) else [None]
    return [index for index in indices if index] if all(indices) else [t.node(row, rows.domain)]


def _moved(t: Trace, cells: Tensor, rows: Rows, to: Rows) -> Tensor:
    return t.cells_of(to, *_pieces(t, cells, rows)).reshape(to.count, *cells.shape[1:])


def selection(t: Trace, mask: Tensor) -> tuple[Rows, Rows]:
    """The rows of `mask`, and those that it keeps."""
    rows = t.rows_of(t.cells(mask))
    if mask.dim() != 1 or rows.count == 1:
        raise ExportError("the shape of its result depends on the data")
    flag = t.on(t.cells(mask), rows)
    if rows.domain.kind == "edges" and flag is negation(is_loop(t.program, rows.domain)):
        return rows, Rows(rows.domain, t.rows[EDGES].count - LOOPS_REMOVED, flag)
    return rows, replace(rows, mask=arithmetic("mask", flag, rows.mask) if rows.mask else flag)


@rule("nonzero")
def nonzero(t: Trace, mask: Tensor) -> Tensor:
    rows, kept = selection(t, mask)
    if rows.mask:
        raise ExportError("it numbers the rows of a selection")
    return t.cells_of(kept, t.index_node(rows.domain, "self"))


def _targets(t: Trace, index: Node) -> Rows:
    relation = index.fields["relation"]
    return t.rows[index.domain if relation == "self" else related(index.domain, relation)]


def _looked_up(t: Trace, table: Tensor, key: Node) -> list[Node]:
    """For each row of `key`, the row of `table` that it names."""
    if key.op != "index":
        if not t.is_fixed(table):
            claim_picks(key, t.rows_of(table).domain)
            raise ExportError("it picks rows by numbers that are not the ends of edges or a batch")
        weights = t.matrix(table.reshape(len(table), -1))
        return [t.program.add("embed", [key, weights], key.domain, weights.width, counts=[len(table)])]
    claim_end(key, t.counted(len(table)))
    relation, found = key.fields["relation"], []
    for piece in _pieces(t, table, _targets(t, key)):
        if relation == "self" or piece.is_fixed:
            found.append(piece)
        elif piece.op != "index":
            found.append(gather(piece, relation, key.domain))
        elif piece.fields["relation"] == "graph" and key.domain.kind == "edges":
            found.append(t.index_node(key.domain, "graph"))
        else:
            raise ExportError("it renumbers the nodes")
    return found


def _take(t: Trace, x: Tensor, dim: int, index: Tensor) -> Tensor:
    """The axes of `index` take the place of the axis `dim`."""
    table = t.cells(x).movedim(dim, 0)
    if is_constant(index):
        taken = table[numbers_in(index).long()]
    else:
        layout = t.layout(index)
        keys = [t.index(c) or t.node(c, layout.rows.domain) for c in layout.first_row(index).split(1)]
        found = [node for key in keys for node in _looked_up(t, table, key)]
        taken = layout.arranged(t.cells_of(layout.rows, *found)).reshape(index.shape + table.shape[1:])
    axes = range(index.dim())
    return taken.movedim(list(axes), [dim % x.dim() + axis for axis in axes])


@rule("index_select")
def index_select(t: Trace, x: Tensor, dim: int, index: Tensor) -> Tensor:
    return _take(t, x, dim, t.cells(index))


@rule("embedding")
def embedding(t: Trace, table: Tensor, index: Tensor, *_: object) -> Tensor:
    return _take(t, table, 0, t.cells(index))


def _along(cells: Tensor, dim: int) -> Tensor:
    """The index of `gather` or `scatter`, if it changes only along `dim`."""
    lines = cells.movedim(dim, 0).reshape(cells.shape[dim], -1)
    if not is_uniform(lines, 1):
        raise ExportError("each row has its own index into the features")
    return lines[:, 0]


@rule("gather")
def gather_entries(t: Trace, x: Tensor, dim: int, index: Tensor, **_: object) -> Tensor:
    if is_constant(t.cells(index)):
        return t.cells(x).gather(dim, index)
    taken = _take(t, x, dim, _along(t.cells(index), dim))
    return taken[tuple(map(slice, index.shape))]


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
        return _take(t, x, dim, t.cells(key))
    return _moved(t, t.cells(x).movedim(dim, 0), *selection(t, key)).movedim(0, dim)


def _product(x: Node, total: Any) -> Node:
    """exp Σ ln|x|, with the sign that the count of negative factors gives."""
    sign = affine(total(arithmetic("greater", affine(x, -1), 0), "sum"), math.pi).then("cos")
    return arithmetic("multiply", total(x.then("abs").then("log"), "sum").then("exp"), sign)


def _scatter(t: Trace, base: Tensor, key: Tensor, terms: Tensor, how: str, with_base: bool) -> Tensor:
    """All are cells, with their rows along the first axis."""
    rows = t.counted(len(key)) if is_constant(key) else t.rows_of(key)
    if rows is None or rows.count == 1:
        raise ExportError("it scatters by a fixed index")
    x = t.on(terms, rows)
    if len(base) == 1 and torch.equal(key, constant_cells(torch.zeros(len(key)))):
        to, relation = t.whole, ""
    elif (index := t.index(t.first_row(key, rows))) and index.fields["relation"] != "self":
        claim_end(index, t.counted(len(base)))
        to, relation = _targets(t, index), index.fields["relation"]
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
        y = where(count, arithmetic(f"{how}imum", y, old) if with_base else y, old)
    return t.cells_of(to, y).reshape(base.shape)


@rule("index_reduce")
def index_reduce(
    t: Trace, x: Tensor, dim: int, index: Tensor, terms: Tensor, how: str, include_self: bool = True
) -> Tensor:
    key = t.cells(index) if index.dim() == 1 else _along(t.cells(index), dim)
    base, rows = (t.cells(tensor).movedim(dim, 0) for tensor in (x, terms))
    return _scatter(t, base, key, rows, how.removeprefix("a"), include_self).movedim(0, dim)


@rule("scatter_reduce")
def scatter_reduce(t: Trace, x: Tensor, dim: int, index: Tensor, terms: Tensor, *how: Any, **more: Any) -> Tensor:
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
        t, lambda k, place, new, old: where(arithmetic("equal", k, place), new, old),
        index, places, value, x,
    )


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
    if kept.mask and index.is_a("index", relation="self"):
        to = to if key.dtype == torch.bool else t.rows[kept.domain]
        flag = kept.mask
    elif index.op == "index" and kept.domain.kind == "edges" and kept.mask is is_loop(t.program, kept.domain):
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
    if key.dtype == torch.bool and values.numel() == 1 and not accumulate:
        flag = t.cells(key).reshape(key.shape + (1,) * (x.dim() - dim - key.dim()))
        return of_cells(t, where, flag, t.cells(values).reshape(()), t.cells(x))
    base, new = t.cells(x).movedim(dim, 0), t.cells(values)
    new = new.reshape((1,) * (x.dim() - new.dim()) + new.shape).movedim(dim, 0)
    if accumulate:
        terms = new.expand(len(key), *base.shape[1:])
        return _scatter(t, base, t.cells(key), terms, "sum", True).movedim(0, dim)
    return _put_rows(t, base, key, new).movedim(0, dim)


@rule("index_copy")
def index_copy(t: Trace, x: Tensor, dim: int, index: Tensor, values: Tensor) -> Any:
    return index_put(t, x, [*[None] * (dim % x.dim()), index], values)


def _with_loops(t: Trace, edges: Tensor, loops: Tensor, rows: Rows) -> Tensor:
    """A value on the edges, followed by one on the nodes for a loop at each."""
    if any(frame in t.guessing for frame, _ in stack()):
        raise ExportError("it adds loops only up to the last node that has an edge; pass num_nodes")
    is_replacing = rows.mask is negation(is_loop(t.program, rows.domain))
    if not is_replacing and rows != t.rows[EDGES]:
        raise ExportError(f"it adds loops to {rows}")
    to = t.rows[Domain("edges", loops="added" if is_replacing else "appended")]
    pieces = _pieces(t, edges, rows)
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
    return _with_loops(t, edges, loops, rows if t.is_fixed(edges) else t.rows_of(edges)).movedim(0, dim)
