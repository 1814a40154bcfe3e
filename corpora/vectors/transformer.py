"""A frozen transformer as the source of vectors: each token gets one that depends on its whole text."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ...config.data import TransformerId
from ...core.digests import digest, sha256
from ...core.errors import UserError, first_line
from ...core.lists import portions
from ...core.progress import progress
from ...core.sentences import Ints, ranges, starts_of
from ...store.features import GROUPS, Halves
from .joining import joined

if TYPE_CHECKING:
    from torch import Tensor

_REVISION = 1  # Raise it whenever a change alters the features. It is part of their digest.
_FILES = ["config.json", "*token*.json", "vocab.*", "merges.txt", "*.model", "model*.safetensors*"]
_WEIGHTS = "model.safetensors"
_USUAL_WINDOW = 512  # for a model that states no limit
_PIECES_IN_BATCH = 1024
TOKENS_AT_ONCE = 8000


class _Window(NamedTuple):
    """As many of a text's word pieces as the model takes at once, and which of them make up which token."""

    ids: list[int]
    pieces: Ints  # (overlaps,)
    tokens: Ints  # (overlaps,) counted over all the texts
    weights: Ints  # (overlaps,) higher where the piece has more context on both sides


class Transformer:
    """Only safetensors weights are read, and no code from the model's folder is ever run."""

    def __init__(self, name: str, commit: str | None = None) -> None:
        if not find_spec("transformers"):
            raise UserError(
                "--transformer needs an extra. Install it with: pip install 'treelstm[transformers]'"
            )
        if not name.strip():
            raise UserError("--transformer needs a model's name or its folder.")
        self.is_folder = (path := Path(name).expanduser()).is_dir()
        self.folder = path.resolve() if self.is_folder else _downloaded(name, commit)
        self.name = self.folder.name if self.is_folder else name
        if not _has_only_safetensors(self.folder):
            raise UserError(
                f"{name} needs a config.json, and its weights in .safetensors files beside that. "
                "Other kinds of weights can run code when they are opened, so they are not read."
            )

    @classmethod
    def found_again(cls, wanted: TransformerId, instead: str | None) -> Self:
        """The one that a dataset was prepared with, from where it was then or from `instead`."""
        if not instead and wanted.folder and not Path(wanted.folder).expanduser().is_dir():
            raise UserError(
                f"{wanted.folder} is not here. Give the folder of {wanted.name} with --transformer."
            )
        found = cls(instead or wanted.folder or wanted.name, None if instead else wanted.commit)
        if found.identity.digest != wanted.digest:
            raise UserError(
                f"This model was trained on the features of {wanted.name} with the digest {wanted.digest}, "
                f"and {found.name} now has other weights or files ({found.identity.digest}). "
                "Give the right one with --transformer."
            )
        return found

    @cached_property
    def identity(self) -> TransformerId:
        files = sorted({path for pattern in [*_FILES, "*.safetensors"] for path in self.folder.glob(pattern)})
        content = digest(_REVISION, {path.name: sha256(path) for path in files})
        if not self.is_folder:
            return TransformerId(name=self.name, digest=content, commit=self.folder.name)
        # An export carries this path, which should not give away the user's name.
        at_home = self.folder.is_relative_to(Path.home())
        folder = "~" / self.folder.relative_to(Path.home()) if at_home else self.folder
        return TransformerId(name=self.name, digest=content, folder=str(folder))

    @cached_property
    def size(self) -> int:
        return int(self.features([["a"]]).shape[2])

    def features(self, texts: Sequence[Sequence[str]]) -> Halves:
        """(groups, tokens, size). A token's vector is the mean of the word pieces that overlap it."""
        with self._explaining("read these texts with"):
            return np.concatenate([*map(self._features, portions(texts, len, 2 * TOKENS_AT_ONCE))], 1)

    def _features(self, texts: Sequence[Sequence[str]]) -> Halves:
        import torch

        windows = sorted(self._windows(texts), key=lambda window: len(window.ids))
        tokens = np.concatenate([window.tokens for window in windows])
        totals = np.bincount(tokens, np.concatenate([each.weights for each in windows]), sum(map(len, texts)))
        sums = None
        with torch.inference_mode():
            for batch in _batches(windows):
                states = self._states(batch)  # (groups, windows * pieces, size)
                width = len(batch[-1].ids)
                pieces = np.concatenate([place * width + each.pieces for place, each in enumerate(batch)])
                own = np.concatenate([each.tokens for each in batch])
                shares = np.concatenate([each.weights for each in batch]) / totals[own]
                shared = states[:, pieces] * torch.from_numpy(shares).to(states)[:, None]
                sums = states.new_zeros(len(GROUPS), len(totals), states.shape[2]) if sums is None else sums
                sums.index_add_(1, torch.from_numpy(own).to(states.device), shared)
        assert sums is not None
        if not sums.isfinite().all():
            raise UserError(f"{self.name} gives numbers that are not finite. Are its weights damaged?")
        return sums.half().numpy(force=True)

    def _windows(self, texts: Sequence[Sequence[str]]) -> Iterator[_Window]:
        """A text that is longer than the model takes is read in windows that overlap by a quarter."""
        strings, starts, ends = zip(*map(joined, texts), strict=True)
        # Some models keep two of their positions for padding.
        positions = getattr(self.model.config, "max_position_embeddings", None) or 0
        window = min(self.tokenizer.model_max_length, positions - 2 if positions > 0 else _USUAL_WINDOW)
        encoded = self.tokenizer(
            list(strings),
            truncation=True,
            max_length=window,
            stride=window // 4,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            split_special_tokens=True,  # A user's text may hold something like </s>.
        )
        offsets = starts_of(np.array([*map(len, texts)]))
        owners = encoded["overflow_to_sample_mapping"]
        windows_of = Counter(owners)
        for ids, spans, text in zip(encoded["input_ids"], encoded["offset_mapping"], owners, strict=True):
            begins, stops = np.array(spans, np.int64).reshape(-1, 2).T
            first = np.searchsorted(ends[text], begins, "right")
            counts = np.where(stops > begins, np.searchsorted(starts[text], stops) - first, 0).clip(0)
            pieces = np.arange(len(ids)).repeat(counts)
            edge = np.minimum(pieces, len(ids) - 1 - pieces)
            weights = 1 + edge if windows_of[text] > 1 else np.ones_like(pieces)
            yield _Window(ids or [0], pieces, offsets[text] + ranges(first, counts), weights)

    def _states(self, windows: Sequence[_Window]) -> "Tensor":
        import torch

        ids = torch.full((len(windows), len(windows[-1].ids)), self.tokenizer.pad_token_id or 0)
        mask = torch.zeros_like(ids)
        for row, window in enumerate(windows):
            ids[row, : len(window.ids)], mask[row, : len(window.ids)] = torch.tensor(window.ids), 1
        device = self.model.device
        output = self.model(
            input_ids=ids.to(device), attention_mask=mask.to(device), output_hidden_states=True
        )
        layers = [layer[:, : ids.shape[1]] for layer in output.hidden_states[1:]]  # Some models pad further.
        if any(layer.shape != layers[0].shape or layer.shape[1] != ids.shape[1] for layer in layers):
            raise UserError(f"The layers of {self.name} do not each have a vector for every word piece.")
        third = len(layers) // 3
        # Layers differ widely in scale, so each is normalised before they are averaged.
        normed = [torch.layer_norm(layer.float(), layer.shape[-1:]).flatten(0, 1) for layer in layers[third:]]
        groups = normed[: max(1, third)], normed[-max(1, third) :], normed[-1:]
        return torch.stack([sum(group[1:], group[0]) / len(group) for group in groups])

    @cached_property
    def tokenizer(self) -> Any:
        with self._explaining("load") as transformers:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
        if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise UserError(f"{self.name} has no tokenizer.json, which tells where each word piece lies.")
        return tokenizer

    @cached_property
    def model(self) -> Any:
        import torch

        on_gpu = torch.cuda.is_available()
        with self._explaining("load") as transformers:
            model, report = transformers.AutoModel.from_pretrained(
                self.folder,
                use_safetensors=True,
                trust_remote_code=False,
                dtype=torch.bfloat16 if _has_fast_bfloat16(on_gpu) else torch.float32,
                output_loading_info=True,
            )
        if missing := sorted(key for key in report["missing_keys"] if not re.search("pooler|decoder", key)):
            raise UserError(f"The weights of {self.name} lack {missing[0]}, which would be left random.")
        encoder = model.get_encoder() if hasattr(model, "decoder") else model
        return encoder.to("cuda" if on_gpu else "cpu").eval()

    @contextmanager
    def _explaining(self, doing: str) -> Iterator[Any]:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            yield transformers
        except (UserError, MemoryError):
            raise
        except Exception as error:  # Its libraries raise many kinds, and even plain ones.
            raise UserError(f"transformers cannot {doing} {self.name}: {first_line(error)}") from error


def _has_only_safetensors(folder: Path) -> bool:
    """An index or a configuration may name any file as the weights, and `transformers` would open it."""
    index = folder / "model.safetensors.index.json"
    try:
        named = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else [_WEIGHTS]
        stated = json.loads((folder / "config.json").read_bytes()).get("transformers_weights") or _WEIGHTS
        return {*named} <= {path.name for path in folder.glob("*.safetensors")} and stated == _WEIGHTS
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def _has_fast_bfloat16(on_gpu: bool) -> bool:
    import torch

    if on_gpu:
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _downloaded(name: str, commit: str | None) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with progress(f"Fetching {name}"), disable_progress_bars():
            return Path(snapshot_download(name, revision=commit, allow_patterns=_FILES))
    except (OSError, ValueError) as error:
        raise UserError(
            f"{name} is no folder, and could not be fetched from the Hugging Face Hub: {first_line(error)}"
        ) from error


def _batches(windows: list[_Window]) -> Iterator[list[_Window]]:
    """The windows are sorted by length, so a batch has little padding."""
    first = 0
    for end in range(1, len(windows) + 1):
        if end == len(windows) or (end + 1 - first) * len(windows[end].ids) > _PIECES_IN_BATCH:
            yield windows[first:end]
            first = end
