"""A network on the constraints and variables of an integer program, which scores each variable."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing


class HalfConvolution(MessagePassing):
    """From one set of nodes to the other."""

    def __init__(self, width: int) -> None:
        super().__init__("add")
        self.here, self.there = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.edge = nn.Linear(1, width, bias=False)
        self.final = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width))
        self.post = nn.LayerNorm(width)
        self.out = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, left: Tensor, edge_indices: Tensor, values: Tensor, right: Tensor) -> Any:
        size = (left.shape[0], right.shape[0])
        sums = self.propagate(edge_indices, size=size, nodes=(left, right), values=values)
        return self.out(torch.cat([self.post(sums), right], dim=-1))

    def message(self, nodes_i: Tensor, nodes_j: Tensor, values: Tensor) -> Any:
        return self.final(self.here(nodes_i) + self.edge(values) + self.there(nodes_j))


class Solver(nn.Module):
    def __init__(self, of_constraints: int, of_variables: int, width: int) -> None:
        super().__init__()
        self.constraints, self.variables = (
            nn.Sequential(nn.LayerNorm(count), nn.Linear(count, width), nn.ReLU())
            for count in (of_constraints, of_variables)
        )
        self.to_constraints, self.to_variables = HalfConvolution(width), HalfConvolution(width)
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(
        self, constraints: Tensor, edge_indices: Tensor, values: Tensor, variables: Tensor
    ) -> Any:
        reverse = torch.stack([edge_indices[1], edge_indices[0]], dim=0)
        constraints, variables = self.constraints(constraints), self.variables(variables)
        constraints = self.to_constraints(variables, reverse, values, constraints)
        variables = self.to_variables(constraints, edge_indices, values, variables)
        return self.head(variables).squeeze(-1)
