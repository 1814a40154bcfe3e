"""The contract that every encoder meets: a state for each node, and one vector for each sentence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from ..core.errors import UserError
from ..core.sentences import Ints, Sentences
from ..core.trees import Tree
from .forest import Forest
from .ops import take
from .pooling import Pooling

_ROOT_AND = "root+"


@dataclass(frozen=True)
class Encoding:
    sentences: Tensor  # (sentences, size)
    forest: Forest  # the trees that were composed
    # A node's state joins one row of each matrix: there is one for each layer and direction.
    parts: list[tuple[Tensor, Ints]]
    # Called, it gives the gate that each node's parent puts on its memory: (nodes, hidden), NaN at a root.
    forget_gates: Callable[[], Tensor | None] = lambda: None
    attention: Tensor | None = None  # (nodes,)

    def states(self, nodes: Ints | slice = slice(None)) -> Tensor:
        """(nodes, size), in the order of the forest."""
        return joined([take(matrix, rows[nodes]) for matrix, rows in self.parts])


def joined(columns: list[Tensor]) -> Tensor:
    return columns[0] if len(columns) == 1 else torch.cat(columns, 1)


class Encoder(nn.Module):
    def __init__(self, size: int, pooling: str = "none", relations: Sequence[str] = ()) -> None:
        super().__init__()
        self.with_root = pooling.startswith(_ROOT_AND)
        self.size = 2 * size if self.with_root else size  # of a sentence vector
        self.relations = relations
        self.pooling = None if pooling == "none" else Pooling(pooling.removeprefix(_ROOT_AND), size)

    def forward(self, vectors: Tensor, sentences: Sentences | Sequence[Tree]) -> Encoding:
        """Encode trees from one row of `vectors` for each of their words, in order.

        Given `Sentences`, whose words are rows of `vectors`, equal subtrees are computed only once.
        """
        if not isinstance(sentences, Sentences):
            sentences = Sentences.of(sentences, relations=self.relations)
            if vectors.dim() != 2 or len(vectors) != len(sentences.words):
                raise UserError(
                    f"The trees have {len(sentences.words)} words, so the features need as many rows; "
                    f"their shape is {tuple(vectors.shape)}."
                )
        if not len(sentences) or not sentences.lengths.all():
            raise UserError("An encoder needs at least one sentence, and at least one word in each.")
        encoding = self.encode(vectors, sentences)
        if self.pooling is None:
            return encoding
        pooled, attention = self.pooling(encoding.states(), encoding.forest)
        if self.with_root:
            pooled = torch.cat([encoding.sentences, pooled], 1)
        return replace(encoding, sentences=pooled, attention=attention)

    def as_sentences(self, states: Tensor) -> Tensor:
        """Node states in the shape of sentence vectors, for a head that labels both."""
        return states.repeat(1, 2) if self.with_root else states

    def encode(self, vectors: Tensor, sentences: Sentences) -> Encoding:
        raise NotImplementedError
