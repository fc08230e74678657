"""Random search on the whole graph, over the ranges of `fit --search`, as a rival to that.

python bench/random_search.py build/examples/bin/fit 60 --graph squirrel_filtered.npz --seed 1

Like `fit --search`, it starts with the default model. Each candidate trains until it stops by itself
or the seconds are spent, and the best on the validation rows wins. Only training is on the clock.
Further flags go to `fit`.
"""

import argparse
import json
import random
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

RANGES: dict[str, Sequence[Any]] = {
    "model": ["filter", "gcn", "sage", "gat", "gcnii", "gin"],
    "layers": [1, 2, 3, 4, 6, 8, 12, 16, 24],
    "width": [16, 32, 64, 128, 256, 512],
    "dropout": [0, 0.1, 0.2, 0.3, 0.5, 0.7],
    "input-dropout": [0, 0.2, 0.5, 0.7],
    "norm": ["none", "batch", "layer"],
    "learning-rate": [0.001, 0.002, 0.005, 0.01, 0.03],
    "weight-decay": [0, 5e-5, 5e-4, 2e-3, 5e-3, 0.015],
}


def draw_flags(draws: random.Random) -> list[str]:
    settings = {name: draws.choice(values) for name, values in RANGES.items()}
    if settings["model"] == "gin" or (settings["layers"] > 4 and settings["model"] != "gcnii"):
        settings["norm"] = "batch"  # As in the search.
    flags = [f"--{name}={value}" for name, value in settings.items()]
    return flags + ["--residual"] * draws.randrange(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fit", type=Path)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--seed", type=int, default=1)
    options, others = parser.parse_known_args()
    draws = random.Random(options.seed)
    trials: list[Any] = []
    left = options.seconds
    flags: list[str] = []
    while left > 0.02 * options.seconds:
        # A search of one trial is a run that ends on time. The limit of 6 GB makes one that would
        # exhaust the machine fail, which costs the rival nothing.
        command = ["prlimit", "--as=6000000000", options.fit.resolve(), *others, *flags]
        command += [f"--seed={options.seed}", "--training=full", "--json"]
        command += [f"--search={left}", "--search-trials=1"]
        done = subprocess.run(command, check=not trials, capture_output=True)
        if done.returncode == 0:
            trials.append(json.loads(done.stdout))
            is_cut = trials[-1]["search"]["ends"]["out of time"] > 0
            left = 0 if is_cut else left - trials[-1]["seconds"]
        flags = draw_flags(draws)
    sign = -1 if trials[0]["metric"] in ("rmse", "mae") else 1
    best = max(trials, key=lambda trial: float(sign * trial["validation"]))
    found = {name: best[name] for name in ("score", "validation", "recipe")}
    print(json.dumps({"trials": len(trials), **found}))


if __name__ == "__main__":
    main()
