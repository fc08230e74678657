"""Models as people write them, which must import, and those that must be refused."""

import torch
import torch.nn.functional as F
from peer_solver import Solver
from torch import nn
from torch_catalogue import EDGE_WIDTH, METADATA, OUT, WIDTH, Calling, mlp
from torch_geometric import nn as gnn
from torch_geometric import utils
from torch_geometric.data import Batch, Data, HeteroData


class Molecules(nn.Module):
    """It takes a `Batch`, looks up categories, keeps a virtual node, and uses one module twice."""

    def __init__(self):
        super().__init__()
        self.atoms, self.bonds, self.virtual = (nn.Embedding(n, 4) for n in (3, 3, 1))
        self.conv, self.norm = gnn.GINEConv(mlp(4, 4)), nn.BatchNorm1d(4)
        self.head, self.spare = nn.Linear(8, 2), nn.Linear(2, 2)

    def forward(self, data):
        x, e = self.atoms(data.z), self.bonds(data.edge_type)
        virtual = self.virtual(torch.zeros(data.batch[-1].item() + 1, dtype=torch.long))
        for _ in range(2):
            x = x + F.dropout(
                self.norm(self.conv(x + virtual[data.batch], data.edge_index, e)),
                0.1,
                self.training,
            )
            virtual = virtual + gnn.global_add_pool(x, data.batch, data.num_graphs)
        return self.head(torch.cat([gnn.global_max_pool(x, data.batch), virtual], 1)), x

    def prepare(self, g):
        whole = Data(
            z=g["node_type"],
            edge_type=g["edge_type"],
            edge_index=g["edge_index"],
            num_nodes=len(g["x"]),
        )
        parts = [whole.subgraph(g["batch"] == k) for k in range(len(g["u"]))]
        return (Batch.from_data_list([part.update({"y": torch.ones(1)}) for part in parts]),)


class OwnGcn(gnn.MessagePassing):
    """It normalises by hand, and keeps a tensor between `message` and `forward`."""

    def __init__(self):
        super().__init__(aggr="add")
        self.lin = nn.Linear(WIDTH, OUT)

    def forward(self, x, edge_index):
        edge_index, _ = utils.add_self_loops(edge_index, num_nodes=x.size(0))
        row, col = edge_index
        scale = utils.degree(col, x.size(0), dtype=x.dtype).pow(-0.5)
        scale[scale == float("inf")] = 0
        y = self.propagate(edge_index, x=self.lin(x), norm=scale[row] * scale[col])
        assert not torch.isnan(y).any()
        return y + utils.scatter(self.kept, row, dim_size=len(x), reduce="max")

    def message(self, x_j, norm):
        self.kept = norm.view(-1, 1) * x_j
        return self.kept


def using(names, function, *modules):
    """`function` takes the modules, and the inputs of these names."""
    return Calling(nn.ModuleList(modules), names.split(), lambda m, **g: function(m, *g.values()))


def prepared(model, prepare):
    model.prepare = prepare
    return model


def _two_sets(g):
    pairs = g["edge_index_dict"][METADATA[1][0]]
    return g["x_dict"]["a"], pairs, pairs[:1].T.float().sin(), g["x_dict"]["b"]


def _sparse(g):
    ends, size = g["edge_index"].flip(0), (len(g["x"]),) * 2
    return g["x"], torch.sparse_coo_tensor(ends, g["edge_weight"], size).coalesce().to_sparse_csr()


def _hetero_data(g):
    data = HeteroData()
    for kind, x in g["x_dict"].items():
        data[kind].x = x
    for kind, ends in g["edge_index_dict"].items():
        data[kind].edge_index = ends
    return (data,)


def _in_place(m, x, edge_index):
    y = torch.zeros(x.size(0), 2 * WIDTH)
    y[:, ::2] = x
    view = y[:, 1::2]
    view.index_add_(0, edge_index[1], x[edge_index[0]])
    x *= 2
    y[x[:, 0] > 0] = m[0](y[x[:, 0] > 0])
    return y[:, [3, 0, 1, 7]] + x.flip(1)[:, :4]


def _equivariant(m, x, pos, edge_index):
    row, col = edge_index
    gap = pos[row] - pos[col]
    message = m[0](torch.cat([x[row], x[col], gap.norm(dim=1, keepdim=True)], 1))
    moved = pos + utils.scatter(gap * message[:, :1], col, 0, len(x), "mean")
    return {"pos": moved, "edges": message, "energy": message.sum() / 3, "all": x.std(0)}


