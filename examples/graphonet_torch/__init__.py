"""Turns a PyTorch model's `forward` into a file of graphonet's operations."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .arguments import WHOLE, Call, Claim
from .capture import capture
from .check_file import check_arrays
from .doubts import hint, maybe_of_fixed_shape
from .model_file import ModelFile
from .probes import Probe
from .program import EDGES, Domain
from .refusal import ExportError

__all__ = ["ExportError", "export_traced"]


def _sizes_in(model: Any, call: Call) -> set[int]:
    tensors = list(model.state_dict().values())
    call.replaced(lambda _, value, __: tensors.append(value))
    return {size for x in tensors for size in (x.shape if isinstance(x, Tensor) else [x])}


def _traced(
    model: Any, call: Call, claims: dict[tuple[str, str], Domain]
) -> tuple[ModelFile, Probe]:
    tried = set()
    while True:
        arguments, taken = call.arguments(claims), _sizes_in(model, call)
        probes = [Probe(arguments, taken) for _ in range(2)]
        try:
            first, second = (
                ModelFile(type(model).__name__, capture(model, call, arguments, probe), arguments)
                for probe in probes
            )
        except Claim as claim:
            name, use = claim.about
            name = name or next(
                x.name for x in arguments.values() if x.domain == EDGES and x.role == "edges"
            )
            if (name, use, claim.domain) in tried:
                raise ExportError(
                    f"it uses '{name}' as an index, but {_FAULTS[use]}", claim.place
                ) from None
            tried.add((name, use, claim.domain))
            claims[name, use] = claim.domain
        else:
            first.require_same(second)
            return first, probes[1]


def _traced_or_explained(model: Any, call: Call) -> tuple[ModelFile, Probe]:
    arguments = list(call.arguments({}).values())
    try:
        return _traced(model, call, {})
    except ExportError as error:
        if fixed := maybe_of_fixed_shape(arguments):
            with suppress(ExportError):
                return _traced(model, call, {(x.name, "whole"): WHOLE for x in fixed})
        error.hint = hint(arguments)
        raise


_FAULTS = {
    "batch": "that is not the one sorted vector of each node's graph",
    "picks": "into several sets of nodes",
    "source": "its first row names several sets of nodes",
    "target": "its second row names several sets of nodes",
}


def export_traced(model: Any, arguments: Any, path: str | Path) -> Path:
    """Writes `model`, in eval mode, to `path`, and returns the check file that it writes beside it.

    `arguments` is a tuple that `forward` accepts. It shows the widths and types of the inputs; the
    file runs on graphs of any size. Raises `ExportError`, and writes nothing, if graphonet would
    not compute what `forward` does. The model is left as it is, but that lazy modules get weights.
    """
    model, path = getattr(model, "_orig_mod", model), Path(path)
    call = Call(model, tuple(arguments) if isinstance(arguments, tuple | list) else (arguments,))
    copies = call.replaced(lambda _, x, __: x.detach().clone() if isinstance(x, Tensor) else x)
    with torch.random.fork_rng([]), warnings.catch_warnings(action="ignore"):
        if any(map(torch.nn.parameter.is_lazy, (*model.parameters(), *model.buffers()))):
            modes = {module: module.training for module in model.modules()}
            with torch.no_grad():
                model.eval()(*copies)
            for module, mode in modes.items():
                module.training = mode
        file, probe = _traced_or_explained(model, call)
        arrays = check_arrays(
            model, call, probe, {x["name"] for x in file.arguments if x["role"] != "unused"}
        )
    check = path.with_suffix(".check.npz")
    file.write(path)
    np.savez_compressed(check, **arrays)
    return check
