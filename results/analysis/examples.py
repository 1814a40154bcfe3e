"""Scoring stored predictions again, on any selection of a split's examples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...config.metrics import METRICS, bleu_for
from ...core.errors import UserError
from ...core.sentences import Ints
from ...core.wording import wording
from ...store.dataset import Dataset
from ...store.prepared import Prepared, load_dataset
from ...store.runs import Run, RunStore
from ...store.selection import in_fold
from .rows import ScoredSplit

Scorer = Callable[[Ints], float]  # scores the examples at these indices, which may repeat; NaN if undefined


@dataclass(frozen=True)
class Examples:
    """A dataset's dev or test split. In a cross-validation, that of one fold."""

    dataset: Dataset
    split: ScoredSplit
    gold: NDArray[Any]  # (examples,) scores, classes or texts
    lengths: NDArray[np.float64]  # (examples,) words in the text, or the mean of a pair

    @classmethod
    def by_fold(cls, data: Prepared, split: ScoredSplit = "test") -> list[Self]:
        """In the order of `Row.runs_by_fold`'s keys, so a dataset without folds gives a list of one."""
        stored, found = load_dataset(data.folder), []
        kind = object if data.manifest.task_spec.label == "text" else None
        for fold in range(data.manifest.folds or 1):
            dataset = in_fold(stored, fold)
            lengths = dataset.sentences.lengths[dataset.splits[split].texts].mean(axis=1)
            found.append(cls(dataset, split, np.array(dataset.gold(split), kind), lengths))
        return found

    def texts(self, example: int) -> list[str]:
        """An example's one or two texts, as the model read them."""
        return [self.dataset.tree(one).text for one in self.dataset.splits[self.split].texts[example]]

    def is_same(self, other: Self) -> bool:
        """Whether the texts and labels agree one by one, however they were tokenised, parsed or truncated."""
        ours, theirs = self.dataset.manifest, other.dataset.manifest
        if (ours.task, ours.classes) != (theirs.task, theirs.classes):
            return False
        return np.array_equal(self.gold, other.gold) and all(
            a == b or (a_is_cut and b.startswith(a)) or (b_is_cut and a.startswith(b))
            for (a, a_is_cut), (b, b_is_cut) in zip(self._wordings(), other._wordings(), strict=True)
        )

    def _wordings(self) -> Iterator[tuple[str, bool]]:
        """Each text's `wording`, and whether it may have been cut."""
        for words in map(self.dataset.words, self.dataset.splits[self.split].texts.ravel().tolist()):
            yield wording(words), len(words) == self.dataset.manifest.truncate

    def predicted(self, store: RunStore, run: Run) -> NDArray[Any]:
        """The stored predictions of a run that was scored on these examples."""
        stored = getattr(store.predictions(run.id), self.split)
        if len(stored) != len(self.gold):
            raise UserError(
                f"The run {run.id} holds {len(stored):,} predictions for {len(self.gold):,} examples. "
                "Delete it and train it again."
            )
        return np.array(stored, object if self.gold.dtype == object else None)

    def scorer(self, store: RunStore, run: Run, metric: str) -> Scorer:
        predicted = self.predicted(store, run)
        if metric == "bleu":
            return bleu_scorer(predicted, self.gold)
        return lambda chosen: METRICS[metric].compute(predicted[chosen], self.gold[chosen])


def bleu_scorer(predicted: NDArray[Any], gold: NDArray[Any]) -> Scorer:
    """Corpus BLEU needs only sums of counts, so each text is tokenised once and not at every call."""
    bleu = bleu_for(gold)
    scores = (bleu.corpus_score([guess], [[truth]]) for guess, truth in zip(predicted, gold, strict=True))
    counts = np.array([[*score.counts, *score.totals, score.sys_len, score.ref_len] for score in scores])

    def scorer(chosen: Ints) -> float:
        sums = counts[chosen].sum(axis=0).tolist()
        totals = sums[:4], sums[4:8], sums[8], sums[9]
        score = bleu.compute_bleu(*totals, bleu.smooth_method, effective_order=bleu.effective_order)
        return float(score.score)

    return scorer
