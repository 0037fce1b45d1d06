"""Runs the whole study, and writes its tables, pictures and page."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from atpsim.studies.atp_report import figures, tables, timeouts, verdicts
from atpsim.studies.paper import Paper


def reproduce(paper: Paper, folder: Path) -> None:
    table2 = tables.compare_table2(paper)
    atp = table2[table2["protocol"] == "atp-1999"]
    windows = _trace_windows(paper)
    under_loss = timeouts.summarize_runs(tables.simulate(paper, "timeouts"), atp)
    results = {
        "table1": tables.compare_table1(paper),
        "table2": table2,
        "table3": tables.compare_table3(paper),
        "fig4": table2.filter(regex="protocol|bytes|mbps|kind"),
        "fig5": pd.concat(trace.assign(card_interval=name) for name, trace in windows.items()),
        "timeouts": under_loss,
    }
    verdict = timeouts.judge_loss_rates(under_loss)
    pictures = {
        "fig4": figures.plot_throughput(table2),
        "fig5": figures.plot_windows(windows),
        "timeouts": figures.plot_timeouts(under_loss, atp),
    }
    claims = verdicts.judge(results, verdict)
    paper.publish(folder, results, pictures, claims, ["pc-1999"], windows=windows, verdict=verdict)


def _trace_windows(paper: Paper) -> dict[str, pd.DataFrame]:
    with TemporaryDirectory() as out:
        intervals = paper.run("fig5", out=out, trace="window")["card_interval"]
        return {
            interval: pd.read_csv(Path(out) / f"point{point}-run1-window.csv")
            .drop(columns="flow")
            .round({"seconds": 6, "window_packets": 3})
            for point, interval in enumerate(intervals, start=1)
        }
