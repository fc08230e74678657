"""Has NumPy and SciPy write the small files that the readers' tests and the fuzzer start from."""

import zipfile
from pathlib import Path

import numpy as np
import scipy.sparse

SEEDS = Path(__file__).parent.parent / "fuzz" / "seeds"
MATRIX = np.array([[1, 0, 3], [0, 5, 6]])
ADJACENCY = np.array([[0, 2, 0, 0], [0, 0, 3, 0], [4, 0, 5, 0], [0, 0, 0, 0]], dtype=np.float32)


def write_arrays(folder):
    for name, array, version in [
        ("float64_version1", MATRIX.astype("<f8"), (1, 0)),
        ("float32_version2_big_endian", MATRIX.astype(">f4"), (2, 0)),
        ("float16_version3_fortran", np.asfortranarray(MATRIX.astype("<f2")), (3, 0)),
        ("int16_big_endian_fortran", np.asfortranarray(MATRIX.astype(">i2")), (1, 0)),
        ("uint8", MATRIX.astype("u1"), (1, 0)),
        ("bool", MATRIX > 0, (1, 0)),
        ("text", np.array(["größer", "猫"]), (1, 0)),
        ("objects", np.array([{}, None]), (1, 0)),
        ("adjacency", ADJACENCY, (1, 0)),
    ]:
        with open(folder / f"{name}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)


def write_archives(folder):
    sparse = scipy.sparse.csr_matrix(ADJACENCY)
    for form in ["csr", "csc", "coo", "dia"]:
        scipy.sparse.save_npz(folder / f"scipy_{form}", sparse.asformat(form))
    scipy.sparse.save_npz(folder / "scipy_bsr", sparse.tobsr((2, 2)))
    pairs = np.array(sparse.nonzero())
    arrays = {"edge_index": pairs, "edge_weight": sparse.data, "x": np.eye(4, 2)}
    np.savez(folder / "stored", **arrays, unneeded=np.array([{}, None]))
    np.savez_compressed(folder / "deflated", **arrays)
    # With this limit, the archive has the 64-bit sizes, offsets and end record of one over 4 GB.
    zipfile.ZIP64_LIMIT = 0
    np.savez_compressed(folder / "zip64", **arrays)


for kind, write in [("npy", write_arrays), ("npz", write_archives)]:
    (SEEDS / kind).mkdir(exist_ok=True)
    write(SEEDS / kind)
