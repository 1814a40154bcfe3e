"""What a node has besides its name: a role and some numbers. Both are added to the name's vector."""

import numpy as np
import torch
from torch import Tensor, nn

from ...core.errors import UserError
from ...core.sentences import Ints, NodeNumbers, check_numbers
from ..engine.forest import NO_WORD
from ..kernels import distinct
from ..ops import take
from ..weights import Linear

_HEAVY_TAIL = 30  # A feature whose largest size is so many times its median is read on a log scale.
_FARTHEST = 10  # standard deviations from the training mean, beyond which all numbers are alike
_ROLE_RANGE = 0.1


class Marks(nn.Module):
    def __init__(self, size: int, roles: int, features: int) -> None:
        super().__init__()
        # Role 0 is none or an unknown one, and has no vector.
        self.roles = nn.Parameter(torch.empty(roles, size).uniform_(-_ROLE_RANGE, _ROLE_RANGE))
        self.features = features
        if features:
            self.W = Linear(2 * features, size)  # reads each number, and whether it is missing
            self.scale: Tensor  # (3, features) the unit, the mean and the standard deviation
            self.register_buffer("scale", torch.tensor([[0.0], [0.0], [1.0]]).double().repeat(1, features))

    def fit(self, features: NodeNumbers) -> None:
        """Take each feature's scale from these nodes, which must be the training split's alone."""
        for column, values in enumerate(features.T):
            known = values[~np.isnan(values)]
            if len(sizes := np.abs(known[known != 0])):
                # Above its unit asinh is a logarithm, and below it a straight line. A unit of 0 turns it off.
                unit = np.quantile(sizes, 0.05) if sizes.max() > _HEAVY_TAIL * np.median(sizes) else 0.0
                known = np.arcsinh(known / unit) if unit else known
                spread = known.std() if np.ptp(known) else 1.0
                self.scale[:, column] = torch.tensor([unit, known.mean(), spread])

    def forward(
        self, vectors: Tensor, words: Ints, roles: Ints | None, features: NodeNumbers | None
    ) -> tuple[Tensor, Ints]:
        """The nodes' inputs, and each node's row of them. Nodes that are alike in everything share a row."""
        roles = np.zeros_like(words) if roles is None else roles
        check_numbers("role", roles, kinds := len(self.roles) + 1)
        pairs, rows = (words - NO_WORD) * kinds + roles, np.arange(len(words))
        if not self.features:
            pairs, rows = distinct(pairs)
        inputs = take(_after_zeros(vectors), pairs // kinds) + take(_after_zeros(self.roles), pairs % kinds)
        return inputs + self.W(self._scaled(features, len(words))) if self.features else inputs, rows

    def _scaled(self, features: NodeNumbers | None, nodes: int) -> Tensor:
        if features is None:
            features = np.full((nodes, self.features), np.nan)
        if features.shape[1] != self.features:
            raise UserError(f"Each node needs {self.features} features, and these have {features.shape[1]}.")
        values, (unit, mean, spread) = torch.tensor(features, device=self.scale.device), self.scale
        values = (torch.where(unit > 0, (values / unit).asinh(), values) - mean) / spread
        return torch.cat([values.clamp(-_FARTHEST, _FARTHEST).nan_to_num(), values.isnan()], 1).to(self.roles)


def _after_zeros(rows: Tensor) -> Tensor:
    return torch.cat([rows.new_zeros(1, rows.shape[1]), rows])
