"""The study's pictures, numbered as the paper's."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from atpsim.reporting.plotting import BLACK, COLORS, new_figure, plot_lines
from atpsim.studies.leverage.verdicts import SMALLEST_TIMED

NAMES = {"aal5": "native ATM", "udp": "UDP"}
SIZE_TICKS = (200, 600, 2000, 8000)


def draw(tables: Mapping[str, pd.DataFrame], trace: pd.DataFrame) -> dict[str, Figure]:
    return {
        "test1": _plot_sizes(tables["test1"], tables["round_trip"]),
        "test2": _plot_rates(tables["test2"], tables["test4"]),
        "conference": _plot_conference(trace),
    }


def _name(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(name=table["protocol"].map(NAMES))


def _by_end(table: pd.DataFrame, x: str) -> pd.DataFrame:
    ends = {"receiver_cpu_percent": ", receiving", "sender_cpu_percent": ", sending"}
    loads = _name(table).melt([x, "name"], list(ends), "end", "cpu")
    return loads.assign(name=loads["name"] + loads["end"].map(ends))


def _plot_sizes(test1: pd.DataFrame, round_trip: pd.DataFrame) -> Figure:
    figure = new_figure("Tests 1 and 3: 2 Mb/s, by the size of a packet", 3.6)
    delay, loss, cpu = figure.subplots(1, 3)
    trips = _name(round_trip[round_trip["message"] >= SMALLEST_TIMED])
    trips["name"] += trips["offered_mbps"].map(lambda rate: "" if rate >= 1 else ", low load")
    plot_lines(delay, trips, "message", "rtt_ms", "name")
    delay.set(xlabel="Packet (bytes)", ylabel="Round trip (ms)", title="Figs. 5 and 9")
    plot_lines(loss, _name(test1), "message", "message_loss_percent", "name")
    loss.set(xlabel="Packet (bytes)", ylabel="Packets lost (%)", xscale="log", title="Fig. 6")
    plot_lines(cpu, _by_end(test1, "message"), "message", "cpu", "name")
    cpu.set(xlabel="Packet (bytes)", ylabel="CPU load (%)", xscale="log", title="Fig. 7")
    for axes in (loss, cpu):
        axes.set_xticks(SIZE_TICKS, map(str, SIZE_TICKS))
        axes.minorticks_off()
    delay.set_ylim(0, 1.4 * trips["rtt_ms"].max())
    delay.legend(fontsize="small", loc="upper left")
    cpu.set_ylim(0, 150)  # with room for the legend
    cpu.set_yticks(range(0, 101, 20))
    return figure


def _plot_rates(test2: pd.DataFrame, test4: pd.DataFrame) -> Figure:
    figure = new_figure("Tests 2 and 4: by the rate offered", 3.6)
    cpu, loss = figure.subplots(1, 2)
    plot_lines(cpu, _by_end(test2, "offered_mbps"), "offered_mbps", "cpu", "name")
    cpu.set(xlabel="Offered (Mb/s)", ylabel="CPU load (%)", title="Fig. 8: 8,000-byte packets")
    sizes = test4.assign(name=test4["message"].map("{:,} bytes".format))
    plot_lines(loss, sizes, "offered_mbps", "message_loss_percent", "name")
    loss.set(xlabel="Offered (Mb/s)", ylabel="Packets lost (%)", title="Fig. 10: 2 Mb/s CBR")
    return figure


def _plot_conference(trace: pd.DataFrame) -> Figure:
    figure = new_figure("The delay of the video's packets, in the first session", 3.6)
    course, spread = figure.subplots(1, 2)
    slow, quick = (trace[trace["flow"] == f"video-{way}"] for way in ("b-to-a", "a-to-b"))
    course.plot(slow["seconds"], slow["delay_ms"], color=COLORS[1], lw=0.6)
    losses = slow[slow["message"].diff(-1) < -1]
    course.plot(
        losses["seconds"], losses["delay_ms"], "x", color=BLACK, ms=4, label="a loss follows"
    )
    course.set(xlabel="Time (s)", ylabel="Delay (ms)", title="Figs. 12, 13: B to A, a slow reader")
    course.legend(fontsize="small", loc="lower right")
    spread.hist(quick["delay_ms"], bins=40, color=COLORS[2])
    spread.set(xlabel="Delay (ms)", ylabel="Packets", title="Fig. 14: A to B")
    return figure
