"""Operations of PyTorch, written with those that have rules."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
import torch.nn.functional as F
from torch import Tensor

from .table import COMPOSED, composed

Dims = Sequence[int] | int | None
Number: TypeAlias = Tensor | float


def _tensor(x: Number) -> Tensor:
    return torch.as_tensor(x, dtype=torch.float64 if isinstance(x, float) else None)


def _truth(x: Number) -> Tensor:
    return _tensor(x).bool()


def _elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    return scale * torch.where(x > 0, x, alpha * (x.clamp(max=0) * input_scale).expm1())


@composed("softplus")
def softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    z = x * beta
    return torch.where(z > threshold, x, z.clamp(max=threshold).exp().log1p() / beta)


@composed("lstm")
def lstm(x: Tensor, state: Sequence[Tensor] | Tensor, *rest: Any) -> Any:
    """PyTorch 2.10's own decomposition leaves an axis too many in the last states."""
    if isinstance(state, Tensor):  # The sizes of a packed sequence.
        return NotImplemented
    y, hidden, cell = torch.ops.aten.lstm.input.decompose(x, state, *rest)
    return y, hidden.reshape(state[0].shape), cell.reshape(state[1].shape)


COMPOSED.update(
    dropout=lambda x, *_: x,  # The same memory. Its rule takes the calls that drop entries.
    neg=lambda x: x * -1,
    rsub=lambda x, y, alpha=1: x * -alpha + y,
    reciprocal=lambda x: x**-1,
    rsqrt=lambda x: x.sqrt() ** -1,
    log2=lambda x: x.log() / math.log(2),
    log10=lambda x: x.log() / math.log(10),
    tan=lambda x: x.sin() / x.cos(),
    sinh=lambda x: (x.expm1() - (-x).expm1()) / 2,
    cosh=lambda x: (x.exp() + (-x).exp()) / 2,
    asin=lambda x: x.atan2((1 - x * x).sqrt()),
    acos=lambda x: (1 - x * x).sqrt().atan2(x),
    sign=lambda x: (x > 0).to(x.dtype) - (x < 0).to(x.dtype),
    lt=lambda x, y: _tensor(y).gt(x),
    ge=lambda x, y: ~(x < y) & ~x.isnan() & ~_tensor(y).isnan(),
    le=lambda x, y: ~(x > y) & ~x.isnan() & ~_tensor(y).isnan(),
    ne=lambda x, y: ~(x == y),
    isnan=lambda x: x.ne(x),
    isinf=lambda x: x.abs() == math.inf,
    logical_not=lambda x: x == 0,
    logical_and=lambda x, y: _truth(x) * _truth(y),
    logical_or=lambda x, y: _truth(x) + _truth(y),
    logical_xor=lambda x, y: _truth(x) != _truth(y),
    bitwise_and=lambda x, y: (
        x.logical_and(y) if _tensor(y).dtype == x.dtype == torch.bool else NotImplemented
    ),
    bitwise_or=lambda x, y: (
        x.logical_or(y) if _tensor(y).dtype == x.dtype == torch.bool else NotImplemented
    ),
    any=lambda x, dim=None, keepdim=False: x.bool().float().sum(dim, keepdim) > 0,
    all=lambda x, dim=None, keepdim=False: (x == 0).float().sum(dim, keepdim) == 0,
    hardtanh=lambda x, low=-1, high=1: x.clamp(low, high),
    hardsigmoid=lambda x: F.hardtanh(x / 6 + 0.5, 0, 1),
    hardswish=lambda x: x * F.hardsigmoid(x),
    threshold=lambda x, low, value: torch.where(x > low, x, value),
    _prelu_kernel=lambda x, slope: x.relu() + x.clamp(max=0) * slope,
    elu=_elu,
    celu=lambda x, alpha=1: _elu(x, alpha, 1, 1 / alpha),
    mish=lambda x: x * softplus(x).tanh(),
    log_sigmoid=lambda x: -softplus(-x),
    glu=lambda x, dim=-1: x.chunk(2, dim)[0] * x.chunk(2, dim)[1].sigmoid(),
    lerp=lambda x, y, share: x + (y - x) * share,
    addcmul=lambda x, y, z, value=1: x + y * z * value,
    addcdiv=lambda x, y, z, value=1: x + y / z * value,
    dot=lambda x, y: (x * y).sum(),
    mv=lambda x, y: (x @ y[:, None])[:, 0],
    tril=lambda x, k=0: x.where(torch.ones(x.shape[-2:]).tril(k).bool(), 0),
    triu=lambda x, k=0: x.where(torch.ones(x.shape[-2:]).triu(k).bool(), 0),
    index_add=lambda x, dim, index, terms, alpha: x.index_add(dim, index, terms * alpha),
    scatter=lambda *given, reduce="": (
        torch.scatter_add(*given) if reduce == "add" else NotImplemented
    ),
    one_hot=lambda x, count=-1: (
        (x[..., None] == torch.arange(count)).long() if count > 0 else NotImplemented
    ),
    _weight_norm=lambda v, g, dim=0: v * (g / torch.norm_except_dim(v, 2, dim)),
)


