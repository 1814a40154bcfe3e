"""Stand-ins for tensors, which write down what a cell does to them instead of computing it."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NoReturn, Self

import torch
from torch import Tensor

from .recording import ROWS, Recorder, Unknown, Untraceable
from .trace import NOWHERE, Op, Per, Row, Step, Table, View


class Symbol:
    """A matrix with a row for each node or edge. Its methods are those of a tensor that a trace can hold."""

    ndim, is_cpu = 2, False
    __array_ufunc__ = None  # NumPy's numbers then leave their arithmetic to us

    def __init__(self, recorder: Recorder, per: Per, view: View) -> None:
        if torch.is_grad_enabled() != recorder.with_gradients:
            raise Untraceable("turns gradients off or on")
        self.recorder, self.per, self.at, self.width = recorder, per, view, view.width
        self.has_alias = False  # whether another tensor might hold the same memory

    @classmethod
    def constant(cls, recorder: Recorder, per: Per, width: int, value: float) -> Self:
        return cls(recorder, per, recorder.constant(width, value))

    def _alias(self, per: Per, view: View) -> "Symbol":
        alias = Symbol(self.recorder, per, view)
        self.has_alias = alias.has_alias = True
        return alias

    def _becomes(self, result: "Symbol") -> Self:
        if self.has_alias or result.width != self.width:
            self._refuse()
        self.at = result.at
        return self

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, (first, *rest) = function.__name__, args
        if name in _FUNCTIONS:
            return _FUNCTIONS[name](*args, **kwargs or {})
        if isinstance(first, Symbol):
            return getattr(first, name)(*rest, **kwargs or {})
        if name in _REVERSED and not kwargs:
            return getattr(rest[0], _REVERSED[name])(first)
        raise Untraceable(f"calls {name}")

    def __getattr__(self, name: str) -> Any:
        if name in ("dtype", "device"):
            return getattr(self.recorder.x, name)
        raise Untraceable(f"calls {name}")

    def _refuse(self, *_: Any) -> NoReturn:
        raise Untraceable("looks at a tensor's numbers or rows, or changes it in place")

    __bool__ = __len__ = __iter__ = __eq__ = __ne__ = __repr__ = __setitem__ = _refuse
    __isub__ = __itruediv__ = __ipow__ = __imatmul__ = _refuse

    # Arithmetic

    def operand(self, other: Any) -> "Symbol":
        """A number, a weight vector or another symbol, with these rows."""
        if isinstance(other, Symbol):
            if other.per != self.per:
                raise Untraceable("combines the rows of nodes with those of children")
            return other
        if not isinstance(other, Tensor):
            return self.constant(self.recorder, self.per, self.width, other)
        if other.ndim > 2 or other.shape[:-1].numel() != 1:
            raise Untraceable("adds or multiplies by a tensor that has several rows")
        return Symbol(self.recorder, self.per, self.recorder.weight(other))

    @property
    def is_zero(self) -> bool:
        return self.recorder.tables[self.at.table].constant == 0

    def _then(self, op: Op, width: int | None = None, b: View = NOWHERE) -> "Symbol":
        target = self.recorder.step(op, self.per, width or self.width, self.at, b)
        return Symbol(self.recorder, self.per, target)

    def _as_wide_as(self, other: "Symbol") -> "Symbol":
        if self.width == other.width or other.width == 1:
            return self
        if self.width != 1:
            raise Untraceable("combines tensors of different widths")
        return self._then(Op.WIDEN, other.width)

    def _with(self, op: Op, other: Any) -> "Symbol":
        other = self.operand(other)
        a, b = self._as_wide_as(other), other._as_wide_as(self)
        if op == Op.ADD and (a.is_zero or b.is_zero):  # At the leaves, every sum over children is zero.
            return Symbol(self.recorder, self.per, b.at if a.is_zero else a.at)
        return a._then(op, b=b.at)

    def add(self, other: Any) -> "Symbol":
        return self._with(Op.ADD, other)

    def mul(self, other: Any) -> "Symbol":
        return self._with(Op.MULTIPLY, other)

    def neg(self) -> "Symbol":
        return self.mul(-1)

    def sub(self, other: Any) -> "Symbol":
        return self.add(-other)

    def div(self, other: Any) -> "Symbol":
        return self.mul(other.reciprocal() if isinstance(other, Symbol) else 1 / other)

    def square(self) -> "Symbol":
        return self.mul(self)

    def pow(self, exponent: float) -> "Symbol":
        powers = {2: self.square, 0.5: self.sqrt, -0.5: self.rsqrt, -1: self.reciprocal}
        if exponent not in powers:
            raise Untraceable(f"raises to the power {exponent}")
        return powers[exponent]()

    def matmul(self, weight: Tensor) -> "Symbol":
        if not isinstance(weight, Tensor) or weight.shape[:-1] != (self.width,):
            raise Untraceable("multiplies by something other than a matrix of weights")
        if self.is_zero:
            return self.constant(self.recorder, self.per, weight.shape[1], 0)
        matrix = self.recorder.weight(weight)
        if self.at.row == Row.CHILD:  # A shared child has many parents, but needs only one product.
            target = self.recorder.table(Table(Per.STATE, matrix.width))
            step = Step(Op.MATMUL, Per.STATE, target, self.at._replace(row=Row.OWN), matrix)
            self.recorder.for_parents.append(step)
            return Symbol(self.recorder, Per.EDGE, target._replace(row=Row.CHILD))
        rows_in_order = self if self.at.row == Row.OWN else self._then(Op.COPY)
        return rows_in_order._then(Op.MATMUL, matrix.width, matrix)

    __add__ = __radd__ = add
    __mul__ = __rmul__ = mul
    __neg__, __sub__, __truediv__, __pow__, __matmul__, mm = neg, sub, div, pow, matmul, matmul

    def __iadd__(self, other: Any) -> Self:  # type: ignore[misc]
        return self._becomes(self.add(other))

    def __imul__(self, other: Any) -> Self:  # type: ignore[misc]
        return self._becomes(self.mul(other))

    def __rsub__(self, other: Any) -> "Symbol":
        return self.neg().add(other)

    def __rtruediv__(self, other: Any) -> "Symbol":
        return self.reciprocal().mul(other)

    # Functions

    def sigmoid(self) -> "Symbol":
        return self._then(Op.SIGMOID)

    def tanh(self) -> "Symbol":
        return self._then(Op.TANH)

    def exp(self) -> "Symbol":
        return self._then(Op.EXP)

    def sqrt(self) -> "Symbol":
        return self._then(Op.SQRT)

    def reciprocal(self) -> "Symbol":
        return self._then(Op.RECIPROCAL)

    def rsqrt(self) -> "Symbol":
        return self.sqrt().reciprocal()

    def relu(self, inplace: bool = False) -> "Symbol":
        return self._refuse() if inplace else self._then(Op.RELU)

    def silu(self, inplace: bool = False) -> "Symbol":
        return self._refuse() if inplace else self.mul(self.sigmoid())

    def dropout(self, p: float = 0.5, training: bool = True, inplace: bool = False) -> Self:
        if p and training:
            raise Untraceable("draws random numbers")
        return self

    def linear(self, weight: Tensor, bias: Tensor | None = None) -> "Symbol":
        return self.matmul(weight.T).add(0 if bias is None else bias)

    def sum(self, dim: int, keepdim: bool = False) -> "Symbol":
        if not keepdim:
            raise Untraceable("sums without keepdim")
        _only_columns(dim)
        return self._then(Op.TOTAL, 1)

    def mean(self, dim: int, keepdim: bool = False) -> "Symbol":
        return self.sum(dim, keepdim).div(self.width)

    def layer_norm(
        self,
        shape: Sequence[int],
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        eps: float = 1e-5,
    ) -> "Symbol":
        if tuple(shape) != (self.width,):
            raise Untraceable("mixes the rows of a level")
        centred = self.sub(self.mean(1, True))
        normed = centred.mul(centred.square().mean(1, True).add(eps).rsqrt())
        return (normed if weight is None else normed.mul(weight)).add(0 if bias is None else bias)

    # Shapes

    @property
    def shape(self) -> tuple[Unknown, int]:
        return ROWS[self.per], self.width

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def zeros_like(self) -> "Symbol":
        return self.operand(0)

    def ones_like(self) -> "Symbol":
        return self.operand(1)

    def contiguous(self) -> Self:
        return self

    def columns(self, start: int, end: int) -> "Symbol":
        if not 0 <= start < end <= self.width:
            raise Untraceable("takes columns that are not there")
        view = self.at._replace(start=self.at.start + start, width=end - start)
        return self._alias(self.per, view)

    def tensor_split(self, cuts: Sequence[int], dim: int = 0) -> tuple["Symbol", ...]:
        _only_columns(dim)
        bounds = [0, *(cut + self.width if cut < 0 else cut for cut in cuts), self.width]
        return tuple(self.columns(*pair) for pair in pairwise(bounds))

    def split(self, sizes: int | Sequence[int], dim: int = 0) -> tuple["Symbol", ...]:
        if isinstance(sizes, int):
            return self.tensor_split(range(sizes, self.width, sizes), dim)
        if sum(sizes) != self.width:
            raise Untraceable("takes columns that are not there")
        return self.tensor_split([*accumulate(sizes[:-1])], dim)

    def chunk(self, chunks: int, dim: int = 0) -> tuple["Symbol", ...]:
        return self.split(-(-self.width // chunks), dim)

    def repeat(self, rows: int, times: int) -> "Symbol":
        return _cat([self] * times, 1) if rows == 1 else self._refuse()

    def __getitem__(self, index: Any) -> "Symbol":
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        start, end, step = columns.indices(self.width)
        if step == 1 and rows in (slice(None), Ellipsis):
            return self.columns(start, end)
        for side, every_other in ((0, slice(None, None, 2)), (0, slice(0, None, 2)), (1, slice(1, None, 2))):
            if step == 1 and rows == every_other:  # the left children, or the right ones
                return self.reshape(-1, 2 * self.width).chunk(2, 1)[side].columns(start, end)
        raise Untraceable("picks rows")

    def reshape(self, rows: Any, width: int) -> "Symbol":
        """In a binary tree, two rows of children make one row of a node."""
        nodes, edges = (rows is ROWS[per] or (isinstance(rows, int) and rows == -1) for per in _BOTH)
        self.recorder.needs_pairs = True
        if self.per == Per.EDGE and nodes and width in (2 * self.width, -1):
            return self.by_place(2)
        if self.per == Per.NODE and edges and 2 * width == self.width:
            return self.at_place(2)
        raise Untraceable("reshapes a tensor")

    view = reshape

    # Between nodes and their children

    def by_place(self, places: int) -> "Symbol":
        """From edges to nodes: the sum over each node's children in each of so many places."""
        nodes = self.recorder.table(Table(Per.NODE, places * self.width))
        target = View(nodes.table, 0, self.width, Row.PARENT, places, self.width)
        self.recorder.steps.append(Step(Op.GATHER, Per.EDGE, target, self.at))
        return self._alias(Per.NODE, nodes)

    def at_place(self, places: int) -> "Symbol":
        """From nodes to edges: each child gets its place's part of its parent's row."""
        width, row = self.width // places, _FROM_EDGE[self.at.row]
        return self._alias(Per.EDGE, View(self.at.table, self.at.start, width, row, places, width))


_REVERSED = {"add": "add", "mul": "mul", "sub": "__rsub__", "div": "__rtruediv__"}
_BOTH = Per.NODE, Per.EDGE
_FROM_EDGE = {Row.OWN: Row.PARENT, Row.WORD: Row.PARENTS_WORD, Row.FIRST: Row.FIRST}


def _only_columns(dim: int) -> None:
    if dim not in (1, -1):
        raise Untraceable("mixes the rows of a level")


def _cat(parts: Sequence[Symbol], dim: int = 0) -> Symbol:
    _only_columns(dim)
    first, start = parts[0], 0
    whole = first.recorder.table(Table(first.per, sum(part.width for part in parts)))
    for part in map(first.operand, parts):
        first.recorder.steps.append(Step(Op.COPY, first.per, View(whole.table, start, part.width), part.at))
        start += part.width
    return Symbol(first.recorder, first.per, whole)


_FUNCTIONS: dict[str, Callable[..., Symbol]] = {
    "cat": _cat,
    "concat": _cat,
    "addmm": lambda bias, x, weight: torch.matmul(x, weight) + bias,
}
