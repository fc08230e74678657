"""Rules for taking rows by an index."""

from typing import Any

from torch import Tensor

from .arguments import claim_end, claim_picks
from .entrywise import of_cells
from .program import NODES, Node, arithmetic, detached, gather, related, where
from .refusal import ExportError
from .table import rule
from .trace import Rows, Trace, Unknown, is_constant, is_uniform, numbers_in


def pieces_of(t: Trace, cells: Tensor, rows: Rows) -> list[Node]:
    """The value on `rows`, or its columns one by one if they are lists of nodes."""
    row = t.first_row(cells, rows)
    indices = [t.index(cell) for cell in row.split(1)] if t.index(row[:1]) else [None]
    return [index for index in indices if index] if all(indices) else [t.node(row, rows.domain)]


def targets(t: Trace, index: Node) -> Rows:
    relation = index.fields["relation"]
    return t.rows[index.domain if relation == "self" else related(index.domain, relation)]


def _looked_up(t: Trace, table: Tensor, key: Node) -> list[Node]:
    """For each row of `key`, the row of `table` that it names."""
    if key.op != "index":
        if not t.is_fixed(table):
            claim_picks(key, t.rows_of(table).domain)
            raise ExportError("it picks rows by numbers that are not the ends of edges or a batch")
        weights = t.matrix(table.reshape(len(table), -1))
        return [
            t.program.add("embed", [key, weights], key.domain, weights.width, counts=[len(table)])
        ]
    claim_end(key, t.counted(len(table)))
    relation, found = key.fields["relation"], []
    for piece in pieces_of(t, table, targets(t, key)):
        if relation == "self" or piece.is_fixed:
            found.append(piece)
        elif piece.op != "index":
            found.append(gather(piece, relation, key.domain))
        elif piece.fields["relation"] == "graph" and key.domain.kind == "edges":
            found.append(t.index_node(key.domain, "graph"))
        else:
            raise ExportError("it renumbers the nodes")
    return found


def take(t: Trace, x: Tensor, dim: int, index: Tensor) -> Tensor:
    """The axes of `index` take the place of the axis `dim`."""
    table = t.cells(x).movedim(dim, 0)
    if is_constant(index):
        taken = table[numbers_in(index).long()]
    else:
        layout = t.layout(index)
        keys = [
            t.index(c) or t.node(c, layout.rows.domain) for c in layout.first_row(index).split(1)
        ]
        found = [node for key in keys for node in _looked_up(t, table, key)]
        taken = layout.arranged(t.cells_of(layout.rows, *found)).reshape(
            index.shape + table.shape[1:]
        )
    axes = range(index.dim())
    return taken.movedim(list(axes), [dim % x.dim() + axis for axis in axes])


@rule("index_select")
def index_select(t: Trace, x: Tensor, dim: int, index: Tensor) -> Tensor:
    return take(t, x, dim, t.cells(index))


@rule("embedding")
def embedding(t: Trace, table: Tensor, index: Tensor, padding: int = -1, *_: object) -> Tensor:
    rows = take(t, table, 0, t.cells(index))
    if padding < 0:
        return rows

    def held(key: Node, y: Node) -> Node:
        """The row for padding is not trained."""
        return where(arithmetic("equal", key, padding), detached(y), y)

    return of_cells(t, held, t.cells(index)[..., None], rows)


def index_along(cells: Tensor, dim: int) -> Tensor:
    """The index of `gather` or `scatter`, if it changes only along `dim`."""
    lines = cells.movedim(dim, 0).reshape(cells.shape[dim], -1)
    if not is_uniform(lines, 1):
        raise ExportError("each row has its own index into the features")
    return lines[:, 0]


@rule("gather")
def gather_entries(t: Trace, x: Tensor, dim: int, index: Tensor, **_: object) -> Any:
    if is_constant(t.cells(index)):
        return t.cells(x).gather(dim, index)
    if not t.counted(x.shape[dim]) and not t.is_fixed(t.cells(x)):
        return NotImplemented
    taken = take(t, x, dim, index_along(t.cells(index), dim))
    return taken[tuple(map(slice, index.shape))]


def held_for_each_node(t: Trace, cells: Tensor, numbers: Node) -> Tensor | None:
    """If the cells are a weight or a constant with a row for each node: the same, on the nodes."""
    rows = t.rows[NODES]
    axis = next((k for k, size in enumerate(cells.shape) if size == rows.count), None)
    is_known = not any(isinstance(value, Unknown) for value, _ in t.values_in(cells))
    if axis is None or not is_known or not t.is_fixed(cells) or is_uniform(cells, axis):
        return None
    table = cells.movedim(axis, 0)
    return t.cells_of(rows, *_looked_up(t, table, numbers)).reshape(table.shape).movedim(0, axis)
