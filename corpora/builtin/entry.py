"""What `prepare` needs to know of a built-in corpus."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...core.errors import UserError
from ..corpus import Corpus
from ..download import Mirror
from ..files import File


@dataclass(frozen=True)
class Builtin:
    read: Callable[[Sequence[File]], Corpus]
    cache: str = ""  # its folder in the download cache
    downloads: Sequence[Sequence[Mirror]] = ()  # for each file, the places that have it
    sizes: tuple[int, int, int] | None = None  # those of the standard train, dev and test splits
    needs_source: bool = False  # whether it is not public, and so must be given with --from


def parallel_lines(files: Sequence[File]) -> Iterator[tuple[str, list[str]]]:
    """The lines of files that run side by side, with their place in the first."""
    try:
        for entries in zip(*(file.lines() for file in files), strict=True):
            yield entries[0][0], [line for _, line in entries]
    except ValueError:
        raise UserError(f"{' and '.join(map(str, files))} differ in their number of lines.") from None
