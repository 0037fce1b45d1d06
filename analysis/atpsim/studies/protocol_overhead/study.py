"""Runs the whole study, and writes its tables, picture and page."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from atpsim.reporting.plotting import new_figure, plot_lines
from atpsim.scenario.protocols import PROTOCOLS
from atpsim.studies.claims import Claim, effect, figure, not_modelled
from atpsim.studies.paper import Paper
from atpsim.tools.overhead import LAYERS, overhead
from atpsim.wire import CELL, CELL_PAYLOAD, IP_HEADER, LLC_SNAP

LINK = "taxi140"
TABLE2_KINDS = {1: "predicted", 1024: "fitted", 2048: "predicted", 4092: "fitted"}
AALS = {"aal5": "AAL5", "aal34": "AAL3/4"}


def reproduce(paper: Paper, folder: Path) -> None:
    table1, table2 = _compare_table1(paper), _compare_table2(paper)
    aals = paper.run("aal34")[
        ["cell_loss", "protocol", "message", "goodput_mbps", "message_loss_percent"]
    ]
    paper.publish(
        folder,
        {"table1": table1, "table2": table2, "aal34": aals},
        {"aal34": _plot_aals(aals)},
        _judge(table1, table2, aals),
        ["sparc-ipx"],
    )


def _compare_table1(paper: Paper) -> pd.DataFrame:
    published = paper.read_published("table1")
    runs = paper.run("table1").set_index(["protocol", "mtu"])
    udp = runs.loc["udp"]
    mtu = udp.index.to_series()
    cells_mbps = udp["cells_delivered"] * 8e-6 / udp["seconds"]
    per_datagram = udp["goodput_mbps"] / (mtu - PROTOCOLS["udp"].header)
    simulated = pd.DataFrame(
        {
            "to_atm_mbps": cells_mbps * CELL,
            "to_aal_mbps": cells_mbps * CELL_PAYLOAD,
            "to_ip_mbps": per_datagram * (mtu + LLC_SNAP),
            "to_transport_mbps": per_datagram * (mtu - IP_HEADER),
            "to_application_mbps": runs.loc["tcp"]["goodput_mbps"],
        }
    ).reset_index()
    formula = overhead([LINK], list(published["mtu"]))[["mtu", *LAYERS]]
    table = published.melt("mtu", var_name="layer", value_name="published")
    for name, rates in {"formula": formula, "simulated": simulated}.items():
        table = table.merge(rates.melt("mtu", var_name="layer", value_name=name), how="left")
    table = table.astype({"simulated": float})
    return table.assign(
        layer=table["layer"].map(LAYERS),
        error_percent=(table["simulated"] / table["published"] - 1) * 100,
    )


def _compare_table2(paper: Paper) -> pd.DataFrame:
    runs = pd.concat(map(paper.run, ("table2-api", "table2-tcp")))
    runs = runs[["protocol", "message", "goodput_mbps"]]
    table = paper.read_published("table2").merge(runs)
    table["simulated_us"] = table["message"] * 8 / table["goodput_mbps"]
    table["error_percent"] = (table["simulated_us"] / table["published_us"] - 1) * 100
    return table.assign(kind=table["message"].map(TABLE2_KINDS))


def _plot_aals(aals: pd.DataFrame) -> Figure:
    picture = new_figure("AAL5 and AAL3/4 on 140 Mb/s TAXI, with ideal hosts (derived)", 3.6)
    rates, losses = picture.subplots(1, 2)
    aals = aals.assign(aal=aals["protocol"].map(AALS))
    plot_lines(rates, aals.query("cell_loss == 0"), "message", "goodput_mbps", "aal")
    rates.set(xlabel="Frame (bytes)", ylabel="Goodput (Mb/s)", xscale="log", ylim=(0, None))
    plot_lines(losses, aals.query("cell_loss > 0"), "message", "message_loss_percent", "aal")
    losses.set(xlabel="Frame (bytes)", ylabel="Frames lost (%), at 1% cell loss")
    losses.set(xscale="log", yscale="log")
    return picture


def _judge(table1: pd.DataFrame, table2: pd.DataFrame, aals: pd.DataFrame) -> list[Claim]:
    same = int((table1["formula"] == table1["published"]).sum())
    worst = table1.iloc[table1["error_percent"].abs().argmax()]
    rate = table2.set_index(["protocol", "message"])["goodput_mbps"]
    us = table2.set_index(["protocol", "message"])
    largest = aals.query("cell_loss == 0 and message == 4092").set_index("protocol")["goodput_mbps"]
    (taxi100,) = overhead(["taxi100"])["to_atm_mbps"]

    def time_for(protocol: str, name: str, size: int, within: float) -> Claim:
        row = us.loc[[(protocol, size)]].iloc[0]
        claim = f"Table 2, {name}, a write of {size:,} (within {within}%)"
        return figure(claim, row["published_us"], row["simulated_us"], " us", "predicted", within)

    return [
        effect(
            "Table 1, by formula, to the last printed digit",
            f"{same} of {len(table1)} figures",
            same == len(table1),
            "derived",
        ),
        figure(
            "Table 1, by simulation: the worst figure (within 0.5%)",
            worst["published"],
            worst["simulated"],
            " Mb/s",
            "derived",
            within=0.5,
        ),
        figure("100 Mb/s TAXI leaves ATM this much", 96.364, taxi100, " Mb/s", "derived"),
        figure("The API's throughput at 4,092 bytes", 34.2, rate["aal5", 4092], " Mb/s", "fitted"),
        figure("TCP's throughput at 4,092 bytes", 15, rate["tcp", 4092], " Mb/s", "fitted"),
        time_for("aal5", "the API", 2048, 5),
        time_for("tcp", "TCP", 2048, 5),
        time_for("aal5", "the API", 1, 5),
        time_for("tcp", "TCP", 1, 5),
        effect(
            "AAL5 has less overhead than AAL3/4",
            f"{largest['aal5']:.1f} against {largest['aal34']:.1f} Mb/s at 4,092 bytes",
            largest["aal5"] > largest["aal34"],
            "built in",
        ),
        not_modelled(
            "The SBA-200 is over five times as fast as the SBA-100", "no SBA-100 figure is given"
        ),
        not_modelled("AAL5 detects errors better than AAL3/4", "undetected errors are too rare"),
        not_modelled("The API lacks a concurrent server, and support for programmers", "software"),
    ]
