"""Writes the files of tests/data/xyz/, each with an NPY file of what ASE reads from it.

Run it with ASE installed: python tests/data/compare_with_ase.py
tests/data/xyz.cpp then holds read_xyz to the same numbers.
"""

import gzip
from pathlib import Path

import ase.io
import numpy as np
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator

FOLDER = Path(__file__).parent / "xyz"

TYPED = {
    "plain": "3\nIt's water\no 0 0 .12\nH\t0 +.76 -.47\n h 0 -.76 -4.7E-1\n1\n\nCL 1 2 3\n\n",
    "shuffled": (
        "2\n"
        'note="a \\"b\\" energy=9" energy = -1.5 relaxed Lattice=[3, 0, 0, 1, 4, 0, 0.5, 2, 5] '
        "Properties=fixed:L:1:forces:R:3:site:S:1:Z:I:1:pos:R:3 free_energy=-1.25\n"
        "T 0.1 0.2 0.3 top 14 0 0 0\n"
        "F -0.1 -0.2 -0.3 hollow 8 1 1.5 2\n"
    ),
    "braces": (
        "1\n"
        "pbc={True False T} Lattice='2 0 0 0 0 0 1 0 3' stress={1 6 5 6 2 4 5 4 3} energy=7\n"
        "Og -1 -2 -3\n"
    ),
}


def made_by_ase() -> list[Atoms]:
    random = np.random.default_rng(1)
    slab = Atoms("CuOH", random.normal(size=(3, 3)), cell=random.normal(size=(3, 3)), pbc=[1, 1, 0])
    slab.set_tags([2, 1, 0])
    slab.info = {"config_type": 'a "slab"', "grid": np.eye(2), "done": True, "a key": [1, 2]}
    slab.calc = SinglePointCalculator(
        slab, energy=-1 / 3, forces=random.normal(size=(3, 3)), stress=random.normal(size=6)
    )
    return [slab, Atoms("N2", [[0, 0, 0], [0, 0, 1.1]])]


def rows(frame: int, atoms: Atoms) -> np.ndarray:
    """A row for each atom, laid out as `table_of` in xyz.cpp. What is unknown is 0."""
    known = atoms.calc.results if atoms.calc else {}
    stress = atoms.get_stress(voigt=False) if "stress" in known else np.zeros((3, 3))
    flags = [name in known for name in ("energy", "forces", "stress")]
    shared = [frame, *flags, *atoms.pbc, known.get("energy", 0), *atoms.cell.array.flat]
    forces = known.get("forces", np.zeros((len(atoms), 3)))
    repeated = np.tile([*shared, *stress.flat], (len(atoms), 1))
    return np.column_stack([atoms.numbers, atoms.positions, forces, repeated])


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name, text in TYPED.items():
        (FOLDER / f"{name}.xyz").write_text(text)
    (FOLDER / "plain.xyz.gz").write_bytes(gzip.compress(TYPED["plain"].encode(), mtime=0))
    ase.io.write(FOLDER / "written.xyz", made_by_ase())
    for path in FOLDER.glob("*.xyz"):
        frames = enumerate(ase.io.read(path, ":"))
        np.save(path.with_suffix(".npy"), np.vstack([rows(*frame) for frame in frames]))


if __name__ == "__main__":
    main()
