"""Decides whether a user's cell may run by its trace, which must never change a result."""

import io
import pickle
import random
import weakref
from collections import Counter
from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...core.progress import log
from ..cell import Cell
from .recording import Untraceable
from .tracing import Traced, trace_of

# Each node's h in the batch at hand, from a cell and the projected words, by this trace or without one.
States = Callable[[Cell, Tensor, Traced | None], Tensor]

_TRIES = 4
_TOLERANCE = 1e-3
_STEEP = 1e6  # a gradient so large that a cell that clips it must show that


@dataclass
class _Record:
    """Both are kept for each mode, such as training with gradients."""

    batches: Counter[Hashable] = field(default_factory=Counter)
    refused: set[Hashable] = field(default_factory=set)


_records: weakref.WeakKeyDictionary[Cell, _Record] = weakref.WeakKeyDictionary()


def vetted_trace(cell: Cell, x: Tensor, states: States) -> Traced | None:
    """A user's cell may read anything, and that may have changed. So it is traced anew for every batch."""
    record = _records.setdefault(cell, _Record())
    mode = cell.training, torch.is_grad_enabled(), x.dtype
    if not cell.traceable or mode in record.refused:
        return None
    record.batches[mode] += 1
    generators = _generators()
    try:
        if any(
            part._forward_hooks or part._forward_pre_hooks or part._backward_hooks for part in cell.modules()
        ):
            raise Untraceable("has hooks")
        if record.batches[mode].bit_count() == 1:  # the 1st, 2nd, 4th, 8th batch, and so on
            _try_out(_copy_of(cell), x.detach(), states)
        return _without_drawing(cell, x)
    except (Untraceable, Exception) as error:  # A cell that is at fault will raise again on real tensors.
        _restore(*generators)
        record.refused.add(mode)
        reason = error if isinstance(error, Untraceable) else "does something that cannot be traced"
        log.info(f"{type(cell).__name__} runs under autograd, which is slower, as it {reason}.")
        return None


def _without_drawing(cell: Cell, x: Tensor) -> Traced:
    """Another thread may happen to draw a number meanwhile. A cell that draws does so at every try."""
    for _ in range(_TRIES):
        generators, traced = _generators(), trace_of(cell, x)
        if _generators() == generators:
            return traced
    raise Untraceable("draws random numbers")


def _generators() -> tuple[bytes, Any, bytes]:
    """The states of torch's, Python's and NumPy's random numbers, in forms that can be compared."""
    return torch.get_rng_state().numpy().tobytes(), random.getstate(), pickle.dumps(np.random.get_state())


def _restore(of_torch: bytes, of_python: Any, of_numpy: bytes) -> None:
    torch.set_rng_state(torch.frombuffer(bytearray(of_torch), dtype=torch.uint8))
    random.setstate(of_python)
    np.random.set_state(pickle.loads(of_numpy))


def _copy_of(cell: Cell) -> Cell:
    """`deepcopy` refuses a tensor that was computed from weights, such as `project` may keep for `step`."""
    kept = (value for part in cell.modules() for value in vars(part).values() if isinstance(value, Tensor))
    return deepcopy(cell, {id(tensor): tensor.detach().clone() for tensor in kept if not tensor.is_leaf})


def _try_out(copy: Cell, x: Tensor, states: States) -> None:
    """A trace stands for one call at each level, which holds only if a call leaves everything as it was."""
    x.requires_grad_(torch.is_grad_enabled())
    before, first, second = _contents(copy), _without_drawing(copy, x), trace_of(copy, x)
    same = first.trace == second.trace and all(map(torch.equal, first.weights, second.weights))
    if not same or _contents(copy) != before:
        raise Untraceable("draws random numbers, or changes as it runs")

    # A trace misses a branch on the type of a tensor, and a backward pass that the cell brings itself.
    def outcome(traced: Traced | None) -> list[Tensor]:
        h = states(copy, x, traced)
        if not h.requires_grad:
            return [h]
        inputs = [tensor for tensor in (x, *copy.parameters()) if tensor.requires_grad]
        gradients = torch.autograd.grad(h, inputs, torch.full_like(h, _STEEP), materialize_grads=True)
        return [h.detach(), torch.cat([gradient.flatten() for gradient in gradients])]

    for ours, theirs in zip(outcome(first), outcome(None), strict=True):
        if (ours.isnan() != theirs.isnan()).any() or (ours - theirs).norm() > _TOLERANCE * theirs.norm():
            raise Untraceable("gives other states or gradients than its trace does")


def _contents(cell: Cell) -> bytes:
    written = io.BytesIO()
    _Pickler(written).dump([{**vars(part), "_modules": None} for part in cell.modules()])
    return written.getvalue()


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> int | None:
        return id(value) if isinstance(value, FunctionType) else None  # A lambda cannot be pickled.
