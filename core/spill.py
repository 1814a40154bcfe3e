"""Bytes that are set aside on disk, because memory may not hold them."""

import os
import weakref
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO

from . import atomic


class Spill:
    """A nameless temporary file, which lasts as long as this object. It is for one thread only."""

    def __init__(self) -> None:
        self._folder = Path(gettempdir())  # A full disk's own error would not say which disk it is.
        self.file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _discard, self.file)

    def append(self, content: bytes | memoryview) -> int:
        """Returns where in the file it starts."""
        with atomic.writing(self._folder):
            start = self.file.seek(0, os.SEEK_END)
            self.file.write(content)
            self.file.flush()
        return start


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries again to write what a full disk has refused.
        file.close()
