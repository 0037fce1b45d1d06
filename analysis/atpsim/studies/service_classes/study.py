"""Runs the study, and writes its table, pictures and page."""

import warnings
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from atpsim.errors import IdleKeyWarning, RunError
from atpsim.reporting.plotting import COLORS, new_figure
from atpsim.results.statistics import summarize_each
from atpsim.studies.paper import Paper

LINE_RATE = "149.76 Mb/s"
PEAK_RATES = {"ubr": LINE_RATE, "cbr": "50 Mb/s", "vbr": LINE_RATE, "abr": LINE_RATE}
# Admission control has room for no more than four VBR sources beside a 50 Mb/s contract.
CROSS_SOURCES = {"ubr": [1, 2, 4, 6, 8, 10], "vbr": [1, 2, 3, 4]}
CASE = ["cross_service", "protocol", "service", "cross_sources"]
MEASURES = {
    "goodput_mbps": "ATP's goodput (Mb/s)",
    "cell_delay_ms": "ATP's mean cell delay (ms)",
    "frame_loss_percent": "ATP's frames lost (%)",
    "cross_goodput_mbps": "Cross traffic's goodput (Mb/s)",
}


def reproduce(paper: Paper, folder: Path) -> None:
    runs = pd.concat(simulate(paper, *case) for case in product(CROSS_SOURCES, PEAK_RATES))
    summary = summarize_each(runs, CASE, MEASURES)
    figures = {
        f"against-{service}": _plot(summary[summary["cross_service"] == service], service)
        for service in CROSS_SOURCES
    }
    paper.publish(folder, {"classes": summary}, figures)


def simulate(paper: Paper, cross_service: str, service: str) -> pd.DataFrame:
    """A row for each protocol, load and run."""
    case = {
        "flows.transfer.service": service,
        "flows.transfer.pcr": PEAK_RATES[service],
        "flows.cross.service": cross_service,
        "flows.cross.count": CROSS_SOURCES[cross_service],
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", IdleKeyWarning)  # VBR's keys, in the other classes
        table = paper.run_scenario("cross-traffic", case).table
    if (table["status"] == "rejected").any():
        raise RunError("cross-traffic.toml: a flow was rejected")
    same_run = ["flows.transfer.protocol", "flows.cross.count", "run"]
    is_transfer = table["flow"] == "transfer"
    cross = table[~is_transfer].groupby(same_run).agg(cross_goodput_mbps=("goodput_mbps", "sum"))
    transfers = table[is_transfer].join(cross, on=same_run)
    return transfers.assign(
        cross_service=cross_service,
        service=service,
        cross_sources=transfers["flows.cross.count"],
        frame_loss_percent=transfers["frame_loss_ratio"] * 100,
    )


def _plot(summary: pd.DataFrame, cross_service: str) -> Figure:
    title = f"ATP against {cross_service.upper()} cross traffic: means and 95% intervals"
    figure = new_figure(title, height=10)
    protocols = summary["protocol"].unique()
    grid = figure.subplots(len(MEASURES), len(protocols), sharex=True, sharey="row")
    for row, (measure, label) in zip(grid, MEASURES.items(), strict=True):
        for axes, protocol in zip(row, protocols, strict=True):
            for service, color, marker in zip(PEAK_RATES, COLORS, "os^x", strict=False):
                line = summary[(summary["protocol"] == protocol) & (summary["service"] == service)]
                axes.errorbar(
                    line["cross_sources"],
                    line[measure],
                    line[f"{measure}_ci95"],
                    color=color,
                    marker=marker,
                    mfc="none",
                    label=f"ATP on {service.upper()}",
                )
        row[0].set_ylabel(label)
        row[0].set_ylim(bottom=0)
    for top, bottom, protocol in zip(grid[0], grid[-1], protocols, strict=True):
        top.set_title(protocol)
        bottom.set(xlabel="Cross sources", xticks=CROSS_SOURCES[cross_service])
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
