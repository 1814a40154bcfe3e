"""How many floating-point operations a model needs, and how many a core can do in a second."""

import time
from typing import Any
from unittest import mock

import numpy as np
from torch.utils.flop_counter import FlopCounterMode

from treelstm.models import ops
from treelstm.models.engine.cpu.dt_rnn import DTPass
from treelstm.models.engine.cpu.passes import TracedPass
from treelstm.training.trainer import Trainer


def peak() -> float:
    a, times = np.ones((1000, 1000), np.float32), []
    for _ in range(2):
        started = time.perf_counter()
        a @ a
        times.append(time.perf_counter() - started)
    return 2 * len(a) ** 3 / min(times)


def operations(run: Trainer) -> int:
    """The floating-point operations of a pass's products, after equal subtrees and words are shared."""
    counts = []
    affine, traced, by_kinds = ops._Affine.apply, TracedPass.gradients, DTPass.backward

    def counted_affine(x: Any, weight: Any, bias: Any) -> Any:
        counts.append(2 * len(x) * weight.numel() * (2 + x.requires_grad))
        return affine(x, weight, bias)

    # Each product is made three times: forward, and for the gradients of the states and of the weights.
    def counted_trace(walk: TracedPass, end: int) -> Any:
        for one in walk.program.products:
            rows = walk.counts(end)[walk.program.tables[one.target.table].per]
            counts.append(6 * rows * one.a.width * one.target.width)
        return traced(walk, end)

    def counted_kinds(walk: DTPass, *gradients: Any) -> Any:
        counts.append(6 * len(walk.kinds) * walk.weights[0].size)
        return by_kinds(walk, *gradients)

    with (
        mock.patch.object(ops._Affine, "apply", counted_affine),
        mock.patch.object(TracedPass, "gradients", counted_trace),
        mock.patch.object(DTPass, "backward", counted_kinds),
        FlopCounterMode(display=False) as in_torch,
    ):
        run.train_pass()
    return sum(counts) + in_torch.get_total_flops()
