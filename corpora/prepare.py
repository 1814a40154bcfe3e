"""`prepare`: from a corpus's name, or from a user's files, to a stored dataset."""

from dataclasses import replace

from ..core.errors import UserError, unknown
from ..core.workspace import PathLike, Workspace, check_name
from .assemble import Tools, assemble
from .builtin import BUILTINS
from .download import fetch
from .files import checksums, files_in, one_file
from .pipelines import DEFAULT_PIPELINE
from .splitting import note_overlap, sample
from .store import Prepared, save_dataset
from .vector_files import SPARE_WORDS


def prepare(
    name: str,
    *,
    source: PathLike | None = None,
    pipeline: PathLike = DEFAULT_PIPELINE,
    vectors: PathLike | None = None,
    save_as: str | None = None,
    limit: int | None = None,
    workspace: PathLike | None = None,
) -> Prepared:
    """Read, parse and store a built-in corpus."""
    store = Workspace.at(workspace)
    if name not in BUILTINS:
        raise unknown("corpus", name, BUILTINS)
    stored_name = check_name("dataset", save_as or name)
    builtin = BUILTINS[name]
    paths = [source] if source else [fetch(builtin.cache, mirrors) for mirrors in builtin.downloads]
    files = [file for path in paths for file in files_in(path)]
    corpus = replace(builtin.read(files), sources=checksums(files))
    if not corpus.classes and corpus.task.endswith("classification"):
        corpus = replace(corpus, classes=sorted({str(each.label) for each in corpus.splits["train"]}))
    if limit is not None:
        if limit < 1:
            raise UserError("--limit must be at least 1.")
        corpus = replace(corpus, splits={split: sample(rows, limit) for split, rows in corpus.splits.items()})
    note_overlap(corpus.splits)
    vector_file = None if vectors in (None, "none") else one_file(vectors)
    tools = Tools(str(pipeline), vector_file, vectors == "none", SPARE_WORDS, None)
    official = tuple(map(len, corpus.splits.values())) == builtin.sizes
    dataset, spare = assemble(corpus, tools, name, official)
    return save_dataset(store, stored_name, dataset, spare if spare.words else None)
