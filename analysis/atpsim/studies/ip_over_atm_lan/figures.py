"""The study's pictures."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from atpsim.reporting.plotting import BLACK, new_figure, plot_lines
from atpsim.studies.ip_over_atm_lan.verdicts import PEAKS

NAMES = {"udp": "UDP", "tcp": "TCP", "atp": "ATP", "aal5": "raw API", "no checksum": "UDP, no sums"}


def draw(tables: Mapping[str, pd.DataFrame]) -> dict[str, Figure]:
    return {
        "efficiency": _plot_efficiency(tables["efficiency"], tables["cells"]),
        "throughput": _plot_throughput(tables["throughput"]),
        "delay": _plot_delay(tables["delay"]),
        "sawtooth": _plot_sawtooth(tables["sawtooth"]),
    }


def _plot_efficiency(formula: pd.DataFrame, simulated: pd.DataFrame) -> Figure:
    figure = new_figure("The part of the cells' bytes that each layer carries (derived)", 3.8)
    axes = figure.subplots()
    label = "AAL5 and UDP, simulated"
    axes.plot(simulated["message"], simulated["percent"], "x", color=BLACK, zorder=3, label=label)
    plot_lines(axes, formula, "bytes", "percent", "layer", marker="")
    axes.set(xlabel="Payload (bytes)", ylabel="Efficiency (%)", ylim=(0, 100))
    return figure


def _plot_throughput(table: pd.DataFrame) -> Figure:
    figure = new_figure("Throughput; the dashed lines are the published peaks", 4)
    named = table.assign(name=table["protocol"].map(NAMES)).dropna(subset="name")
    machines = named.groupby("case", sort=False)
    for axes, (machine, rows) in zip(figure.subplots(1, 3, sharey=True), machines, strict=True):
        plot_lines(axes, rows, "message", "goodput_mbps", "name")
        for (case, _), peak in PEAKS.items():
            if case == machine:
                axes.axhline(peak, color=BLACK, ls="--", lw=0.8)
        axes.set(xlabel="Write (bytes)", ylabel="Goodput (Mb/s)", xscale="log", title=machine)
        axes.label_outer()
    return figure


def _plot_delay(table: pd.DataFrame) -> Figure:
    figure = new_figure("Delay, as half the round trip (predicted)", 3.6)
    halves = table.assign(delay=table["rtt_ms"] / 2).groupby("protocol", sort=False)
    for axes, (protocol, rows) in zip(figure.subplots(1, 2, sharey=True), halves, strict=True):
        if protocol == "tcp":
            axes.axhspan(0.5, 4, color=BLACK, alpha=0.08, lw=0, label="published range")
        plot_lines(axes, rows, "message", "delay", "case")
        axes.set(xlabel="Message (bytes)", ylabel="Delay (ms)", xscale="log", yscale="log")
        axes.set_title(NAMES[str(protocol)])
        axes.label_outer()
    return figure


def _plot_sawtooth(table: pd.DataFrame) -> Figure:
    figure = new_figure("UDP's sawtooth (built in)", 3.6)
    axes = figure.subplots()
    plot_lines(axes, table, "message", "goodput_mbps", "case")
    axes.set(xlabel="Write (bytes)", ylabel="Goodput (Mb/s)", xticks=range(0, 4609, 512))
    return figure
