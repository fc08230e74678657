"""Every convolution, aggregation, norm and global pool of PyTorch Geometric 2.7, and its models,
each with the inputs that it takes."""

import inspect

import torch
from torch import nn
from torch_geometric import nn as gnn

WIDTH, EDGE_WIDTH, OUT, TYPES = 6, 3, 4, 3
METADATA = (["a", "b"], [("a", "to", "b"), ("b", "back", "a"), ("a", "self", "a")])
ABSTRACT = {"MessagePassing", "Aggregation"}
REFUSED = """WLConv HEATConv MedianAggregation QuantileAggregation SortAggregation global_sort_pool
GPSConv LSTMAggregation GRUAggregation MLPAggregation LCMAggregation GraphMultisetTransformer
SetTransformerAggregation PatchTransformerAggregation HGTConv MeshCNNConv EquilibriumAggregation"""
NEED_EXTENSIONS = """GravNetConv DynamicEdgeConv XConv SplineConv PANConv FusedGATConv
CuGraphSAGEConv CuGraphGATConv CuGraphRGCNConv"""
NOT_IMPORTED = dict.fromkeys(REFUSED.split(), "refused")
NOT_IMPORTED |= dict.fromkeys(NEED_EXTENSIONS.split(), "not run")
NOT_IMPORTED |= dict.fromkeys(["SuperGATConv", "HeteroBatchNorm"], "inference alone")


def graph(nodes, edges, graphs, seed, repeats_loops=True):
    """With loops, duplicate edges and isolated nodes, of which one is the last."""
    random = torch.Generator().manual_seed(seed)

    def normal(*shape):
        return torch.randn(shape, generator=random)

    def below(limit, *shape):
        return torch.randint(limit, shape, generator=random)

    def ends(count):
        size = nodes // graphs
        index = below(graphs, count) * size + below(size - 1, 2, count)
        index[1, :3] = index[0, :3]
        index[:, -5:] = index[:, :5]
        if not repeats_loops:
            index = index.where(index[0] != index[1], index[:, 9:10])
            index[:, :3] = torch.arange(3)
        return index

    index, others = ends(edges), nodes + 3
    pairs = torch.stack([below(nodes, edges + 1), below(others, edges + 1)])
    return {
        "x": normal(nodes, WIDTH),
        "x_0": normal(nodes, WIDTH),
        "msg": normal(nodes, WIDTH),
        "pos": normal(nodes, 3),
        "normal": normal(nodes, 3),
        "edge_index": index,
        "hyperedge_index": index,
        "pos_edge_index": index,
        "neg_edge_index": ends(edges + 2),
        "edge_weight": normal(edges).abs() + 0.1,
        "edge_attr": normal(edges, EDGE_WIDTH),
        "edge_type": below(TYPES, edges),
        "node_type": below(TYPES, nodes),
        "type_vec": below(TYPES, nodes),
        "batch": torch.arange(nodes) // (nodes // graphs),
        "u": normal(graphs, 2),
        "x_dict": {"a": normal(nodes, WIDTH), "b": normal(others, WIDTH)},
        "edge_index_dict": dict(zip(METADATA[1], [pairs, pairs.flip(0)[:, 4:], index])),
    }


def mlp(inputs, outputs=OUT):
    return nn.Sequential(nn.Linear(inputs, 5), nn.ReLU(), nn.Linear(5, outputs))


class Calling(nn.Module):
    """A model whose `forward` takes the inputs of these names, and passes them to `function`."""

    def __init__(self, inner, names, function):
        super().__init__()
        self.inner, self.names, self.function = inner, names, function
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__class__ = type("Calling", (Calling,), {"forward": lambda m, *v: m.run(*v)})
        type(self).forward.__signature__ = inspect.Signature(
            [inspect.Parameter(name, kind) for name in ("self", *names)]
        )

    def run(self, *values):
        return self.function(self.inner, **dict(zip(self.names, values)))


def by_name(module, extra=""):
    """Gives the module the inputs that it needs, and those in `extra`."""
    parameters = inspect.signature(module.forward).parameters.values()
    needed = [
        p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD
    ]
    return Calling(module, needed + extra.split(), lambda m, **given: m(**given))


DEGREES = torch.tensor([1, 3, 5, 4, 2])
PNA = {
    "aggregators": ["mean", "min", "max", "std"],
    "scalers": ["identity", "amplification", "attenuation"],
    "deg": DEGREES,
}
W, A, T = "edge_weight", "edge_attr", "edge_type"
IO = (WIDTH, OUT)

