"""Inputs that suit the model, and what PyTorch makes of them, for `TracedModel::check`."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from .interpreter import Interpreter
from .probes import Probe, Shape
from .reference import worst_gap
from .refusal import ExportError, forward_of
from .self_test import AWKWARD, IN_FLOATS, USUAL, SelfTest

# graphonet holds a check file to both.
MOST_TOLERANCE, LEAST_FINITE_SHARE = 1e-2, 0.25
SHAPES = (AWKWARD, USUAL, replace(USUAL, values="scaled"), Shape(211, 701))


@dataclass
class _Check:
    arrays: dict[str, Tensor]
    expected: dict[str, Tensor]
    tolerance: float
    finite_share: float
    notices_weights: bool

    @property
    def merits(self) -> tuple[bool, ...]:
        """The weightiest first."""
        is_sound = self.finite_share >= LEAST_FINITE_SHARE and self.tolerance <= MOST_TOLERANCE
        return (
            is_sound,
            self.notices_weights,
            self.tolerance <= 10 * IN_FLOATS,
            self.finite_share == 1,
        )


def _check(test: SelfTest, probe: Probe) -> _Check:
    arrays, dtype = probe.arrays(), test.file.dtype
    ours, other = Interpreter(test.file, dtype), Interpreter(test.file, dtype)
    weights = [other.tensors[f"0.{w.key}"] for w in test.file.weights if w.trained]
    random = torch.Generator().manual_seed(0)
    for x in weights:
        x += 0.01 * (x.abs().mean() or 1) * torch.randn(x.shape, generator=random)
    with torch.no_grad():
        found, moved = ours(arrays), other(arrays)
    # In doubles a model may fall on the other side of a threshold. Its own precision then counts.
    expected = test.expected(probe)
    if worst_gap(found, expected) > IN_FLOATS:
        expected = min(expected, test.rounded(probe), key=lambda y: worst_gap(found, y))
    tolerance = max(IN_FLOATS, 10 * worst_gap(found, expected))
    finite = min(float(y.isfinite().double().mean().nan_to_num(1)) for y in expected.values())
    notices = not weights or worst_gap(moved, expected) > 2 * tolerance
    return _Check(arrays, expected, tolerance, finite, notices)


def check_arrays(test: SelfTest) -> dict[str, Any]:
    """Raises if no inputs like the example's give a check that could fail."""
    checks = []
    for shape in SHAPES:
        try:
            checks.append(_check(test, Probe(test.arguments, replace(shape, signals=2), seed=2)))
        except Exception:  # noqa: BLE001, S112 The model refuses such a graph.
            continue
        if all(checks[-1].merits):
            break
    best = max(checks, key=lambda check: check.merits, default=None)
    if best is None or not best.merits[0]:
        reason = (
            "on inputs like the example's, too few of its outputs are finite and stable to check"
        )
        raise ExportError(reason, forward_of(test.model))
    needed = {x["name"] for x in test.file.arguments if x["role"] not in ("unused", "numbers")}
    arrays = {name: x for name, x in best.arrays.items() if name in needed}
    arrays |= {f"expected {name}": y for name, y in best.expected.items()}
    return {k: x.detach().numpy() for k, x in arrays.items()} | {
        "expected tolerance": best.tolerance
    }
