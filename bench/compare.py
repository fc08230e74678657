"""Runs the benchmarks beside PyTorch, PyTorch Geometric, ONNX Runtime and igraph, with the ratios.

Run it with a Python that has those four, and ASE. GRAPHONET_DATA names the folder of the data sets,
which the jobs, the workloads on molecules and the steps on real graphs need.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

BENCH = Path(__file__).resolve().parent
MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}
HEADLINES = (
    "sparse_shift", "sparse_step", "dense_shift", "dense_step",
    "sample_dense", "sample_sparse", "attention_step", "control_tick",
    "track_inference", "mesh_step", "molecule_step", "force_call", "force_step",
    "cora_step", "tolokers_step", "computers_step", "power_law_step",
)  # fmt: skip
# The best validation score that any training of a two-layer `sage` has reached.
BEST_SCORES = {"wordnet": 0.938, "million": 0.913}
SPARSE_PEERS = ("dgl", "graphblas")
SWEEP = "^(sparse/|dense/shift_(float|double))"
# PyTorch allocates every result anew, and by default pays page faults for each large one. Both
# sides therefore run with an allocator that keeps its memory, on huge pages.
KEEP_MEMORY = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"
)


def run(*command: object, tuned: bool = True) -> tuple[Any, float]:
    """The JSON that a command prints, and its peak resident memory in MB."""
    environment = dict(os.environ, GLIBC_TUNABLES=KEEP_MEMORY) if tuned else None
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return json.loads(output), usage.ru_maxrss * 1024 / 1e6


def ours(program: Path, pattern: str, seconds: float, tuned: bool = True) -> dict[str, float]:
    """The median of three repetitions of each benchmark, in milliseconds."""
    report, _ = run(
        program,
        f"--benchmark_filter={pattern}",
        f"--benchmark_min_time={seconds}",
        "--benchmark_repetitions=3",
        "--benchmark_format=json",
        tuned=tuned,
    )
    return {
        re.sub("/(real|manual)_time$", "", row["run_name"]): row["real_time"]
        * MILLISECONDS[row["time_unit"]]
        for row in report["benchmarks"]
        if row.get("aggregate_name") == "median"
    }


def own_memory(program: Path, pattern: str) -> float:
    """Of one repetition, as for the peer: each further one leaves freed blocks in the heap."""
    flags = (
        f"--benchmark_filter={pattern}",
        "--benchmark_min_time=1e-9",
        "--benchmark_format=json",
    )
    return run(program, *flags, tuned=False)[1]


def peer(*arguments: str, tuned: bool = True) -> tuple[dict[str, dict[str, float]], float]:
    return run(sys.executable, BENCH / "peer.py", *arguments, tuned=tuned)


def row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


COMPARED = ("graphonet, ms", "Peer, ms", "Its fastest form", "Ratio", "By round")


def compared(name: str, turns: list[tuple[dict[str, float], float]]) -> list[str]:
    """From each round's forms of the peer and our time: the medians over the rounds."""
    best = {form: median(forms[form] for forms, _ in turns) for form in turns[-1][0]}
    form = min(best, key=lambda key: best[key])
    own = median(own for _, own in turns)
    by_round = ", ".join(f"{min(forms.values()) / own:.1f}" for forms, own in turns)
    ratio = f"{best[form] / own:.1f}×"
    return [f"`{name}`", f"{own:.4g}", f"{best[form]:.4g}", form, ratio, by_round]


def headlines(program: Path, names: list[str], arguments: argparse.Namespace) -> None:
    memories = ["graphonet, MB", "Peer, MB"] if arguments.memory else []
    heading("Workload", *COMPARED, *memories)
    imports = peer("headline/control_tick", "--form", "none", tuned=False)[1] if memories else 0
    for short in names:
        name = f"headline/{short}"
        turns: list[tuple[dict[str, float], float]] = []
        for _ in range(arguments.rounds):
            # A form that took over twice as long as another in the first round is not run again.
            first = turns[0][0] if turns else {}
            fast = [form for form, took in first.items() if took <= 2 * min(first.values())]
            forms = peer(name, *(["--form", *fast] if fast else []))[0][name]
            if short == "sparse_shift" and arguments.sparse_peers:
                forms |= run(arguments.sparse_peers, BENCH / "peer_sparse.py")[0]
            turns.append((forms, ours(program, f"^{name}", 0.3)[name]))
        cells = compared(short, turns)
        if memories:
            # A process that has run every form holds the peak of the worst, and more if tuned.
            in_torch = {
                form: took for form, took in turns[0][0].items() if form not in SPARSE_PEERS
            }
            form = min(in_torch, key=lambda key: in_torch[key])
            cells += [
                f"{own_memory(program, f'^{name}'):.0f}",
                f"{peer(name, '--form', form, tuned=False)[1] - imports:.0f}",
            ]
        row(*cells)


def sweep(program: Path, rounds: int) -> None:
    turns = []
    for _ in range(rounds):
        own = ours(program, SWEEP, 0.05)
        turns.append((peer(*own)[0], own))
    heading("Case", *COMPARED)
    for name in turns[0][1]:
        row(*compared(name, [(forms[name], own[name]) for forms, own in turns]))


