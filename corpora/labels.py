"""Scores and classes."""

from ..core.errors import UserError


def read_score(text: str, place: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UserError(f"{place}: the score {text!r} is not a number.") from None
