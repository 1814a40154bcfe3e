"""`treelstm prepare`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..core.errors import UserError
from .console import out, printable
from .options import WorkspaceOption

if TYPE_CHECKING:
    from ..corpora.store import Prepared

_CORPORA = (
    "demo, sick, sick-entailment, sst, sst-binary, wsr, snli, ag-news, dbpedia, multi30k, "
    "multi30k-autoencoder, conjunction or paraphrase"
)
_CLASSES_SHOWN = 15


def _general(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help)


def _own(flag: str, metavar: str | None, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel="Your own data")


def prepare(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"{_CORPORA}; or a name for your own data.")],
    source: Annotated[
        Path | None,
        _general("--from", "PATH", "A folder or archive with the corpus, in place of a download."),
    ] = None,
    pipeline: Annotated[
        str, _general("--pipeline", "NAME|DIR", "The spaCy pipeline. One such as blank:de has no parser.")
    ] = "en_core_web_lg",
    vectors: Annotated[
        str | None,
        _general(
            "--vectors", "FILE|none", "A GloVe, word2vec or fastText text file. Default: the pipeline's."
        ),
    ] = None,
    spare_vectors: Annotated[
        str, _general("--spare-vectors", "N|all", "How many of that file's other words to keep for new text.")
    ] = "200000",
    save_as: Annotated[str | None, _general("--as", "NAME", "Store the dataset under this name.")] = None,
    limit: Annotated[
        int | None, _general("--limit", "N", "Keep a seeded sample of at most N examples in each split.")
    ] = None,
    truncate: Annotated[int | None, _general("--truncate", "N", "Keep the first N tokens of a text.")] = None,
    task: Annotated[
        str | None, _own("--task", "TASK", "relatedness, classification, pair-classification or generation.")
    ] = None,
    train: Annotated[
        Path | None,
        _own("--train", "FILE", "CSV, TSV, JSON Lines, Parquet, xlsx, CoNLL-U or bracketed trees."),
    ] = None,
    dev: Annotated[Path | None, _own("--dev", "FILE", "The dev split. Default: a tenth of --train.")] = None,
    test: Annotated[
        Path | None, _own("--test", "FILE", "The test split. Default: a tenth of --train.")
    ] = None,
    text: Annotated[
        str | None, _own("--text", "COL", "The text's column: a name, or a number from 1.")
    ] = None,
    text_b: Annotated[str | None, _own("--text-b", "COL", "The second text of a pair.")] = None,
    label: Annotated[str | None, _own("--label", "COL", "The class, score or text to generate.")] = None,
    group: Annotated[str | None, _own("--group", "COL", "Keep equal values of it in one split.")] = None,
    no_header: Annotated[bool, _own("--no-header", None, "The first row is data.")] = False,
    sheet: Annotated[str | None, _own("--sheet", "NAME", "The sheet of a workbook.")] = None,
    pretokenized: Annotated[bool, _own("--pretokenized", None, "Split texts at spaces only.")] = False,
    score_range: Annotated[
        tuple[float, float] | None,
        _own("--score-range", "LOW HIGH", "The scale's ends. Default: the whole numbers around the scores."),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Read, parse and store a built-in corpus or your own data."""
    from ..corpora.prepare import prepare

    if spare_vectors != "all" and not spare_vectors.isdecimal():
        raise UserError(f"--spare-vectors takes a number or 'all', not {spare_vectors!r}.")
    prepared = prepare(
        name,
        source=source,
        pipeline=pipeline,
        vectors=vectors,
        spare_vectors=None if spare_vectors == "all" else int(spare_vectors),
        save_as=save_as,
        limit=limit,
        truncate=truncate,
        task=task,
        train=train,
        dev=dev,
        test=test,
        text=text,
        text_b=text_b,
        label=label,
        group=group,
        header=not no_header,
        sheet=sheet,
        pretokenized=pretokenized,
        score_range=score_range,
        workspace=workspace,
    )
    out.print(printable(_summary(prepared)))


def _summary(prepared: "Prepared") -> str:
    manifest = prepared.manifest
    kind = f"synthetic {manifest.task}" if manifest.synthetic else manifest.task
    classes = [manifest.classes[number] for number in manifest.sentence_classes]
    more = f" and {len(classes) - _CLASSES_SHOWN:,} more" if len(classes) > _CLASSES_SHOWN else ""
    words = f"{manifest.vocabulary_size:,} words"
    facts = {
        "examples": " / ".join(f"{size:,} {split}" for split, size in manifest.sizes.items()),
        "classes": ", ".join(classes[:_CLASSES_SHOWN]) + more + (" (phrases too)" * manifest.node_labels),
        "scores": "{:g} to {:g}".format(*manifest.score_range) if manifest.score_range else "",
        "dependency trees": manifest.dependency_trees or "none",
        "binary trees": manifest.binary_trees or "none",
        "vectors": f"{manifest.vectors}, covering {manifest.coverage:.1%} of {words}"
        if manifest.vectors
        else f"random, for {words}",
    }
    lines = (f"  {name:<17} {fact}" for name, fact in facts.items() if fact)
    return "\n".join([f"Prepared {prepared.name} ({kind}, {prepared.fingerprint})", *lines])
