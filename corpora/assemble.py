"""From a corpus to a dataset: each distinct text parsed once, and numbers in place of strings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ..core.errors import UserError
from ..core.progress import log
from ..core.sentences import Sentences, starts_of
from ..core.trees import Tree
from .corpus import Corpus, Example, Text, at
from .dataset import Dataset, Manifest, Split
from .files import File, checksums
from .parsing import Parser, tidy
from .pipelines import identify, load_pipeline
from .store import WordVectors
from .vector_files import read_vectors
from .vectors import NO_VECTORS, look_up

_LEAST_COVERAGE = 0.05
_MOST_WORDS_TO_A_VECTOR = 10
_TREES_AT_ONCE = 10_000


@dataclass(frozen=True)
class Tools:
    """The user's choice of parser and vectors."""

    pipeline: str
    vector_file: File | None
    random_vectors: bool
    spare_words: int | None
    truncate: int | None


@dataclass(frozen=True)
class _Vectors:
    table: NDArray[np.float32]  # (vocabulary, size)
    pretrained: NDArray[np.bool_]  # (vocabulary,)
    source: str | None
    from_pipeline: bool = False
    spare: WordVectors = NO_VECTORS


def assemble(corpus: Corpus, tools: Tools, name: str | None, official: bool) -> tuple[Dataset, WordVectors]:
    """The dataset, and the vectors to keep for words outside it. `name` is that of a built-in corpus."""
    places: dict[Text, str] = {}
    for example in corpus.examples():
        for text in example.texts:
            places.setdefault(_key(text, corpus), example.place)
    texts = list(places)
    has_heads = all(isinstance(text, Tree) and text.heads for text in texts)
    has_vectors = tools.vector_file or tools.random_vectors or corpus.vectors
    pipeline = None if has_heads and has_vectors else identify(tools.pipeline)

    parser = Parser(
        tools.pipeline if pipeline else None, corpus.pretokenized, corpus.entity_tags, tools.truncate
    )
    for text, place in places.items():
        with at(place):
            parser.check(text)
    node_classes = corpus.classes if corpus.node_labels else ()
    sentences, vocabulary, relations = _flatten(parser.parse(texts), node_classes)
    vectors = _vectors(vocabulary, corpus, tools)
    if vectors.source and vectors.pretrained.mean() < _LEAST_COVERAGE:
        raise UserError(
            f"{vectors.source} has vectors for only {vectors.pretrained.sum():,} of the {len(vocabulary):,} "
            "words. Give --vectors or a --pipeline for the texts' language, or --vectors none."
        )

    dependency_trees = corpus.tree_source if has_heads else str(pipeline)
    binary_trees = corpus.tree_source if corpus.has_binary_trees else "derived from the dependency trees"
    splits, targets = _number(corpus, {text: row for row, text in enumerate(texts)})
    manifest = Manifest(
        task=corpus.task,
        sizes={split: len(examples) for split, examples in splits.items()},
        corpus=name,
        official_splits=official,
        synthetic=corpus.synthetic,
        classes=list(corpus.classes),
        sentence_classes=list(corpus.sentence_classes or range(len(corpus.classes))),
        score_range=corpus.score_range,
        node_labels=corpus.node_labels,
        relations=relations,
        pipeline=pipeline,
        pretokenized=corpus.pretokenized,
        entity_tags=corpus.entity_tags,
        truncate=tools.truncate,
        dependency_trees=None if sentences.heads is None else dependency_trees,
        binary_trees=None if sentences.binary is None else binary_trees,
        vectors=vectors.source,
        vectors_from_pipeline=vectors.from_pipeline,
        spare_vectors=len(vectors.spare.words),
        vector_size=vectors.table.shape[1],
        vocabulary_size=len(vocabulary),
        coverage=float(vectors.pretrained.mean()),
        sources=corpus.sources | checksums([tools.vector_file] if tools.vector_file else []),
    )
    return Dataset(manifest, vocabulary, vectors.table, sentences, splits, targets), vectors.spare


def _vectors(vocabulary: list[str], corpus: Corpus, tools: Tools) -> _Vectors:
    if tools.vector_file:
        known, spare = read_vectors(tools.vector_file, vocabulary, tools.spare_words)
        stem = tools.vector_file.inner_path.name.removesuffix(".txt").removesuffix(".vec")
        return _Vectors(*look_up(vocabulary, known), stem, spare=spare)
    if corpus.vectors and not tools.random_vectors:
        return _Vectors(*look_up(vocabulary, corpus.vectors), "synthetic")
    if not tools.random_vectors:
        nlp, source = load_pipeline(tools.pipeline), str(identify(tools.pipeline))
        if nlp.vocab.vectors.n_keys > _MOST_WORDS_TO_A_VECTOR * len(nlp.vocab.vectors):
            log.warning(f"{source} shares each vector among many words. Its lg sibling gives better scores.")
        if nlp.vocab.vectors_length:
            return _Vectors(*look_up(vocabulary, nlp), source, from_pipeline=True)
        log.warning(f"{source} has no word vectors, so all are random. For better scores, give --vectors.")
    return _Vectors(*look_up(vocabulary, NO_VECTORS), None)


def _key(text: Text, corpus: Corpus) -> Text:
    return tidy(text) if isinstance(text, str) and not corpus.pretokenized else text


def _flatten(trees: Iterator[Tree], classes: Sequence[str]) -> tuple[Sentences, list[str], list[str]]:
    """The sentences, vocabulary and relations. Only some of the trees exist as objects at any time."""
    vocabulary: dict[str, int] = {}
    relations: dict[str, None] = {}
    parts = []
    while some := list(islice(trees, _TREES_AT_ONCE)):
        for tree in some:
            for word in tree.words:
                vocabulary.setdefault(word, len(vocabulary))
            relations.update(dict.fromkeys(tree.relations or ()))
        parts.append(Sentences.of(some, vocabulary, list(relations), classes))
    joined = {"starts": starts_of(np.concatenate([part.lengths for part in parts]))}
    for field in fields(Sentences)[1:]:
        arrays = [getattr(part, field.name) for part in parts]
        if all(array is not None for array in arrays) and (classes or field.name != "labels"):
            joined[field.name] = np.concatenate(arrays)
    return Sentences(**joined), list(vocabulary), list(relations)


def _number(corpus: Corpus, rows: dict[Text, int]) -> tuple[dict[str, Split], list[str]]:
    """The splits as arrays, and the texts to generate."""
    numbers = {name: number for number, name in enumerate(corpus.classes)}

    def split(examples: list[Example]) -> Split:
        texts = np.array([[rows[_key(text, corpus)] for text in each.texts] for each in examples], np.int64)
        if corpus.task == "relatedness":
            return Split(texts, np.array([each.label for each in examples], np.float64))
        labels = [numbers.setdefault(str(each.label), len(numbers)) for each in examples]
        return Split(texts, np.array(labels, np.int64))

    splits = {name: split(examples) for name, examples in corpus.splits.items()}
    return splits, list(numbers) if corpus.task == "generation" else []
