"""The kinds of plot, and the figure around them."""

import io
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from ...config.settings import Settings, described
from ...core.errors import UserError, unknown
from ...core.lists import distinct, grouped
from ...core.plain_text import one_line
from ...core.progress import log
from ...store.plans import TableStyle
from ..analysis.gathering import RowArchive
from ..analysis.lookup import find_row
from ..analysis.rows import Row, chosen_metric, scored_split
from ..analysis.scope import Names, Scope, listed
from ..layout.caption import averaged_over, gaps, prose, provenance
from ..layout.grid import Grid
from ..layout.names import in_words
from .chart import NARROW, Chart, PointsOf
from .confusion import draw_confusion
from .curves import draw_curves
from .embedding import draw_embedding
from .length import draw_length
from .setting import draw_setting

# Each draws a chart, and returns what its caption should add.
PLOTS: dict[str, Callable[[Chart], str]] = {
    "setting": draw_setting,
    "curves": draw_curves,
    "length": draw_length,
    "confusion": draw_confusion,
    "embedding": draw_embedding,
}
IMAGE_FORMATS = ("png", "svg", "pdf")

_OF_ONE_ROW = ("confusion", "embedding")
_SPREAD = "± one sample standard deviation where there are several"
_LOOK: dict[Any, Any] = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.alpha": 0.25,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # conferences refuse the default, Type 3
    "svg.fonttype": "none",  # text stays text
    "text.parse_math": False,  # and so does a $ in a name
    "text.usetex": False,
}


_SMALL_TYPE: dict[Any, Any] = {
    "font.size": 8,
    "legend.fontsize": 7,
    "lines.markersize": 3,
    "lines.linewidth": 1.1,
}


@dataclass(frozen=True)
class Page:
    """Where a figure is to go."""

    column: bool = False  # a paper's, which has its own caption, so the title and the small print go
    width: float | None = None  # in inches

    def __post_init__(self) -> None:
        if self.width is not None and not 2.5 <= self.width <= 30:
            raise UserError("--width is in inches, from 2.5 to 30.")

    @property
    def inches(self) -> float:
        return self.width or (3.25 if self.column else 9)


def draw(
    archive: RowArchive,
    points_of: PointsOf,
    kind: str,
    scope: Scope,
    page: Page,
    *,
    rows: Names = None,
    best: bool = False,
    split: str | None = None,
    metric: str | None = None,
) -> Figure:
    """A figure with a chart for each dataset. `kind` is one of PLOTS, or the name of a setting.

    It draws the rows whose ids are given, or else those that `report` would show.
    """
    # Whoever studies mistakes goes on to change the model, which should not learn from the test set.
    split = scored_split(split or ("dev" if kind == "confusion" else "test"))
    kinds = {name: partial(draw_setting, setting=name) for name in Settings.model_fields} | PLOTS
    if kind not in kinds:
        raise unknown("plot", kind, [*PLOTS, *Settings.model_fields])
    everything = Grid(_rows(archive, scope, listed(rows)), TableStyle(best=best), split=split)
    drawable = Grid([row for row in everything.candidates if row.runs], everything.layout)
    if not drawable.rows:
        raise UserError("These rows have too few finished runs to plot. `treelstm list` shows their state.")
    grids = [grid for some in drawable.datasets if (grid := Grid(some, drawable.layout, split=split)).rows]
    if kind == "confusion":  # A sweep may also have datasets without classes.
        grids = [grid for grid in grids if grid.rows[0].data.manifest.task_spec.label == "class"] or grids

    with rc_context(_LOOK | (_SMALL_TYPE if page.column or page.inches < NARROW else {})):
        figure = Figure(layout="constrained")
        notes = [] if kind in _OF_ONE_ROW else [f"Mean over {averaged_over(drawable)}, {_SPREAD}"]
        drawn: list[Row] = []
        charts, size = [], (page.inches, min(4.2, 1.2 + page.inches / 3), page != Page())
        spell = in_words if page.column else described
        places = figure.add_gridspec(len(grids))
        for place, grid in zip(places, grids, strict=True):  # type: ignore[call-overload]
            canvas, first = figure.add_subfigure(place), grid.candidates[0]
            if grids[1:] or not page.column:  # Several charts cannot be told apart without their titles.
                canvas.suptitle(
                    everything.dataset_name(first) + " (synthetic)" * first.data.manifest.synthetic
                )
            shown = chosen_metric(grid.candidates, metric)
            charts.append(Chart(canvas, grid, shown, archive.store, points_of, drawn, *size, spell))
            notes.append(kinds[kind](charts[-1]))
        places.set_height_ratios([chart.height for chart in charts])
        figure.set_size_inches(max(chart.width for chart in charts), sum(chart.height for chart in charts))
        caption = one_line(
            prose([*filter(None, distinct(notes)), *provenance(Grid(drawn)), *gaps(everything)])
        )
        if page.column:
            log.info(f"For its caption: {caption}")
        else:
            _add_small_print(figure, caption)
    return figure


def _add_small_print(figure: Figure, caption: str) -> None:
    lines = textwrap.wrap(caption, int(16.5 * figure.get_figwidth()))
    figure.supxlabel("\n".join(lines), x=0.01, ha="left", size=7.5, color="0.35")
    figure.set_figheight(figure.get_figheight() + 0.2 + 0.13 * len(lines))


def image_format(path: Path) -> str:
    name = path.suffix.lower().removeprefix(".")
    if name not in IMAGE_FORMATS:
        raise UserError(f"{path} does not say its format. End it in .{', .'.join(IMAGE_FORMATS)}.")
    return name


def image(figure: Figure, format_name: str) -> bytes:
    content = io.BytesIO()
    with rc_context(_LOOK):
        figure.savefig(content, format=format_name, dpi=320 if figure.get_figwidth() < NARROW else 160)
    return content.getvalue()


def _rows(archive: RowArchive, scope: Scope, ids: list[str]) -> list[Row]:
    if ids and scope != Scope():
        raise UserError("--rows names the rows itself, so it takes no dataset, --sweep, --all or filter.")
    if ids:
        rows = [find_row(archive, name) for name in ids]
    else:
        rows = [row for section in scope.sections(archive) for row in section.rows]
    # A sweep may show one configuration in several tables.
    return [same[0] for same in grouped(rows, lambda row: row.id).values()]
