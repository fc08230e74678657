"""The arguments of `forward`, and the *claims* by which tracing corrects a guess about them."""

import copy
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data.data import BaseData

from .program import GRAPHS, NODES, Domain, Node
from .refusal import ExportError, Place
from .trace import Rows

Kind = str | tuple[str, ...] | None  # A type of nodes or edges, in a heterogeneous graph.
WHOLE = Domain("whole")
NUMBERS = "node numbers"  # The input of a model that holds a row for each node itself.
SIGNALS = "batch_size"  # The input that gives the length of a leading axis.


@dataclass
class Argument:
    name: str
    given: Any  # As the example has it.
    example: Any  # With its rows along the first axis, and of one signal.
    kind: Kind
    role: str = "unused"
    domain: Domain | None = None  # Of its rows, or that it counts.
    axis: int = 0  # Along which `forward` takes its rows.
    is_batched: bool = False  # Its first axis holds any number of signals on one graph.

    @property
    def is_integer(self) -> bool:
        return not self.example.is_floating_point() and self.example.dtype != torch.bool

    @property
    def rows(self) -> int:
        return len(self.example) if self.example.dim() else 1


class Claim(BaseException):
    """It is no `Exception`, so that the model's code lets it pass."""

    def __init__(self, about: tuple[str, str], domain: Domain) -> None:
        self.about, self.domain = about, domain
        self.place: Place | None = None


def _integer_argument(value: object) -> str | None:
    is_one = isinstance(value, Node) and value.is_a("argument", is_list=True)
    return value.fields["name"] if isinstance(value, Node) and is_one else None


def claim_batch(value: object) -> None:
    if name := _integer_argument(value):
        raise Claim((name, "batch"), NODES)


def claim_picks(value: Node, among: Domain) -> None:
    if among == GRAPHS:
        claim_batch(value)
    elif (name := _integer_argument(value)) and among.kind == "nodes":
        raise Claim((name, "picks"), among)


def claim_end(index: Node, rows: Rows | None) -> None:
    end, on = index.fields["relation"], index.domain
    is_on_nodes = end in ("source", "target") and rows is not None and rows.domain.kind == "nodes"
    if is_on_nodes and rows is not None and rows.domain.name != getattr(on, end):
        raise Claim((on.name, end), rows.domain)


def _joined(name: str, key: object) -> str:
    text = "__".join(key) if isinstance(key, tuple) else "" if key is None else str(key)
    return ".".join(part for part in (name, text) if part)


def _is_pair_of_ends(value: Any, name: str) -> bool:
    """Edges as `[sources, targets]`."""
    if type(value) not in (tuple, list) or len(value) != 2 or not re.search("edges|index", name):
        return False
    return all(
        isinstance(x, Tensor) and x.dtype == torch.long and x.shape == (value[0].numel(),)
        for x in value
    )


def mapped(value: Any, visit: Callable[[str, Any, Kind], Any], name: str, kind: Kind = None) -> Any:
    """A copy of `value`, with `visit` of each tensor and number in it."""
    if isinstance(value, Tensor) or type(value) in (int, float):
        return visit(name, value, kind)
    if isinstance(value, BaseData):
        value = copy.copy(value)
        for store in value.stores:
            for key, item in list(store.items()):
                store[key] = mapped(
                    item, visit, _joined(_joined(name, store._key), key), store._key
                )
        if hasattr(value, "_num_graphs"):
            value._num_graphs = visit(_joined(name, "num_graphs"), value._num_graphs, None)
        return value
    if isinstance(value, Mapping):
        return {key: mapped(item, visit, _joined(name, key), key) for key, item in value.items()}
    if _is_pair_of_ends(value, name):
        ends = visit(name, torch.stack(tuple(value)), kind)
        return type(value)(ends) if isinstance(ends, Tensor) else value
    if isinstance(value, tuple | list):
        keys = getattr(value, "_fields", range(len(value)))
        items = [mapped(x, visit, _joined(name, k), kind) for k, x in zip(keys, value, strict=True)]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if any(isinstance(item, Tensor) for item in getattr(value, "__dict__", {}).values()):
        value = copy.copy(value)
        vars(value).update(mapped(vars(value), visit, name))
    return value


class Call:
    """The arguments of the example, under the names that `forward` gives them."""

    def __init__(self, model: Any, values: tuple[Any, ...]) -> None:
        given = inspect.signature(model.forward).bind(*values).arguments
        self.values = values
        self.names: list[str] = []
        for name, value in given.items():
            is_rest = len(self.names) + 1 == len(given) and value is not values[len(self.names)]
            self.names += [_joined(name, k) for k in range(len(value))] if is_rest else [name]
        if sum(isinstance(value, BaseData) for value in values) == 1:
            pairs = zip(self.names, values, strict=True)
            self.names = ["" if isinstance(value, BaseData) else name for name, value in pairs]

    def replaced(self, visit: Callable[[str, Any, Kind], Any]) -> list[Any]:
        return [
            mapped(value, visit, name) for name, value in zip(self.names, self.values, strict=True)
        ]

    def arguments(self) -> dict[str, Argument]:
        """Without their roles."""
        found: dict[str, Argument] = {}

        def note(name: str, value: Any, kind: Kind) -> Any:
            if name in found:
                raise ExportError(f"two of its inputs are called '{name}'")
            example = torch.tensor(value) if type(value) is float else value
            example = example.detach().cpu() if isinstance(example, Tensor) else example
            found[name] = Argument(name, value, example, kind)
            return value

        self.replaced(note)
        return found
