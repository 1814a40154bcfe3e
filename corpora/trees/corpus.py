"""A corpus whose texts are programs or JSON trees: reading those, and turning them into arrays."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ...config.nodes import NodeSpec
from ...core.errors import UserError
from ...core.nested import NodeKeys
from ...core.progress import log, progress
from ...core.sentences import Sentences
from ...core.trees import Tree
from ...store.dataset import Split
from ...store.selection import splits_of_fold
from ..corpus import Corpus, Example
from ..flattening import joined, some_at_a_time
from ..readers.delimited import commonest
from ..spool import Spool
from .names import Census, Names, vocabulary_of
from .parser import NodeParser

_JSON_OBJECT = re.compile(r'\s*(\[\s*)?\{\s*"')
_FAULTS_SHOWN = 3


def holds_json(corpus: Corpus) -> bool:
    """Whether most of its texts are JSON objects, which no sentence is."""
    texts = [text for example in corpus.splits["train"] for text in example.texts]
    return 2 * sum(isinstance(text, str) and is_json_object(text) for text in texts) > len(texts)


def is_json_object(text: str) -> bool:
    """Judged by its start alone."""
    return bool(_JSON_OBJECT.match(text))


def with_trees(corpus: Corpus, spec: NodeSpec, skip_bad_rows: bool) -> Corpus:
    """The corpus with a tree in place of each text."""
    parser, spool = NodeParser(spec), Spool()
    faults: list[str] = []
    parsed: dict[str, tuple[Tree, bool]] = {}  # in pairs, a program may come many times

    def parse(text: str) -> tuple[Tree, bool]:
        tree, has_error = parser.parse(text)
        return spool.keep(tree), has_error

    def read(examples: list[Example]) -> Iterator[Example]:
        for example in examples:
            advance(1)
            with _noting(faults, example.place):
                texts = [text for text in example.texts if isinstance(text, str)]
                if not texts:
                    raise UserError(f"This is a parsed sentence, and not a {spec.noun}.")
                parsed.update({text: parse(text) for text in texts if text not in parsed})
                yield replace(example, texts=tuple(parsed[text][0] for text in texts))

    def fitting(examples: list[Example], parser: NodeParser) -> Iterator[Example]:
        for example in examples:
            with _noting(faults, example.place):
                for tree in example.texts:
                    parser.checked(tree)
                yield example

    with progress("Parsing", sum(map(len, corpus.splits.values()))) as advance:
        splits = {name: list(read(examples)) for name, examples in corpus.splits.items()}
    widths = (len(tree.features[0]) for tree in _trees(splits["train"]) if tree.features)
    if width := 0 if spec.language else commonest(widths):
        checker = NodeParser(spec.model_copy(update={"features": width}))
        splits = {name: list(fitting(examples, checker)) for name, examples in splits.items()}
    _refuse(faults, spec, has_others=bool(splits["train"]), skip=skip_bad_rows)
    errors = sum(has_error for _, has_error in parsed.values())
    if errors > len(parsed) / 2:
        log.warning(
            f"{errors:,} of the {len(parsed):,} programs have syntax errors. Are they {spec.language}?"
        )
    if not spec.language:
        _check_keys(_trees(splits["train"]), spec)
    spec = spec.model_copy(update={"syntax_errors": errors, "features": width})
    return replace(corpus, splits=splits, nodes=spec, tree_source=parser.name)


def flatten_nodes(
    trees: Sequence[Tree], splits: dict[str, Split], folds: int, features: int
) -> tuple[Sentences, list[str], list[str], tuple[tuple[int, int], ...]]:
    """The arrays, the vocabulary, the roles, and the vocabulary's rows that are means of others.

    `features` is how many numbers a node has, in the trees that have any.
    """
    trained = [splits["train"].texts]
    if folds:
        every = Split.joined(list(splits.values()))
        trained = [
            every.texts[splits_of_fold(np.asarray(every.parts), folds, k)["train"]] for k in range(folds)
        ]
    census = Census(trees, np.stack([np.isin(np.arange(len(trees)), rows) for rows in trained], 1))
    vocabulary, means = vocabulary_of(census)
    names, roles = Names(vocabulary), [*filter(None, census.roles)]

    def numbered(some: list[Tree]) -> Sentences:
        part = names.numbered(some, roles)
        if not census.has_features:
            return replace(part, features=None)
        if part.features is None:
            return replace(part, features=np.full((len(part.words), features), np.nan))
        return part

    return joined(map(numbered, some_at_a_time(trees))), vocabulary, roles, tuple(means)


def _trees(examples: list[Example]) -> list[Tree]:
    return [text for example in examples for text in example.texts if isinstance(text, Tree)]


@contextmanager
def _noting(faults: list[str], place: str) -> Iterator[None]:
    """A mistake in the input ends the block, and is kept with its place."""
    try:
        yield
    except UserError as error:
        faults.append(f"{place}: {error}")


def _refuse(faults: list[str], spec: NodeSpec, has_others: bool, skip: bool) -> None:
    if not faults:
        return
    if not has_others:
        hint = "" if spec.language else " Name the trees' keys with --node-name and --node-children."
        hint += " If they are ordinary texts, give --text-format plain." * (spec == NodeSpec())
        raise UserError(f"{faults[0]}\nNo {spec.noun} can be read.{hint}")
    shown = "\n".join(faults[:_FAULTS_SHOWN])
    if not skip:
        raise UserError(
            f"{shown}\nMend the rows that cannot be read ({len(faults):,}), or add --skip-bad-rows."
        )
    log.warning(f"Skipped the rows that cannot be read ({len(faults):,}). {shown}")


def _check_keys(trained: Sequence[Tree], spec: NodeSpec) -> None:
    """A key that no training tree has is most likely misspelled."""
    if all(len(tree.words) == 1 for tree in trained):
        raise UserError(f"No training tree has {spec.keys.children!r}. Name their key with --node-children.")
    for column, key in enumerate(spec.keys.features if spec.keys.features != NodeKeys().features else ()):
        rows = (row for tree in trained for row in tree.features or ())
        if not any(not spec.keys.features[1:] or row[column] is not None for row in rows):
            raise UserError(
                f"No node of the training trees has a number under {key!r}. Check --node-features."
            )
