"""Traces models on one graph, and compares graphonet with PyTorch on another.

    python tests/exporter/trace_with_torch.py PATH/TO/run_traced [NAME OR GROUP ...]

It compares the outputs, the inputs' gradients and a step of training, and tries the check file with
other weights. The exit status is 1 if any is wrong, or if a refusal was not due.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("examples", "bench")]
import torch_catalogue
import torch_pitfalls
import torch_random_models
import torch_users_models
from graphonet_torch import ExportError, export_traced
from graphonet_torch.arguments import Call
from graphonet_torch.reference import named_results
from graphonet_torch.state import in_modes_of, working_copy

# The file holds floats, and both sides compute in doubles.
TOLERANCE = 1e-6
SOURCES = (torch_catalogue, torch_users_models, torch_pitfalls, torch_random_models)
CASES = [case for source in SOURCES for case in source.cases()]
ANY = {"agrees", "inference alone", "refused"}
DUE = {"may be refused": ANY, "random": ANY, "must be refused": {"refused"}}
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
    "forces": "forces",
    "channels before nodes": "signals",
    "an assertion": "assertion",
    "Unix times": "times",
    "if self.training": "inference",
    "LightGCN": "light_gcn",
}


def unsettle(model):
    """Moves biases, scales and running statistics away from 0 and 1, where faults hide."""
    with torch.no_grad():
        for key, tensor in model.state_dict().items():
            if tensor.is_floating_point() and not torch.nn.parameter.is_lazy(tensor):
                tensor += 0.2 * (torch.rand_like(tensor) - (0 if "var" in key else 0.5))


def write_inputs(call, check, path):
    arrays = {}

    def note(name, x, _):
        if isinstance(x, torch.Tensor) and x.layout != torch.strided:
            x = x.to_sparse_coo().coalesce()
            arrays[f"{name}.values"], x = x.values(), x.indices().flip(0)
        arrays[name] = x

    call.replaced(note)
    with np.load(check) as checked:  # An input of a fixed shape is one row.
        rows = [k for k in checked if k in arrays and checked[k].ndim > np.ndim(arrays[k])]
    np.savez(path, **arrays | {k: arrays[k][None] for k in rows})


def run_in_doubles(model, call, training=False):
    """A copy of the model, its results, and its inputs of real numbers."""
    original, model, leaves = model, working_copy(model, training).double(), {}

    def entered(name, x, _):
        if not isinstance(x, torch.Tensor) or not x.is_floating_point():
            return x
        if x.layout != torch.strided:
            return x.double()
        leaves[name] = x.double().requires_grad_()
        return leaves[name].clone()

    torch.set_default_dtype(torch.float64)
    try:
        with in_modes_of(model, original):
            return model, named_results(model(*call.replaced(entered))), leaves
    finally:
        torch.set_default_dtype(torch.float32)


def require_close(what, found, expected, least=0.0, tolerance=TOLERANCE):
    """Where PyTorch gives NaN, any number will do."""
    found, expected = np.ravel(found), expected.detach().double().numpy().ravel()
    assert found.shape == expected.shape, f"{what} has {found.shape}, against {expected.shape}"
    differs = ~np.isnan(expected) & (found != expected)
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=least)
    gap = np.abs(found - expected)[differs].max(initial=0)
    assert gap <= tolerance * largest, f"{what} differs by {gap:.2g} of {largest:.2g}"


def compare_gradients(results, leaves, report, folder):
    y = results["output"]
    names = [name for name in leaves if report["gradients"].get(name) == ""]
    if y.requires_grad and names:
        found = torch.autograd.grad(y.sum(), [leaves[k] for k in names], allow_unused=True)
        for name, theirs in zip(names, found, strict=True):
            if theirs is not None:
                ours = np.load(folder / f"gradient {name}.npy")
                require_close(f"the gradient of {name}", ours, theirs, 1e-3, 10 * TOLERANCE)


def compare_step(model, call, folder):
    """Unless dropout makes it a matter of chance, in which case the exporter's own test must do."""
    before = torch.get_rng_state()
    stepped, results, _ = run_in_doubles(model, call, training=True)
    if not torch.equal(before, torch.get_rng_state()):
        return
    if results["output"].requires_grad:
        (results["output"].square().sum() / 2).backward()
    gradients = [x.grad for x in stepped.parameters() if x.grad is not None]
    largest = max(
        (float(g.nan_to_num(0, 0, 0).abs().max()) for g in gradients if g.numel()), default=0
    )
    for x in (x for x in stepped.parameters() if x.grad is not None):
        x.data -= x.grad
    found = load_file(folder / "state.safetensors")
    for key, x in (*stepped.named_parameters(), *stepped.named_buffers()):
        if x.is_floating_point() and key in stepped.state_dict():
            require_close(f"{key} after a step", found[key], x, 1e-3 * largest, 10 * TOLERANCE)


