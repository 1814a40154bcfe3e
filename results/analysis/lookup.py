"""What a RUN or a ROW on the command line stands for."""

from ...core.errors import UserError
from ...core.progress import log
from ...store.plans import PlannedRow
from ...store.prepared import find_dataset
from ...store.runs import Run, RunStore
from ...store.workspace import Workspace, completed, named_by_digest
from .gathering import RowArchive
from .rows import Row, best_row, best_run

BEST = "best"
ROW = "row:"


def find_run(workspace: Workspace, name: str) -> Run:
    """A finished run by its id or the start of it, or `best`: the best seed of the best row, both on dev.

    `best` looks at the dataset prepared last, and `best:NAME` at the one of that name.
    """
    if name.partition(":")[0] == BEST:
        run = best_run(find_row(RowArchive(workspace), name))
        log.info(f"The best run on {run.configuration.dataset} is {run.id}.")
        return run
    store = RunStore(workspace)
    stored = [*named_by_digest(workspace.runs), *named_by_digest(workspace.failures, ".json")]
    run_id = completed("run", name, {path.stem for path in stored}, "treelstm list runs")
    if failure := store.failure(run_id):
        raise UserError(f"The run {run_id} failed: {failure.error}")
    return store.read(store.folder(run_id))


def find_row(archive: RowArchive, name: str) -> Row:
    """A row with all its runs, by its id or the start of it, or `best` as in `find_run`."""
    word, _, named = name.partition(":")
    if word == BEST:
        return _best_on(archive, named or None)
    rows = {row.configuration.identity: row for row in archive.all_rows()}
    return rows[completed("row", name, rows, "treelstm report --all")]


def find_runs(archive: RowArchive, name: str) -> Row:
    """All the runs of `row:ID`, or else one run as a row of its own."""
    if name.startswith(ROW):
        return find_row(archive, name.removeprefix(ROW))
    run = find_run(archive.workspace, name)
    archive.data(run.configuration)  # says what is wrong with a dataset that `rows` would only leave out
    return archive.rows([PlannedRow(configuration=run.configuration, seeds=[run.seed])])[0]


def _best_on(archive: RowArchive, dataset: str | None) -> Row:
    data = find_dataset(archive.workspace, dataset)
    # Scores on an earlier preparation of the name cannot be compared with these.
    rows = [row for row in archive.all_rows([data.name]) if row.data.fingerprint == data.fingerprint]
    if row := best_row(rows):
        return row
    raise UserError(
        f"No row on {data.name}, as it is now prepared, has a dev score, so none is best. "
        f"Name a run by its id, or run: treelstm sweep {data.name}"
    )
