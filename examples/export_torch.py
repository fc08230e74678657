"""Writes a PyTorch Geometric model for graphonet to run.

from export_torch import export_traced
export_traced(model, (data.x, data.edge_index), "cora.safetensors")

That needs the package `graphonet_torch`, which lies beside this file. `export`, for a plain chain of
known modules, needs only this file.
"""

import copy
import inspect
import json
import math
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor
from torch.nn import Module
from torch_geometric.data import Batch, Data

PASSING = "aggr flow"
CONVOLUTION = f"in_channels out_channels bias {PASSING}"
ATTENTION = f"{CONVOLUTION} heads concat negative_slope dropout add_self_loops edge_dim residual"

# The constructor arguments of each class that its modules keep as attributes of the same name.
ARGUMENTS = {
    "torch_geometric.TAGConv": f"{CONVOLUTION} K normalize",
    "torch_geometric.ChebConv": f"{CONVOLUTION} normalization",
    "torch_geometric.GCNConv": f"{CONVOLUTION} improved add_self_loops normalize",
    "torch_geometric.GATConv": ATTENTION,
    "torch_geometric.GATv2Conv": f"{ATTENTION} share_weights",
    "torch_geometric.SAGEConv": f"{CONVOLUTION} normalize root_weight project",
    "torch_geometric.GCN2Conv": f"{PASSING} channels alpha add_self_loops normalize",
    "torch_geometric.APPNP": f"{PASSING} K alpha dropout add_self_loops normalize",
    "torch_geometric.PairNorm": "scale scale_individually eps",
    "torch_geometric.LayerNorm": "in_channels eps affine mode",
    "torch_geometric.Linear": "in_channels out_channels bias",
    "torch.Linear": "in_features out_features bias",
    "torch.LayerNorm": "normalized_shape eps elementwise_affine bias",
    "torch.Dropout": "p",
    "torch.LeakyReLU": "negative_slope",
    "torch.ELU": "alpha",
    "torch.GELU": "approximate",
    **{f"torch.{name}": "" for name in ("ReLU", "Tanh", "Sigmoid", "Identity")},
}


def describe(module: Any) -> dict[str, Any]:
    """The entry of the layer list for one module, without its name."""
    kind = type(module).__name__
    known = f"{type(module).__module__.split('.')[0]}.{kind}"
    if known not in ARGUMENTS:
        raise ValueError(f"graphonet cannot import {known}")
    entry: dict[str, Any] = {"type": kind}
    entry |= {
        name: getattr(module, name) for name in ARGUMENTS[known].split() if hasattr(module, name)
    }
    if getattr(module, "node_dim", 0) not in (0, -2):
        raise ValueError(f"a layer list cannot hold {kind} with node_dim={module.node_dim}")
    if isinstance(entry.get("aggr"), str):
        entry["aggr"] = entry["aggr"].removesuffix("Aggregation()").lower()
    if kind == "SAGEConv" or "bias" in entry:
        entry["bias"] = (module.lin_l if kind == "SAGEConv" else module).bias is not None
    if kind == "ChebConv":
        entry["K"] = len(module.lins)
    if kind == "GCN2Conv":
        # The module keeps only beta = ln(theta / layer + 1).
        entry |= {"theta": math.expm1(module.beta), "layer": 1}
        entry["shared_weights"] = module.weight2 is None
    return entry


def _methods_and_parts(module: Module) -> dict[str, Any]:
    """What decides which code runs: classes, hooks, and methods that an object has of its own."""
    found: dict[str, Any] = {}
    for name, part in module.named_modules():
        own = {key for key, x in vars(part).items() if callable(x) and hasattr(type(part), key)}
        # A module of width −1 has one hook of its own until its first call.
        lazy = getattr(part, "initialize_parameters", None)
        hooks = [
            key
            for key, x in vars(part).items()
            if key.endswith("hooks") and x and any(hook != lazy for hook in x.values())
        ]
        code_hooks = sorted(
            key for key in hooks if "state_dict" not in key and "backward" not in key
        )
        found[name] = (type(part).__name__, own, code_hooks)
    return found | {"weights": sorted(module.state_dict())}


