"""Files and folders that exist whole or not at all, whenever the process dies."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SCRATCH_PREFIX = ".treelstm-"

# On Windows a file cannot be renamed or removed while a virus scanner or an indexer has it open.
_RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5, 1, 2)


class WriteError(OSError):
    def __str__(self) -> str:
        return f"Could not write {self.filename}: {self.strerror}."


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` in a failure. The system's own error names a scratch file, or none."""
    try:
        yield
    except OSError as error:
        raise WriteError(error.errno, error.strerror or str(error), str(path)) from error


def write_file(path: Path, content: bytes) -> None:
    with new_file(path) as scratch:
        scratch.write_bytes(content)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `path` when the block ends without an error."""
    with _scratch_beside(path) as scratch:
        yield scratch
        _sync(scratch)
        _rename(scratch, path)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill with files; it becomes `path` when the block ends without an error.

    Stored folders are named by their content, so if another process got there first, its folder stays.
    """
    with _scratch_beside(path) as scratch:
        scratch.mkdir()
        yield scratch
        for file in scratch.iterdir():
            _sync(file)
        try:
            _rename(scratch, path)
        except OSError:
            if not path.is_dir():
                raise


def delete(path: Path) -> None:
    """Remove a file or folder. It is renamed first, so that no reader meets half of it."""
    with _scratch_beside(path) as scratch:
        _rename(path, scratch)


def clear_abandoned(folder: Path) -> None:
    """Remove what killed processes left half-written. No write of ours takes an hour."""
    for scratch in folder.glob(SCRATCH_PREFIX + "[0-9a-f]" * 32):
        with suppress(FileNotFoundError):
            if time.time() - scratch.stat().st_mtime > 3600:
                _remove(scratch)


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.parent / f"{SCRATCH_PREFIX}{uuid.uuid4().hex}"
        try:
            yield scratch
        finally:
            _remove(scratch)


def _rename(source: Path, target: Path) -> None:
    _patiently(lambda: source.replace(target))


def _remove(path: Path) -> None:
    _patiently(lambda: shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True))


def _patiently(step: Callable[[], object]) -> None:
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            step()
            return
        time.sleep(seconds)
    step()


def _sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
