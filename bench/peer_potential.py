"""A PaiNN potential in PyTorch: the model and the training that graphonet's are held to.

    peer_potential.py TRAIN.xyz TEST.xyz EPOCHS [SEED]

Prints the mean errors, and the processor's seconds for the training. It needs ASE.
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ase.io
import torch
from ase.neighborlist import neighbor_list
from peer_models import median_ms
from torch import Tensor, nn
from torch.fx.experimental.proxy_tensor import make_fx

CUTOFF, BASES = 5.0, 20


@dataclass
class Frame:
    numbers: Tensor
    positions: Tensor
    edge_index: Tensor
    offsets: Tensor  # An edge's vector is positions[source] + offsets - positions[target].
    energy: float
    forces: Tensor


def frame_of(atoms: Any) -> Frame:
    target, source, images = map(torch.tensor, neighbor_list("ijS", atoms, CUTOFF))
    real = partial(torch.tensor, dtype=torch.get_default_dtype())
    return Frame(
        torch.tensor(atoms.numbers),
        real(atoms.positions),
        torch.stack([source, target]),
        real(images.numpy() @ atoms.cell.array),
        atoms.get_potential_energy(),
        real(atoms.get_forces()),
    )


def read_frames(path: Path, count: int | None = None) -> list[Frame]:
    return [frame_of(atoms) for atoms in ase.io.read(path, slice(count))]


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class Block(nn.Module):
    """Mixes s (atoms × width) and v (atoms × 3 × width), along the edges and then in each atom."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.message = perceptron(width, width, 3 * width)
        self.filter, self.mix = nn.Linear(BASES, 3 * width), nn.Linear(width, 2 * width, bias=False)
        self.update = perceptron(2 * width, width, 3 * width)

    def forward(
        self, s: Tensor, v: Tensor, edges: Tensor, basis: Tensor, fade: Tensor, unit: Tensor
    ) -> tuple[Tensor, Tensor]:
        source, target = edges[0], edges[1]
        messages = self.message(s).index_select(0, source) * self.filter(basis) * fade
        scalar, along, kept = messages.chunk(3, 1)
        s = s.index_add(0, target, scalar)
        moved = along[:, None] * unit[:, :, None] + kept[:, None] * v.index_select(0, source)
        v = v.index_add(0, target, moved)
        a, b = self.mix(v).chunk(2, 2)
        lengths = ((b * b).sum(1) + 1e-8).sqrt()
        scalar, gate, both = self.update(torch.cat([s, lengths], 1)).chunk(3, 1)
        return s + scalar + both * (a * b).sum(1), v + gate[:, None] * a


class Painn(nn.Module):
    """Gives each atom's energy."""

    def __init__(self, width: int = 64, blocks: int = 3) -> None:
        super().__init__()
        self.embedding = nn.Embedding(119, width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(blocks))
        self.readout = perceptron(width, width // 2, 1)
        self.register_buffer("frequencies", torch.arange(1, BASES + 1) * math.pi / CUTOFF)

    def forward(self, numbers: Tensor, positions: Tensor, edges: Tensor, offsets: Tensor) -> Any:
        vector = positions.index_select(0, edges[0]) + offsets - positions.index_select(0, edges[1])
        r = (vector * vector).sum(1, keepdim=True).sqrt()
        basis = torch.sin(r * self.frequencies) / r
        fade, unit = 0.125 * (torch.cos(r * (math.pi / CUTOFF)) + 1), vector / r
        s = self.embedding(numbers)
        v = s.new_zeros(s.shape[0], 3, s.shape[1])
        for block in self.blocks:
            s, v = block(s, v, edges, basis, fade, unit)
        return self.readout(s)


def joined(frames: Sequence[Frame]) -> tuple[Tensor, ...]:
    """The model's inputs."""
    edges, start = [], 0
    for frame in frames:
        edges.append(frame.edge_index + start)
        start += len(frame.numbers)
    numbers, positions, offsets = (
        torch.cat([getattr(frame, name) for frame in frames])
        for name in ("numbers", "positions", "offsets")
    )
    return numbers, positions, torch.cat(edges, 1), offsets


def energies_and_forces(model: nn.Module, *inputs: Tensor) -> tuple[Tensor, Tensor]:
    positions = inputs[1].detach().requires_grad_()
    energies = model(inputs[0], positions, *inputs[2:])
    slopes = torch.autograd.grad(energies.sum(), positions, create_graph=model.training)
    return energies, -slopes[0]


def errors(model: nn.Module, frames: Sequence[Frame], reference: float) -> tuple[Tensor, Tensor]:
    """In each frame's energy for each atom, and in each force component."""
    energies, forces = energies_and_forces(model, *joined(frames))
    means = torch.stack([e.mean() for e in energies.split([len(f.numbers) for f in frames])])
    targets = torch.tensor([f.energy / len(f.numbers) - reference for f in frames])
    return means - targets, forces - torch.cat([f.forces for f in frames])


def loss(model: nn.Module, frames: Sequence[Frame], reference: float) -> Tensor:
    energy, force = errors(model, frames, reference)
    return energy.square().mean() + force.square().mean()


def step(model: nn.Module, adam: Any, frames: Sequence[Frame], reference: float) -> None:
    adam.zero_grad()
    torch.autograd.backward(loss(model, frames, reference))
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    adam.step()


def train(training: Sequence[Frame], test: Sequence[Frame], epochs: int) -> dict[str, float]:
    model, size = Painn(), max(1, 100 // len(training[0].numbers))
    reference = sum(f.energy / len(f.numbers) for f in training) / len(training)
    adam = torch.optim.Adam(model.parameters(), fused=True)
    steps = epochs * math.ceil(len(training) / size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, 4e-3, steps, pct_start=0.1)
    start = time.process_time()
    for _ in range(epochs):
        for batch in torch.randperm(len(training)).split(size):
            step(model, adam, [training[k] for k in batch], reference)
            schedule.step()
    seconds = time.process_time() - start
    found = [[e.detach().flatten() for e in errors(model.eval(), [f], reference)] for f in test]
    energy, force = (float(torch.cat(part).abs().mean()) for part in zip(*found, strict=True))
    return {"energy_mae_per_atom": energy, "force_mae": force, "seconds": seconds}


def _aspirin(count: int) -> list[Frame]:
    return read_frames(Path(os.environ["GRAPHONET_DATA"]) / "aspirin_train.xyz", count)


def force_call() -> dict[str, Callable[[], float]]:
    """The neighbours are given."""
    torch.set_num_threads(1)
    model, inputs = Painn().eval().requires_grad_(False), joined(_aspirin(1))
    eager = partial(energies_and_forces, model)

    def compiled() -> float:
        form = torch.compile(make_fx(lambda *x: [y.detach() for y in eager(*x)])(*inputs))
        assert torch.allclose(form(*inputs)[1], eager(*inputs)[1], atol=1e-4)
        return median_ms(lambda: form(*inputs), 101)

    return {"torch": lambda: median_ms(lambda: eager(*inputs), 101), "compiled": compiled}


def force_step() -> dict[str, Callable[[], float]]:
    model, frames = Painn(), _aspirin(4)
    adam = torch.optim.Adam(model.parameters(), 1e-4, fused=True)
    reference = frames[0].energy / len(frames[0].numbers)
    return {"torch": lambda: median_ms(lambda: step(model, adam, frames, reference), 21)}


if __name__ == "__main__":
    torch.manual_seed(int(sys.argv[4]) if sys.argv[4:] else 0)
    files = [read_frames(Path(name)) for name in sys.argv[1:3]]
    print(json.dumps(train(files[0], files[1], int(sys.argv[3]))))
