"""The report's three-way test, rerun in the guest: ATP, TCP and native ATM at Table 2's sizes."""

import io
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from atpsim.api import run
from atpsim.errors import RunError
from atpsim.installation import SCENARIOS
from atpsim.output.pages import write_page
from atpsim.output.staging import staged
from atpsim.reporting.plotting import BLACK, COLORS, new_figure, save
from atpsim.tools.guest.host import PROJECT, QEMU, SOURCES
from atpsim.tools.guest.machine import boot

ATP, TCP, NATIVE = "atp", "tcp", "aal5"
NAMES = {NATIVE: "native ATM", ATP: "ATP", TCP: "TCP"}
MESSAGE_BYTES = {NATIVE: 8192, ATP: 100_000, TCP: 8192}
MIB = 2**20
RUNS = 3
TARGET = 0.9
TIMEOUT_SECONDS = 1200
TABLE_2 = SCENARIOS / "atp-report" / "table2.csv"
# Where the report's ATP is at its best, and so where the two are compared.
STEADY = slice(2 * MIB, 32 * MIB)


def measure(folder: Path, sizes: Sequence[int] | None = None, runs: int = RUNS) -> None:
    """Write three-way.csv, three-way.png and README.md there. The sizes default to Table 2's."""
    published = _tabulate(pd.read_csv(TABLE_2, comment="#"), "high_mbps", "max")
    sizes = sizes or list(published.index)
    load = os.getloadavg()[0]
    transfers, kernel = _run_transfers(sizes, runs)
    simulated = _simulate(sizes)
    median, low, high = (
        _tabulate(transfers, "goodput_mbps", how) for how in ("median", "min", "max")
    )
    published_share = _share_of_native(published, "atp-1999")
    with staged(folder) as stage:
        transfers.to_csv(stage / "three-way.csv", index=False)
        _draw(transfers, simulated, published_share, stage / "three-way.png")
        write_page(
            Path(__file__).with_name("three_way.md.j2"),
            stage / "README.md",
            median=median,
            low=low,
            high=high,
            atp_share=_share_of_native(median, ATP),
            tcp_share=_share_of_native(median, TCP),
            simulated_share=_share_of_native(simulated, ATP),
            published_share=published_share,
            target=TARGET,
            runs=runs,
            lost_bytes=(transfers["bytes"] - transfers["bytes_delivered"]).sum(),
            retransmissions=transfers["retransmissions"].sum(),
            kernel=kernel,
            qemu=subprocess.check_output([QEMU, "--version"], text=True).split()[3],
            processor=re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0],
            cores=os.cpu_count(),
            load=load,
        )


def _run_transfers(sizes: Sequence[int], runs: int) -> tuple[pd.DataFrame, str]:
    """A row for each transfer, and the guest's kernel version."""
    # Taking turns spreads any drift in the machine's speed over all three.
    plan = [(n, size, protocol) for n in range(1, runs + 1) for size in sizes for protocol in NAMES]
    job = (SOURCES / "three-way.sh").read_text()
    job += "".join(f"transfer {name} {size} {name}-{size}-{n}\n" for n, size, name in plan)
    with TemporaryDirectory() as name:
        exchange, log = Path(name), io.BytesIO()
        with boot(job, exchange) as guest:
            if guest.wait(log, log, TIMEOUT_SECONDS) != 0:
                raise RunError(f"a transfer failed:\n{log.getvalue().decode()[-1000:]}")
        rows = [
            {"run": n, "protocol": protocol, "bytes": size}
            | _read_report(protocol, (exchange / f"{protocol}-{size}-{n}").read_text())
            for n, size, protocol in plan
        ]
        kernel = (exchange / "kernel").read_text().strip()
    table = pd.DataFrame(rows).astype({"retransmissions": "Int64"})
    table["goodput_mbps"] = (table["bytes_delivered"] * 8e-6 / table["seconds"]).round(3)
    return table, kernel


def _read_report(protocol: str, text: str) -> dict[str, object]:
    if protocol == ATP:
        receiver, sender = map(json.loads, text.splitlines())
        counts = {key: receiver[key] for key in ("bytes_delivered", "seconds")}
        return counts | {"retransmissions": sender["retransmissions"]}
    ((delivered, seconds),) = re.findall(r"(\d+) bytes in ([\d.]+) real seconds", text)
    return {"bytes_delivered": int(delivered), "seconds": float(seconds)}


def _simulate(sizes: Sequence[int]) -> pd.DataFrame:
    tables = [
        run(protocol=protocol, bytes=list(sizes), set={"flow.message": message})
        for protocol, message in MESSAGE_BYTES.items()
    ]
    return _tabulate(
        pd.concat(tables).rename(columns={"bytes_sent": "bytes"}), "goodput_mbps", "max"
    )


def _tabulate(table: pd.DataFrame, column: str, how: str) -> pd.DataFrame:
    """A row for each size, and a column for each protocol."""
    return table.groupby(["bytes", "protocol"])[column].agg(how).astype(float).unstack()


def _share_of_native(rates: pd.DataFrame, protocol: str) -> float:
    return float((rates[protocol] / rates[NATIVE]).loc[STEADY].mean())


def _draw(transfers: pd.DataFrame, simulated: pd.DataFrame, published: float, path: Path) -> None:
    median = _tabulate(transfers, "goodput_mbps", "median")
    mebibytes = median.index / MIB
    figure = new_figure("The three-way test on Linux's ATM stack, with a stand-in card", 4.6)
    rates, shares = figure.subplots(1, 2, sharex=True)
    for (protocol, name), color in zip(NAMES.items(), COLORS, strict=False):
        each = transfers[transfers["protocol"] == protocol]
        rates.plot(each["bytes"] / MIB, each["goodput_mbps"], ".", color=color, alpha=0.4)
        rates.plot(mebibytes, median[protocol], "o-", color=color, label=f"{name}, measured")
        rates.plot(mebibytes, simulated[protocol], "--", color=color, label=f"{name}, ideal hosts")
        if protocol != NATIVE:
            for table, style in (median, "o-"), (simulated, "--"):
                shares.plot(mebibytes, 100 * table[protocol] / table[NATIVE], style, color=color)
    label = f"ATP in the report: {published:.0%}"
    shares.axhline(100 * published, color=BLACK, linestyle=":", label=label)
    rates.set(ylabel="goodput (Mb/s)", ylim=(0, None))
    shares.set(ylabel="share of native ATM (%)", ylim=(0, None))
    for axes in rates, shares:
        axes.set(xscale="log", xlabel="transfer (MiB)")
        axes.set_xticks(mebibytes, [f"{size:g}" for size in mebibytes], fontsize=8)
        axes.minorticks_off()
        axes.legend(loc="lower right", frameon=False)
    save(figure, path)


if __name__ == "__main__":
    results = PROJECT / "results" / "live"
    try:
        measure(results)
    except RunError as error:
        sys.exit(f"atpsim: {error}")
    print((results / "README.md").read_text(encoding="utf-8"))
