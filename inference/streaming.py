"""Any number of texts, a batch at a time, so that memory stays flat."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from ..core.errors import UserError
from ..core.lists import portions
from ..core.progress import log
from ..core.trees import Tree
from ..corpora.corpus import Text
from ..corpora.parsing.parser import Parser
from ..corpora.trees.parser import NodeParser
from .reader import Batch, Reader

Input = Text | Sequence[Text]  # one text, or the two of a pair
Result = TypeVar("Result")

BATCH_SIZE = 256

_LETTERS_IN_BATCH = 50_000
_FAULTS_SHOWN = 5


class Fault(NamedTuple):
    """Why an example cannot be read."""

    reason: str


def texts_of(example: Input) -> list[Text]:
    texts: list[Any] = list(example) if isinstance(example, list | tuple) else [example]
    if strangers := [text for text in texts if not isinstance(text, str | Tree)]:
        raise UserError(f"A text is a str or a Tree, not a {type(strangers[0]).__name__}.")
    return texts


def read_one(reader: Reader, example: Input, width: int) -> Batch:
    """One example of `width` texts."""
    texts = checked(reader, texts_of(example), width)
    if isinstance(texts, Fault):
        raise UserError(texts.reason)
    return reader.read(texts)


def checked(reader: Reader, texts: Sequence[Text], width: int) -> list[Text] | Fault:
    """An example as `Reader.read` takes it. An unfit pipeline is no fault of the example, and is raised."""
    if len(texts) != width:
        return Fault(f"This takes {'two texts' if width == 2 else 'one text'}, not {len(texts)}.")
    parsers = [*map(reader.parser_for, texts)]
    try:
        return [*map(_checked_text, parsers, texts)]
    except UserError as error:
        return Fault(str(error))


def _checked_text(parser: Parser | NodeParser, text: Text) -> Text:
    if isinstance(parser, NodeParser):
        return parser.tree(text)  # Checking it takes a parse, which need not be done twice.
    parser.check(text)
    return text


def in_batches(
    reader: Reader,
    examples: Iterable[Input],
    width: int,
    work: Callable[[Batch], Iterable[Result]],
    batch_size: int = BATCH_SIZE,
) -> Iterator[Result | None]:
    """One result for each example, in order: None, after a warning, for one that cannot be read."""
    if isinstance(examples, str | Tree):
        raise UserError("Give a list of texts here, even of one.")
    seen = skipped = 0
    for group in portions(map(texts_of, examples), _letters, _LETTERS_IN_BATCH, batch_size):
        found = [checked(reader, texts, width) for texts in group]
        usable = [text for texts in found if not isinstance(texts, Fault) for text in texts]
        results = iter(work(reader.read(usable)) if usable else ())
        for each in found:
            seen += 1
            if not isinstance(each, Fault):
                yield next(results)
                continue
            if (skipped := skipped + 1) <= _FAULTS_SHOWN:
                log.warning(f"Skipped input {seen:,}: {each.reason}")
            yield None
    if skipped > _FAULTS_SHOWN:
        log.warning(f"Skipped {skipped:,} of the {seen:,} inputs in all.")


def _letters(texts: Sequence[Text]) -> int:
    return sum(len(text) if isinstance(text, str) else 5 * len(text.words) for text in texts)
