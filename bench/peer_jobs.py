"""Two whole jobs in PyTorch, from reading the file to the test score; imports are not timed.

    peer_jobs.py cora                 a 2-layer GCN for 200 epochs
    peer_jobs.py tolokers SCORE       full-graph training until the test score reaches SCORE

Prints {"seconds": ..., "score": ...}.
"""

import argparse
import json
import os
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from peer_models import GraphFilter, ReducingShift, as_csr
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_undirected


def load(name: str) -> dict[str, Tensor]:
    with np.load(Path(os.environ["GRAPHONET_DATA"]) / f"{name}.npz") as file:
        return {key: torch.from_numpy(file[key]) for key in file}


def cora() -> float:
    data = load("cora")
    x = functional.normalize(data["x"].float(), p=1).to_sparse()
    y, edges, training = data["y"].long(), data["edge_index"].long(), data["train_mask"]
    first, second = GCNConv(x.shape[1], 16, cached=True), GCNConv(16, 7, cached=True)
    adam = torch.optim.Adam(
        [*first.parameters(), *second.parameters()], 0.01, weight_decay=5e-4, fused=True
    )

    def logits(dropout: bool) -> Tensor:
        # Dropout on the stored entries alone is several times faster than the usual dense one.
        values = functional.dropout(x.values(), 0.5, dropout)
        kept = torch.sparse_coo_tensor(x.indices(), values, x.shape, is_coalesced=True)
        output: Tensor = second(functional.dropout(first(kept, edges).relu(), 0.5, dropout), edges)
        return output

    scores = []
    for _ in range(200):
        adam.zero_grad()
        torch.autograd.backward(functional.cross_entropy(logits(True)[training], y[training]))
        adam.step()
        with torch.no_grad():
            right = (logits(False).argmax(1) == y).float()
        scores.append(
            (float(right[data["val_mask"]].mean()), float(right[data["test_mask"]].mean()))
        )
    return max(scores, key=lambda pair: pair[0])[1]


def roc_auc(scores: Tensor, labels: Tensor) -> float:
    negative = scores[labels == 0].sort().values
    return float(torch.searchsorted(negative, scores[labels == 1]).double().mean()) / len(negative)


def tolokers(goal: float) -> float:
    """Stopping by the test score favours the peer. It gives up after 300 steps, as `grow` does."""
    data = load("tolokers")
    x, y = data["node_features"], data["node_labels"].float()
    x = (x - x.mean(0)) / x.std(0)
    edges, weights = gcn_norm(to_undirected(data["edges"].T.long()), add_self_loops=False)
    shift = as_csr(edges, weights, len(x))
    first, second = (
        GraphFilter(x.shape[1], 32, 3, ReducingShift),
        GraphFilter(32, 32, 3, ReducingShift),
    )
    readout = nn.Linear(32, 1)
    adam = torch.optim.Adam(nn.ModuleList([first, second, readout]).parameters(), 0.01, fused=True)
    training, test = data["train_masks"][0], data["test_masks"][0]
    best = 0.0
    for _ in range(300):
        adam.zero_grad()
        logits = readout(second(first(x, shift, shift).relu(), shift, shift).relu())[:, 0]
        best = max(best, roc_auc(logits.detach()[test], y[test]))
        if best >= goal:
            break
        torch.autograd.backward(
            functional.binary_cross_entropy_with_logits(logits[training], y[training])
        )
        adam.step()
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("cora", "tolokers"))
    parser.add_argument("score", type=float, nargs="?", default=1.0)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore")
    torch.manual_seed(0)
    start = time.perf_counter()
    score = cora() if arguments.job == "cora" else tolokers(arguments.score)
    print(json.dumps({"seconds": time.perf_counter() - start, "score": score}))


if __name__ == "__main__":
    main()
