"""The dev and test scores against a swept setting."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from ...config.settings import Value, shown
from ...core.errors import UserError
from ...core.lists import distinct, grouped
from ...store.plans import TableStyle
from ..layout.grid import Grid
from ..layout.names import setting_title
from .chart import Chart, LineStyle

_MOST_TICKS = 10
_LOG_SCALE_RATIO = 20


def draw_setting(chart: Chart, setting: str | None = None) -> str:
    rows = [replace(row, label=None) for row in chart.grid.candidates]
    setting = setting or _swept(Grid(rows))
    grid = Grid(rows, TableStyle(across=setting, best=chart.grid.layout.best))
    chart.drawn.extend(grid.rows)
    values = distinct(value for row in rows for value in row.stated([setting]).values())
    if not values:
        raise UserError(f"None of these rows uses {setting}.")
    numeric = not isinstance(values[0], str | bool)
    places = {value: float(value) if numeric else place for place, value in enumerate(values)}

    lines = grouped(
        grid.rows, grid.name if grid.layout.best else partial(grid.description, spell=chart.spell)
    )
    styles = chart.legend([name or "Mean and deviation" for name in lines])
    panels = chart.panels(len(chart.grid.splits))
    for axes, split in zip(panels, chart.grid.splits, strict=True):
        for number, (alike, style) in enumerate(zip(lines.values(), styles, strict=True)):
            place_of = {row: places[value] for row in alike for value in row.stated([setting]).values()}
            for row in alike:
                if row not in place_of and (level := row.summary(split, chart.metric).mean) is not None:
                    axes.axhline(level, color=style["color"], linestyle=style["linestyle"])
            if not place_of:
                continue
            line = sorted(place_of, key=place_of.__getitem__)
            # Categories are not joined by a line, and their points are set side by side.
            shift = 0 if numeric else 0.5 * ((number + 0.5) / len(lines) - 0.5)
            x = [place_of[row] + shift for row in line]
            scores = [row.summary(split, chart.metric) for row in line]
            means, spreads = np.array([(score.mean, score.std) for score in scores], float).T
            look: LineStyle = style | ({} if numeric else {"linestyle": ""})
            axes.errorbar(x, means, spreads, capsize=3, **look)
            for row, place, mean in zip(line, x, means, strict=True):
                if not row.complete:
                    axes.annotate(f"  seeds: {row.seed_count}", (place, mean), size=7, color=style["color"])
        xlabel = "" if chart.is_narrow and axes is not panels[-1] else setting_title(setting)
        axes.set(xlabel=xlabel, ylabel=f"{split.capitalize()} {chart.metric_title}")
        _mark_values(axes, places, numeric, chart.is_narrow)
    notes = {
        "Each point has its best other settings on dev": grid.layout.best,
        f"A level line without points is a model that does not use {setting}": any(
            row.values[setting] is None for row in grid.rows
        ),
    }
    return ". ".join(note for note, applies in notes.items() if applies)


def _swept(grid: Grid) -> str:
    models = distinct(row.name for row in grid.candidates)
    swept = [name for name in grid.settings if name != "revision"] or (["model"] if models[1:] else [])
    if not swept:
        raise UserError("No setting varies in these rows. Try --all, or: treelstm plot curves")
    if swept[1:]:
        raise UserError(f"These settings vary: {', '.join(swept)}. Name one, as in: treelstm plot {swept[0]}")
    return swept[0]


def _mark_values(axes: Axes, places: dict[Value, float], numeric: bool, narrow: bool) -> None:
    low, high = min(places.values()), max(places.values())
    if numeric and low > 0 and high >= _LOG_SCALE_RATIO * low:
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.xaxis.set_major_formatter("{x:g}")
    labels = [shown(value) for value in places]
    if not numeric:
        slant = {"rotation": 30, "ha": "right"} if len("".join(labels)) > 30 else {}
        axes.set_xticks(list(places.values()), labels, minor=False, **slant)
        axes.set_xlim(low - 0.5, high + 0.5)
    elif len(places) <= _MOST_TICKS and max(map(len, labels)) <= 6:
        # In a column, the labels of close values such as 0.1, 0.15 and 0.2 would run together.
        axes.set_xticks(list(places.values()), labels, rotation=45 if narrow and len(places) > 5 else 0)
