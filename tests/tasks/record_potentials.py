"""Records what PyTorch makes of small potentials, for potential.cpp. It needs ASE.

python tests/tasks/record_potentials.py
"""

import sys
from pathlib import Path

import ase.io
import numpy as np
import torch
from ase.calculators.singlepoint import SinglePointCalculator
from safetensors.torch import save_file
from torch import nn
from torch_geometric.utils import scatter

sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("examples", "bench")]
from export_torch import export_traced
from peer_potential import Painn, energies_and_forces, frame_of, joined, loss, perceptron

FOLDER = Path(__file__).parent / "potentials"
WIDTH = 4


def structures():
    """Two skewed cells that are narrower than the cutoff, and a molecule. The labels are noise."""
    random = np.random.default_rng(0)
    for is_periodic in (True, True, False):
        cell = (4.2 * np.eye(3) + random.uniform(-0.6, 0.6, (3, 3))) * is_periodic
        corners = 2.0 * np.vstack([np.zeros(3), np.eye(3)]) + random.uniform(-0.4, 0.4, (4, 3))
        atoms = ase.Atoms("CHOH", corners.round(4), cell=cell.round(4), pbc=is_periodic)
        yield labelled(atoms, random.normal(), random.normal(size=(4, 3)))


def labelled(atoms, energy, forces):
    atoms = atoms.copy()
    atoms.calc = SinglePointCalculator(atoms, energy=energy, forces=np.round(forces, 8))
    return atoms


def under_our_names(model, of):
    """`of` each of the peer's tensors, in the layout of `atomic_model(Painn{})`."""
    found = {"0.weight": of(model.embedding.weight), "1.basis.one": of(None)}

    def linear(name, layer, part=0, parts=1):
        found[f"{name}.weight"] = of(layer.weight).chunk(parts)[part].T
        if layer.bias is not None:
            found[f"{name}.bias"] = of(layer.bias).chunk(parts)[part][None]

    for k, block in enumerate(model.blocks):
        linear(f"1.{k}.message", block.message[0])
        linear(f"1.{k}.update", block.update[0])
        for part, name in enumerate("ab"):
            linear(f"1.{k}.{name}", block.mix, part, 2)
        for part, name in enumerate(["scalar", "along", "kept"][: 3 if k else 2]):
            linear(f"1.{k}.message.{name}", block.message[2], part, 3)
            linear(own := f"1.{k}.filter.{name}", block.filter, part, 3)
            found[f"{own}.weight"] = torch.cat([found[f"{own}.weight"], found.pop(f"{own}.bias")])
        for part, name in enumerate(["scalar", "gate", "both"]):
            if name != "gate" or block is not model.blocks[-1]:
                linear(f"1.{k}.update.{name}", block.update[2], part, 3)
    linear("2.0", model.readout[0])
    linear("2.1", model.readout[2])
    return {name: x.detach().contiguous().clone() for name, x in found.items()}


class Chiral(nn.Module):
    """Its edges point the other way, it multiplies by the cell, and it tells left from right."""

    def __init__(self):
        super().__init__()
        self.elements, self.pair = nn.Embedding(9, 2), perceptron(5, 4, 1)

    def forward(self, z, pos, edge_index, images, cell):
        sender, receiver = edge_index
        vector = pos[receiver] - pos[sender] + images @ cell
        fade = (1 - vector.norm(dim=1, keepdim=True) / 5) ** 2
        pairs = fade * self.pair(torch.cat([self.elements(z)[sender], vector], 1))
        return scatter(pairs, receiver, 0, len(z)).tanh().sum()


def chiral_inputs(atoms):
    z, pos, edges, offsets = joined([frame_of(atoms)])
    cell = torch.tensor(atoms.cell.array) if atoms.pbc.any() else torch.eye(3)
    return z, pos, edges, -offsets @ cell.inverse(), cell


def record(name, model, inputs_of, frames):
    export_traced(model.eval(), inputs_of(frames[0]), FOLDER / f"{name}.safetensors").unlink()
    results = [energies_and_forces(model, *inputs_of(atoms)) for atoms in frames]
    pairs = zip(frames, results, strict=True)
    predicted = [labelled(atoms, e.sum().item(), f.numpy()) for atoms, (e, f) in pairs]
    ase.io.write(FOLDER / f"{name}.xyz", predicted)


def main():
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    frames, model = list(structures()), Painn(WIDTH, 2)
    ase.io.write(FOLDER / "frames.xyz", frames)
    loss(model, [frame_of(atoms) for atoms in frames], 0).backward()
    for name, of in {
        "weights": lambda x: torch.ones(1, 1) if x is None else x,
        "gradient": lambda x: torch.zeros(1, 1) if x is None else x.grad,
    }.items():
        metadata = {"graphonet.kind": "model", "graphonet.version": "1"}
        save_file(under_our_names(model, of), FOLDER / f"{name}.safetensors", metadata)
    record("painn", model, lambda atoms: joined([frame_of(atoms)]), frames)
    record("chiral", Chiral(), chiral_inputs, frames)


if __name__ == "__main__":
    main()
