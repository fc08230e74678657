"""Tries `export` on lists that are their model, and on lists that are not.

python tests/io/export_lists.py PATH/TO/predict
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.utils import prune
from torch_geometric import nn as gnn

sys.path.append(str(Path(__file__).parents[2] / "examples"))
from export_torch import export


class Net(nn.Module):
    def __init__(self, function, *steps):
        super().__init__()
        self.function, self.steps = function, nn.ModuleList(steps)

    def forward(self, x, edge_index):
        return self.function(x, edge_index, *self.steps)


def chain(x, edges, *steps):
    for step in steps:
        x = step(x, edges) if isinstance(step, gnn.MessagePassing) else step(x)
    return x


def from_input(x, edges, first, relu, second):
    return second(relu(first(x)), x, edges)


def models():
    """Yields a name, a model, whether it takes a sparse matrix, and whether it must be refused."""
    twice = gnn.GCNConv(6, 6)
    batch = torch.zeros(30, dtype=torch.long)
    yield "residual", Net(lambda x, e, c, r: x + r(c(x, e)), twice, nn.ReLU()), False, True
    yield "node_dim", Net(chain, gnn.SAGEConv(6, 2, node_dim=1)), False, True
    hooked, pruned = gnn.GATConv(6, 2), prune.l1_unstructured(nn.Linear(6, 2), "weight", 0.5)
    hooked.register_forward_hook(lambda _, __, y: y + 1)
    yield "hook", Net(chain, hooked), False, True
    yield "pruning", Net(chain, pruned), False, True
    yield "adj_t", Net(chain, gnn.GCNConv(6, 3), gnn.GCNConv(3, 2, improved=True)), True, False
    yield (
        "lambda_max",
        Net(lambda x, e, c: c(x, e, lambda_max=3), gnn.ChebConv(6, 2, 3)),
        False,
        False,
    )
    yield "x_0", Net(from_input, nn.Linear(6, 6), nn.ReLU(), gnn.GCN2Conv(6, 0.5)), False, False
    yield (
        "batch",
        Net(lambda x, _, n: n(x, batch[: len(x)]), gnn.LayerNorm(6, eps=0.5)),
        False,
        False,
    )
    yield "twice", Net(chain, twice, nn.Tanh(), twice), False, False
    yield "NumPy width", Net(chain, gnn.GCNConv(6, np.int64(2), cached=True)), False, False
    yield "lazy", Net(chain, gnn.SAGEConv(-1, 4), gnn.Linear(-1, 2)), False, False
    yield "two widths", Net(chain, gnn.GATConv((-1, -1), 2)), False, False
    yield "module", Net(chain, gnn.SAGEConv(6, 2, aggr=gnn.MeanAggregation())), False, False


def main(predict, folder):
    torch.manual_seed(0)
    x, edges = torch.randn(30, 6), (torch.rand(30, 30) < 0.2).nonzero().T
    sparse = torch.sparse_coo_tensor(edges.flip(0), torch.ones(edges.shape[1])).to_sparse_csr()
    np.savez(folder / "graph.npz", x=x, edge_index=edges)
    for name, model, is_sparse, is_refused in models():
        expected = None if is_refused else model(x, sparse if is_sparse else edges).detach()
        compiled = torch.compile(model, backend="eager")
        try:
            export(compiled, model.steps, folder / "m", edge_weights=False, adj_t=is_sparse)
        except ValueError as error:
            assert is_refused, error
            print(f"{name}: refused: {error}")
            continue
        assert not is_refused, name
        files = {
            "model": "m.safetensors",
            "layers": "m.json",
            "graph": "graph.npz",
            "output": "y.npy",
        }
        flags = [f"--{flag}={folder / file}" for flag, file in files.items()]
        subprocess.run([predict, *flags, "--json"], check=True, stdout=subprocess.DEVNULL)
        assert np.allclose(np.load(folder / "y.npy"), expected, atol=1e-5), name
        print(f"{name}: agrees")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
