"""A prepared dataset: all that training needs, with no parser in sight."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from ..config.data import DataSpec
from ..core.digests import digest
from ..core.errors import unknown
from ..core.sentences import Ints, Sentences
from ..core.trees import Tree
from .features import Features
from .records import Arrays, Record

SPLITS = ("train", "dev", "test")


class PipelineId(BaseModel, frozen=True):
    """The spaCy pipeline that turns raw text into this dataset's tokens and trees."""

    name: str  # "en_core_web_lg" or "blank:de", never a path
    version: str

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class Overlap(BaseModel, frozen=True):
    """How many examples of one split the model also reads in another."""

    dev_in_train: int = 0
    test_in_train: int = 0
    test_in_dev: int = 0

    def __str__(self) -> str:
        """Empty if the splits share nothing."""
        return ", ".join(f"{count:,} {name.replace('_in_', ' also in ')}" for name, count in self if count)


class HowRead(BaseModel, frozen=True):
    """How the training file was read, so that later files are read in the same way."""

    names: list[str]  # of all its columns; empty strings if it had no header
    columns: dict[str, int]  # where each role was found, counted from 0
    sheet: str | None = None
    first_word: bool = False  # whether the label was each line's first word
    text_format: str | None = None  # if the user stated one
    tree_labels: list[str] = []  # those that its bracketed trees had
    exact_labels: bool = False


class Manifest(Record, DataSpec):
    """What a dataset is and where it came from."""

    official_splits: bool = False  # whether the splits are the publisher's, whole
    folds: int = 0  # of a cross-validation. The stored splits, and their sizes, are those of the first
    synthetic: bool = False
    classes: list[str] = []
    sentence_classes: list[int] = []  # the classes that a whole text can have; others label phrases only
    score_range: tuple[float, float] | None = None
    pipeline: PipelineId | None = None
    pretokenized: bool = False  # whether raw text is split at spaces, not by the pipeline
    entity_tags: bool = False  # whether <e1> and its like are tokens that the parser does not see
    truncate: int | None = None  # the tokens kept of a longer text
    vectors_from_pipeline: bool = False
    spare_vectors: int = 0  # how many vectors are stored for words outside the vocabulary
    vector_size: int
    vocabulary_size: int
    coverage: float = 0.0  # the share of the vocabulary that has a pretrained vector
    sources: dict[str, str] = {}  # file name -> sha256
    overlap: Overlap = Overlap()
    reading: HowRead | None = None
    readings: dict[str, HowRead] = {}  # by the dataset's name, as other files may have given the same content


@dataclass(frozen=True)
class Split:
    texts: Ints  # (examples, 1 or 2) rows of `Dataset.sentences`
    labels: NDArray[Any]  # (examples,) float64 scores, int64 classes, or int64 rows of `Dataset.targets`
    parts: Ints | None = None  # (examples,) in a cross-validation, the part that each one was dealt to

    @classmethod
    def joined(cls, splits: Sequence["Split"]) -> Self:
        fields = (name for name, array in vars(splits[0]).items() if array is not None)
        return cls(*(np.concatenate([getattr(split, name) for split in splits]) for name in fields))

    def take(self, chosen: Ints) -> "Split":
        return Split(*(array[chosen] for array in vars(self).values() if array is not None))

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class Dataset:
    manifest: Manifest
    vocabulary: list[str]
    vectors: NDArray[np.float32]  # (vocabulary, vector size)
    sentences: Sentences  # each distinct text once
    splits: dict[str, Split]
    targets: list[str]  # the texts to generate, as written
    features: Features | None = None  # a transformer's, in place of the vectors; an export has none

    def split(self, name: str) -> Split:
        """For a name that a user gave."""
        if name not in SPLITS:
            raise unknown("split", name, SPLITS)
        return self.splits[name]

    def gold(self, split: str) -> list[Any]:
        """The right answers, in the form of predictions: scores, classes' numbers or texts."""
        labels: list[Any] = self.splits[split].labels.tolist()
        return [self.targets[row] for row in labels] if self.manifest.task_spec.label == "text" else labels

    def words(self, sentence: int) -> list[str]:
        first, end = self.sentences.starts[sentence : sentence + 2]
        return [self.vocabulary[word] for word in self.sentences.words[first:end].tolist()]

    def tree(self, sentence: int) -> Tree:
        """One text as the parser gave it, without the labels of its phrases."""
        manifest = self.manifest
        return self.sentences.tree(sentence, self.vocabulary, manifest.relations, manifest.phrase_tags or ())

    def trained(self, field: str) -> NDArray[Any]:
        """One field of `Sentences`, for each text of the training split once."""
        return np.concatenate([getattr(some, field) for some in self._trained_portions()])

    def trained_words(self) -> NDArray[np.bool_]:
        """(vocabulary,) whether the training split has each word."""
        met = np.zeros(len(self.vocabulary), np.bool_)
        for some in self._trained_portions():
            met[some.words] = True
        return met

    def _trained_portions(self) -> Iterator[Sentences]:
        return self.sentences.portions(np.unique(self.splits["train"].texts))

    @property
    def class_counts(self) -> dict[str, list[int]]:
        if self.manifest.task_spec.label != "class":
            return {}
        classes = len(self.manifest.classes)
        return {
            name: np.bincount(own.labels, minlength=classes).tolist() for name, own in self.splits.items()
        }

    @property
    def arrays(self) -> Arrays:
        """The sentences and splits under the names that they are stored by."""
        parts = {"sentences": self.sentences, **self.splits}
        return {
            f"{part}.{field}": array
            for part, holder in parts.items()
            for field, array in vars(holder).items()
            if array is not None
        }

    @cached_property
    def fingerprint(self) -> str:
        """A name for the content. How the source files were saved does not enter it."""
        outside: dict[str, Any] = {"transformer": {"folder", "commit"}}
        outside |= dict.fromkeys(
            ["format", "sources", "overlap", "reading", "readings", "class_counts"], True
        )
        described = self.manifest.model_dump(exclude=outside, exclude_defaults=True)
        arrays = dict(sorted(self.arrays.items()))
        return digest(described, self.vocabulary, self.targets, self.vectors, list(arrays), *arrays.values())
