"""Follows each operation of PyTorch as the model runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from . import composed, moves, reductions, selecting  # noqa: F401 They fill the tables.
from .adjacency import Adjacency, is_sparse
from .arguments import Claim
from .derivatives import note_gradient_mode, without_gradient
from .entrywise import count_in
from .gathering import held_for_each_node
from .program import Node, needed_by, negation
from .refusal import ExportError, locate, stack
from .table import COMPOSED, RULES
from .trace import Trace, Unknown, Weight, constant_cells, is_constant, memory_of

# They take only the shape and type of a tensor.
_MAKERS = ("new_zeros", "new_ones", "new_full", "zeros_like", "ones_like", "full_like")
_QUESTIONS = ("is_same_size", "_has_compatible_shallow_copy_type", "is_pinned")
_VIEWS = ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes")
# On constants too, their result may depend on the graph.
_COUNTING = ("cat", "scatter_add", "index_add")
_SELECTING = ("index", "index_put", "nonzero")
# Their result wraps round if it is too large for a narrow type.
_GROWING = ("add", "sub", "mul", "pow", "sum", "mm", "bmm", "_to_copy", "copy", *_COUNTING[1:])
_NARROW = (torch.uint8, torch.int8, torch.int16)


def _tensors(*values: Any) -> list[Tensor]:
    return [x for x in tree_leaves(values) if isinstance(x, Tensor)]


class Tracer(TorchDispatchMode):
    def __init__(self, trace: Trace, names: dict[int, str]) -> None:
        super().__init__()
        self.trace, self.names = trace, names
        self.adjacency = Adjacency(trace)
        self.refusal: ExportError | None = None  # Kept, in case the model's code catches it.
        self._is_paused = False
        self._depth = 0
        self._twins: list[tuple[Tensor, Tensor]] = []

    @property
    def is_busy(self) -> bool:
        """Whether the code that runs now is the exporter's own."""
        return self._depth > 0 or self._is_paused

    @contextmanager
    def paused(self) -> Iterator[None]:
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused

    @contextmanager
    def tracing(self, operation: str) -> Iterator[None]:
        """An operation that another is made of goes by the name of that."""
        if self._depth == 0:
            self.trace.program.place = locate(operation, stack(), self.names)
        self._depth += 1
        try:
            yield
        except ExportError as error:
            error.place = error.place or self.trace.program.place
            self.refusal = self.refusal or error
            raise
        except Claim as claim:
            claim.place = self.trace.program.place
            raise
        finally:
            self._depth -= 1

    def refuse(self, operation: str, reason: str, may_be_asserted: bool = False) -> None:
        with self.tracing(operation):
            if not (may_be_asserted and self.trace.program.place.is_assertion):
                raise ExportError(reason)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name, t = kwargs or {}, func.overloadpacket.__name__, self.trace
        if "empty" in name:  # What happens to be in the memory must not become a constant.
            return func(*args, **kwargs).zero_()
        if self._is_paused or name in _MAKERS or name in _QUESTIONS:
            return func(*args, **kwargs)
        tensors = _tensors(args, kwargs)
        written = kwargs.get("out", args[0]) if func._schema.is_mutable and args else None
        written = written if isinstance(written, Tensor) and not is_sparse(written) else None
        if written is not None and torch.Tag.inplace_view not in func.tags:
            self._before_writing(f"aten.{name}", written)
        if any(x.requires_grad and not is_sparse(x) and not t.is_traced(x) for x in tensors):
            with self.tracing(f"aten.{name}"):
                t.findings.forbid_gradients(
                    "it uses a weight that is not the model's own", t.program.place
                )
        is_random = torch.Tag.nondeterministic_seeded in func.tags
        is_plain = not any(is_sparse(x) or t.is_traced(x) for x in tensors)
        if is_plain and not is_random and name.rstrip("_") not in _COUNTING:
            return func(*args, **kwargs)
        with self.tracing(f"aten.{name}"):
            if any(map(is_sparse, tensors)):
                return self.adjacency.run(name, func, args, kwargs)
            name = name if name.endswith("__") else name.rstrip("_")
            if name in RULES:
                args = tree_map_only(Tensor, lambda x: self._operand(x, x is written), args)
            return self._run(name, func, args, kwargs, written)

    def _before_writing(self, operation: str, x: Tensor) -> None:
        t = self.trace
        if x.numel() and memory_of(x) in t.state:
            self.refuse(operation, "it changes the model's own state")
        for own, twin in (*self._twins, *(pair[::-1] for pair in self._twins)):
            if memory_of(own) == memory_of(x):
                with self.tracing(operation):
                    reason = "it writes to memory that detach, or dropout in eval mode, shares"
                    t.write(twin, t.unknown_cell(ExportError(reason)))

    def _twin(self, x: Tensor) -> Tensor:
        """PyTorch hands on the same memory, where the trace needs other cells."""
        self._twins.append((x, x.clone()))
        return self._twins[-1][1]

    def _operand(self, x: Tensor, is_written: bool) -> Tensor:
        """`x`, or a copy with the cells that it has as an operand."""
        t, cells = self.trace, None
        if t.node_numbers and x.is_floating_point():
            cells = held_for_each_node(t, t.cells(x), t.node_numbers)
        if memory_of(x) in t.stopped and torch.is_grad_enabled():
            cells = without_gradient(t, t.cells(x) if cells is None else cells)
            if is_written:
                del t.stopped[memory_of(x)]
        if cells is not None:
            x = x if is_written else x.clone()
            t.write(x, cells)
        return x

    def _run(self, name: str, func: Any, args: Any, kwargs: dict[str, Any], written: Any) -> Any:
        t = self.trace
        if name == "_local_scalar_dense":
            return self._number(args[0], func)
        if name == "detach" and args[0].is_floating_point():
            y = written if written is not None else self._twin(args[0])
            t.write(y, t.cells(args[0]))
            t.stopped[memory_of(y)] = y
            return y
        options = {key: value for key, value in kwargs.items() if key != "out"}
        try:
            cells = RULES[name](t, *args, **options) if name in RULES else NotImplemented
        except ExportError as error:
            return self._unknown(error, name, func, args, kwargs)
        if cells is not NotImplemented:
            return self._result(cells, name, func, args, kwargs)
        with self:
            result = NotImplemented
            if name in COMPOSED and not (
                name in ("var", "std") and func._overloadname != "correction"
            ):
                result = COMPOSED[name](*args, **options)
                result = (
                    result if written is None or result is NotImplemented else written.copy_(result)
                )
            if result is NotImplemented:
                result = func.decompose(*args, **kwargs)
        if result is not NotImplemented:
            return result
        is_view = func.is_view or name in _VIEWS or torch.Tag.inplace_view in func.tags
        if is_view and func._overloadname != "dtype":
            return func(*args, **kwargs)
        is_random = torch.Tag.nondeterministic_seeded in func.tags
        reason = "it draws random numbers" if is_random else "graphonet has no such operation"
        return self._unknown(ExportError(reason), name, func, args, kwargs)

    def _result(self, cells: Any, name: str, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        masks = [
            x
            for x in _tensors(args[name != "nonzero"] if name in _SELECTING else ())
            if x.dtype == torch.bool or name == "nonzero"
        ]
        if any(map(self.trace.is_traced, masks)):  # The rule has chosen how many rows there are.
            result = (
                args[0]
                if func._schema.is_mutable
                else torch.zeros(
                    cells.shape, dtype=torch.long if name == "nonzero" else args[0].dtype
                )
            )
        else:
            result = func(*args, **kwargs)
        if name == "dropout" and result is args[0] and not func._schema.is_mutable:
            result = self._twin(result)
        t, operands = self.trace, _tensors(args)
        for tensor, own in zip(_tensors(result), _tensors(cells), strict=True):
            is_copy = name in ("_to_copy", "copy") and operands[-1].dtype in (
                torch.bool,
                tensor.dtype,
            )
            if tensor.dtype in _NARROW and name in _GROWING and not is_copy:
                own = t.unknown_cell(ExportError(f"its result may not fit in {tensor.dtype}"))
            if t.is_traced(tensor) or not is_constant(own):
                t.write(tensor, own)
                note_gradient_mode(t, tensor, is_new=not func._schema.is_mutable)
        t.findings.note_integers([*operands, *_tensors(result)], t.program.place)
        return result

    def is_settled(self, x: Tensor) -> bool:
        """Whether neither the data nor training can change it."""
        values = [value for value, _ in self.trace.values_in(self.trace.cells(x))]
        nodes = [value for value in values if isinstance(value, Node)]
        if nodes and any(not n.is_fixed or n.fields.get("trained") for n in needed_by(nodes)):
            return False
        return all(
            v is None or isinstance(v, Node) or (isinstance(v, Weight) and not v.trained)
            for v in values
        )

    def _is_of_indices(self, x: Tensor) -> bool:
        return all(
            value is None
            or (isinstance(value, Node) and value.op == "index")
            or (isinstance(value, Unknown) and value.is_of_indices)
            for value, _ in self.trace.values_in(self.trace.cells(x))
        )

    def _unknown(self, error: ExportError, name: str, func: Any, args: Any, kwargs: Any) -> Any:
        is_random = torch.Tag.nondeterministic_seeded in func.tags
        is_settled = not is_random and all(map(self.is_settled, _tensors(args, kwargs)))
        is_of_indices = not is_random and all(map(self._is_of_indices, _tensors(args, kwargs)))
        is_harmless = is_settled or (is_of_indices and self.trace.program.place.is_assertion)
        sized_by_data = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}
        if not is_harmless and (sized_by_data & set(func.tags) or name in _SELECTING):
            raise error
        result = func(*args, **kwargs)
        if any(map(is_sparse, _tensors(result))):
            raise ExportError(
                "it builds a sparse matrix; use edge_index, or take adj_t as an input"
            )
        if not is_harmless and not _tensors(result):
            raise error
        for tensor in _tensors(result):
            if not is_settled or self.trace.is_traced(tensor):
                unknown = self.trace.unknown_cell(error, None, is_of_indices)
                self.trace.write(tensor, constant_cells(tensor) if is_settled else unknown)
        return result

    def _number(self, x: Tensor, func: Any) -> Any:
        if (count := count_in(self.trace, x)) is not None:
            return count
        t, number = self.trace, func(x)
        is_asserted = t.program.place.is_assertion
        if self.is_settled(x) or (is_asserted and self._is_of_indices(x)):
            return number
        if not is_asserted or x.dtype != torch.bool:
            raise ExportError(
                "it branches on a number from the data, or would hold one as a constant"
            )
        truth = t.on(t.cells(x).reshape(1, 1), t.whole)
        t.findings.note_assertion(truth if number else negation(truth), t.program.place)
        return number
