"""Adagrad, Adam and SGD, through torch's functions for them.

torch's optimiser classes do the same sums. But they import its compiler, which takes as long as importing
torch itself, and on a small model their bookkeeping takes longer than the step.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adagrad import adagrad
from torch.optim.adam import adam

from ..config.settings import Settings
from .network import Network

_BETA_1, _BETA_2, _ADAM_EPSILON, _ADAGRAD_EPSILON = 0.9, 0.999, 1e-8, 1e-10  # torch's defaults


class Optimizer:
    remembers: tuple[str, ...] = ()  # besides the number of steps; checkpoints hold them by these names

    def __init__(self, weights: Sequence[nn.Parameter], rate: float, l2: float = 0.0) -> None:
        self.weights, self.rate, self.l2 = weights, rate, l2
        self.states = [
            {"step": torch.zeros((), device=weight.device)}
            | {name: torch.zeros_like(weight) for name in self.remembers}
            for weight in weights
        ]

    @torch.no_grad()
    def step(self, factor: float = 1.0) -> None:
        """Use up the gradients, at `factor` times the rate. A weight that has none is left alone."""
        pairs = zip(self.weights, self.states, strict=True)
        rows = [(weight, weight.grad, *state.values()) for weight, state in pairs if weight.grad is not None]
        if rows:
            self.update(self.rate * factor, *map(list, zip(*rows, strict=True)))
        for weight in self.weights:
            weight.grad = None

    def update(self, rate: float, *lists: list[Tensor]) -> None:
        """`lists` are the weights, their gradients, their numbers of steps, and all that it remembers."""
        raise NotImplementedError


class Adagrad(Optimizer):
    remembers = ("sum",)

    def update(self, rate: float, *lists: list[Tensor]) -> None:
        weights, gradients, steps, sums = lists
        options: dict[str, Any] = {
            "lr": rate,
            "lr_decay": 0,
            "weight_decay": self.l2,
            "eps": _ADAGRAD_EPSILON,
        }
        # Steps matter only to a rate that decays. So they are not counted, nor read back from a GPU.
        if weights[0].is_cpu:
            torch._fused_adagrad_(weights, gradients, sums, steps, maximize=False, **options)
        else:
            adagrad(
                weights, gradients, sums, [*torch.zeros(len(steps))], foreach=True, maximize=False, **options
            )


class Adam(Optimizer):
    remembers = ("exp_avg", "exp_avg_sq")
    epsilon = _ADAM_EPSILON

    def update(self, rate: float, *lists: list[Tensor]) -> None:
        weights, gradients, steps, means, squares = lists
        adam(
            *(weights, gradients, means, squares, [], steps),
            fused=True,
            amsgrad=False,
            beta1=_BETA_1,
            beta2=_BETA_2,
            lr=rate,
            weight_decay=self.l2,
            eps=self.epsilon,
            maximize=False,
        )


class RowSGD(Optimizer):
    """For a table of vectors, whose sparse gradient names each of the batch's rows once."""

    def update(self, rate: float, *lists: list[Tensor]) -> None:
        [table], [gradient], _ = lists
        table.add_(gradient, alpha=-rate)


class RowAdam(Adam):
    """Likewise. As in `torch.optim.SparseAdam`, only those rows' moments move."""

    def update(self, rate: float, *lists: list[Tensor]) -> None:
        [table], [gradient], steps, [means], [squares] = lists
        rows = gradient._indices()[0]
        parts = [whole.index_select(0, rows) for whole in (table, means, squares)]
        # SparseAdam adds its epsilon before it corrects the moments' bias, and Adam after.
        self.epsilon = _ADAM_EPSILON / (1 - _BETA_2 ** (float(steps[0]) + 1)) ** 0.5
        super().update(rate, parts[:1], [gradient._values().contiguous()], steps, parts[1:2], parts[2:])
        for whole, part in zip((table, means, squares), parts, strict=True):
            whole.index_copy_(0, rows, part)


def optimizers_of(network: Network, settings: Settings) -> list[Optimizer]:
    """One for the weights, and one for the word vectors if they are tuned."""
    vectors = network.body.vectors
    weights = [parameter for parameter in network.parameters() if parameter is not vectors]
    main = (Adam if settings.optimizer == "adam" else Adagrad)(weights, settings.lr, settings.l2)
    if not isinstance(vectors, nn.Parameter):
        return [main]
    return [main, (RowAdam if settings.vector_optimizer == "adam" else RowSGD)([vectors], settings.vector_lr)]


def clip(parameters: Sequence[nn.Parameter], largest: float) -> None:
    """`clip_grad_norm_`, which refuses the word vectors' sparse gradient."""
    gradients = [p.grad._values() if p.grad.is_sparse else p.grad for p in parameters if p.grad is not None]
    factor = (largest / (torch.nn.utils.get_total_norm(gradients) + 1e-6)).clamp(max=1)
    if not factor.is_cpu or factor < 1:  # On a GPU, the test would cost more than the product.
        for gradient in gradients:
            gradient.mul_(factor)
