"""The Child-Sum cell's tuned pass."""

import numpy as np

from ...core.sentences import Ints
from ..kernels import Floats, add_rows, compiled
from .shared import (
    TunedPass,
    add_to,
    back_through_forget,
    back_through_nodes,
    by_gate,
    finish_memories,
    finish_outputs,
    keep,
    product,
    squash_forget_gates,
    transposed,
)


class ChildSumPass(TunedPass):
    def forward(self) -> None:
        h, c, schedule, (U, U_f) = self.h, self.c, self.schedule, self.weights
        U_by_gate, edges = by_gate(U, self.config.hidden), (schedule.edge_starts, schedule.children)
        self.gates, self.s = self.new(len(U_by_gate), *h.shape), self.new(*h.shape)
        self.f = self.new(len(schedule.children), h.shape[1])
        U_f_h = self.new(*h.shape)  # once for each child, however many parents share it
        for first, end in schedule.bounds:
            if first:
                _sum_children(first, end, *edges, h, self.s)
                np.matmul(self.s[first:end], U_by_gate, out=self.gates[:, first:end])
            else:
                self.gates[:, :end] = 0
            _gather(first, end, *edges, self.words, self.x, U_f_h, self.gates, self.f, c)
            finish_outputs(first, end, self.gates, c, self.tanh_c, h, self.config.output_gate)
            if end < len(h):
                np.matmul(h[first:end], U_f, out=U_f_h[first:end])

    def backward(self, dh: Floats, dc: Floats) -> list[Floats]:
        schedule, (U_t, U_f_t) = self.schedule, map(transposed, self.weights)
        edges = schedule.edge_starts, schedule.children
        d_raw, dx = self.new(len(dh), len(U_t)), np.zeros_like(self.x)
        d_U_f_h = np.zeros_like(dh)
        for first, end in reversed(schedule.bounds):
            if end < len(dh):
                dh[first:end] += d_U_f_h[first:end] @ U_f_t
            back_through_nodes(first, end, self.gates, self.tanh_c, self.config.output_gate, dh, dc, d_raw)
            if first:
                ds = product(d_raw[first:end], U_t)
                _back_to_children(first, *edges, self.words, self.f, self.c, ds, dh, dc, d_U_f_h, dx)
        add_rows(dx, self.words, d_raw)  # the forget gate's columns come last, and are done
        leaves = schedule.bounds[0][1]
        return [dx, self.s[leaves:].T @ d_raw[leaves:], self.h.T @ d_U_f_h]

    def forget_gates(self) -> Floats:
        return self.f


@compiled
def _sum_children(first: int, end: int, edge_starts: Ints, children: Ints, h: Floats, s: Floats) -> None:
    s[first:end] = 0
    for row in range(first, end):
        for edge in range(edge_starts[row], edge_starts[row + 1]):
            add_to(s[row], h[children[edge]])


@compiled
def _gather(
    first: int,
    end: int,
    edge_starts: Ints,
    children: Ints,
    words: Ints,
    x: Floats,
    U_f_h: Floats,
    gates: Floats,
    f: Floats,
    c: Floats,
) -> None:
    """Add each node's word to its gates, and work out its forget gates and its memory."""
    n = c.shape[1]
    for row in range(first, end):
        word = x[words[row]]
        for gate in range(len(gates)):
            add_to(gates[gate, row], word[gate * n :])
        for edge in range(edge_starts[row], edge_starts[row + 1]):
            raw, from_word, from_child = f[edge], word[-n:], U_f_h[children[edge]]
            for j in range(n):
                raw[j] = from_word[j] + from_child[j]
    squash_forget_gates(f[edge_starts[first] : edge_starts[end]])
    c[first:end] = 0
    for row in range(first, end):
        for edge in range(edge_starts[row], edge_starts[row + 1]):
            keep(c[row], f[edge], c[children[edge]])
    finish_memories(first, end, gates, c)


@compiled
def _back_to_children(
    first: int,
    edge_starts: Ints,
    children: Ints,
    words: Ints,
    f: Floats,
    c: Floats,
    ds: Floats,
    dh: Floats,
    dc: Floats,
    d_U_f_h: Floats,
    dx: Floats,
) -> None:
    d_f = np.empty_like(c[0])
    for row in range(first, first + len(ds)):
        for edge in range(edge_starts[row], edge_starts[row + 1]):
            child = children[edge]
            back_through_forget(dc[row], f[edge], c[child], dc[child], d_f)
            add_to(dh[child], ds[row - first])
            add_to(d_U_f_h[child], d_f)
            add_to(dx[words[row], -len(d_f) :], d_f)
