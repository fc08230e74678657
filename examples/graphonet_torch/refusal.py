"""Why a model cannot be exported, and where in its code."""

import linecache
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import FrameType

_LIBRARIES = {"torch", "torch_geometric", "numpy", __package__, *sys.stdlib_module_names}


@dataclass(frozen=True)
class Place:
    """An operation of PyTorch, the module that called it, and the line of the user's code."""

    operation: str = ""
    module: str = ""
    file: str = ""
    line: int = 0

    @property
    def code(self) -> str:
        return linecache.getline(self.file, self.line).strip()

    @property
    def is_assertion(self) -> bool:
        """Whichever way an assertion goes, it cannot change the result."""
        return self.code.startswith(("assert ", "assert("))

    def __str__(self) -> str:
        text = self.operation + (f" in {self.module}" if self.module else "")
        return text + (f", at {self.file}:{self.line} ({self.code})" if self.file else "")


class ExportError(ValueError):
    """graphonet would not compute what the model computes."""

    def __init__(self, reason: str, place: Place | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.place = place
        self.hint = ""

    def __str__(self) -> str:
        text = f"cannot export {self.place or 'the model'}: {self.reason}"
        return f"{text}\n{self.hint}" if self.hint else text


def package_of(frame: FrameType) -> str:
    name: str = frame.f_globals.get("__name__", "")
    # PyTorch Geometric writes these functions into modules that it names after the user's.
    is_generated = name.endswith(("_propagate", "_edge_updater"))
    return "torch_geometric" if is_generated else name.split(".")[0]


def is_users(frame: FrameType) -> bool:
    """A user's module may have the name of one of Python's own, such as `code` or `test`."""
    package = package_of(frame)
    if package in sys.stdlib_module_names:
        return not frame.f_code.co_filename.startswith((sys.base_prefix, "<frozen"))
    return package not in _LIBRARIES


def stack() -> Iterator[tuple[FrameType, int]]:
    """The running functions and their lines, from the innermost up to the call of the model."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_name != "_call_traced":
        yield frame, frame.f_lineno
        frame = frame.f_back


def locate(operation: str, frames: Iterable[tuple[FrameType, int]], names: dict[int, str]) -> Place:
    """`names` describes each module by its `id`. With no user's code, the library's line serves."""
    module = ""
    fallback = ("", 0)
    for frame, line in frames:
        module = module or names.get(id(frame.f_locals.get("self")), "")
        if is_users(frame):
            return Place(operation, module, frame.f_code.co_filename, line)
        if module and not fallback[0]:
            fallback = (frame.f_code.co_filename, line)
    return Place(operation, module, *fallback)