def _functions(m, x):
    unary = [
        F.softplus,
        F.mish,
        F.selu,
        F.celu,
        F.hardswish,
        F.relu6,
        F.logsigmoid,
        F.softsign,
        F.normalize,
        torch.sign,
        torch.atan,
        torch.expm1,
        torch.cosh,
    ]
    mixed = [
        x.softmax(0),
        x.log_softmax(1),
        x.cumsum(1),
        F.gelu(x, approximate="tanh"),
        x.clamp(-1, 0.5),
        F.pad(x, (1, 2), value=3.0),
        x.roll(2, 1),
        x.abs() ** x,
        F.glu(x),
        m[0](x),
        m[1](x),
    ]
    return torch.cat([f(x) for f in unary] + mixed, 1)


def _bipartite_batch(g):
    rows, pairs, values, columns = _two_sets(g)
    size = len(rows) + len(columns)
    data = Data(rows=rows, edge_index=pairs, edge_attr=values, columns=columns, num_nodes=size)
    return (Batch.from_data_list([data]),)


def _into_base(m, x, edge_index):
    row, col = edge_index
    spread = col[:, None].expand(-1, WIDTH)
    is_reached = torch.zeros(len(x), dtype=torch.bool).index_add(0, col, x[row, 0] > 0)
    counts = torch.bincount(col, minlength=len(x))
    return x.scatter_reduce(0, spread, 2 * x[row], "amax") + (is_reached + counts)[:, None]


def _gcn(outputs=OUT):
    return gnn.GCNConv(WIDTH, outputs)


X = "x edge_index"
USUAL = {
    "solver": lambda: prepared(Solver(WIDTH, WIDTH, 4), _two_sets),
    "molecules": Molecules,
    "own GCN": lambda: using(X, lambda m, x, e: m[0](x, e), OwnGcn()),
    "residual": lambda: using(X, lambda m, x, e: x + m[0](x, e).relu(), _gcn(WIDTH)),
    "Sequential": lambda: using(
        X,
        lambda m, x, e: m[0](x, e),
        gnn.Sequential(
            "x, edge_index", [(_gcn(), "x, edge_index -> x"), nn.ReLU(True), gnn.Linear(-1, 2)]
        ),
    ),
    "loops twice": lambda: using(
        f"{X} edge_weight",
        lambda m, x, e, w: (
            m[0](x, *utils.add_self_loops(e, w, 0.5, len(x)))
            + m[1](x, utils.add_self_loops(e, num_nodes=len(x))[0])
        ),
        _gcn(),
        gnn.GATConv(WIDTH, OUT),
    ),
    "loops removed": lambda: using(
        X, lambda m, x, e: m[0](x, utils.remove_self_loops(e)[0]), gnn.SAGEConv(WIDTH, OUT)
    ),
    "links": lambda: using(
        f"{X} neg_edge_index",
        lambda m, x, e, pairs: (m[0](x, e)[pairs[0]] * x[pairs[1]]).sum(-1),
        _gcn(WIDTH),
    ),
    "chosen nodes": lambda: prepared(
        using(f"{X} roots", lambda m, x, e, k: m[0](x, e)[k], _gcn()),
        lambda g: (g["x"], g["edge_index"], g["edge_index"][0, :9]),
    ),
    "owner": lambda: prepared(
        using("x owner graphs time", lambda m, x, k, n, t: gnn.global_mean_pool(x * t, k, n)),
        lambda g: (g["x"], g["batch"], len(g["u"]), len(g["u"]) / 4),
    ),
    "adj_t": lambda: prepared(
        using(
            "x adj_t",
            lambda m, x, a: m[0](x, a) + m[1](x, a) + (a @ x)[:, :OUT],
            gnn.GCNConv(WIDTH, OUT, improved=True),
            gnn.SAGEConv(WIDTH, OUT),
        ),
        _sparse,
    ),
    "lambda_max": lambda: using(
        X, lambda m, x, e: m[0](x, e, lambda_max=3.0), gnn.ChebConv(WIDTH, OUT, 3)
    ),
    "node_dim": lambda: using(
        "x x_0 edge_index",
        lambda m, x, y, e: m[0](torch.stack([x, y]), e).transpose(0, 1),
        gnn.SAGEConv(WIDTH, OUT, node_dim=1),
    ),
    "to_hetero": lambda: prepared(
        using(
            "data",
            lambda m, data: m[0](data.x_dict, data.edge_index_dict),
            gnn.to_hetero(gnn.GraphSAGE(WIDTH, 5, 2), METADATA),
        ),
        _hetero_data,
    ),
    "bipartite Batch": lambda: prepared(
        using(
            "data",
            lambda m, d: m[0](d.rows, d.edge_index, d.edge_attr, d.columns),
            Solver(WIDTH, WIDTH, 4),
        ),
        _bipartite_batch,
    ),
    "pair of ends": lambda: prepared(
        using("x edges", lambda m, x, e: x.index_add(0, e[1], x[e[0]])),
        lambda g: (g["x"], list(g["edge_index"])),
    ),
    "fixed shapes": lambda: prepared(
        using("pos cell shift", lambda m, pos, cell, shift: pos @ cell + shift),
        lambda g: (g["pos"], g["normal"][:3], g["normal"][4]),
    ),
    "as many steps as graphs": lambda: prepared(
        using("x batch steps", lambda m, x, k, steps: gnn.global_add_pool(x**steps, k)),
        lambda g: (g["x"], g["batch"], 3),
    ),
    "into a base": lambda: using(X, _into_base),
    "classes": lambda: using("x", lambda m, x: (x.argmax(1), x.relu().argmin(1), x.log() <= 0)),
    "tokens": lambda: using(
        "x",
        lambda m, x: m[0](torch.stack([x, m[1](x, x)], 1)),
        nn.TransformerEncoderLayer(WIDTH, 2, 8, dropout=0, batch_first=True),
        nn.Bilinear(WIDTH, WIDTH, WIDTH),
    ),
    "in place": lambda: using(X, _in_place, nn.Linear(2 * WIDTH, 2 * WIDTH)),
    "equivariant": lambda: using("x pos edge_index", _equivariant, mlp(2 * WIDTH + 1, EDGE_WIDTH)),
    "functions": lambda: using(
        "x",
        _functions,
        nn.GroupNorm(2, WIDTH),
        nn.utils.parametrizations.weight_norm(nn.Linear(WIDTH, 2)),
    ),
}

