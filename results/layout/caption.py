"""What a reader needs to know to trust a table."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.metadata import version
from textwrap import shorten

from ...config.metrics import METRICS
from ...config.models import MODELS
from ...config.settings import described
from ...core.lists import distinct, grouped
from ..analysis.baseline import majority_baseline
from ..analysis.published import SOURCE, in_tai2015, published_on
from ..analysis.rows import Row, by_dataset
from .columns import QUOTED
from .grid import Grid
from .names import clipped

_MOST_ERRORS = 3
_LONGEST_ERROR = 160


def caption(grid: Grid) -> str:
    sentences = [
        *([grid.layout.note] if grid.layout.note else []),
        *provenance(grid),
        *(_scores(grid) if grid.layout.show == "scores" else ["Parameters are the encoder's alone"]),
        *gaps(grid),
        *_published(grid),
        made_by(grid.rows),
    ]
    return prose(sentences)


def short_caption(grid: Grid) -> str:
    """Only what a reader cannot do without. The rest belongs in a paper's text."""
    if grid.layout.show != "scores":
        return prose([on_data(grid), "Parameters are the encoder's alone"])
    sentences = [on_data(grid), _what_is_shown(grid), *([_bold(grid)] if grid.best else [])]
    if not all(row.complete for row in grid.candidates):
        sentences.append("Some runs are missing or failed")
    return prose([*sentences, *_quoted(grid)])


def on_data(grid: Grid) -> str:
    names = [grid.dataset_name(row) + " (synthetic)" * row.data.manifest.synthetic for row in grid.examples]
    models = distinct(row.name for row in grid.candidates)
    features = distinct(one.name for row in grid.examples if (one := row.data.manifest.transformer))
    users = "" if all(row.data.manifest.transformer for row in grid.examples) else "some "
    words = f", {users}with frozen features of {_listed(features)}" if features else ""
    return f"{'Results' if models[1:] else models[0]} on {_listed(names)}{words}"


def prose(sentences: list[str]) -> str:
    return " ".join(f"{sentence.strip().removesuffix('.')}." for sentence in sentences)


def provenance(grid: Grid) -> Iterator[str]:
    """The data, the recipe, and every departure from it that has no column."""
    shown = grid.rows or grid.candidates
    datasets = by_dataset(shown)
    if len({row.name for row in shown}) == 1:
        yield f"Model: {_by_dataset(grid, shown, lambda row: replace(row, label=None).name)}"
    yield f"Data: {', '.join(_data(grid, rows[0]) for rows in datasets)}"
    for sources in distinct(_sources(rows) for rows in datasets):
        users = [grid.dataset_name(rows[0]) for rows in datasets if _sources(rows) == sources]
        yield sources if len(users) == len(datasets) else f"For {', '.join(users)}: {sources}"
    yield from _recipe(grid, shown)


def averaged_over(grid: Grid) -> str:
    """`seeds`, `10 folds`, or `seeds on trec; 10 folds on mr and subj`."""
    return _by_dataset(grid, [row for row in grid.rows if row.runs], lambda row: row.averaged_over)


def _by_dataset(grid: Grid, rows: list[Row], phrase: Callable[[Row], str]) -> str:
    """What the rows have in common, with the names of the datasets if it differs between them."""
    alike = grouped(by_dataset(rows), lambda own: " or ".join(distinct(map(phrase, own))))
    if len(alike) < 2:
        return "".join(alike)
    return "; ".join(
        f"{said} on {_listed([grid.dataset_name(own[0]) for own in users])}" for said, users in alike.items()
    )


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def made_by(rows: list[Row]) -> str:
    installed = version("treelstm")
    versions = {run.versions.get("treelstm", installed) for row in rows for run in row.runs}
    return f"treelstm {', '.join(sorted(versions or [installed]))}"


def _data(grid: Grid, row: Row) -> str:
    manifest = row.data.manifest
    facts = [" / ".join(f"{size:,} {split}" for split, size in manifest.sizes.items())]
    if manifest.folds:
        facts = [f"{sum(manifest.sizes.values()):,} examples in {manifest.folds} folds"]
    if manifest.synthetic:
        facts.insert(0, "synthetic")
    if manifest.corpus and not manifest.official_splits and not manifest.synthetic:
        facts.append("not the publisher's splits")
    if overlap := str(manifest.overlap):
        facts.append(f"overlap: {overlap}")
    if row.superseded:
        facts.append("an earlier preparation")
    return f"{grid.dataset_name(row)} ({', '.join(facts)})"


