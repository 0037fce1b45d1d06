"""Fits the profile pc-1999 by least squares, with the paper in the loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from atpsim.scenario.profiles import Constant, format_profile
from atpsim.studies.atp_report.tables import (
    compare_table1,
    compare_table2,
    compare_table3,
)
from atpsim.studies.paper import Paper
from atpsim.tools.fitting import STEPS, minimize

COMMENT = "The two PCs of the 1999 ATP report. `atpsim fit` prints this file."
ASSUMED = {"socket_buffer": Constant("64 KiB", "assumed: the most that TCP uses unscaled")}

# Each table's errors are divided by about its own scatter, in per cent: the spread of ATP's range
# in Table 2, the gap between the two speeds in Table 1, and the zigzag of Table 3.
SCATTER = {"table1": 20, "table2": 2, "table3": 10}


@dataclass(frozen=True)
class Unknown:
    unit: str
    guess: float
    basis: str


ATP_UNKNOWNS = {
    "atp.receive_per_packet": Unknown(
        "us", 800, "fitted to Table 1, Table 3, and ATP from 2 to 32 MiB in Table 2"
    ),
}
TCP_UNKNOWNS = {
    "ip.receive_per_byte": Unknown("ns", 90, "fitted to TCP in Table 2"),
    "ip.startup": Unknown("ms", 2, "fitted to TCP in Table 2"),
}


def fit_profile(jobs: int | None) -> str:
    """The two protocols share no constant, so each is fitted on its own."""
    fitted = _fit(ATP_UNKNOWNS, _atp_errors, jobs) | _fit(TCP_UNKNOWNS, _tcp_errors, jobs)
    return format_profile(COMMENT, fitted | ASSUMED)


def _fitted_errors(table: pd.DataFrame) -> "pd.Series[float]":
    return table["error_percent"][table["kind"] == "fitted"]


def _atp_errors(paper: Paper) -> list[float]:
    return [
        *_fitted_errors(compare_table1(paper)) / SCATTER["table1"],
        *_fitted_errors(compare_table2(paper, ("atp",))) / SCATTER["table2"],
        *_fitted_errors(compare_table3(paper)) / SCATTER["table3"],
    ]


def _tcp_errors(paper: Paper) -> list[float]:
    return [*_fitted_errors(compare_table2(paper, ("ttcp",)))]


def _fit(
    unknowns: Mapping[str, Unknown], errors: Callable[[Paper], list[float]], jobs: int | None
) -> dict[str, Constant]:
    guesses = {key: f"{unknown.guess} {unknown.unit}" for key, unknown in unknowns.items()}

    def find_errors(constants: Mapping[str, str]) -> list[float]:
        hosts = {f"host.{key}": value for key, value in constants.items()}
        return errors(Paper("atp-report", jobs, hosts))

    values = minimize(guesses, find_errors, STEPS[-1:])
    return {key: Constant(value, unknowns[key].basis) for key, value in values.items()}
