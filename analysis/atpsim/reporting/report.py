"""`atpsim report`: one HTML page that needs no other file, no script and no network."""

import base64
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from atpsim.campaign.loader import Stored
from atpsim.campaign.outcomes import Entry
from atpsim.campaign.snapshots import flatten_snapshot
from atpsim.errors import PartlyShownWarning
from atpsim.output.formats import printable, to_cells
from atpsim.output.staging import staged
from atpsim.reporting import summaries
from atpsim.reporting.labels import label_value
from atpsim.reporting.layout import Choices, lay_out
from atpsim.reporting.plot import draw_means
from atpsim.reporting.selection import choose_measure
from atpsim.reporting.style import figure_style, render, thin_out
from atpsim.reporting.topology import draw_topology
from atpsim.reporting.traces import draw_traces, find_traces
from atpsim.resolve.points import show_value
from atpsim.results.columns import PORT_DROPS
from atpsim.scenario import schema
from atpsim.scenario.schema import list_keys

TEMPLATE = Path(__file__).with_name("report.html.j2")
MAX_ROWS = 500
MAX_EXPLAINED_RUNS = 12
MAX_LISTED_VALUES = 20


@dataclass(frozen=True)
class _Table:
    header: list[str]
    rows: list[tuple[str, ...]]
    left_out: int

    @classmethod
    def of(cls, table: pd.DataFrame) -> "_Table | None":
        if table.empty:
            return None
        header, *rows = zip(*to_cells(table.head(MAX_ROWS)), strict=True)
        return cls(list(header), rows, len(table) - len(rows))


def write_report(stored: Stored, page: Path) -> None:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["printable"] = printable
    with figure_style(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        values = _describe_campaign(stored) | _describe_results(replace(stored, title=""))
    notes = [str(warning.message) for warning in caught if warning.category is PartlyShownWarning]
    text = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(values, notes=notes)
    with staged(page.parent) as stage:
        (stage / page.name).write_text(text, encoding="utf-8")


def _embed(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()


def _describe_campaign(stored: Stored) -> dict[str, object]:
    records = stored.records
    largest = max(range(len(records)), key=lambda index: len(records[index]["network"]["links"]))
    network = records[largest]["network"]
    is_alike = all(record["network"] == network for record in records)
    simulators = {record["simulator"]["build"]: record["simulator"] for record in records}
    routes = [
        {"flow": flow, "route": " > ".join(nodes)} for flow, nodes in network["routes"].items()
    ]
    failed = [
        {"run": entry.label, **failure}
        for entry in stored.entries
        if (failure := entry.results.get("failure"))
    ]
    return {
        "title": stored.title or "atpsim report",
        "points": len({record["point"] for record in records}),
        "runs": len(records),
        "failed": len(failed),
        "failures": _Table.of(pd.DataFrame(failed)),
        "topology": _embed(draw_topology(network)),
        "topology_of": "" if is_alike else stored.entries[largest].label,
        "routes": _Table.of(pd.DataFrame(routes)),
        "simulators": _Table.of(pd.DataFrame(simulators.values())),
    } | _describe_settings(stored)


def _describe_settings(stored: Stored) -> dict[str, object]:
    swept = []
    for key in stored.keys:
        values = list(dict.fromkeys(label_value(entry.swept[key]) for entry in stored.entries))
        more = f", … ({len(values):,} values)" if len(values) > MAX_LISTED_VALUES else ""
        swept.append({"key": key, "value": ", ".join(values[:MAX_LISTED_VALUES]) + more})
    defaults = {key: show_value(field.default) for key, field in list_keys(schema.Scenario).items()}
    changed: list[dict[str, str]] = []
    unchanged: list[dict[str, str]] = []
    for key, value in flatten_snapshot(stored.records[0]["scenario"]).items():
        if key not in (*stored.keys, "title", "runs") and value != "":
            row = {"key": key, "value": label_value(value)}
            (unchanged if defaults.get(key) == value else changed).append(row)
    return {
        "swept": _Table.of(pd.DataFrame(swept)),
        "changed": _Table.of(pd.DataFrame(changed)),
        "unchanged": _Table.of(pd.DataFrame(unchanged)),
    }


def _describe_results(stored: Stored) -> dict[str, object]:
    rows = stored.table
    if rows.empty:
        return {"summary": None}
    measure = choose_measure(rows)
    columns = [
        measure,
        *(name for name in ("retransmissions", "cells_dropped") if rows[name].any()),
    ]
    key = summaries.find_protocol_key(stored)
    differences = summaries.compare(stored, [measure], key, rows[key].iloc[-1]) if key else None
    first_runs: dict[str, Entry] = {}
    for record, entry in zip(stored.records, stored.entries, strict=True):
        if record["flows"]:
            first_runs.setdefault(record["point"], entry)
    explained = list(first_runs.values())
    has_values = rows[measure].notna().any()
    return {
        "summary": _Table.of(
            summaries.join_intervals(summaries.summarize_campaign(stored, columns))
        ),
        "plot": _embed(draw_means(stored, lay_out(stored, Choices()))) if has_values else None,
        "traces": _embed(draw_traces(stored)) if find_traces(stored) else None,
        "differences": None
        if differences is None
        else _Table.of(summaries.join_intervals(differences)),
        "explained": [explained[index] for index in thin_out(len(explained), MAX_EXPLAINED_RUNS)],
        "drops": _Table.of(_summarize_drops(stored)),
    }


def _summarize_drops(stored: Stored) -> pd.DataFrame:
    """The mean cells in a run, for each port that dropped any."""
    table = stored.ports
    reasons = [name for name in PORT_DROPS if table[name].any()]
    groups = table.groupby([*stored.keys, "switch", "towards", "link"], sort=False, dropna=False)
    means = (
        groups[["utilization", "peak_occupancy", "cells_dropped", *reasons]].mean().reset_index()
    )
    means = means[means["cells_dropped"] > 0].drop(columns="link")
    return means.rename(columns=lambda name: name.removeprefix("dropped_"))