# For each class: the constructor's arguments, its options, and further inputs. The first form of a
# class decides whether it counts as imported; no form may be wrong.
CONVOLUTIONS = {
    "SimpleConv": [((), {}, W), ((), {"aggr": "mean", "combine_root": "self_loop"}, W)],
    "GCNConv": [
        (IO, {}, ""),
        (IO, {"improved": True}, W),
        (IO, {"normalize": False}, W),
        (IO, {"cached": True, "flow": "target_to_source"}, W),
    ],
    "ChebConv": [
        ((*IO, 3), {}, ""),
        ((*IO, 3), {"normalization": "rw"}, W),
        ((*IO, 2), {"normalization": None}, W),
        ((*IO, 3), {"aggr": "mean"}, W),
    ],
    "SAGEConv": [
        (IO, {}, ""),
        (IO, {"aggr": ["max", "var"], "project": True, "normalize": True}, ""),
    ],
    "GraphConv": [(IO, {}, W), (IO, {"aggr": "mean"}, W)],
    "GravNetConv": [((*IO, 3, 4, 2), {}, "")],
    "GatedGraphConv": [((8, 2), {}, W)],
    "ResGatedGraphConv": [(IO, {}, ""), (IO, {"edge_dim": 3}, A)],
    "GATConv": [
        (IO, {"heads": 2, "residual": True, "dropout": 0.5}, ""),
        (IO, {"heads": 2, "edge_dim": 3, "concat": False}, A),
    ],
    "GATv2Conv": [
        (IO, {"heads": 2, "residual": True}, ""),
        (IO, {"share_weights": True, "bias": False}, ""),
        (IO, {"heads": 3, "edge_dim": 3, "fill_value": 0.5}, A),
    ],
    "TransformerConv": [
        (IO, {"heads": 2}, ""),
        (IO, {"heads": 2, "edge_dim": 3, "beta": True, "concat": False}, A),
    ],
    "AGNNConv": [((), {}, "")],
    "TAGConv": [(IO, {}, ""), (IO, {"normalize": False}, W)],
    "GINConv": [((mlp(WIDTH),), {"train_eps": True}, "")],
    "GINEConv": [((mlp(WIDTH),), {"edge_dim": 3}, A)],
    "ARMAConv": [(IO, {"num_stacks": 2, "num_layers": 2, "dropout": 0.2}, W)],
    "SGConv": [(IO, {"K": 2, "cached": True}, "")],
    "SSGConv": [((*IO, 0.1), {"K": 2}, W)],
    "APPNP": [((3, 0.1), {}, W)],
    "MFConv": [(IO, {"max_degree": 4}, "")],
    "RGCNConv": [
        ((*IO, TYPES), {}, T),
        ((*IO, TYPES), {"num_bases": 2, "aggr": "max"}, T),
        ((*IO, TYPES), {"num_blocks": 2}, T),
    ],
    "FastRGCNConv": [((*IO, TYPES), {"aggr": "add"}, T), ((*IO, TYPES), {}, T)],
    "RGATConv": [((*IO, TYPES), {"heads": 2}, T)],
    "SignedConv": [((*IO, True), {}, "")],
    "DNAConv": [((WIDTH,), {"heads": 2}, "")],
    "PointNetConv": [((mlp(WIDTH + 3), mlp(OUT)), {}, "")],
    "GMMConv": [((*IO, 3, 2), {}, A), ((*IO, 3, 2), {"separate_gaussians": True}, A)],
    "SplineConv": [((*IO, 3, 2), {}, A)],
    "NNConv": [((*IO, mlp(3, WIDTH * OUT)), {}, A)],
    "CGConv": [((WIDTH, 3), {"batch_norm": True}, A)],
    "EdgeConv": [((mlp(2 * WIDTH),), {}, "")],
    "DynamicEdgeConv": [((mlp(2 * WIDTH), 2), {}, "")],
    "XConv": [((*IO, 3, 2), {}, "")],
    "PPFConv": [((mlp(WIDTH + 4),), {}, "")],
    "FeaStConv": [(IO, {"heads": 2}, "")],
    "PointTransformerConv": [(IO, {}, "")],
    "HypergraphConv": [(IO, {}, "")],
    "LEConv": [(IO, {}, W)],
    "PNAConv": [(IO, PNA, ""), (IO, PNA | {"edge_dim": 3, "towers": 2, "divide_input": True}, A)],
    "ClusterGCNConv": [(IO, {"diag_lambda": 0.3}, "")],
    "GENConv": [
        (IO, {"learn_t": True, "msg_norm": True, "edge_dim": 3}, A),
        (IO, {"aggr": "powermean", "learn_p": True}, ""),
    ],
    "GCN2Conv": [((WIDTH, 0.1, 0.5, 2), {"shared_weights": False}, W)],
    "PANConv": [((*IO, 2), {}, "")],
    "WLConvContinuous": [((), {}, W)],
    "FiLMConv": [(IO, {}, ""), (IO, {"num_relations": TYPES}, T)],
    "SuperGATConv": [(IO, {"heads": 2}, "")],
    "FAConv": [((WIDTH,), {}, "")],
    "EGConv": [
        (IO, {"num_heads": 2}, ""),
        (IO, {"aggregators": ["symnorm", "max", "std"], "num_heads": 2}, ""),
    ],
    "PDNConv": [((*IO, 3, 5), {}, A)],
    "GeneralConv": [
        (IO, {}, ""),
        (
            IO,
            {
                "in_edge_channels": 3,
                "heads": 2,
                "attention": True,
                "directed_msg": False,
                "l2_normalize": True,
            },
            A,
        ),
    ],
    "HGTConv": [((*IO, METADATA), {}, "")],
    "HEATConv": [((*IO, TYPES, TYPES, 2, 3, 2), {}, A)],
    "HeteroConv": [(({kind: gnn.SAGEConv(*IO) for kind in METADATA[1]},), {}, "")],
    "HANConv": [((*IO, METADATA), {"heads": 2}, "")],
    "LGConv": [((), {}, W)],
    "PointGNNConv": [((mlp(WIDTH, 3), mlp(WIDTH + 3), mlp(OUT, WIDTH)), {}, "")],
    "GPSConv": [((WIDTH, gnn.GCNConv(WIDTH, WIDTH)), {}, "batch")],
    "AntiSymmetricConv": [((WIDTH,), {"num_iters": 2}, "")],
    "DirGNNConv": [((gnn.GCNConv(*IO),), {}, "")],
    "MixHopConv": [(IO, {}, W)],
    "FusedGATConv": [(IO, {"add_self_loops": False}, "")],
    "WLConv": [((), {}, "")],
    "CuGraphRGCNConv": [((*IO, TYPES), {}, "")],
}

