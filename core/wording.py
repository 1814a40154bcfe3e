"""Recognising a text in another dataset, where another tokenizer may have cut it."""

import unicodedata
from collections.abc import Iterable
from functools import cache


def wording(words: Iterable[str]) -> str:
    """The text without what tokenizers change: case, spaces, and punctuation unless that is all it has."""
    text = unicodedata.normalize("NFKC", "".join(words)).casefold()
    return "".join(filter(_is_kept, text)) or text


@cache
def _is_kept(sign: str) -> bool:
    """Letters, their marks, numbers and symbols, but not the ` that treebanks write for a quote."""
    return unicodedata.category(sign)[0] in "LMNS" and sign != "`"
