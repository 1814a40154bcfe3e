"""The GRU that generates a text from a sentence vector, with no attention."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence

from ..ops import dropout
from ..weights import Linear

BOUNDARY = 0  # the token before and after every text
UNKNOWN = 1


class Decoder(nn.Module):
    def __init__(self, size: int, vector_size: int, vocabulary: int, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.embedding = nn.Embedding(vocabulary, vector_size)
        self.gru = nn.GRU(vector_size, size)
        self.output = Linear(size, vocabulary)

    def train(self, mode: bool = True) -> Self:
        self.gru.flatten_parameters()  # cuDNN wants one block, and a copied network has them apart.
        return super().train(mode)

    def loss(self, sentences: Tensor, targets: Sequence[Tensor]) -> Tensor:
        """The mean loss of a token, given those before it. Targets begin and end with BOUNDARY."""
        steps = [torch.stack([target[:-1], target[1:]], 1) for target in targets]
        packed = pack_sequence(steps, enforce_sorted=False).to(sentences.device)  # type: ignore[arg-type]
        before, wanted = packed.data.unbind(1)
        states, _ = self.gru(packed._replace(data=self.embedding(before)), sentences[None].contiguous())
        scores = self.output(dropout(states.data, self.rate, self.training))
        return nn.functional.cross_entropy(scores, wanted)

    def step(self, tokens: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The distribution of the next token, (texts, vocabulary), and the new state."""
        state = self.gru(self.embedding(tokens)[None], state[None].contiguous())[1][0]
        return self.output(state).softmax(1), state


def greedy(decoders: Sequence[Decoder], sentences: Sequence[Tensor], longest: int) -> list[list[int]]:
    """Take the likeliest token at each step, by the mean of the decoders' distributions."""
    states = list(sentences)
    texts: list[list[int]] = [[] for _ in range(len(states[0]))]
    unfinished = torch.arange(len(texts), device=states[0].device)
    tokens = torch.full_like(unfinished, BOUNDARY)
    for _ in range(longest):
        steps = [decoder.step(tokens, state) for decoder, state in zip(decoders, states, strict=True)]
        likelihood = torch.stack([distribution for distribution, _ in steps]).sum(0)
        likelihood[:, UNKNOWN] = -1
        tokens = likelihood.argmax(1)
        going = tokens != BOUNDARY
        unfinished, tokens, states = unfinished[going], tokens[going], [state[going] for _, state in steps]
        if not len(unfinished):
            break
        for text, token in zip(unfinished.tolist(), tokens.tolist(), strict=True):
            texts[text].append(token)
    return texts
