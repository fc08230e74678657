"""Holds a model file against the model, on graphs of very different sizes and shapes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .arguments import Argument, Call
from .interpreter import FailedAssertion, Interpreter
from .model_file import ModelFile
from .probes import Inputs, Probe, Shape
from .reference import Reference, exactly, gap, keeping_graphs, largest, worst_gap
from .refusal import ExportError, forward_of, raised_at

# As shares of the largest output. The first allows for constants that the model made as floats.
IN_DOUBLES, IN_FLOATS, MOST_IN_FLOATS = 1e-6, 1e-4, 1e-3
MOST_NUMBERS = 30_000_000  # That the values of one run may hold, so that an export stays light.

USUAL, AWKWARD = Shape(), Shape(53, 150, 4, is_awkward=True)
DEGENERATE = (Shape(5, 2, 2), Shape(1, 0, 1))


class SelfTest:
    def __init__(
        self, model: Any, call: Call, arguments: dict[str, Argument], file: ModelFile
    ) -> None:
        self.model, self.call, self.arguments, self.file = model, call, arguments, file
        self._exact, self._rounded = Reference(model, call, True), Reference(model, call, False)
        self._takes_gradients = any(operation["op"] == "gradient" for operation in file.operations)
        self._least: dict[str, float] = {}

    def run(self) -> None:
        """Raises if the outputs differ, and notes in the file what else it is not fit for."""
        file, usual = self.file, Probe(self.arguments, USUAL)
        try:
            self._least = {name: 1e-3 * largest(y) for name, y in self.expected(usual).items()}
        except Exception as error:
            reason = f"it fails on {USUAL}, with {error!r}"
            raise ExportError(reason, raised_at(error, self._exact.model)) from error
        rows = MOST_NUMBERS // file.numbers_in_a_row
        large = min(max(rows, 600), 15_000)
        shapes = [USUAL, AWKWARD, replace(USUAL, values="scaled", signals=3), *DEGENERATE]
        shapes += [
            replace(AWKWARD, values="wild"),
            Shape(large * 4 // 5, large, 2, is_awkward=True),
        ]
        for shape in shapes:
            if fault := self._twice(self._output_fault, shape):
                raise fault
        tensors = [x.example for x in self.arguments.values() if isinstance(x.example, Tensor)]
        is_light = all(max(x.shape, default=1) <= rows for x in tensors)
        example = Inputs.of_example(self.arguments)
        if is_light and (fault := self._output_fault(example, "the example")):
            raise fault
        if file.needs_doubles and (fault := self._twice(self._rounding_fault, USUAL)):
            raise fault
        file.needs_doubles = file.needs_doubles or self._twice(self._float_fault, USUAL)
        for shape in (USUAL, replace(AWKWARD, repeats_loops=False)):
            in_eval, in_training = (partial(self._gradient_fault, mode) for mode in (False, True))
            file.without_gradients = file.without_gradients or self._twice(
                in_eval, replace(shape, values="scaled")
            )
            file.without_training = (
                file.without_training or file.without_gradients or self._twice(in_training, shape)
            )

    def rounded(self, inputs: Inputs) -> dict[str, Tensor]:
        """PyTorch's results in the model's own precision."""
        return self._rounded(inputs, self._takes_gradients)

    def expected(self, inputs: Inputs) -> dict[str, Tensor]:
        """PyTorch's results in doubles or, if the model cannot run so, as it is."""
        try:
            return self._exact(inputs, self._takes_gradients)
        except RuntimeError:
            return self.rounded(inputs)

    def _twice(
        self, fault_on: Callable[[Inputs, Any], ExportError | None], shape: Shape
    ) -> ExportError | None:
        """One draw may come within rounding of a threshold. A real fault shows on the next too."""
        first = fault_on(Probe(self.arguments, shape), shape)
        return first and fault_on(Probe(self.arguments, shape, seed=1), shape)

    def _ours(self, inputs: Inputs, dtype: torch.dtype) -> dict[str, Tensor]:
        with torch.no_grad():
            return Interpreter(self.file, dtype)(inputs.arrays())

    def _output_fault(self, inputs: Inputs, graph: Shape | str) -> ExportError | None:
        try:
            ours: dict[str, Tensor] | Exception = self._ours(inputs, torch.float64)
        except (FailedAssertion, IndexError, RuntimeError) as error:
            ours = error
        try:
            theirs = self.expected(inputs)
        except Exception as error:  # noqa: BLE001 Where the model has no result, ours cannot differ.
            place = raised_at(error, self._exact.model)
            is_skipped = isinstance(error, AssertionError) and place.is_assertion
            if is_skipped and not isinstance(ours, Exception) and graph not in DEGENERATE:
                return ExportError(f"graphonet cannot check that, and it fails on {graph}", place)
            return None
        if isinstance(ours, Exception):
            reason = f"on {graph}, the recorded operations fail with {ours!r}"
            return ExportError(reason, forward_of(self.model))
        difference = worst_gap(ours, theirs, self._least)
        if difference <= IN_DOUBLES or self._agrees_in_floats(inputs):
            return None
        return ExportError(
            f"on {graph}, the recorded operations differ from it by {difference:.2g} of the "
            "largest output; a size or a value must leave the tensors on the way, or stay "
            "behind for the next call",
            forward_of(self.model),
        )

    def _agrees_in_floats(self, inputs: Inputs) -> bool:
        """A model may mean something else in doubles, as by `torch.finfo`."""
        try:
            ours, theirs = self._ours(inputs, torch.float32), self.rounded(inputs)
        except (FailedAssertion, IndexError, RuntimeError, AssertionError):
            return False
        return worst_gap(ours, theirs, self._least) <= IN_FLOATS

    def _rounding_fault(self, inputs: Inputs, _: Shape) -> ExportError | None:
        difference = worst_gap(self._ours(inputs, torch.float64), self.rounded(inputs), self._least)
        reason = (
            f"it rounds large whole numbers to floats, which moves its output by {difference:.2g} of "
            "the largest, and graphonet would not; subtract an offset before you convert them"
        )
        return ExportError(reason, forward_of(self.model)) if difference > MOST_IN_FLOATS else None

    def _float_fault(self, inputs: Inputs, graph: Shape) -> ExportError | None:
        if self._agrees_in_floats(inputs):
            return None
        exact = self.expected(inputs)
        difference = worst_gap(self._ours(inputs, torch.float32), exact)
        if difference <= min(10 * worst_gap(self.rounded(inputs), exact), MOST_IN_FLOATS):
            return None
        reason = f"in floats it is off by {difference:.2g} of the largest output, on {graph}"
        return ExportError(reason, forward_of(self.model))

    def _gradient_fault(self, training: bool, inputs: Inputs, graph: Shape) -> ExportError | None:
        """Of the weights and, in eval mode, of the inputs."""
        inputs = inputs.in_doubles()
        given = [] if training else self.file.real_inputs
        leaves = {f"the input '{name}'": inputs.values[name].requires_grad_() for name in given}
        reference = Reference(self.model, self.call, True, training)
        interpreter = Interpreter(self.file, torch.float64, training)
        state = reference.model.state_dict(keep_vars=True)
        weights = {f"'{w.key}'": w for w in self.file.weights if w.trained}
        ours = {
            name: interpreter.tensors[f"0.{w.key}"].requires_grad_() for name, w in weights.items()
        }
        try:
            with keeping_graphs(self.file.differentiates_gradients and not training):
                results = reference(inputs, with_gradients=True)
            with exactly():
                theirs = _gradients(results, leaves | {k: state[w.key] for k, w in weights.items()})
        except Exception as error:  # noqa: BLE001 The user's code may raise anything.
            reason = f"PyTorch gives no gradient on {graph}: {error}"
            return None if graph.is_awkward else ExportError(reason, forward_of(self.model))
        with torch.enable_grad():
            found = _gradients(interpreter(inputs.arrays()), leaves | ours)
        least = 1e-6 * max(map(largest, theirs.values()), default=0)
        for name, mine in found.items():
            if name in leaves and name not in theirs:  # See `make_variable`.
                continue
            mine = mine.T if name in weights and weights[name].transposed else mine
            expected = theirs.get(name, torch.zeros_like(mine)).flatten()
            if gap(mine.flatten(), expected, least) > 10 * IN_DOUBLES:
                reason = f"the gradient of {name} would not be PyTorch's, on {graph}"
                return ExportError(reason, forward_of(self.model))
        missed = [name for name, g in theirs.items() if name not in found and largest(g) > least]
        reason = f"{', '.join(missed)} would get no gradient"
        return ExportError(reason, forward_of(self.model)) if missed else None


def _gradients(results: dict[str, Tensor], leaves: dict[str, Tensor]) -> dict[str, Tensor]:
    """Of a fixed sum of the results, for those of the `leaves` that it depends on."""
    total = sum((y * torch.arange(1, len(y) + 1).double().sin()).sum() for y in results.values())
    if not leaves or not torch.as_tensor(total).requires_grad:
        return {}
    found = torch.autograd.grad(total, list(leaves.values()), allow_unused=True)
    return {name: g.to_dense() for name, g in zip(leaves, found, strict=True) if g is not None}
