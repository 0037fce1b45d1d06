"""Runs the study, and writes its tables, picture and page."""

from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from atpsim.reporting.plotting import COLORS, new_figure
from atpsim.results.statistics import jain_index, summarize_each
from atpsim.studies.discard.claims import CASE, GOYAL, ROMANOW, SMALLEST_DIFFERENCE, judge_claims
from atpsim.studies.paper import Keys, Paper
from atpsim.wire import count_cells

MEASURES = ("efficiency", "fairness", "wasted", "timeouts")
POLICIES = {
    "tail": "tail drop",
    "ppd": "PPD",
    "epd": "EPD",
    "selective": "Selective Drop",
    "fba": "FBA",
}
BUFFERS = (1000, 3000)
WINDOW_CELLS = 128 * count_cells(560)
SWEPT = {
    "flow.count": "sources",
    "flow.mtu": "mtu",
    "switch.buffer": "buffer",
    "switch.discard": "policy",
}


def reproduce(paper: Paper, folder: Path) -> None:
    runs = pd.concat(
        [measure_1995(paper), measure_1997(paper), measure_others(paper)], ignore_index=True
    )
    tables = {
        "policies": summarize_each(runs, [*CASE, "policy"], MEASURES),
        "claims": judge_claims(runs),
        "windows": _find_buffer_needed(paper),
    }
    figures = {"policies": _plot(tables["policies"])}
    paper.publish(folder, tables, figures, names=POLICIES, smallest=SMALLEST_DIFFERENCE)


def measure_1995(paper: Paper, buffers: Sequence[int] = BUFFERS) -> pd.DataFrame:
    cases = ({"switch.buffer": [cells], "switch.threshold": cells // 2} for cells in buffers)
    runs = pd.concat(_simulate(paper, "romanow-floyd", keys) for keys in cases)
    return runs.assign(stack=ROMANOW)


def measure_1997(
    paper: Paper, buffers: Sequence[int] = BUFFERS, policies: Iterable[str] = POLICIES
) -> pd.DataFrame:
    cases = (
        {
            "switch.buffer": [cells],
            "switch.discard": [policy],
            "switch.threshold": cells - 200 if policy == "epd" else cells * 9 // 10,
        }
        for cells, policy in product(buffers, policies)
    )
    return pd.concat(_simulate(paper, "goyal", keys) for keys in cases).assign(stack=GOYAL)


def measure_others(paper: Paper) -> pd.DataFrame:
    return _simulate(paper, "large-frames", {}).rename(columns={"flow.protocol": "stack"})


def _simulate(paper: Paper, scenario: str, keys: Keys) -> pd.DataFrame:
    """A row for each point and run, with the flows' totals and the receiver's port."""
    outcome = paper.run_scenario(scenario, keys)
    flows = outcome.table
    run = list(flows.columns[: list(flows.columns).index("run") + 1])
    # Not from each flow's goodput, whose time starts only once its open has got through.
    totals = flows.groupby(run, sort=False, as_index=False).agg(
        delivered=("bytes_delivered", "sum"),
        seconds=("seconds", "max"),
        fairness=("bytes_delivered", jain_index),
        timeouts=("timeouts", "sum"),
        ceiling=("ceiling_mbps", "max"),
    )
    totals["efficiency"] = totals["delivered"] * 8e-6 / totals["seconds"] / totals["ceiling"]
    both = totals.merge(outcome.ports.query("towards == 'receiver'"), on=run)
    return both.assign(wasted=both["cells_wasted"] / both["cells_sent"]).rename(columns=SWEPT)


def _find_buffer_needed(paper: Paper) -> pd.DataFrame:
    tables = []
    for sources in (5, 15):
        windows = sources * WINDOW_CELLS
        buffers = [windows * percent // 100 for percent in (50, 90, 99, 100)]
        table = _simulate(paper, "windows", {"flow.count": sources, "switch.buffer": buffers})
        tables.append(table.assign(sources=sources, windows=windows))
    return pd.concat(tables).query("run == 1")[
        ["sources", "windows", "buffer", "peak_occupancy", "cells_dropped"]
    ]


def _plot(summary: pd.DataFrame) -> Figure:
    stacks = summary.groupby("stack", sort=False)
    figure = new_figure("Discard policies: means and 95% intervals", height=12)
    grid = figure.subplots(stacks.ngroups, 2, sharey=True)
    width = 0.8 / len(POLICIES)
    for row, (stack, rows) in zip(grid, stacks, strict=True):
        for axes, measure in zip(row, ("efficiency", "fairness"), strict=True):
            for index, (policy, cases) in enumerate(rows.groupby("policy", sort=False)):
                shift = (index - (rows["policy"].nunique() - 1) / 2) * width
                axes.bar(
                    [place + shift for place in range(len(cases))],
                    cases[measure],
                    width,
                    yerr=cases[f"{measure}_ci95"],
                    error_kw={"linewidth": 0.8},
                    color=COLORS[index],
                    label=POLICIES[str(policy)],
                )
            labels = [
                f"{case.sources} sources\nMTU {case.mtu}\n{case.buffer:,} cells"
                for case in cases.itertuples()
            ]
            axes.set_xticks(range(len(labels)), labels, fontsize="small")
            axes.set(title=f"{stack}: {measure}", ylim=(0, 1.05), axisbelow=True)
    figure.legend(*grid[-1][0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure
