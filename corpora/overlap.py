"""Examples that a model would read in two splits. Sentences are compared by their tokens, in any case."""

import hashlib
from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import UserError
from ..core.nested import Numbers
from ..core.progress import log
from ..core.sentences import Ints, Sentences
from ..core.trees import Tree
from ..store.dataset import SPLITS, Dataset, Overlap
from .corpus import Example, Splits

Content = Callable[[Example], int]


def content_of(texts: Iterable[Sequence[str]]) -> int:
    """A number that stands for the tokens of an example, within this process."""
    return hash(tuple(sorted(" ".join(words).casefold() for words in texts)))


def identity(tree: Tree) -> Sequence[str]:
    """A sentence's words. Any other tree is one digest of its exact names, roles, shape and numbers."""
    if tree.is_sentence:
        return tree.words
    return [_digest(tree.words, "\0".join(tree.relations or ()).encode(), shape_of(tree))]


def identity_in(sentences: Sentences, sentence: int, vocabulary: Sequence[str]) -> list[str]:
    """Like `identity`, for one of these. Roles are numbers here, so compare it only with others like it."""
    tokens = slice(*sentences.starts[sentence : sentence + 2])
    words = [*map(vocabulary.__getitem__, sentences.words[tokens].tolist())]
    if sentences.heads is None or sentences.binary is not None:
        return words
    roles = b"" if sentences.relations is None else sentences.relations[tokens].tobytes()
    features = None if sentences.features is None else sentences.features[tokens]
    return [_digest(words, roles, _shape(sentences.heads[tokens].tobytes(), features))]


def shape_of(tree: Tree) -> str:
    """A digest of its branching and its numbers."""
    return _shape(array("q", tree.heads or ()).tobytes(), tree.features)


def _shape(heads: bytes, features: ArrayLike | Sequence[Numbers] | None) -> str:
    numbers = b"" if features is None else np.array(features, np.float64).tobytes()
    return hashlib.sha256(heads + numbers).hexdigest()


def _digest(names: Sequence[str], roles: bytes, shape: str) -> str:
    return hashlib.sha256("\0".join([*names, shape]).encode(errors="replace") + roles).hexdigest()


def contents_in(dataset: Dataset, split: str) -> Ints:
    tokens = partial(identity_in, dataset.sentences, vocabulary=dataset.vocabulary)
    examples = dataset.splits[split].texts
    return np.fromiter((content_of(map(tokens, rows.tolist())) for rows in examples), np.int64)


def overlap_in(dataset: Dataset) -> Overlap:
    train, dev, test = (contents_in(dataset, split) for split in SPLITS)
    return Overlap(
        dev_in_train=int(np.isin(dev, train).sum()),
        test_in_train=int(np.isin(test, train).sum()),
        test_in_dev=int(np.isin(test, dev).sum()),
    )


def ties(example: Example, content: Content) -> list[Hashable]:
    """What an example must not share with one in another split."""
    return [content(example), *filter(None, [example.group])]


def without_overlap(splits: Splits, content: Content) -> Splits:
    """Take out of training whatever the given dev and test splits hold. Those two must share nothing."""
    held = {
        split: {tie: example for example in splits.get(split, []) for tie in ties(example, content)}
        for split in ("dev", "test")
    }
    if shared := [tie for tie in held["test"] if tie in held["dev"]]:
        raise UserError(
            f"--dev and --test share {len(shared):,} texts or groups, as {held['dev'][shared[0]].place} and "
            f"{held['test'][shared[0]].place} do. Dev chooses the model, so test must be apart from it. "
            "Leave one of them out, or allow it with --keep-overlap."
        )
    taken = held["dev"].keys() | held["test"].keys()
    if not taken:
        return splits
    train = [example for example in splits["train"] if taken.isdisjoint(ties(example, content))]
    if not train:
        raise UserError(
            "Every training row shares its text or its group with --dev or --test. "
            "Leave those out to have them drawn from --train, or allow it with --keep-overlap."
        )
    if count := len(splits["train"]) - len(train):
        log.info(
            f"Took {count:,} of the {len(splits['train']):,} training rows out, because --dev or --test has "
            "their text or their group. --keep-overlap keeps them."
        )
    return splits | {"train": train}
