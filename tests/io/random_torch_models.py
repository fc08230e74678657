"""Random PyTorch Geometric models, each with the layer list that describes it."""

import inspect
import random

import torch
import torch_geometric.nn as geometric

WEIGHTED = {"TAGConv", "ChebConv", "GCNConv", "GCN2Conv", "APPNP"}
UNWEIGHTED = {"GATConv", "GATv2Conv", "SAGEConv"}
YES_NO = [True, False]
PASSING = {"aggr": ["add", "sum"], "flow": ["source_to_target"]}
ATTENTION = PASSING | {
    "heads": [1, 2, 3],
    "concat": YES_NO,
    "negative_slope": [0.0, 0.05, 1, -0.3],
    "dropout": [0.6],
    "add_self_loops": YES_NO,
    "fill_value": [1.0, "add"],
    "bias": YES_NO,
    "residual": YES_NO,
}
NORMALIZING = PASSING | {"cached": YES_NO, "add_self_loops": YES_NO, "normalize": YES_NO}

# For each class, the values that its optional arguments may take.
OPTIONS = {
    geometric.TAGConv: PASSING | {"K": [0, 1, 2, 4], "bias": YES_NO, "normalize": YES_NO},
    geometric.ChebConv: PASSING | {"normalization": [None, "sym", "rw"], "bias": YES_NO},
    geometric.GCNConv: NORMALIZING | {"improved": YES_NO, "bias": YES_NO},
    geometric.GATConv: ATTENTION,
    geometric.GATv2Conv: ATTENTION | {"share_weights": YES_NO},
    geometric.SAGEConv: {
        "aggr": ["mean", "sum", "add", "max"],
        "project": YES_NO,
        "normalize": YES_NO,
        "root_weight": YES_NO,
        "bias": YES_NO,
    },
    geometric.GCN2Conv: NORMALIZING | {"shared_weights": YES_NO},
    geometric.APPNP: NORMALIZING | {"dropout": [0.5]},
    geometric.PairNorm: {"scale": [0.5, 3], "scale_individually": YES_NO, "eps": [1e-2]},
    geometric.LayerNorm: {"eps": [1e-2], "affine": YES_NO, "mode": ["graph", "node"]},
    geometric.Linear: {"bias": YES_NO, "weight_initializer": ["glorot"]},
    torch.nn.Linear: {"bias": YES_NO},
    torch.nn.LayerNorm: {"eps": [1e-2], "elementwise_affine": YES_NO, "bias": YES_NO},
    torch.nn.Dropout: {"p": [0, 0.2, 1.0]},
    torch.nn.ReLU: {},
    torch.nn.LeakyReLU: {"negative_slope": [0.2, -0.5]},
    torch.nn.ELU: {"alpha": [0.5, 2]},
    torch.nn.GELU: {},
    torch.nn.Tanh: {},
    torch.nn.Sigmoid: {},
    torch.nn.Identity: {},
}


def required_arguments(kind, width, draw):
    out = draw.randint(1, 9)
    given = {
        "in_channels": width,
        "in_features": width,
        "channels": width,
        "normalized_shape": draw.choice([width, [width]]),
        "out_channels": out,
        "out_features": out,
        "K": draw.randint(1, 5),
        "alpha": draw.choice([0, 0.1, 0.5, 1.0]),
    }
    if kind in (geometric.GCNConv, geometric.GATConv, geometric.Linear):
        given["in_channels"] = draw.choice([width, width, -1])
    if kind in (geometric.SAGEConv, geometric.GATv2Conv):
        given["in_channels"] = draw.choice([width, width, -1, [width, width], [-1, -1]])
    parameters = inspect.signature(kind).parameters
    return {
        name: value
        for name, value in given.items()
        if name in parameters and parameters[name].default is inspect.Parameter.empty
    }


