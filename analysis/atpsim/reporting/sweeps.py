"""The figure of a sweep: lines, bars or a heat map."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from atpsim.errors import PartlyShownWarning
from atpsim.reporting import style
from atpsim.reporting.labels import label_setting, label_value, wrap
from atpsim.reporting.layout import Layout
from atpsim.reporting.scales import Scale

MAX_PANELS = 12
MAX_ERROR_BARS = 25  # on a line; with more points, its intervals are a band
MAX_LABELLED_CELLS = 12  # along each side of a heat map
BAR_GROUP = 0.7  # of the room for one
CEILING: dict[str, Any] = {"linestyle": "--", "linewidth": 1.0, "alpha": 0.7}


def draw_sweep(
    layout: Layout, title: str, note: str, measured: Mapping[str, pd.DataFrame]
) -> Figure:
    means = layout.means
    panels = _split_panels(layout)
    across = Scale(
        layout.x, [*means[layout.x], *(x for rows in measured.values() for x in rows[layout.x])]
    )
    series = Scale(layout.by, means[layout.by]) if layout.by else None
    width = 0 if across.is_numeric else min(len(across.values), 64) * 0.16 + 2
    figure, grid = style.make_panels(title, len(panels), width)
    for axes, name in zip(grid, panels, strict=True):
        axes.set_title(wrap(name, 40), fontsize="medium")
    if layout.is_heat_map:
        assert series
        _draw_heat_maps(
            figure, dict(zip(grid, panels.values(), strict=True)), layout, across, series
        )
    else:
        _draw_series(
            figure, dict(zip(grid, panels.values(), strict=True)), layout, across, series, measured
        )
    figure.supxlabel(note, fontsize="small", color="0.35")
    return figure


def _split_panels(layout: Layout) -> dict[str, pd.DataFrame]:
    if not layout.panels:
        return {"": layout.means}
    groups = list(layout.means.groupby(layout.panels, sort=False, dropna=False))
    if len(groups) > MAX_PANELS:
        message = f"the figure shows {MAX_PANELS} of {len(groups)} panels; choose with --where"
        warnings.warn(message, PartlyShownWarning, stacklevel=2)
    shown = [groups[index] for index in style.thin_out(len(groups), MAX_PANELS)]
    return {", ".join(map(label_setting, layout.panels, values)): rows for values, rows in shown}


def _draw_series(
    figure: Figure,
    panels: Mapping[Axes, pd.DataFrame],
    layout: Layout,
    across: Scale,
    series: Scale | None,
    measured: Mapping[str, pd.DataFrame],
) -> None:
    names = series.names if series else ["simulated"]
    colors = style.choose_colors(len(names))
    handles: dict[int, Artist] = {}
    extras: dict[str, Artist] = {}
    for axes, means in panels.items():
        ranks = series.rank(means[layout.by]) if series else [0] * len(means)
        for rank, rows in means.assign(place=across.place(means[layout.x])).groupby(
            np.array(ranks)
        ):
            index, rows = int(str(rank)), rows.sort_values("place")
            if across.is_numeric:
                handles[index] = _draw_line(axes, rows, colors[index], index, len(names))
            else:
                handles[index] = _draw_bars(axes, rows, colors[index], index, len(names))
        for (name, points), marker in zip(
            measured.items(), style.MARKERS * len(measured), strict=False
        ):
            rows = points
            for key in layout.panels:
                rows = rows[rows[key].isna() | (rows[key] == means[key].iloc[0])]
            # In its line's colour, where the file says which that is.
            known = dict(zip(series.values, colors, strict=True)) if series else {}
            own = [known.get(value, "k") for value in rows.get(layout.by, [None] * len(rows))]
            places = across.place(rows[layout.x])
            if not across.is_numeric:
                shifts = {
                    color: _shift_bar(index, len(names)) for index, color in enumerate(colors)
                }
                places = [
                    place + shifts.get(color, 0) for place, color in zip(places, own, strict=True)
                ]
            axes.scatter(
                places, rows[layout.y], 50, own or "k", marker=marker, edgecolors="k", zorder=3
            )
            extras[f"measured: {name}"] = Line2D([], [], color="k", marker=marker, linestyle="")
        across.mark(axes)
        style.tidy(axes)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        if (cell := axes.get_subplotspec()) and cell.is_first_col():
            axes.set_ylabel(wrap(layout.y_label, 32))
    top = max(axes.dataLim.y1 for axes in panels)
    next(iter(panels)).set_ylim(0, top * 1.06 if 0 < top < np.inf else 1)
    if layout.means["ceiling"].notna().any():
        extras["ceiling"] = Line2D([], [], color="0.3", **CEILING)
    lines = [(handles[index], names[index]) for index in sorted(handles) if series or measured]
    style.add_legend(
        figure, lines, [(art, name) for name, art in extras.items()], series.label if series else ""
    )


def _draw_line(axes: Axes, rows: pd.DataFrame, color: str, index: int, count: int) -> Artist:
    places, mean, interval = rows["place"], rows["mean"], rows["ci95"]
    is_sparse = len(rows) <= MAX_ERROR_BARS
    marker = style.MARKERS[index] if count <= len(style.MARKERS) else "."
    axes.plot(
        places, rows["ceiling"], color=color, marker="_" if len(rows) == 1 else "", ms=20, **CEILING
    )
    if is_sparse:
        axes.errorbar(places, mean, interval, fmt="none", color=color, capsize=3, linewidth=1)
    else:
        axes.fill_between(places, mean - interval, mean + interval, color=color, alpha=0.2, lw=0)
    # Open markers let lines that coincide show through each other.
    return axes.plot(places, mean, color=color, marker=marker if is_sparse else "", mfc="none")[0]


def _shift_bar(index: int, count: int) -> float:
    return (index - (count - 1) / 2) * BAR_GROUP / count


def _draw_bars(axes: Axes, rows: pd.DataFrame, color: str, index: int, count: int) -> Artist:
    width = BAR_GROUP / count
    middles = rows["place"] + _shift_bar(index, count)
    bars = axes.bar(middles, rows["mean"], width, color=color)
    axes.errorbar(
        middles, rows["mean"], rows["ci95"], fmt="none", color="k", capsize=2, linewidth=1
    )
    axes.hlines(rows["ceiling"], middles - width / 2, middles + width / 2, color="0.3", **CEILING)
    return bars.patches[0]


def _draw_heat_maps(
    figure: Figure, panels: Mapping[Axes, pd.DataFrame], layout: Layout, across: Scale, up: Scale
) -> None:
    low, high = layout.means["mean"].min(), layout.means["mean"].max()
    for axes, means in panels.items():
        cells = np.full((len(up.values), len(across.values)), np.nan)
        cells[up.rank(means[layout.by]), across.rank(means[layout.x])] = means["mean"]
        image = axes.imshow(
            cells,
            "viridis",
            aspect="auto",
            origin="lower",
            vmin=low,
            vmax=high,
            interpolation="none",
        )
        if max(cells.shape) * len(panels) ** 0.5 <= MAX_LABELLED_CELLS:
            for row, column in np.argwhere(~np.isnan(cells)):
                value = cells[row, column]
                color = "k" if value > (low + high) / 2 else "w"
                text = label_value(float(f"{value:.3g}"))
                axes.text(column, row, text, ha="center", va="center", color=color, size="x-small")
        across.mark_names(axes, MAX_LABELLED_CELLS)
        axes.set_xlabel(wrap(across.label, 40))
        ranks = style.thin_out(len(up.values), MAX_LABELLED_CELLS)
        axes.set_yticks(ranks, [wrap(up.names[rank], 24) for rank in ranks])
        if (cell := axes.get_subplotspec()) and cell.is_first_col():
            axes.set_ylabel(wrap(up.label, 32))
    figure.colorbar(image, ax=list(panels), label=wrap(layout.y_label, 40))