AGGREGATIONS = {
    "MultiAggregation": (["mean", "std", "max"],),
    "SoftmaxAggregation": (0.7, True),
    "PowerMeanAggregation": (2.0,),
    "QuantileAggregation": (0.3,),
    "LSTMAggregation": IO,
    "GRUAggregation": IO,
    "Set2Set": (WIDTH, 2),
    "DegreeScalerAggregation": tuple(PNA.values()),
    "SortAggregation": (2,),
    "GraphMultisetTransformer": (WIDTH, 2),
    "AttentionalAggregation": (mlp(WIDTH, 1), mlp(WIDTH)),
    "EquilibriumAggregation": (*IO, [5]),
    "MLPAggregation": (*IO, 40),
    "DeepSetsAggregation": (mlp(WIDTH), mlp(OUT)),
    "SetTransformerAggregation": (WIDTH,),
    "LCMAggregation": IO,
    "PatchTransformerAggregation": (*IO, 2, 4),
}

NORMS = {
    "BatchNorm": [((WIDTH,), {}, ""), ((WIDTH,), {"track_running_stats": False}, "")],
    "HeteroBatchNorm": [((WIDTH, TYPES), {}, "")],
    "InstanceNorm": [((WIDTH,), {"affine": True}, "batch"), ((WIDTH,), {}, "")],
    "LayerNorm": [((WIDTH,), {}, "batch"), ((WIDTH,), {}, ""), ((WIDTH,), {"mode": "node"}, "")],
    "HeteroLayerNorm": [((WIDTH, TYPES), {}, "type_vec")],
    "GraphNorm": [((WIDTH,), {}, "batch"), ((WIDTH,), {}, "")],
    "GraphSizeNorm": [((), {}, "batch"), ((), {}, "")],
    "PairNorm": [((), {}, "batch"), ((), {"scale_individually": True}, "")],
    "MeanSubtractionNorm": [((), {}, "batch"), ((), {}, "")],
    "MessageNorm": [((True,), {}, "")],
    "DiffGroupNorm": [((WIDTH, 2), {}, "")],
}


class EdgeModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.mlp = mlp(2 * WIDTH + EDGE_WIDTH + 2)

    def forward(self, source, target, edge_attr, u, batch):
        return self.mlp(torch.cat([source, target, edge_attr, u[batch]], 1))


class NodeModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.mlp = mlp(WIDTH + OUT + 2)

    def forward(self, x, edge_index, edge_attr, u, batch):
        messages = gnn.aggr.MeanAggregation()(edge_attr, edge_index[1], dim_size=x.size(0))
        return self.mlp(torch.cat([x, messages, u[batch]], 1))


class GlobalModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.mlp = mlp(OUT + 2)

    def forward(self, x, edge_index, edge_attr, u, batch):
        return self.mlp(torch.cat([u, gnn.global_mean_pool(x, batch)], 1))


STACK = (WIDTH, 8, 3, OUT)
MODELS = {
    "GCN": [(STACK, {"norm": "batch_norm", "jk": "cat", "dropout": 0.5}, W)],
    "GraphSAGE": [
        (STACK, {"norm": "layer_norm", "jk": "max"}, "batch"),
        (STACK, {"jk": "lstm"}, ""),
    ],
    "GIN": [(STACK, {"norm": "batch_norm"}, "")],
    "GAT": [(STACK, {"heads": 2}, ""), (STACK, {"heads": 2, "v2": True, "edge_dim": 3}, A)],
    "PNA": [(STACK, PNA | {"edge_dim": 3}, A)],
    "EdgeCNN": [(STACK, {"norm": "graph_norm", "act": "prelu"}, "batch")],
    "MLP": [(([WIDTH, 8, OUT],), {"dropout": 0.3}, "")],
    "MetaLayer": [((EdgeModel(), NodeModel(), GlobalModel()), {}, f"{A} u batch")],
    "AttentiveFP": [((WIDTH, 8, OUT, 3, 2, 2), {}, "")],
}


def _four_neighbors(nodes):
    entries = torch.arange(4 * nodes)
    return torch.stack([entries // 4, (entries // 4 + entries % 4) % nodes])


def _layer(name, arguments, options, extra):
    module = (getattr(gnn, name, None) or getattr(gnn.conv, name))(*arguments, **options)
    if name == "DNAConv":
        return Calling(
            module,
            ["x", "x_0", "edge_index"],
            lambda m, x, x_0, edge_index: m(torch.stack([x, x_0], 1), edge_index),
        )
    if name == "HeteroConv":
        return Calling(module, ["x_dict", "edge_index_dict"], lambda m, **given: m(*given.values()))
    if name == "WLConv":
        return Calling(module, ["node_type", "edge_index"], lambda m, **given: m(*given.values()))
    model = by_name(module, extra)
    if name == "MeshCNNConv":
        model.prepare = lambda g: (g["x"], _four_neighbors(len(g["x"])))
    return model


def _aggregation(name, over_edges):
    options = {"num_layers": 1} if name == "MLPAggregation" else {}
    module = getattr(gnn.aggr, name)(*AGGREGATIONS.get(name, ()), **options)
    if over_edges:
        model = Calling(
            module,
            ["x", "edge_index"],
            lambda m, x, edge_index: m(x[edge_index[0]], edge_index[1], dim_size=len(x)),
        )
        model.prepare = lambda g: (g["x"], g["edge_index"][:, g["edge_index"][1].argsort()])
        return model
    return Calling(module, ["x", "batch"], lambda m, x, batch: m(x, batch))


def _pool(name, names):
    pool, more = getattr(gnn, name), (2,) if name == "global_sort_pool" else ()
    return Calling(None, names, lambda _, x, batch=None: pool(x, batch, *more))


def cases():
    """Yields the group, the name, and a function for each form that makes its model."""
    listed = (
        ("convolutions", gnn.conv.__all__, CONVOLUTIONS),
        ("norms", gnn.norm.__all__, NORMS),
        ("models", list(MODELS), MODELS),
    )
    for group, names, table in listed:
        for name in (name for name in names if name not in ABSTRACT):
            forms = table.get(name, [(IO, {}, "")])
            yield group, name, [lambda n=name, form=form: _layer(n, *form) for form in forms]
    for name in (name for name in gnn.aggr.__all__ if name not in ABSTRACT):
        yield "aggregations", name, [lambda n=name, e=e: _aggregation(n, e) for e in (False, True)]
    for name in (name for name in dir(gnn) if name.startswith("global_")):
        yield "pools", name, [lambda n=name, k=k: _pool(n, k) for k in (["x", "batch"], ["x"])]
