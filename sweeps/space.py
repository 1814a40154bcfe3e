"""The values that a sweep gives a setting: a list, or a range to search."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from ..config.settings import Value, typed
from ..core.errors import UserError
from ..core.lists import distinct, split_list


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool


Given = Mapping[str, Any]  # settings as a user gave them, not yet checked
Space = dict[str, list[Value] | Range]


def space_of(given: Given) -> Space:
    """Check and type the values of each setting: one value, a list, or text such as `0,0.1` or `100..300`."""
    return {name: _values(name, values) for name, values in given.items()}


def grid(space: Space) -> Iterator[dict[str, Value]]:
    """Every combination, with the last setting varying fastest."""
    lists = {name: values for name, values in space.items() if isinstance(values, list)}
    if ranges := [name for name in space if name not in lists]:
        raise UserError(f"{ranges[0]} is given a range. Add --trials N to search it, or list its values.")
    return (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))


def _values(name: str, given: Any) -> list[Value] | Range:
    if isinstance(given, str):
        bounds = re.fullmatch(r"log:([^:]+):([^:]+)|([-+\d.e]+?)\.\.([-+\d.e]+)", given.strip())
        if bounds and name != "model":
            return _range(name, *filter(None, bounds.groups()), log=bounds[1] is not None)
        given = split_list(given)
    items = list(given) if hasattr(given, "__iter__") else [given]
    if not items:
        raise UserError(f"{name} is given no value.")
    return distinct(typed(name, item) for item in items)


def _range(name: str, *ends: str, log: bool) -> Range:
    low, high = (typed(name, end) for end in ends)
    if isinstance(low, str | bool) or isinstance(high, str | bool):
        raise UserError(f"{name} is not a number, so it takes a list and not a range.")
    if low >= high or (log and low <= 0):
        raise UserError(f"The range of {name} must rise{', and start above 0' if log else ''}.")
    return Range(low, high, log)
