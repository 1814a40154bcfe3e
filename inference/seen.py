"""Which examples a trained model has met, so that it is not scored on them unawares."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from ..core.errors import UserError
from ..core.wording import wording
from ..corpora.overlap import content_of, identity_in
from ..store.saved import Saved
from .reader import Batch


def key_of(texts: Iterable[Sequence[str]]) -> int:
    """A number that stands for an example, however its texts were cut into tokens."""
    return content_of([wording(words)] for words in texts)


def keys_in(batch: Batch, width: int) -> list[int]:
    """The `key_of` each example of `width` texts."""
    texts = batch.identities()
    return [key_of(texts[first : first + width]) for first in range(0, len(texts), width)]


def seen_in(saved: Saved, *splits: str) -> set[int]:
    """The `key_of` each example that any of the runs had in these splits."""
    folds = saved.manifest.folds or 1
    shares = ((run, run.configuration.settings.train_share) for run in saved.runs)
    distinct = {(run.seed % folds if share == 1 else run.seed, share): run for run, share in shares}
    tokens = partial(identity_in, saved.dataset.sentences, vocabulary=saved.dataset.vocabulary)
    parts = (saved.seen_by(run).splits[split] for run in distinct.values() for split in splits)
    examples = {tuple(rows) for part in parts for rows in part.texts.tolist()}
    return {key_of(map(tokens, rows)) for rows in examples}


def shares_files(saved: Saved, checksums: Collection[str]) -> bool:
    """Whether its dataset was made from any of these files. An export without examples can tell no more."""
    return not set(saved.manifest.sources.values()).isdisjoint(checksums)


def refuse_several_folds(saved: Saved) -> None:
    """Call this before scoring examples that are, or may be, from the model's own dataset."""
    folds = saved.manifest.folds
    if folds and len({run.seed % folds for run in saved.runs}) > 1:
        raise UserError(
            "These runs have different folds, so together they were trained on the examples of their "
            "dataset. Name one run, or give other texts. `treelstm report` has the mean over the folds."
        )