REFUSED = {
    "size": lambda x, e: x / x.size(0),
    "length": lambda x, e: x * len(x) ** -0.5,
    "count of edges": lambda x, e: x + torch.tensor(e.shape[1]),
    "value": lambda x, e: x / x.max().item(),
    "list": lambda x, e: x * x[0].tolist()[0],
    "NumPy": lambda x, e: torch.from_numpy(x.numpy()),
    "branch": lambda x, e: x if x.sum() > 0 else -x,
    "branch on a size": lambda x, e: x if x.size(0) < 10_000 else -x,
    "branch on a length": lambda x, e: x if len(x) < 10_000 else -x,
    "first rows": lambda x, e: x[:10_000],
    "first row": lambda x, e: x - x[0],
    "positions": lambda x, e: x + torch.arange(len(x))[:, None],
    "noise": lambda x, e: x + torch.randn_like(x),
    "dropout": lambda x, e: F.dropout(x),
    "unknown": lambda x, e: x.erfinv(),
    "sorted": lambda x, e: x.sort(0).values,
    "each with each": lambda x, e: (x @ x.T).sum(1),
    "some rows": lambda x, e: x[x[:, 0] > 0],
    "rounding": lambda x, e: x.long().float(),
    "uncounted loops": lambda x, e: utils.degree(utils.add_self_loops(e)[0][1], len(x)),
    "uncounted nodes": lambda x, e: utils.scatter(x[e[0]], e[1]).relu().mean(0),
    "chunks": lambda x, e: torch.cat([part - part.mean(0) for part in x.split(1024)]),
    "ordered ends": lambda x, e: (e[0] < e[1]).float(),
    "both directions": lambda x, e: utils.degree(utils.to_undirected(e)[1], len(x)),
}


def cases():
    for name, make in USUAL.items():
        yield "usual code", name, [make]
    for name, f in REFUSED.items():
        yield "must be refused", name, [lambda f=f: using(X, lambda _, x, e: f(x, e))]
