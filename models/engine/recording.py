"""The record of a cell that is being traced, and what such a record cannot hold."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

import torch
from torch import Tensor

from .trace import NOWHERE, Op, Per, Row, Step, Table, View


class Untraceable(BaseException):
    """The cell does something that a trace cannot hold. The message completes "it ...".

    It is no `Exception`, so that a cell that catches those does not go on as if nothing had happened.
    """


class Unknown:
    """Something that differs from level to level, such as the number of nodes. It can only be passed on."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Untraceable(f"reads {self.name}")

    __bool__ = __index__ = __len__ = __eq__ = __ne__ = __lt__ = __gt__ = __le__ = __ge__ = _refuse
    __array__ = __getitem__ = __getattr__ = __str__ = __repr__ = _refuse


ROWS = {per: Unknown("the number of rows") for per in (Per.LEAF, Per.NODE, Per.EDGE)}


@dataclass
class Recorder:
    x: Tensor  # the projected words
    tables: list[Table]
    steps: list[Step] = field(default_factory=list)
    for_parents: list[Step] = field(default_factory=list)  # steps on each finished state, leaf or not
    weights: list[Tensor] = field(default_factory=list)
    needs_pairs: bool = False
    with_gradients: bool = field(default_factory=torch.is_grad_enabled)

    def table(self, table: Table) -> View:
        self.tables.append(table)
        return View(len(self.tables) - 1, 0, table.width, Row.FIRST if table.per == Per.NOTHING else Row.OWN)

    def step(self, op: Op, per: Per, width: int, a: View, b: View = NOWHERE) -> View:
        target = self.table(Table(per, width))
        self.steps.append(Step(op, per, target, a, b))
        return target

    def constant(self, width: int, value: float) -> View:
        return self.table(Table(Per.NOTHING, width, constant=float(value)))

    def weight(self, tensor: Tensor) -> View:
        if tensor.dtype != self.x.dtype or tensor.device != self.x.device:
            raise Untraceable("mixes types of numbers")
        if not tensor.numel():
            raise Untraceable("has an empty tensor")
        number = next((k for k, known in enumerate(self.weights) if known is tensor), len(self.weights))
        self.weights[number : number + 1] = [tensor]
        return self.table(Table(Per.NOTHING, tensor.shape[-1] if tensor.ndim else 1, number))