def compare(program, model, call, check):
    folder = check.parent
    write_inputs(call, check, folder / "inputs.npz")
    done = subprocess.run([program, folder], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert not report["check"], report["check"]
    assert not report["passes_other_weights"], "its check passes with other weights"
    if "was traced with" in report["predict"]:
        return "refused", report["predict"]
    assert not report["predict"], report["predict"]
    _, results, leaves = run_in_doubles(model, call)
    for name, y in results.items():
        require_close(name, np.load(folder / f"{name}.npy"), y)
    if results["output"].isnan().any():  # There is nothing to train on.
        return "agrees", ""
    for part in ("differentiate", "train"):
        assert not report[part] or "inference alone" in report[part], report[part]
    if not report["differentiate"]:
        compare_gradients(results, leaves, report, folder)
    if report["train"]:
        return "inference alone", report["train"]
    compare_step(model, call, folder)
    return "agrees", ""


def verdict(program, make, fixture=None):
    # The check file has repeated loops. PyTorch's gradient for their weights is no derivative.
    large = torch_catalogue.graph(350, 900, 7, seed=2, repeats_loops=False)
    graphs = torch_catalogue.graph(24, 70, 3, seed=1), large
    torch.manual_seed(0)
    try:
        model = make()
        prepare = getattr(model, "prepare", lambda g: tuple(g[name] for name in model.names))
        example, other = map(prepare, graphs)
        model.eval()(*prepare(torch_catalogue.graph(24, 70, 3, seed=1)))
    except (ImportError, KeyError, ValueError, RuntimeError, TypeError) as error:
        return "not run", f"{type(error).__name__}: {error}"
    unsettle(model)
    if fixture and not fixture.exists():
        export_traced(model, example, fixture)
        if fixture.stem == "molecules":
            save_file(model.state_dict(), fixture.with_suffix(".state.safetensors"))
    with tempfile.TemporaryDirectory() as folder:
        try:
            check = export_traced(model, example, Path(folder) / "model.safetensors")
            return compare(program, model, Call(model, other), check)
        except ExportError as error:
            is_clean = not any(Path(folder).iterdir()) and error.place and error.place.line
            return "refused" if is_clean else "WRONG", str(error)
        except AssertionError as error:
            return "WRONG", str(error)


def verdicts(given, number):
    _, name, forms = CASES[number]
    is_kept = given.fixtures and name in FIXTURES
    fixture = given.fixtures / f"{FIXTURES[name]}.safetensors" if is_kept else None
    start = time.process_time()
    found = [verdict(given.program, make, None if k else fixture) for k, make in enumerate(forms)]
    return found, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--fixtures", type=Path, help="also write those that are missing here")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    os.environ["OMP_NUM_THREADS"] = "1"
    chosen = [k for k, case in enumerate(CASES) if not given.names or {*case[:2]} & {*given.names}]
    counts, faults = Counter(), []
    with multiprocessing.get_context("fork").Pool() as pool:
        results = pool.imap(partial(verdicts, given), chosen)
        for number, (found, seconds) in zip(chosen, results, strict=True):
            group, name, _ = CASES[number]
            due = DUE.get(group, {torch_catalogue.NOT_IMPORTED.get(name, "agrees")})
            counts[group, found[0][0]] += 1
            for word, detail in found:
                print(f"{name} ({seconds:.1f} s): {word} {detail}", flush=True)
            if found[0][0] not in due or any(word == "WRONG" for word, _ in found):
                faults.append(name)
    for (group, word), count in sorted(counts.items()):
        print(f"{group}: {count} {word}")
    print(f"Not as due: {', '.join(faults) or 'none'}")
    return int(bool(faults) or not chosen)


if __name__ == "__main__":
    sys.exit(main())