def _sources(rows: list[Row]) -> str:
    """Where the trees that these rows use, and their word vectors, come from."""
    manifest = rows[0].data.manifest
    models = {row.configuration.settings.model for row in rows}
    used = {manifest.trees_for(MODELS[model].trees) for model in models & MODELS.keys()}
    if "constituency" in used and "derived" in (manifest.binary_trees or ""):
        used.add("dependency")
    trees = {"dependency": manifest.dependency_trees, "constituency": manifest.binary_trees}
    parts = [
        f"{kind.capitalize()} trees: {source}"
        for kind, source in trees.items()
        if source and (kind in used or models - MODELS.keys())  # a user's cell may use either
    ]
    if manifest.transformer:
        return ". ".join([*parts, f"Words: frozen features of {manifest.transformer.name}"])
    if "phrases" in used:
        parts.append(f"Bracketed trees: {manifest.binary_trees}, as written")
    if manifest.nodes:
        parts = [f"Trees: {manifest.dependency_trees}"]
    pretrained = any(row.values["vectors"] != "random" for row in rows) and manifest.vectors
    return ". ".join([*parts, f"Vectors: {pretrained or 'none pretrained'}"])


def _recipe(grid: Grid, rows: list[Row]) -> Iterator[str]:
    in_columns = {*grid.settings, grid.layout.across}
    hidden = distinct(name for row in rows for name in row.departures if name not in in_columns)
    fixed = rows[0].stated(name for name in hidden if len({row.values[name] for row in rows}) == 1)

    recipes = grouped(rows, lambda row: row.configuration.settings.recipe)
    if len(recipes) == 1 or "recipe" in in_columns:
        recipe = " or ".join(recipes)
    elif any(len({row.values["recipe"] for row in same}) > 1 for same in by_dataset(rows)):
        recipe = "; ".join(
            f"{name} for “{'”, “'.join(distinct(row.name for row in users))}”"
            for name, users in recipes.items()
        )
    else:
        recipe = ", ".join(
            f"{name} on {' and '.join(distinct(map(grid.dataset_name, users)))}"
            for name, users in recipes.items()
        )
    yield f"Recipe: {recipe}" + (f", with {described(fixed)}" if fixed else "")

    def behind_label(row: Row) -> str:
        return described(row.stated(name for name in hidden if name in row.departures.keys() - fixed))

    for name, alike in grouped(rows, lambda row: row.name).items():
        for departures, users in grouped(alike, behind_label).items():
            if departures:
                place = "" if len(users) == len(alike) else f" on {grid.dataset_name(users[0])}"
                yield f"“{name}”{place} has {departures}"


def _scores(grid: Grid) -> Iterator[str]:
    yield _what_is_shown(grid)
    yield from _seeds(grid.rows)
    if grid.has_dev_column:
        main = _by_dataset(grid, grid.examples, lambda row: METRICS[grid.chooser(row)].title)
        yield f"Dev: mean {main} on the dev split"
    if any(row.chooser != row.metrics[0] for row in grid.rows):
        own = _by_dataset(grid, grid.rows, lambda row: METRICS[row.chooser].title)
        yield f"Epochs are chosen by dev {own}"
    yield from _majority(grid)
    if grid.layout.best:
        yield f"Each method has its best settings on dev, from {len(grid.candidates):,} configurations in all"
    if grid.best:
        yield _bold(grid)
    if ensembles := [row.ensemble for row in grid.rows if row.ensemble]:
        yield "An ensemble averages its seeds' predicted distributions, so it has one score; it is never bold"
        if unscored := sum(not ensemble.scores for ensemble in ensembles):
            yield f"Ensembles not yet scored, which a sweep does once it has all their seeds: {unscored:,}"


def _what_is_shown(grid: Grid) -> str:
    showing = _by_dataset(grid, grid.examples, lambda row: METRICS[grid.metrics(row)[0]].title)
    scores = f"{grid.split.capitalize()} {showing if grid.heading(grid.candidates[0]) else 'scores'}"
    spread = ""
    if any(len(row.runs) > 1 for row in grid.rows):
        spread = f": mean (sample standard deviation) over {averaged_over(grid)}"
    elif any(row.folds and row.runs for row in grid.rows):
        spread = f", from {averaged_over(grid).replace('seeds', 'one seed')}"
    return f"{scores}{',' * (';' in scores)} at the best dev epoch{spread}"


