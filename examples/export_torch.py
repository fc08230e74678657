"""Writes the weights and the layer list of a PyTorch Geometric model, for graphonet to import.

from export_torch import export
export(model, [model.conv1, torch.nn.ReLU(), model.conv2], "cora", edge_weights=False)

examples/run.sh predict --model cora.safetensors --layers cora.json --graph ... --output ...
"""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from safetensors.torch import save_file
from torch.nn import Module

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
    if kind == "SAGEConv" or "bias" in entry:
        entry["bias"] = (module.lin_l if kind == "SAGEConv" else module).bias is not None
    if kind == "ChebConv":
        entry["K"] = len(module.lins)
    if kind == "GCN2Conv":
        # The module keeps only beta = ln(theta / layer + 1).
        entry |= {"theta": math.expm1(module.beta), "layer": 1}
        entry["shared_weights"] = module.weight2 is None
    return entry


def export(
    model: Module, layers: Iterable[Module], stem: str | Path, *, edge_weights: bool
) -> None:
    """Writes `stem`.safetensors and `stem`.json.

    `layers` are the steps of the model's `forward`, in order: modules of `model`, and a new module
    such as `ReLU()` for each function that it calls. `edge_weights` says whether `forward` hands
    the edges' weights to the layers that take them.
    """
    names = {module: name for name, module in model.named_modules()}
    entries = []
    for module in layers:
        entries.append(describe(module))
        if module.state_dict():
            if module not in names:
                raise ValueError(f"{module} has weights, but is not a module of the model")
            entries[-1]["name"] = names[module]
    text = json.dumps({"edge_weights": edge_weights, "layers": entries}, indent=1)
    # safetensors refuses tensors that share memory, so each is copied.
    save_file(
        {key: value.contiguous().clone() for key, value in model.state_dict().items()},
        f"{stem}.safetensors",
    )
    Path(f"{stem}.json").write_text(text + "\n")
