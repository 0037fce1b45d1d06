"""What a paper says, beside what the simulator gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from atpsim.output.formats import to_csv

Kind = Literal["derived", "fitted", "built in", "predicted", ""]

FILE = "claims.csv"
REPRODUCED, CALIBRATED, NOT_REPRODUCED, OUT_OF_SCOPE = VERDICTS = (
    "reproduced",
    "calibrated",
    "not reproduced",
    "out of scope",
)


@dataclass(frozen=True)
class Claim:
    claim: str
    published: str
    simulated: str
    error_percent: float | None
    kind: Kind
    verdict: str


def _judge(holds: object, kind: Kind) -> str:
    """A claim that set a constant, or that the model could not fail, is no test of the model."""
    if not holds:
        return NOT_REPRODUCED
    return CALIBRATED if kind in ("fitted", "built in") else REPRODUCED


def figure(
    claim: str, published: float, simulated: float, unit: str, kind: Kind, within: float = 10
) -> Claim:
    """A number, which holds if its error is within so many percent."""
    if not math.isfinite(simulated):
        return Claim(claim, f"{published:,g}{unit}", "none", None, kind, NOT_REPRODUCED)
    error = round((simulated / published - 1) * 100, 2)
    verdict = _judge(abs(error) <= within, kind)
    digits = max(len(f"{published:g}".replace(".", "").lstrip("0")), 3)
    return Claim(
        claim,
        f"{published:,g}{unit}",
        f"{float(f'{simulated:.{digits}g}'):,g}{unit}",
        error,
        kind,
        verdict,
    )


def effect(claim: str, simulated: str, holds: object, kind: Kind) -> Claim:
    """A statement with no number to compare."""
    return Claim(claim, "", simulated, None, kind, _judge(holds, kind))


def trial(proposal: str, simulated: str, helps: object, kind: Kind) -> Claim:
    """What a paper proposed and did not try, so that there is nothing to reproduce."""
    return Claim(proposal, "", simulated, None, kind, "helps" if helps else "does not help")


def not_modelled(claim: str, reason: str) -> Claim:
    return Claim(claim, "", reason, None, "", OUT_OF_SCOPE)


def write_claims(claims: Sequence[Claim], folder: Path) -> pd.DataFrame:
    table = pd.DataFrame(claims)
    (folder / FILE).write_text(to_csv(table), encoding="utf-8")
    return table
