"""Traces a model in both modes and on two graphs, and gives the one file that all agree on."""

from typing import Any

from torch import Tensor

from .arguments import Argument, Call, Claim
from .capture import capture
from .findings import Findings
from .guess import Claims
from .model_file import ModelFile
from .probes import Probe, Shape
from .program import EDGES
from .readings import Reading
from .refusal import ExportError, forward_of
from .sizes import Namespaces
from .state import has_backward_hooks

SHAPES = (Shape(), Shape(173, 401, 17))
_FAULTS = {
    "batch": "that is not the one sorted vector of each node's graph",
    "picks": "into several sets of nodes",
    "source": "its first row names several sets of nodes",
    "target": "its second row names several sets of nodes",
}


class _Recorder:
    def __init__(self, model: Any, call: Call, arguments: dict[str, Argument]) -> None:
        self.model, self.call, self.arguments = model, call, arguments
        held = [*model.state_dict().values(), *(x.example for x in arguments.values())]
        self.taken = {n for x in held for n in (x.shape if isinstance(x, Tensor) else [x])}
        self.probes = [Probe(arguments, shape, self.taken) for shape in SHAPES]
        self.namespaces: Namespaces = {}

    def _file(self, probe: int, findings: Findings) -> ModelFile:
        captured = capture(
            self.model, self.call, self.probes[probe], findings, self.taken, self.namespaces
        )
        return ModelFile(type(self.model).__name__, captured, self.arguments)

    def _in_eval_mode(self, training: Findings) -> ModelFile:
        first, second = (self._file(probe, training.following()) for probe in range(2))
        first.require_same(second, "it would hold the size of one graph as a constant")
        return first

    def file(self) -> ModelFile:
        """Dropout and batch norm are the only operations that graphonet changes in training."""
        try:
            trained = self._file(0, training := Findings(is_training=True))
            file = self._in_eval_mode(training)
            trained.require_same(file, "it does something else in training than in eval mode")
        except ExportError as error:
            file = self._in_eval_mode(Findings())
            file.without_training = error
        except Claim as claim:  # It stands only if eval mode makes it too.
            file = self._in_eval_mode(Findings())
            file.without_training = ExportError(
                "it uses an input otherwise in training", claim.place
            )
        if has_backward_hooks(self.model):
            file.without_gradients = ExportError("it has backward hooks", forward_of(self.model))
        return file


def record(model: Any, call: Call, reading: Reading) -> tuple[dict[str, Argument], ModelFile]:
    claims: Claims = {}
    tried = set()
    while True:
        arguments = reading.arguments(call, claims)
        try:
            return arguments, _Recorder(model, call, arguments).file()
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
