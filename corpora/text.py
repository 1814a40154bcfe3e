"""Raw text, in the one spelling by which it is compared and tokenized."""

import re
import unicodedata

from ..core.brackets import unescape

MAX_TOKENS = 5000

# spaCy's tokenizer is quadratic in the length of a run without spaces, so such runs are cut.
_LONGEST_RUN = 500
_RUN = re.compile(rf"\S{{1,{_LONGEST_RUN}}}")
_GIVEN_TOKEN = re.compile(r"\S+", re.ASCII)


def single_spaced(text: str) -> str:
    """Text with single spaces and composed accents, however it was typed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def tidy(text: str) -> str:
    """Raw text as the tokenizer gets it."""
    spaced = single_spaced(text)
    tidied = spaced if len(spaced) <= _LONGEST_RUN else " ".join(_RUN.findall(spaced))
    return text if tidied == text else tidied  # Most texts are tidy, and need not be held twice.


def given_tokens(text: str) -> tuple[str, ...]:
    """The tokens of a text that is already split. A no-break space stays inside its token."""
    tokens = _GIVEN_TOKEN.findall(unicodedata.normalize("NFC", text))
    return tuple(unescape(token) for token in tokens if not token.isspace())
