"""What each number of each tensor is, in terms of graphonet's operations.

Beside each tensor's memory lies a shadow of *cells*: 64-bit numbers that each name a value of the
program and an entry of it, or hold a constant. A view of the tensor is the same view of the shadow,
and whatever only moves numbers can move the cells. When an operation computes, its operands' cells
are read back as values, which fails unless each row is made of the same row of values on one domain.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType

import torch
from torch import Tensor

from .columns import in_rows, pick
from .findings import Findings
from .program import GRAPHS, NODES, ROW, Domain, Node, Program, concat, joined, needed_by, spread
from .refusal import ExportError

_PLACE_BITS = 40
_PLACES = (1 << _PLACE_BITS) - 1
_SIGN = -(1 << 63)
_LEAST_SELECTED = 300  # Widths are seldom primes this large.


@dataclass(frozen=True)
class Rows:
    """The rows of a domain in this run, or only those that `mask` keeps."""

    domain: Domain
    count: int
    mask: Node | None = None

    def __str__(self) -> str:
        return f"{'some ' if self.mask else 'the '}{self.domain}"


FIXED = Rows(ROW, 1)


@dataclass
class Weight:
    """A tensor of the `state_dict`. Its first use decides how the file lays it out."""

    key: str
    tensor: Tensor
    trained: bool
    node: Node | None = None
    transposed: bool = False

    def settle(self, program: Program, rows: int, transposed: bool = False) -> Node:
        on, width = Domain("fixed", rows=rows), self.tensor.numel() // rows
        self.node = program.add("parameter", [], on, width, name=self.key, trained=self.trained)
        self.node.numbers = (self.tensor.T if transposed else self.tensor).reshape(rows, -1)
        self.transposed = transposed
        return self.node

    def picked(self, program: Program, places: Tensor, rows: int) -> Node:
        shape, node = self.tensor.shape, self.node
        if node is None and len(shape) == 2 and rows > 1 and int(places[1] - places[0]) == shape[1]:
            node = self.settle(program, shape[1], transposed=True)
        elif node is None:
            node = self.settle(program, rows if len(places) == self.tensor.numel() else 1)
        if self.transposed:
            places = places % shape[1] * shape[0] + places // shape[1]
        return pick(node, places, rows)


@dataclass(eq=False)
class Unknown:
    """What cannot be exported. That matters only if a result comes to depend on it."""

    error: ExportError
    count: int | None = None  # If it follows from a count of rows, and so may serve as a size.
    is_of_indices: bool = False  # It follows from nothing but the numbers of nodes and graphs.


@dataclass(frozen=True)
class Layout:
    """A tensor whose numbers, in C order, are `outer` blocks of rows of `inner` numbers each."""

    rows: Rows
    outer: int
    inner: int

    def split(self, cells: Tensor) -> Tensor:
        return cells.reshape(self.outer, self.rows.count, -1)

    def first_row(self, cells: Tensor) -> Tensor:
        return self.split(cells)[:, 0].flatten()

    def arranged(self, matrix: Tensor) -> Tensor:
        """From a matrix with a row for each row, back to this order."""
        return matrix.reshape(self.rows.count, self.outer, -1).transpose(0, 1)


def constant_cells(numbers: Tensor | float) -> Tensor:
    """A double without its last bit, as a negative cell."""
    bits = torch.as_tensor(numbers, dtype=torch.float64).contiguous().view(torch.int64)
    return (bits >> 1) | _SIGN


def numbers_in(cells: Tensor) -> Tensor:
    return (cells << 1).view(torch.float64)


def is_constant(cells: Tensor) -> bool:
    return bool((cells < 0).all())


def is_uniform(cells: Tensor, dim: int = 0) -> bool:
    return bool((cells == cells.narrow(dim, 0, 1)).all())


def primes(least: int) -> Iterator[int]:
    return (n for n in itertools.count(least) if all(n % k for k in range(2, math.isqrt(n) + 1)))


def memory_of(tensor: Tensor) -> int:
    return int(tensor.untyped_storage().data_ptr())


class Trace:
    def __init__(self, findings: Findings, taken: set[int]) -> None:
        self.program, self.findings = Program(), findings
        self.taken = taken  # The sizes that no count of rows may have.
        self.rows: dict[Domain, Rows] = {}
        # The one row that stands for all the data. In a model that takes one graph, that is the
        # graph's, so that graphonet can train it on batches.
        self.whole = Rows(GRAPHS, 1)
        self.conventions: dict[Node, dict[str, object]] = {}  # Of edge weights that shifts know.
        self.guessing: list[tuple[FrameType, Domain]] = []  # Who counted by the largest index.
        self.short: set[Node] = set()  # In PyTorch, they end at the last row that an index names.
        self.has_weights = False
        self.state: set[int] = set()  # The memory of what the model holds.
        self.stopped: dict[int, Tensor] = {}  # The memory whose numbers pass on no gradient.
        self.node_numbers: Node | None = None  # If the model holds a row for each node.
        self._selections: dict[tuple[Domain, Node], Rows] = {}
        self._values: list[tuple[Node | Weight | Unknown | None, Rows]] = [(None, FIXED)]
        self._numbers: dict[tuple[Node, Rows], int] = {}
        self._steps = [0]  # For each value, the difference between the cells of two rows.
        self._shadows: dict[int, tuple[object, Tensor]] = {}

    def require_all_rows(self, x: Node) -> None:
        """Where a short value meets a full one, PyTorch fails unless it is full too."""
        if not self.short:
            return
        short = set(self.short)
        for node in needed_by([x]):
            own = [y for y in node.inputs if y.domain == node.domain and y.op != "repeat"]
            if own and short.issuperset(own):
                short.add(node)
        if x in short:
            raise ExportError(
                f"it has rows only up to the last of the {x.domain} that an index names; "
                "pass dim_size, size or num_nodes"
            )

    def selection(self, on: Domain, mask: Node) -> Rows:
        """It gets a count of its own, so that nothing of its size is taken for all the rows."""
        if (on, mask) not in self._selections:
            taken = self.taken | {rows.count for rows in self._selections.values()}
            count = next(
                n for n in primes(_LEAST_SELECTED + self.rows[NODES].count) if n not in taken
            )
            self._selections[on, mask] = Rows(on, count, mask)
        return self._selections[on, mask]

    def is_traced(self, tensor: Tensor) -> bool:
        return memory_of(tensor) in self._shadows

    def cells(self, tensor: Tensor | float) -> Tensor:
        if not isinstance(tensor, Tensor) or not self.is_traced(tensor):
            return constant_cells(tensor)
        shadow = self._shadows[memory_of(tensor)][1]
        return shadow.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    def write(self, tensor: Tensor, cells: Tensor) -> None:
        if tensor.numel() == 0:
            return
        if not self.is_traced(tensor):
            storage = tensor.untyped_storage()  # It is kept, so that no other takes its address.
            numbers = torch.empty(0, dtype=tensor.dtype).set_(storage)
            self._shadows[storage.data_ptr()] = (storage, constant_cells(numbers))
        self.cells(tensor).copy_(
            cells.reshape(tensor.shape).clone() if cells.numel() > 1 else cells.reshape(())
        )

    def _enter(self, value: Node | Weight | Unknown, rows: Rows, size: int) -> int:
        self._values.append((value, rows))
        self._steps.append(size if rows.count > 1 else 0)
        return (len(self._values) - 1) << _PLACE_BITS

    def cells_of(self, rows: Rows, *nodes: Node) -> Tensor:
        """A matrix of the nodes side by side. Those that are fixed repeat in each row."""
        blocks = []
        for node in nodes:
            own = FIXED if node.is_fixed else rows
            if own.mask and node.op != "index":
                # The other rows are computed too. Neither they nor their gradients may spoil a sum.
                node = joined("mask", node, own.mask)
            if (node, own) not in self._numbers:
                self._numbers[node, own] = self._enter(node, own, node.size)
            block = self._numbers[node, own] + torch.arange(own.count * node.size)
            blocks.append(block.reshape(own.count, -1).expand(rows.count, -1))
        return torch.cat(blocks, 1)

    def weight_cells(self, weight: Weight) -> Tensor:
        return self._enter(weight, FIXED, 0) + torch.arange(weight.tensor.numel())

    def unknown_cell(
        self, error: ExportError, count: int | None = None, is_of_indices: bool = False
    ) -> Tensor:
        error.place = error.place or self.program.place
        return torch.tensor(self._enter(Unknown(error, count, is_of_indices), FIXED, 0))

    def value_at(self, cell: Tensor) -> tuple[Node | Weight | Unknown | None, Rows, int]:
        """What one cell names: a value, its rows, and the place in it. A constant names `None`."""
        return *self._values[max(int(cell) >> _PLACE_BITS, 0)], int(cell) & _PLACES

    def values_in(self, cells: Tensor) -> list[tuple[Node | Weight | Unknown | None, Rows]]:
        return [self._values[k] for k in self._owners(cells).unique().tolist()]

    def is_fixed(self, cells: Tensor) -> bool:
        return self._all_rows(cells) <= {FIXED}

    def counted(self, count: int) -> Rows | None:
        """The counts of a run are chosen to differ from each other and from every width."""
        known = (*self.rows.values(), *self._selections.values())
        return next((rows for rows in known if rows.count == count), None)

    @staticmethod
    def _owners(cells: Tensor) -> Tensor:
        return (cells >> _PLACE_BITS).clamp(min=0)

    def _all_rows(self, cells: Tensor) -> set[Rows]:
        values = self.values_in(cells)
        for value, _ in values:
            if isinstance(value, Unknown):
                raise value.error
        return {rows for _, rows in values}

    def rows_of(self, cells: Tensor) -> Rows:
        found = self._all_rows(cells) - {FIXED}
        many = found - {self.whole}
        if len(many) > 1:
            raise ExportError(f"it joins {' with '.join(sorted(map(str, many)))}")
        return next(iter(many or found), FIXED)

    def _fits(self, cells: Tensor, layout: Layout) -> bool:
        first = layout.split(cells)[:, :1]
        steps = torch.tensor(self._steps)[self._owners(first)]
        expected = first + torch.arange(layout.rows.count)[:, None] * steps
        return bool((layout.split(cells) == expected).all())

    def layout(self, *operands: Tensor) -> Layout:
        """The layout that the operands, which have one shape, share."""
        rows = self.rows_of(torch.stack(operands))
        if rows.count == 1:
            return Layout(rows, 1, operands[0].numel())
        width, rest = divmod(operands[0].numel(), rows.count)
        for outer in range(1, 1 if rest else width + 1):
            layout = Layout(rows, outer, width // outer)
            if width % outer == 0 and all(self._fits(cells, layout) for cells in operands):
                return layout
        raise ExportError(
            f"it treats {rows} by their position: it takes only some, reorders them, pairs each "
            "with each, or joins them with a tensor of a fixed size"
        )

    def first_row(self, cells: Tensor, rows: Rows) -> Tensor:
        """Of cells whose first axis must be `rows`."""
        layout = Layout(rows, 1, math.prod(cells.shape[1:]))
        found = self.rows_of(cells)
        if found not in (rows, FIXED, self.whole):
            raise ExportError(f"it needs a row for each of {rows}, but has {found}")
        if len(cells) != rows.count or not self._fits(cells, layout):
            raise ExportError(f"it needs a row for each of {rows}, in their order")
        return cells[0].flatten()

    def _part(self, cells: Tensor, rows: int = 1) -> Node:
        """From cells that all name one value."""
        value = self.value_at(cells[0])[0]
        if value is None:
            return self.program.constant(numbers_in(cells), rows)
        if isinstance(value, Unknown):
            raise value.error
        if isinstance(value, Weight):
            return value.picked(self.program, cells & _PLACES, rows)
        if value.op == "index":
            raise ExportError("it computes with the numbers of nodes or graphs themselves")
        return pick(value, cells & _PLACES, rows)

    def node(self, row: Tensor, on: Domain) -> Node:
        """The value whose first row this is. It lies `on` the domain, or is one fixed row."""
        owners = self._owners(row)
        lengths = owners.unique_consecutive(return_counts=True)[1].tolist()
        if len(lengths) > 16 and len(lengths) > 2 * len(owners.unique()):  # They are interleaved.
            order = owners.argsort(stable=True)
            return pick(self.node(row[order], on), order.argsort())
        parts = [self._part(run) for run in row.split(lengths)]
        is_fixed = all(part.is_fixed for part in parts)
        return concat(parts if is_fixed else [spread(part, on) for part in parts])

    def on(self, cells: Tensor, rows: Rows) -> Node:
        """The value on `rows`, which must be the first axis of the cells."""
        return spread(self.node(self.first_row(cells, rows), rows.domain), rows.domain)

    def matrix(self, cells: Tensor) -> Node:
        """The fixed value with as many rows as the cells."""
        if len(self.values_in(cells)) == 1:
            return self._part(cells.flatten(), len(cells))
        return in_rows(self.node(cells.flatten(), ROW), len(cells))

    def index(self, row: Tensor) -> Node | None:
        """If the whole row is one list of nodes or graphs, such as the edges' sources: that."""
        value = self.value_at(row[0])[0]
        return (
            value if isinstance(value, Node) and value.op == "index" and is_uniform(row) else None
        )

    def index_node(self, on: Domain, relation: str) -> Node:
        return self.program.add("index", [], on, 1, relation=relation)
