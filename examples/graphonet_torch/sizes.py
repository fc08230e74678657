"""Catches what would carry a size or a value out of the tensors, where no operation shows it."""

import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .refusal import is_users
from .trace import Trace

Refuse = Callable[[str, str], None]


class Count(int):
    """A number of rows. The user's code may pass it on, but not decide by it."""

    refuse: ClassVar[Refuse]
    __hash__ = int.__hash__


def _define(name: str, decides: bool) -> None:
    def method(self: Count, *others: Any) -> Any:
        result = getattr(int, name)(self, *others)
        is_other_count = name in ("__eq__", "__ne__") and isinstance(others[0], Count)
        is_same = bool(others) and isinstance(others[0], Count) and int(others[0]) == int(self)
        if decides and not (is_other_count or is_same) and is_users(sys._getframe(1)):
            Count.refuse(name.strip("_"), "it decides by the size of the graph")
        return Count(result) if type(result) is int else result

    setattr(Count, name, method)


for _name in ("eq", "ne", "lt", "le", "gt", "ge", "bool", "floordiv", "rfloordiv", "mod"):
    _define(f"__{_name}__", decides=True)
for _name in ("add", "radd", "sub", "rsub", "mul", "rmul"):
    _define(f"__{_name}__", decides=False)


class Watcher(TorchFunctionMode):
    def __init__(self, trace: Trace, refuse: Refuse) -> None:
        super().__init__()
        self.trace, self.refuse = trace, refuse

    def marked(self, size: int) -> int:
        return Count(size) if size > 1 and self.trace.counted(int(size)) else size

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

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in _ALWAYS_WATCHED and not is_users(sys._getframe(1)):
            return func(*args, **(kwargs or {}))
        if func in _ESCAPES and self.trace.is_traced(args[0]):
            self.refuse(func.__name__, "it takes numbers out of PyTorch")
        if func in (Tensor.__getitem__, Tensor.__setitem__):
            self._check_slices(*args[:2])
        result = func(*args, **(kwargs or {}))
        if func in (Tensor.split, torch.split) and len(result) == 1:
            self._check_split(*args, **(kwargs or {}))
        if isinstance(result, torch.Size):
            return torch.Size(map(self.marked, result))
        if func is Tensor.item and type(result) is int and self.trace.is_traced(args[0]):
            return Count(result) if self.trace.counted(result + 1) else self.marked(result)
        if func in (Tensor.numel, torch.numel) and any(map(self.trace.counted, args[0].shape)):
            return Count(result)
        return self.marked(result) if func is Tensor.size else result


_ESCAPES = (Tensor.tolist, Tensor.numpy, Tensor.__array__, Tensor.__dlpack__)
# They may reach the watcher through Python code of PyTorch's own.
_ALWAYS_WATCHED = (*_ESCAPES, Tensor.size, Tensor.split, torch.split)


@contextmanager
def watching(trace: Trace, refuse: Refuse) -> Iterator[None]:
    watcher, length = Watcher(trace, refuse), len

    def marked_length(x: Any) -> int:
        return (
            watcher.marked(length(x))
            if isinstance(x, Tensor) and is_users(sys._getframe(1))
            else length(x)
        )

    Count.refuse = refuse
    # Python makes a plain int of whatever `__len__` returns.
    with mock.patch.object(builtins, "len", marked_length), watcher:
        yield
