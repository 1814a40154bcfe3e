"""The text of a user's file, whose encoding nothing states."""

import charset_normalizer

from ..core.errors import UserError
from ..core.progress import log

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decoded(content: bytes, name: str) -> str:
    """With plain line ends."""
    if line := _stray_byte_line(content):
        raise UserError(f"{name}, line {line}: a byte here is not UTF-8, unlike the rest. Retype that line.")
    # The default threshold takes a file of capitals and accents for noise.
    match = charset_normalizer.from_bytes(
        content, threshold=1.0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UserError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if match.encoding == "cp1252":
        log.warning(f"{name} is read as Windows-1252. Unless it is Western European, save it as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def _stray_byte_line(content: bytes) -> int | None:
    """The first line to break UTF-8, if the file is mostly that. Other encodings form it only by chance."""
    try:
        content.decode()
    except UnicodeDecodeError as error:
        valid = content.decode(errors="ignore")
        beyond_ascii = len(valid) - len(valid.encode("ascii", "ignore"))
        if beyond_ascii >= len(content) - len(valid.encode()) and b"\0" not in content:  # UTF-16 has zeros
            return len(content[: error.start + 1].splitlines())
    return None
