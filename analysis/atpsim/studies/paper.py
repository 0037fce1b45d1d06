"""What the studies share: running their scenarios, and publishing a paper's page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from atpsim.api import run
from atpsim.errors import RunError
from atpsim.installation import SCENARIOS
from atpsim.output.formats import to_csv
from atpsim.output.pages import write_page
from atpsim.reporting.plotting import save
from atpsim.scenario.profiles import BUILT_IN, read_profile
from atpsim.studies.claims import Claim, write_claims

Keys = Mapping[str, object]


@dataclass(frozen=True)
class Paper:
    name: str
    jobs: int | None

    def run(self, scenario: str, keys: Keys | None = None, **options: Any) -> pd.DataFrame:
        """Swept keys' columns go by their last names, such as `message`."""
        path = SCENARIOS / self.name / f"{scenario}.toml"
        table = run(path, set=keys, jobs=self.jobs, **options)
        if not table["intact"].all():
            raise RunError(f"{path.name}: wrong bytes were delivered")
        table = table.drop(columns="flow.protocol", errors="ignore")  # `protocol` says the same
        return table.rename(columns=lambda name: name.rpartition(".")[2])

    def run_cases(self, scenario: str, cases: Mapping[str, Keys]) -> pd.DataFrame:
        tables = [self.run(scenario, keys).assign(case=name) for name, keys in cases.items()]
        return pd.concat(tables, ignore_index=True)

    def read_published(self, name: str) -> pd.DataFrame:
        return pd.read_csv(SCENARIOS / self.name / f"{name}.csv", comment="#")

    def publish(
        self,
        folder: Path,
        tables: Mapping[str, pd.DataFrame],
        figures: Mapping[str, Figure],
        claims: list[Claim],
        profiles: Sequence[str],
    ) -> None:
        for name, table in tables.items():
            rounded = table.map(lambda x: float(f"{x:.6g}") if isinstance(x, float) else x)
            (folder / f"{name}.csv").write_text(to_csv(rounded), encoding="utf-8")
        for name, figure in figures.items():
            save(figure, folder / f"{name}.png")
        write_page(
            Path(__file__).with_name(self.name.replace("-", "_")) / "page.md.j2",
            folder / "README.md",
            **tables,
            claims=write_claims(claims, folder),
            profiles={name: read_profile(BUILT_IN / f"{name}.toml") for name in profiles},
        )
