"""Trees that wait on disk while a corpus is checked and split, so that memory holds none of their nodes."""

import pickle
from dataclasses import fields
from operator import attrgetter
from typing import Any, TypeVar

from ..core.spill import Spill
from ..core.trees import Tree

AnyText = TypeVar("AnyText", bound=str | Tree)

_FIELDS = [field.name for field in fields(Tree)]
_values_of = attrgetter(*_FIELDS)


class Spool:
    """Its file lasts as long as any tree that it holds."""

    def __init__(self) -> None:
        self._spill = Spill()
        self._last: tuple[int, Tree] | None = None  # A pass looks at one tree several times in a row.

    def keep(self, tree: Tree) -> Tree:
        """An equal tree, whose fields are read from the file when they are asked for."""
        kept = object.__new__(_Spooled)
        object.__setattr__(kept, "spool", self)
        object.__setattr__(kept, "start", self._spill.append(pickle.dumps(_values_of(tree))))
        return kept

    def read(self, start: int) -> Tree:
        if self._last is None or self._last[0] != start:
            self._spill.file.seek(start)
            self._last = start, _tree_of(pickle.load(self._spill.file))
        return self._last[1]


class _Spooled(Tree):
    """Its fields are never set, so Python turns to `__getattr__` for them."""

    __slots__ = ("spool", "start")
    spool: Spool
    start: int

    def __new__(cls, *values: Any, **named: Any) -> Tree:  # type: ignore[misc]
        """A changed copy, as `dataclasses.replace` makes one, is an ordinary tree."""
        return Tree(*values, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets an ordinary tree too."""
        return _tree_of, (_values_of(in_memory(self)),)

    def __getattr__(self, name: str) -> Any:
        if name not in _FIELDS:
            raise AttributeError(name)
        return getattr(self.spool.read(self.start), name)

    def __eq__(self, other: object) -> bool:
        return in_memory(self) == (in_memory(other) if isinstance(other, Tree) else other)

    def __hash__(self) -> int:
        return hash(in_memory(self))


def in_memory(text: AnyText) -> AnyText:
    """For work that goes back and forth between several trees, and would read each many times."""
    return text.spool.read(text.start) if isinstance(text, _Spooled) else text  # type: ignore[return-value]


def _tree_of(values: tuple[Any, ...]) -> Tree:
    """It skips the checks, which the tree passed when it was first made."""
    tree = object.__new__(Tree)
    for name, value in zip(_FIELDS, values, strict=True):
        object.__setattr__(tree, name, value)
    return tree
