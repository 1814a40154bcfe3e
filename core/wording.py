"""Recognising a text in another dataset, where another tokenizer may have cut it."""

from collections.abc import Sequence
from functools import lru_cache
from unicodedata import category, normalize


def wording(words: Sequence[str]) -> str:
    """The text without what tokenizers change: case, spaces, and punctuation unless that is all it has."""
    return "".join(map(_letters, words)) or normalize("NFKD", "".join(words))


@lru_cache(maxsize=2**17)
def _letters(word: str) -> str:
    """A word's letters, accents, digits and symbols, less the ` that treebanks write for a quote."""
    signs = normalize("NFKD", word).casefold().replace("`", "")
    return signs if signs.isalnum() else "".join(sign for sign in signs if category(sign)[0] in "LMNS")
