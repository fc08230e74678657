"""Catches what would carry a size or a value out of the tensors, where no operation shows it."""

import sys
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from .derivatives import gradient, make_variable, weighted_total
from .entrywise import count_cell
from .refusal import is_users
from .sizes import Count, Sizes, note_user
from .tracer import Tracer

_ESCAPES = (Tensor.tolist, Tensor.numpy, Tensor.__array__, Tensor.__dlpack__, Tensor.__float__)
_MAKERS = (torch.tensor, torch.as_tensor, torch.asarray, Tensor.new_tensor)
_REQUIRING = (Tensor.requires_grad_, Tensor.requires_grad.__set__)  # type: ignore[attr-defined]
_GOING_BACK = (Tensor.backward, torch.autograd.backward)
# They may reach the watcher through Python code that is not the user's.
_ALWAYS_WATCHED = frozenset(
    (*_ESCAPES, *_MAKERS, *_REQUIRING, *_GOING_BACK)
    + (torch.autograd.grad, Tensor.size, Tensor.split, torch.split, Tensor.item)
)


def _stacked(items: Any) -> Tensor:
    if isinstance(items, tuple | list):
        return torch.stack([_stacked(item) for item in items])
    return items.reshape(()) if isinstance(items, Tensor) else torch.tensor(items)


class Watcher(TorchFunctionMode):
    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self.tracer, self.trace, self.refuse = tracer, tracer.trace, tracer.refuse

    def marked(self, size: int) -> int:
        size = int.__int__(size)
        return Count(size) if size > 1 and self.trace.counted(size) else size

    def _varies(self, x: object) -> bool:
        with self.tracer.paused():
            return isinstance(x, Tensor) and not self.tracer.is_settled(x)

    def _check_slices(self, x: Tensor, key: Any) -> None:
        """PyTorch drops a slice that takes everything, as it may on a small graph."""
        keys = key if isinstance(key, tuple) else (key,)
        ellipsis = next((k for k, item in enumerate(keys) if item is ...), len(keys))
        before = [item for item in keys[:ellipsis] if item is not None]
        after = [item for item in keys[:ellipsis:-1] if item is not None]
        for item, size in (
            *zip(before, x.shape, strict=False),
            *zip(after, x.shape[::-1], strict=False),
        ):
            bounds = (item.start, item.stop) if isinstance(item, slice) else ()
            if self.trace.counted(size) and any(type(b) is int and abs(b) > size for b in bounds):
                self.refuse("slice", "it takes a fixed number of rows")

    def _check_split(self, x: Tensor, *given: Any, dim: int = 0, **named: Any) -> None:
        size, dim = (*given, *named.values(), dim)[:2]
        if type(size) is int and size > x.shape[dim] and self.trace.counted(x.shape[dim]):
            self.refuse("split", "it takes a fixed number of rows")

    def _gradients(self, outputs: Any, inputs: Any, **options: Any) -> tuple[Tensor, ...]:
        with self.tracer.tracing("autograd.grad"), torch.enable_grad():
            total = weighted_total(outputs, options.get("grad_outputs"))
            with self.tracer.paused():
                keeps_graph = bool(options.get("create_graph"))
                return tuple(gradient(self.trace, total, x, keeps_graph) for x in inputs)

    def _in_place_of(self, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """The result of a call that PyTorch would make out of the trace's sight, or `None`."""
        if func is torch.autograd.grad:
            return self._gradients(*args, **kwargs)
        if func == Tensor.data.__get__:  # type: ignore[attr-defined]
            return args[0].detach()
        items = (*args, kwargs.get("data"))[func is Tensor.new_tensor] if func in _MAKERS else None
        if isinstance(items, tuple | list) and any(map(self._varies, tree_leaves(items))):
            like = args[0].dtype if func is Tensor.new_tensor else None
            stacked = _stacked(items).detach()
            return stacked.to(kwargs.get("dtype") or like or stacked.dtype)
        return None

    def _check(self, func: Any, args: Any, kwargs: dict[str, Any]) -> None:
        if func in _ESCAPES and self._varies(args[0]):
            self.refuse(func.__name__, "it takes numbers out of PyTorch")
        if func in _GOING_BACK:
            self.refuse("backward", "it calls backward; take the gradient by torch.autograd.grad")
        if func in _REQUIRING and all((*args[1:], *kwargs.values())) and self._varies(args[0]):
            with self.tracer.tracing("requires_grad"), self.tracer.paused():
                if not isinstance(args[0], torch.nn.Parameter):
                    make_variable(self.trace, args[0])
        if func in (Tensor.__getitem__, Tensor.__setitem__):
            self._check_slices(*args[:2])

    def _note_counts(self, result: Tensor, given: list[Any]) -> None:
        """A count that went into a constant, and is none of its sizes, is among its numbers."""
        counts = {int.__int__(x) for x in given if isinstance(x, Count)} - set(result.shape)
        if counts and not self.trace.is_traced(result):
            with self.tracer.tracing("a size"), self.tracer.paused():
                cell = count_cell(self.trace, int(result) if result.numel() == 1 else min(counts))
                self.trace.write(result, cell)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, caller = kwargs or {}, sys._getframe(1)
        if self.tracer.is_busy or (func not in _ALWAYS_WATCHED and not is_users(caller)):
            return func(*args, **kwargs)
        note_user(caller)
        if (result := self._in_place_of(func, args, kwargs)) is not None:
            return result
        self._check(func, args, kwargs)
        result = func(*args, **kwargs)
        if func in (Tensor.split, torch.split) and len(result) == 1:
            self._check_split(*args, **kwargs)
        if isinstance(result, torch.Size):
            return (Sizes if is_users(caller) else torch.Size)(map(self.marked, result))
        if isinstance(result, Tensor) and is_users(caller):
            self._note_counts(result, tree_leaves((args, kwargs)))
        if func is Tensor.item and type(result) is int and self.trace.is_traced(args[0]):
            return Count(result) if self.trace.counted(result + 1) else self.marked(result)
        if func in (Tensor.numel, torch.numel) and any(map(self.trace.counted, args[0].shape)):
            return Count(result)
        return self.marked(result) if func is Tensor.size else result
