"""A trace: what a cell computes, written down as steps over tables of numbers.

A *table* has a row for each node of a level, or for each edge down to a child. Every step treats all rows
alike, and mixes only a node and its children. So a cell that has a trace gives equal subtrees equal states.
"""

from enum import IntEnum, auto
from typing import NamedTuple


class Op(IntEnum):
    COPY = auto()  # a
    GATHER = auto()  # the sum of all rows of a that go to the same row of the target
    ADD = auto()  # a + b
    MULTIPLY = auto()  # a * b
    MATMUL = auto()  # a @ b
    TOTAL = auto()  # the sum of a's columns
    WIDEN = auto()  # a's one column, repeated
    # Functions of a. Each one's slope follows from its result alone.
    SIGMOID = auto()
    TANH = auto()
    RELU = auto()
    EXP = auto()
    SQRT = auto()
    RECIPROCAL = auto()
    EXACT_SIGMOID = auto()  # The quick one is right to 1e-7, which is too little to divide by.

    @property
    def is_function(self) -> bool:
        return self >= Op.SIGMOID


class Per(IntEnum):
    """What a table has a row for."""

    LEAF = 0
    NODE = 1  # that has children
    EDGE = 2
    STATE = 3  # a leaf or a node
    WORD = 4
    NOTHING = 5  # A weight or a constant is the same for all.

    @property
    def is_of_a_level(self) -> bool:
        """Whether a level reads only its own rows of such a table."""
        return self <= Per.EDGE


class Row(IntEnum):
    """Which row of a table a node or an edge reads."""

    OWN = 0
    WORD = 1
    PARENT = 2
    PARENTS_WORD = 3
    CHILD = 4
    FIRST = 5


class Table(NamedTuple):
    per: Per
    width: int
    weight: int | None = None  # which of the cell's tensors it holds
    constant: float | None = None


X, H, C = 0, 1, 2  # the tables of the projected words and of the states


class View(NamedTuple):
    """Some columns of a table."""

    table: int
    start: int
    width: int
    row: Row = Row.OWN
    # A parent's row may have several places, side by side. Its k-th child then meets the k-th, or the last.
    places: int = 1
    place_width: int = 0


NOWHERE = View(X, 0, 0, Row.FIRST)


class Step(NamedTuple):
    op: Op
    per: Per  # what it is done for
    target: View  # in a table that no earlier step has read
    a: View
    b: View = NOWHERE


class Trace(NamedTuple):
    tables: tuple[Table, ...]
    at_leaves: tuple[Step, ...]
    at_nodes: tuple[Step, ...]
    forget: View | None  # each edge's forget gate
    needs_pairs: bool  # whether it holds only where every node has two children
    needs_words: bool  # at the nodes that are no leaves
