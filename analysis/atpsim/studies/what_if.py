"""A study with some keys changed, beside the published figures."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from atpsim.errors import RunError
from atpsim.output.pages import write_page
from atpsim.reporting.labels import wrap
from atpsim.reporting.plotting import BLACK, COLORS, new_figure, save
from atpsim.scenario.settings import tidy_key
from atpsim.scenario.sweep import Sweep
from atpsim.studies.claims import (
    CALIBRATED,
    FILE,
    NOT_REPRODUCED,
    OUT_OF_SCOPE,
    REPRODUCED,
    Claim,
    write_claims,
)
from atpsim.studies.paper import Keys, Paper, Study

CHANGES = "changes.json"
LARGEST_RATIO = 4  # a longer bar would squeeze the others

# Nothing was fitted to the changed study, and it reproduces nothing.
_VERDICTS = {REPRODUCED: "as published", CALIBRATED: "as published", NOT_REPRODUCED: "differs"}


@dataclass(frozen=True)
class WhatIf(Paper):
    """Its overrides give way to what an experiment varies, so that each row is what it says."""

    study: Study = field(kw_only=True)
    notes: list[str] = field(default_factory=list)

    def choose_keys(self, path: Path, keys: Keys) -> Keys:
        sweep = Sweep.read(path)
        varied = {
            *sweep.axes,
            *(tidy_key(key.split(".")) for key in keys if keys[key] != self.overrides.get(key)),
        }
        named = {key[:2] for key in (*sweep.fixed, *sweep.axes)}
        chosen = dict(keys)
        for name, value in self.overrides.items():
            key = tidy_key(name.split("."))
            if key not in varied and (key[0] != "flows" or key[:2] in named):
                chosen[name] = value
                continue
            reason = (
                "in the runs where the study varies it"
                if key in varied
                else "which has no such flow"
            )
            if (note := f"{name} is not changed in {path.name}, {reason}") not in self.notes:
                self.notes.append(note)
                warnings.warn(note, stacklevel=2)
        return chosen

    def write_page(self, folder: Path, claims: Sequence[Claim], values: Keys) -> None:
        judged = [
            replace(claim, kind="", verdict=_VERDICTS.get(claim.verdict, claim.verdict))
            for claim in claims
            if claim.verdict != OUT_OF_SCOPE
        ]
        (folder / CHANGES).write_text(json.dumps(self.overrides, indent=2) + "\n", encoding="utf-8")
        pictures = sorted(path.name for path in folder.glob("*.png"))
        table = write_claims(judged, folder) if judged else None
        if table is not None:
            with TemporaryDirectory() as other:
                self.study(Paper(self.name, self.jobs), Path(other))
                table = table.merge(
                    pd.read_csv(Path(other) / FILE), on="claim", suffixes=("", "_unchanged")
                )
            # A claim about a table's worst row may now be about another row.
            is_other = table["error_percent"].notna() & (
                table["published"] != table["published_unchanged"]
            )
            table.loc[is_other, "simulated_unchanged"] += " for " + table[
                "published_unchanged"
            ].astype(str)
            save(_plot_claims(table.dropna(subset="error_percent")), folder / "what-if.png")
        write_page(
            Path(__file__).with_name("what_if.md.j2"),
            folder / "README.md",
            study=self,
            claims=table,
            pictures=pictures,
            tables=sorted(path.name for path in folder.glob("*.csv")),
        )


def run_changed(study: Study, paper: Paper, folder: Path) -> None:
    try:
        study(WhatIf(paper.name, paper.jobs, paper.overrides, study=study), folder)
    except (LookupError, ArithmeticError) as error:
        reason = f"with these changes, the runs lack a result that the study needs ({error})"
        raise RunError(f"{paper.name}: {reason}; try a smaller change, or atpsim run") from error


def _plot_claims(claims: pd.DataFrame) -> Figure:
    figure = new_figure("Simulated over published figures", 1.5 + 0.55 * len(claims))
    axes = figure.subplots()
    places = np.arange(len(claims))
    for end, shift, color, name in (
        ("_unchanged", -0.2, "0.75", "the study as it is"),
        ("", 0.2, COLORS[2], "changed"),
    ):
        ratios = 1 + claims[f"error_percent{end}"] / 100
        shown = ratios.clip(0, LARGEST_RATIO)
        bars = axes.barh(places + shift, shown, 0.4, color=color, label=name)
        labels = claims[f"simulated{end}"]
        labels = labels.where(shown == ratios, labels + " (off the scale)")
        axes.bar_label(bars, labels, padding=4, fontsize="small", bbox={"color": "white", "pad": 0})
    axes.axvline(1, color=BLACK, ls="--", lw=1, label="published", zorder=1.5)
    names = claims["claim"] + ": " + claims["published"]
    axes.set_yticks(places, [wrap(text, 44) for text in names], fontsize="small")
    axes.set(xlabel="Simulated / published", xlim=(0, 1.45 * axes.get_xlim()[1]))
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def is_what_if(folder: Path) -> bool:
    return (folder / CHANGES).exists()
