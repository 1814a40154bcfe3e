"""The operations that cells are written in. Each takes tensors or NumPy arrays.

So one forward step serves autograd on any device and the tuned CPU path, where NumPy's calls cost a
third of torch's. On the CPU, tensors' products go through NumPy too: on AMD cores its BLAS is twice as
fast as torch's.
"""

from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from ..core.sentences import Ints
from .kernels import Floats, add_rows

Array: TypeAlias = Any  # a tensor, or a NumPy array on the tuned path


def numpy_can_take(x: Tensor) -> bool:
    return x.is_cpu and x.dtype in (torch.float32, torch.float64) and not torch.is_autocast_enabled("cpu")


def as_numpy(x: Tensor) -> Floats:
    """The same memory, unless the tensor's rows are scattered."""
    return np.ascontiguousarray(x.detach().numpy())


def indices(rows: Ints | Tensor, like: Tensor) -> Tensor:
    """Indices on the device of `like`, without waiting for that device."""
    return rows if isinstance(rows, Tensor) else torch.from_numpy(rows).to(like.device, non_blocking=True)


def sigmoid(x: Array) -> Array:
    if isinstance(x, Tensor):
        return x.sigmoid()
    y = x * 0.5  # by way of tanh, which is fast and cannot overflow
    np.tanh(y, out=y)
    y *= 0.5
    y += 0.5
    return y


def tanh(x: Array) -> Array:
    if isinstance(x, Tensor):
        return _Tanh.apply(x) if numpy_can_take(x) else x.tanh()
    return np.tanh(x)


def affine(x: Array, weight: Tensor, bias: Array | None = None) -> Array:
    """`x @ weight + bias`, for x of shape (rows, inputs) and a weight of shape (inputs, outputs)."""
    if not isinstance(x, Tensor):
        y = x @ weight.detach().numpy()
        if bias is not None:
            y += as_numpy(bias) if isinstance(bias, Tensor) else bias
        return y
    if numpy_can_take(x):
        return _Affine.apply(x, weight, bias)
    return x @ weight if bias is None else torch.addmm(bias, x, weight)


def take(x: Array, rows: Ints | Tensor) -> Array:
    """`x[rows]`."""
    if not isinstance(x, Tensor):
        return x.take(rows, 0)
    if numpy_can_take(x) and x.requires_grad:
        return _Take.apply(x, np.asarray(rows))
    return x.index_select(0, indices(rows, x))


def sum_into(x: Array, rows: Ints | Tensor, count: int) -> Array:
    """`count` rows, each the sum of the rows of x that `rows` sends to it."""
    if not isinstance(x, Tensor):
        total = np.zeros((count, x.shape[1]), x.dtype)
        add_rows(total, np.asarray(rows), x)
        return total
    if numpy_can_take(x):
        return _SumInto.apply(x, np.asarray(rows), count)
    return x.new_zeros(count, x.shape[1]).index_add_(0, indices(rows, x), x)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    if not training or not rate:
        return x
    if not numpy_can_take(x):
        return torch.nn.functional.dropout(x, rate)
    # torch draws one number at a time on the CPU. Its generator still decides the mask, through the seed.
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(x.numel() // 4 + 1)
    kept = bits.view(np.uint16)[: x.numel()] >= int(rate * 2**16)
    return x * torch.from_numpy(kept * np.float32(1 / (1 - rate))).view(x.shape)


class _Affine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return torch.from_numpy(affine(as_numpy(x), weight, bias))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), dy = map(as_numpy, ctx.saved_tensors), as_numpy(gradient)
        for_x, for_weight, for_bias = ctx.needs_input_grad
        return (
            torch.from_numpy(dy @ weight.T) if for_x else None,
            torch.from_numpy(x.T @ dy) if for_weight else None,
            torch.from_numpy(column_sums(dy)) if for_bias else None,
        )


def column_sums(x: Floats) -> Floats:
    """`x.sum(0)` as a product, which is several times faster."""
    return np.ones(len(x), x.dtype) @ x


class _Tanh(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        y = torch.from_numpy(np.tanh(x.detach().numpy()))
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return torch.ops.aten.tanh_backward(gradient, *ctx.saved_tensors)


class _Take(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: Ints) -> Tensor:
        ctx.rows, ctx.count = rows, len(x)
        return torch.from_numpy(x.detach().numpy()[rows])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(sum_into(as_numpy(gradient), ctx.rows, ctx.count)), None


class _SumInto(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: Ints, count: int) -> Tensor:
        ctx.rows = rows
        return torch.from_numpy(sum_into(as_numpy(x), rows, count))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return take(gradient, ctx.rows), None, None
