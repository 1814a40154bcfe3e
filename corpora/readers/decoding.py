"""The text of a user's file, whose encoding nothing states."""

import chardet

from ...core.errors import UserError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "windows-1252"]


def decoded(content: bytes, name: str) -> str:
    """Decode Unicode or Windows-1252, and end every line with a plain line feed."""
    encoding = None
    if not content.isascii() or b"\0" in content:  # Detecting is slow, and a corpus may have many files.
        found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
        encoding = found["encoding"]
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = len(content[: error.start + 1].splitlines())
        raise UserError(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    # Files that were joined have a byte order mark where each began.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
