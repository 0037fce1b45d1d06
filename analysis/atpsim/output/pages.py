"""Markdown pages from templates."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def render_page(template: Path, **values: object) -> str:
    environment = Environment(
        loader=FileSystemLoader(template.parents[:2]),  # for the parts that pages share
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["f"] = format  # {{ value | f(".1f") }}
    return environment.from_string(template.read_text(encoding="utf-8")).render(values)


def write_page(template: Path, page: Path, **values: object) -> None:
    page.write_text(render_page(template, **values), encoding="utf-8")
