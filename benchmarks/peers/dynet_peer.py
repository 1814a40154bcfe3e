"""The Tree-LSTM workloads in DyNet with autobatching, the fastest tree peer.

It runs in an environment of its own. Given a workload's file and a variant, it times one pass for each
line on standard input, and prints the seconds.
"""

import json
import random
import sys
import time
from pathlib import Path
from typing import Any

import dynet_config
import numpy as np

workload = json.loads(Path(sys.argv[1]).read_bytes())
layout, strategy = sys.argv[2].split("-")
dynet_config.set(mem=2048, random_seed=1, autobatch={"agenda": 1, "depth": 2}[strategy])

import dynet as dy  # noqa: E402  It reads its configuration when imported.

HIDDEN, INPUTS = workload["hidden"], workload["inputs"]
Expression = Any
Sentence = dict[str, Any]  # its nodes as (number, word, children), children first, and their labels

weights = dy.ParameterCollection()
frozen = dy.ParameterCollection()


class Gates:
    """Several gates' affine maps: as one matrix ("fused") or as one for each gate ("split")."""

    def __init__(self, count: int, *inputs: int) -> None:
        heights = [count * HIDDEN] if layout == "fused" else [HIDDEN] * count
        self.cuts = [(k * HIDDEN, (k + 1) * HIDDEN) for k in range(count)] if len(heights) < count else None
        self.maps = [
            [weights.add_parameters(h), *(weights.add_parameters((h, n)) for n in inputs)] for h in heights
        ]

    def __call__(self, x: Expression, y: Expression = None) -> list[Expression]:
        raw = [
            dy.affine_transform([m[0], m[1], x] if y is None else [m[0], m[1], x, m[2], y]) for m in self.maps
        ]
        return [dy.pick_range(raw[0], *cut) for cut in self.cuts] if self.cuts else raw


class ChildSum:
    def __init__(self) -> None:
        self.vectors = frozen.add_lookup_parameters((workload["vocabulary"], INPUTS))
        self.iou, self.forget = Gates(3, INPUTS, HIDDEN), Gates(1, INPUTS)
        self.U_f = weights.add_parameters((HIDDEN, HIDDEN))
        self.head = [weights.add_parameters(shape) for shape in (50, (50, 2 * HIDDEN), 5, (5, 50))]

    def inputs(self, sentence: Sentence) -> list[Expression]:
        return [dy.lookup(self.vectors, word, update=False) for _, word, _ in sentence["nodes"]]

    def states(self, sentence: Sentence) -> list[Expression]:
        h, c = {}, {}
        for (node, _, children), x in zip(sentence["nodes"], self.inputs(sentence), strict=True):
            below = [h[child] for child in children]
            i, o, u = self.iou(x, dy.esum(below) if len(below) > 1 else below[0] if below else None)
            c[node] = dy.cmult(dy.logistic(i), dy.tanh(u))
            if children:
                (f,) = self.forget(x)
                c[node] = dy.esum(
                    [c[node], *(dy.cmult(dy.logistic(f + self.U_f * h[k]), c[k]) for k in children)]
                )
            h[node] = dy.cmult(dy.logistic(o), dy.tanh(c[node]))
        return list(h.values())

    def loss(self, batch: list[Any]) -> Expression:
        a, b = (dy.concatenate_to_batch([self.states(pair[side])[-1] for pair in batch]) for side in (0, 1))
        features = dy.concatenate([dy.cmult(a, b), dy.abs(a - b)])
        hidden = dy.logistic(dy.affine_transform([*self.head[:2], features]))
        predicted = dy.log_softmax(dy.affine_transform([*self.head[2:], hidden]))
        target = np.maximum(0, 1 - abs(np.arange(1, 6)[:, None] - np.array([pair[2] for pair in batch])))
        return -dy.mean_batches(dy.dot_product(dy.inputTensor(target, batched=True), predicted))


class Programs(ChildSum):
    """A node's input is the sum of its name's and its role's vectors. The nodes' states are max-pooled."""

    def __init__(self) -> None:
        self.vectors, self.roles = (
            weights.add_lookup_parameters((workload[key], INPUTS)) for key in ("vocabulary", "roles")
        )
        self.iou, self.forget = Gates(3, INPUTS, HIDDEN), Gates(1, INPUTS)
        self.U_f, classes = weights.add_parameters((HIDDEN, HIDDEN)), workload["classes"]
        self.head = [weights.add_parameters(shape) for shape in (classes, (classes, HIDDEN))]

    def inputs(self, sentence: Sentence) -> list[Expression]:
        pairs = zip(sentence["nodes"], sentence["roles"], strict=True)
        return [self.vectors[word] + self.roles[role] for (_, word, _), role in pairs]

    def loss(self, batch: list[Any]) -> Expression:
        pooled = [dy.max_dim(dy.concatenate_cols(self.states(example[0])), 1) for example in batch]
        scores = dy.affine_transform([*self.head, dy.dropout(dy.concatenate_to_batch(pooled), 0.2)])
        return dy.mean_batches(dy.pickneglogsoftmax_batch(scores, [label for _, label in batch]))


class Binary:
    def __init__(self) -> None:
        self.vectors = weights.add_lookup_parameters((workload["vocabulary"], INPUTS))
        self.leaf, self.phrase = Gates(2, INPUTS), Gates(5, HIDDEN, HIDDEN)
        self.head = [weights.add_parameters(shape) for shape in (5, (5, HIDDEN))]

    def states(self, sentence: Sentence) -> list[Expression]:
        h, c = {}, {}
        for node, word, children in sentence["nodes"]:
            if children:
                i, o, u, *forgets = self.phrase(h[children[0]], h[children[1]])
                kept = [dy.cmult(dy.logistic(f), c[k]) for f, k in zip(forgets, children, strict=True)]
                c[node] = dy.esum([dy.cmult(dy.logistic(i), dy.tanh(u)), *kept])
            else:
                o, c[node] = self.leaf(self.vectors[word])
            h[node] = dy.cmult(dy.logistic(o), dy.tanh(c[node]))
        return list(h.values())

    def loss(self, batch: list[Any]) -> Expression:
        states = dy.concatenate_to_batch([h for example in batch for h in self.states(example[0])])
        scores = dy.affine_transform([*self.head, dy.dropout(states, 0.5)])
        labels = [label for example in batch for label in example[0]["labels"]]
        return dy.sum_batches(dy.pickneglogsoftmax_batch(scores, labels)) / len(batch)


def main() -> None:
    model = {"dependency": ChildSum, "constituency": Binary, "programs": Programs}[workload["trees"]]()
    trainer = (
        dy.AdamTrainer(weights, 0.003)
        if isinstance(model, Programs)
        else dy.AdagradTrainer(weights, 0.05, 1e-10)
    )
    trainer.set_clip_threshold(0)
    examples, size, order = workload["examples"], workload["batch"], random.Random(0)
    for line in sys.stdin:
        order.shuffle(examples)
        started = time.perf_counter()
        for start in range(0, int(len(examples) * float(line)), size):
            dy.renew_cg()
            batch = examples[start : start + size]
            if workload["training"]:
                loss = model.loss(batch)
                loss.value()
                loss.backward()
                trainer.update()
            else:
                dy.concatenate_to_batch([model.states(example[0])[-1] for example in batch]).npvalue()
        print(time.perf_counter() - started, flush=True)


main()
