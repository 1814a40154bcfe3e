"""From new text to what an encoder takes: the trees and word vectors that `prepare` would have made."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from ..core.collecting import long_lived
from ..core.digests import digest
from ..core.errors import UserError
from ..core.lists import distinct
from ..core.progress import log
from ..core.sentences import Ints, Sentences
from ..core.trees import Tree
from ..corpora.corpus import Text
from ..corpora.overlap import identity_in
from ..corpora.parsing.parser import Parser
from ..corpora.parsing.pipelines import DEFAULT_PIPELINE, identify, is_known, load_pipeline
from ..corpora.trees.names import Names
from ..corpora.trees.parser import NodeParser
from ..corpora.vectors.source import VectorSource
from ..corpora.vectors.transformer import Transformer
from ..store.dataset import Dataset
from ..store.features import GROUPS, Halves
from ..store.prepared import Strings, WordVectors
from ..store.saved import Saved

Vectors = NDArray[np.float32]

_WORDS_IN_DIGEST = 1000


@dataclass(frozen=True)
class Batch:
    words: list[str]  # each once
    sentences: Sentences  # whose words are places in that list
    features: Mapping[str, Halves] | None = None  # a transformer's, for each group of layers: (tokens, size)
    # New programs or JSON trees as they were given. In `words`, their rare names have become their kinds.
    given: Sequence[Tree] = ()

    @classmethod
    def of(cls, sentences: Sentences, vocabulary: Sequence[str], given: Sequence[Tree] = ()) -> Self:
        distinct, places = np.unique(sentences.words, return_inverse=True)
        return cls([vocabulary[row] for row in distinct], replace(sentences, words=places), given=given)

    def text(self, sentence: int) -> str:
        return (self.given[sentence] if self.given else self.sentences.tree(sentence, self.words)).text

    def identities(self) -> list[list[str]]:
        """What tells the texts apart: each sentence's words, and a digest for a program or a JSON tree."""
        return [identity_in(self.sentences, sentence, self.words) for sentence in range(len(self.sentences))]


