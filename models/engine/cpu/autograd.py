"""Makes a whole pass on the CPU one node of autograd's graph."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, cast

import numpy as np
import torch
from torch import Tensor

from ...blas import one_pool
from ...kernels import Floats
from ...ops import as_numpy


class CpuPass(Protocol):
    def forward(self) -> tuple[Floats, Floats]:
        """h and c, each (rows, hidden)."""

    def backward(self, dh: Floats, dc: Floats) -> Sequence[Floats | None]:
        """The gradients of its inputs. It adds to dh and dc as it walks from the roots down."""


def on_cpu(
    walk: CpuPass, again: Callable[..., tuple[Tensor, Tensor]], *inputs: Tensor
) -> tuple[Tensor, Tensor]:
    """h and c from a pass over these inputs' memory. `again` gives them from the inputs in plain torch."""
    return cast(tuple[Tensor, Tensor], _CpuPath.apply(walk, again, *inputs))


def as_tensor(values: Floats | None) -> Tensor | None:
    return None if values is None else torch.from_numpy(values)


class _CpuPath(torch.autograd.Function):
    @staticmethod
    @one_pool()
    def forward(
        ctx: Any, walk: CpuPass, again: Callable[..., tuple[Tensor, Tensor]], *inputs: Tensor
    ) -> tuple[Tensor, Tensor]:
        h, c = map(torch.from_numpy, walk.forward())
        ctx.walk, ctx.again = walk, again
        ctx.save_for_backward(*inputs, h, c)
        ctx.set_materialize_grads(False)
        return h, c

    @staticmethod
    @one_pool()
    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        # This raises if a tensor was changed in place, which matters as the pass reads the same memory.
        *inputs, h, _ = ctx.saved_tensors
        if torch.is_grad_enabled():  # The caller wants a second derivative, which the CPU pass lacks.
            return None, None, *_differentiable_gradients(ctx.again, inputs, gradients)
        dh, dc = (np.zeros_like(as_numpy(h)) if g is None else g.numpy(force=True).copy() for g in gradients)
        return None, None, *map(as_tensor, ctx.walk.backward(dh, dc))


def _differentiable_gradients(
    function: Callable[..., tuple[Tensor, ...]], inputs: list[Tensor], gradients: tuple[Tensor | None, ...]
) -> tuple[Tensor | None, ...]:
    # One input may have been computed from another. Views keep that path from being counted twice.
    views = [each.view_as(each) if each.requires_grad else each.detach().requires_grad_() for each in inputs]
    pairs = [(y, dy) for y, dy in zip(function(*views), gradients, strict=True) if y.requires_grad]
    outputs, given = [y for y, _ in pairs], [torch.zeros_like(y) if dy is None else dy for y, dy in pairs]
    return torch.autograd.grad(outputs, views, given, create_graph=True, allow_unused=True)
