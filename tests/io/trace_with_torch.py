"""Traces each class of PyTorch Geometric on one graph, and compares `predict` with it on another.

    python tests/io/trace_with_torch.py PATH/TO/predict [NAME ...]

The exit status is 1 if any is wrong. A refusal is not wrong.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("examples", "bench")]
import torch_catalogue
import torch_users_models
from graphonet_torch import ExportError, export_traced
from graphonet_torch.arguments import Call
from graphonet_torch.capture import named_results, working_copy

# The file holds floats, and both sides compute in doubles.
TOLERANCE = 1e-6
# For the tests that run without PyTorch, by the names of their files.
FIXTURES = {
    "solver": "solver",
    "molecules": "molecules",
    "PNAConv": "pna",
    "adj_t": "adj_t",
    "loops twice": "loops",
    "MetaLayer": "meta",
    "GATv2Conv": "gat",
    "equivariant": "equivariant",
    "in place": "in_place",
    "chosen nodes": "picks",
}


def unsettle(model):
    """Moves biases, scales and running statistics away from 0 and 1, where faults hide."""
    with torch.no_grad():
        for key, tensor in model.state_dict().items():
            if tensor.is_floating_point() and not torch.nn.parameter.is_lazy(tensor):
                tensor += 0.2 * (torch.rand_like(tensor) - (0 if "var" in key else 0.5))


def arrays_of(call):
    arrays = {}

    def note(name, x, _):
        if isinstance(x, torch.Tensor) and x.layout != torch.strided:
            x = x.to_sparse_coo().coalesce()
            arrays[f"{name}.values"], x = x.values(), x.indices().flip(0)
        arrays[name] = x

    call.replaced(note)
    return arrays


def in_doubles(_, x, __):
    return x.double() if isinstance(x, torch.Tensor) and x.is_floating_point() else x


def difference(predict, model, example, other, folder):
    """The largest, as a share of the largest output."""
    path = folder / "model.safetensors"
    check = export_traced(model, example, path)
    call = Call(model, other)
    arrays = arrays_of(call)
    with np.load(check) as checked:  # An input of a fixed shape is one row.
        rows = [k for k in checked if k in arrays and checked[k].ndim > np.ndim(arrays[k])]
    np.savez(folder / "inputs.npz", **arrays | {k: arrays[k][None] for k in rows})
    files = ["--model", path, "--check", check, "--inputs", folder / "inputs.npz"]
    command = [predict, *files, "--output", folder / "y.npy", "--float64"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            results = named_results(working_copy(model).double()(*call.replaced(in_doubles)))
    finally:
        torch.set_default_dtype(torch.float32)
    worst = 0
    for name, tensor in results.items():
        y = np.load(folder / ("y.npy" if name == "output" else f"y.{name}.npy")).ravel()
        expected = tensor.double().numpy().ravel()
        assert y.shape == expected.shape, f"{y.shape} against {expected.shape}"
        worst = max(worst, np.abs(y - expected).max() / np.abs(expected).max())
    assert worst <= TOLERANCE, f"it differs by {worst}"
    return worst


def record(model, example, path):
    export_traced(model, example, path)
    if path.stem == "molecules":
        save_file(model.state_dict(), path.with_suffix(".state.safetensors"))


def verdict(predict, make, folder, fixture=None):
    graphs = torch_catalogue.graph(24, 70, 3, seed=1), torch_catalogue.graph(350, 900, 7, seed=2)
    torch.manual_seed(0)
    try:
        model = make()
        prepare = getattr(model, "prepare", lambda g: tuple(g[name] for name in model.names))
        example, other = map(prepare, graphs)
        model.eval()(*prepare(torch_catalogue.graph(24, 70, 3, seed=1)))
    except (ImportError, KeyError, ValueError, RuntimeError, TypeError) as error:
        return "not run", f"{type(error).__name__}: {error}"
    unsettle(model)
    if fixture:
        record(model, example, fixture)
    try:
        return "agrees", f"{difference(predict, model, example, other, folder):.1e}"
    except ExportError as error:
        return "refused", str(error)
    except AssertionError as error:
        return "WRONG", str(error)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predict")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--fixtures", type=Path, help="also write those that are missing here")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    counts, faults = Counter(), 0
    with tempfile.TemporaryDirectory() as folder:
        for group, name, forms in (*torch_catalogue.cases(), *torch_users_models.cases()):
            if given.names and name not in given.names and group not in given.names:
                continue
            verdicts = [verdict(given.predict, make, Path(folder)) for make in forms]
            if given.fixtures and name in FIXTURES:
                path = given.fixtures / f"{FIXTURES[name]}.safetensors"
                verdict(given.predict, forms[0], Path(folder), None if path.exists() else path)
            counts[group, verdicts[0][0]] += 1
            for word, detail in verdicts:
                print(f"{name}: {word}: {detail}", flush=True)
                due = {"usual code": "agrees", "models": "agrees", "must be refused": "refused"}
                faults += word == "WRONG" or word != due.get(group, word)
    for (group, word), count in sorted(counts.items()):
        print(f"{group}: {count} {word}")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
