"""From a corpus to a dataset. Each distinct text is parsed once, and strings become numbers."""

from dataclasses import replace
from typing import cast

import numpy as np

from ..config.data import DERIVED
from ..config.tasks import TASKS
from ..core.errors import UserError
from ..core.trees import Tree
from ..store.dataset import Dataset, Manifest, Split
from ..store.prepared import WordVectors
from .corpus import Corpus, Example, Text, at
from .flattening import flatten
from .overlap import overlap_in
from .parsing.parser import Parser
from .parsing.pipelines import identify
from .readers.files import checksums
from .text import tidy
from .trees.corpus import flatten_nodes
from .vectors.choice import VectorChoice
from .vectors.source import VectorSource

_LEAST_COVERAGE = 0.05
_NAME_VECTOR_SIZE = 128
_COPIED_FIELDS = (
    "task",
    "folds",
    "synthetic",
    "score_range",
    "node_labels",
    "pretokenized",
    "entity_tags",
    "reading",
    "phrase_tags",
)


def assemble(
    corpus: Corpus, parser: Parser, choice: VectorChoice, name: str | None, official: bool, jobs: int | None
) -> tuple[Dataset, WordVectors | None]:
    """The dataset, and the vectors to keep for words outside it. `name` is that of a built-in corpus."""
    used = identify(parser.pipeline) if parser.pipeline else None
    nodes = corpus.nodes
    splits, texts, targets = _number(corpus, parser)
    if nodes:
        trees = cast(list[Tree], texts)
        sentences, vocabulary, relations, means = flatten_nodes(trees, splits, corpus.folds, nodes.features)
        nodes = nodes.model_copy(update={"means": means})
    else:
        classes = corpus.classes if corpus.node_labels else ()
        sentences, vocabulary, relations = flatten(parser.parse(texts, jobs), classes, corpus.phrase_tags)
    if nodes and not choice.file:
        source = VectorSource.random(_NAME_VECTOR_SIZE)
    else:
        source = choice.source(vocabulary, corpus.vectors, parser.pipeline or "")
    vectors, pretrained = source.look_up(vocabulary)
    if source.name and pretrained.mean() < _LEAST_COVERAGE:
        raise UserError(
            f"{source.name} has vectors for only {pretrained.sum():,} of the {len(vocabulary):,} words. "
            "Give --vectors or a --pipeline for the texts' language, or --vectors none."
        )

    dependency_trees = corpus.tree_source if corpus.has_dependency_trees else str(used)
    binary_trees = corpus.tree_source if corpus.has_binary_trees else DERIVED
    manifest = Manifest(
        **{field: getattr(corpus, field) for field in _COPIED_FIELDS},
        sizes={split: len(examples) for split, examples in splits.items()},
        corpus=name,
        official_splits=official,
        classes=list(corpus.classes),
        sentence_classes=list(corpus.sentence_classes or range(len(corpus.classes))),
        relations=relations,
        nodes=nodes,
        pipeline=used,
        truncate=parser.truncate,
        dependency_trees=None if sentences.heads is None else dependency_trees,
        binary_trees=None if sentences.binary is None else binary_trees,
        vectors=source.name,
        vectors_from_pipeline=source.pipeline is not None,
        spare_vectors=len(source.spare.words) if source.spare else 0,
        transformer=choice.transformer.identity if choice.transformer else None,
        vector_size=(choice.transformer or source).size,
        vocabulary_size=len(vocabulary),
        coverage=float(pretrained.mean()),
        sources=corpus.sources | checksums([choice.file] if choice.file else []),
    )
    dataset = Dataset(manifest, vocabulary, vectors, sentences, splits, targets)
    counted = {"overlap": overlap_in(dataset), "class_counts": dataset.class_counts}
    return replace(dataset, manifest=manifest.model_copy(update=counted)), source.spare


def _number(corpus: Corpus, parser: Parser) -> tuple[dict[str, Split], list[Text], list[str]]:
    """The splits as arrays, the distinct texts that they point at, and the distinct texts to generate."""
    rows: dict[Text, int] = {}
    task = TASKS[corpus.task]
    numbers = {name: number for number, name in enumerate(corpus.classes)}

    def row(text: Text, place: str) -> int:
        key, new = tidy(text) if isinstance(text, str) and not corpus.pretokenized else text, len(rows)
        if (found := rows.setdefault(key, new)) == new and not corpus.nodes:  # Those were checked when read.
            with at(place):
                parser.check(key)
        return found

    def split(examples: list[Example]) -> Split:
        texts = np.fromiter((row(text, each.place) for each in examples for text in each.texts), np.int64)
        labels = [each.label for each in examples]
        if not task.is_numeric:
            labels = [numbers.setdefault(str(label), len(numbers)) for label in labels]
        dtype = np.float64 if task.is_numeric else np.int64
        parts = np.array([each.part for each in examples], np.int64) if corpus.folds else None
        return Split(texts.reshape(len(examples), -1), np.array(labels, dtype), parts)

    splits = {name: split(examples) for name, examples in corpus.splits.items()}
    return splits, list(rows), list(numbers) if task.label == "text" else []
