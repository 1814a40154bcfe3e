"""How library code tells of its work without printing. The command line decides what shows."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

log = logging.getLogger("treelstm")


@contextmanager
def _silent(description: str, total: float | None) -> Iterator[Advance]:
    yield lambda amount: None


display: ContextVar[Display] = ContextVar("display", default=_silent)


def progress(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A piece of work of known or unknown size. The block gets a function to call with each amount done."""
    return display.get()(description, total)
