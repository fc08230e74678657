"""Turns a PyTorch model's `forward` into a file of graphonet's operations."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .arguments import Call
from .check_file import check_arrays
from .readings import hint, readings
from .recording import record
from .refusal import FAILS_IN_TRACE, ExportError
from .self_test import SelfTest

__all__ = ["ExportError", "export_traced"]


def _give_lazy_modules_weights(model: Any, call: Call) -> None:
    if any(map(torch.nn.parameter.is_lazy, (*model.parameters(), *model.buffers()))):
        modes = {module: module.training for module in model.modules()}
        model.eval()(
            *call.replaced(lambda _, x, __: x.detach().clone() if isinstance(x, Tensor) else x)
        )
        for module, mode in modes.items():
            module.training = mode


def _tested(model: Any, call: Call) -> SelfTest:
    """Under the first reading of the example that fits. If none does, the likeliest says why."""
    errors = []
    for reading in readings(model, call):
        arguments = {}
        try:
            arguments = reading.arguments(call, {})
            test = SelfTest(model, call, *record(model, call, reading))
            test.run()
            return test
        except ExportError as error:
            error.hint = hint(list(arguments.values()))
            errors.append(error)
    raise min(errors, key=lambda error: error.reason.startswith(FAILS_IN_TRACE))


def export_traced(model: Any, arguments: Any, path: str | Path) -> Path:
    """Writes `model` to `path`, and returns the check file that it writes beside it.

    `arguments` is a tuple that `forward` accepts. It shows the widths and types of the inputs; the
    file runs on graphs of any size. Raises `ExportError`, and writes nothing, if graphonet would
    not compute what `forward` does in eval mode. If only its training or its gradients would
    differ, the file says so, and graphonet refuses those. The model is left as it is, but that
    lazy modules get weights.
    """
    model, path = getattr(model, "_orig_mod", model), Path(path)
    call = Call(model, tuple(arguments) if isinstance(arguments, tuple | list) else (arguments,))
    with (
        torch.random.fork_rng([]),
        warnings.catch_warnings(action="ignore"),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        _give_lazy_modules_weights(model, call)
        test = _tested(model, call)
        arrays = check_arrays(test)
    check = path.with_suffix(".check.npz")
    test.file.write(path)
    np.savez_compressed(check, **arrays)
    return check
