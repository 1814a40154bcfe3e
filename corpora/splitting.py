"""Which example goes in which split. Every choice is seeded."""

import random
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import groupby

from ..core.digests import digest
from ..core.errors import UserError
from ..core.lists import grouped
from ..core.progress import log
from ..store.dataset import SPLITS
from .corpus import Example, Splits, Text
from .overlap import Content, shape_of, ties
from .text import tidy

_HELD_OUT_SHARE = 0.1
_FEWEST_TO_SPARE_ONE = 4  # distinct texts or groups of a class in training
_SEED = 0


def sample(examples: Sequence[Example], size: int) -> list[Example]:
    """At most `size` of the examples, in their order. A larger sample contains every smaller one."""
    return [examples[index] for index in sorted(_shuffled(len(examples))[:size])]


def with_stratified_dev(train: Sequence[Example], test: list[Example], size: int) -> Splits:
    """Hold `size` training examples out as dev, but no more than a fifth, in the classes' proportions."""
    size = min(size, len(train) // 5)
    by_class = sorted(_shuffled(len(train)), key=lambda index: train[index].label)
    held = {by_class[(2 * step + 1) * len(train) // (2 * size)] for step in range(size)}
    return {
        "train": [example for index, example in enumerate(train) if index not in held],
        "dev": [train[index] for index in sorted(held)],
        "test": test,
    }


def with_hashed_splits(given: Splits, content: Content, has_classes: bool) -> Splits:
    """Draw the missing splits from the training examples by a hash of their texts, or of their group.

    That way equal examples land in the same split, and editing one row seldom moves another.
    """
    missing = [split for split in SPLITS if split not in given]
    if not missing:
        return {split: given[split] for split in SPLITS}
    train = given["train"]
    own_draws = draws(train, content)
    if len(set(own_draws)) <= len(missing):
        raise UserError(
            f"There are too few distinct texts or groups to set aside {' and '.join(missing)} examples. "
            f"Add rows, or give {' and '.join(f'--{split}' for split in missing)}."
        )
    # In a tiny file a tenth may catch nothing, so each split takes at least its outermost draw.
    inner = sorted(set(own_draws))
    dev_up_to = min(max(_HELD_OUT_SHARE, inner[0]), inner[-1 - len(missing)]) if "dev" in missing else -1.0
    above = [draw for draw in inner if draw > dev_up_to]
    test_from = max(min(1 - _HELD_OUT_SHARE, above[-1]), above[1]) if "test" in missing else 2.0
    split_of = {
        draw: "dev" if draw <= dev_up_to else "test" if draw >= test_from else "train" for draw in inner
    }
    if has_classes:
        _hold_out_each_class(split_of, train, own_draws, missing)
    drawn: Splits = {split: [] for split in ("train", *missing)}
    for example, draw in zip(train, own_draws, strict=True):
        drawn[split_of[draw]].append(example)
    log.info(f"Set aside about a tenth of the training rows for {' and a tenth for '.join(missing)}.")
    return {split: (given | drawn)[split] for split in SPLITS}


def _hold_out_each_class(
    split_of: dict[float, str], examples: Sequence[Example], own_draws: list[float], missing: list[str]
) -> None:
    """A tenth can miss a rare class, which then could neither be chosen for nor scored."""
    sizes = Counter(own_draws)
    by_class = grouped(zip(examples, own_draws, strict=True), lambda pair: pair[0].label)
    for label in sorted(by_class):
        own = sorted({draw for _, draw in by_class[label]})
        for split in missing:
            spare = [draw for draw in own if split_of[draw] == "train" and 10 * sizes[draw] <= len(examples)]
            if len(spare) >= _FEWEST_TO_SPARE_ONE and split not in map(split_of.get, own):
                split_of[spare[0 if split == "dev" else -1]] = split


def clusters(examples: Sequence[Example], content: Content) -> list[int]:
    """A number for each example, shared by all that a chain of equal texts and groups ties to it."""
    leaders = list(range(len(examples)))

    def leader(member: int) -> int:
        while leaders[member] != member:
            leaders[member] = leaders[leaders[member]]
            member = leaders[member]
        return member

    first_with: dict[Hashable, int] = {}
    for member, example in enumerate(examples):
        for tie in ties(example, content):
            leaders[leader(member)] = leader(first_with.setdefault(tie, member))
    return [*map(leader, range(len(examples)))]


def draws(examples: Sequence[Example], content: Content) -> list[float]:
    """A number from 0 to 1 for each example: a hash of the smallest group or text in its cluster."""
    cluster_of = clusters(examples, content).__getitem__
    drawn = [0.5] * len(examples)  # Most of the file must not end up in dev or test.
    for _, cluster in groupby(sorted(range(len(examples)), key=cluster_of), cluster_of):
        if len(members := list(cluster)) <= len(examples) / 2:
            first = min(_name(examples[member]) for member in members)
            draw = int(digest(_SEED, first if first[0] else first[1]), 16) / 16**16
            for member in members:
                drawn[member] = draw
    return drawn


def _name(example: Example) -> list[str]:
    """The empty string puts a group before any text."""
    return ["", example.group] if example.group else sorted(map(_wording, example.texts))


def _wording(text: Text) -> str:
    """Texts that differ only in case get one draw. A program's roles follow from the rest of its tree."""
    if isinstance(text, str):
        return tidy(text).casefold()
    if text.is_sentence:
        return text.text.casefold()
    roles = () if text.kinds else filter(None, text.relations or ())
    return " ".join([*text.words, shape_of(text), *roles]).casefold()


def _shuffled(count: int) -> list[int]:
    # Python promises the same `random()` in every release, but not the same `shuffle`.
    draw = random.Random(_SEED).random
    return sorted(range(count), key=lambda _: draw())
