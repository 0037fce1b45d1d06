"""The study's pictures."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from atpsim.reporting.plotting import BLACK, COLORS, new_figure
from atpsim.studies.atp_report.tables import MIB

CURVES = {"aal5": "native ATM", "atp-1999": "ATP", "tcp": "TCP/IP"}
CARD_INTERVALS = {
    "each-ack": "deciding on each ACK, as the report reads",
    "two-round-trips": "deciding once in two round trips, as Jain proposed",
}
ZOOM_SECONDS = 0.25


def plot_throughput(table2: pd.DataFrame) -> Figure:
    figure = new_figure("Fig. 4: throughput at MTU 9180, simulated and published", height=3.9)
    axes = figure.subplots()
    for (protocol, name), color, marker in zip(CURVES.items(), COLORS, "so^", strict=False):
        rows = table2[table2["protocol"] == protocol]
        sizes = rows["bytes"] / MIB
        kind = rows["kind"].mode()[0]
        known = rows["simulated_mbps"].where(rows["kind"] == kind)
        axes.plot(sizes, known, color=color, label=f"{name}, simulated ({kind})")
        if known.isna().any():
            label = f"{name}, simulated (predicted)"
            axes.plot(sizes, rows["simulated_mbps"], ":", color=color, label=label)
        _plot_published(axes, rows, color, marker, f"{name}, published")
    _label_sizes(axes, table2)
    axes.set(ylabel="Throughput (Mb/s)")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def plot_windows(traces: Mapping[str, pd.DataFrame]) -> Figure:
    figure = new_figure("Fig. 5: ATP's window over 80 MiB (predicted)", height=5.2)
    rows = figure.subfigures(len(traces), squeeze=False)[:, 0]
    top = max(trace["window_packets"].max() for trace in traces.values()) * 1.05
    for row, (interval, trace), color in zip(rows, traces.items(), COLORS[1:], strict=False):
        row.suptitle(f"CARD {CARD_INTERVALS[interval]}", fontsize="medium")
        whole, start = row.subplots(1, 2, sharey=True, width_ratios=(2, 1))
        for axes, width in ((whole, 0.4), (start, 0.8)):
            axes.step(trace["seconds"], trace["window_packets"], color, where="post", lw=width)
        whole.set(xlabel="Time (s)", ylabel="Window (packets)", ylim=(0, top))
        start.set(xlabel="The start (s)", xlim=(0, ZOOM_SECONDS))
    return figure


def plot_timeouts(summary: pd.DataFrame, atp: pd.DataFrame) -> Figure:
    figure = new_figure("ATP under random cell loss (predicted), and the published range", 5.4)
    rates = summary.groupby("cell_loss")
    grid = figure.subplots((rates.ngroups + 1) // 2, 2, sharex=True, sharey=True, squeeze=False)
    for axes, (rate, rows) in zip(grid.flat, rates, strict=False):
        sizes = rows["bytes"] / MIB
        color = COLORS[1]
        band = "10th to 90th percentile"
        axes.fill_between(
            sizes, rows["p10_mbps"], rows["p90_mbps"], color=color, alpha=0.2, lw=0, label=band
        )
        axes.plot(sizes, rows["mean_mbps"], color=color, label="mean")
        _plot_published(axes, atp, BLACK, "o", "published")
        _label_sizes(axes, atp)
        axes.set(ylabel="Throughput (Mb/s)")
        axes.set_title(f"Cell loss {rate:.0e}".replace("e-0", "e-"), fontsize="medium")
        axes.label_outer()
    grid[0, 0].legend(loc="lower center")
    return figure


def _plot_published(axes: Axes, rows: pd.DataFrame, color: str, marker: str, label: str) -> None:
    sizes, low, high = rows["bytes"] / MIB, rows["published_low_mbps"], rows["published_high_mbps"]
    axes.vlines(sizes, low, high, color=color, lw=1)
    axes.plot([*sizes, *sizes], [*low, *high], marker, color=color, mfc="white", ms=5, label=label)


def _label_sizes(axes: Axes, table: pd.DataFrame) -> None:
    sizes = sorted(set(table["bytes"] // MIB))
    axes.set_xscale("log")
    axes.set_xticks(sizes, [str(size) for size in sizes], fontsize="small")
    axes.minorticks_off()
    axes.set_xlabel("Transfer size (MiB)")
