"""Runs a model on one probe, and gives the operations that it performed."""

import itertools
from dataclasses import dataclass, replace
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch_geometric import backend
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from .adjacency import is_sparse
from .arguments import NUMBERS, WHOLE, Argument, Call
from .derivatives import without_gradient
from .findings import Findings
from .gathering import held_for_each_node
from .guess import could_be_batch
from .lowering import lowered
from .probes import Probe
from .program import EDGES, GRAPHS, NODES, Node, spread
from .reference import named_results
from .refusal import FAILS_IN_TRACE, ExportError, Place, forward_of, module_names, raised_at
from .sizes import Count, Namespaces, counting
from .state import attributes, in_modes_of, refusing_changes, working_copy
from .trace import FIXED, Rows, Trace, Weight, memory_of
from .tracer import Tracer
from .watcher import Watcher


@dataclass
class Capture:
    results: dict[str, Node]
    inner: dict[str, int]  # Of results whose rows lie on a later axis: the numbers after that.
    inputs: dict[str, Node]  # Of the arguments that are features.
    state: dict[str, Weight]  # Keys of one tensor share their `Weight`.
    findings: Findings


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
        t.findings.note_integers([tensor], Place(f"'{key}'"))
        state[key] = weights[id(tensor)]
    for name, x in (pair for module in model.modules() for pair in attributes(module).items()):
        if isinstance(x, Tensor) and not is_sparse(x) and name != "num_batches_tracked":
            t.state.add(memory_of(x))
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
        fields["may_be_batch"] = x.domain == NODES and could_be_batch(x) and int(x.example[0]) == 0
        inputs[x.name] = t.program.add(
            "argument", [], rows.domain, value.numel() // rows.count, **fields
        )
        t.write(value.movedim(x.axis, 0), t.cells_of(rows, inputs[x.name]))
        t.findings.note_integers([x.example], Place(f"the input '{x.name}'"))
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


def _result(t: Trace, name: str, tensor: Tensor, forward: Place) -> tuple[Node, int]:
    """And how many numbers follow each other in a row."""
    t.program.place = replace(forward, operation=f"the result '{name}'")
    try:
        cells = t.cells(tensor)
        if t.node_numbers and (held := held_for_each_node(t, cells, t.node_numbers)) is not None:
            cells = held
        cells = without_gradient(t, cells) if memory_of(tensor) in t.stopped else cells
        rows = t.rows_of(cells)
        rows = (t.counted(len(cells)) if cells.dim() and rows.count == 1 else None) or rows
        if rows.mask or rows.domain.loops != "as_given":
            raise ExportError(
                f"it has a row only for {rows}; return all, and choose among them afterwards"
                if rows.mask
                else "its rows include added loops"
            )
        rows = t.whole if rows == FIXED else rows
        if (layout := t.layout(cells)).outer > 1:
            y, inner = (
                spread(t.node(layout.first_row(cells), rows.domain), rows.domain),
                layout.inner,
            )
        else:
            y = t.on(cells.reshape(rows.count, -1), rows)
            inner = y.width
        t.require_all_rows(y)
        return y, inner
    except ExportError as error:
        error.place = error.place or t.program.place
        raise


def _call_traced(model: Any, values: list[Any], tracer: Tracer, namespaces: Namespaces) -> Any:
    watcher = Watcher(tracer)
    with refusing_changes(model):
        try:
            with (
                tracer.adjacency.normalizing(tracer.paused),
                mock.patch.object(backend, "use_segment_matmul", False),
                torch.backends.mkldnn.flags(enabled=False),
                counting(watcher.marked, tracer.refuse, namespaces),
                watcher,
                tracer,
            ):
                result = model(*values)
        except Exception as error:
            if tracer.refusal is not None:
                raise tracer.refusal from None
            reason = f"{FAILS_IN_TRACE}, with {error!r}"
            raise ExportError(reason, raised_at(error, model)) from error
        if tracer.refusal is not None:
            raise tracer.refusal
    return result


def capture(
    model: Any,
    call: Call,
    probe: Probe,
    findings: Findings,
    taken: set[int],
    namespaces: Namespaces,
) -> Capture:
    original, model = model, working_copy(model, findings.is_training)
    t = Trace(findings, taken)
    t.rows = {on: Rows(on, count) for on, count in probe.counts.items() if on != WHOLE}
    if any(on == GRAPHS or on.name for on in t.rows):
        t.whole = Rows(WHOLE, 1)
    tracer = Tracer(t, module_names(model))
    inputs: dict[str, Node] = {}

    def enter(name: str, *_: object) -> Any:
        return _enter_argument(tracer, probe.described[name], probe.values[name], inputs)

    # In this mode PyTorch shows its operations whole, such as `dropout` and `layer_norm`. Gradients
    # are on, though none is recorded, so that a `no_grad` in the model shows.
    with torch.inference_mode(), torch.enable_grad(), in_modes_of(model, original):
        state = _enter_state(t, model)
        values = call.replaced(enter)
        if EDGES in t.rows:
            _learn_conventions(tracer)
        if NUMBERS in probe.values:
            enter(NUMBERS)
            t.node_numbers = inputs[NUMBERS]
        results = named_results(_call_traced(model, values, tracer, namespaces))
        found = {
            name: _result(t, name, tensor, forward_of(model)) for name, tensor in results.items()
        }
        nodes = {name: y for name, (y, _) in found.items()} | findings.assertions
        inner = {name: size for name, (y, size) in found.items() if size < y.width}
        return Capture(lowered(nodes, t.conventions), inner, inputs, state, findings)
