"""The tables of PyTorch's operations, by their names in ATen. An operation in place, such as `add_`,
takes the entry of `add`. An entry may return `NotImplemented`, to leave the call to the next table,
and last to PyTorch's own definition in terms of other operations."""

from collections.abc import Callable
from typing import Any, TypeVar

Entry = Callable[..., Any]
F = TypeVar("F", bound=Entry)

# Each takes the trace and the operation's arguments, and returns the cells of the result.
RULES: dict[str, Entry] = {}
# Each takes the operation's arguments, and computes the result by other operations.
COMPOSED: dict[str, Entry] = {}


def _entering(table: dict[str, Entry], names: tuple[str, ...]) -> Callable[[F], F]:
    def enter(entry: F) -> F:
        table.update(dict.fromkeys(names, entry))
        return entry

    return enter


def rule(*names: str) -> Callable[[F], F]:
    return _entering(RULES, names)


def composed(*names: str) -> Callable[[F], F]:
    return _entering(COMPOSED, names)
