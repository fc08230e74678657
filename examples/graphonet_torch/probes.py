"""Inputs like the example's, for other graphs."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import torch
from torch import Tensor

from .adjacency import is_sparse
from .arguments import NUMBERS, SIGNALS, WHOLE, Argument, Call
from .program import EDGES, GRAPHS, NODES, Domain
from .selecting import LOOPS_REMOVED
from .trace import primes


@dataclass(frozen=True)
class Shape:
    """Unless a graph `is_awkward`, it has no loop, and each node has an edge in and an edge out."""

    nodes: int = 41
    edges: int = 131
    graphs: int = 11
    is_awkward: bool = False  # It has loops, duplicate edges and a hub, and its last node no edge.
    # Floats lie among the example's, or near them, or are far from them and of either sign.
    values: Literal["usual", "scaled", "wild"] = "usual"
    signals: int = 1
    # If an awkward graph does, PyTorch gives a gradient even to the loop that `gcn_norm` overwrites.
    repeats_loops: bool = True

    def __str__(self) -> str:
        awkward = ", with loops, duplicate edges and isolated nodes" if self.is_awkward else ""
        return f"a random graph of {self.nodes} nodes and {self.edges} edges{awkward}"


class Inputs:
    """A value for each argument, as `forward` takes it."""

    def __init__(self, arguments: dict[str, Argument], values: dict[str, Any]) -> None:
        self.described, self.values = arguments, values

    @staticmethod
    def of_example(arguments: dict[str, Argument]) -> "Inputs":
        tensors = {k: x.given for k, x in arguments.items() if isinstance(x.given, Tensor)}
        values = {k: x.example for k, x in arguments.items()}
        return Inputs(
            arguments, values | {k: _widened(x.detach().cpu()) for k, x in tensors.items()}
        )

    def arguments(self, call: Call) -> list[Any]:
        """New copies, since the model may change them."""

        def copied(name: str, given: Any, _: object) -> Any:
            x = self.values[name]
            return float(x) if type(given) is float else x.clone() if isinstance(x, Tensor) else x

        return call.replaced(copied)

    def in_doubles(self) -> "Inputs":
        reals = {
            k: x for k, x in self.values.items() if torch.is_tensor(x) and x.is_floating_point()
        }
        return Inputs(self.described, self.values | {k: x.double() for k, x in reals.items()})

    def arrays(self) -> dict[str, Tensor]:
        """As graphonet takes them."""
        arrays: dict[str, Tensor] = {}
        for name, x in self.values.items():
            argument = self.described[name]
            if is_sparse(x):
                entries = x.to_sparse_coo().coalesce()
                arrays |= {name: entries.indices().flip(0), f"{name}.values": entries.values()}
            else:
                arrays[name] = x[None] if _is_of_fixed_shape(argument) else torch.as_tensor(x)
            if argument.is_batched:
                arrays[SIGNALS] = torch.tensor(len(x))
        return arrays


def _is_of_fixed_shape(x: Argument) -> bool:
    return x.domain == WHOLE and x.rows > 1


def _widened(x: Tensor) -> Tensor:
    return x.float() if x.is_floating_point() and x.element_size() < 4 else x


class Probe(Inputs):
    """Random inputs. Given the sizes that are `taken`, it adds to them: each count is then a prime
    that is none of those, so that a size tells its domain."""

    def __init__(
        self,
        arguments: dict[str, Argument],
        shape: Shape,
        taken: set[int] | None = None,
        seed: int = 0,
    ) -> None:
        self.shape = shape
        self.counts: dict[Domain, int] = {WHOLE: 1}
        if NUMBERS in arguments:
            self.counts[NODES] = arguments[NUMBERS].rows
        batches = [GRAPHS for x in arguments.values() if x.role == "batch"]
        for domain in [NODES, *(x.domain for x in arguments.values() if x.domain), *batches]:
            if domain not in self.counts:
                self._count(domain, taken)
        self._random = torch.Generator().manual_seed(seed + self.counts[NODES])
        nodes, graphs = self.counts[NODES], self.counts.get(GRAPHS, 1)
        graph_of = torch.cat([torch.arange(graphs).repeat(2), self._below(graphs, nodes)])
        self._batch = graph_of[:nodes].sort().values
        super().__init__(arguments, {name: self._value(x) for name, x in arguments.items()})

    def _count(self, domain: Domain, taken: set[int] | None) -> None:
        least = getattr(self.shape, "edges" if domain.kind == "pairs" else domain.kind)
        if taken is None:
            self.counts[domain] = least + sum(known.kind == domain.kind for known in self.counts)
            return
        more = [0]
        if domain == EDGES:
            more += [-LOOPS_REMOVED, self.counts[NODES], self.counts[NODES] - LOOPS_REMOVED]
        count = next(n for n in primes(least) if taken.isdisjoint(n + k for k in more))
        taken.update(count + k for k in more)
        self.counts[domain] = count
        if domain == EDGES:
            self.counts[replace(EDGES, loops="appended")] = count + more[2]
            self.counts[replace(EDGES, loops="added")] = count + more[3]

    def _below(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self._random)

    def _uniform(self, like: Tensor) -> Tensor:
        return torch.rand(like.shape, generator=self._random, dtype=like.dtype)

    def _ends(self, on: Domain) -> Tensor:
        count, shape = self.counts[on], self.shape
        sizes = [self.counts[Domain(name=name)] for name in (on.source, on.target)]
        # The first edges reach each node, from the last down, since PyTorch Geometric counts by it.
        ends = torch.stack([self._below(size, count) for size in sizes])
        for row, size in zip(ends, sizes, strict=True):
            row[:size] = torch.arange(size).flip(0)[:count]
        if on.source == on.target == "":
            graph = self._batch[ends[0]]
            first = torch.searchsorted(self._batch, graph)
            size = torch.searchsorted(self._batch, graph, right=True) - first
            step = 1 + (ends[1] % (size - 1).clamp(min=1)) * (torch.arange(count) >= sizes[0])
            ends[1] = first + (ends[0] - first + step) % size
            if shape.is_awkward:
                is_hubs = torch.arange(count) % 3 == 0
                ends[1] = first.where(is_hubs, ends[1])
                ends[1, 4:6] = ends[0, 4:6]
        if shape.is_awkward:
            ends[:, -3:] = ends[:, 5:8]
            ends = torch.stack(
                [row.clamp(1, size - 2) for row, size in zip(ends, sizes, strict=True)]
            )
        is_loop = (ends[0] == ends[1]).nonzero()[:, 0]
        if shape.is_awkward and not shape.repeats_loops and 0 < len(is_loop) < count:
            nodes = ends[0, is_loop]
            is_repeated = (nodes[:, None] == nodes).tril(-1).any(1)
            ends[:, is_loop[is_repeated]] = ends[:, ends[0] != ends[1]][:, :1]
        return ends

    def _rows(self, x: Argument, count: int) -> Tensor:
        """Each column is drawn from the example's, so that categories and weights stay valid."""
        example = _widened(torch.atleast_1d(x.example))
        if not len(example):
            return example.new_ones(count, *example.shape[1:])
        rows, others = (
            example.gather(0, self._below(len(example), count, *example.shape[1:]))
            for _ in range(2)
        )
        if _is_of_fixed_shape(x):
            rows = others = example
        if rows.is_floating_point():
            rows = self._varied(rows, others, example, keeps_sign=x.role != "features")
        return rows if x.example.dim() else rows[0]

    def _varied(self, rows: Tensor, others: Tensor, example: Tensor, keeps_sign: bool) -> Tensor:
        """Columns of whole numbers may be categories. Others get no ties, as points in space must."""
        is_whole = (example == example.round()).all(0)
        rows = rows.where(
            is_whole | (others - rows).isfinite().logical_not(),
            rows.lerp(others, self._uniform(rows) / 2),
        )
        if self.shape.values == "usual":
            return rows
        size = example.nan_to_num(0, 0, 0).abs().amax(0)
        size = size.where(size > 0, 1)
        far = rows * (0.5 + self._uniform(rows)) + size * self._uniform(rows) / 10
        if self.shape.values == "wild" and not keeps_sign:
            far = far + size * (4 * self._uniform(rows) - 2)
        may_be_categories = is_whole & (example != example[0]).any(0)
        return (rows + self._uniform(rows) / 10).where(may_be_categories, far)

    def _value(self, x: Argument) -> Any:
        if x.role == "offsets":
            return torch.searchsorted(self._batch, torch.arange(self.counts[GRAPHS] + 1))
        if x.domain is None or not isinstance(x.example, Tensor):
            return self.counts[x.domain] if x.domain else x.example
        if x.role == "batch" or x.name == NUMBERS:
            return self._batch if x.role == "batch" else x.example
        if x.role not in ("edges", "pairs", "picks"):
            count = x.rows if _is_of_fixed_shape(x) else self.counts[x.domain]
            signals = [
                self._rows(x, count) for _ in range(self.shape.signals if x.is_batched else 1)
            ]
            if not x.example.dim():
                return signals[0]
            return torch.cat([rows.movedim(0, x.axis) for rows in signals]).contiguous()
        ends = self._ends(x.domain)
        if x.example.layout == torch.strided:
            return (ends[0] if x.role == "picks" else ends).to(x.example.dtype).clone()
        weights = replace(x, example=x.example.to_sparse_coo().coalesce().values())
        shape = (self.counts[NODES],) * 2
        matrix = torch.sparse_coo_tensor(ends.flip(0), self._rows(weights, ends.shape[1]), shape)
        return matrix.coalesce().to_sparse(layout=x.example.layout)
