"""The study's experiments, each as a table."""

import pandas as pd

from atpsim.scenario.protocols import PROTOCOLS
from atpsim.studies.paper import Keys, Paper
from atpsim.wire import CELL, IP_HEADER, LLC_SNAP, count_cells

MACHINES: dict[str, Keys] = {
    "SBA-100": {"host.profile": "sba100"},
    "SBA-200": {"host.profile": "sba200"},
    "HP": {"host.profile": "hp755", "link.type": "oc3"},
}
HEADERS = {
    "AAL5": 0,
    "IP": LLC_SNAP + IP_HEADER,
    "UDP": LLC_SNAP + PROTOCOLS["udp"].header,
    "TCP": LLC_SNAP + PROTOCOLS["tcp"].header,
}
LARGEST_PLOTTED = 1024

# The raw API takes no more than one frame at a time. ATP has its default buffers.
RIVALS: dict[str, Keys] = {
    "no checksum": {"host.checksum_per_byte": "0 ns"},
    "8 KiB clusters": {"host.buffer_size": 8192, "host.small_buffer_size": 0},
    "aal5": {"flow.protocol": "aal5", "flow.message": [64, 256, 1024, 2048, 4096, 8192]},
}
ATP: Keys = {"flow.protocol": "atp", "flow.buffer": "4 MiB"}

ADAPTER_CASES: dict[str, Keys] = {
    "as it is": {},
    "at the link's rate": {"flow.rate": "90 Mb/s"},
    "a FIFO of 256 cells": {"host.fifo": 256},
    "shaped to the bus": {"flow.pcr": "209000 cells/s"},
}
SWITCH_CASES: dict[str, Keys] = {
    "as it is": {},
    "a buffer of 4,000 cells": {"switch.buffer": 4000},
    "each shaped to a quarter": {"flow.pcr": "56800 cells/s"},
    "partial packet discard": {"switch.discard": "ppd"},
    "early packet discard": {"switch.discard": "epd"},
}


def measure(paper: Paper) -> dict[str, pd.DataFrame]:
    machines = _list_machines(paper)
    sawtooth = paper.run_cases("sawtooth", {name: machines[name] for name in ("SBA-200", "HP")})
    return {
        "efficiency": _compute_efficiency(),
        "cells": _count_efficiency(paper.run("efficiency"))[["protocol", "message", "percent"]],
        "mix": _measure_mix(paper),
        "throughput": _measure_throughput(paper),
        "delay": paper.run_cases("delay", machines)[["case", "protocol", "message", "rtt_ms"]],
        "sawtooth": sawtooth[["case", "message", "goodput_mbps"]],
        "loss": _total_losses(paper.run("switch-loss"), "message"),
        "adapter": _total_losses(paper.run_cases("adapter", ADAPTER_CASES), "case"),
        "overload": _total_losses(paper.run_cases("overload", SWITCH_CASES), "case"),
        "collapse": paper.run("collapse")[
            ["protocol", "goodput_mbps", "socket_drops", "host_drops", "receiver_cpu_percent"]
        ],
        "buffers": _measure_buffers(paper),
    }


def _list_machines(paper: Paper) -> dict[str, Keys]:
    """A change of link is for the HP too."""
    link = {key: value for key, value in paper.overrides.items() if key == "link.type"}
    return {name: {**keys, **link} for name, keys in MACHINES.items()}


def _compute_efficiency() -> pd.DataFrame:
    return pd.DataFrame(
        {"layer": layer, "bytes": size, "percent": 100 * size / CELL / count_cells(size + header)}
        for layer, header in HEADERS.items()
        for size in range(1, LARGEST_PLOTTED + 1)
    )


def _count_efficiency(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.assign(percent=100 * runs["bytes_delivered"] / CELL / runs["cells_delivered"])


def _measure_mix(paper: Paper) -> pd.DataFrame:
    counts = ["messages_delivered", "bytes_delivered", "cells_delivered"]
    runs = paper.run("mix").set_index("flow")[counts]
    runs.loc["both"] = runs.sum()
    return _count_efficiency(runs.reset_index())


def _measure_throughput(paper: Paper) -> pd.DataFrame:
    machines = _list_machines(paper)
    tables = [
        paper.run_cases("udp", machines),
        paper.run_cases("tcp", machines),
        paper.run_cases("udp", {name: {**keys, **ATP} for name, keys in machines.items()}),
        *(
            paper.run("udp", keys).assign(case="SBA-200", protocol=name)
            for name, keys in RIVALS.items()
        ),
        paper.run("tcp", RIVALS["no checksum"]).assign(case="SBA-200", protocol="tcp, no checksum"),
    ]
    return pd.concat(tables, ignore_index=True)[
        ["case", "protocol", "message", "goodput_mbps", "ceiling_mbps"]
    ]


def _measure_buffers(paper: Paper) -> pd.DataFrame:
    atp = {**ATP, "flow.mtu": 9180, "flow.buffer": ["4 MiB"]}
    both = pd.concat([paper.run("buffers"), paper.run("buffers", atp)], ignore_index=True)
    both["frame_loss_percent"] = 100 * both["frame_loss_ratio"]
    return both[["protocol", "cell_loss", "buffer", "goodput_mbps", "frame_loss_percent"]]


def _total_losses(runs: pd.DataFrame, by: str) -> pd.DataFrame:
    counted = runs.filter(regex=f"^({by}|(cell|frame|message)s_(sent|delivered))$")
    totals = counted.groupby(by, sort=False).sum()
    losses = {
        f"{unit}_loss_percent": 100 * (1 - totals[f"{unit}s_delivered"] / totals[f"{unit}s_sent"])
        for unit in ("cell", "frame", "message")
    }
    return pd.DataFrame(losses).astype(float).reset_index()