def _require_stock(module: Module, entry: dict[str, Any]) -> None:
    """The list stands for a new module with those arguments, and for nothing that was done to it."""
    settings = {key: value for key, value in entry.items() if key != "type"}
    with torch.random.fork_rng([]):
        stock = _methods_and_parts(type(module)(**settings))
    ours = _methods_and_parts(module)
    if differing := [key for key in {**ours, **stock} if ours.get(key) != stock.get(key)]:
        raise ValueError(
            f"a layer list cannot hold this {entry['type']}: a hook, a method or a part of it is "
            f"not the stock one ({differing[0] or 'itself'}). export_traced takes any forward."
        )


def export_traced(model: Module, arguments: tuple[Any, ...], path: str | Path) -> Path:
    """See `graphonet_torch.export_traced`."""
    import graphonet_torch

    return Path(graphonet_torch.export_traced(model, arguments, path))


def _trial_copies(model: Module, layers: list[Module]) -> tuple[Module, list[Module]]:
    """In eval mode, and without what they keep of the graph that they trained on."""
    kept = [x for module in model.modules() for x in vars(module).values() if isinstance(x, Tensor)]
    model, layers = copy.deepcopy((model, layers), {id(x): x.detach() for x in kept})
    for module in torch.nn.ModuleList([model, *layers]).cpu().float().eval().modules():
        vars(module).update({name: None for name in vars(module) if name.startswith("_cached_")})
        if hasattr(module, "cached"):
            module.cached = False
    return model, layers


def _trial_graph(layers: list[Module], edge_weights: bool) -> dict[str, Any]:
    """What `forward` might ask for, by the usual names. The graph has loops."""
    random = torch.Generator().manual_seed(0)
    weights = next((list(m.parameters()) for m in layers if list(m.parameters())), [torch.ones(4)])
    x = torch.randn(13, min(weights, key=lambda w: w.dim() != 2).shape[-1], generator=random)
    ends = (torch.rand(13, 13, generator=random) < 0.3).nonzero().T
    given = 0.5 + torch.rand(ends.shape[1], generator=random) if edge_weights else None
    values = torch.ones(ends.shape[1]) if given is None else given
    adj_t = torch.sparse_coo_tensor(ends.flip(0), values, (13, 13)).coalesce().to_sparse_csr()
    data = Batch.from_data_list([Data(x, ends, given, edge_weight=given)])
    graph = {"x": x, "edge_index": ends, "adj_t": adj_t, "data": data, "batch": data.batch}
    return graph | dict.fromkeys(("edge_weight", "edge_weights", "edge_attr"), given)


def _trial_arguments(model: Module, graph: dict[str, Any]) -> dict[str, Any]:
    """An argument with another name goes by its place."""
    parameters = list(inspect.signature(model.forward).parameters.values())
    needed = [p.name for p in parameters if p.default is p.empty]
    usual = ["data"] if len(needed) == 1 and needed != ["x"] else ["x", "edge_index", "edge_weight"]
    by_place = {name: graph[key] for name, key in zip(needed, usual, strict=False)}
    named = {p.name: graph[p.name] for p in parameters if p.name in graph}
    is_weighed = named.keys() & {"edge_weight", "edge_weights", "edge_attr"}
    third = [p.name for p in parameters[2:3] if p.default is None and p.name not in graph]
    if third and not is_weighed and graph["edge_weight"] is not None:
        named[third[0]] = graph["edge_weight"]
    if "edge_attr" in named and ("edge_weight" in named or "edge_weights" in named):
        named["edge_attr"] = None
    return by_place | named if len(needed) > 1 or needed == ["x"] else by_place


def _run_list(
    layers: list[Module], listed: dict[str, Any], graph: dict[str, Any], calls: dict[Module, Any]
) -> Tensor:
    """As graphonet would. It notes in the list how `forward` made its `calls` to each module."""
    inputs = [graph["x"]]
    for module, entry in zip(layers, listed["layers"], strict=True):
        call = calls[module].pop(0) if calls.get(module) else {}
        takes = inspect.signature(module.forward).parameters
        given = {name: graph[name] for name in ("edge_index", "edge_weight") if name in takes}
        if listed.get("adj_t") and entry["type"] in ("GCNConv", "GCN2Conv", "APPNP"):
            given = {"edge_index": graph["adj_t"]}
        if call.get("lambda_max") is not None:
            given["lambda_max"] = entry["lambda_max"] = float(call["lambda_max"])
        if entry["type"] == "LayerNorm" and call.get("batch") is not None:
            given["batch"], entry["batch"] = graph["batch"], True
        if "x_0" in takes:
            x_0 = call.get("x_0", inputs[-1])
            same = (k for k, x in enumerate(inputs) if x.shape == x_0.shape and x.allclose(x_0))
            entry["x_0"] = next(same, len(inputs) - 1)
            given["x_0"] = inputs[entry["x_0"]]
        inputs.append(module(inputs[-1].clone(), **given))
    return inputs[-1]


def _check_list(model: Module, layers: list[Module], listed: dict[str, Any], adj_t: bool) -> None:
    calls: dict[Module, list[dict[str, Any]]] = {}

    def note(module: Module, values: tuple[Any, ...], options: dict[str, Any]) -> None:
        given = inspect.signature(module.forward).bind(*values, **options).arguments
        calls.setdefault(module, []).append(dict(given))

    try:
        model, layers = _trial_copies(model, layers)
        graph = _trial_graph(layers, listed["edge_weights"])
        hooks = [m.register_forward_pre_hook(note, with_kwargs=True) for m in set(layers)]
        offered = graph | {"x": graph["x"].clone(), "data": graph["data"].clone()}
        offered["data"].adj_t = graph["adj_t"]
        if adj_t:
            offered["edge_index"] = graph["adj_t"]
        result = model(**_trial_arguments(model, offered))
    except Exception as error:  # noqa: BLE001 The user's code may raise anything.
        warnings.warn(
            f"the list is not checked, since calling forward gave {error!r}", stacklevel=3
        )
        return
    for hook in hooks:
        hook.remove()
    graphs = [call.get("edge_index") for own in calls.values() for call in own]
    if any(isinstance(x, Tensor) and x.layout != torch.strided for x in graphs):
        listed["adj_t"] = True
    try:
        y = _run_list(layers, listed, graph, calls)
    except RuntimeError as error:
        raise ValueError(f"the modules of the list do not fit together: {error}") from error
    slack = 1e-4 * float(y.nan_to_num().abs().max())
    result = list(result.values()) if isinstance(result, dict) else result
    for given in result if isinstance(result, tuple | list) else [result]:
        if isinstance(given, Tensor) and given.numel() == y.numel():
            forms = ((y, slack), (y.log_softmax(1), slack + 1e-6), (y.softmax(1), 1e-6))
            if any(
                given.reshape(y.shape).allclose(z, 1e-4, gap, equal_nan=True) for z, gap in forms
            ):
                return
    raise ValueError(
        "the list does not compute what forward does: it lacks a step, such as a residual "
        "connection, or edge_weights is wrong. export_traced takes any forward."
    )


def export(
    model: Module,
    layers: Iterable[Module],
    stem: str | Path,
    *,
    edge_weights: bool,
    adj_t: bool = False,
) -> None:
    """Writes `stem`.safetensors and `stem`.json.

    `layers` are the steps of the model's `forward`, in order: modules of `model`, and a new module
    such as `ReLU()` for each function that it calls. `edge_weights` says whether `forward` hands
    the edges' weights to the layers that take them. `adj_t` says that it is given a sparse matrix,
    which goes without saying if its argument has that name.

    Raises `ValueError` if a module has a hook or a part of the user's own, or if, on a small random
    graph, the list does not compute what `forward` does.
    """
    model, layers = getattr(model, "_orig_mod", model), list(layers)
    names = {module: name for name, module in model.named_modules()}
    entries = []
    for module in layers:
        entries.append(describe(module))
        _require_stock(module, entries[-1])
        if module.state_dict():
            if module not in names:
                raise ValueError(f"{module} has weights, but is not a module of the model")
            entries[-1]["name"] = names[module]
    listed = {"edge_weights": edge_weights, "layers": entries} | ({"adj_t": True} if adj_t else {})
    if type(model).forward is not Module.forward:
        with torch.no_grad():
            _check_list(model, layers, listed, adj_t)
    text = json.dumps(listed, indent=1, default=lambda number: number.item())
    # A module that the model holds under two names is stored under the first.
    again = {name for name, _ in model.named_modules(remove_duplicate=False)} - {*names.values()}
    aliases = tuple(f"{name}." for name in again if model.get_submodule(name) in layers)
    state = {key: x for key, x in model.state_dict().items() if not key.startswith(aliases)}
    # safetensors refuses tensors that share memory, so each is copied.
    copies = {key: x.contiguous().clone() for key, x in state.items()}
    Path(f"{stem}.safetensors").write_bytes(save(copies))
    Path(f"{stem}.json").write_text(text + "\n")
