"""Inputs of another size than the example's, and what PyTorch makes of them."""

from typing import Any

import torch
from torch import Tensor

from .adjacency import is_sparse
from .arguments import Call
from .capture import named_results, working_copy
from .probes import Probe

LEAST_TOLERANCE = 1e-4


def _results(model: Any, values: list[Any]) -> dict[str, Tensor]:
    with torch.no_grad():
        return {name: y.double() for name, y in named_results(model(*values)).items()}


def _gap(y: Tensor, exact: Tensor) -> float:
    kept = y.isfinite() & exact.isfinite()
    return (
        float((y - exact)[kept].abs().max() / exact[kept].abs().max().clamp(min=1e-30))
        if kept.any()
        else 0
    )


def check_arrays(model: Any, call: Call, probe: Probe, names: set[str]) -> dict[str, Any]:
    """`names` are those of the inputs to keep. The tolerance grows with the model's own rounding."""
    rounded = _results(working_copy(model), probe.arguments(call))
    usual = torch.get_default_dtype()
    try:
        torch.set_default_dtype(torch.float64)
        exact = _results(working_copy(model).double(), probe.arguments(call, torch.float64))
    except RuntimeError:  # It makes floats of its own.
        exact = rounded
    finally:
        torch.set_default_dtype(usual)
    tolerance = max(LEAST_TOLERANCE, *(10 * _gap(rounded[name], y) for name, y in exact.items()))
    arrays = {f"expected {name}": y for name, y in exact.items()}
    for name, x in probe.values.items():
        if name in names and is_sparse(x):
            entries = x.to_sparse_coo().coalesce()
            arrays |= {name: entries.indices().flip(0), f"{name}.values": entries.values()}
        elif name in names & probe.of_fixed_shape:
            arrays[name] = x[None]
        elif name in names:
            arrays[name] = torch.as_tensor(x)
    return {name: x.numpy() for name, x in arrays.items()} | {"expected tolerance": tolerance}
