"""Labels that are numbers: how a column writes them, and which scale they are on."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from ..core.errors import UserError
from .corpus import Example, Splits

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_THOUSANDS = {  # by the decimal mark that goes with them
    ".": re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?"),
    ",": re.compile(r"[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?"),
}
_OTHER_MARK = {".": ",", ",": "."}
_FEWEST_TO_JUDGE = 5


def score_in(text: str) -> float | None:
    """The number in a cell, with a point or a comma as its decimal mark, or None."""
    for mark, thousands in ((".", False), (",", True), (".", True)):
        if (found := _number_in(text, mark, thousands)) is not None:
            return found
    return None


def _number_in(text: str, mark: str, thousands: bool) -> float | None:
    """`mark` is the decimal mark, and `thousands` says whether the other mark may stand between thousands."""
    plain = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if thousands and _THOUSANDS[mark].fullmatch(plain):
        plain = plain.replace(_OTHER_MARK[mark], "")
    if _OTHER_MARK[mark] in plain or len(plain) > 100 or not _NUMBER.fullmatch(plain.replace(",", ".")):
        return None
    number = float(plain.replace(",", "."))
    return number if math.isfinite(number) else None


def read_scores(cells: Sequence[str], comma_is_decimal: bool) -> list[float | str]:
    """Each cell's number, or else why it has none. A column has one decimal mark."""
    numbers = [cell for cell in cells if score_in(cell) is not None]
    # Only a cell such as 1,250.5 or 1,250,000 proves that a column has marks between thousands.
    proof = next((cell for cell in numbers if cell.count(",") + cell.count(".") > 1), None)
    with_comma = [cell for cell in numbers if "," in cell]
    if proof:
        mark = "." if _THOUSANDS["."].fullmatch(proof) else ","
    else:
        mark = "," if len(with_comma) > sum("." in cell for cell in numbers) else "."
    in_doubt = not (proof or comma_is_decimal) and all(map(_THOUSANDS["."].fullmatch, with_comma))

    def read(cell: str) -> float | str:
        if score_in(cell) is None:
            return f"the score {cell[:30]!r} is not a number"
        if "," in cell and in_doubt:
            return f"the comma in {cell!r} could mark decimals or thousands (write it without one)"
        score = _number_in(cell, mark, thousands=proof is not None)
        return f"the score {cell!r} lacks the column's decimal mark, {mark!r}" if score is None else score

    return [*map(read, cells)]


def check_varied(examples: Sequence[Example]) -> None:
    """Refuse scores that are all equal. A publisher that withholds them often writes one number instead."""
    largest = max(examples, key=lambda example: abs(float(example.label)), default=None)
    # The squares of the scores must fit a float.
    if largest and largest.label and not 1e-100 < abs(float(largest.label)) < 1e100:
        raise UserError(f"{largest.place}: numbers like {largest.label:g} are too extreme. Use another unit.")
    if len(examples) >= _FEWEST_TO_JUDGE and len({example.label for example in examples}) == 1:
        raise UserError(
            f"{examples[0].place}: every score is {examples[0].label:g}, so the file has no real labels "
            "and there is nothing to learn or to score. Check --label, or leave the file out."
        )


def score_range(splits: Splits, stated: tuple[float, float] | None) -> tuple[float, float]:
    """The stated range, or else the whole numbers around the training scores. Every score must lie in it."""
    for examples in splits.values():
        check_varied(examples)
    low, high = stated or _usual_range(sorted(float(example.label) for example in splits["train"]))
    for example in (example for examples in splits.values() for example in examples):
        if not low <= float(example.label) <= high:
            hint = "" if stated else ", where the training scores lie. If it is right, give --score-range"
            raise UserError(
                f"{example.place}: the score {example.label:g} is outside {low:g} to {high:g}{hint}."
            )
    return low, high


def is_on_scale(scores: Sequence[float], low: float, high: float) -> bool:
    """Whether scores lie within a range, and not in one corner of it as 0 to 1 does in 0 to 100."""
    span = math.ceil(max(scores)) - math.floor(min(scores))
    huddled = len(scores) >= 2 * _FEWEST_TO_JUDGE and 5 * span <= high - low
    return low <= min(scores) and max(scores) <= high and not huddled


def _usual_range(scores: list[float]) -> tuple[float, float]:
    """The whole numbers around sorted scores, without strays such as 99 or -1 for a missing one."""
    while (kept := _without_strays(scores)) != scores:
        scores = kept
    return math.floor(scores[0]), math.ceil(scores[-1])


def _without_strays(scores: list[float]) -> list[float]:
    """Strays are up to a quarter of the scores, and lie beyond a gap that is wide for the others' scale."""
    cut = max(range(1, len(scores)), key=lambda place: scores[place] - scores[place - 1], default=0)
    gap, bulk = scores[cut] - scores[cut - 1], max(scores[:cut], scores[cut:], key=len)
    steps = [high - low for low, high in pairwise(sorted(set(bulk)))]
    if steps and len(bulk) >= max(_FEWEST_TO_JUDGE, 0.75 * len(scores)):
        span = math.ceil(bulk[-1]) - math.floor(bulk[0])
        # Among few scores, wide gaps come by chance.
        are_few = len(bulk) < 4 * _FEWEST_TO_JUDGE
        is_wide = gap > max(span, 2) if are_few else gap >= min(span, max(span / 2, 2))
        if is_wide and gap >= 2 * median(steps):
            return bulk
    # No scale runs from -1 to more than 2 with nothing between -1 and 0.
    others = [score for score in scores if score != -1]
    return others if len(others) >= _FEWEST_TO_JUDGE and others[0] >= 0 and others[-1] > 2 else scores
