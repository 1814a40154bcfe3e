"""A number of any scale for one text. The head works in standard deviations of the training labels."""

from collections.abc import Sequence
from typing import Any, Self, cast

import torch
from torch import Tensor, nn

from ...config.settings import Settings
from ...models.heads.layers import RegressionHead
from ...store.dataset import Dataset
from ...store.runs import Prediction
from .objective import Objective, Trained


class Regression(Objective):
    centre, spread = 0.0, 1.0  # A trained head has its own among its weights.

    @classmethod
    def of(cls, data: Dataset | Trained, settings: Settings) -> Self:
        objective = cls(data.manifest, settings)
        if isinstance(data, Dataset):
            labels = data.splits["train"].labels
            objective.centre, objective.spread = labels.mean(), labels.std() or 1.0
        return objective

    def head(self, size: int) -> nn.Module:
        return RegressionHead(size, self.texts, self.settings, self.centre, self.spread)

    def wanted(self, labels: Any, dataset: Dataset) -> Any:
        return torch.from_numpy((labels - self.centre) / self.spread)

    def compare(self, head: nn.Module, vectors: Tensor, wanted: Any) -> Tensor:
        return nn.functional.mse_loss(head(vectors), wanted.to(vectors, non_blocking=True))

    def predict(self, heads: Sequence[nn.Module], vectors: Sequence[Tensor]) -> list[Prediction]:
        pairs = zip(cast(Sequence[RegressionHead], heads), vectors, strict=True)
        return torch.stack([head.on_scale(head(own)) for head, own in pairs]).mean(0).tolist()

    def support(self, head: nn.Module, vectors: Tensor, prediction: Prediction) -> Tensor:
        return cast(Tensor, head(vectors)[0])
