"""Seeded models, each a chain of parts of which graphonet supports only some."""

import random

import torch
import torch.nn.functional as F
from torch import nn
from torch_catalogue import WIDTH
from torch_geometric import nn as gnn
from torch_geometric import utils
from torch_pitfalls import CHANGES, CHANGES_TO_LINEAR, Counting, Remembering, Reversed
from torch_users_models import using

COUNT = 200
SQUARE = (WIDTH, WIDTH)


def _plain(function):
    return lambda _: (nn.Identity(), lambda _, x, e, batch: function(x, e, batch))


def _entrywise(function):
    return _plain(lambda x, *_: function(x))


def _on_rows(make):
    return lambda draw: (make(draw), lambda m, x, *_: m(x))


def _convolution(draw):
    kind = draw.choice([gnn.GCNConv, gnn.SAGEConv, gnn.GraphConv, gnn.GATConv, gnn.LEConv])
    module = kind(*SQUARE)
    if draw.random() < 0.4:
        draw.choice(list(CHANGES.values()))(module)
    return module, lambda m, x, e, _: m(x, e)


def _scattered(draw):
    how = draw.choice(["sum", "mean", "max", "min"])
    return _plain(lambda x, e, _: x + utils.scatter(x[e[0]] - x[e[1]], e[1], 0, len(x), how))(draw)


def _masked(m, x, *_):
    y, is_chosen = x.clone(), x[:, 0] > 0.05
    y[is_chosen] = m(x[is_chosen])
    return y


def _without_gradient(m, x, *_):
    with torch.no_grad():
        y = m(x)
    return x + y


# Each takes the generator, and gives a module and how to call it.
SUPPORTED = [
    *[_convolution] * 3,
    _scattered,
    _on_rows(lambda _: nn.Linear(*SQUARE)),
    _on_rows(lambda draw: draw.choice(list(CHANGES_TO_LINEAR.values()))(nn.Linear(*SQUARE))),
    _on_rows(lambda draw: draw.choice([nn.LayerNorm, nn.BatchNorm1d, nn.PReLU])(WIDTH)),
    _on_rows(lambda draw: draw.choice([nn.Tanh, nn.GELU, nn.Softplus, nn.Hardswish, nn.ELU])()),
    _on_rows(lambda draw: draw.choice([nn.ReLU, nn.LeakyReLU, nn.SiLU])(inplace=True)),
    _entrywise(lambda x: x.clamp(-0.5, 0.5).atan() + x.abs().log1p()),
    _entrywise(lambda x: x * x.detach().sigmoid()),
    _entrywise(lambda x: x.cumsum(1).roll(1, 1).softmax(1)),
    _entrywise(lambda x: x - x.mean(0)),
    _entrywise(lambda x: F.normalize(x + 1)),
    _plain(lambda x, _, batch: x + gnn.global_mean_pool(x, batch)[batch]),
    lambda _: (nn.Linear(*SQUARE), _masked),
    lambda _: (nn.Linear(*SQUARE), _without_gradient),
]
DOUBTFUL = [
    _on_rows(lambda draw: draw.choice([Remembering, Counting, nn.AlphaDropout, nn.Dropout])()),
    _on_rows(lambda _: nn.BatchNorm1d(WIDTH, momentum=None)),
    lambda _: (nn.BatchNorm1d(WIDTH), _masked),
    lambda _: (nn.Identity(), lambda m, x, *_: x + 1 if m.training else x),
    _entrywise(Reversed.apply),
    _entrywise(lambda x: x / len(x)),
    _entrywise(lambda x: x * (1 + int(x.shape[0]) // 300)),
    _entrywise(lambda x: x * max(1, x.size(0) - 300)),
    _entrywise(lambda x: x if x.numel() < 2000 else x + 1),
    _entrywise(lambda x: x / float(x.detach().abs().max() + 1)),
    _entrywise(lambda x: x + torch.tensor(x.detach().numpy().max())),
    _entrywise(lambda x: x + (3 * x).round()),
    _entrywise(lambda x: x.half().float()),
    _entrywise(lambda x: x + x.flip(0)),
    _plain(lambda x, e, _: x + utils.scatter(x[e[0]], e[1]).mean(0)),
    _plain(lambda x, e, _: x + utils.degree(utils.coalesce(e)[1], len(x))[:, None]),
    _plain(lambda x, _, batch: x * (int(batch.max()) > 5) + 1),
]


def random_model(seed):
    draw = random.Random(seed)
    kinds = [DOUBTFUL if draw.random() < 0.2 else SUPPORTED for _ in range(draw.randint(2, 4))]
    modules, calls = zip(*(draw.choice(parts)(draw) for parts in kinds), strict=True)

    def forward(m, x, edge_index, batch):
        x = m[-1](x)
        for module, call in zip(m, calls, strict=False):
            x = call(module, x * 1, edge_index, batch)
        return x

    return using("x edge_index batch", forward, *modules, nn.Linear(*SQUARE))


def cases():
    for seed in range(COUNT):
        yield "random", f"seed {seed}", [lambda seed=seed: random_model(seed)]
