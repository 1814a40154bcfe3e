"""The Stanford Sentiment Treebank (Socher et al. 2013): binary trees with a sentiment at every node."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.errors import UserError
from ...core.lists import distinct
from ...core.trees import ROOT, Tree
from ...store.dataset import SPLITS
from ..corpus import Corpus, Example, at
from ..readers.files import File, Files
from .download import GITHUB, Mirror
from .entry import Builtin

_FIVE = ["very negative", "negative", "neutral", "positive", "very positive"]
_ARCHIVE = "trainDevTestTrees_PTB.zip"
_SHA256 = "5c613a4f673fc74097d523a2c83f38e0cc462984d847b82c7aaf36b01cbbbfcc"
_FOLDERS = [
    "https://nlp.stanford.edu/sentiment",
    f"{GITHUB}/Shawn1993/cnn-text-classification-pytorch/555a0d9d2cf74b0322a3366da927cc0d61dda171",
]


def read_binary(files: Files) -> Corpus:
    """Neutral sentences are dropped, but neutral phrases are still trained on."""
    corpus = read(files, [name.removeprefix("very ") for name in _FIVE])
    splits = {
        split: [example for example in examples if example.label != "neutral"]
        for split, examples in corpus.splits.items()
    }
    return replace(corpus, splits=splits, sentence_classes=[0, 2])


def read(files: Files, names: Sequence[str] = _FIVE) -> Corpus:
    splits = {split: list(_examples(files.find(f"{split}.txt"), names)) for split in SPLITS}
    classes = distinct(names)
    return Corpus(
        "classification", splits, classes, node_labels=True, has_binary_trees=True, tree_source="gold"
    )


def _examples(file: File, names: Sequence[str]) -> Iterator[Example]:
    name_of: dict[str | None, str] = {str(digit): name for digit, name in enumerate(names)}
    for place, line in file.filled_lines():
        with at(place):
            tree = Tree.from_brackets(line, labelled=True, phrases=False)
            if not (tree.binary and tree.labels and name_of.keys() >= set(tree.labels)):
                raise UserError("A sentiment tree is binary, with a label from 0 to 4 at every node.")
        labels = tuple(name_of[digit] for digit in tree.labels)
        yield Example((replace(tree, labels=labels),), labels[tree.binary.index(ROOT)], place)


_DOWNLOADS = [[Mirror(f"{folder}/{_ARCHIVE}", _SHA256) for folder in _FOLDERS]]
FINE_GRAINED = Builtin(read, "sst", _DOWNLOADS, (8544, 1101, 2210))
BINARY = Builtin(read_binary, "sst", _DOWNLOADS, (6920, 872, 1821))
