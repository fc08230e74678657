"""Times four models as `export_traced` imports them, against their twins that are built by hand."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from peer_message_passing import MeshNetwork, MoleculeNetwork, TrackNetwork
from peer_solver import Solver

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from export_torch import export_traced


def export_all(folder: Path) -> list[str]:
    ends, normal = torch.randint(9, (2, 20)), torch.randn
    batch = torch.arange(9) // 3
    models = {
        "track_inference": (TrackNetwork(), (normal(9, 3), ends, normal(20, 4))),
        "mesh_step": (MeshNetwork(False), (normal(9, 64), ends, normal(20, 64))),
        "molecule_step": (MoleculeNetwork(), (normal(9, 9), ends, normal(20, 3), batch, 3)),
        "solver_inference": (
            Solver(5, 19, 64),
            (normal(9, 5), ends, normal(20, 1), normal(12, 19)),
        ),
    }
    for name, (model, arguments) in models.items():
        export_traced(model, arguments, folder / f"{name}.safetensors")
    return list(models)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchmarks", default=Path(__file__).with_name("run.sh"))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        names = export_all(Path(folder))
        flags = {"filter": "|".join(names), "repetitions": 15, "enable_random_interleaving": "true"}
        command = [given.benchmarks, "--benchmark_format=json"]
        command += [f"--benchmark_{flag}={value}" for flag, value in flags.items()]
        report = subprocess.check_output(command, env=os.environ | {"GRAPHONET_TRACED": folder})
    runs = {run["name"]: run.get("real_time") for run in json.loads(report)["benchmarks"]}
    for name in names:
        times = [ms for run, ms in sorted(runs.items()) if name in run and run.endswith("_median")]
        if times:
            print(
                f"{name}: by hand {times[0]:.4g} ms, traced {times[1]:.4g} ms, {times[1] / times[0]:.2f}"
            )


if __name__ == "__main__":
    main()
