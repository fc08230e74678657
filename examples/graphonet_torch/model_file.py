"""Writes what was captured as one of graphonet's model files."""

import json
import math
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor

from .adjacency import is_sparse
from .arguments import NUMBERS, SIGNALS, Argument
from .capture import Capture
from .program import EDGES, GRAPHS, NODES, Domain, Node, needed_by
from .refusal import ExportError, Place

ROLES = ("input", "edge_features")  # Two inputs answer to these names too.


def _json(value: object) -> str:
    def domain(on: Domain) -> dict[str, Any]:
        return {key: field for key, field in asdict(on).items() if field not in ("", 0, "as_given")}

    return json.dumps(value, default=domain, separators=(",", ":"), allow_nan=False)


def _without_draws(operation: dict[str, Any]) -> dict[str, Any]:
    return {key: field for key, field in operation.items() if key not in ("center", "spread")}


class ModelFile:
    def __init__(self, name: str, captured: Capture, arguments: dict[str, Argument]) -> None:
        self.name, self.captured = name, captured
        self.operations: list[dict[str, Any]] = []
        self.places: list[Place] = []
        self.domains: list[Domain] = []
        # What the file is not fit for, and why.
        self.without_training: ExportError | None = None
        self.without_gradients = captured.findings.without_gradients
        self.needs_doubles = captured.findings.needs_doubles
        self.tensors: dict[str, Tensor] = {}
        self._numbers: dict[Node, int] = {}
        self._inner_names: dict[str, str] = {}
        self._widths: dict[str, int] = {}
        nodes = needed_by(captured.results.values())
        self._add_inputs(nodes)
        for node in nodes:
            if node not in self._numbers:
                self._add(node)
        for (
            weight
        ) in captured.state.values():  # So that the whole `state_dict` can be written back.
            if weight.node not in self._numbers and weight.tensor.numel():
                weight.trained = False
                self._add(weight.settle(nodes[0].program, 1))
        self.arguments = [entry for x in arguments.values() for entry in self._entries(x, nodes)]
        if any(x.is_batched for x in arguments.values()):
            self.arguments.append({"name": SIGNALS, "role": "signals"})
        self.results = {name: self._numbers[node] for name, node in captured.results.items()}
        self.inner = captured.inner
        self.weights = [w for key, w in captured.state.items() if key == w.key and w.node]
        self.numbers_in_a_row = 1 + sum(node.width for node in nodes if not node.is_fixed)
        stopped = [node.inputs[0].op for node in nodes if node.op == "detach"]
        self.differentiates_gradients = "gradient" not in stopped
        given = [x for x in arguments.values() if x.name in self._inner_names]
        self.real_inputs = [
            x.name for x in given if isinstance(x.given, Tensor) and x.given.is_floating_point()
        ]
        tensors = [*(w.tensor for w in self.weights), *(x.example for x in given)]
        self._was_in_doubles = any(x.dtype == torch.float64 for x in tensors)

    @property
    def dtype(self) -> torch.dtype:
        return torch.float64 if self._was_in_doubles or self.needs_doubles else torch.float32

    def _append(self, operation: dict[str, Any], node: Node) -> None:
        self._numbers[node] = len(self.operations)
        self.operations.append(operation)
        self.places.append(node.place)
        self.domains.append(node.domain)

    def _add_inputs(self, nodes: list[Node]) -> None:
        """Each set of nodes takes its size from an input, which is needed even if it is not read."""
        features = list(self.captured.inputs.values())
        used = [x for x in features if x in set(nodes) or x.fields["name"] == NUMBERS]
        ends = [end for x in nodes for end in (x.domain.source, x.domain.target)]
        for name in dict.fromkeys(
            ["", *ends, *(x.domain.name for x in nodes if x.domain.kind == "nodes")]
        ):
            sized = [x for x in used + features if x.domain == Domain(name=name)]
            if not sized:
                raise ExportError("it needs an argument with features for each node")
            used = list(dict.fromkeys([*used, sized[0]]))
        used.sort(key=lambda x: x.fields["name"] not in ROLES)
        for x in sorted(used, key=lambda x: (x.domain != NODES, x.domain.kind != "nodes")):
            inner = x.fields["name"] + "_" * (x.fields["name"] in ROLES)
            operation = {"op": "input", "name": inner, "domain": x.domain, "width": x.width}
            if not self._widths:
                inner, operation = "input", {"op": "layer_input", "layer": 0}
                self._widths["input_width"] = x.width
            elif x.domain == EDGES and "edge_width" not in self._widths:
                inner, operation = "edge_features", {"op": "edge_features"}
                self._widths["edge_width"] = x.width
            self._inner_names[x.fields["name"]] = inner
            self._append(operation, x)
            if x.domain == EDGES:  # They arrive in the order of the user's list.
                self._append(
                    {
                        "op": "gather",
                        "inputs": [self._numbers[x]],
                        "relation": "same_edge",
                        "domain": EDGES,
                    },
                    x,
                )

    def _add(self, node: Node) -> None:
        if node.numbers is None:
            fields = {key: value for key, value in node.fields.items() if key != "draw"}
            self._append(
                {"op": node.op, "inputs": [self._numbers[x] for x in node.inputs], **fields}, node
            )
            return
        name = node.fields.get("name", f"constant {len(self.tensors)}")
        numbers = self.tensors[f"0.{name}"] = node.numbers.double()
        if not numbers.isfinite().all():
            raise ExportError(f"'{name}' holds numbers that are not finite")
        # New weights, should graphonet be asked for them, have the mean and variance of these.
        draws = {
            "center": float(numbers.mean()),
            "spread": float(numbers.std(correction=0)) * 3**0.5,
        }
        shape = {"name": name, "rows": node.domain.rows, "cols": node.width}
        self._append(
            {"op": "parameter", **shape, **draws, "trained": node.fields.get("trained", False)},
            node,
        )

    def _entries(self, x: Argument, nodes: list[Node]) -> list[dict[str, Any]]:
        domains = {node.domain for node in nodes}
        shifts = [node.fields["convention"] for node in nodes if node.op == "shift"]
        weighs = any(not convention.get("unweighted") for convention in shifts)
        is_used = {
            "features": x.name in self._inner_names,
            "edges": bool(shifts) or any(on.kind == "edges" for on in domains),
            "weights": weighs or any(node.op == "edge_weights" for node in nodes),
            "batch": GRAPHS in domains,
            "graph_count": GRAPHS in domains,
            "pairs": x.domain in domains,
            "picks": x.domain in domains,
        }
        if type(x.example) is int and x.domain is None:
            return [{"name": x.name, "role": "setting", "value": x.example}]
        if not is_used.get(x.role):
            return [{"name": x.name, "role": "unused"}]
        entry: dict[str, Any] = {"name": x.name, "role": x.role}
        entry["as"] = self._inner_names.get(x.name, x.name)
        if x.name == NUMBERS:
            entry |= {"role": "numbers", "value": x.rows}
        if x.axis:
            entry |= {"axis": x.axis, "inner": math.prod(x.given.shape[x.axis + 1 :])}
        if x.is_batched:
            entry["batched"] = True
        return (
            [entry, {"name": f"{x.name}.values", "role": "weights"}]
            if is_sparse(x.example)
            else [entry]
        )

    def require_same(self, other: "ModelFile", reason: str) -> None:
        """Raises for the first operation that differs."""
        for k, (ours, theirs) in enumerate(zip(self.operations, other.operations, strict=False)):
            key = f"0.{ours['name']}" if ours["op"] == "parameter" else ""
            is_constant = key.startswith("0.constant ")  # A run in training moves statistics.
            if _without_draws(ours) != _without_draws(theirs) or (
                is_constant and not torch.equal(self.tensors[key], other.tensors[key])
            ):
                places = (*self.places[k : k + 1], *other.places[k:], self.places[k])
                raise ExportError(reason, next((x for x in places if x.file), places[0]))
        if len(self.operations) != len(other.operations) or self.results != other.results:
            raise ExportError(reason, max(self.places, other.places, key=len)[-1])

    def _architecture(self) -> dict[str, Any]:
        numbers = dict(self.results)
        layer = {"type": self.name, "operations": self.operations, "output": numbers.pop("output")}
        layer["outputs"] = [{"name": name, "value": number} for name, number in numbers.items()]
        faults = {key: getattr(self, key) for key in ("without_training", "without_gradients")}
        reasons = {key: fault.for_file() for key, fault in faults.items() if fault}
        own = {inner: name for name, inner in self._inner_names.items() if name not in ROLES}
        names = {f"{role}_name": own[role] for role in ROLES if role in own}
        return {**self._widths, **names, "layers": [layer], **reasons}

    def write(self, path: Path) -> None:
        export: dict[str, Any] = {"in_doubles": self.dtype == torch.float64, "inner": self.inner}
        if self.needs_doubles:
            export["needs_doubles"] = self.needs_doubles.for_file()
        state = [
            {"key": key, "shape": list(weight.tensor.shape)}
            | ({"slot": f"0.{weight.key}", "transposed": weight.transposed} if weight.node else {})
            for key, weight in self.captured.state.items()
        ]
        metadata = {
            "graphonet.kind": "model",
            "graphonet.version": "1",
            "graphonet.graph": _json(
                {"unweighted": all(x["role"] != "weights" for x in self.arguments)}
            ),
            "graphonet.architecture": _json(self._architecture()),
            "torch.arguments": _json(self.arguments),
            "torch.export": _json(export),
            "torch.state": _json(state),
        }
        arrays = {
            key: np.ascontiguousarray(x.detach().to(self.dtype).cpu())
            for key, x in self.tensors.items()
        }
        # safetensors puts floats before integers, so the checksum is the last four bytes.
        body = save({**arrays, "checksum": np.zeros((), np.uint32)}, metadata)[:-4]
        path.write_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
