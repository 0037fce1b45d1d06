"""Runs the whole study, and writes its tables, pictures and page."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from atpsim.scenario.units import parse_rate
from atpsim.studies.leverage import figures, verdicts
from atpsim.studies.paper import Keys, Paper

# What the paper's test program reports, but for the variances.
REPORTED = [
    "seconds",
    "bytes_sent",
    "messages_sent",
    "messages_skipped",
    "message_loss_percent",
    "goodput_mbps",
    "sender_cpu_percent",
    "receiver_cpu_percent",
    "spacing_ms",
]
DELAYS = ["message_loss_percent", "delay_ms", "delay_sd_ms", "max_delay_ms"]


def _cbr(flow: str, rate: str) -> Keys:
    return {f"flows.{flow}.service": "cbr", f"flows.{flow}.pcr": rate}


OVER_UDP: Keys = {
    "flow.protocol": "udp",
    "flows.video-a-to-b.rate": "937 kb/s",
    "flows.video-b-to-a.rate": "891 kb/s",
    "flows.video-b-to-a.read_time": "0 s",
}
SHARED: Keys = {"flows.audio.shares": "video"}
CIRCUITS: dict[str, Keys] = {
    "one UBR": SHARED,
    "two UBR": {},
    "one CBR, 2 Mb/s": {**SHARED, **_cbr("video", "2 Mb/s")},
    "two CBR, 1.7 and 0.3 Mb/s": {**_cbr("video", "1.7 Mb/s"), **_cbr("audio", "0.3 Mb/s")},
}


def reproduce(paper: Paper, folder: Path) -> None:
    conference, trace = _hold_conference(paper)
    circuits = paper.run_cases("circuits", CIRCUITS).query("flow in ('audio', 'video')")
    tables = {
        "test1": _report(paper.run("test1"), ["protocol", "message"]),
        "test2": _report(paper.run("test2"), ["protocol", "rate"]),
        "round_trip": _report(paper.run("round-trip"), ["rate", "protocol", "message"]),
        "test4": _report(paper.run("test4"), ["message", "rate"]),
        "conference": conference,
        "circuits": circuits[["case", "flow", *DELAYS]],
    }
    claims = verdicts.judge(tables, trace)
    paper.publish(
        folder, tables, figures.draw(tables, trace.query("run == 1")), claims, ["pentium-133"]
    )


def _report(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    idle = dict.fromkeys(["sender_cpu_percent", "receiver_cpu_percent"], 0)
    table = (
        runs[[*by, *REPORTED]]
        .fillna(idle)
        .assign(
            packets_per_second=runs["messages_delivered"] / runs["seconds"],
            spacing_variance=runs["spacing_sd_ms"] ** 2,
            rtt_ms=runs["rtt_ms"],
            rtt_variance=runs["rtt_sd_ms"] ** 2,
        )
    )
    if "rate" in by:
        table["rate"] = [float(parse_rate(text).amount) / 1e6 for text in table["rate"]]
    return table.dropna(axis="columns", how="all").rename(columns={"rate": "offered_mbps"})


def _hold_conference(paper: Paper) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each flow's means over the sessions, and the delay of each packet over native ATM."""
    with TemporaryDirectory() as out:
        native = paper.run("conference", out=out, trace="delay")
        trace = pd.concat(
            pd.read_csv(Path(out) / f"point1-run{run}-delay.csv").assign(run=run)
            for run in native["run"].unique()
        )
    runs = pd.concat([native, paper.run("conference", OVER_UDP)])
    totals = {"messages_sent": "sum", "goodput_mbps": "mean", **dict.fromkeys(DELAYS, "mean")}
    flows = runs.groupby(["protocol", "flow"], sort=False, as_index=False)
    return flows.agg(totals | {"max_delay_ms": "max"}), trace
