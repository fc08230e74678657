"""A sparse adjacency matrix `adj_t`, which the model may normalise as GCN does, and multiply by."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from .lowering import shift
from .program import NODES, arithmetic, spread
from .refusal import ExportError
from .trace import Trace

PRODUCTS = {"mm", "matmul", "_sparse_mm"}
CONVERSIONS = {"to_sparse_csr", "_to_sparse_csr", "coalesce", "detach"}
QUESTIONS = {"sparse_dim", "dense_dim", "is_coalesced"}


def is_sparse(x: object) -> bool:
    return isinstance(x, Tensor) and x.layout != torch.strided


class Adjacency:
    """How each sparse matrix of a run follows from the graph."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._known: dict[int, tuple[Tensor, dict[str, Any]]] = {}

    def enter(self, matrix: Tensor, convention: dict[str, Any]) -> Tensor:
        self._known[id(matrix)] = (matrix, convention)
        return matrix

    def convention(self, matrix: Tensor) -> dict[str, Any]:
        if id(matrix) not in self._known:
            raise ExportError("it uses a sparse matrix that is not an argument of forward")
        return self._known[id(matrix)][1]

    def run(self, name: str, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        t = self.trace
        if name in QUESTIONS or name in CONVERSIONS:
            result = func(*args, **kwargs)
            return result if name in QUESTIONS else self.enter(result, self.convention(args[0]))
        if name not in PRODUCTS or is_sparse(args[1]) or args[2:] not in ((), ("sum",), ("mean",)):
            raise ExportError(
                "graphonet only multiplies by a sparse matrix; pass edge_index instead"
            )
        convention = self.convention(args[0])
        y = shift(t.on(t.cells(args[1]), t.rows[NODES]), convention)
        if args[2:] == ("mean",):
            ones = spread(t.program.constant(1), NODES)
            count = shift(ones, {"unweighted": True, "loops": convention.get("loops", "as_given")})
            y = arithmetic("divide", y, arithmetic("maximum", count, 1))
        result = func(*args, **kwargs)
        t.write(result, t.cells_of(t.rows[NODES], y))
        return result

    @contextmanager
    def normalizing(self, paused: Callable[[], Any]) -> Iterator[None]:
        """Takes the place of `gcn_norm` in each module that has imported it."""

        def normalized(edge_index: Any, *arguments: Any, **options: Any) -> Any:
            if not is_sparse(edge_index):
                return original(edge_index, *arguments, **options)
            given = (
                dict(
                    zip(
                        ("edge_weight", "num_nodes", "improved", "add_self_loops"),
                        arguments,
                        strict=False,
                    )
                )
                | options
            )
            if self.convention(edge_index):
                raise ExportError("it normalises a sparse matrix twice")
            convention = {
                "loops": "appended" if given.get("add_self_loops", True) else "as_given",
                "loop_weight": 2 if given.get("improved") else 1,
                "normalization": "symmetric",
            }
            with paused():
                return self.enter(
                    original(edge_index, *arguments, **options)[0].clone(), convention
                ), None

        original = gcn_norm
        with ExitStack() as patches:
            for module in list(sys.modules.values()) if self._known else ():
                if getattr(module, "__dict__", {}).get("gcn_norm") is original:
                    patches.enter_context(mock.patch.object(module, "gcn_norm", normalized))
            yield
