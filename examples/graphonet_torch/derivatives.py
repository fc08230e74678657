"""What stops a gradient, and gradients that `forward` takes itself, as of an energy for forces."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .entrywise import of_cells
from .program import Node, detached, needed_by
from .refusal import ExportError, stack
from .trace import Layout, Trace, is_constant, memory_of


def without_gradient(t: Trace, cells: Tensor) -> Tensor:
    try:
        return cells if is_constant(cells) else of_cells(t, detached, cells)
    except ExportError:  # Whatever computes with these cells will say why it cannot.
        return cells


def note_gradient_mode(t: Trace, result: Tensor, is_new: bool) -> None:
    """Under `no_grad`, a result is detached only once it is used outside, which keeps the
    operations inside as they would be anywhere else."""
    if torch.is_grad_enabled() or not result.is_floating_point():
        return
    if is_new:
        t.stopped[memory_of(result)] = result
    if any(frame.f_globals.get("__name__") == "torch.autograd.function" for frame, _ in stack()):
        t.findings.forbid_gradients("it has a backward pass of its own", t.program.place)


def _as_node(t: Trace, x: Tensor) -> tuple[Node, Layout]:
    layout = t.layout(cells := t.cells(x))
    return t.node(layout.first_row(cells), layout.rows.domain), layout


def make_variable(t: Trace, x: Tensor) -> None:
    """Gives `x` a value of its own, by way of which goes all that reads it from now on."""
    node, layout = _as_node(t, x)
    # An input that is detached only to become a variable still has a gradient worth asking for.
    if t.stopped.pop(memory_of(x), None) is not None and node.op != "argument":
        node = detached(node)
    variable = node.then("affine", scale=1.0, offset=0.0, draw=len(t.program.nodes))
    t.write(x, layout.arranged(t.cells_of(layout.rows, variable)))


def weighted_total(outputs: Sequence[Tensor], weights: Any) -> Tensor:
    """The number whose gradient `torch.autograd.grad` gives, for its `grad_outputs`."""
    weights = [weights] * len(outputs) if not isinstance(weights, tuple | list) else weights
    terms = [y if g is None else y * g.detach() for y, g in zip(outputs, weights, strict=True)]
    return sum((term.sum() for term in terms[1:]), terms[0].sum())


def gradient(t: Trace, total: Tensor, x: Tensor, keeps_graph: bool) -> Tensor:
    y, (variable, layout) = _as_node(t, total)[0], _as_node(t, x)
    if variable.is_fixed or variable not in needed_by([y]):
        raise ExportError("graphonet takes gradients only by inputs, and by what comes from them")
    found = t.program.add("gradient", [y, variable], variable.domain, variable.width)
    result = torch.zeros_like(x)
    t.write(result, layout.arranged(t.cells_of(layout.rows, found)))
    if t.findings.in_training(t.program.place, not keeps_graph):
        t.stopped[memory_of(result)] = result
    return result
