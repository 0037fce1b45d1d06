"""`atpsim plot`: a campaign's figures, and the table of what they show."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from atpsim.campaign.loader import Stored
from atpsim.errors import InputError
from atpsim.output.formats import to_csv, to_latex, to_markdown
from atpsim.output.staging import staged
from atpsim.reporting.layout import Choices, Layout, lay_out
from atpsim.reporting.overlay import read_overlay
from atpsim.reporting.selection import require_rows
from atpsim.reporting.style import figure_style, render
from atpsim.reporting.summaries import join_intervals
from atpsim.reporting.sweeps import draw_sweep
from atpsim.reporting.traces import draw_traces, find_traces

FIGURES = ("png", "svg", "pdf")
TABLES = ("md", "tex", "csv")
_ALIASES = {"markdown": "md", "latex": "tex"}


def plot_campaign(
    stored: Stored, choices: Choices, formats: Sequence[str], measured: Sequence[Path], out: Path
) -> list[Path]:
    """Write plot.* and, if there are traces, traces.*."""
    formats = [_ALIASES.get(name.lower(), name.lower()) for name in formats] or [*FIGURES, *TABLES]
    for name in set(formats) - {*FIGURES, *TABLES}:
        raise InputError(f"--format {name}: must be some of {', '.join([*FIGURES, *TABLES])}")
    require_rows(stored)
    files: dict[str, bytes] = {}
    with figure_style():
        figures = {}
        if choices.kind != "traces":
            layout = lay_out(stored, choices)
            figures["plot"] = draw_means(stored, layout, measured)
            files |= {
                f"plot.{name}": _write_table(layout, name) for name in TABLES if name in formats
            }
        if choices.kind == "traces" or (not choices.kind and find_traces(stored)):
            figures["traces"] = draw_traces(stored)
        for stem, figure in figures.items():
            files |= {f"{stem}.{name}": render(figure, name) for name in FIGURES if name in formats}
    if not files:
        raise InputError(f"--kind traces is drawn only as {', '.join(FIGURES)}")
    with staged(out) as stage:
        for name, content in files.items():
            (stage / name).write_bytes(content)
    return [out / name for name in sorted(files)]


def draw_means(stored: Stored, layout: Layout, measured: Sequence[Path] = ()) -> Figure:
    if measured and layout.is_heat_map:
        raise InputError("--measured needs lines; add --kind lines")
    points = {str(path): read_overlay(path, stored, layout) for path in measured}
    return draw_sweep(layout, stored.title, _write_note(stored, layout), points)


def _write_note(stored: Stored, layout: Layout) -> str:
    runs = layout.means["runs"]
    least, most = runs[runs > 0].min(), runs.max()
    note = f"Means of {least} to {most} runs" if least < most else f"Means of {most} runs"
    random = layout.means["random"]
    if most == 1:
        note = "One run of each point."
    elif not random.any():
        note = "Nothing here is random: all runs of a point were the same."
    else:
        note += "." if layout.is_heat_map else ", with 95% intervals."
        if steady := (~random & (runs > 1)).sum():
            note += f" Nothing is random in {steady:,} of the {len(random):,} points."
    if unfinished := (stored.table["status"] != "complete").sum():
        note += f" Incomplete or rejected transfers: {unfinished:,}."
    if failed := len(stored.failures):
        note += f" Failed runs, left out: {failed:,}."
    return note


def _write_table(layout: Layout, name: str) -> bytes:
    names = {"mean": layout.y, "ci95": f"{layout.y}_ci95", "ceiling": "ceiling_mbps"}
    table = layout.means.drop(columns=["ceiling"] * (layout.y != "goodput_mbps")).rename(
        columns=names
    )
    if name == "csv":
        return to_csv(table.drop(columns="random")).encode()
    return (to_markdown if name == "md" else to_latex)(join_intervals(table)).encode()
