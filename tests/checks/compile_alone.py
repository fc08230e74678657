"""compile_alone.py FOLDER CLANG FLAG...

Compiles each header on its own, and the code of each page.

A few headers are precompiled, and each other starts from the largest of them that it includes.
That hides no missing include, and spares parsing Eigen and much of the library anew.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from include_order import ROOT, UMBRELLA, reachable, read_includes
from page_code import source_of

PRECOMPILED = [UMBRELLA] + [
    f"graphonet/{name}.hpp"
    for name in (
        "core/error",
        "core/types",
        "graph/detail/csr",
        "graph/graph",
        "shift/any_shift",
        "graphon/quadrature",
        "program/detail/operations/table",
        "cpu/detail/call",
        "nn/builder",
        "nn/workspace",
        "analysis/detail/jsr/family",
        "data/detail/text/table",
        "data/dataset",
        "io/detail/json",
        "io/detail/model_files/layer_table",
        "tasks/fitted_model",
    )
]
PAGE_STARTS = ["graphonet/tasks.hpp", "graphonet/io.hpp", UMBRELLA]
PRECOMPILE_FLAGS = ["-xc++-header", "-fpch-instantiate-templates", "-Werror"]
HEADER_FLAGS = ["-fsyntax-only", "-Werror"]
PAGE_FLAGS = ["-fsyntax-only", "-w"]  # A page shows results that it does not go on to use.
# Users of the library need not instantiate its bodies once more, which the tests do.
USER_FLAGS = [f"-DGRAPHONET_COMPILED{suffix}" for suffix in ("", "_FLOAT", "_DOUBLE")]


def compile_after(base: Future[Path] | None, command: Sequence[object], output: Path) -> Path:
    start = ["-include-pch", base.result()] if base else []
    subprocess.run([str(word) for word in (*command, *start)], check=True)
    return output


def main() -> None:
    folder, compiler = Path(sys.argv[1]), sys.argv[2:]
    folder.mkdir(parents=True, exist_ok=True)
    includes = read_includes()
    brought = {header: reachable(header, includes) for header in includes}
    jobs: dict[str, Future[Path]] = {}

    def submit(name: str, code: str, base: str | None, flags: Sequence[str]) -> None:
        source = folder / f"{name.replace('/', '-')}.cpp"
        source.write_text(code, encoding="utf-8")
        output = source.with_suffix(".out")
        command = [*compiler, *flags, source, "-o", output]
        jobs[name] = pool.submit(compile_after, jobs[base] if base else None, command, output)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for header in PRECOMPILED:
            submit(header, f"#include <{header}>\n", None, PRECOMPILE_FLAGS)
        for start in PAGE_STARTS:
            code = f"#include <{UMBRELLA}>\n#include <{start}>\n"
            submit(f"user {start}", code, None, PRECOMPILE_FLAGS + USER_FLAGS)
        for header in sorted(includes.keys() - PRECOMPILED):
            bases = brought[header].intersection(PRECOMPILED)
            base = max(sorted(bases), key=lambda name: len(brought[name]), default=None)
            submit(header, f"#include <{header}>\n", base, HEADER_FLAGS)
        pages = [page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if source_of(page)]
        for page in pages:
            code = source_of(page)
            start = next(start for start in PAGE_STARTS if f"<{start}>" in code)
            submit(page.name, code, f"user {start}", PAGE_FLAGS + USER_FLAGS)
    failed = [name for name, job in jobs.items() if job.exception()]
    if failed:
        sys.exit(f"These do not compile, or include one that does not: {', '.join(failed)}")
    print(f"{len(includes)} headers and {len(pages)} pages compile.")


if __name__ == "__main__":
    main()
