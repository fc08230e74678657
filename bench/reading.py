"""Times numpy.loadtxt on edge lists like those of reading.cpp. It parses, and builds no graph."""

import tempfile
import time
from pathlib import Path

import numpy as np

EDGES = 10_000_000
BLOCK = 500_000


def write_edges(path: Path, stride: int, weighted: bool) -> None:
    random = np.random.default_rng(1)
    line = "%d\t%d\t0.%d\n" if weighted else "%d\t%d\n"
    with path.open("w") as file:
        for _ in range(EDGES // BLOCK):
            rows = stride * random.integers(EDGES // 10, size=(BLOCK, 2))
            if weighted:
                rows = np.column_stack([rows, random.integers(100_000, 1_000_000, size=BLOCK)])
            file.write(line * BLOCK % tuple(rows.ravel().tolist()))


def seconds(path: Path, dtype: str) -> float:
    start = time.perf_counter()
    np.loadtxt(path, dtype=dtype)
    return time.perf_counter() - start


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "edges.tsv"
    for name, stride, exact in [
        ("plain", 1, "i8"),
        ("weighted", 1, "i8,i8,f4"),
        ("sparse_ids", 1_000_003, "i8"),
    ]:
        write_edges(path, stride, weighted=name == "weighted")
        for dtype in ["f8", exact]:
            best = min(seconds(path, dtype) for _ in range(2))
            print(f"reading/{name} dtype={dtype}: {1000 * best:.0f} ms (NumPy {np.__version__})")