@composed("clamp")
def clamp(x: Tensor, min: Number | None = None, max: Number | None = None) -> Tensor:
    x = x if min is None else x.clamp_min(min)
    return x if max is None else x.clamp_max(max)


@composed("pow")
def power(x: Number, p: Number) -> Tensor:
    """For an exponent that varies. By cos(πp), a negative number may have a whole one."""
    dtype = torch.result_type(x, p)
    if not dtype.is_floating_point:
        return NotImplemented
    x, p = (torch.as_tensor(y, dtype=dtype) for y in (x, p))
    size = (x.abs().masked_fill(x == 0, 1).log() * p).exp()
    turned = (p.detach() * math.pi).cos()
    sign = turned.masked_fill(turned.abs() < 1 - 1e-6, math.nan).where(x < 0, 1)
    at_zero = (x * (p == 1) + (p == 0)).masked_fill(p < 0, math.inf)
    return at_zero.where(x == 0, size * sign)


@composed("cumsum")
def running_sum(x: Tensor, dim: int, dtype: torch.dtype | None = None) -> Tensor:
    """Each step doubles the length of the run that an entry sums."""
    y = x.to(dtype or (x.dtype if x.is_floating_point() else torch.long)).movedim(dim, -1).clone()
    for step in range((y.shape[-1] - 1).bit_length()):
        y = y + F.pad(y[..., : -(2**step)], (2**step, 0))
    return y.movedim(-1, dim)


@composed("gather")
def gather_features(x: Tensor, dim: int, index: Tensor, **_: object) -> Tensor:
    x, index = x.movedim(dim, -1), index.movedim(dim, -1)
    is_chosen = index[..., None] == torch.arange(x.shape[-1])
    return x[..., None, :].where(is_chosen, 0).sum(-1).movedim(-1, dim)


def _first_place(is_best: Tensor, dim: int, keepdim: bool) -> Tensor:
    count = is_best.shape[dim]
    places = torch.arange(count).where(is_best.movedim(dim, -1), count)
    return places.movedim(-1, dim).amin(dim, keepdim)


