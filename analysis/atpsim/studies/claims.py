"""What a paper says, beside what the simulator gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from atpsim.output.formats import to_csv

Kind = Literal["derived", "fitted", "predicted", ""]

FILE = "claims.csv"
REPRODUCED, NOT_REPRODUCED, OUT_OF_SCOPE = VERDICTS = (
    "reproduced",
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


def figure(
    claim: str, published: float, simulated: float, unit: str, kind: Kind, within: float = 10
) -> Claim:
    """A number, which is reproduced if its error is within so many percent."""
    error = round((simulated / published - 1) * 100, 2)
    verdict = REPRODUCED if abs(error) <= within else NOT_REPRODUCED
    digits = max(len(f"{published:g}".replace(".", "").lstrip("0")), 3)
    return Claim(
        claim, f"{published:,g}{unit}", f"{simulated:,.{digits}g}{unit}", error, kind, verdict
    )


def effect(claim: str, simulated: str, holds: object, kind: Kind) -> Claim:
    """A statement with no number to compare."""
    return Claim(claim, "", simulated, None, kind, REPRODUCED if holds else NOT_REPRODUCED)


def trial(proposal: str, simulated: str, helps: object, kind: Kind) -> Claim:
    """What a paper proposed and did not try, so that there is nothing to reproduce."""
    return Claim(proposal, "", simulated, None, kind, "helps" if helps else "does not help")


def not_modelled(claim: str, reason: str) -> Claim:
    return Claim(claim, "", reason, None, "", OUT_OF_SCOPE)


def write_claims(claims: list[Claim], folder: Path) -> pd.DataFrame:
    table = pd.DataFrame(claims)
    (folder / FILE).write_text(to_csv(table), encoding="utf-8")
    return table
