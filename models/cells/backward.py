"""Backward passes of the two hot cells, written out by hand.

Levels are walked from the roots down, with one compiled loop for a level's local derivatives. Each
weight's gradient is one product at the end. `d_raw` is the gradient of the gates before their squashing.
"""

import numpy as np
from torch import Tensor

from ...core.sentences import Ints
from ..cell import Tape
from ..kernels import Floats, add_rows, compiled
from ..ops import as_numpy, column_sums, sum_into


def child_sum_backward(tape: Tape, U: Tensor, U_f: Tensor, output_gate: bool) -> tuple[Floats, Floats]:
    schedule, dh = tape.schedule, tape.dh
    U_t, U_f_t = _transposed(U), _transposed(U_f)
    d_raw = np.empty((len(dh), len(U_t)), dh.dtype)
    d_forget = np.zeros_like(dh)  # by child: summed over all the parents that share it
    for (rows, edges), state in zip(schedule.levels[::-1], tape.states[::-1], strict=True):
        if rows.stop < len(dh):
            dh[rows] += d_forget[rows] @ U_f_t
        dc = tape.dc[rows]
        u, gates, tanh_c = state.saved
        _through_nodes(dh[rows], dc, u, gates, tanh_c, output_gate, d_raw[rows])
        if state.forget is not None:
            children, parents = schedule.children[edges], schedule.parents[edges]
            ds = d_raw[rows] @ U_t
            words = tape.words[rows]
            _to_children(
                children, parents, words, state.forget, tape.c, ds, dc, dh, tape.dc, d_forget, tape.dx
            )
    add_rows(tape.dx, tape.words, d_raw)  # the forget gate's columns come last, and are done
    inner = schedule.levels[0][0].stop
    s = sum_into(tape.h[schedule.children], schedule.parent_rows - inner, len(dh) - inner)
    return s.T @ d_raw[inner:], tape.h.T @ d_forget


def binary_backward(tape: Tape, U: Tensor, output_gate: bool) -> tuple[Floats, Floats]:
    schedule, dh, dc = tape.schedule, tape.dh, tape.dc
    U_t, hidden = _transposed(U), dh.shape[1]
    d_raw = np.empty((len(dh), len(U_t)), dh.dtype)
    for (rows, edges), state in zip(schedule.levels[:0:-1], tape.states[:0:-1], strict=True):
        u, gates, tanh_c = state.saved
        children, d_level, dc_level = schedule.children[edges], d_raw[rows], dc[rows]
        _through_nodes(dh[rows], dc_level, u, gates, tanh_c, output_gate, d_level)
        _to_pairs(children, gates, tape.c, dc_level, dc, d_level)
        add_rows(dh, children, (d_level @ U_t).reshape(-1, hidden))
    leaves = schedule.levels[0][0]
    add_rows(tape.dx, tape.words[leaves], np.hstack([dh[leaves], dc[leaves]]))
    pairs, d_inner = tape.h[schedule.children].reshape(-1, 2 * hidden), d_raw[leaves.stop :]
    return pairs.T @ d_inner, np.stack([column_sums(d_inner)] * 2)


def _transposed(weight: Tensor) -> Floats:
    """A copy pays for itself: BLAS would transpose the matrix again at every level."""
    return np.ascontiguousarray(as_numpy(weight).T)


@compiled
def _through_nodes(
    dh: Floats, dc: Floats, u: Floats, gates: Floats, tanh_c: Floats, output_gate: bool, d_raw: Floats
) -> None:
    """Through h = o tanh(c) and c = i u + ...: completes dc, and fills in the columns of u, i and o."""
    n, one = dh.shape[1], np.float32(1)
    for node in range(len(dh)):
        g, d, t = dh[node], dc[node], tanh_c[node]
        if output_gate:
            o, d_o = gates[node, n : 2 * n], d_raw[node, 2 * n : 3 * n]
            for j in range(n):
                d_o[j] = g[j] * t[j] * o[j] * (one - o[j])
                d[j] += g[j] * o[j] * (one - t[j] * t[j])
        else:
            for j in range(n):
                d[j] += g[j] * (one - t[j] * t[j])
        i, v, d_u, d_i = gates[node, :n], u[node], d_raw[node, :n], d_raw[node, n : 2 * n]
        for j in range(n):
            d_u[j] = d[j] * i[j] * (one - v[j] * v[j])
            d_i[j] = d[j] * v[j] * i[j] * (one - i[j])


@compiled
def _through_forget(dc_parent: Floats, f: Floats, c_child: Floats, dc_child: Floats, d_f: Floats) -> None:
    """Through one child's term f_k c_k."""
    for j in range(len(f)):
        passed = dc_parent[j] * f[j]
        dc_child[j] += passed
        d_f[j] = passed * c_child[j] * (np.float32(1) - f[j])


@compiled
def _to_children(
    children: Ints,
    parents: Ints,
    words: Ints,
    f: Floats,
    c: Floats,
    ds: Floats,
    dc_level: Floats,
    dh: Floats,
    dc: Floats,
    d_forget: Floats,
    dx: Floats,
) -> None:
    n = c.shape[1]
    d_f = np.empty_like(c[0])
    for edge in range(len(children)):
        child, parent = children[edge], parents[edge]
        _through_forget(dc_level[parent], f[edge], c[child], dc[child], d_f)
        dh_child, by_child, by_word = dh[child], d_forget[child], dx[words[parent], -n:]
        for j in range(n):
            dh_child[j] += ds[parent, j]
            by_child[j] += d_f[j]
            by_word[j] += d_f[j]


@compiled
def _to_pairs(children: Ints, gates: Floats, c: Floats, dc_level: Floats, dc: Floats, d_raw: Floats) -> None:
    n = c.shape[1]
    for edge in range(len(children)):
        child, parent = children[edge], edge // 2
        at = gates.shape[1] - (2 - edge % 2) * n
        f, d_f = gates[parent, at : at + n], d_raw[parent, n + at : 2 * n + at]
        _through_forget(dc_level[parent], f, c[child], dc[child], d_f)
