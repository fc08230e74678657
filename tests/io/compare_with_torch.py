"""Compares the program `predict` with PyTorch Geometric on random models and graphs.

python tests/io/compare_with_torch.py build/bin/predict [--models 1000] [--seed 0]
python tests/io/compare_with_torch.py --fixture tests/io/models
"""

import argparse
import itertools
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from random_torch_models import OPTIONS, random_graph, random_model
from safetensors.torch import save_file

TOLERANCE = 1e-5


def write_case(stem, model, graph, weights):
    """Writes the model, its layer list, the graph and the expected output, which it returns."""
    x, edges, edge_weight = graph
    state = {key: value.to(weights).clone() for key, value in model.state_dict().items()}
    save_file(state, f"{stem}.safetensors")
    lines = ",\n".join(json.dumps(entry) for entry in model.entries)
    Path(f"{stem}.json").write_text(f'{{"layers": [\n{lines}\n]}}\n')
    arrays = {"x": x.numpy(), "edge_index": edges.numpy()}
    if edge_weight is not None:
        arrays["edge_weight"] = edge_weight.numpy()
    np.savez(f"{stem}.npz", **arrays)
    with torch.no_grad():
        expected = model(*graph).numpy()
    np.save(f"{stem}.npy", expected)
    return expected


def run_case(predict, stem, seed):
    """The largest error over the largest expected value, or None if there is nothing to expect."""
    from export_torch import export

    draw = random.Random(seed)
    torch.manual_seed(seed)
    kinds = list(OPTIONS)
    odds = [3 if kind.__module__.startswith("torch_geometric.nn.conv") else 1 for kind in kinds]
    weights = draw.choice([torch.float32, torch.float64, torch.float16, torch.bfloat16])
    width = draw.randint(1, 12)
    model = random_model(draw.choices(kinds, odds, k=draw.randint(1, 7)), width, draw, weights)
    graph = random_graph(width, draw, weighted=draw.random() < 0.7)
    is_plain = not any("x_0" in entry or "lambda_max" in entry for entry in model.entries)
    if is_plain and draw.random() < 0.3:
        passes_weights = graph[2] is not None and draw.random() < 0.7
        write_case(stem, model, graph, weights)
        for step in model.steps:
            step._cached_edge_index = None
        with torch.no_grad():
            expected = model(*graph[:2], graph[2] if passes_weights else None).numpy()
        export(model.to(weights), model.steps, stem, edge_weights=passes_weights)
    else:
        expected = write_case(stem, model, graph, weights)
    if not np.isfinite(expected).all():
        return None  # ChebConv without normalization divides 0 by 0 on a graph with no edges.
    command = [predict, "--model", f"{stem}.safetensors", "--layers", f"{stem}.json"]
    command += ["--graph", f"{stem}.npz", "--output", f"{stem}.out.npy"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stderr, end="")
        return np.inf
    actual = np.load(f"{stem}.out.npy")
    if actual.shape != expected.shape:
        return np.inf
    # A norm of equal numbers is 0 but for rounding, and has no relative error.
    return np.abs(actual - expected).max() / max(np.abs(expected).max(), 1e-3)


def shows_every_tensor(model, graph):
    """Whether the output would reveal any one tensor being read backwards."""
    expected = model(*graph)
    for parameter in model.parameters():
        kept = parameter.clone()
        parameter.copy_(kept.flatten().flip(0).view_as(kept))
        change = (model(*graph) - expected).abs().max() / max(1, expected.abs().max())
        parameter.copy_(kept)
        if change < 1e-3:
            return False
    return True


@torch.no_grad()
def write_fixture(folder):
    """One small model with every class, for the tests that run without PyTorch."""
    for seed in itertools.count():
        draw = random.Random(seed)
        torch.manual_seed(seed)
        model = random_model(draw.sample(list(OPTIONS), len(OPTIONS)), 3, draw)
        graph = random_graph(3, draw, weighted=True)
        blends = all(entry.get("alpha") not in (0, 1) for entry in model.entries)
        if blends and graph[1].size(1) > 2 * len(graph[0]) and shows_every_tensor(model, graph):
            write_case(folder / "torch", model, graph, torch.float32)
            return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predict", nargs="?")
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fixture", type=Path)
    arguments = parser.parse_args()
    if arguments.fixture:
        write_fixture(arguments.fixture)
        return 0
    sys.path.append(str(Path(__file__).parents[2] / "examples"))
    errors = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.seed, arguments.seed + arguments.models):
            error = run_case(arguments.predict, f"{folder}/case", seed)
            if error is None:
                continue
            errors.append(error)
            if not error <= TOLERANCE:
                layers = json.loads(Path(f"{folder}/case.json").read_text())
                print(f"seed {seed}: error {error:.1e} for {layers}")
    failed = sum(not error <= TOLERANCE for error in errors)
    print(f"PyTorch Geometric gave NaN for {arguments.models - len(errors)} models")
    print(f"{len(errors)} models, {failed} failed; the largest relative error is {max(errors):.1e}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
