"""spaCy pipelines. Importing spaCy takes seconds, so it waits until a pipeline is loaded."""

import importlib
import re
import subprocess
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.collecting import long_lived
from ...core.errors import UserError, first_line
from ...core.progress import log, progress
from ...store.dataset import PipelineId

if TYPE_CHECKING:
    from spacy.language import Language

DEFAULT_PIPELINE = "en_core_web_lg"

_WORDS_REMEMBERED = 30_000
_BLANK = "blank:"
_PUBLISHED = re.compile(r"[a-z]{2,3}_(core|dep|ent|sent)_[a-z]+_(sm|md|lg|trf)")
_UNUSED = [
    "tagger",
    "morphologizer",
    "attribute_ruler",
    "lemmatizer",
    "trainable_lemmatizer",
    "ner",
    "senter",
]


@lru_cache(maxsize=4)
@long_lived()
def load_pipeline(name: str) -> "Language":
    """A pipeline by package name, by folder, or as `blank:de`. A missing one of spaCy's own is installed."""
    import spacy

    folder = Path(name).expanduser()
    if not (name.startswith(_BLANK) or spacy.util.is_package(name) or (folder / "config.cfg").is_file()):
        _install(name)
    try:
        if (folder / "config.cfg").is_file():
            return spacy.load(folder, exclude=_UNUSED)
        return _load_lightly(name) if _PUBLISHED.fullmatch(name) else spacy.load(name, exclude=_UNUSED)
    except (OSError, ImportError, ValueError, AttributeError, TypeError) as error:
        raise UserError(f"spaCy cannot load the pipeline {name!r}: {first_line(error)}") from error


def _load_lightly(name: str) -> "Language":
    """One of spaCy's own, without its list of all words and with its vectors left on disk.

    Those two are most of its time and memory. Another maker's components might need them whole.
    """
    import spacy

    from .disk_vectors import DiskVectors

    nlp = spacy.load(name, exclude=[*_UNUSED, "strings", "vectors"])
    assert nlp.path is not None
    if DiskVectors.can_read(nlp.path / "vocab"):
        nlp.vocab.vectors = DiskVectors(nlp.path / "vocab", nlp.vocab.vectors.name)
    else:
        nlp.vocab.vectors.from_disk(nlp.path / "vocab", exclude=["strings"])
    return nlp


def forgetting_rare_words(name: str) -> AbstractContextManager[object]:
    """A context in which spaCy does not keep the new words that it meets, as it otherwise would for ever.

    The first words are kept all the same: they hold the common ones, and learning those anew is slow.
    """
    if len(load_pipeline(name).vocab) < _WORDS_REMEMBERED:
        return nullcontext()
    return load_pipeline(name).memory_zone()


def identify(name: str) -> PipelineId:
    """The name and version to record: never the folder that the pipeline was loaded from."""
    import spacy

    meta = load_pipeline(name).meta
    if name.startswith(_BLANK):
        return PipelineId(name=name, version=spacy.about.__version__)
    return PipelineId(name=f"{meta['lang']}_{meta['name']}", version=meta["version"])


def is_known(name: str) -> bool:
    """Whether this names a pipeline and nothing else. spaCy would import any package, or open any folder."""
    if re.fullmatch(f"{_BLANK}[a-z]+|{_PUBLISHED.pattern}", name):
        return True
    import spacy

    return name in spacy.util.get_installed_models()


def _install(name: str) -> None:
    if not _PUBLISHED.fullmatch(name):
        raise UserError(
            f"{name!r} is neither an installed spaCy pipeline nor a pipeline's folder. "
            f"Give a name such as {DEFAULT_PIPELINE}, a folder with a config.cfg, or a language, as blank:de."
        )
    log.info(f"The spaCy pipeline {name} is not installed. Fetching it with spaCy's downloader.")
    with progress(f"Installing {name}"):
        download = subprocess.run([sys.executable, "-m", "spacy", "download", name], capture_output=True)
    if download.returncode:
        raise UserError(
            f"Could not fetch the spaCy pipeline {name}. Install it with: python -m spacy download {name}\n"
            f"or with: conda install -c conda-forge spacy-model-{name}"
        )
    importlib.invalidate_caches()
