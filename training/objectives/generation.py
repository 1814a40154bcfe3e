"""A text, which a decoder writes from the sentence vector."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self, cast

import torch
from torch import Tensor, nn

from ...config.scripts import target_tokens
from ...config.settings import Settings
from ...models.heads.decoder import BOUNDARY, UNKNOWN, Decoder, greedy
from ...store.dataset import Dataset, Manifest
from ...store.runs import Prediction
from ...store.saved import OutputVocabulary
from .objective import Objective, Trained


class Generation(Objective):
    LARGEST_VOCABULARY = 30_000

    def __init__(self, manifest: Manifest, settings: Settings, output: OutputVocabulary) -> None:
        super().__init__(manifest, settings)
        self.output_vocabulary, self.tokens, self.longest = output, output.tokens, output.longest
        self.numbers = {token: number for number, token in enumerate(output.tokens)}

    @classmethod
    def of(cls, data: Dataset | Trained, settings: Settings) -> Self:
        """The output vocabulary is the training targets' tokens, less the rarest. An export stores it."""
        if isinstance(data, Trained):
            if data.saved.index and data.saved.index.output_vocabulary:
                return cls(data.manifest, settings, data.saved.index.output_vocabulary)
            data = data.saved.seen_by(data.run)
        texts = data.gold("train")
        targets = [target_tokens(text, settings.target_tokens) for text in texts]
        counts = Counter(token for target in targets for token in target)
        least = 2 if len(targets) >= 1000 else 1
        tokens = [token for token, count in counts.most_common(cls.LARGEST_VOCABULARY) if count >= least]
        output = OutputVocabulary(tokens=["<boundary>", "<unknown>", *tokens], longest=max(map(len, targets)))
        return cls(data.manifest, settings, output)

    def split(self, text: str) -> list[str]:
        return target_tokens(text, self.settings.target_tokens)

    def head(self, size: int) -> nn.Module:
        return Decoder(size, self.manifest.vector_size, len(self.tokens), self.settings.dropout)

    def wanted(self, labels: Any, dataset: Dataset) -> Any:
        return [self._target(dataset.targets[row]) for row in labels]

    def compare(self, head: nn.Module, vectors: Tensor, wanted: Any) -> Tensor:
        return cast(Decoder, head).loss(vectors[:, 0], wanted)

    def support(self, head: nn.Module, vectors: Tensor, prediction: Prediction) -> Tensor:
        return -self.compare(head, vectors, [self._target(str(prediction))])

    def _target(self, text: str) -> Tensor:
        return torch.tensor(
            [BOUNDARY, *(self.numbers.get(token, UNKNOWN) for token in self.split(text)), BOUNDARY]
        )

    def predict(self, heads: Sequence[nn.Module], vectors: Sequence[Tensor]) -> list[Prediction]:
        texts = greedy(cast(Sequence[Decoder], heads), [own[:, 0] for own in vectors], self.longest)
        return ["".join(self.tokens[token] for token in text).strip() for text in texts]
