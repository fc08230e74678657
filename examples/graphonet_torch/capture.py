"""Runs a model on one probe, and gives the operations that it performed."""

import copy
import itertools
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch_geometric import backend
from torch_geometric.data import Data
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from .adjacency import is_sparse
from .arguments import WHOLE, Argument, Call
from .layers import LAYERS
from .lowering import lowered
from .probes import Probe
from .program import EDGES, GRAPHS, NODES, Node
from .refusal import ExportError, Place, locate
from .sizes import Count, watching
from .trace import FIXED, Rows, Trace, Weight
from .tracer import Tracer


@dataclass
class Capture:
    results: dict[str, Node]
    inputs: dict[str, Node]  # Of the arguments that are features.
    state: dict[str, Weight]  # Keys of one tensor share their `Weight`.


class _Detaching(TorchFunctionMode):
    """PyTorch cannot copy a tensor that a module kept from a pass in training."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_kept = func is Tensor.__deepcopy__ and not args[0].is_leaf
        return args[0].detach().clone() if is_kept else func(*args, **(kwargs or {}))


def working_copy(model: Any) -> Any:
    """In eval mode, and without what its modules have cached of the graph that it trained on."""
    with _Detaching():
        model = copy.deepcopy(getattr(model, "_orig_mod", model))
    for module in model.modules():
        for name in [name for name in vars(module) if name.startswith("_cached_")]:
            setattr(module, name, None)
    is_narrow = any(x.element_size() < 4 and x.is_floating_point() for x in model.parameters())
    return (model.float() if is_narrow else model).cpu().eval()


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


def _enter_state(t: Trace, model: Any) -> dict[str, Weight]:
    weights: dict[int, Weight] = {}
    state = {}
    for key, tensor in model.state_dict(keep_vars=True).items():
        if not isinstance(tensor, Tensor) or is_sparse(tensor):
            raise ExportError(f"'{key}' in its state_dict is not a dense tensor")
        if id(tensor) not in weights:
            weights[id(tensor)] = Weight(key, tensor.detach(), tensor.requires_grad)
            if tensor.is_floating_point() and tensor.numel():
                # A number such as GIN's ε, which nothing trains, can be folded into its uses.
                is_setting = (
                    not isinstance(tensor, torch.nn.Parameter)
                    and tensor.numel() == 1
                    and "running_" not in key
                )
                t.write(
                    tensor, t.cells(tensor) if is_setting else t.weight_cells(weights[id(tensor)])
                )
                t.state.append(tensor.untyped_storage())
        state[key] = weights[id(tensor)]
    return state


def _enter_argument(tracer: Tracer, x: Argument, value: Any, inputs: dict[str, Node]) -> Any:
    t = tracer.trace
    if not isinstance(value, Tensor):
        return Count(value) if x.domain else value
    value = value.clone()
    if is_sparse(value):
        t.has_weights = True
        return tracer.adjacency.enter(value, {})
    if x.domain is None:
        reason = f"it uses '{x.name}'; graphonet takes the vector 'batch' instead"
        t.write(value, t.unknown_cell(ExportError(reason, Place(f"the input '{x.name}'"))))
        return value
    rows = t.whole if x.domain == WHOLE else t.rows[x.domain]
    relations = {
        "edges": ["source", "target"],
        "pairs": ["source", "target"],
        "picks": ["source"],
        "batch": ["graph"],
    }
    if x.role in relations:
        t.write(value, t.cells_of(rows, *(t.index_node(x.domain, r) for r in relations[x.role])).T)
    elif x.role == "weights":
        t.has_weights = True
        t.write(value, t.cells_of(rows, t.program.add("edge_weights", [], EDGES, 1)))
    elif value.numel():
        fields = {"name": x.name, "is_list": x.is_integer and value.dim() == 1}
        inputs[x.name] = t.program.add(
            "argument", [], rows.domain, value.numel() // rows.count, **fields
        )
        t.write(value, t.cells_of(rows, inputs[x.name]))
    return value


def _learn_conventions(tracer: Tracer) -> None:
    """Traces `gcn_norm` beforehand. If the model calls it, it will arrive at the same nodes."""
    t = tracer.trace
    rows, given = t.rows[EDGES], t.program.add("edge_weights", [], EDGES, 1)
    t.conventions[given] = {}
    ends, weights = torch.zeros(2, rows.count, dtype=torch.long), torch.ones(rows.count)
    t.write(ends, t.cells_of(rows, t.index_node(EDGES, "source"), t.index_node(EDGES, "target")).T)
    t.write(weights, t.cells_of(rows, given))
    for weighs, improved, loops in itertools.product({False, t.has_weights}, *[(False, True)] * 2):
        with tracer:
            _, norm = gcn_norm(
                ends, weights if weighs else None, t.rows[NODES].count, improved, loops
            )
        t.conventions.setdefault(
            t.on(t.cells(norm), t.rows_of(t.cells(norm))),
            {
                "unweighted": not weighs,
                "loops": "added" if loops else "as_given",
                "loop_weight": 2 if improved and weighs else 1,
                "normalization": "symmetric",
            },
        )


def _result(t: Trace, name: str, tensor: Tensor) -> Node:
    t.program.place = Place(f"the result '{name}'")
    try:
        cells = t.cells(tensor)
        rows = t.rows_of(cells)
        if rows.mask or rows.domain.loops != "as_given":
            raise ExportError(
                f"it has a row only for {rows}; return all, and choose among them afterwards"
                if rows.mask
                else "its rows include added loops"
            )
        rows = (t.counted(len(cells)) if cells.dim() and rows.count == 1 else None) or rows
        rows = t.whole if rows == FIXED else rows
        if rows.count > 1:
            t.layout(cells)
        y = t.on(cells.reshape(rows.count, -1), rows)
        t.require_all_rows(y)
        return y
    except ExportError as error:
        error.place = error.place or t.program.place
        raise


def _call_traced(model: Any, values: list[Any], tracer: Tracer) -> Any:
    try:
        with (
            tracer.adjacency.normalizing(tracer.paused),
            mock.patch.object(backend, "use_segment_matmul", False),
            torch.backends.mkldnn.flags(enabled=False),
            watching(tracer.trace, tracer.refuse),
            tracer,
        ):
            result = model(*values)
    except Exception as error:
        if tracer.refusal is not None:
            raise tracer.refusal from None
        frames = list(traceback.walk_tb(error.__traceback__))[:0:-1]
        reason = f"it fails on a graph of another size than the example's, with {error!r}"
        raise ExportError(reason, locate("a call", frames, tracer.names)) from error
    if tracer.refusal is not None:
        raise tracer.refusal
    return result


def capture(model: Any, call: Call, arguments: dict[str, Argument], probe: Probe) -> Capture:
    model, t = working_copy(model), Trace()
    t.rows = {on: Rows(on, count) for on, count in probe.counts.items() if on != WHOLE}
    if any(on == GRAPHS or on.name for on in t.rows):
        t.whole = Rows(WHOLE, 1)
    names = {
        id(module): f"the module '{name}' ({type(module).__name__})"
        if name
        else f"the model ({type(module).__name__})"
        for name, module in model.named_modules()
    }
    tracer = Tracer(t, names)
    inputs: dict[str, Node] = {}
    for module in model.modules():
        hooks = [
            hooks
            for name, hooks in vars(module).items()
            if name.endswith("hooks")
            and name[1:].startswith(("message", "aggregate", "propagate", "edge_update"))
        ]
        if type(module) in LAYERS and not any(hooks):
            tracer.use_tuned_layer(module)
    # In this mode PyTorch shows its operations whole, such as `dropout` and `layer_norm`.
    with torch.inference_mode():
        state = _enter_state(t, model)
        values = call.replaced(
            lambda name, *_: _enter_argument(tracer, arguments[name], probe.values[name], inputs)
        )
        if EDGES in t.rows:
            _learn_conventions(tracer)
        results = named_results(_call_traced(model, values, tracer))
        nodes = {name: _result(t, name, tensor) for name, tensor in results.items()}
        return Capture(lowered(nodes, t.conventions), inputs, state)
