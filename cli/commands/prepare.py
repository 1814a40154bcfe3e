"""`treelstm prepare`"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ...core.errors import UserError
from ..console import out, printable
from ..options import WorkspaceOption
from ..reading import ExactLabelsOption, FileOptions, LabelOption, option_in

_general = partial(option_in, "Options")
_own = partial(option_in, "Your own data")
_trees = partial(option_in, "Programs and JSON trees")


@dataclass(frozen=True)
class _DatasetOptions:
    source: Annotated[
        Path | None,
        _general("--from", "PATH", "A folder or archive with the corpus, in place of a download."),
    ] = None
    pipeline: Annotated[
        str, _general("--pipeline", "NAME|DIR", "The spaCy pipeline. One such as blank:de has no parser.")
    ] = "en_core_web_lg"
    vectors: Annotated[
        str | None,
        _general("--vectors", "FILE|none", "A GloVe, word2vec or fastText file. Default: the pipeline's."),
    ] = None
    spare_vectors: Annotated[
        str, _general("--spare-vectors", "N|all", "How many of that file's other words to keep for new text.")
    ] = "200000"
    transformer: Annotated[
        str | None,
        _general("--transformer", "NAME|DIR", "Use this transformer's features in place of word vectors."),
    ] = None
    save_as: Annotated[str | None, _general("--as", "NAME", "Store the dataset under this name.")] = None
    limit: Annotated[
        int | None, _general("--limit", "N", "Keep a seeded sample of at most N examples in each split.")
    ] = None
    truncate: Annotated[int | None, _general("--truncate", "N", "Keep the first N tokens of a text.")] = None
    folds: Annotated[
        int | None, _general("--folds", "K", "Cross-validate over K folds, in place of fixed splits.")
    ] = None
    jobs: Annotated[
        int | None, _general("--jobs", "N", "Processes that parse. Default: as the cores and memory allow.")
    ] = None
    task: Annotated[str | None, _own("--task", "TASK", "{tasks}.")] = None
    train: Annotated[
        list[str] | None,
        _own(
            "--train", "PATH", "A table, a file of trees, a folder of classes or CLASS=FILE. May be repeated."
        ),
    ] = None
    dev: Annotated[list[str] | None, _own("--dev", "PATH", "The dev split. Default: a tenth of --train.")] = (
        None
    )
    test: Annotated[
        list[str] | None, _own("--test", "PATH", "The test split. Default: a tenth of --train.")
    ] = None
    group: Annotated[str | None, _own("--group", "COL", "Keep equal values of it in one split.")] = None
    keep_overlap: Annotated[
        bool, _own("--keep-overlap", None, "Let your splits share examples, as published ones may.")
    ] = False
    pretokenized: Annotated[bool, _own("--pretokenized", None, "Split texts at spaces only.")] = False
    score_range: Annotated[
        tuple[float, float] | None,
        _own("--score-range", "LOW HIGH", "The scale's ends. Default: the whole numbers around the scores."),
    ] = None
    label: LabelOption = None
    code: Annotated[str | None, _trees("--code", "LANGUAGE", "The texts are programs: cpp, python, ...")] = (
        None
    )
    node_name: Annotated[str | None, _trees("--node-name", "KEY", "In JSON trees. Default: name.")] = None
    node_children: Annotated[str | None, _trees("--node-children", "KEY", "Default: children.")] = None
    node_features: Annotated[
        str | None,
        _trees("--node-features", "KEY,KEY", "A node's numbers. Default: the list under features."),
    ] = None


def prepare(
    name: Annotated[str, typer.Argument(metavar="NAME", help="{corpora}; or a name for your own data.")],
    options: _DatasetOptions,
    reading: FileOptions,
    exact_labels: ExactLabelsOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Read, parse and store a built-in corpus or your own data."""
    from ...corpora.overview import Overview, described
    from ...corpora.prepare import prepare

    spare = options.spare_vectors
    if spare != "all" and not spare.isdecimal():
        raise UserError(f"--spare-vectors takes a number or 'all', not {spare!r}.")
    arguments = vars(options) | reading.arguments
    arguments["spare_vectors"] = None if spare == "all" else int(spare)
    prepared = prepare(name, exact_labels=exact_labels, workspace=workspace, **arguments)
    out.print(printable(f"Prepared {described(prepared, Overview(prepared).summary())}"))
