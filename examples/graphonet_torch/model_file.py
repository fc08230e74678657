"""Writes what was captured as one of graphonet's model files."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor

from .adjacency import is_sparse
from .arguments import Argument
from .capture import Capture
from .program import EDGES, GRAPHS, NODES, Domain, Node, needed_by
from .refusal import ExportError, Place


def _json(value: object) -> str:
    def domain(on: Domain) -> dict[str, Any]:
        return {key: field for key, field in asdict(on).items() if field not in ("", 0, "as_given")}

    return json.dumps(value, default=domain, separators=(",", ":"), allow_nan=False)


class ModelFile:
    def __init__(self, name: str, captured: Capture, arguments: dict[str, Argument]) -> None:
        self.name, self.captured = name, captured
        self.operations: list[dict[str, Any]] = []
        self.places: list[Place] = []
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

    def _append(self, operation: dict[str, Any], node: Node) -> None:
        self._numbers[node] = len(self.operations)
        self.operations.append(operation)
        self.places.append(node.place)

    def _add_inputs(self, nodes: list[Node]) -> None:
        """Each set of nodes takes its size from an input, which is needed even if it is not read."""
        features = list(self.captured.inputs.values())
        used = [x for x in features if x in set(nodes)]
        ends = [end for x in nodes for end in (x.domain.source, x.domain.target)]
        for name in dict.fromkeys(
            ["", *ends, *(x.domain.name for x in nodes if x.domain.kind == "nodes")]
        ):
            sized = [x for x in used + features if x.domain == Domain(name=name)]
            if not sized:
                raise ExportError("it needs an argument with features for each node")
            used = list(dict.fromkeys([*used, sized[0]]))
        for x in sorted(used, key=lambda x: (x.domain != NODES, x.domain.kind != "nodes")):
            inner = x.fields["name"] + "_" * (x.fields["name"] in ("input", "edge_features"))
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

    def _entries(self, x: Argument, nodes: list[Node]) -> list[dict[str, str]]:
        domains = {node.domain for node in nodes}
        shifts = [
            node.fields.get("layer", node.fields) for node in nodes if node.op in ("shift", "layer")
        ]
        shifts = [fields for fields in shifts if "convention" in fields or "width" in fields]
        weighs = any(
            "heads" not in fields and not fields.get("convention", {}).get("unweighted")
            for fields in shifts
        )
        is_used = {
            "features": x.name in self._inner_names,
            "edges": bool(shifts) or any(on.kind == "edges" for on in domains),
            "weights": weighs or any(node.op == "edge_weights" for node in nodes),
            "batch": GRAPHS in domains,
            "graph_count": GRAPHS in domains,
            "pairs": x.domain in domains,
            "picks": x.domain in domains,
        }
        if not is_used.get(x.role):
            return [{"name": x.name, "role": "unused"}]
        entry = {"name": x.name, "role": x.role, "as": self._inner_names.get(x.name, x.name)}
        return (
            [entry, {"name": f"{x.name}.values", "role": "weights"}]
            if is_sparse(x.example)
            else [entry]
        )

    def require_same(self, other: "ModelFile") -> None:
        """Two runs on graphs of different sizes must have done the same."""
        for ours, theirs, place in zip(
            self.operations, other.operations, self.places, strict=False
        ):
            key = f"0.{ours['name']}" if ours["op"] == "parameter" else None
            if ours != theirs or (key and not torch.equal(self.tensors[key], other.tensors[key])):
                raise ExportError("it would hold the size of one graph as a constant", place)
        if len(self.operations) != len(other.operations):
            raise ExportError("its number of operations depends on the size of the graph")

    def write(self, path: Path) -> None:
        numbers = {name: self._numbers[node] for name, node in self.captured.results.items()}
        layer = {"type": self.name, "operations": self.operations, "output": numbers.pop("output")}
        layer["outputs"] = [{"name": name, "value": number} for name, number in numbers.items()]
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
            "graphonet.architecture": _json({**self._widths, "layers": [layer]}),
            "torch.arguments": _json(self.arguments),
            "torch.state": _json(state),
        }
        is_double = any(
            weight.tensor.dtype == torch.float64 for weight in self.captured.state.values()
        )
        dtype = torch.float64 if is_double else torch.float32
        arrays = {
            key: np.ascontiguousarray(x.detach().to(dtype).cpu()) for key, x in self.tensors.items()
        }
        # safetensors puts floats before integers, so the checksum is the last four bytes.
        body = save({**arrays, "checksum": np.zeros((), np.uint32)}, metadata)[:-4]
        path.write_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
