"""Checks that includes point down the library's folders, and that the umbrella needs only Eigen."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Each folder may include these, and whatever they may.
BELOW = {
    "core": [],
    "graph": ["core"],
    "shift": ["graph"],
    "graphon": ["shift"],
    "program": ["core"],
    "cpu": ["program", "shift"],
    "ops": ["program"],
    "nn": ["ops", "cpu"],
    "train": ["nn", "graphon"],
    "analysis": ["train"],
    "data": ["graph"],
    "io": ["train", "data"],
    "tasks": ["io"],
    "c": ["tasks"],
    "mpi": ["tasks"],
}
# The folders that may use each dependency besides Eigen.
USERS = {"nlohmann/": "io", "zip.h": "data", "zlib.h": "data", "mpi.h": "mpi"}
UMBRELLA = "graphonet/graphonet.hpp"
NOT_IN_UMBRELLA = re.compile(r"Spectra/|nlohmann/|zip\.h|mpi\.h|Eigen/(?!Core$|SparseCore$)")


# Programs that only run a model include one of these.
EMBEDDED = ("graphonet/io/traced_model.hpp", "graphonet/c/implementation.hpp")
NOT_IN_EMBEDDED = re.compile(r"zip\.h|graphonet/data/detail/text/table")


def reachable(start: str, edges: Mapping[str, Sequence[str]]) -> set[str]:
    seen = {start}
    waiting = [start]
    while waiting:
        new = set(edges.get(waiting.pop(), [])) - seen
        seen |= new
        waiting += new
    return seen


def folder_of(header: str) -> str:
    """The folder of graphonet/FOLDER/..., or of the header graphonet/FOLDER.hpp that gathers it."""
    return header.split("/")[1].removesuffix(".hpp")


def faults(includes: Mapping[str, Sequence[str]]) -> Iterator[str]:
    in_umbrella = reachable(UMBRELLA, includes)
    for header, names in includes.items():
        folder = folder_of(header)
        ordered = folder in BELOW or header.count("/") > 1
        for name in names:
            if name.startswith("graphonet/") and ordered:
                if folder_of(name) not in reachable(folder, BELOW):
                    yield f"{header} may not include {name}"
            elif any(name.startswith(start) and folder != user for start, user in USERS.items()):
                yield f"{header} may not depend on {name}"
            elif header in in_umbrella and NOT_IN_UMBRELLA.match(name):
                yield f"{header} brings {name} into {UMBRELLA}"
    for header in EMBEDDED:
        for name in filter(NOT_IN_EMBEDDED.match, sorted(reachable(header, includes))):
            yield f"{header} may not bring {name}"


def read_includes() -> dict[str, list[str]]:
    """What each of the library's headers names in its #include lines."""
    root = ROOT / "include"
    return {
        path.relative_to(root).as_posix(): re.findall(
            r'^#\s*include\s*[<"](.*?)[>"]', path.read_text(encoding="utf-8"), re.MULTILINE
        )
        for path in sorted(root.rglob("*.hpp"))
    }


def main() -> int:
    includes = read_includes()
    found = list(faults(includes))
    print("\n".join(found) or f"The includes of {len(includes)} headers are in order.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