def scaling(program: Path) -> None:
    heading("Nodes", "`sparse_step`, ms", "Peak memory, MB")
    for nodes in (16_934, 169_343, 1_693_430):
        pattern = f"^scaling/sparse_step/{nodes}/"
        own, memory = ours(program, pattern, 0.1, tuned=False), own_memory(program, pattern)
        row(f"{nodes:,}", f"{own[f'scaling/sparse_step/{nodes}']:.4g}", f"{memory:.0f}")


def timed_example(folder: Path | None, name: str, *arguments: object) -> tuple[Any, float]:
    """From the start of the process to its end."""
    if folder is None:
        subprocess.run(
            [BENCH.parent / "examples/run.sh", name, "--help"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
    start = time.perf_counter()
    report = run((folder or BENCH.parent / "build/examples/bin") / name, *arguments, "--json")[0]
    return report, time.perf_counter() - start


def jobs(folder: Path | None) -> None:
    data = Path(os.environ["GRAPHONET_DATA"])
    heading("Job", "graphonet, s", "Score", "Peer, s", "Score", "Ratio")

    def compare(title: str, seconds: float, score: float, *job: object) -> None:
        other = run(sys.executable, BENCH / "peer_jobs.py", *job)[0]
        ratio = f"{other['seconds'] / seconds:.1f}×"
        if job[0] == "tolokers" and other["score"] < score:
            ratio = f"over {ratio}: the peer did not reach the score"
        row(
            title,
            f"{seconds:.2f}",
            f"{score:.3f}",
            f"{other['seconds']:.2f}",
            f"{other['score']:.3f}",
            ratio,
        )

    report, seconds = timed_example(
        folder, "classify", "--graph", data / "cora.npz", "--model", "gcn", "--runs", 1
    )
    compare("GCN on Cora", seconds, report["accuracy"], "cora")
    report, seconds = timed_example(
        folder,
        "grow",
        "--graph",
        data / "tolokers.npz",
        "--only",
        "growing",
        "--schedule",
        "geometric",
    )
    score = report["growing"]["score"]
    compare("`grow` on Tolokers", seconds, score, "tolokers", score)


def time_to_score(built: Path | None, sampling_peer: Path) -> None:
    folder = BENCH.parent / "build/bench"
    if not built:
        subprocess.run(
            ["cmake", "--build", folder, "--target", "time_to_score"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
    heading("Graph", "Target", "graphonet, s", "Peer, s", "Its fastest form", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        million = Path(scratch) / "million.npz"
        # Of more validation nodes `fit` would score a sample, and so not the same as the peer.
        flags = ["1000000", "--hubs", "--validation=9000"]
        subprocess.run([sys.executable, BENCH / "large_graph.py", million, *flags], check=True)
        for graph in (Path(os.environ["GRAPHONET_DATA"]) / "wordnet.npz", million):
            target = round(BEST_SCORES[graph.stem] - 0.005, 4)
            runs = run((built or folder / "bin") / "time_to_score", graph, target)[0]
            own = median(x["seconds"] if "arrived" in x else math.inf for x in runs)
            model = [
                f"--{key.replace('_', '-')}={runs[0][key]}" for key in ("dropout", "weight_decay")
            ]
            other = run(sampling_peer, BENCH / "peer_training.py", graph, target, *model)[0]
            over = "" if other["arrived"] else "over "
            seconds = other["seconds"]
            row(
                graph.stem,
                target,
                f"{own:.1f}",
                f"{over}{seconds:.1f}",
                other["form"],
                f"{over}{seconds / own:.1f}×",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ("headline", "sweep", "scaling", "jobs", "time_to_score", *HEADLINES)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"by default headline; or {', '.join(parts[1:])}"
    )
    parser.add_argument(
        "--rounds", type=int, choices=range(1, 10), default=1, help="turns in headline and sweep"
    )
    parser.add_argument(
        "--memory", action="store_true", help="add each side's peak memory to the headlines"
    )
    parser.add_argument(
        "--built", type=Path, help="a folder with benchmarks, classify and grow built your own way"
    )
    parser.add_argument(
        "--sparse-peers", type=Path, metavar="PYTHON", help="one with DGL and GraphBLAS"
    )
    parser.add_argument(
        "--sampling-peer",
        type=Path,
        metavar="PYTHON",
        default=Path(sys.executable),
        help="one with pyg-lib",
    )
    arguments = parser.parse_args()
    print("Threads:", os.environ.setdefault("OMP_NUM_THREADS", "2"))
    asked = arguments.parts or ["headline"]
    if unknown := set(asked) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if {"jobs", "time_to_score"} & set(asked) and "GRAPHONET_DATA" not in os.environ:
        parser.error("jobs and time_to_score need GRAPHONET_DATA")
    program = (
        arguments.built / "benchmarks"
        if arguments.built
        else BENCH.parent / "build/bench/bin/benchmarks"
    )
    if not arguments.built:
        subprocess.run(
            [BENCH / "run.sh", "--benchmark_list_tests"], check=True, stdout=subprocess.DEVNULL
        )
    if names := [name for name in HEADLINES if name in asked or "headline" in asked]:
        headlines(program, names, arguments)
    if "sweep" in asked:
        sweep(program, arguments.rounds)
    if "scaling" in asked:
        scaling(program)
    if "jobs" in asked:
        jobs(arguments.built)
    if "time_to_score" in asked:
        time_to_score(arguments.built, arguments.sampling_peer)


if __name__ == "__main__":
    main()
