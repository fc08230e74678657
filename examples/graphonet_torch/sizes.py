"""A count of rows, as the user's code sees it. That may pass it on, but not decide by it."""

import builtins
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar
from unittest import mock

from torch import Tensor

from .refusal import is_users

# Takes the operation, the reason, and whether an assertion may do it.
Refuse = Callable[[str, str, bool], None]
# By their `id`, the globals of the user's modules that have been given a count.
Namespaces = dict[int, dict[str, Any]]

_COMPARISONS = "eq ne lt le gt ge"
_OTHER_USES = "floordiv rfloordiv mod rmod divmod truediv rtruediv pow rpow float and rshift"


class Count(int):
    refuse: ClassVar[Refuse]
    namespaces: ClassVar[Namespaces]
    __hash__ = int.__hash__

    def __array_ufunc__(self, function: Any, method: str, *given: Any, **options: Any) -> Any:
        _computes(function.__name__, self, 0)

    def __bool__(self) -> bool:
        if is_users(sys._getframe(1)):
            Count.refuse("bool", "it decides by the size of the graph", True)
        return int.__bool__(self)


def note_user(caller: Any) -> None:
    if is_users(caller):
        Count.namespaces[id(caller.f_globals)] = caller.f_globals


def _define(name: str, judge: Callable[[str, Count, Any], None]) -> None:
    def method(self: Count, *others: Any) -> Any:
        result = getattr(int, f"__{name}__")(self, *others)
        if is_users(sys._getframe(1)):
            judge(name, self, others[0] if others else 0)
        return Count(result) if type(result) is int else result

    setattr(Count, f"__{name}__", method)


def _compares(name: str, count: Count, other: Any) -> None:
    if isinstance(other, Count):
        if name not in ("eq", "ne") and int.__ne__(count, other):
            Count.refuse(name, "it decides by the size of the graph", True)
    elif isinstance(other, int | float):
        # An assertion that the graph is not empty rules out no graph that matters.
        is_emptiness = other < 2 or (other == 2 and name in ("ge", "lt"))
        Count.refuse(name, "it decides by the size of the graph", is_emptiness)


def _computes(name: str, count: Count, other: Any) -> None:
    is_same = isinstance(other, Count) and int.__eq__(count, other)
    if isinstance(other, int | float) and not is_same:
        Count.refuse(name, "it uses the size of one graph as a number", False)


def _scales(name: str, count: Count, other: Any) -> None:
    if isinstance(other, float):
        _computes(name, count, other)


for _names, _judge in (
    (_COMPARISONS, _compares),
    (_OTHER_USES, _computes),
    ("add radd sub rsub mul rmul", _scales),
):
    for _name in _names.split():
        _define(_name, _judge)


class Sizes(tuple[int, ...]):
    """Stands for `torch.Size`, which would multiply its counts unseen."""

    def numel(self) -> int:
        product = math.prod(map(int.__int__, self))
        return Count(product) if any(isinstance(size, Count) for size in self) else product

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return Sizes(found) if isinstance(key, slice) else found


def _watched(function: Callable[..., Any]) -> Callable[..., Any]:
    """One of the functions that read an `int` without calling any of its methods."""

    def watched(*given: Any) -> Any:
        counts = [x for x in given if isinstance(x, Count)]
        is_each_row = function is range and len(range(*given)) in map(int.__int__, counts)
        if counts and not is_each_row and is_users(sys._getframe(1)):
            _computes(function.__name__, counts[0], 0)
        return function(*given)

    return watched


_READERS = (math.log, math.log2, math.log10, math.isqrt)


class _LikeInt(type):
    """Python makes a plain `int` of a count, which could then decide unseen. This leaves it one."""

    def __call__(cls, *given: Any, **options: Any) -> Any:
        x = given[0] if given else None
        x = x.item() if isinstance(x, Tensor) and not x.is_floating_point() else x
        return x if isinstance(x, Count) else int(*given, **options)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, int)


@contextmanager
def counting(
    marked: Callable[[int], int], refuse: Refuse, namespaces: Namespaces
) -> Iterator[None]:
    """`marked` makes a `Count` of a size that is one. Each run adds to the `namespaces`, in which
    later runs replace `int`, `range` and the readers."""
    length = len

    def marked_length(x: Any) -> int:
        is_seen = isinstance(x, Tensor) and is_users(sys._getframe(1))
        if is_seen:
            note_user(sys._getframe(1))
        return marked(length(x)) if is_seen else length(x)

    Count.refuse, Count.namespaces = refuse, namespaces
    with ExitStack() as patches:
        built_in = {"int": _LikeInt("int", (), {}), "range": _watched(range)}
        for namespace in [vars(math), *namespaces.values()]:
            for name, value in list(namespace.items()):
                if any(value is reader for reader in _READERS):
                    namespace[name] = _watched(value)
                    patches.callback(namespace.__setitem__, name, value)
        for namespace in namespaces.values():
            for name in built_in.keys() - namespace.keys():
                namespace[name] = built_in[name]
                patches.callback(namespace.pop, name)
        # Python makes a plain int of whatever `__len__` returns.
        patches.enter_context(mock.patch.object(builtins, "len", marked_length))
        yield
