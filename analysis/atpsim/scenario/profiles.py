"""Host profiles: a few named constants, each with its unit and its basis."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from atpsim.errors import InputError
from atpsim.scenario.settings import Setting, Settings, collect, read_toml, tidy_key
from atpsim.scenario.sweep import Sweep

BUILT_IN = Path(__file__).with_name("hosts")
VERSION = 1


@dataclass(frozen=True)
class Constant:
    value: str
    basis: str


def find_profile(name: Setting, sweep: Sweep) -> Path:
    try:
        return locate_profile(str(name.value), sweep.locate(name))
    except ValueError as error:
        raise name.refuse(str(error)) from None


def locate_profile(text: str, as_file: Path) -> Path:
    """A built-in profile by its name, or a file."""
    if text.lower().endswith(".toml"):
        if not os.path.isfile(as_file):  # noqa: PTH113 - Path's raises on odd names
            raise ValueError(f"there is no file {as_file}")
        return as_file
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    for known, path in built_in.items():
        if known.replace("-", "") == "".join(filter(str.isalnum, text.lower())):
            return path
    raise ValueError(f"must be one of {', '.join(built_in)}, or the path of a .toml profile")


def read_profile(path: Path) -> dict[str, Constant]:
    """The constants, by their keys within [host]."""
    table = read_toml(path)
    if table.pop("version", None) != VERSION:
        raise InputError(f"{path}: a profile starts with the line: version = {VERSION}")
    constants = {}
    for key, entry in table.items():
        if not isinstance(entry, dict) or "value" not in entry or set(entry) - {"value", "basis"}:
            raise InputError(
                f"{path}: {key}: a constant is a table with a value and a basis, under its "
                'quoted key, as in ["atp.receive_per_packet"]'
            )
        if key.lower() in ("profile", "live", "live_mode", "address"):
            raise InputError(f"{path}: {key}: a profile holds only buffers and costs")
        constants[key] = Constant(str(entry["value"]), str(entry.get("basis", "")))
    return constants


def read_profile_settings(path: Path) -> Settings:
    return collect(
        Setting(tidy_key(key.split(".")), constant.value, str(path))
        for key, constant in read_profile(path).items()
    )


def format_profile(comment: str, constants: Mapping[str, Constant]) -> str:
    def quote(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)  # which is also a TOML string

    tables = [
        f"[{quote(key)}]\nvalue = {quote(constant.value)}\nbasis = {quote(constant.basis)}\n"
        for key, constant in constants.items()
    ]
    return "\n".join([f"# {comment}\nversion = {VERSION}\n", *tables])
