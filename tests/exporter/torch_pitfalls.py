"""Models that a tracer can get wrong without noticing, each with the outcome that is due."""

import math
from types import SimpleNamespace

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils import parametrize, prune
from torch_catalogue import OUT, TYPES, WIDTH, mlp
from torch_geometric import nn as gnn
from torch_geometric import utils
from torch_users_models import X, prepared, using

NODES = 24  # Of the example, for the models that hold a row for each.


def alone(function, *modules):
    return using("x", function, *modules)


def after_linear(function):
    return alone(lambda m, x: function(m[0](x)), nn.Linear(WIDTH, OUT))


def convolution(module, change=lambda module: None):
    change(module)
    return using(X, lambda m, x, e: m[0](x, e), module)


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.h = None

    def forward(self, x):
        self.h = x.mean(0) if self.h is None else self.h + x.mean(0)
        return x + self.h


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.ones(1))

    def forward(self, x):
        self.calls += 1
        return x * self.calls


class Warming(nn.Module):
    def __init__(self):
        super().__init__()
        self.count = SimpleNamespace(calls=0)

    def forward(self, x):
        self.count.calls += 1
        return x * (1 + self.count.calls // 50)


class Hooked(nn.Module):
    """A copy's hook still sees the original, which must be told to train too."""

    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(WIDTH, OUT)
        self.linear.register_forward_hook(lambda _, __, y: y * (2 if self.training else 1))

    def forward(self, x):
        return self.linear(x)


class LowRank(nn.Module):
    def __init__(self, base):
        super().__init__()
        self.base, self.down = base, nn.Linear(WIDTH, 2, bias=False)
        self.up = nn.Linear(2, base.weight.shape[0], bias=False)

    def forward(self, x):
        return self.base(x) + self.up(self.down(x))


class Doubled(nn.Module):
    def forward(self, weight):
        return 2 * weight


class Reversed(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return x * 1

    @staticmethod
    def backward(_, gradient):
        return -gradient


def _large_buffer():
    module = nn.Module()
    module.register_buffer("start", torch.tensor([16777217]))
    return prepared(
        using("x times", lambda m, x, t: x * (t - m[0].start)[:, None], module),
        lambda g: (g["x"], 16777216 + g["node_type"]),
    )


def _asserting(_, x):
    assert x.abs().max() < 50
    return 2 * x


def _asserting_size(_, x):
    assert len(x) < 100
    return 2 * x


def _under_no_grad(m, x):
    with torch.no_grad():
        y = m[0](x)
    return y * m[0](x)


def _unit_vectors(m, pos, edge_index, removes_loops):
    ends = utils.remove_self_loops(edge_index)[0] if removes_loops else edge_index
    r = m[0](pos)[ends[0]] - m[0](pos)[ends[1]]
    return utils.scatter(r / r.norm(dim=1, keepdim=True), ends[1], 0, len(pos))


def _masked_norm(m, x, kind):
    y, is_chosen = m[0](x), kind > 0
    y[is_chosen] = m[1](y[is_chosen])
    return y


def _forces(m, pos, edge_index, shifts, batch):
    pos = pos.detach().requires_grad_()
    r = (pos[edge_index[0]] + shifts - pos[edge_index[1]]).norm(dim=1, keepdim=True)
    atoms = utils.scatter(m[0](r.sin()), edge_index[1], 0, len(pos)).tanh().sum(1)
    energy = gnn.global_add_pool(atoms[:, None], batch)
    (slope,) = torch.autograd.grad(energy, pos, torch.ones_like(energy), create_graph=m.training)
    return -slope, energy


def _signals(g, *shape):
    """Each graph has another number of them."""
    count = len(g["u"]) - 1
    return torch.randn(count, len(g["x"]), *shape), g["edge_index"]


def _along_time(m, x, edge_index):
    signals, nodes, channels, steps = x.shape
    y = m[0](x.reshape(-1, channels, steps)).relu().reshape(signals, nodes, -1)
    return m[1](y, edge_index)


def _of_fixed_size(g):
    return g["edge_index"] % NODES, g["edge_type"]


GAT, TAG = (lambda: gnn.GATConv(WIDTH, OUT, 2)), (lambda: gnn.TAGConv(WIDTH, OUT, 2))
CHANGES = {
    "a hook": lambda m: m.register_forward_hook(lambda _, __, y: y + 1),
    "a hook before": lambda m: m.register_forward_pre_hook(
        lambda _, given: (2 * given[0], given[1])
    ),
    "a hook on messages": lambda m: m.register_message_forward_hook(lambda _, __, y: y.tanh()),
    "another aggregation": lambda m: setattr(m, "aggr_module", gnn.aggr.MaxAggregation()),
}
CHANGES_TO_LINEAR = {
    "LoRA": LowRank,
    "pruning": lambda lin: prune.l1_unstructured(lin, "weight", 0.5),
    "weight_norm": nn.utils.weight_norm,
    "a parametrization": lambda lin: parametrize.register_parametrization(lin, "weight", Doubled()),
}


def _gat_with(change):
    return convolution(GAT(), lambda m: setattr(m, "lin", CHANGES_TO_LINEAR[change](m.lin)))


class OwnMessage(gnn.GATConv):
    def message(self, x_j, alpha):
        return (alpha.unsqueeze(-1) * x_j).tanh()


AGREE = {
    **{
        f"{name} with {what}": lambda make=make, change=change: convolution(make(), change)
        for name, make in {"GAT": GAT, "TAG": TAG}.items()
        for what, change in CHANGES.items()
    },
    **{
        f"Linear with {what}": lambda f=f: alone(lambda m, x: m[0](x), f(nn.Linear(WIDTH, OUT)))
        for what, f in CHANGES_TO_LINEAR.items()
    },
    "GAT with LoRA": lambda: _gat_with("LoRA"),
    "GAT with a parametrization": lambda: _gat_with("a parametrization"),
    "TAG with LoRA": lambda: convolution(
        TAG(), lambda m: m.lins.__setitem__(1, LowRank(m.lins[1]))
    ),
    "another message": lambda: convolution(OwnMessage(WIDTH, OUT)),
    "a threshold": lambda: alone(lambda _, x: (x > 0.1).float()),
    "a number in a tensor": lambda: prepared(
        using("x t", lambda _, x, t: x * torch.tensor([t])), lambda g: (g["x"], len(g["u"]) / 4)
    ),
    "an assertion": lambda: alone(_asserting),
    "Unix times": lambda: prepared(
        using(f"{X} times", lambda _, x, e, t: x[e[0]] * (t[e[0]] - t[e[1]])[:, None]),
        lambda g: (g["x"], g["edge_index"], 1_700_000_000 + 35 * g["node_type"]),
    ),
    "the latest time": lambda: using("x node_type", lambda _, x, t: x * (t.max() - t)[:, None]),
    "a large buffer": _large_buffer,
    "pooling masked rows": lambda: prepared(
        using(
            "x batch graphs",
            lambda _, x, k, n: gnn.global_add_pool(x[x[:, 0] > 1], k[x[:, 0] > 1], n),
        ),
        lambda g: (g["x"], g["batch"], len(g["u"])),
    ),
    "log1p and expm1": lambda: alone(
        lambda _, x: 1e12 * ((1e-12 * x).log1p() + (1e-12 * x).expm1())
    ),
    "atan of infinity": lambda: alone(lambda _, x: (1 / x.detach().relu()).atan()),
    "cumsum of infinity": lambda: alone(
        lambda _, x: x.masked_fill(x > 1, -torch.inf).cumsum(1).exp()
    ),
    "masked_fill on booleans": lambda: alone(lambda _, x: (x > 0).masked_fill(x < -1, 2) * x),
    "a sum of integers": lambda: using("node_type", lambda _, k: (k + 1).sum() * k),
    "detach": lambda: after_linear(lambda y: y * y.detach()),
    "no_grad": lambda: alone(_under_no_grad, nn.Linear(WIDTH, OUT)),
    "training=False": lambda: after_linear(lambda y: F.dropout(y, 0.5, training=False)),
    "padding_idx": lambda: using("node_type", lambda m, k: m[0](k), nn.Embedding(TYPES, OUT, 1)),
    "clamp at its bound": lambda: using(
        "x node_type",
        lambda m, x, k: (m[0](x) - m[0](x).detach() + k[:, None]).clamp(0, 2) + m[0](x),
        mlp(WIDTH),
    ),
    "powermean": lambda: convolution(gnn.GENConv(WIDTH, OUT, aggr="powermean", learn_p=True)),
    "a product after ReLU": lambda: using(
        X, lambda m, x, e: m[1](m[0](x).relu(), e), nn.Linear(WIDTH, OUT), gnn.SimpleConv("mul")
    ),
    "unit vectors without loops": lambda: using(
        "pos edge_index", lambda *given: _unit_vectors(*given, True), nn.Linear(3, 3)
    ),
    "forces": lambda: prepared(
        using("pos edge_index shifts batch", _forces, mlp(1)),
        lambda g: (g["pos"], g["edge_index"], g["edge_attr"], g["batch"]),
    ),
    "a leading batch axis": lambda: prepared(
        using(
            X, lambda m, x, e: m[1](m[0](x, e).relu(), e), gnn.GCNConv(WIDTH, 5), gnn.SAGEConv(5, 2)
        ),
        lambda g: _signals(g, WIDTH),
    ),
    "a batch that shares an input": lambda: prepared(
        using(f"{X} pos", lambda m, x, e, pos: m[0](x * pos, e).mean(1), gnn.ChebConv(3, 2, 2)),
        lambda g: (*_signals(g, 3), g["pos"]),
    ),
    "Conv1d along time": lambda: prepared(
        using(
            X,
            lambda m, x, e: m[1](m[0](x).flatten(1), e),
            nn.Conv1d(2, 3, 3, padding=1),
            gnn.GCNConv(21, 2),
        ),
        lambda g: (torch.randn(len(g["x"]), 2, 7), g["edge_index"]),
    ),
    "Conv1d in a batch": lambda: prepared(
        using(X, _along_time, nn.Conv1d(2, 3, 3, dilation=2), gnn.GCNConv(9, 2)),
        lambda g: _signals(g, 2, 7),
    ),
    "channels before nodes": lambda: prepared(
        using(
            X,
            lambda m, x, e: m[1](m[0](x).permute(0, 3, 2, 1), e).permute(0, 3, 2, 1),
            nn.Conv2d(2, 3, (1, 3)),
            gnn.GCNConv(3, 2),
        ),
        lambda g: (_signals(g, 2, 7)[0].transpose(1, 2).contiguous(), g["edge_index"]),
    ),
    "LightGCN": lambda: prepared(gnn.LightGCN(NODES, OUT, 2), lambda g: _of_fixed_size(g)[:1]),
    "RGCNConv without features": lambda: prepared(
        using(
            "edge_index edge_type",
            lambda m, e, k: m[0](None, e, k),
            gnn.RGCNConv(NODES, OUT, TYPES),
        ),
        _of_fixed_size,
    ),
}

# PyTorch's numbers or a refusal, of the export or only of training.
NOT_WRONG = {
    # The state_dict of PyTorch Geometric's Linear leaves out the weights that these two train.
    "GAT with pruning": lambda: _gat_with("pruning"),
    "GAT with weight_norm": lambda: _gat_with("weight_norm"),
    "counting masked rows": lambda: using(
        "x node_type", lambda _, x, kind: x / torch.ones_like(x[kind > 0]).sum(0)
    ),
    "unit vectors": lambda: using(
        "pos edge_index", lambda *given: _unit_vectors(*given, False), nn.Linear(3, 3)
    ),
    "an int in a tensor": lambda: prepared(
        using("x t", lambda _, x, t: x * torch.tensor([t])), lambda g: (g["x"], 5 * len(g["u"]))
    ),
    "in place after dropout": lambda: alone(
        lambda m, x: x + m[0](x),
        nn.Sequential(nn.Dropout(), nn.ReLU(True), nn.Linear(WIDTH, WIDTH)),
    ),
    "pooling masked rows, uncounted": lambda: using(
        "x batch", lambda _, x, k: gnn.global_mean_pool(x[x[:, 0] > 1], k[x[:, 0] > 1])
    ),
    "embedding of masked rows": lambda: using(
        "node_type", lambda m, k: m[0]((k - 1)[k - 1 >= 0]).sum(0), nn.Embedding(TYPES - 1, OUT)
    ),
    "a mean of integers": lambda: using(
        "node_type edge_index", lambda _, k, e: utils.scatter(k[e[0]], e[1], 0, len(k), "mean")
    ),
    "a narrow sum": lambda: using("node_type", lambda _, k: (100 * k).to(torch.uint8) + 100),
    "a hook that asks the model": lambda: prepared(Hooked(), lambda g: (g["x"],)),
    "a backward of its own": lambda: after_linear(Reversed.apply),
    "if self.training": lambda: alone(lambda m, x: m[0](x) * (2 if m.training else 1), mlp(WIDTH)),
    "batch norm on masked rows": lambda: using(
        "x node_type", _masked_norm, nn.Linear(WIDTH, OUT), nn.BatchNorm1d(OUT)
    ),
    "batch norm on three axes": lambda: alone(
        lambda m, x: m[0](x.view(-1, 2, 3)), nn.BatchNorm1d(2)
    ),
    "batch norm over signals": lambda: prepared(
        using(X, lambda m, x, e: m[0](x.reshape(-1, WIDTH)).view(x.shape), nn.BatchNorm1d(WIDTH)),
        lambda g: _signals(g, WIDTH),
    ),
    "batch norm without momentum": lambda: alone(
        lambda m, x: m[0](x), nn.BatchNorm1d(WIDTH, momentum=None)
    ),
    "Dropout1d": lambda: alone(
        lambda m, x: m[1](m[0](x).view(-1, 2, 2)), mlp(WIDTH), nn.Dropout1d()
    ),
    "AlphaDropout": lambda: alone(lambda m, x: m[1](m[0](x)), mlp(WIDTH), nn.AlphaDropout()),
}

REFUSED = {
    "the root of a size": lambda: alone(lambda _, x: x / int(x.size(0) ** 0.5)),
    "a branch on a plain size": lambda: alone(lambda _, x: x if int(x.size(0)) < 10**6 else -x),
    "an assertion on a size": lambda: alone(_asserting_size),
    "no dim_size": lambda: using(
        X, lambda _, x, e: gnn.aggr.SumAggregation()(x[e[0]], e[1]).mean(0)
    ),
    "steps by the size": lambda: alone(lambda _, x: x * len(range(0, len(x), 10**5))),
    "a size in a tensor": lambda: alone(lambda _, x: x / (torch.tensor(len(x)) / 1e5).clamp(min=1)),
    "the product of a shape": lambda: alone(lambda _, x: x if x.shape.numel() < 10**6 else -x),
    "a size in NumPy": lambda: alone(lambda _, x: x / max(1, np.sqrt(len(x)) / 1000)),
    "the logarithm of a size": lambda: alone(lambda _, x: x / max(1, math.log10(len(x)) - 4)),
    "a branch on gradients": lambda: alone(lambda _, x: x if torch.is_grad_enabled() else -x),
    "rounded times": lambda: prepared(
        using("x times", lambda _, x, t: x * (0.1 * t.float()).cos()[:, None]),
        lambda g: (g["x"], 1_700_000_000 + 35 * g["node_type"]),
    ),
    "state in an object": lambda: prepared(Warming(), lambda g: (g["x"],)),
    "state": lambda: prepared(Remembering(), lambda g: (g["x"],)),
    "state in a buffer": lambda: prepared(Counting(), lambda g: (g["x"],)),
}


def cases():
    groups = {"pitfalls": AGREE, "may be refused": NOT_WRONG, "must be refused": REFUSED}
    for group, table in groups.items():
        for name, make in table.items():
            yield group, name, [make]
