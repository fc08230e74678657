"""PyTorch Geometric's modules that graphonet has tuned layers for. Each function takes a module and
the arguments of its `forward`, and returns the layer's settings and parameters. It returns `None`
for a call that the layer does not compute, which is then traced like any other code."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch_geometric import nn

from .program import EDGES, NODES, Node
from .trace import Trace

Layer = tuple[dict[str, Any], list[Tensor | list[Tensor] | None]] | None


def _attention(kind: str, module: Any) -> dict[str, Any]:
    return {
        "type": kind,
        "width": int(module.out_channels),
        "heads": int(module.heads),
        "concat": bool(module.concat),
        "negative_slope": float(module.negative_slope),
        "dropout": float(module.dropout),
        "loops": "added" if module.add_self_loops else "as_given",
        "residual": module.res is not None,
        "bias": module.bias is not None,
    }


def _gat(t: Trace, module: Any, **given: Any) -> Layer:
    if given or module.lin is None:
        return None
    own = [module.lin.weight.T, module.att_src[0], module.att_dst[0]]
    return _attention("Gat", module), [*own, module.res and module.res.weight.T, module.bias]


def _gat_v2(t: Trace, module: Any, **given: Any) -> Layer:
    if given:
        return None
    ends = [module.lin_l] if module.share_weights else [module.lin_l, module.lin_r]
    own = [module.att[0], *(x for end in ends for x in (end.weight.T, end.bias))]
    settings = _attention("GatV2", module) | {"shared_weights": bool(module.share_weights)}
    return settings, [*own, module.res and module.res.weight.T, module.bias]


def _weighs(t: Trace, edge_weight: Tensor | None) -> bool | None:
    """Whether these are the graph's weights. `None` if they are others."""
    if edge_weight is None:
        return False
    weights = t.cells_of(t.rows[EDGES], t.program.add("edge_weights", [], EDGES, 1))
    return True if torch.equal(t.cells(edge_weight), weights[:, 0]) else None


def _filter(kind: str, module: Any, **settings: Any) -> Layer:
    shape = {"width": int(module.out_channels), "taps": len(module.lins)}
    settings = {"type": kind, **shape, "bias": module.bias is not None, **settings}
    return settings, [[lin.weight.T for lin in module.lins], module.bias]


def _tag(t: Trace, module: Any, edge_weight: Tensor | None = None) -> Layer:
    if (weighs := _weighs(t, edge_weight)) is None:
        return None
    normalization = "symmetric" if module.normalize else "none"
    return _filter(
        "GraphFilter", module, convention={"unweighted": not weighs, "normalization": normalization}
    )


def _chebyshev(
    t: Trace, module: Any, edge_weight: Any = None, lambda_max: Any = None, batch: Any = None
) -> Layer:
    """The layer always reads the graph's weights, which are 1 if the model takes none."""
    if _weighs(t, edge_weight) is not t.has_weights or isinstance(lambda_max, Tensor):
        return None
    normalization = {"sym": "symmetric", "rw": "random_walk", None: "none"}[module.normalization]
    return _filter("Chebyshev", module, normalization=normalization, lambda_max=lambda_max)


LAYERS: dict[type, Callable[..., Layer]] = {
    nn.GATConv: _gat,
    nn.GATv2Conv: _gat_v2,
    nn.TAGConv: _tag,
    nn.ChebConv: _chebyshev,
}


def _parameter(t: Trace, tensors: Tensor | list[Tensor]) -> Node:
    if isinstance(tensors, Tensor):
        return t.matrix(torch.atleast_2d(t.cells(tensors)))
    for tensor in tensors:  # Each is laid out as a matrix of its own, before they are stacked.
        _parameter(t, tensor)
    return t.matrix(torch.cat([t.cells(tensor) for tensor in tensors]))


def tuned(t: Trace, module: Any, x: Any, edge_index: Any, **given: Any) -> Tensor | None:
    """The cells of the module's output, if a tuned layer computes it."""
    is_plain = (
        module.aggr in ("add", "sum") and module.flow == "source_to_target" and not module.explain
    )
    is_dense = all(isinstance(y, Tensor) and y.layout == torch.strided for y in (x, edge_index))
    if not (
        is_plain and is_dense and x.dim() == 2 and module.node_dim in (0, -2) and EDGES in t.rows
    ):
        return None
    ends = t.cells_of(t.rows[EDGES], *(t.index_node(EDGES, end) for end in ("source", "target")))
    if not torch.equal(t.cells(edge_index), ends.T):
        return None
    if (
        layer := LAYERS[type(module)](
            t, module, **{k: v for k, v in given.items() if v is not None}
        )
    ) is None:
        return None
    settings, parameters = layer
    inputs = [
        t.on(t.cells(x), t.rows[NODES]),
        *(_parameter(t, p) for p in parameters if p is not None),
    ]
    width = settings["width"] * (settings["heads"] if settings.get("concat") else 1)
    draw = {"draw": len(t.program.nodes)} if settings.get("dropout") else {}
    return t.cells_of(
        t.rows[NODES], t.program.add("layer", inputs, NODES, width, layer=settings, **draw)
    )
