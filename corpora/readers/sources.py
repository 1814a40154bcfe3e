"""What `--train` may name: a file, `CLASS=FILE`, a folder for each class, or pairs and their scores apart."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...config.nodes import NodeSpec
from ...config.tasks import Task
from ...core.errors import UserError
from ...core.nested import unwrapped
from ...core.paths import PathLike
from ...core.progress import log
from ..scores import score_in
from .decoding import decoded
from .files import File, contents, files_in, lines_of, numbered_lines, one_file
from .formats import ENDINGS, json_value, read_tables
from .node_files import node_files
from .options import ReadOptions
from .table import FileRow, FileTable

Paths = PathLike | Sequence[PathLike]
# Tables, and the files that they were read from. Only a workbook has several tables, of which one is used.
TableSource = tuple[list[FileTable], list[File]]

_FILES_TRIED = 3


def listed(paths: Paths) -> list[PathLike]:
    return list(paths) if isinstance(paths, Sequence) and not isinstance(paths, str) else [paths]


def read_sources(paths: Paths, task: Task, options: ReadOptions) -> Iterator[TableSource]:
    waiting = listed(paths)
    if len({Path(path).expanduser().resolve() for path in waiting}) < len(waiting):
        raise UserError(f"A file is named twice among {', '.join(map(str, waiting))}. Name it once.")
    files = []
    for path in waiting:
        label, equals, rest = str(path).partition("=")
        if equals and not Path(path).expanduser().exists():
            yield _lines_of_class(label, one_file(rest))
        elif len(found := files_in(path)) == 1:
            files += found
        elif task.texts == 2 and (pairs := [file for file in found if scores_beside(file, found)]):
            files += [each for file in pairs for each in (file, *scores_beside(file, found))]
        else:
            yield _class_folders(path, found, options)
    scores = [file for file in files if task.texts == 2 and _holds_only_scores(file)]
    for file in [file for file in files if file not in scores]:
        if task.texts == 2 and (own := scores_beside(file, scores) or scores[:1] or scores_beside(file)):
            scores = [other for other in scores if other != own[0]]
            yield _pairs_with_scores(file, own[0])
        else:
            yield read_tables(file, task.texts, options), [file]
    if scores:
        raise UserError(f"{scores[0]} holds only scores. Name the file of their pairs too.")


def _lines_of_class(label: str, file: File) -> TableSource:
    if file.ending in ENDINGS:
        raise UserError(f"CLASS=FILE takes plain text, with one text on each line, and {file} is a table.")
    rows = [FileRow(n, [line, label]) for n, line in numbered_lines(file.text())]
    if not rows:
        raise UserError(f"{file} is empty.")
    return [FileTable(str(file), rows, ["text", "label"], fixed=["text", "label"])], [file]


def _class_folders(path: PathLike, files: list[File], options: ReadOptions) -> TableSource:
    """Each file is one text, and its folder's name is its class. Files above those folders have none."""
    nodes = options.nodes or (NodeSpec() if not options.text_format and _are_json_trees(files) else None)
    files = node_files(path, files, nodes) if nodes else files
    deepest = max((len(file.inner_path.parts) for file in files), default=0)
    texts = [file for file in files if len(file.inner_path.parts) == deepest]
    folders = {file.inner_path.parent for file in texts}
    tables = ENDINGS.keys() - {".json"} if nodes else ENDINGS.keys()
    if len(folders) < 2 or any(file.ending in tables for file in texts):
        names = ", ".join(file.inner_path.name for file in files[:5])
        raise UserError(f"{path} holds {len(files)} files ({names}). Name each file that you mean.")
    parents = sorted({folder.parent for folder in folders})
    beside = [file for file in files if len(file.inner_path.parts) < deepest]
    if parents[1:] or any(file.inner_path.parent not in (parents[0], *parents[0].parents) for file in beside):
        raise UserError(f"{path} has folders within folders. Name one whose subfolders are the classes.")
    if beside:
        log.info(
            f"{path}: left out {len(beside):,} files that lie in no class's folder, such as {beside[0]}."
        )
    rows = [
        FileRow(0, [decoded(content, str(file)), file.inner_path.parent.name], file=str(file))
        for file, content in zip(texts, contents(texts), strict=True)
    ]
    # Sorting makes a folder and an archive of it the same dataset.
    rows = [row for _, row in sorted(zip([file.inner_path for file in texts], rows, strict=True))]
    return [FileTable(str(path), rows, ["text", "label"], fixed=["text", "label"])], texts


def _are_json_trees(files: list[File]) -> bool:
    """Whether most are JSON files, and those hold one object each, as a table does not."""
    found = [file for file in files if file.ending == ".json"]
    values = (unwrapped(json_value(file.text()), "") for file in found[:_FILES_TRIED])
    return 2 * len(found) > len(files) and any(isinstance(value, dict) for value in values)


def scores_beside(file: File, among: Sequence[File] | None = None) -> list[File]:
    """SemEval keeps the scores of STS.input.X.txt in STS.gs.X.txt."""
    if ".input." not in file.inner_path.name:
        return []
    wanted = file.inner_path.with_name(file.inner_path.name.replace(".input.", ".gs."))
    if among is None:
        among = [File(Path(wanted))] if Path(wanted).is_file() else []
    return [other for other in among if other.inner_path == wanted]


def _holds_only_scores(file: File) -> bool:
    if ENDINGS.get(file.ending, "delimited") != "delimited":
        return False
    lines = (line for _, line in file.filled_lines())
    return score_in(next(lines, "")) is not None and all(score_in(line) is not None for line in lines)


def _pairs_with_scores(pairs: File, scores: File) -> TableSource:
    lines, labels = list(lines_of(pairs.text().rstrip("\n"))), list(lines_of(scores.text()))
    if len(labels) < len(lines) or any(map(str.strip, labels[len(lines) :])):
        raise UserError(f"{pairs} has {len(lines):,} lines and {scores} {len(labels):,}. They must agree.")
    rows = [
        FileRow(number, [label, *line.split("\t")])
        for number, (line, label) in enumerate(zip(lines, labels, strict=False), 1)
    ]
    names, roles = ["label", "text_a", "text_b"], ["label", "text", "text-b"]
    return [FileTable(str(pairs), rows, names, delimiter="\t", fixed=roles)], [pairs, scores]