def random_arguments(kind, width, draw):
    arguments = {}
    if draw.random() < 0.3:
        for name, parameter in inspect.signature(kind).parameters.items():
            if parameter.default is not inspect.Parameter.empty:
                arguments[name] = parameter.default
    arguments |= required_arguments(kind, width, draw)
    for name, values in OPTIONS[kind].items():
        if draw.random() < 0.5:
            arguments[name] = draw.choice(values)
    if kind is geometric.GCN2Conv and draw.random() < 0.7:
        arguments |= {"theta": draw.choice([0.5, 1]), "layer": draw.randint(1, 4)}
    if kind is geometric.GCNConv and arguments.get("normalize") is False:
        arguments["add_self_loops"] = draw.choice([None, False])
    if arguments.get("project"):
        arguments["in_channels"] = width
    return arguments


class Chain(torch.nn.Module):
    """Modules that follow one another, and `entries`, their layer list."""

    def __init__(self):
        super().__init__()
        self.steps = torch.nn.ModuleList()
        self.entries = []

    def append(self, kind, arguments):
        self.steps.append(kind(**arguments))
        name = f"steps.{len(self.entries)}"
        self.entries.append({"type": kind.__name__, "name": name, **arguments})

    def forward(self, x, edge_index, edge_weight):
        signals = [x]
        initial = {}
        for entry, step in zip(self.entries, self.steps, strict=True):
            inputs = [signals[-1]]
            if entry["type"] == "GCN2Conv":
                default = initial.setdefault(entry["channels"], signals[-1])
                inputs.append(signals[entry["x_0"]] if "x_0" in entry else default)
            if entry["type"] in WEIGHTED:
                inputs += [edge_index, edge_weight]
            if entry["type"] in UNWEIGHTED:
                inputs.append(edge_index)
            extra = {"lambda_max": entry["lambda_max"]} if "lambda_max" in entry else {}
            signals.append(step(*inputs, **extra))
        return signals[-1]


def random_model(kinds, width, draw: random.Random, weights=torch.float32):
    """A model in doubles, with one module of each of `kinds`, whose weights fit that type."""
    model = Chain()
    widths = [width]
    for kind in kinds:
        arguments = random_arguments(kind, widths[-1], draw)
        model.append(kind, arguments)
        if kind is geometric.GCN2Conv and draw.random() < 0.2:
            fitting = [step for step, each in enumerate(widths) if each == widths[-1]]
            model.entries[-1]["x_0"] = draw.choice(fitting)
        if kind is geometric.ChebConv and draw.random() < 0.2:
            model.entries[-1]["lambda_max"] = draw.choice([2, 3.5])
        out = arguments.get("out_channels", arguments.get("out_features", widths[-1]))
        widths.append(out * (arguments.get("heads", 1) if arguments.get("concat", True) else 1))
    # A first pass gives lazy modules their shapes; the reset empties what it cached.
    model.double().eval()(torch.ones(2, width).double(), torch.tensor([[0, 1], [1, 0]]), None)
    with torch.no_grad():
        for step in model.steps:
            getattr(step, "reset_parameters", lambda: None)()
        for parameter in model.parameters():
            parameter.copy_((0.5 * torch.randn_like(parameter)).to(weights))
    return model


def random_graph(width, draw: random.Random, weighted):
    """Features, edges and weights of a directed graph with isolated nodes, loops and duplicates."""
    nodes = draw.randint(4, 40)
    edges = torch.randint(nodes - 2, (2, draw.choice([0, 3, nodes, 5 * nodes, 5 * nodes])))
    if edges.numel() > 0:
        loops = torch.randint(nodes - 2, (3,)).repeat(2, 1)
        edges = torch.cat([edges, loops, edges[:, :3], loops[:, :1]], dim=1)
    edges = torch.randperm(nodes)[edges[:, torch.randperm(edges.size(1))]]
    weights = (0.1 + 2 * torch.rand(edges.size(1))).double() if weighted else None
    return torch.randn(nodes, width).double(), edges, weights
