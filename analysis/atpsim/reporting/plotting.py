"""The look that all figures share."""

from itertools import cycle
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLORS = ("#009E73", "#D55E00", "#0072B2", "#CC79A7", "#E69F00", "#56B4E9")
BLACK = "#000000"


def new_figure(title: str, height: float) -> Figure:
    figure = Figure(figsize=(9, height), layout="constrained")
    figure.suptitle(title)
    return figure


def save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110, metadata={"Software": None})


def plot_lines(axes: Axes, table: pd.DataFrame, x: str, y: str, by: str, marker: str = "o") -> None:
    """A line for each value of a column, with a legend."""
    for color, (name, rows) in zip(cycle(COLORS), table.groupby(by, sort=False)):
        values = rows[y].astype(float)
        axes.plot(rows[x], values, color=color, marker=marker, ms=3, lw=1.2, label=str(name))
    axes.legend(fontsize="small")
