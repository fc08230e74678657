"""What a model holds: copies of it to work on, and changes that would reach its next call."""

import copy
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any
from unittest import mock

from torch import Tensor
from torch.nn import Module
from torch.overrides import TorchFunctionMode

from .refusal import ExportError, Place, is_users, module_names


class _Detaching(TorchFunctionMode):
    """PyTorch cannot copy a tensor that a module kept from a pass in training."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_kept = func is Tensor.__deepcopy__ and not args[0].is_leaf
        return args[0].detach().clone() if is_kept else func(*args, **(kwargs or {}))


def working_copy(model: Any, training: bool = False) -> Any:
    """Without what its modules have cached of the graph that it trained on. If `model` is in
    training mode, a copy for `training` leaves in eval mode the modules that its user has."""
    with _Detaching():
        model = copy.deepcopy(getattr(model, "_orig_mod", model))
    for module in model.modules():
        for name in [name for name in vars(module) if name.startswith("_cached_")]:
            setattr(module, name, None)
            module.cached = False
    if any(x.element_size() < 4 and x.is_floating_point() for x in model.parameters()):
        model.float()
    if not (training and model.training):
        model.train(training)
    return model.cpu()


@contextmanager
def in_modes_of(working: Module, model: Module) -> Iterator[None]:
    """A hook of the `working` copy may still ask the `model` itself whether it is training."""
    pairs = list(zip(model.modules(), working.modules(), strict=False))
    before = [(module, module.training) for module, _ in pairs]
    for module, twin in pairs:
        module.training = twin.training
    try:
        yield
    finally:
        for module, mode in before:
            module.training = mode


def attributes(module: Module) -> dict[str, Any]:
    return {**vars(module), **module._parameters, **module._buffers}


def has_backward_hooks(model: Any) -> bool:
    hooks = [m._backward_hooks or m._backward_pre_hooks for m in model.modules()]
    return any(hooks) or any(x._backward_hooks for x in model.parameters())


def _contents(value: Any, depth: int = 3) -> list[Any]:
    """What a container or a plain object holds."""
    if isinstance(value, dict):
        items = [item for pair in value.items() for item in pair]
    elif isinstance(value, list | deque | set | tuple):
        items = list(value)
    elif (
        hasattr(value, "__dict__")
        and not isinstance(value, Tensor | ModuleType)
        and not callable(value)
    ):
        items = [value, *vars(value).values()]
    else:
        return [value]
    return [
        x
        for item in items
        for x in (_contents(item, depth - 1) if depth and item is not value else [item])
    ]


def _is_same(one: list[Any], other: list[Any]) -> bool:
    return len(one) == len(other) and all(
        a is b or (isinstance(a, int | float | str) and type(a) is type(b) and a == b)
        for a, b in zip(one, other, strict=True)
    )


def _only_adds_to(name: str, code: str) -> bool:
    """Such a line keeps a count or a log, which matters only if another line reads it."""
    return code.count(f".{name}") == 1 and bool(re.match(rf"\w+\.{name}( *\+=|\.append\()", code))


@contextmanager
def refusing_changes(model: Any) -> Iterator[None]:
    """Raises at its end if the user's code has read an attribute as the last call left it, and
    leaves it otherwise for the next. One that is set first only passes a value between methods."""
    names = module_names(model)
    before = {id(m): {k: _contents(x) for k, x in attributes(m).items()} for m in model.modules()}
    first_reads: dict[tuple[int, str], Place | None] = {}

    def note(module: Module, name: str, is_read: bool) -> None:
        caller, key = sys._getframe(2), (id(module), name)
        if key[0] in before and key not in first_reads and is_users(caller):
            place = Place(f"self.{name}", names[key[0]], caller.f_code.co_filename, caller.f_lineno)
            is_filled = re.match(
                rf"\w+\.{name}(\.clear\(|\[[^]]*] *=[^=](?!.*\.{name}))", place.code
            )
            if not _only_adds_to(name, place.code):
                first_reads[key] = place if is_read and not is_filled else None

    def read(module: Module, name: str) -> Any:
        note(module, name, True)
        return object.__getattribute__(module, name)

    def write(module: Module, name: str, value: Any) -> None:
        note(module, name, False)
        own_write(module, name, value)

    own_write = Module.__setattr__
    with mock.patch.multiple(Module, __getattribute__=read, __setattr__=write):
        yield
    now = {id(module): attributes(module) for module in model.modules()}
    for (module, name), place in first_reads.items():
        held = _contents(now[module][name]) if name in now.get(module, {}) else []
        if place and not _is_same(before[module].get(name, []), held):
            raise ExportError("it keeps that from one call to the next; pass it as an input", place)
