"""Runs the operations of a model file in PyTorch, with the values and the slopes that graphonet
gives them. The exporter holds that against the model before it writes the file."""

import operator
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .arguments import SIGNALS
from .findings import ASSERTION
from .links import Links
from .model_file import ModelFile
from .program import GRAPHS, LARGEST, Domain


def _flat(x: Tensor) -> Tensor:
    """0, with the slope 0. graphonet multiplies by a slope, so an infinite gradient gives NaN."""
    return 0 * x.clamp(-LARGEST, LARGEST)


def _alike(a: Tensor, b: Tensor) -> list[Tensor]:
    width = max(a.shape[1], b.shape[1])
    return [x.repeat_interleave(width // x.shape[1], 1) for x in (a, b)]


_OPERATORS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "greater": lambda a, b: (a > b).to(a.dtype),
    "equal": lambda a, b: (a == b).to(a.dtype),
    "mask": lambda a, b: a.where(b != 0, 0),
}
_REDUCTIONS = {"sum": torch.sum, "mean": torch.mean, "max": torch.amax, "min": torch.amin}


def _reduce(x: Tensor, heads: int, aggregation: str = "sum", across: bool = False) -> Tensor:
    return _REDUCTIONS[aggregation](x.unflatten(1, (heads, -1)), 1 if across else 2)


def _embed(keys: Tensor, table: Tensor, **_: object) -> Tensor:
    if (keys != keys.round()).any():
        raise IndexError("a category is not a whole number")
    return F.embedding(keys[:, 0].long(), table)


def _layer_norm(x: Tensor, *scales: Tensor, epsilon: float) -> Tensor:
    y = F.layer_norm(x, x.shape[1:], eps=epsilon)
    return y * (*scales, 1)[0] + (*scales, 0, 0)[1]


# Each takes the inputs and the fields of an operation.
_WITHIN_ROWS: dict[str, Callable[..., Tensor]] = {
    **{name: getattr(torch, name) for name in ("exp", "expm1", "log", "log1p", "abs", "detach")},
    **{name: getattr(torch, name) for name in ("sin", "cos", "atan", "tanh", "sigmoid")},
    **{name: getattr(F, name) for name in ("silu", "gelu", "elu", "leaky_relu")},
    "affine": lambda x, scale, offset: x * scale + offset,
    "pow": lambda x, exponent: x**exponent,
    "sqrt": lambda x: _flat(x).where(x == 0, x.where(x != 0, 1).sqrt()),
    "at_least": lambda x, floor: (floor + _flat(x)).where(x <= floor, x),
    "clamp": lambda x, floor: x.clamp(min=floor),
    "arithmetic": lambda a, b, operator, heads=1: _OPERATORS[operator](*_alike(a, b)),
    "reduce": _reduce,
    "dot": lambda a, b, heads: _reduce(a * b, heads),
    "concat": lambda *parts: torch.cat(parts, 1),
    "slice": lambda x, first, count: x[:, first : first + count],
    "linear": lambda x, weight, bias=0: x @ weight + bias,
    "embed": _embed,
    "layer_norm": _layer_norm,
    "gradient": lambda y, x: torch.autograd.grad(y.sum(), x, create_graph=True)[0],
}


class FailedAssertion(Exception):
    """graphonet would throw, as the model does."""


class Interpreter:
    """In training, dropout keeps every entry, and only scales it."""

    def __init__(self, file: ModelFile, dtype: torch.dtype, training: bool = False) -> None:
        self.file, self.dtype, self.training = file, dtype, training
        self.tensors = {key: x.to(dtype, copy=True) for key, x in file.tensors.items()}
        self._variables = {op["inputs"][1] for op in file.operations if op["op"] == "gradient"}

    def __call__(self, arrays: dict[str, Tensor]) -> dict[str, Tensor]:
        """The numbers of each result, in the order of PyTorch's tensor."""
        has_signals = any(entry["role"] == "signals" for entry in self.file.arguments)
        with torch.set_grad_enabled(torch.is_grad_enabled() or bool(self._variables)):
            runs = [self._run(arrays, k) for k in range(arrays[SIGNALS] if has_signals else 1)]
        return {name: torch.cat([run[name] for run in runs]) for name in runs[0]}

    def _bind(self, arrays: dict[str, Tensor], signal: int) -> tuple[Links, dict[str, Tensor]]:
        links, inputs = Links(), {}
        for entry in self.file.arguments:
            role, x = entry["role"], arrays.get(entry["name"])
            if x is None:
                continue
            if role in ("features", "numbers"):
                x = x[signal : signal + 1] if entry.get("batched") else torch.atleast_1d(x)
                rows = x.movedim(entry.get("axis", 0), 0).to(self.dtype)
                inputs[entry["as"]] = rows[..., None].flatten(1)
            elif role in ("edges", "pairs", "picks"):
                links.ends["" if role == "edges" else entry["as"]] = x.long().expand(2, -1)
            elif role == "weights":
                links.weights = x
            elif role == "batch":
                links.batch, links.sizes[GRAPHS] = x.long(), int(x.max()) + 1
        for entry in self.file.arguments:
            if entry["role"] == "graph_count":
                links.sizes[GRAPHS] = int(arrays[entry["name"]])
        return links, inputs

    def _run(self, arrays: dict[str, Tensor], signal: int) -> dict[str, Tensor]:
        links, inputs = self._bind(arrays, signal)
        file, values = self.file, list[Tensor]()
        for number, (operation, on) in enumerate(zip(file.operations, file.domains, strict=True)):
            fields = dict(operation)
            name, places = fields.pop("op"), fields.pop("inputs", [])
            if name in ("input", "layer_input", "edge_features"):
                y = inputs[fields.get("name", name.removeprefix("layer_"))]
                links.sizes |= {on: len(y)} if on.kind == "nodes" else {}
            elif name == "parameter":
                y = self.tensors[f"0.{fields['name']}"]
            elif name in _WITHIN_ROWS:
                y = _WITHIN_ROWS[name](*(values[k] for k in places), **fields)
            else:
                source = file.domains[places[0]] if places else on
                y = self._across(name, [values[k] for k in places], fields, links, (source, on))
            if number in self._variables:
                y = y.clone() if y.requires_grad else y.detach().requires_grad_()
            values.append(y)
        results = {}
        for name, number in file.results.items():
            y = values[number]
            if not name.startswith(ASSERTION):
                inner = file.inner.get(name, y.shape[1])
                results[name] = y.unflatten(1, (-1, inner)).transpose(0, 1).flatten()
            elif not y.all():
                raise FailedAssertion(name)
        return results

    def _across(
        self,
        name: str,
        operands: list[Tensor],
        fields: dict[str, Any],
        links: Links,
        domains: tuple[Domain, Domain],
    ) -> Tensor:
        """The operations that need more than their inputs' rows."""
        if name == "edge_weights":
            return links.edge_weights(self.dtype)
        (source, on), x, relation = domains, operands[0], fields.get("relation", "")
        if name == "rearrange":
            places = torch.tensor(fields["first"])
            for extent, stride in zip(fields["extents"], fields["strides"], strict=True):
                places = places[..., None] + torch.arange(extent) * stride
            return x.flatten()[places].reshape(on.rows, -1) if on.rows else x[:, places.flatten()]
        if name == "softmax":
            top = links.aggregate(x.detach(), on, relation, "max")
            powers = (x - links.gather(top, on, relation)).exp()
            return powers / links.gather(links.aggregate(powers, on, relation, "sum"), on, relation)
        if name == "batch_norm":
            mean, variance, *scales = operands[1:]
            if self.training:
                variance, mean = torch.var_mean(x, 0, correction=0)
            y = (x - mean) / (variance + fields["epsilon"]).sqrt()
            return y * (*scales, 1)[0] + (*scales, 0, 0)[1]
        others: dict[str, Callable[[], Tensor]] = {
            "repeat": lambda: x.expand(links.size(on), -1),
            "gather": lambda: links.gather(x, on, relation),
            "aggregate": lambda: links.aggregate(x, source, **fields),
            "shift": lambda: links.shift(x, **fields),
            "dropout": lambda: (
                x * (0 if fields["rate"] == 1 else 1 / (1 - fields["rate"])) if self.training else x
            ),
        }
        return others[name]()
