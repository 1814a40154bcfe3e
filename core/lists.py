"""Lists: as a user types or reads them, without repeats, in groups and in portions."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from math import inf
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def split_list(text: str) -> list[str]:
    """The items of `0,0.1`, `0, 0.1`, `<0,0.1>`, `{0, 0.1}` or `[0, 0.1]`."""
    return [item.strip() for item in text.strip().strip("<>{}[]()").split(",") if item.strip()]


def first_few(names: Collection[str], most: int = 5) -> str:
    return ", ".join(list(names)[:most]) + (", ..." if len(names) > most else "")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups in the order of their first members."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def distinct(items: Iterable[Key]) -> list[Key]:
    return list(dict.fromkeys(items))


def portions(
    items: Iterable[Item], size_of: Callable[[Item], int], enough: int, most_items: float = inf
) -> Iterator[list[Item]]:
    """The items in order, in lists that end as soon as their sizes add up to `enough`.

    A full list is handed on at once, because the next item may be a long time coming.
    """
    portion, size = [], 0
    for item in items:
        portion.append(item)
        size += size_of(item)
        if size >= enough or len(portion) >= most_items:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion
