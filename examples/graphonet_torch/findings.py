"""What one traced run learns about a model, beside its operations."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from .program import Node, arithmetic
from .refusal import ExportError, Place

ASSERTION = "assert "  # An output whose name starts so must not be 0.
LARGEST_WHOLE_FLOAT = 2**24

# For each line and operation: whether each of its calls acted as in training.
Modes = dict[Place, list[bool]]


@dataclass
class Findings:
    is_training: bool = False
    # A run in training mode fills them, and one in eval mode follows them.
    modes: Modes = field(default_factory=lambda: defaultdict(list))
    assertions: dict[str, Node] = field(default_factory=dict)
    without_gradients: ExportError | None = None
    needs_doubles: ExportError | None = None

    def following(self) -> "Findings":
        """For a run in eval mode that is to record what this one in training mode did."""
        return Findings(modes=defaultdict(list, {k: list(v) for k, v in self.modes.items()}))

    def in_training(self, place: Place, now: bool) -> bool:
        """What a flag such as dropout's `train`, which is `now`, is when the model trains."""
        if self.is_training:
            self.modes[place].append(now)
            return now
        return self.modes[place].pop(0) if self.modes[place] else False

    def forbid_gradients(self, reason: str, place: Place) -> None:
        self.without_gradients = self.without_gradients or ExportError(reason, place)

    def note_assertion(self, truth: Node, place: Place) -> None:
        name = f"{ASSERTION}at {Path(place.file).name}:{place.line} ({place.code})"
        before = self.assertions.get(name)
        self.assertions[name] = arithmetic("mask", truth, before) if before else truth

    def note_integers(self, tensors: list[Tensor], place: Place) -> None:
        for x in tensors:
            is_wide = x.dtype in (torch.int32, torch.int64) and x.numel() > 0
            if is_wide and not self.needs_doubles and x.abs().max() > LARGEST_WHOLE_FLOAT:
                reason = "it holds whole numbers past 16,777,216, which a float would round"
                self.needs_doubles = ExportError(reason, place)
