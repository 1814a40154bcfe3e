"""A class for one text or a pair, and for each phrase where those have labels too."""

from collections.abc import Sequence
from typing import Any, cast

from torch import Tensor, nn

from ...models.heads.layers import ClassifierHead
from ...store.dataset import Dataset
from ...store.runs import Prediction
from ..network import Network
from .label_loss import LabelLoss
from .objective import Loss, Objective, mean_distribution
from .phrases import phrase_loss


class Classification(Objective):
    def head(self, size: int) -> nn.Module:
        return ClassifierHead(size, self.texts, len(self.manifest.classes), self.settings)

    def loss(self, network: Network, dataset: Dataset) -> Loss:
        if self.manifest.node_labels and self.texts == 1:
            return phrase_loss(network, dataset, self.settings)
        self.label_loss = LabelLoss(dataset.splits["train"].labels, self.manifest, self.settings)
        return super().loss(network, dataset)

    def compare(self, head: nn.Module, vectors: Tensor, wanted: Any) -> Tensor:
        return self.label_loss(head(vectors), wanted)

    def predict(self, heads: Sequence[nn.Module], vectors: Sequence[Tensor]) -> list[Prediction]:
        # Binary SST trains on neutral phrases, but a sentence is never neutral.
        allowed = self.manifest.sentence_classes
        return [allowed[best] for best in mean_distribution(heads, vectors)[:, allowed].argmax(1).tolist()]

    def probabilities(self, heads: Sequence[nn.Module], vectors: Sequence[Tensor]) -> list[dict[str, float]]:
        allowed = self.manifest.sentence_classes
        shares = nn.functional.normalize(mean_distribution(heads, vectors)[:, allowed], p=1)
        names = [self.manifest.classes[number] for number in allowed]
        return [dict(zip(names, row, strict=True)) for row in shares.tolist()]

    def support(self, head: nn.Module, vectors: Tensor, prediction: Prediction) -> Tensor:
        return cast(Tensor, head(vectors)[0, self.manifest.classes.index(str(prediction))])
