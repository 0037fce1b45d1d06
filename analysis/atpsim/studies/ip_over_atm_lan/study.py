"""Runs the whole study, and writes its tables, pictures and page."""

from pathlib import Path

from atpsim.studies.ip_over_atm_lan import figures, tables, verdicts
from atpsim.studies.paper import Paper


def reproduce(paper: Paper, folder: Path) -> None:
    results = tables.measure(paper)
    profiles = ["sba200", "sba100", "hp755"]
    paper.publish(folder, results, figures.draw(results), verdicts.judge(results), profiles)
