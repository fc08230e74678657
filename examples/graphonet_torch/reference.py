"""What the PyTorch model itself computes."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map
from torch_geometric.data import Data

from .arguments import Call
from .probes import Inputs
from .refusal import ExportError
from .state import in_modes_of, working_copy


def named_results(result: Any) -> dict[str, Tensor]:
    """The first is "output". The others go by their key, or as "output.1" by their place."""

    def flat(value: Any, name: str) -> list[tuple[str, Tensor]]:
        value = value.to_dict() if isinstance(value, Data) else value
        if isinstance(value, Mapping):
            keys = ["__".join(key) if isinstance(key, tuple) else str(key) for key in value]
            names = keys if name == "output" else [f"{name}.{key}" for key in keys]
            return [
                x for key, item in zip(names, value.values(), strict=True) for x in flat(item, key)
            ]
        if isinstance(value, tuple | list):
            return [x for k, item in enumerate(value) for x in flat(item, f"{name}.{k}")]
        is_edges = (
            isinstance(value, Tensor)
            and value.dim() == 2 == len(value)
            and value.dtype == torch.long
        )
        return [(name, value)] if isinstance(value, Tensor) and not is_edges else []

    found = flat(result, "output")
    if not found:
        raise ExportError("forward returns no tensor")
    if "output" in dict(found):
        return {"output": dict(found)["output"]} | dict(found)
    return {"output": found[0][1]} | dict(found[found[0][0].startswith("output.") :])


class _Exactly(TorchDispatchMode):
    """Makes doubles of the floats that a model asks for, and has dropout keep every entry."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.overloadpacket is torch.ops.aten.bernoulli_:
            return args[0].fill_(1)

        def widened(x: Any) -> Any:
            is_float = isinstance(x, Tensor) and x.dtype == torch.float32
            return torch.float64 if x is torch.float32 else x.double() if is_float else x

        kept = 1 if func.is_view or func._schema.is_mutable else 0
        return func(
            *args[:kept], *tree_map(widened, args[kept:]), **tree_map(widened, kwargs or {})
        )


@contextmanager
def exactly() -> Iterator[None]:
    usual = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with _Exactly():
            yield
    finally:
        torch.set_default_dtype(usual)


@contextmanager
def keeping_graphs(creates: bool) -> Iterator[None]:
    """Lets a model that takes a gradient itself be differentiated again. In eval mode it seldom
    `creates` a graph for that gradient, though it does in training."""
    take = torch.autograd.grad

    def keeping(*given: Any, **options: Any) -> Any:
        more = {"retain_graph": True} | ({"create_graph": True} if creates else {})
        return take(*given, **options | more)

    with mock.patch.object(torch.autograd, "grad", keeping):
        yield


class Reference:
    """One copy of the model takes every call, so whatever it keeps of one shows in the next."""

    def __init__(self, model: Any, call: Call, is_exact: bool, training: bool = False) -> None:
        self.model, self.call, self.is_exact = working_copy(model, training), call, is_exact
        self._original = model
        if is_exact:
            self.model.double()

    def __call__(self, inputs: Inputs, with_gradients: bool) -> dict[str, Tensor]:
        """The numbers of each result."""
        with (
            torch.set_grad_enabled(with_gradients),
            in_modes_of(self.model, self._original),
            exactly() if self.is_exact else nullcontext(),
        ):
            given = inputs.in_doubles() if self.is_exact else inputs
            results = named_results(self.model(*given.arguments(self.call)))
        return {name: y.flatten().double() for name, y in results.items()}


def gap(ours: Tensor, theirs: Tensor, least: float = 0) -> float:
    """The largest difference, as a share of the largest of `theirs` or of `least`. Where PyTorch
    has NaN, any number will do."""
    if ours.shape != theirs.shape:
        return math.inf
    ours, theirs = ours.detach().double(), theirs.detach()
    errors = (ours - theirs).abs().nan_to_num(torch.inf, torch.inf)
    errors = errors.where((ours != theirs) & ~theirs.isnan(), 0)
    return float(errors.max()) / max(largest(theirs), least, 1e-300) if errors.numel() else 0


def largest(x: Tensor) -> float:
    return float(x.detach().nan_to_num(0, 0, 0).abs().max()) if x.numel() else 0


def worst_gap(ours: dict[str, Tensor], theirs: dict[str, Tensor], least: Any = None) -> float:
    """Over all results. `least` may give a size for each."""
    if ours.keys() != theirs.keys():
        return math.inf
    return max(gap(y, theirs[name], (least or {}).get(name, 0)) for name, y in ours.items())