class Reader:
    """spaCy is loaded only when a text needs it, and parses only if an encoder follows its trees."""

    def __init__(
        self, saved: Saved, trees: Collection[str], pipeline: str | None, transformer: str | None
    ) -> None:
        self.saved, self.manifest, self.asked = saved, saved.manifest, pipeline
        self.asked_transformer = transformer
        if transformer and not self.manifest.transformer:
            raise UserError("This model was trained on word vectors, so --transformer means nothing for it.")
        fields = {"dependency": "heads", "constituency": "binary", "phrases": "phrases"}
        self.needed = [field for kind, field in fields.items() if kind in trees]
        if saved.has_examples or not self.manifest.vectors_from_pipeline:
            stored = WordVectors.read(saved.folder, "vocabulary")
            self.vocabulary, self.table = stored.words, stored.vectors
        else:
            self.vocabulary = Strings.read(saved.folder / "vocabulary.json").items
            self.table = np.zeros((0, self.manifest.vector_size), np.float32)
        self.rows = {word: row for row, word in enumerate(self.vocabulary)}
        if len(self.rows) != self.manifest.vocabulary_size:
            raise UserError(f"{saved.folder / 'vocabulary.json'} is damaged: it has lost or gained words.")

    def parser_for(self, text: Text) -> Parser | NodeParser:
        return NodeParser(self.manifest.nodes) if self.manifest.nodes else self._parser_for(text)

    def _parser_for(self, text: Text) -> Parser:
        """A complete tree or a blank needs no pipeline. For other texts, an unfit one is refused here."""
        if all(getattr(text, field) for field in self.needed) if isinstance(text, Tree) else not text.strip():
            return Parser(None, truncate=self.manifest.truncate)
        if "phrases" in self.needed and not getattr(text, "phrases", None):
            raise UserError(
                "This model follows bracketed trees, which spaCy does not make. Give it such trees."
            )
        return self._parser

    def read(self, texts: Sequence[Text]) -> Batch:
        """The texts come from `streaming.checked`, which has parsed any programs or JSON trees."""
        if self.manifest.nodes:
            given = cast(Sequence[Tree], texts)
            return Batch.of(self._names.numbered(given, self.manifest.relations), self.vocabulary, given)
        parser = next((found for text in texts if (found := self._parser_for(text)).pipeline), None)
        trees = (parser or self._parser_for(texts[0])).parse_now(texts)
        words = distinct(word for tree in trees for word in tree.words)
        places = {word: place for place, word in enumerate(words)}
        if "heads" in self.needed:  # one tree without relations must not cost the others theirs
            trees = [replace(tree, relations=tree.relations or ("",) * len(tree.words)) for tree in trees]
        sentences = Sentences.of(trees, places, self.manifest.relations, tags=self.manifest.phrase_tags)
        return self._with_features(Batch(words, sentences))

    def stored(self, dataset: Dataset, rows: Ints) -> Batch:
        """Some sentences of the model's own dataset."""
        batch = Batch.of(dataset.sentences.take(rows), dataset.vocabulary)
        if dataset.features is None:
            return self._with_features(batch)
        found = dataset.features.take(GROUPS, np.asarray(batch.sentences.places))
        return replace(batch, features=dict(zip(GROUPS, found, strict=True)))

    def _with_features(self, batch: Batch) -> Batch:
        if self.manifest.transformer is None:
            return batch
        texts = np.split(batch.sentences.words, batch.sentences.starts[1:-1])
        found = self._transformer.features([[batch.words[place] for place in text] for text in texts])
        return replace(batch, features=dict(zip(GROUPS, found, strict=True)))

    @cached_property
    def _transformer(self) -> Transformer:
        assert self.manifest.transformer is not None
        with long_lived():
            found = Transformer.found_again(self.manifest.transformer, self.asked_transformer)
            _ = found.tokenizer, found.model  # This imports their libraries, which takes seconds.
        return found

    def vectors(
        self, words: Sequence[str], trained: Vectors | None = None, pretrained: bool = True
    ) -> Vectors:
        """(words, size). A word outside the table gets its pretrained vector, or else the noise it seeds."""
        table = self.table if trained is None else trained
        rows = np.array([self.rows.get(word, len(table)) for word in words])
        known = rows < len(table)
        vectors = np.empty((len(words), table.shape[1]), np.float32)
        vectors[known] = table[rows[known]]
        if unseen := [words[place] for place in np.flatnonzero(~known).tolist()]:
            source = self._source if pretrained else VectorSource.random(table.shape[1])
            vectors[~known] = source.look_up(unseen)[0]
        return vectors

    @property
    def vector_digest(self) -> str:
        return self.saved.index.vector_digest if self.saved.index else digest(self.table[:_WORDS_IN_DIGEST])

    @cached_property
    def _names(self) -> Names:
        nodes, trained = self.manifest.nodes, self.manifest.dependency_trees
        if nodes and (found := NodeParser(nodes).name) != trained:
            log.warning(f"This model was trained with {trained}. {found} may parse code otherwise.")
        return Names(self.vocabulary)

    @cached_property
    def _source(self) -> VectorSource:
        pipeline = self._pipeline if self.manifest.vectors_from_pipeline else None
        return VectorSource.of_dataset(self.saved.folder, self.manifest, pipeline)

    @cached_property
    def _parser(self) -> Parser:
        pipeline = self._pipeline
        if self.needed and pipeline is None:
            raise UserError(
                "This model follows parse trees, and its data brought their own. "
                "Name a spaCy pipeline for the text's language with --pipeline, or give it trees."
            )
        if self.needed and pipeline and not load_pipeline(pipeline).has_pipe("parser"):
            raise UserError(f"This model follows parse trees, and the pipeline {pipeline} has no parser.")
        return replace(Parser.of(self.manifest, pipeline), tokens_only=not self.needed)

    @cached_property
    def _pipeline(self) -> str | None:
        trained = self.manifest.pipeline
        if trained is None:
            if self.asked or not (self.needed and self.manifest.corpus):
                return self.asked
            log.info(f"This model's data brought its own trees. New text is parsed by {DEFAULT_PIPELINE}.")
            return DEFAULT_PIPELINE  # every built-in corpus is English
        if self.asked is None and not is_known(trained.name):
            raise UserError(
                f"This model needs the spaCy pipeline {trained}. Give its folder with --pipeline."
            )
        name = self.asked or trained.name
        found = identify(name)
        if self.manifest.vectors_from_pipeline:
            vectors, _ = VectorSource.of_pipeline(name).look_up(self.vocabulary[:_WORDS_IN_DIGEST])
            if digest(vectors) != self.vector_digest:
                raise UserError(
                    f"This model was trained on the word vectors of {trained}, and {found} has others. "
                    "Install that pipeline, or give its folder with --pipeline."
                )
        if found != trained:
            log.warning(f"This model was trained with {trained}. {found} may split or parse text otherwise.")
        return name
