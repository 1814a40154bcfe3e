"""A corpus from the user's own files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..core.errors import UserError
from ..core.progress import log
from ..core.trees import ROOT, Tree
from ..core.workspace import PathLike
from .columns import Columns
from .corpus import Corpus, Text
from .dataset import Task
from .examples import read_examples
from .files import checksums, one_file
from .labels import in_natural_order, settle_labels


def read_own(paths: Mapping[str, PathLike], task: Task, columns: Columns) -> Corpus:
    """`paths` has a file for the training split, and perhaps for the others."""
    if columns.group is not None and {"dev", "test"} <= set(paths):
        raise UserError("--group decides how missing splits are drawn, but --dev and --test are both given.")
    splits = {
        split: read_examples(path, task, columns if split == "train" else replace(columns, group=None))
        for split, path in paths.items()
    }
    kinds = {split: _kind(examples[0].texts[0]) for split, examples in splits.items()}
    if len(set(kinds.values())) > 1:
        held = ", ".join(f"{paths[split]} holds {kind}" for split, kind in kinds.items())
        raise UserError(f"The splits must be of one kind, but {held}.")
    corpus = Corpus(
        task,
        splits,
        has_binary_trees=kinds["train"] == "bracketed trees",
        sources=checksums([one_file(path) for path in paths.values()]),
    )
    trees = [text for each in splits["train"] for text in each.texts if isinstance(text, Tree)]
    return (
        _with_node_labels(corpus, trees) if task == "classification" and corpus.has_binary_trees else corpus
    )


def _kind(text: Text) -> str:
    return "plain text" if isinstance(text, str) else "dependency trees" if text.heads else "bracketed trees"


def _with_node_labels(corpus: Corpus, trees: Sequence[Tree]) -> Corpus:
    """Train on the phrases' labels if they are classes, as in a sentiment treebank, and not syntax."""
    phrases = {
        label
        for tree in trees
        for label, parent in zip(tree.labels or (), tree.binary or (), strict=False)
        if label is not None and parent != ROOT
    }
    sentence_classes = set(settle_labels(corpus).classes)
    if not phrases & sentence_classes:
        if phrases:
            log.info("The labels of the phrases are not classes of the texts, so they are not trained on.")
        return corpus
    classes = in_natural_order(phrases | sentence_classes)
    return replace(
        corpus,
        classes=classes,
        sentence_classes=[number for number, name in enumerate(classes) if name in sentence_classes],
        node_labels=True,
    )
