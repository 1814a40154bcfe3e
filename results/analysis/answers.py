"""A row's stored predictions beside the right answers: each class's scores, and the worst mistakes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...core.sentences import Ints
from ...store.runs import RunStore
from .examples import Examples, bleu_scorer
from .rows import Row, ScoredSplit

Findings = list[dict[str, Any]]


@dataclass(frozen=True)
class FoldAnswers:
    """What the runs that share some examples answered."""

    fold: int
    examples: Examples
    predicted: NDArray[Any]  # (runs, examples)


@dataclass(frozen=True)
class Answers:
    """Each example counts once: folds are joined, and the runs that share an example split its weight."""

    row: Row
    split: ScoredSplit
    folds: list[FoldAnswers]

    @classmethod
    def of(cls, store: RunStore, row: Row, split: ScoredSplit) -> Self:
        row.require_runs()
        examples = Examples.by_fold(row.data, split)
        folds = [
            FoldAnswers(
                fold, examples[fold], np.stack([examples[fold].predicted(store, run) for run in runs])
            )
            for fold, runs in sorted(row.runs_by_fold.items())
        ]
        return cls(row, split, folds)

    @property
    def kind(self) -> str:
        return self.row.data.manifest.task_spec.label

    @property
    def classes(self) -> list[str]:
        return self.row.data.manifest.classes

    @property
    def is_repeated(self) -> bool:
        """Whether several runs answered the same example."""
        return any(len(one.predicted) > 1 for one in self.folds)

    def __len__(self) -> int:
        return sum(len(one.examples.gold) for one in self.folds)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints, NDArray[np.float64]]:
        """The gold class, the predicted class and the weight of every answer."""
        gold = [np.tile(one.examples.gold, len(one.predicted)) for one in self.folds]
        predicted = [one.predicted.ravel() for one in self.folds]
        weights = [np.full(one.predicted.size, 1 / len(one.predicted)) for one in self.folds]
        return np.concatenate(gold), np.concatenate(predicted), np.concatenate(weights)

    @cached_property
    def mentioned(self) -> Ints:
        """The classes that are present or predicted, as in macro-F1."""
        return np.union1d(*self.pairs[:2])

    def confusion(self, shown: Ints) -> NDArray[np.float64]:
        """Examples by gold and predicted class. If some classes are not shown, they share a last place."""
        gold, predicted, weights = self.pairs
        place = np.full(len(self.classes), len(shown))
        place[shown] = np.arange(len(shown))
        size = len(shown) + (len(shown) < len(self.mentioned))
        counts = np.bincount(place[gold] * size + place[predicted], weights, size * size)
        return np.asarray(counts, np.float64).reshape(size, size)

    def by_class(self) -> Findings:
        """Scores in percent. One that would divide by zero is None."""
        if self.kind != "class":
            return []
        gold, predicted, weights = self.pairs
        present, answered, hits = (
            np.bincount(classes, counted, len(self.classes)).tolist()
            for classes, counted in [
                (gold, weights),
                (predicted, weights),
                (gold, weights * (gold == predicted)),
            ]
        )
        return [
            {
                "class": self.classes[one],
                "precision": _percent(hits[one], answered[one]),
                "recall": _percent(hits[one], present[one]),
                "f1": _percent(2 * hits[one], present[one] + answered[one]),
                "support": round(present[one]),
            }
            for one in self.mentioned
        ]

    def mistakes(self, limit: int | None) -> tuple[Findings, int]:
        """The worst ones, and how many examples some run got wrong."""
        judge = {"class": self._judge_class, "text": _judge_text}.get(self.kind, _judge_number)
        judged = []
        for one in self.folds:
            wrong = np.flatnonzero((one.predicted != one.examples.gold).any(axis=0)).tolist()
            judged += [
                (*verdict, one, place) for place, verdict in zip(wrong, judge(one, wrong), strict=True)
            ]
        badness = [-bad for bad, *_ in judged]
        turns = _turns([found for _, found, *_ in judged]) if self.kind == "class" else badness
        order = sorted(range(len(judged)), key=lambda at: (badness[at], turns[at]))
        return [self._described(*judged[at][1:]) for at in order[:limit]], len(judged)

    def _described(self, found: dict[str, Any], one: FoldAnswers, place: int) -> dict[str, Any]:
        fold = {"fold": one.fold} if self.row.folds else {}
        texts = dict(zip(["text", "text_b"], one.examples.texts(place), strict=False))
        return fold | {"example": place} | found | texts

    def _judge_class(self, one: FoldAnswers, places: list[int]) -> list[tuple[float, dict[str, Any]]]:
        """Runs store no probabilities, so a mistake is worse when more of them make it."""
        verdicts = []
        for gold, answers in zip(one.examples.gold[places], one.predicted.T[places].tolist(), strict=True):
            wrong = Counter(answer for answer in answers if answer != gold)
            found = {"gold": self.classes[gold], "predicted": self.classes[wrong.most_common(1)[0][0]]}
            verdicts.append(
                (wrong.total() / len(answers), found | {"wrong": wrong.total(), "runs": len(answers)})
            )
        return verdicts


def _judge_number(one: FoldAnswers, places: list[int]) -> list[tuple[float, dict[str, Any]]]:
    pairs = zip(one.examples.gold[places].tolist(), one.predicted.mean(axis=0)[places].tolist(), strict=True)
    return [
        (abs(mean - gold), {"gold": gold, "predicted": mean, "error": mean - gold}) for gold, mean in pairs
    ]


def _judge_text(one: FoldAnswers, places: list[int]) -> list[tuple[float, dict[str, Any]]]:
    """By the mean of the runs' sentence BLEU. The text shown is the one that scores lowest."""
    scorers, verdicts = [bleu_scorer(run, one.examples.gold) for run in one.predicted], []
    for place in places:
        scores = np.array([score(np.array([place])) for score in scorers])
        found = {"gold": one.examples.gold[place], "predicted": one.predicted[scores.argmin(), place]}
        verdicts.append((-float(scores.mean()), found | {"bleu": float(scores.mean())}))
    return verdicts


def _turns(mistakes: Findings) -> list[Any]:
    """A sort key by which the kinds of confusion take turns, commonest first, to vary a short list."""
    kinds = [(one["gold"], one["predicted"]) for one in mistakes]
    counts, seen, turns = Counter(kinds), Counter[Any](), []
    for one, kind in zip(mistakes, kinds, strict=True):
        seen[kind, one["wrong"]] += 1
        turns.append((seen[kind, one["wrong"]], -counts[kind]))
    return turns


def _percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None
