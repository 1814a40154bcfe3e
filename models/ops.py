"""The operations that cells are written in.

Each is torch's own on a GPU. On the CPU they go through NumPy, with no copy: its products and tanh are
twice as fast or more on AMD cores, and a compiled loop adds rows faster than `index_add_`. Every backward
pass can itself be differentiated.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..core.sentences import Ints, check_numbers
from .blas import one_pool
from .kernels import Floats, add_rows, keep_drawn

# Below so many multiplications, torch has finished by the time that Python has handed over to NumPy.
_SMALL_PRODUCT = 500_000


def numpy_can_take(x: Tensor) -> bool:
    return x.is_cpu and x.dtype in (torch.float32, torch.float64) and not torch.is_autocast_enabled("cpu")


def as_numpy(x: Tensor) -> Floats:
    """The same memory, unless the tensor's rows are scattered."""
    return np.ascontiguousarray(x.detach().numpy())


def indices(rows: Ints | Tensor, like: Tensor) -> Tensor:
    """Indices on the device of `like`, without waiting for that device."""
    return rows if isinstance(rows, Tensor) else torch.from_numpy(rows).to(like.device, non_blocking=True)


def sigmoid(x: Tensor) -> Tensor:
    return x.sigmoid()


def tanh(x: Tensor) -> Tensor:
    return cast(Tensor, _Tanh.apply(x)) if numpy_can_take(x) else x.tanh()


def affine(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight + bias`, for x of shape (rows, inputs) and a weight of shape (inputs, outputs)."""
    if numpy_can_take(x) and x.dtype == weight.dtype and len(x) * weight.numel() > _SMALL_PRODUCT:
        return cast(Tensor, _Affine.apply(x, weight, bias))
    return x @ weight if bias is None else torch.addmm(bias, x, weight)


def fast_products(wanted: bool) -> AbstractContextManager[object]:
    """Within it, a user's own products of two matrices go through `affine`."""
    return _FastProducts() if wanted else nullcontext()


class _FastProducts(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in _PRODUCTS and not (types or kwargs):
            x, weight, bias = args[0], args[1], args[2] if len(args) > 2 else None
            fits = x.ndim == weight.ndim == 2 and numpy_can_take(x) and not _is_transformed()
            if fits and x.layout == weight.layout == torch.strided and (bias is None or bias.ndim == 1):
                return affine(x, weight.T if function is torch.nn.functional.linear else weight, bias)
        return function(*args, **kwargs or {})


def _is_transformed() -> bool:
    """`vmap` cannot see into our product, and `checkpoint` would make it again as torch's own."""
    saves_otherwise = torch._C._autograd._top_saved_tensors_default_hooks(False) is not None
    return saves_otherwise or torch._C._are_functorch_transforms_active()


_PRODUCTS = {torch.nn.functional.linear, torch.matmul, torch.mm, Tensor.matmul, Tensor.mm, Tensor.__matmul__}


def take(x: Tensor, rows: Ints | Tensor) -> Tensor:
    """`x[rows]`."""
    if numpy_can_take(x) and x.requires_grad:
        return cast(Tensor, _Take.apply(x, np.asarray(rows)))
    return x.index_select(0, indices(rows, x))


def sum_into(x: Tensor, rows: Ints | Tensor, count: int) -> Tensor:
    """`count` rows, each the sum of the rows of x that `rows` sends to it."""
    if numpy_can_take(x):
        rows = np.asarray(rows)
        check_numbers("row", rows, count)
        return cast(Tensor, _SumInto.apply(x, rows, count))
    return x.new_zeros(count, *x.shape[1:]).index_add_(0, indices(rows, x), x)


def _summed(x: Tensor, rows: Ints, count: int) -> Tensor:
    values, width = as_numpy(x), x.shape[1:].numel()
    total = np.zeros((count, *values.shape[1:]), values.dtype)
    add_rows(total.reshape(count, width), rows, values.reshape(len(rows), width))
    return torch.from_numpy(total)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    if not training or not rate:
        return x
    if not numpy_can_take(x):
        return torch.nn.functional.dropout(x, rate)
    # torch draws one number at a time on the CPU. Its generator still decides the mask, through the seed.
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(x.numel() // 4 + 1)
    return cast(Tensor, _Dropout.apply(x, bits.view(np.uint16), rate))


class _Dropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, draws: NDArray[np.uint16], rate: float) -> Tensor:
        ctx.draws, ctx.rate = draws, rate
        values = as_numpy(x).reshape(-1)
        kept = keep_drawn(values, draws, np.uint16(rate * 2**16), values.dtype.type(1 / (1 - rate)))
        return torch.from_numpy(kept.reshape(x.shape))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _Dropout.apply(gradient, ctx.draws, ctx.rate), None, None


class _Affine(torch.autograd.Function):
    @staticmethod
    @one_pool()
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        y = x.detach().numpy() @ weight.detach().numpy()
        if bias is not None:
            y += as_numpy(bias)
        return torch.from_numpy(y)

    @staticmethod
    @one_pool()
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        for_x, for_weight, for_bias = ctx.needs_input_grad
        if torch.is_grad_enabled():  # The caller wants a second derivative, which NumPy would not record.
            x, weight = ctx.saved_tensors
            return gradient @ weight.T, x.T @ gradient, gradient.sum(0) if for_bias else None
        (x, weight), dy = (saved.detach().numpy() for saved in ctx.saved_tensors), as_numpy(gradient)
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
        if torch.is_grad_enabled():
            return _SumInto.apply(gradient, ctx.rows, ctx.count), None
        return _summed(gradient, ctx.rows, ctx.count), None


class _SumInto(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: Ints, count: int) -> Tensor:
        ctx.rows = rows
        return _summed(x, rows, count)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return take(gradient, ctx.rows), None, None
