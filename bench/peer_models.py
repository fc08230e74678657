"""The networks and the timing that the peer's workloads are made of."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn


def median_ms(run: Callable[[], object], repeats: int = 5) -> float:
    """After two calls that warm it up."""
    run()
    run()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


class Shift(torch.autograd.Function):
    """S @ x, with a transpose made beforehand: autograd would make one at every step."""

    @staticmethod
    def forward(context: Any, shift: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        context.transposed = transposed
        return shift @ x

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, context.transposed @ gradients[0].contiguous()


class ReducingShift(Shift):
    """The same through PyTorch's own sparse kernel, which on some processors beats MKL's."""

    @staticmethod
    def forward(context: Any, shift: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        context.transposed = transposed
        product: Tensor = torch.sparse.mm(shift, x, "sum")
        return product

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, torch.sparse.mm(context.transposed, gradients[0].contiguous(), "sum")


class GraphFilter(nn.Module):
    """The sum of S^k X H_k, shifting whichever side is narrower."""

    def __init__(self, inputs: int, outputs: int, taps: int, kernel: Any = Shift) -> None:
        super().__init__()
        self.taps = nn.ModuleList(nn.Linear(inputs, outputs, bias=k == 0) for k in range(taps))
        self.horner = outputs < inputs
        self.kernel = kernel

    def forward(self, x: Tensor, shift: Tensor, transposed: Tensor) -> Tensor:
        first, *rest = reversed(self.taps) if self.horner else self.taps
        y: Tensor = first(x)
        for tap in rest:
            if self.horner:
                y = self.kernel.apply(shift, transposed, y) + tap(x)
            else:
                x = self.kernel.apply(shift, transposed, x)
                y = y + tap(x)
        return y


def step_ms(
    layers: Sequence[nn.Module],
    x: Tensor,
    graph: tuple[Tensor, ...],
    activation: Callable[[Tensor], Tensor] = torch.relu,
) -> float:
    """Forward, mean squared error, backward and Adam, for layers that end as wide as they start."""
    target = torch.randn_like(x)
    adam = torch.optim.Adam(nn.ModuleList(layers).to(x.dtype).parameters(), 1e-3, fused=True)

    def step() -> None:
        adam.zero_grad()
        h = x
        for layer in layers[:-1]:
            h = activation(layer(h, *graph))
        torch.autograd.backward(nn.functional.mse_loss(layers[-1](h, *graph), target))
        adam.step()

    return median_ms(step, 3)


def as_csr(edges: Tensor, weights: Tensor, nodes: int) -> Tensor:
    """S(target, source) = weight."""
    return torch.sparse_coo_tensor(edges.flip(0), weights, (nodes, nodes)).to_sparse_csr()
