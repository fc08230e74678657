"""Times PyTorch Geometric on the model that `fit` trains for a collection of molecules.

    peer_molecules.py hiv.npz EPOCHS

Each epoch is a shuffled pass through the training graphs, and then a validation, as in `fit`.
"""

import sys
import time

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import GINEConv, global_add_pool, global_max_pool

WIDTH = 64
LAYERS = 4
DROPOUT = 0.2
GRAPHS_PER_BATCH = 128


class Categories(nn.Module):
    """The sum of a learnt row for each column's category."""

    def __init__(self, values: Tensor) -> None:
        super().__init__()
        counts = values.amax(0) + 1
        self.first = counts.cumsum(0) - counts
        self.table = nn.EmbeddingBag(int(counts.sum()), WIDTH, mode="sum")

    def forward(self, values: Tensor) -> Tensor:
        rows: Tensor = self.table(values + self.first)
        return rows


def mlp(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU(inplace=True), nn.Linear(WIDTH, outputs))


class Molecules(nn.Module):
    """The network, and the collection that it takes its batches from."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.data = {key: torch.from_numpy(value).long() for key, value in np.load(path).items()}
        self.usual_nodes = len(self.data["x"]) / len(self.data["y"])
        self.atoms, self.bonds = Categories(self.data["x"]), Categories(self.data["edge_attr"])
        self.convolutions = nn.ModuleList(GINEConv(mlp(WIDTH, WIDTH)) for _ in range(LAYERS))
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(LAYERS))
        self.head = mlp(3 * WIDTH, 1)

    def rows(self, key: str, graphs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The rows of those graphs, the owner of each, and how far each graph's rows move.

        This is far quicker than a DataLoader, which joins the graphs one by one.
        """
        first = self.data[key][graphs]
        counts = self.data[key][graphs + 1] - first
        owners = torch.repeat_interleave(counts)
        moves = first - (counts.cumsum(0) - counts)
        return torch.arange(len(owners)) + moves[owners], owners, moves

    def forward(self, graphs: Tensor) -> Tensor:
        nodes, batch, moves = self.rows("node_ptr", graphs)
        edges, owners, _ = self.rows("edge_ptr", graphs)
        edge_index = self.data["edge_index"][:, edges] - moves[owners]
        x, e = self.atoms(self.data["x"][nodes]), self.bonds(self.data["edge_attr"][edges])
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            y = norm(convolution(x, edge_index, e)).relu_()
            x = x + nn.functional.dropout(y, DROPOUT, self.training)
        total = global_add_pool(x, batch, len(graphs))
        mean = total / batch.bincount()[:, None]
        most = global_max_pool(x, batch, len(graphs))
        logits: Tensor = self.head(torch.cat([mean, total / self.usual_nodes, most], 1))
        return logits[:, 0]


def main() -> None:
    model = Molecules(sys.argv[1])
    training, validation = ((model.data["split"] == part).nonzero()[:, 0] for part in (0, 1))
    labels = model.data["y"].float()
    adam = torch.optim.Adam(model.parameters(), 0.002, fused=True)
    start = time.perf_counter()
    for epoch in range(int(sys.argv[2])):
        model.train()
        for graphs in training[torch.randperm(len(training))].split(GRAPHS_PER_BATCH):
            adam.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(model(graphs), labels[graphs]).backward()
            adam.step()
        model.eval()
        with torch.no_grad():
            logits = torch.cat([model(graphs) for graphs in validation.split(GRAPHS_PER_BATCH)])
        loss = nn.functional.binary_cross_entropy_with_logits(logits, labels[validation])
        print(f"epoch {epoch + 1}: validation loss {loss:.4f}, {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
