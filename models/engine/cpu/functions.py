"""The functions that a trace can apply, for single numbers in compiled loops, and their slopes."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from ...compiling import inlined
from ..trace import Op

# tanh(x) = x P(x²) / Q(x²), fitted up to the point where float32 can no longer tell tanh from 1.
# Unlike a call to the C library this vectorises, and it is right to a few units in the last place.
P1, P2, P3, P4 = map(np.float32, (0.134158597, 0.00353707884, 2.12993889e-05, 1.43330301e-08))
Q1, Q2, Q3, Q4 = map(np.float32, (0.46749186, 0.0260344922, 0.000335377284, 8.17189071e-07))
LIMIT, ZERO, HALF, ONE = map(np.float32, (8.5, 0, 0.5, 1))


def tanh(x: Any) -> Any:
    return math.tanh(x)


@overload(tanh, jit_options={"error_model": "numpy", "fastmath": {"contract"}, "forceinline": True})
def _compiled_tanh(x: Any) -> Callable[[Any], Any]:
    def rational(x: Any) -> Any:
        x = LIMIT if x > LIMIT else x  # written so that NaN passes through
        x = -LIMIT if x < -LIMIT else x
        z = x * x
        P = ONE + z * (P1 + z * (P2 + z * (P3 + z * P4)))
        return x * P / (ONE + z * (Q1 + z * (Q2 + z * (Q3 + z * Q4))))

    return rational if x == numba.float32 else tanh


@inlined
def sigmoid(x: Any) -> Any:
    return HALF + HALF * tanh(HALF * x)


@inlined
def applied(function: int, x: Any) -> Any:
    """Any of the functions but those two."""
    if function == Op.RELU:
        return ZERO if x < ZERO else x
    if function == Op.EXP:
        return np.exp(x)
    if function == Op.EXACT_SIGMOID:
        return ONE / (ONE + np.exp(-x))
    return np.sqrt(x) if function == Op.SQRT else ONE / x


@inlined
def times_slope(gradient: Any, function: int, y: Any) -> Any:
    """The slope is that at the point where the function gives y."""
    if function == Op.SIGMOID or function == Op.EXACT_SIGMOID:
        return gradient * (y * (ONE - y))
    if function == Op.TANH:
        return gradient * (ONE - y * y)
    if function == Op.RELU:
        return ZERO if y <= ZERO else gradient  # even an infinite one
    if function == Op.EXP:
        return gradient * y
    return gradient * HALF / y if function == Op.SQRT else -(gradient * y) * y  # y * y alone could overflow
