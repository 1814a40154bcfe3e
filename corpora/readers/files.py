"""Input files, wherever they lie: on disk or in an archive, plain or gzipped."""

import gzip
import hashlib
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, cast

from ...core.digests import sha256
from ...core.errors import UserError
from ...core.paths import VISIBLE, PathLike
from .decoding import decoded

_TAR_ENDINGS = (".tar", ".tgz", ".tar.gz")


@dataclass(frozen=True)
class File:
    path: Path
    member: str | None = None  # its name inside the archive at `path`

    @cached_property
    def inner_path(self) -> PurePosixPath:
        """Its path as it would be once unpacked."""
        packed = PurePosixPath(self.member or self.path.as_posix())
        return packed.with_suffix("") if self.is_gzipped else packed

    @property
    def ending(self) -> str:
        return self.inner_path.suffix.lower()

    @property
    def is_gzipped(self) -> bool:
        return (self.member or self.path.name).lower().endswith(".gz")

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.member} in {self.path}"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _unpacking(self.path), ExitStack() as stack:
            stream: IO[bytes]
            if self.member is None:
                stream = stack.enter_context(self.path.open("rb"))
            else:
                _, open_member = stack.enter_context(_archive(self.path))
                stream = stack.enter_context(open_member(self.member))
            yield cast(IO[bytes], stack.enter_context(gzip.open(stream))) if self.is_gzipped else stream

    def content(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def text(self) -> str:
        return decoded(self.content(), str(self))

    def lines(self) -> Iterator[tuple[str, str]]:
        """The place and the text of each line."""
        return ((self.place(number), line) for number, line in enumerate(lines_of(self.text()), 1))

    def filled_lines(self) -> Iterator[tuple[str, str]]:
        return ((place, line) for place, line in self.lines() if line.strip())

    def streamed_lines(self) -> Iterator[tuple[str, str]]:
        """Like `filled_lines`, for a corpus that is published as UTF-8 and may be too large to hold."""
        with self.open() as stream, io.TextIOWrapper(stream, "utf-8") as text:
            try:
                for number, line in enumerate(text, 1):
                    # Files that were joined have a byte order mark where each began.
                    if (line := line.removeprefix("\ufeff").removesuffix("\n")).strip():
                        yield self.place(number), line
            except UnicodeDecodeError:
                raise UserError(f"{self} is not UTF-8 text. Save the file as UTF-8.") from None

    def place(self, line: int) -> str:
        return f"{self}, line {line}"


def lines_of(text: str) -> Iterator[str]:
    """Unlike `splitlines`, this does not break a line at a form feed or a Unicode separator."""
    return (match[1] for match in re.finditer(r"(?!\Z)(.*)\n?", text))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number in the text."""
    return ((number, line) for number, line in enumerate(lines_of(text), 1) if line.strip())


def files_in(where: PathLike) -> list[File]:
    """The files of a folder or an archive, or else the one file named."""
    path = Path(where).expanduser()
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_dir():
        entries = sorted(entry for entry in path.rglob("*") if _is_users(entry.relative_to(path)))
        return [file for entry in entries if entry.is_file() for file in files_in(entry)]
    if not (path.name.lower().endswith(_TAR_ENDINGS) or path.suffix.lower() == ".zip"):
        return [File(path)]
    with _archive(path) as (members, _):
        return [File(path, member) for member in members if _is_users(PurePosixPath(member))]


def _is_users(path: PurePath) -> bool:
    """Whether a file is neither hidden, nor in a hidden folder, nor one that Windows leaves behind."""
    is_visible = all(part == ".." or PurePath(part).match(VISIBLE) for part in path.parts)
    return is_visible and path.name.lower() not in ("desktop.ini", "thumbs.db")


def contents(files: Sequence[File]) -> Iterator[bytes]:
    """The bytes of many files. An archive is opened only once, since finding a file in it can be slow."""
    for path, group in groupby(files, lambda file: file.path):
        if members := [(file.member, file.is_gzipped) for file in group if file.member]:
            with _archive(path) as (_, open_member):
                for name, is_gzipped in members:
                    content = open_member(name).read()
                    yield gzip.decompress(content) if is_gzipped else content
        else:
            yield File(path).content()


def one_file(where: PathLike) -> File:
    """The file named, or the only one in an archive."""
    files = files_in(where)
    if len(files) != 1:
        names = ", ".join(file.inner_path.name for file in files[:5])
        raise UserError(f"{where} holds {len(files)} files ({names}). Give one file, unpacked if need be.")
    return files[0]


class Files:
    """The files under some folders and archives, among which a reader finds those of its corpus."""

    def __init__(self, places: Sequence[PathLike]) -> None:
        self._places = places
        self._files = [file for place in places for file in files_in(place)]
        self.found: list[File] = []  # those that the reader has asked for

    def matching(self, pattern: str) -> list[File]:
        """The files whose paths end in this pattern, such as `train/*.toks`, in any case."""
        return [
            file for file in self._files if PurePosixPath(str(file.inner_path).lower()).match(pattern.lower())
        ]

    def find_all(self, pattern: str) -> list[File]:
        """The matching files, of which there must be some. A packed and an unpacked copy count as one."""
        found = self.matching(pattern)
        if not found:
            raise UserError(f"There is no {pattern} in {', '.join(map(str, self._places))}.")
        if len(found) > 1:
            found = list({hashlib.sha256(file.content()).digest(): file for file in found}.values())
        self.found += found
        return found

    def find(self, pattern: str) -> File:
        first, *others = self.find_all(pattern)
        if others:
            raise UserError(f"{first} and {others[0]} differ. Give --from a folder that holds only one.")
        return first


def checksums(files: Sequence[File]) -> dict[str, str]:
    """The checksum of each file on disk, by its name. If two names are equal, the folders are added."""
    paths = list(dict.fromkeys(file.path for file in files))
    distinct = len({path.name for path in paths}) == len(paths)
    return {path.name if distinct else f"{path.parent.name}/{path.name}": sha256(path) for path in paths}


@contextmanager
def _archive(path: Path) -> Iterator[tuple[list[str], Callable[[str], IO[bytes]]]]:
    """The names of the files in a tar or zip archive, and a function that opens one of them."""
    with _unpacking(path):
        if path.name.lower().endswith(_TAR_ENDINGS):
            with tarfile.open(path) as tar:
                entries = _tar_entries(path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)
                yield (
                    [name for name, entry in entries.items() if entry.isfile()],
                    lambda name: cast(IO[bytes], tar.extractfile(entries[name])),
                )
        else:
            with zipfile.ZipFile(path) as archive:
                yield [entry.filename for entry in archive.infolist() if not entry.is_dir()], archive.open


@lru_cache(maxsize=1)
def _tar_entries(path: Path, *_version: int) -> dict[str, tarfile.TarInfo]:
    """A tar archive has no index, so listing it means reading all of it. That is done once."""
    with tarfile.open(path) as tar:
        return {entry.name: entry for entry in tar}


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path} is damaged or cut short ({error}). Get a fresh copy.") from error
    except (NotImplementedError, RuntimeError) as error:  # zipfile raises these in the two cases below
        raise UserError(f"{path} has a password or an unusual compression. Unpack it first.") from error