@composed("argmax")
def argmax(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    return NotImplemented if dim is None else _first_place(x == x.amax(dim, True), dim, keepdim)


@composed("argmin")
def argmin(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    return argmax(-x, dim, keepdim)


@composed("bincount")
def bincount(index: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    terms = torch.ones_like(index) if weights is None else weights
    return terms.new_zeros(minlength or int(index.max()) + 1).index_add(0, index, terms)


@composed("bilinear")
def bilinear(x: Tensor, y: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return _scaled((x[..., None] * y[..., None, :]).flatten(-2) @ weight.flatten(1).T, None, bias)


@composed("scaled_dot_product_attention")
def attention(q: Tensor, k: Tensor, v: Tensor, *settings: Any, **options: Any) -> Tensor:
    return torch.ops.aten._scaled_dot_product_attention_math(q, k, v, *settings, **options)[0]


@composed("nan_to_num")
def nan_to_num(x: Tensor, nan: Any = None, high: Any = None, low: Any = None) -> Tensor:
    largest = torch.finfo(torch.float32).max
    x = x.masked_fill(x.isnan(), nan or 0).masked_fill(
        x == math.inf, largest if high is None else high
    )
    return x.masked_fill(x == -math.inf, -largest if low is None else low)


@composed("gelu")
def gelu_by_tanh(x: Tensor, approximate: str = "none") -> Any:
    curve = (math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)).tanh()
    return x * (curve + 1) / 2 if approximate == "tanh" else NotImplemented


@composed("atan2")
def atan2(y: Tensor, x: Tensor) -> Tensor:
    """The smaller is divided by the larger, so that the angle has a gradient on the axes."""
    is_steep = y.abs() > x.abs()
    larger = y.where(is_steep, x)
    angle = (x.where(is_steep, y) / larger.masked_fill(larger == 0, 1)).atan()
    half_turn = math.pi - (y < 0).to(angle.dtype) * (2 * math.pi)
    return (half_turn / 2 - angle).where(is_steep, angle + half_turn * (x < 0))


@composed("linalg_cross")
def cross(x: Tensor, y: Tensor, dim: int = -1) -> Tensor:
    return x.roll(-1, dim) * y.roll(1, dim) - x.roll(1, dim) * y.roll(-1, dim)


@composed("addmm", "baddbmm", "addmv")
def add_product(x: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    return a @ b * alpha + (x * beta if beta else 0)


@composed("_safe_softmax")
def softmax_or_zero(x: Tensor, dim: int, *_: object) -> Tensor:
    return softmax(x, dim).masked_fill(x.amax(dim, keepdim=True) == -math.inf, 0)


@composed("_softmax")
def softmax(x: Tensor, dim: int, *_: object) -> Tensor:
    weights = (x - x.amax(dim, keepdim=True)).exp()
    return weights / weights.sum(dim, keepdim=True)


@composed("logsumexp")
def logsumexp(x: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    top = x.amax(dim, keepdim=True)
    top = top.masked_fill(top.isinf(), 0)
    y = (x - top).exp().sum(dim, keepdim=True).log() + top
    return y if keepdim else y.squeeze(dim)


@composed("_log_softmax")
def log_softmax(x: Tensor, dim: int, *_: object) -> Tensor:
    x = x - x.amax(dim, keepdim=True)
    return x - x.exp().sum(dim, keepdim=True).log()


@composed("var")
def variance(
    x: Tensor, dim: Dims = None, *, correction: Any = None, keepdim: bool = False
) -> Tensor:
    squares = (x - x.mean(dim, keepdim=True)) ** 2
    if correction == 0:
        return squares.mean(dim, keepdim)
    count = (squares >= 0).to(x.dtype).sum(dim, keepdim)
    return squares.sum(dim, keepdim) / (count - (1 if correction is None else correction))


@composed("std")
def deviation(*arguments: Any, **options: Any) -> Tensor:
    return variance(*arguments, **options).sqrt()


@composed("linalg_vector_norm", "norm")
def norm(x: Tensor, p: Any = 2, dim: Dims = None, keepdim: bool = False, **_: object) -> Tensor:
    if p in (2, None):
        return (x * x).sum(dim, keepdim).sqrt()
    if math.isinf(p):
        return (torch.amax if p > 0 else torch.amin)(x.abs(), dim or (), keepdim)
    return (
        (x.abs() ** p).sum(dim, keepdim) ** (1 / p) if p else (x != 0).to(x.dtype).sum(dim, keepdim)
    )


def _standard(x: Tensor, dims: Dims, eps: float) -> Tensor:
    centred = x - x.mean(dims, keepdim=True)
    return centred / ((centred * centred).mean(dims, keepdim=True) + eps).sqrt()


def _scaled(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


@composed("layer_norm")
def layer_norm(
    x: Tensor, shape: list[int], weight: Any = None, bias: Any = None, eps: float = 1e-5, *_: object
) -> Tensor:
    return _scaled(_standard(x, list(range(-len(shape), 0)), eps), weight, bias)


@composed("group_norm")
def group_norm(
    x: Tensor, groups: int, weight: Any = None, bias: Any = None, eps: float = 1e-5, *_: object
) -> Tensor:
    y = _standard(x.reshape(len(x), groups, -1), -1, eps).reshape(x.shape)
    return _scaled(y.movedim(1, -1), weight, bias).movedim(-1, 1)


@composed("batch_norm")
def batch_norm(x: Tensor, *arguments: Any) -> Tensor:
    weight, bias, mean, spread, training, _, eps = arguments[:7]
    x = x.movedim(1, -1)
    y = (
        _standard(x, list(range(x.dim() - 1)), eps)
        if training
        else (x - mean) / (spread + eps).sqrt()
    )
    return _scaled(y, weight, bias).movedim(-1, 1)


@composed("convolution")
def convolution(x: Tensor, weight: Tensor, bias: Tensor | None, *settings: Any) -> Any:
    """A product with the windows, which may slide along any axis of a fixed length."""
    _, _, _, transposed, _, groups = settings
    if transposed:
        return NotImplemented
    axes = weight.dim() - 2
    stride, padding, dilation = (list(each) * (axes // len(each)) for each in settings[:3])
    x = F.pad(x, [width for width in padding[::-1] for _ in range(2)])
    for k, size in enumerate(weight.shape[2:]):
        x = x.unfold(2 + k, (size - 1) * dilation[k] + 1, stride[k])[..., :: dilation[k]]
    windows = x.movedim(1, 1 + axes).flatten(1 + axes).chunk(groups, -1)
    parts = [
        part @ own.flatten(1).T for part, own in zip(windows, weight.chunk(groups), strict=True)
    ]
    return _scaled(torch.cat(parts, -1), None, bias).movedim(-1, 1)
