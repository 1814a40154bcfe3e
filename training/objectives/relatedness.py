"""A score for a pair, as the expectation of a distribution over five steps of its scale."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from ...models.heads.layers import SCORES, RelatednessHead
from ...store.dataset import Dataset
from ...store.runs import Prediction
from .objective import Objective, mean_distribution


class Relatedness(Objective):
    def head(self, size: int) -> nn.Module:
        return RelatednessHead(size, self.settings)

    def wanted(self, labels: Any, dataset: Dataset) -> Any:
        low, high = self.manifest.score_range or (1, SCORES)
        places = (labels - low) * ((SCORES - 1) / (high - low))
        # The two scores around the gold one share its probability, so that their expectation equals it.
        target = np.maximum(0, 1 - abs(np.arange(SCORES) - places[:, None]))
        entropy = -float((target * np.log(target + (target == 0))).mean())
        # Tai et al.'s code averages the divergence over the five scores too, which their L2 depends on.
        return torch.from_numpy(target / -target.size).flatten().float(), entropy

    def compare(self, head: nn.Module, vectors: Tensor, wanted: Any) -> Tensor:
        weights, entropy = wanted
        divergence: Tensor = head(vectors).flatten().dot(weights.to(vectors, non_blocking=True)) - entropy
        return divergence

    def predict(self, heads: Sequence[nn.Module], vectors: Sequence[Tensor]) -> list[Prediction]:
        low, high = self.manifest.score_range or (1, SCORES)
        scores = torch.linspace(low, high, SCORES, dtype=torch.float64)
        return (mean_distribution(heads, vectors).cpu().double() @ scores).tolist()

    def support(self, head: nn.Module, vectors: Tensor, prediction: Prediction) -> Tensor:
        return cast(Tensor, head(vectors)[0].exp() @ torch.arange(float(SCORES)))
