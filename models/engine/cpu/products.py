"""Products of one weight matrix with level after level, for compiled loops.

For each product BLAS first copies the weights into a layout that suits it, and for a level of a few rows
that takes longer than the multiplying. With AVX-512, OpenBLAS skips the copy for small products. There the
weights are cut once into narrow, aligned panels, and a level is multiplied as many small products.
"""

from typing import Any

import llvmlite.binding
import numpy as np
from numba import types
from numba.extending import get_cython_function_address

from ....core.sentences import Ints
from ...compiling import compiled, inlined, numbers_at
from ...kernels import Floats

# OpenBLAS calls a product small up to a million multiplications: so many rows, inputs and columns.
SMALL_ROWS, SMALL_INPUTS, PANEL_WIDTH = 48, 320, 64
LARGE_ROWS = 1024
_FEW_ROWS = 10  # For so few, a plain loop has finished before BLAS would have copied the weights.
_CACHE_LINE = 64


def _from_blas(name: str) -> Any:
    """By name, and not by address, so that the loops that call it can be kept on disk."""
    address = get_cython_function_address("scipy.linalg.cython_blas", name)
    llvmlite.binding.add_symbol(f"treelstm_{name}", address)
    return types.ExternalFunction(f"treelstm_{name}", types.void(*[types.int64] * 13))


_sgemm, _dgemm = _from_blas("sgemm"), _from_blas("dgemm")


def laid_out(weight: Floats, in_panels: bool) -> Floats:
    """(panels, inputs, columns of a panel), from (inputs, outputs)."""
    transposed = not weight.flags.c_contiguous
    if not (in_panels or transposed):
        return weight[None]
    width = PANEL_WIDTH if in_panels else weight.shape[1]
    return _cut(np.ascontiguousarray(weight.T) if transposed else weight, transposed, width)


@compiled
def _cut(weight: Floats, transposed: bool, width: int) -> Floats:
    inputs, outputs = weight.shape[::-1] if transposed else weight.shape
    count = (outputs + width - 1) // width
    memory = np.empty(count * inputs * width + _CACHE_LINE, weight.dtype)
    aligned = (_CACHE_LINE - np.int64(memory.ctypes.data) % _CACHE_LINE) // memory.itemsize
    panels = memory[aligned : aligned + count * inputs * width].reshape(count, inputs, width)
    for start in range(0, outputs, PANEL_WIDTH):
        # With unsigned indices, Numba need not allow for negative ones.
        panel, offset, first = start // width, np.uint64(start % width), np.uint64(start)
        for row in range(np.uint64(inputs)):
            for j in range(np.uint64(min(PANEL_WIDTH, outputs - start))):
                panels[panel, row, offset + j] = (
                    weight[first + j, row] if transposed else weight[row, first + j]
                )
    return panels


@compiled
def multiply(
    target: tuple[int, int],
    source: tuple[int, int],
    weights: tuple[int, int],
    shape: tuple[int, int, int],
    adding: bool,
    backwards: bool,
    factors: Floats,
    sizes: Ints,
) -> None:
    """`target = source @ weights`, or `+=`. Each is an address, and how many numbers lie in one of its rows.

    `shape` is the rows, inputs and outputs. BLAS takes its numbers by address: `factors` holds 0 and 1, and
    `sizes` has room for seven more. `backwards` starts with the last panel, which may still be in the cache.
    """
    (rows, inputs, outputs), width, size = shape, weights[1], factors.itemsize
    if rows <= _FEW_ROWS and width == outputs:
        _multiply_few(target, source, weights[0], shape, adding, factors)
        return
    count = (outputs + width - 1) // width
    depth = SMALL_INPUTS if width == PANEL_WIDTH else inputs
    at, zero = np.int64(sizes.ctypes.data), np.int64(factors.ctypes.data)
    sizes[0], sizes[2], sizes[4], sizes[5], sizes[6] = ord("N"), rows, width, source[1], target[1]
    for turn in range(count):
        panel = count - 1 - turn if backwards else turn
        for first in range(0, inputs, depth):
            sizes[1], sizes[3] = min(width, outputs - panel * width), min(depth, inputs - first)
            # BLAS sees every matrix transposed, so the weights come first.
            left = weights[0] + (panel * inputs + first) * width * size, at + 32
            right = source[0] + first * size, at + 40
            result = zero + size * (adding or first > 0), target[0] + panel * width * size, at + 48
            arguments = (at, at, at + 8, at + 16, at + 24, zero + size, *left, *right, *result)
            if size == 4:
                _sgemm(*arguments)
            else:
                _dgemm(*arguments)


@inlined
def _multiply_few(
    target: tuple[int, int],
    source: tuple[int, int],
    weights: int,
    shape: tuple[int, int, int],
    adding: bool,
    like: Floats,
) -> None:
    """It reads the weights once, four of their rows at a time."""
    (rows, inputs, n), size = shape, like.itemsize
    for k in range(0, inputs, 4):
        W = numbers_at(weights + k * n * size, like)
        for row in range(rows):
            t = numbers_at(target[0] + row * target[1] * size, like)
            x = numbers_at(source[0] + (row * source[1] + k) * size, like)
            for j in range(0 if adding or k else n):
                t[j] = 0
            if k + 4 <= inputs:
                a, b, c, d = x[0], x[1], x[2], x[3]
                for j in range(n):
                    t[j] = t[j] + a * W[j] + b * W[n + j] + c * W[2 * n + j] + d * W[3 * n + j]
            else:
                for last in range(inputs - k):
                    a = x[last]
                    for j in range(n):
                        t[j] += a * W[last * n + j]
