"""Publishers' files: fetched once, checked against a sha256, and kept in a cache."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import requests
from platformdirs import user_cache_dir

from ...core import atomic
from ...core.digests import sha256
from ...core.errors import UserError
from ...core.progress import log, progress

GITHUB = "https://raw.githubusercontent.com"

_TIMEOUT_SECONDS = 20
_RETRY_SECONDS = (1, 2)


@dataclass(frozen=True)
class Mirror:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


class _Failed(Exception):
    """This mirror does not give the file."""


class _Dropped(_Failed):
    """Another attempt may go better."""


def cache_folder(source: str) -> Path:
    return Path(os.environ.get("TREELSTM_DATA") or user_cache_dir("treelstm")).expanduser() / source


def fetch(source: str, mirrors: Sequence[Mirror]) -> Path:
    """The cached file of any of these mirrors, downloaded from the first that works if there is none."""
    folder = cache_folder(source)
    for mirror in mirrors:
        if (path := folder / mirror.name).exists():
            if sha256(path) != mirror.sha256:
                raise UserError(
                    f"{path} is not the publisher's file: its checksum differs. "
                    "Delete it to download it again, or read it as it is with --from."
                )
            return path
    atomic.clear_abandoned(folder)
    failures = []
    for mirror in mirrors:
        log.info(f"Downloading {mirror.url}")
        try:
            return _download_patiently(mirror, folder / mirror.name)
        except _Failed as error:
            failures.append(f"{mirror.url} ({error})")
    raise UserError(f"Could not download {' or '.join(failures)}.\nGet the file and put it in {folder}")


def _download_patiently(mirror: Mirror, path: Path) -> Path:
    for seconds in _RETRY_SECONDS:
        try:
            return _download(mirror, path)
        except _Dropped as error:
            log.info(f"The download failed ({error}). Trying again.")
            time.sleep(seconds)
    return _download(mirror, path)


def _download(mirror: Mirror, path: Path) -> Path:
    with atomic.new_file(path) as scratch:
        try:
            with requests.get(mirror.url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                if not response.ok:
                    failure = _Dropped if response.status_code >= 500 else _Failed
                    raise failure(f"status {response.status_code}")
                size = int(response.headers.get("Content-Length", 0)) or None
                with progress("Downloading", size) as advance, scratch.open("wb") as file:
                    for piece in response.iter_content(1 << 16):
                        advance(file.write(piece))
        except requests.RequestException as error:
            raise _Dropped("no answer, or cut short") from error
        if sha256(scratch) != mirror.sha256:
            raise _Failed("wrong checksum")
    return path
