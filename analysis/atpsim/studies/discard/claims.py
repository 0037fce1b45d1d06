"""The published orderings of the policies, and whether the runs bear them out."""

from typing import NamedTuple

import pandas as pd
from scipy import stats

CASE = ["stack", "sources", "mtu", "buffer"]
SMALLEST_DIFFERENCE = 0.005


class Claim(NamedTuple):
    paper: str  # the stack that stands for its set-up
    text: str
    measure: str
    policy: str
    baseline: str
    is_better: bool = True  # or else the claim is that it is no better


ROMANOW, GOYAL = "tcp-1995", "tcp-1997"
CLAIMS = (
    Claim(ROMANOW, "PPD is more efficient than tail drop", "efficiency", "ppd", "tail"),
    Claim(ROMANOW, "EPD is more efficient than PPD", "efficiency", "epd", "ppd"),
    Claim(GOYAL, "EPD is more efficient than tail drop", "efficiency", "epd", "tail"),
    Claim(GOYAL, "Selective Drop is more efficient than EPD", "efficiency", "selective", "epd"),
    Claim(GOYAL, "EPD is no fairer than tail drop", "fairness", "epd", "tail", is_better=False),
    Claim(GOYAL, "Selective Drop is fairer than EPD", "fairness", "selective", "epd"),
    Claim(GOYAL, "FBA is more efficient than Selective Drop", "efficiency", "fba", "selective"),
    Claim(GOYAL, "FBA is fairer than Selective Drop", "fairness", "fba", "selective"),
)


def judge_claims(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim and case, from a row for each case, policy and run."""
    rows = []
    for claim in CLAIMS:
        for case, group in runs.groupby(CASE, sort=False):
            ours, theirs = (
                group[group["policy"] == policy][claim.measure]
                for policy in (claim.policy, claim.baseline)
            )
            if ours.empty or theirs.empty:
                continue
            difference = ours.mean() - theirs.mean()
            margin = _find_margin(ours, theirs)
            rows.append(
                {"claim": claim.text, "paper": claim.paper}
                | dict(zip(CASE, case, strict=True))
                | {"difference": round(difference, 4), "ci95": round(margin, 4)}
                | {"verdict": _judge(claim, difference, margin)}
            )
    return pd.DataFrame(rows)


def _find_margin(ours: "pd.Series[float]", theirs: "pd.Series[float]") -> float:
    """Half of Welch's 95% interval for the difference of the means."""
    variances = [(sample.var() / len(sample), len(sample) - 1) for sample in (ours, theirs)]
    total = sum(variance for variance, _ in variances)
    if total == 0:
        return 0.0
    freedom = total**2 / sum(variance**2 / degrees for variance, degrees in variances)
    return float(stats.t.ppf(0.975, freedom) * total**0.5)


def _judge(claim: Claim, difference: float, margin: float) -> str:
    is_clear = abs(difference) > max(margin, SMALLEST_DIFFERENCE)
    if claim.is_better and not is_clear:
        return "unclear"
    return "holds" if (is_clear and difference > 0) == claim.is_better else "fails"
