"""Runs the whole study, and writes its tables, pictures and page."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from atpsim.output.formats import to_csv
from atpsim.output.pages import write_page
from atpsim.reporting.plotting import save
from atpsim.scenario.profiles import BUILT_IN, read_profile
from atpsim.studies.atp_report import figures, tables, timeouts, verdicts
from atpsim.studies.claims import write_claims


def reproduce(folder: Path, jobs: int | None) -> None:
    simulator = tables.Simulator(jobs)
    table2 = tables.compare_table2(simulator)
    atp = table2[table2["protocol"] == "atp-1999"]
    windows = _trace_windows(simulator)
    under_loss = timeouts.summarize_runs(simulator.run("timeouts"), atp)
    results = {
        "table1": tables.compare_table1(simulator),
        "table2": table2,
        "table3": tables.compare_table3(simulator),
        "fig4": table2.filter(regex="protocol|bytes|mbps|kind"),
        "fig5": pd.concat(trace.assign(card_interval=name) for name, trace in windows.items()),
        "timeouts": under_loss,
    }
    for name, table in results.items():
        (folder / f"{name}.csv").write_text(to_csv(table), encoding="utf-8")

    verdict = timeouts.judge_loss_rates(under_loss)
    save(figures.plot_throughput(table2), folder / "fig4.png")
    save(figures.plot_windows(windows), folder / "fig5.png")
    save(figures.plot_timeouts(under_loss, atp), folder / "timeouts.png")
    write_page(
        Path(__file__).with_name("page.md.j2"),
        folder / "README.md",
        **results,
        windows=windows,
        verdict=verdict,
        claims=write_claims(verdicts.judge(results, verdict), folder),
        profile=read_profile(BUILT_IN / "pc-1999.toml"),
    )


def _trace_windows(simulator: tables.Simulator) -> dict[str, pd.DataFrame]:
    with TemporaryDirectory() as out:
        intervals = simulator.run("fig5", out=out, trace="window")["flow.atp.card_interval"]
        return {
            interval: pd.read_csv(Path(out) / f"point{point}-run1-window.csv")
            .drop(columns="flow")
            .round({"seconds": 6, "window_packets": 3})
            for point, interval in enumerate(intervals, start=1)
        }
