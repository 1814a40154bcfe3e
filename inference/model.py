"""What can be done with a trained model."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from ..config.metrics import Scores
from ..core.errors import UserError
from ..core.paths import PathLike
from ..corpora.corpus import Text
from ..corpora.readers.options import ColumnName, ReadOptions
from ..corpora.readers.sources import Paths
from ..store.dataset import Manifest
from ..store.prepared import Prepared, find_dataset
from ..store.runs import Prediction, Run
from ..store.workspace import Workspace
from .evaluation import score_file, score_split
from .explanation import Explanation
from .export import export
from .inspection import inspect
from .neighbours import Neighbours, neighbours
from .predictor import Answer, Predictor
from .reader import Batch, Vectors
from .streaming import BATCH_SIZE, Input, in_batches, read_one
from .transfer import score_on


class Model:
    """A trained model, or an ensemble. A text is a string, or a `Tree` whose tokens and trees are kept."""

    def __init__(self, predictor: Predictor, workspace: PathLike | None = None) -> None:
        self._predictor, self._workspace = predictor, workspace
        self.runs: list[Run] = predictor.saved.runs
        self.manifest: Manifest = predictor.manifest  # its task, classes and pipeline
        self.texts: int = predictor.objective.texts  # in one example

    def __repr__(self) -> str:
        return f"<Model for {self.manifest.task}: {', '.join(run.id for run in self.runs)}>"

    def predict(self, *texts: Text) -> Prediction:
        """The score, class or generated text for one text or one pair."""
        return self._predictor.answers(self._read(texts))[0].prediction

    def stream(self, examples: Iterable[Input], batch_size: int = BATCH_SIZE) -> Iterator[Answer | None]:
        """The prediction and the probabilities for each text or pair, lazily and in order.

        One that cannot be read, like an empty text, gives None and a logged warning.
        """
        return in_batches(self._predictor.reader, examples, self.texts, self._predictor.answers, batch_size)

    def embed(self, texts: Iterable[Text]) -> Vectors:
        """(texts, size), with NaN for a text that cannot be read. An ensemble's vectors are joined."""
        predictor = self._predictor
        size = sum(member.body.size for member in predictor.members)
        rows = in_batches(
            predictor.reader, texts, 1, lambda batch: torch.cat(predictor.encode(batch), 1).numpy()
        )
        return np.fromiter((np.nan if row is None else row for row in rows), np.dtype((np.float32, (size,))))

    def evaluate(
        self,
        split: str | None = None,
        *,
        on: Prepared | str | None = None,
        file: Paths | None = None,
        text: ColumnName | None = None,
        text_b: ColumnName | None = None,
        label: ColumnName | None = None,
        header: bool = True,
        sheet: str | None = None,
        text_format: str | None = None,
        skip_bad_rows: bool = False,
        exact_labels: bool = False,
    ) -> Scores:
        """The task's metrics on a split, by default "test", or on labelled files such as `prepare` reads.

        A file is read as the dataset's training file was, unless the other arguments say otherwise.

        `on` is another dataset to take the split from: its name, or what `prepare` returned. An ensemble then
        also gives each metric's `_mean` and `_std` over its runs.
        """
        options = ReadOptions(
            text, text_b, label, None, header, sheet, text_format, skip_bad_rows, exact_labels
        )
        if file is None and options != ReadOptions():
            raise UserError("The options for columns describe a labelled file. Give one with --file.")
        _one_of(split, file)
        if on is not None and file is not None:
            raise UserError("Give --on or --file, not both.")
        if on is not None:
            other = on if isinstance(on, Prepared) else find_dataset(Workspace.at(self._workspace), on)
            return score_on(self._predictor, other, split)
        if file is None:
            return score_split(self._predictor, split or "test")
        return score_file(self._predictor, file, options)

    def explain(self, *texts: Text) -> Explanation:
        """How each run reads one text or one pair: its tree, predictions, forget gates and saliency."""
        batch = self._read(texts)
        return Explanation([inspect(self._predictor, member, batch) for member in self._predictor.members])

    def neighbours(
        self, query: Text, among: Iterable[Text] | None = None, *, split: str | None = None, count: int = 5
    ) -> Neighbours:
        """The sentences most related to a query, among those given or in a split, by default "test"."""
        _one_of(split, among)
        if count < 1:
            raise UserError("The count must be at least 1.")
        return neighbours(self._predictor, query, among, split or "test", count)

    def export(self, folder: PathLike, *, with_data: bool = False) -> Path:
        """Write a new folder that `load` takes on any machine. `with_data` adds the dataset's examples."""
        path = Path(folder).expanduser()
        export(self._predictor, path, with_data)
        return path

    def _read(self, texts: Sequence[Text]) -> Batch:
        return read_one(self._predictor.reader, texts, self.texts)


def _one_of(split: str | None, own: object) -> None:
    if split is not None and own is not None:
        raise UserError("Give a split or your own texts, not both.")
