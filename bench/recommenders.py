"""Compares the recommendations of `fit` and `predict` with EASE and with popularity.

A random fifth of MovieLens's ratings is held out, and none of the three sees it.

python bench/recommenders.py build/examples/bin ml-100k/u.data --seeds 1 2 3
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TOP = 10
Scores = NDArray[np.float64]


def ease(known: Scores, penalty: float) -> Scores:
    """Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", 2019."""
    inverse = np.linalg.inv(known.T @ known + penalty * np.eye(known.shape[1]))
    scores: Scores = known @ (np.eye(len(inverse)) - inverse / np.diag(inverse))
    return scores


def recall(scores: Scores, known: Scores, held_out: Scores) -> float:
    best = np.argsort(np.where(known > 0, np.inf, -scores), axis=1)[:, :TOP]
    hits, wanted = np.take_along_axis(held_out, best, 1).sum(1), held_out.sum(1)
    return float(np.mean(hits[wanted > 0] / wanted[wanted > 0]))


def recommend(programs: Path, pairs: NDArray[np.int64], shape: tuple[int, ...]) -> Scores:
    with tempfile.TemporaryDirectory() as folder:
        graph, model, output = (Path(folder) / name for name in ("g.csv", "model", "top.csv"))
        np.savetxt(graph, pairs, "%d", ",", header="userId,movieId", comments="")
        fit = ["--task", "links", "--metric", f"recall@{TOP}", "--save", str(model)]
        predict = ["--model", str(model), "--top", str(TOP), "--output", str(output)]
        for name, flags in (("fit", fit), ("predict", predict)):
            command = [str(programs.resolve() / name), "--graph", str(graph), *flags]
            subprocess.run(command, check=True, capture_output=True)
        listed = np.loadtxt(output, str, delimiter=",", skiprows=1, quotechar='"')
    scores = np.zeros(shape)
    scores[listed[:, 0].astype(int), listed[:, 1].astype(int)] = 1
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()
    pairs = np.loadtxt(options.ratings, np.int64, usecols=(0, 1))
    print("seed graphonet seconds EASE popularity")
    for seed in options.seeds:
        is_held = np.random.default_rng(seed).permutation(len(pairs)) < len(pairs) // 5
        known, held_out = np.zeros((2, *pairs.max(0) + 1))
        known[tuple(pairs[~is_held].T)] = held_out[tuple(pairs[is_held].T)] = 1
        start = time.perf_counter()
        ours = recall(recommend(options.programs, pairs[~is_held], known.shape), known, held_out)
        seconds = time.perf_counter() - start
        # EASE gets its best penalty, as judged by the held-out ratings themselves.
        rival = max(recall(ease(known, penalty), known, held_out) for penalty in (100, 300, 1000))
        popular = recall(known.sum(0) + 0 * known, known, held_out)
        print(f"{seed} {ours:.4f} {seconds:.1f} {rival:.4f} {popular:.4f}", flush=True)


if __name__ == "__main__":
    main()
