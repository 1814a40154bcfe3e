"""The one kind of error that a user is meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake that the user can mend. The message names the cause and the way out, in a line or two."""


def is_out_of_memory(error: BaseException) -> bool:
    """Torch raises a RuntimeError where Python and NumPy raise a MemoryError."""
    signs = ("can't allocate memory", "not enough memory", "out of memory", "bad_alloc")
    in_torch = isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)
    return in_torch or isinstance(error, MemoryError)


def first_line(error: BaseException) -> str:
    """The gist of a library's message, which may go on for a page."""
    return str(error).strip().partition("\n")[0]


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    choices = list(known)
    if nearest := get_close_matches(name, choices, n=1):
        return UserError(f"Unknown {kind} {name!r}. Did you mean {nearest[0]!r}?")
    return UserError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices) or '(none)'}.")
