"""Ways in which several publishers lay their files out. Each is read a line at a time."""

from collections.abc import Iterator, Sequence

from ...core.errors import UserError
from ..dataset import SPLITS
from ..files import File, Files
from ..formats import json_value
from ..table import cell_text


def files_by_split(files: Files, pattern: str) -> dict[str, File]:
    """The files with `train`, `dev` and `test` in their names. A lone file is all training data."""
    if len(files.matching(pattern)) == 1:
        return {"train": files.find(pattern)}
    present = (split for split in SPLITS if split == "train" or files.matching(f"*{split}{pattern}"))
    return {split: files.find(f"*{split}{pattern}") for split in present}


def parallel_lines(files: Sequence[File]) -> Iterator[tuple[str, list[str]]]:
    """The lines of files that run side by side, with their place in the first."""
    try:
        for entries in zip(*(file.lines() for file in files), strict=True):
            yield entries[0][0], [line for _, line in entries]
    except ValueError:
        raise UserError(f"{' and '.join(map(str, files))} differ in their number of lines.") from None


def json_lines(file: File, keys: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each line's place, and the values of these keys as text."""
    for place, line in file.filled_lines():
        record = json_value(line)
        if not (isinstance(record, dict) and record.keys() >= set(keys)):
            raise UserError(f"{place}: expected a JSON object with the keys {', '.join(keys)}.")
        yield place, [cell_text(record[key]) for key in keys]
