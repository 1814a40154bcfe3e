"""From texts to trees. Preparing and predicting both come through here, so they cannot disagree."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

import loky
import numpy as np
from threadpoolctl import ThreadpoolController

from ...core.errors import UserError
from ...core.lists import portions
from ...core.memory import available_memory
from ...core.progress import progress
from ...core.trees import Tree
from ...store.dataset import Manifest
from ..corpus import Text
from ..overlap import identity
from ..spool import in_memory
from ..text import MAX_TOKENS, given_tokens, tidy
from .entity_tags import TAG, Tags, insert_tags
from .pipelines import forgetting_rare_words, load_pipeline

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# The Japanese tokenizer takes at most 49,149 bytes. A longer text is cut at a space, which `tidy` ensures.
_STRETCH = re.compile(r".{1,12000}(?: |\Z)")
_UNDECODED = re.compile("[\ud800-\udfff]")
# Batches are cut by content alone, so the trees do not depend on the number of processes.
_WORDS_IN_BATCH = 4000
_BATCHES_WORTH_A_PROCESS = 50
_BATCHES_AHEAD = 4  # for each process
_BYTES_FOR_A_PROCESS = 1_500_000_000


@dataclass(frozen=True)
class Parser:
    """How a dataset's texts become trees. Without a pipeline, texts are only split at spaces."""

    pipeline: str | None
    pretokenized: bool = False
    entity_tags: bool = False
    truncate: int | None = None
    tokens_only: bool = False  # for a model that needs no trees

    @classmethod
    def of(cls, manifest: Manifest, pipeline: str | None = None) -> Self:
        """The parser that made a dataset. `pipeline` stands in for its own, as when that was a folder."""
        pipeline = pipeline or (manifest.pipeline.name if manifest.pipeline else None)
        return cls(pipeline, manifest.pretokenized, manifest.entity_tags, manifest.truncate)

    def check(self, text: Text) -> None:
        """Refuse a text that is empty or too long, without parsing it."""
        if isinstance(text, Tree):
            if len(text.words) > (limit := self.truncate or MAX_TOKENS):
                raise UserError(f"The tree has {len(text.words):,} words, over the limit of {limit:,}.")
            if not (text.words and all(map(str.strip, text.words))):
                raise UserError("The tree has a blank in place of a word.")
        elif not (TAG.sub("", text) if self.entity_tags else text).strip():
            raise UserError("The text has no words.")
        elif _UNDECODED.search(text):
            raise UserError("The text holds bytes that are not UTF-8.")
        elif not self.truncate and self._is_too_long(text):
            raise UserError(
                f"The text is over the limit of {MAX_TOKENS:,} tokens. "
                "Shorten it, or prepare with --truncate N to keep the first N tokens of each text."
            )

    def _is_too_long(self, text: str) -> bool:
        """It looks at ever longer beginnings, so that a huge text is refused without being read whole."""
        end = MAX_TOKENS
        while end < len(text):
            end *= 4
            if len(self.tokens(text[:end])) > MAX_TOKENS:
                return True
        return False

    def parse(self, texts: Sequence[Text], jobs: int | None = None) -> Iterator[Tree]:
        """A tree for each text that passed `check`. Trees that it brings are kept, and missing ones added."""
        batches = list(_batches(texts))
        loaded = ([*map(in_memory, batch)] for batch in batches)
        with progress("Parsing", len(texts)) as advance:
            for trees in self._map(loaded, self._processes_for(len(batches), jobs)):
                advance(len(trees))
                yield from trees

    def parse_now(self, texts: Sequence[Text]) -> list[Tree]:
        """Parse a few texts in this process, without showing progress."""
        return [tree for batch in _batches(texts) for tree in self._parse_batch(batch)]

    def tokens(self, text: Text) -> Sequence[str]:
        """The words that a model will read, without the wait for a parse."""
        if isinstance(text, Tree):
            return identity(text)
        if self.pipeline is None:
            return self._split(text)
        with forgetting_rare_words(self.pipeline):
            doc, tags = self._tokenize(text)
            words = [token.text for token in doc if not token.is_space]
        for place, tag in reversed(tags):
            words.insert(place, tag)
        return words

    def _processes_for(self, batches: int, asked: int | None) -> int:
        if self.pipeline is None or not load_pipeline(self.pipeline).pipe_names:
            return 1
        if asked:
            return min(asked, batches)
        room = available_memory() // _BYTES_FOR_A_PROCESS
        return max(1, min(int(loky.cpu_count()), room, batches // _BATCHES_WORTH_A_PROCESS))

    def _map(self, batches: Iterable[Sequence[Text]], jobs: int) -> Iterator[list[Tree]]:
        if jobs <= 1:
            yield from map(self._parse_batch, batches)
            return
        pool = loky.ProcessPoolExecutor(jobs)
        waiting: deque[Future[list[Tree]]] = deque()
        try:
            for batch in batches:  # `pool.map` would take them all at once.
                waiting.append(pool.submit(self._parse_batch, batch))
                if len(waiting) > _BATCHES_AHEAD * jobs:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)
        finally:
            pool.shutdown(kill_workers=True)

    def _parse_batch(self, texts: Sequence[Text]) -> list[Tree]:
        if self.pipeline is None:
            return [text if isinstance(text, Tree) else Tree(self._split(text)) for text in texts]
        nlp = load_pipeline(self.pipeline)
        with forgetting_rare_words(self.pipeline):
            pending = [self._tokenize(text) for text in texts if isinstance(text, str) or text.heads is None]
            docs = [doc for doc, _ in pending]
            if nlp.pipe_names and not self.tokens_only:
                with _thread_pools(self.pipeline).limit(limits=1):
                    docs = list(nlp.pipe(map(_restrict_breaks, docs), batch_size=len(texts)))
            parsed = (
                insert_tags(Tree.from_doc(doc), tags) if tags else Tree.from_doc(doc)
                for doc, (_, tags) in zip(docs, pending, strict=True)
            )
            return [_complete(text, parsed) for text in texts]

    def _split(self, text: str) -> tuple[str, ...]:
        return given_tokens(text)[: self._kept]

    @property
    def _kept(self) -> int:
        return self.truncate or MAX_TOKENS + 1

    def _tokenize(self, text: Text) -> tuple["Doc", Tags]:
        from spacy.tokens import Doc

        assert self.pipeline is not None
        nlp = load_pipeline(self.pipeline)
        if isinstance(text, Tree):
            return Doc(nlp.vocab, words=list(text.words)), ()
        pieces = TAG.split(text) if self.entity_tags else [text]
        docs = [
            Doc(nlp.vocab, words=list(self._split(piece)))
            if self.pretokenized
            else _tokenized(nlp, " ".join(tidy(piece).split(" ", self._kept)[: self._kept]))
            for piece in pieces[::2]
        ]
        doc = docs[0] if len(docs) == 1 else Doc.from_docs(docs, attrs=["NORM"])
        tags = zip(accumulate(map(len, docs)), pieces[1::2], strict=False)
        kept = doc if len(doc) <= self._kept else doc[: self._kept].as_doc()
        return kept, [(place, tag) for place, tag in tags if place <= len(kept)]


def _tokenized(nlp: "Language", text: str) -> "Doc":
    from spacy.tokens import Doc

    docs = [nlp.tokenizer(stretch) for stretch in _STRETCH.findall(text) or [""]]
    return docs[0] if len(docs) == 1 else Doc.from_docs(docs, ensure_whitespace=False, attrs=["NORM"])


@cache
def _thread_pools(_pipeline: str) -> ThreadpoolController:
    """The thread pools of a pipeline's libraries. They are cached, because finding them is slow."""
    return ThreadpoolController()


def _complete(text: Text, parsed: Iterator[Tree]) -> Tree:
    if isinstance(text, str):
        return next(parsed)
    if text.heads is not None:
        return text
    found = next(parsed)
    return replace(text, heads=found.heads, relations=found.relations, binary=text.binary or found.binary)


def _restrict_breaks(doc: "Doc") -> "Doc":
    """Let the parser start a sentence only after a full stop or its like, never in the middle of one."""
    from spacy.pipeline import Sentencizer

    undecided, forbidden = 0, -1
    starts: Any = np.where(Sentencizer().predict([doc])[0], undecided, forbidden)
    starts[0] = 1
    return doc.from_array(["SENT_START"], starts.astype(np.uint64))


def _batches(texts: Sequence[Text]) -> Iterator[list[Text]]:
    def words(text: Text) -> int:
        return len(text.words) if isinstance(text, Tree) else len(text) // 5 + 1

    return portions(texts, words, _WORDS_IN_BATCH)
