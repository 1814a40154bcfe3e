"""The order in which a batch of trees is computed: level by level, with equal subtrees only once.

A *node* is a place in the forest. Each distinct subtree gets one row of the state matrices, so nodes with
equal subtrees share a row. The rows are sorted by height. A level is therefore one slice of them, and the
edges down to its children are one slice of the edges.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ...core.sentences import Ints
from ...core.trees import ROOT
from ..compiling import compiled
from .forest import Forest


@dataclass(frozen=True)
class Schedule:
    rows: Ints  # (nodes,) the row of each node
    nodes: Ints  # (rows,) one node of each row
    level_starts: Ints  # (levels + 1,) the first level holds the leaves
    edge_starts: Ints  # (rows + 1,)
    children: Ints  # (edges,) the row at an edge's lower end; siblings are in reading order
    parents: Ints  # (edges,) the row at its upper end, counted from the start of that level
    child_nodes: Ints  # (edges,) the node at its lower end, among the children of the node in `nodes`

    @classmethod
    def of(cls, forest: Forest, keys: Ints, with_roles: bool = False) -> Self:
        """Two nodes share a row if they have the same key and their children do too, in order.

        `with_roles`, those children must also have the same roles, and stand on the same sides.
        """
        roles = forest.roles if with_roles and forest.roles is not None else keys[:0]
        return cls(*_schedule(forest.starts, forest.parents, keys, roles, with_roles))

    @classmethod
    def of_pairs(cls, count: int) -> Self:
        """So many parents, each over two leaves of its own."""
        rows, edges = np.arange(3 * count), np.arange(2 * count)
        edge_starts = 2 * (np.arange(3 * count + 1) - 2 * count).clip(0)
        return cls(rows, rows, np.array([0, 2, 3]) * count, edge_starts, edges, edges // 2, edges)

    def roles(self, forest: Forest) -> Ints | None:
        """Each edge's child's relation or tag."""
        return None if forest.roles is None else forest.roles[self.child_nodes]

    @cached_property
    def bounds(self) -> list[tuple[int, int]]:
        """Each level's first row, and one past its last."""
        return list(pairwise(self.level_starts.tolist()))

    @property
    def leaves(self) -> int:
        """How many rows have no children. They come first."""
        return int(self.level_starts[1])

    @property
    def degrees(self) -> Ints:
        """How many children each row has."""
        return self.edge_starts[1:] - self.edge_starts[:-1]

    def edges(self, first: int, end: int) -> slice:
        """The edges down from these rows."""
        return slice(self.edge_starts[first], self.edge_starts[end])

    @cached_property
    def parent_rows(self) -> Ints:
        """The row at each edge's upper end."""
        return np.arange(len(self.nodes)).repeat(self.degrees)

    @cached_property
    def positions(self) -> Ints:
        """Each edge's child's place from its head: -1, -2, ... on the left, and 1, 2, ... on the right."""
        on_left = self.child_nodes < self.nodes[self.parent_rows]
        lefts = np.bincount(self.parent_rows[on_left], minlength=len(self.nodes))
        ranks = np.arange(len(self.children)) - (self.edge_starts[:-1] + lefts)[self.parent_rows]
        return np.where(on_left, ranks, ranks + 1)


@compiled
def _group(groups: Ints, count: int) -> tuple[Ints, Ints]:
    """A stable counting sort: where each group starts, and the members in order."""
    starts = np.zeros(count + 1, np.int64)
    for group in groups:
        starts[group + 1] += 1
    for group in range(count):
        starts[group + 1] += starts[group]
    members, free = np.empty_like(groups), starts.copy()
    for member in range(len(groups)):
        members[free[groups[member]]] = member
        free[groups[member]] += 1
    return starts, members


@compiled
def _heights(parents: Ints, child_starts: Ints) -> Ints:
    """Climb from each leaf. A node's height is known once all its children have arrived."""
    size = len(parents)
    heights, arrived = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
    for node in range(size):
        complete = child_starts[node + 1] == child_starts[node]
        while complete and node < size:
            heights[parents[node]] = max(heights[parents[node]], heights[node] + 1)
            node = parents[node]
            arrived[node] += 1
            complete = arrived[node] == child_starts[node + 1] - child_starts[node]
    return heights


@compiled
def _schedule(starts: Ints, local_parents: Ints, keys: Ints, roles: Ints, sided: bool) -> tuple[Ints, ...]:
    size = len(keys)
    above = np.empty_like(keys)  # counted over the batch; the roots hang from one extra node
    for tree in range(len(starts) - 1):
        for node in range(starts[tree], starts[tree + 1]):
            above[node] = size if local_parents[node] == ROOT else starts[tree] + local_parents[node]
    below_starts, below = _group(above, size + 1)
    heights = _heights(above, below_starts)
    height_starts, by_height = _group(heights[:size], heights[size])

    rows, nodes, children, parents = np.empty_like(keys), keys.copy(), keys.copy(), keys.copy()
    lower, marks = keys.copy(), keys.copy()  # at each edge, the child and what else must agree about it
    level_starts, edge_starts = np.zeros_like(height_starts), np.zeros(size + 1, np.int64)
    slots = 4
    while slots < 2 * size:
        slots *= 2
    table = np.full(slots, -1)  # a hash table of rows, with linear probing
    count = 0
    for level in range(len(height_starts) - 1):
        for node in by_height[height_starts[level] : height_starts[level + 1]]:
            # Write the node down as the next row, and keep that row only if it is new.
            first, degree = edge_starts[count], below_starts[node + 1] - below_starts[node]
            code = keys[node]
            for k in range(degree):
                lower[first + k] = child = below[below_starts[node] + k]
                children[first + k] = rows[child]
                marks[first + k] = (2 * roles[child] if len(roles) else 0) + (sided and child < node)
                parents[first + k] = count - level_starts[level]
                code = (code * 1_000_003 + children[first + k] + 1) & 0x7FFFFFFF
            slot = (code * 0x9E3779B1 >> 16) & (slots - 1)
            while table[slot] >= 0:
                row = table[slot]
                same = keys[nodes[row]] == keys[node] and edge_starts[row + 1] - edge_starts[row] == degree
                for k in range(degree):
                    same = same and children[edge_starts[row] + k] == children[first + k]
                    same = same and marks[edge_starts[row] + k] == marks[first + k]
                if same:
                    break
                slot = (slot + 1) & (slots - 1)
            if table[slot] < 0:
                table[slot], nodes[count], edge_starts[count + 1] = count, node, first + degree
                count += 1
            rows[node] = table[slot]
        level_starts[level + 1] = count
    edges = edge_starts[count]
    by_edge = children[:edges], parents[:edges], lower[:edges]
    return (rows, nodes[:count], level_starts, edge_starts[: count + 1], *by_edge)