def _majority(grid: Grid) -> Iterator[str]:
    """The score to beat, without which a high accuracy on lopsided classes would mislead."""
    scores = []
    for row in grid.examples:
        if majority := majority_baseline(row.data.manifest, grid.split):
            name, scored = majority
            figures = [f"{METRICS[one].title} {METRICS[one].shown(scored[one])}" for one in grid.metrics(row)]
            place = f" on {grid.dataset_name(row)}" * (len(grid.datasets) > 1)
            scores.append(f"{'about ' * bool(row.folds)}{' and '.join(figures)}{place} (“{clipped(name)}”)")
    if scores:
        yield f"Always answering with the majority class scores {', '.join(scores)}"


def _bold(grid: Grid) -> str:
    passed_over = [
        row
        for best in grid.best
        for row in grid.rows
        if row.data.fingerprint == best.data.fingerprint
        if row.merit(grid.chooser(best)) > best.merit(grid.chooser(best))
    ]
    reasons = distinct(
        "a row that failed as often as it finished"
        if row.failures
        else "a single seed that leads by very little"
        for row in passed_over
    )
    unfinished = "" if all(row.complete for row in grid.rows) else ", over the finished seeds"
    by = ""
    if any(row.chooser != row.metrics[0] or grid.chooser(row) != row.chooser for row in grid.rows):
        by = f" {_by_dataset(grid, grid.examples, lambda row: METRICS[grid.chooser(row)].title)}"
    return f"Bold: best on dev{by}{unfinished}" + (
        f", passing over {' and '.join(reasons)}" if reasons else ""
    )


def _seeds(rows: list[Row]) -> Iterator[str]:
    """Say which seeds were used, unless they count from 0 as a reader would assume."""
    if any(row.seeds != [*range(len(row.seeds))] for row in rows):
        used = distinct(_spans(row.seeds) for row in rows)
        yield f"Seeds{' differ by row' if used[1:] else ''}: {'; '.join(used)}"


def _spans(seeds: list[int]) -> str:
    """`0 to 2, 7, 100 to 104`, from seeds in rising order."""
    spans = grouped(enumerate(seeds), lambda pair: pair[1] - pair[0]).values()
    return ", ".join(f"{span[0][1]} to {span[-1][1]}" if span[1:] else str(span[0][1]) for span in spans)


def gaps(grid: Grid) -> Iterator[str]:
    """What is missing, failed or undefined, including in rows that `best` leaves out."""
    rows = grid.candidates
    if missing := sum(len(row.seeds) - len(row.runs) - len(row.failures) for row in rows):
        yield f"Planned runs still missing: {missing:,}"
    if failures := [failure for row in rows for failure in row.failures]:
        errors = distinct(shorten(failure.error, _LONGEST_ERROR).removesuffix(".") for failure in failures)
        more = "; and others" if errors[_MOST_ERRORS:] else ""
        yield f"Failed runs: {len(failures):,} ({'; '.join(errors[:_MOST_ERRORS])}{more})"
    runs = (run for row in rows for run in row.runs)
    if undefined := sum(any(None in getattr(run, split).values() for split in grid.splits) for run in runs):
        yield f"Runs with an undefined score, which leaves its mean undefined: {undefined:,}"
    showing = {(row.name, grid.band(row)) for row in grid.rows}
    if absent := distinct(row.name for row in rows if (row.name, grid.band(row)) not in showing):
        yield f"No configuration has a dev score in: {', '.join(absent)}"


def _quoted(grid: Grid) -> Iterator[str]:
    quoting = [row.data.manifest for row in grid.examples if published_on(row.data.manifest)]
    if grid.layout.published and quoting:
        source = f"Quoted from {SOURCE}" if all(map(in_tai2015, quoting)) else "Published by those named"
        yield f"{QUOTED} {source}, not run here"


def _published(grid: Grid) -> Iterator[str]:
    if not grid.layout.published:
        return
    without = [row for row in grid.examples if not published_on(row.data.manifest)]
    if any(in_tai2015(row.data.manifest) for row in grid.examples):
        yield f"Published: {SOURCE}, for rows that follow its recipe; Δ is ours less theirs"
    yield from _quoted(grid)
    for on_features, rows in grouped(without, lambda row: bool(row.data.manifest.transformer)).items():
        reason = "only some whole built-in corpora have them"
        if on_features:
            reason = "those of models on word vectors would not be like for like"
        yield f"No published figures for {', '.join(map(grid.dataset_name, rows))}: {reason}"
