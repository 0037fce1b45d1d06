"""Runs the study, and writes its tables, picture and page."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from atpsim.api import run_scenario
from atpsim.errors import RunError
from atpsim.installation import SCENARIOS
from atpsim.output.formats import to_csv
from atpsim.output.pages import write_page
from atpsim.reporting.plotting import COLORS, new_figure, save
from atpsim.results.statistics import jain_index, summarize_each
from atpsim.studies.discard.claims import CASE, SMALLEST_DIFFERENCE, judge_claims
from atpsim.wire import bound_mbps, count_cells

MEASURES = ("efficiency", "fairness", "wasted", "timeouts")
POLICIES = {
    "tail": "tail drop",
    "ppd": "PPD",
    "epd": "EPD",
    "selective": "Selective Drop",
    "fba": "FBA",
}
# The SDU of a full packet, and its payload.
PACKETS = {
    "tcp-1997": (560, 512),
    "tcp": (9188, 9140),
    "atp-1999": (9180, 9176),
    "atp": (9180, 9176),
}
WINDOW_CELLS = 128 * count_cells(PACKETS["tcp-1997"][0])
SWEPT = {"flow.count": "sources", "switch.buffer": "buffer", "switch.discard": "policy"}


def reproduce(folder: Path, jobs: int | None, keys: Mapping[str, object] | None = None) -> None:
    """`keys` override those of every scenario."""
    keys = keys or {}
    runs = measure(jobs, keys)
    results = {
        "policies": summarize_each(runs, [*CASE, "policy"], MEASURES),
        "claims": judge_claims(runs),
        "windows": _find_buffer_needed(jobs, keys),
    }
    for name, table in results.items():
        (folder / f"{name}.csv").write_text(to_csv(table), encoding="utf-8")
    save(_plot(results["policies"]), folder / "policies.png")
    write_page(
        Path(__file__).with_name("page.md.j2"),
        folder / "README.md",
        **results,
        names=POLICIES,
        smallest=SMALLEST_DIFFERENCE,
    )


def measure(jobs: int | None, keys: Mapping[str, object]) -> pd.DataFrame:
    """A row for each stack, case, policy and run."""
    small = _simulate("small-frames", jobs, keys).assign(stack="tcp-1997")
    large = _simulate("large-frames", jobs, keys).rename(columns={"flow.protocol": "stack"})
    runs = pd.concat([small, large], ignore_index=True)
    ceilings = {stack: bound_mbps(*packet) for stack, packet in PACKETS.items()}
    runs["efficiency"] = runs["total_mbps"] / runs["stack"].map(ceilings)
    return runs


def _simulate(name: str, jobs: int | None, keys: Mapping[str, object]) -> pd.DataFrame:
    """A row for each point and run, with the flows' totals and the receiver's port."""
    outcome = run_scenario(SCENARIOS / "discard" / f"{name}.toml", set=keys, jobs=jobs)
    outcome.raise_failures()
    flows = outcome.table
    if not flows["intact"].all():
        raise RunError(f"{name}.toml: a flow delivered wrong bytes")
    run = list(flows.columns[: list(flows.columns).index("run") + 1])
    # Not from each flow's goodput, whose time starts only once its open has got through.
    totals = flows.groupby(run, sort=False, as_index=False).agg(
        delivered=("bytes_delivered", "sum"),
        seconds=("seconds", "max"),
        fairness=("bytes_delivered", jain_index),
        timeouts=("timeouts", "sum"),
    )
    totals["total_mbps"] = totals["delivered"] * 8e-6 / totals["seconds"]
    both = totals.merge(outcome.ports.query("towards == 'receiver'"), on=run)
    return both.assign(wasted=both["cells_wasted"] / both["cells_sent"]).rename(columns=SWEPT)


def _find_buffer_needed(jobs: int | None, keys: Mapping[str, object]) -> pd.DataFrame:
    tables = []
    for sources in (5, 15):
        windows = sources * WINDOW_CELLS
        buffers = [windows * percent // 100 for percent in (50, 90, 99, 100)]
        table = _simulate(
            "windows", jobs, {**keys, "runs": 1, "flow.count": sources, "switch.buffer": buffers}
        )
        tables.append(table.assign(sources=sources, windows=windows))
    return pd.concat(tables)[["sources", "windows", "buffer", "peak_occupancy", "cells_dropped"]]


def _plot(summary: pd.DataFrame) -> Figure:
    figure = new_figure("Discard policies: means and 95% intervals", height=9)
    grid = figure.subplots(len(PACKETS), 2, sharex=True, sharey=True)
    width = 0.8 / len(POLICIES)
    for row, stack in zip(grid, PACKETS, strict=True):
        for axes, measure in zip(row, ("efficiency", "fairness"), strict=True):
            for index, (policy, label) in enumerate(POLICIES.items()):
                cases = summary[(summary["stack"] == stack) & (summary["policy"] == policy)]
                axes.bar(
                    [place + (index - 2) * width for place in range(len(cases))],
                    cases[measure],
                    width,
                    yerr=cases[f"{measure}_ci95"],
                    error_kw={"linewidth": 0.8},
                    color=COLORS[index],
                    label=label,
                )
            labels = [
                f"{case.sources} sources\n{case.buffer:,} cells" for case in cases.itertuples()
            ]
            axes.set_xticks(range(len(labels)), labels)
            axes.set(title=f"{stack}: {measure}", ylim=(0, 1.05), axisbelow=True)
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure
