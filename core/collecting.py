"""Keeping Python's garbage collector from searching what holds no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def long_lived() -> Iterator[None]:
    """For a block that makes many objects which stay, as importing torch or spaCy does.

    The collector would go through them again and again as their number grows, and find nothing. Do not
    use this in a loop: it makes all objects old, and garbage among the old is seldom looked for.
    """
    young, *older = gc.get_threshold()
    if not young:  # The collector is off already, and whoever turned it off will turn it on.
        yield
        return
    gc.set_threshold(0)  # `gc.disable` would not last, as spaCy calls `gc.enable`.
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # Together, these two make every object old without a search.
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(young, *older)
