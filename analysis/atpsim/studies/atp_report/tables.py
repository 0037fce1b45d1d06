"""The report's three tables, published beside simulated."""

import pandas as pd

from atpsim.errors import RunError
from atpsim.studies.paper import Paper

MIB = 2**20

# The other ATP rows of Table 2 are far off this plateau, for reasons that a host's cost is not.
FITTED_ATP_BYTES = (2 * MIB, 32 * MIB)


def simulate(paper: Paper, name: str) -> pd.DataFrame:
    table = paper.run(name)
    if (table["status"] != "complete").any():
        raise RunError(f"{name}.toml: a transfer did not arrive whole")
    return table.rename(columns={"message": "bytes"})


def _percent(simulated: "pd.Series[float]", published: "pd.Series[float]") -> "pd.Series[float]":
    return ((simulated / published - 1) * 100).round(3)


def compare_table1(paper: Paper) -> pd.DataFrame:
    """The error is against bytes over time, since three printed throughputs are misprints."""
    both = paper.read_published("table1").merge(
        simulate(paper, "table1"), on="bytes", suffixes=("", "_simulated")
    )
    published = both["bytes"] * 8e-6 / both["seconds"]
    return pd.DataFrame(
        {
            "bytes": both["bytes"],
            "published_seconds": both["seconds"],
            "printed_mbps": both["mbps"],
            "published_mbps": published.round(6),
            "simulated_seconds": both["seconds_simulated"].round(6),
            "simulated_mbps": both["goodput_mbps"],
            "error_percent": _percent(both["goodput_mbps"], published),
            "kind": "fitted",
        }
    )


def compare_table2(paper: Paper, tools: tuple[str, ...] = ("atp", "ttcp")) -> pd.DataFrame:
    """The error is against the middle of the published range. Only ATP has a range."""
    simulated = pd.concat(simulate(paper, f"table2-{tool}") for tool in tools)
    both = paper.read_published("table2").merge(simulated, on=["protocol", "bytes"])
    goodput, low, high = both["goodput_mbps"], both["low_mbps"], both["high_mbps"]
    kind = pd.Series("fitted", index=both.index)
    kind[both["protocol"] == "aal5"] = "derived"
    kind[(both["protocol"] == "atp-1999") & ~both["bytes"].between(*FITTED_ATP_BYTES)] = "predicted"
    return pd.DataFrame(
        {
            "protocol": both["protocol"],
            "bytes": both["bytes"],
            "published_slow_seconds": both["slow_seconds"],
            "published_fast_seconds": both["fast_seconds"],
            "published_low_mbps": low,
            "published_high_mbps": high,
            "simulated_seconds": both["seconds"].round(6),
            "simulated_mbps": goodput.round(3),
            "error_percent": _percent(goodput, (low + high) / 2),
            "outside_range_percent": _percent(goodput, goodput.clip(low, high)),
            "kind": kind,
        }
    )


def compare_table3(paper: Paper) -> pd.DataFrame:
    both = paper.read_published("table3").merge(simulate(paper, "table3"), on="bytes")
    return pd.DataFrame(
        {
            "bytes": both["bytes"],
            "published_low_ms": both["low_ms"],
            "published_high_ms": both["high_ms"],
            "simulated_ms": both["rtt_ms"],
            "error_percent": _percent(both["rtt_ms"], (both["low_ms"] + both["high_ms"]) / 2),
            "kind": "fitted",
        }
    )
