"""What the tuned passes of both cells share.

Gates are kept gate by gate, (gates, rows, hidden), in the order u, i, (o), so that one gate of one level
is a single run of memory. Their gradients are kept row by row, (rows, gates * hidden), as products want them.
"""

from functools import lru_cache

import numpy as np

from ...core.sentences import Ints
from ..cell import CellConfig
from ..cells.equations import forget_gate, memory, output
from ..kernels import Floats, compiled
from ..ops import tanh
from ..schedule import Schedule
from .squashing import ONE

# OpenBLAS multiplies in place up to this many multiplications. Above it, it first repacks the weights,
# which for a narrow level takes longer than the product.
SMALL_PRODUCT = 1_000_000


class TunedPass:
    """A cell over a whole schedule. `x` holds the projected words, and `words` each row's row of it."""

    def __init__(
        self, config: CellConfig, schedule: Schedule, x: Floats, words: Ints, weights: list[Floats]
    ) -> None:
        self.config, self.schedule, self.x, self.words, self.weights = config, schedule, x, words, weights
        self.h, self.c, self.tanh_c = (self.new(len(words), config.hidden) for _ in range(3))

    def new(self, *shape: int) -> Floats:
        return np.empty(shape, self.x.dtype)

    def forward(self) -> None:
        """Fill in h and c."""
        raise NotImplementedError

    def backward(self, dh: Floats, dc: Floats) -> list[Floats]:
        """The gradients of x and of the weights. It adds to dh and dc as it walks from the roots down."""
        raise NotImplementedError

    def forget_gates(self) -> Floats:
        """(edges, hidden)"""
        raise NotImplementedError


def by_gate(weight: Floats, hidden: int) -> Floats:
    """(inputs, gates * hidden) seen as (gates, inputs, hidden)."""
    return weight.reshape(len(weight), -1, hidden).transpose(1, 0, 2)


def transposed(weight: Floats) -> Floats:
    """A copy pays for itself: BLAS would transpose the matrix again at every level."""
    return np.ascontiguousarray(weight.T)


def product(a: Floats, weight: Floats) -> Floats:
    """`a @ weight`, in blocks of columns where that makes each a small product."""
    width = _block_width(len(a), *weight.shape)
    if width == weight.shape[1]:
        return a @ weight
    result = np.empty((len(a), weight.shape[1]), a.dtype)
    np.matmul(a, by_gate(weight, width), out=by_gate(result, width))
    return result


@lru_cache(maxsize=4096)
def _block_width(rows: int, inputs: int, outputs: int) -> int:
    widest = min(SMALL_PRODUCT // (rows * inputs), outputs)
    return next((width for width in range(widest, 47, -1) if outputs % width == 0), outputs)


@compiled
def add_to(total: Floats, more: Floats) -> None:
    for j in range(len(total)):
        total[j] += more[j]


@compiled
def squash_forget_gates(raw: Floats) -> None:
    f = raw.reshape(-1)
    for j in range(len(f)):
        f[j] = forget_gate(f[j])


@compiled
def keep(kept: Floats, f: Floats, c_child: Floats) -> None:
    for j in range(len(kept)):
        kept[j] += f[j] * c_child[j]


@compiled
def finish_memories(first: int, end: int, gates: Floats, memories: Floats) -> None:
    """For these rows, turn the raw u and i into gates, and the kept memory into c."""
    u, i, c = (
        gates[0][first:end].reshape(-1),
        gates[1][first:end].reshape(-1),
        memories[first:end].reshape(-1),
    )
    for j in range(len(c)):
        c[j], u[j], i[j] = memory(u[j], i[j], c[j])


@compiled
def finish_outputs(
    first: int,
    end: int,
    gates: Floats,
    memories: Floats,
    squashed: Floats,
    outputs: Floats,
    output_gate: bool,
) -> None:
    c, tanh_c = memories[first:end].reshape(-1), squashed[first:end].reshape(-1)
    h = outputs[first:end].reshape(-1)
    if output_gate:
        o = gates[2][first:end].reshape(-1)
        for j in range(len(c)):
            h[j], o[j], tanh_c[j] = output(o[j], c[j])
    else:
        for j in range(len(c)):
            h[j] = tanh_c[j] = tanh(c[j])


@compiled
def back_through_output(
    dh: Floats, o: Floats, tanh_c: Floats, output_gate: bool, dc: Floats, d_o: Floats
) -> None:
    """For one row, through h = o tanh(c): completes dc, and fills in the gradient of the raw o."""
    if output_gate:
        for j in range(len(dh)):
            d_o[j] = dh[j] * tanh_c[j] * o[j] * (ONE - o[j])
            dc[j] += dh[j] * o[j] * (ONE - tanh_c[j] * tanh_c[j])
    else:
        for j in range(len(dh)):
            dc[j] += dh[j] * (ONE - tanh_c[j] * tanh_c[j])


@compiled
def back_through_nodes(
    first: int,
    end: int,
    gates: Floats,
    tanh_c: Floats,
    output_gate: bool,
    dh: Floats,
    dc: Floats,
    d_raw: Floats,
) -> None:
    """Through h and c = i u + ...: completes dc, and fills in the columns of u, i and o."""
    n = dh.shape[1]
    for row in range(first, end):
        u, i, o, d = gates[0, row], gates[1, row], gates[2 if output_gate else 1, row], dc[row]
        d_u, d_i, d_o = d_raw[row, :n], d_raw[row, n : 2 * n], d_raw[row, 2 * n :]
        back_through_output(dh[row], o, tanh_c[row], output_gate, d, d_o)
        for j in range(n):
            d_u[j] = d[j] * i[j] * (ONE - u[j] * u[j])
            d_i[j] = d[j] * u[j] * i[j] * (ONE - i[j])


@compiled
def back_through_forget(dc_parent: Floats, f: Floats, c_child: Floats, dc_child: Floats, d_f: Floats) -> None:
    """Through one child's term f_k c_k."""
    for j in range(len(f)):
        passed = dc_parent[j] * f[j]
        dc_child[j] += passed
        d_f[j] = passed * c_child[j] * (ONE - f[j])
