"""A corpus as its reader gives it: labelled texts, not yet parsed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..config.nodes import NodeSpec
from ..core.errors import UserError
from ..core.trees import Tree
from ..store.dataset import HowRead
from ..store.prepared import WordVectors

Text = str | Tree  # raw text, or tokens with the trees that came with them


@dataclass(frozen=True, slots=True)
class Example:
    texts: tuple[Text, ...]
    label: str | float  # a class, a score or a text to generate
    place: str  # "reviews.csv, line 12"
    group: str | None = None  # examples of one group stay in one split
    part: int | None = None  # in a cross-validation, the part that it was dealt to


Splits = dict[str, list[Example]]


@dataclass(frozen=True)
class Corpus:
    """A field that `Manifest` has too means the same as it does there."""

    task: str
    splits: Splits
    classes: Sequence[str] = ()
    sentence_classes: Sequence[int] | None = None  # None for all of them
    score_range: tuple[float, float] | None = None
    folds: int = 0
    node_labels: bool = False
    pretokenized: bool = False
    entity_tags: bool = False
    synthetic: bool = False
    has_binary_trees: bool = False  # whether they came with the texts, and were not derived
    tree_source: str = "given"  # how a caption names the trees that came with the texts
    vectors: WordVectors | None = None
    sources: dict[str, str] = field(default_factory=dict)
    reading: HowRead | None = None
    nodes: NodeSpec | None = None
    phrase_tags: list[str] | None = None

    def examples(self) -> Iterator[Example]:
        return (example for examples in self.splits.values() for example in examples)

    @property
    def has_dependency_trees(self) -> bool:
        """Whether every text came with one, so that nothing needs to be parsed."""
        texts = (text for each in self.examples() for text in each.texts)
        return self.nodes is not None or all(isinstance(text, Tree) and text.heads for text in texts)


@contextmanager
def at(place: str) -> Iterator[None]:
    """Say where in the input a mistake lies."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from error
