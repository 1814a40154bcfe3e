"""Filling a workspace's cache with a transformer's features for the texts of a dataset."""

import shutil

from rich.filesize import decimal

from ...core.errors import UserError
from ...core.lists import portions
from ...core.progress import log, progress
from ...store.dataset import Dataset
from ...store.features import FeatureCache, bytes_for, text_key
from ...store.workspace import Workspace
from .transformer import TOKENS_AT_ONCE, Transformer

_MOST_SHARDS = 200  # A shard is what a kill can cost, and each is an open file in training.


def extract(transformer: Transformer, dataset: Dataset, workspace: Workspace) -> None:
    """Only the texts that the cache lacks are read, so this also resumes and repairs."""
    cache = FeatureCache.of(workspace, transformer.identity)
    known, lengths = cache.whole_keys(), dataset.sentences.lengths.tolist()
    by_key = {text_key(dataset.words(sentence)): sentence for sentence in range(len(lengths))}
    # Texts of one length need no padding.
    missing = sorted(
        (sentence for key, sentence in by_key.items() if key not in known), key=lengths.__getitem__
    )
    tokens = sum(lengths[sentence] for sentence in missing)
    if not missing:
        return
    needed = bytes_for(tokens, transformer.size)
    free = shutil.disk_usage(
        next(folder for folder in cache.folder.resolve().parents if folder.exists())
    ).free
    if needed > free:
        raise UserError(
            f"The features need {decimal(needed)} of disk in {workspace.features}, "
            f"and {decimal(free)} is free. Make room, or use --limit or --truncate."
        )
    log.info(
        f"{transformer.name} reads {len(missing):,} of the {len(by_key):,} texts. "
        f"Their features take {decimal(needed)} of disk."
    )
    with progress("Extracting features", tokens) as advance:
        for texts in portions(map(dataset.words, missing), len, max(TOKENS_AT_ONCE, tokens // _MOST_SHARDS)):
            cache.add(texts, transformer.features(texts))
            advance(sum(map(len, texts)))
