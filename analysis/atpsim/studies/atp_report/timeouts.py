"""Tests the report's own account of its slow large transfers: losses, and the 500 ms timer."""

import numpy as np
import pandas as pd

from atpsim.studies.atp_report.tables import FITTED_ATP_BYTES

TIMER_SECONDS = 0.5
PUBLISHED_RUNS = 2  # for each size: the slowest and the fastest


def count_stalls(extra_seconds: "pd.Series[float]") -> "pd.Series[int]":
    """The time beyond a lossless transfer's, to the nearest whole timer."""
    return (extra_seconds / TIMER_SECONDS).round().astype(int)


def summarize_runs(runs: pd.DataFrame, atp: pd.DataFrame) -> pd.DataFrame:
    """A row for each loss rate and size. `atp` holds ATP's rows of the compared Table 2."""
    both = runs.merge(atp, on="bytes")
    both["stalls"] = count_stalls(both["seconds"] - both["simulated_seconds"])
    both["published_stalls"] = count_stalls(
        both["published_fast_seconds"] - both["simulated_seconds"]
    )
    # No stall where the report had none, and at least as many as its fastest run elsewhere.
    both["like_report"] = np.where(
        both["published_stalls"] == 0,
        both["stalls"] == 0,
        both["stalls"] >= both["published_stalls"],
    )
    summary = both.groupby(["cell_loss", "bytes"]).agg(
        runs=("run", "count"),
        mean_mbps=("goodput_mbps", "mean"),
        p10_mbps=("goodput_mbps", lambda goodput: goodput.quantile(0.1)),
        p90_mbps=("goodput_mbps", lambda goodput: goodput.quantile(0.9)),
        mean_retransmissions=("retransmissions", "mean"),
        mean_timeouts=("timeouts", "mean"),
        mean_stalls=("stalls", "mean"),
        published_stalls=("published_stalls", "first"),
        share_like_report=("like_report", "mean"),
    )
    return summary.astype(float).round(3).reset_index().assign(kind="predicted")


def judge_loss_rates(summary: pd.DataFrame) -> pd.DataFrame:
    """For each loss rate, the chance of the report's pattern, from the share of runs like it."""
    chances = summary.assign(chance=summary["share_like_report"] ** PUBLISHED_RUNS)
    is_large = chances["bytes"] > FITTED_ATP_BYTES[1]
    largest = chances[chances["bytes"] == chances["bytes"].max()].set_index("cell_loss")
    verdict: pd.DataFrame = largest[["mean_mbps", "mean_retransmissions", "mean_stalls"]].assign(
        small_chance=chances[~is_large].groupby("cell_loss")["chance"].prod(),
        large_chance=chances[is_large].groupby("cell_loss")["chance"].prod(),
    )
    return verdict.assign(chance=verdict["small_chance"] * verdict["large_chance"]).reset_index()
