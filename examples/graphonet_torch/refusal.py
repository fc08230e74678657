"""Why a model cannot be exported, and where in its code."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

FAILS_IN_TRACE = "it fails when it is traced, on a graph of another size than the example's"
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
        """An assertion can stop a call, but cannot change its result."""
        return self.code.startswith(("assert ", "assert("))

    def text(self, file: str) -> str:
        text = self.operation + (f" in {self.module}" if self.module else "")
        return text + (f", at {file}:{self.line} ({self.code})" if file else "")

    def __str__(self) -> str:
        return self.text(self.file)


class ExportError(ValueError):
    """graphonet would not compute what the model computes."""

    def __init__(self, reason: str, place: Place | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.place = place
        self.hint = ""

    def for_file(self) -> str:
        """Without the user's folders, since a model file is handed on."""
        where = self.place.text(Path(self.place.file).name) if self.place else "the model"
        return f"{where}: {self.reason}"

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


def module_names(model: Any) -> dict[int, str]:
    return {
        id(module): f"the module '{name}' ({type(module).__name__})"
        if name
        else f"the model ({type(module).__name__})"
        for name, module in model.named_modules()
    }


def raised_at(error: BaseException, model: Any) -> Place:
    """The line of `model` that led to `error`."""
    frames = list(traceback.walk_tb(error.__traceback__))[:0:-1]
    return locate("a call", frames, module_names(model))


def forward_of(model: Any) -> Place:
    """For a fault that no one line shows."""
    code = getattr(inspect.unwrap(model.forward), "__code__", None)
    where = (code.co_filename, code.co_firstlineno) if code else ("", 0)
    return Place("forward", module_names(model)[id(model)], *where)
