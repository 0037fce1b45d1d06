"""Runs the whole study, and writes its tables, pictures and page."""

import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from atpsim.installation import SCENARIOS
from atpsim.output.formats import to_csv
from atpsim.output.pages import write_page
from atpsim.reporting.plotting import save
from atpsim.results.statistics import summarize
from atpsim.studies.atp_vs_tcp import figures, tables
from atpsim.studies.atp_vs_tcp.contenders import ABLATIONS, NAME, TCPS, Simulator

RELIABLE = ["atp", "atp-1999", *TCPS]


def reproduce(folder: Path, jobs: int | None) -> None:
    write_study(Simulator(jobs), folder)


def write_study(simulator: Simulator, folder: Path) -> None:
    results = _measure(simulator)
    windows = _trace_windows(simulator)
    for name, table in results.items():
        rounded = table.round(dict.fromkeys(table.columns.drop("cell_loss", errors="ignore"), 4))
        (folder / f"{name}.csv").write_text(to_csv(rounded), encoding="utf-8")
    save(figures.plot_grid(results["grid"]), folder / "grid.png")
    save(figures.plot_start(results["start"]), folder / "start.png")
    save(figures.plot_sizes(results["sizes"]), folder / "sizes.png")
    save(figures.plot_windows(windows), folder / "windows.png")
    write_page(
        Path(__file__).with_name("page.md.j2"),
        folder / "README.md",
        **results,
        name_loss=figures.name_loss,
        beyond_loss=_read_loss("beyond"),
    )


def _measure(simulator: Simulator) -> dict[str, pd.DataFrame]:
    grid = simulator.compare("grid", RELIABLE)
    sizes = simulator.compare("sizes", [*RELIABLE, "native"])
    return {
        "grid": tables.summarize_grid(grid),
        "lead": tables.lead_over_best_tcp(grid),
        "acks": tables.count_acks(grid),
        "beyond": tables.summarize_beyond(
            simulator.compare("beyond", ["atp"]), _read_loss("beyond")
        ),
        "start": tables.goodput_by_round_trip(simulator.compare("start", RELIABLE)),
        "sharing": tables.summarize_sharing(
            simulator.compare("sharing", ["atp", "atp-1999", "Cubic"]),
            ["path", "count", "stagger", "contender"],
        ),
        "cubic": tables.summarize_beside_cubic(simulator.run("beside-cubic", {})),
        "mechanisms": tables.summarize_mechanisms(simulator.compare("mechanisms", ABLATIONS)),
        "crowd": tables.summarize_sharing(
            simulator.compare("mechanisms-shared", ABLATIONS), ["contender"]
        ),
        "sizes": summarize(sizes, ["cell_loss", "bytes", "contender"], "goodput_mbps"),
    }


def _read_loss(scenario: str) -> float:
    keys = tomllib.loads((SCENARIOS / NAME / f"{scenario}.toml").read_text(encoding="utf-8"))
    return float(keys["switch"]["cell_loss"])


def _trace_windows(simulator: Simulator) -> pd.DataFrame:
    with TemporaryDirectory() as out:
        points = simulator.run("windows", {}, out=out, trace="window")
        labels = points[["path", "message", "protocol"]]
        return pd.concat(
            pd.read_csv(Path(out) / f"point{index + 1}-run1-window.csv").merge(
                labels.iloc[[index]], how="cross"
            )
            for index in range(len(labels))
        )
