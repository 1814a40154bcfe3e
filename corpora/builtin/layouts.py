"""Ways in which several publishers lay their files out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from ...core.errors import UserError
from ...store.dataset import SPLITS
from ..corpus import Example, Splits
from ..readers.files import File, Files
from ..readers.formats import json_value
from ..readers.table import cell_text
from ..spool import Spool


def read_splits(files: Files, pattern: str, read: Callable[[File], Iterable[Example]]) -> Splits:
    """Read each split from the files that have its name in theirs. A lone file is all training data."""
    keep = lru_cache(maxsize=64)(Spool().keep)  # A text often comes in several pairs in a row.

    def examples(shards: Sequence[File]) -> list[Example]:
        return [
            replace(each, texts=tuple(text if isinstance(text, str) else keep(text) for text in each.texts))
            for file in shards
            for each in read(file)
        ]

    if len(files.matching(pattern)) == 1:
        return {"train": examples([files.find(pattern)])}
    present = [split for split in SPLITS if split == "train" or files.matching(f"*{split}{pattern}")]
    shards = {split: files.find_all(f"*{split}{pattern}") for split in present}
    if twice := [file for file, count in Counter(chain(*shards.values())).items() if count > 1]:
        raise UserError(f"The name of {twice[0]} fits two splits. Rename it.")
    return {split: examples(shards[split]) for split in present}


def parallel_lines(files: Sequence[File]) -> Iterator[tuple[str, list[str]]]:
    """The lines of files that run side by side, with their place in the first."""
    try:
        for entries in zip(*(file.lines() for file in files), strict=True):
            yield entries[0][0], [line for _, line in entries]
    except ValueError:
        raise UserError(f"{' and '.join(map(str, files))} differ in their number of lines.") from None


def json_lines(file: File, keys: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each line's place, and the values of these keys as text."""
    for place, line in file.streamed_lines():
        record = json_value(line)
        if not (isinstance(record, dict) and record.keys() >= set(keys)):
            raise UserError(f"{place}: expected a JSON object with the keys {', '.join(keys)}.")
        yield place, [cell_text(record[key]) for key in keys]
