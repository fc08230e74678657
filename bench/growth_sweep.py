"""Compares the default training of `fit` with `--training full` on seeded planted graphs.

python bench/growth_sweep.py build/examples/bin/fit --cases 40 --runs 5
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

CLASSES = 4
MODELS = ["filter", "gcn", "sage", "gat", "gin"]


@dataclass
class Case:
    nodes: int
    degree: int
    alike: bool
    labelled: float
    model: str
    noise: float


def draw_case(random: np.random.Generator, number: int, most_entries: int) -> Case:
    def between(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    while True:
        nodes, degree = CLASSES * int(between(1000, 200_000) / CLASSES), round(between(3, 100))
        if nodes * degree <= most_entries:
            model = MODELS[number % len(MODELS)]
            return Case(
                nodes, degree, number % 2 == 0, between(0.01, 0.6), model, between(0.4, 1.6)
            )


def write_graph(path: Path, case: Case, random: np.random.Generator) -> None:
    """Half of the edges lead to a node's own class, or if not `alike` to its partner class."""
    n = case.nodes
    labels = np.arange(n) % CLASSES
    source = random.integers(n, size=n * case.degree // 2)
    wanted = labels[source] if case.alike else labels[source] ^ 1
    planted = random.integers(n // CLASSES, size=len(source)) * CLASSES + wanted
    target = np.where(random.random(len(source)) < 0.5, planted, random.permutation(source))
    # More neighbours average more noise away, so this keeps the task about equally hard.
    features = np.eye(CLASSES, 8)[labels] + case.degree**0.5 * case.noise * random.normal(
        size=(n, 8)
    )
    place = random.random(n)
    np.savez(
        path,
        edge_index=np.array([source, target]),
        x=features.astype("f4"),
        y=labels,
        train_mask=place < case.labelled,
        val_mask=(place >= 0.6) & (place < 0.8),
        test_mask=place >= 0.8,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fit", type=Path)
    parser.add_argument("--cases", type=int, default=40)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--most-entries", type=int, default=20_000_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    def fit(path: Path, case: Case, *flags: str) -> Any:
        command = [options.fit.resolve(), "--graph", path, "--undirected", "--model", case.model]
        command += ["--json", *flags]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    print("nodes degree neighbours labelled model | growing full | gap error time_ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.npz"
        for number in range(options.cases):
            random = np.random.default_rng([options.seed, number])
            case = draw_case(random, number, options.most_entries)
            write_graph(path, case, random)
            outcome = "it starts at full size, and so is full"
            if fit(path, case, "--epochs", "1")["grew"]:
                runs = ["--runs", str(options.runs)]
                grown, full = fit(path, case, *runs), fit(path, case, *runs, "--training", "full")
                error = np.hypot(grown["deviation"], full["deviation"]) / options.runs**0.5
                outcome = (
                    f"{grown['score']:.3f} {full['score']:.3f} | {grown['score'] - full['score']:+.3f}"
                    f" {error:.3f} {grown['seconds'] / full['seconds']:.2f}"
                )
            print(
                f"{case.nodes:6} {case.degree:3} {'alike' if case.alike else 'unlike':6}"
                f" {case.labelled:4.0%} {case.model:6} | {outcome}",
                flush=True,
            )


if __name__ == "__main__":
    main()
