"""Follows each operation of PyTorch as the model runs."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from . import composed, layers, moves, reductions, selecting  # noqa: F401 They fill the tables.
from .adjacency import Adjacency, is_sparse
from .arguments import Claim
from .entrywise import count_in
from .program import Node, needed_by
from .refusal import ExportError, locate, stack
from .table import COMPOSED, RULES
from .trace import Trace, Weight, constant_cells, is_constant

# They take only the shape and type of a tensor.
_MAKERS = ("new_zeros", "new_ones", "new_full", "zeros_like", "ones_like", "full_like")
_QUESTIONS = ("is_same_size", "_has_compatible_shallow_copy_type", "is_pinned")
_VIEWS = ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes")
# On constants too, their result may depend on the graph.
_COUNTING = ("cat", "scatter_add", "index_add")
_SELECTING = ("index", "index_put", "nonzero")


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

    @contextmanager
    def paused(self) -> Iterator[None]:
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused

    @contextmanager
    def _tracing(self, operation: str) -> Iterator[None]:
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

    def refuse(self, operation: str, reason: str) -> None:
        with self._tracing(operation):
            if not self.trace.program.place.is_assertion:
                raise ExportError(reason)

    def use_tuned_layer(self, module: Any) -> None:
        own = module.forward

        def forward(*arguments: Any, **options: Any) -> Any:
            given = inspect.signature(own).bind(*arguments, **options).arguments
            with self._tracing("forward"), self.paused():
                if (cells := layers.tuned(self.trace, module, **given)) is not None:
                    y = given["x"].new_zeros(cells.shape)
                    self.trace.write(y, cells)
                    return y
            return own(*arguments, **options)

        module.forward = forward

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, func.overloadpacket.__name__
        tensors = _tensors(args, kwargs)
        is_random = torch.Tag.nondeterministic_seeded in func.tags
        is_plain = not any(is_sparse(x) or self.trace.is_traced(x) for x in tensors)
        is_idle = is_plain and not is_random and name.rstrip("_") not in _COUNTING
        if "empty" in name:  # What happens to be in the memory must not become a constant.
            return func(*args, **kwargs).zero_()
        if self._is_paused or is_idle or name in _MAKERS or name in _QUESTIONS:
            return func(*args, **kwargs)
        with self._tracing(f"aten.{name}"):
            if any(map(is_sparse, tensors)):
                return self.adjacency.run(name, func, args, kwargs)
            return self._run(name if name.endswith("__") else name.rstrip("_"), func, args, kwargs)

    def _run(self, name: str, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        t = self.trace
        if name == "_local_scalar_dense":
            return self._number(args[0], func)
        options = {key: value for key, value in kwargs.items() if key != "out"}
        written = kwargs.get("out", args[0]) if func._schema.is_mutable and args else None
        if isinstance(written, Tensor) and any(written.untyped_storage() is x for x in t.state):
            raise ExportError("it changes the model's own state")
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
        if name == "dropout" and not func._schema.is_mutable:
            result = result.clone()
        for tensor, own in zip(_tensors(result), _tensors(cells), strict=True):
            if self.trace.is_traced(tensor) or not is_constant(own):
                self.trace.write(tensor, own)
        return result

    def _is_settled(self, x: Tensor) -> bool:
        """Whether neither the data nor training can change it."""
        values = [value for value, _ in self.trace.values_in(self.trace.cells(x))]
        nodes = [value for value in values if isinstance(value, Node)]
        if nodes and any(not n.is_fixed or n.fields.get("trained") for n in needed_by(nodes)):
            return False
        return all(
            v is None or isinstance(v, Node) or (isinstance(v, Weight) and not v.trained)
            for v in values
        )

    def _unknown(self, error: ExportError, name: str, func: Any, args: Any, kwargs: Any) -> Any:
        is_random = torch.Tag.nondeterministic_seeded in func.tags
        is_settled = not is_random and all(map(self._is_settled, _tensors(args, kwargs)))
        sized_by_data = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}
        if (
            not is_settled
            and not self.trace.program.place.is_assertion
            and (sized_by_data & set(func.tags) or name in _SELECTING)
        ):
            raise error
        result = func(*args, **kwargs)
        if any(map(is_sparse, _tensors(result))):
            raise ExportError(
                "it builds a sparse matrix; use edge_index, or take adj_t as an input"
            )
        if not is_settled and not _tensors(result) and not self.trace.program.place.is_assertion:
            raise error
        for tensor in _tensors(result):
            if not is_settled or self.trace.is_traced(tensor):
                self.trace.write(
                    tensor, constant_cells(tensor) if is_settled else self.trace.unknown_cell(error)
                )
        return result

    def _number(self, x: Tensor, func: Any) -> Any:
        if (count := count_in(self.trace, x)) is not None:
            return count
        if not self._is_settled(x) and not self.trace.program.place.is_assertion:
            raise ExportError(
                "it branches on a number from the data, or would hold one as a constant"
            )
        return func(x)
