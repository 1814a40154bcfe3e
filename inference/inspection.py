"""What happens inside a trained network as it reads one example."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from numpy.typing import NDArray

from ..config.models import model_spec
from ..core.folding import Line, folded, folded_chain
from ..core.trees import ROOT, outline
from ..models.encoders.encoder import Encoding
from ..models.encoders.fixed import TreeEncoder
from ..models.engine.forest import NO_WORD
from ..store.runs import Prediction, Run
from .predictor import Answer, Member, Predictor, inference
from .reader import Batch

_NODES_SHOWN = 60


@dataclass(frozen=True)
class Node:
    parent: int  # its place among the nodes of the same text, or -1 at the root
    word: str | None  # a phrase of a binary tree has none
    phrase: str  # all the words under it or, in a program or a JSON tree, its role, name and features
    prediction: Prediction | None  # from its state, in place of the root's
    forget_gate: NDArray[np.float32] | None = field(repr=False)  # (hidden,) how much of it its parent keeps
    attention: float | None
    saliency: float | None  # its word's share of the gradient
    tag: str = ""  # of a phrase, if the model reads it


@dataclass(frozen=True)
class Reading:
    """One run's view of one example."""

    run: Run = field(repr=False)
    answer: Answer
    trees: list[list[Node]]  # one for each text, with its nodes in reading order
    is_chain: bool  # whether it reads word after word
    scale: list[str]  # the classes, if phrases have them too
    in_context: bool = False  # whether its words are a transformer's features, which have seen the whole text
    are_sentences: bool = True

    def lines(self, tree: Sequence[Node]) -> list[Line]:
        """The outline of one of its trees. A large program or JSON tree keeps its most salient branches."""
        parents, weights = [node.parent for node in tree], [node.saliency or 0 for node in tree]
        if self.is_chain:
            return folded_chain(weights, len(tree) if self.are_sentences else _NODES_SHOWN)
        return (
            [Line(*each) for each in outline(parents)]
            if self.are_sentences
            else folded(parents, weights, _NODES_SHOWN)
        )


def inspect(predictor: Predictor, member: Member, batch: Batch) -> Reading:
    words = [batch.words[place] for place in batch.sentences.words]
    # Each token has a row of its own, so that a repeated word has a gradient for each of its places.
    table, sentences = predictor.inputs(member, batch)
    vectors = table[sentences.words].requires_grad_()
    with inference(), torch.enable_grad():
        encoding = member.body.encode(vectors, replace(sentences, words=np.arange(len(words))))
        (answer,) = predictor.decide([member], [encoding.sentences])
        support = predictor.objective.support(member.head, encoding.sentences[None], answer.prediction)
        (gradient,) = torch.autograd.grad(support, vectors)
    saliency = torch.nn.functional.normalize(gradient.norm(dim=1), p=1, dim=0).tolist()

    forest, gates = encoding.forest, encoding.forget_gates()
    predictions = _node_predictions(predictor, member, encoding)
    manifest, roles = predictor.manifest, member.body.encoder.relations
    if batch.given:
        words = [word for tree in batch.given for word in tree.words]
        described = [tree.described(node) for tree in batch.given for node in range(len(tree.words))]
        phrases = ["•" if token == NO_WORD else described[token] for token in forest.tokens.tolist()]
    else:
        phrases = [" ".join(words[first:end]) for first, end, _ in zip(*forest.spans(), strict=True)]
    has_tags = isinstance(member.body.encoder, TreeEncoder) and member.body.encoder.trees == "phrases"
    tags = np.array(["", *roles])[forest.roles if has_tags else np.zeros_like(forest.tokens)].tolist()
    nodes = [
        Node(
            parent,
            None if token == NO_WORD else words[token],
            phrases[node],
            answer.prediction if parent == ROOT else predictions[node],
            None if gates is None or parent == ROOT else gates[node].numpy(),
            None if encoding.attention is None else encoding.attention[node].item(),
            None if token == NO_WORD else saliency[token],
            tags[node],
        )
        for node, (parent, token) in enumerate(np.stack([forest.parents, forest.tokens], 1).tolist())
    ]
    trees = [nodes[start:stop] for start, stop in zip(forest.starts, forest.starts[1:], strict=False)]
    scale = manifest.classes if manifest.node_labels else []
    return Reading(
        member.run,
        answer,
        trees,
        member.body.encoder.is_chain,
        scale,
        batch.features is not None,
        not batch.given,
    )


def _node_predictions(predictor: Predictor, member: Member, encoding: Encoding) -> list[Prediction | None]:
    """What the head makes of each node's state. None where it was never trained on such a state."""
    encoder, manifest, owners = member.body.encoder, predictor.manifest, encoding.forest.owners
    states = encoder.as_sentences(encoding.states().detach())
    model = model_spec(member.run.configuration.settings.model)
    like_a_root = member.body.gives_a_state and not model.bidirectional
    if manifest.node_labels and (like_a_root or (isinstance(encoder, TreeEncoder) and not encoder.is_chain)):
        # Unlike a sentence, a phrase may be of any class.
        return [manifest.classes[best] for best in member.head(states[:, None]).argmax(1).tolist()]
    if not like_a_root or manifest.task_spec.label == "text":
        return [None] * len(states)
    examples = encoding.sentences.detach().repeat(len(states), 1, 1)  # (nodes, texts, size)
    examples[np.arange(len(states)), owners] = states
    return [*predictor.predictions([member], [examples.flatten(0, 1)])]
