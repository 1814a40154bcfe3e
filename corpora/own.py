"""A corpus from the user's own files."""

from collections.abc import Mapping
from dataclasses import replace

from ..config.nodes import NodeSpec
from ..config.tasks import TASKS
from ..core.bracket_labels import is_syntactic
from ..core.errors import UserError, unknown
from ..core.progress import log
from ..core.trees import ROOT, Tree
from .corpus import Corpus, Example, Splits, Text
from .labels import commonest_spellings, in_natural_order, meaning, settle_labels
from .readers.examples import read_examples
from .readers.files import checksums
from .readers.options import ReadOptions
from .readers.sources import Paths, listed
from .scores import check_varied, score_in
from .spool import Spool
from .trees.corpus import holds_json, with_trees


def read_own(paths: Mapping[str, Paths], task: str | None, options: ReadOptions) -> Corpus:
    """`paths` has the training files first, and perhaps those of other splits, which are read like them."""
    if "train" not in paths:
        raise UserError("--task and the options for columns describe your own files. Give one with --train.")
    if task is None:
        raise UserError(
            f"Say what to learn from {listed(paths['train'])[0]} with --task: {', '.join(TASKS)}."
        )
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    if options.score_range and TASKS[task].label != "score":
        raise UserError("--score-range is only for --task relatedness.")
    read, options = {}, replace(options, keep=Spool().keep)
    for split, own in paths.items():
        read[split] = read_examples(own, TASKS[task], options)
        options = replace(options, like=read["train"].how)
        if TASKS[task].is_numeric:
            check_varied(read[split].examples)
    splits = {split: found.examples for split, found in read.items()}
    kinds = {_kind(each.texts[0]): each.place for examples in splits.values() for each in examples}
    if len(kinds) > 1:
        held = ", and ".join(f"{place} holds {kind}" for kind, place in kinds.items())
        raise UserError(f"The texts must be of one kind, but {held}.")
    has_classes = TASKS[task].label == "class"
    corpus = Corpus(
        task,
        _with_one_spelling(splits) if has_classes and not options.exact_labels else splits,
        score_range=options.score_range,
        has_binary_trees="bracketed trees" in kinds,
        sources=checksums([file for found in read.values() for file in found.files]),
        reading=options.like,
    )
    if options.nodes or (options.text_format is None and holds_json(corpus)):
        return with_trees(corpus, options.nodes or NodeSpec(), options.skip_bad_rows)
    corpus = _with_node_labels(corpus) if has_classes and TASKS[task].texts == 1 else corpus
    return replace(corpus, phrase_tags=_phrase_tags(corpus)) if corpus.has_binary_trees else corpus


def _phrase_tags(corpus: Corpus) -> list[str] | None:
    """The tags to read, or None if the brackets hold nothing that their binary trees lack.

    A label that is a number or a class could give the answer away, so it is no tag.
    """
    trees = [text for each in corpus.splits["train"] for text in each.texts if isinstance(text, Tree)]
    answers = {meaning(str(each.label)) for each in corpus.examples()} | {*map(meaning, corpus.classes)}
    found = sorted({tag for tree in trees for tag in tree.tags or () if tag})
    tags = [tag for tag in found if score_in(tag) is None and meaning(tag) not in answers]
    is_binary = all(len(tree.phrases or ()) >= len(tree.binary or ()) for tree in trees)
    return None if is_binary and not tags else tags


def _kind(text: Text) -> str:
    if isinstance(text, str):
        return "plain text"
    return "bracketed trees" if text.binary and not text.heads else "CoNLL-U"


def _with_one_spelling(splits: Splits) -> Splits:
    """Write labels that mean the same, such as `Good` and `good`, in their commonest spelling."""
    spellings = commonest_spellings(str(example.label) for example in splits["train"])
    labels = {str(example.label) for examples in splits.values() for example in examples}
    renamed = {old: new for old in sorted(labels) if (new := spellings.get(meaning(old), old)) != old}
    if not renamed:
        return splits
    for label in labels:
        if label.endswith(".10") and {label[:-1], f"{label[:-2]}9"} <= labels:
            raise UserError(
                f"The labels {label[:-1]} and {label} could be one number or two sections. "
                "Write them alike, or keep them apart with --exact-labels."
            )
    merged = ", ".join(f"{old!r} as {new!r}" for old, new in list(renamed.items())[:10])
    log.info(f"Reading {merged}. --exact-labels keeps them apart.")

    def respelled(text: Text) -> Text:
        if isinstance(text, str) or text.labels is None:
            return text
        return replace(text, labels=tuple(label and renamed.get(label, label) for label in text.labels))

    def example(old: Example) -> Example:
        label = renamed.get(str(old.label), old.label)
        return replace(old, label=label, texts=tuple(map(respelled, old.texts)))

    return {split: list(map(example, examples)) for split, examples in splits.items()}


def _with_node_labels(corpus: Corpus) -> Corpus:
    """Train on the phrases' labels if they are classes, as in a sentiment treebank, and not syntax."""
    trees = [each.texts[0] for each in corpus.splits["train"] if isinstance(each.texts[0], Tree)]
    phrases = {
        label
        for tree in trees
        for label, parent in zip(tree.labels or (), tree.binary or (), strict=False)
        if label is not None and parent != ROOT
    }
    if not phrases:
        return corpus
    sentence_classes = set(settle_labels(corpus).classes)
    # A phrase may have a class that no whole text has, such as neutral, but a set of tags has many more.
    others = [label for label in phrases - sentence_classes if score_in(label) is None]
    are_tags = len(others) > len(sentence_classes) + 1 or any(is_syntactic(tag.upper()) for tag in others)
    if are_tags or not phrases & sentence_classes:
        log.info("The labels of the phrases are not classes of the texts, so they are not trained on.")
        return corpus
    classes = in_natural_order(phrases | sentence_classes)
    return replace(
        corpus,
        classes=classes,
        sentence_classes=[number for number, name in enumerate(classes) if name in sentence_classes],
        node_labels=True,
    )
