"""A scenario file and the options on top of it, expanded into one set of settings per point."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from atpsim.errors import InputError
from atpsim.scenario.ranges import expand_range, is_range
from atpsim.scenario.schema import MAX_ROWS, MAX_RUNS
from atpsim.scenario.settings import Key, Setting, Settings, collect, flatten, read_toml, tidy_key

COMMAND_LINE = "command line"


def _is_range(setting: Setting) -> bool:
    return setting.key != ("title",) and is_range(setting.value)


def _expand(setting: Setting) -> list[Setting]:
    if not _is_range(setting):
        return [setting]
    try:
        return [replace(setting, value=value) for value in expand_range(str(setting.value))]
    except ValueError as error:
        raise setting.refuse(str(error)) from None


def _is_sweep(option: Setting) -> bool:
    """A range is, and so is a sequence, unless it is the two ends of a link."""
    value = option.value
    if _is_range(option):
        return True
    if option.key[-1] == "ends" and isinstance(value, list | tuple):
        return any(not isinstance(end, str) or ">" in end for end in value)
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


@dataclass
class Sweep:
    origin: str = COMMAND_LINE
    path: Path | None = None
    fixed: Settings = field(default_factory=dict)
    axes: dict[Key, list[Setting]] = field(default_factory=dict)
    options: Settings = field(default_factory=dict)  # those that are not from the file

    @classmethod
    def read(cls, path: Path) -> "Sweep":
        origin = str(path)
        leaves = list(flatten(read_toml(path)))
        fixed = [(key, value) for key, value in leaves if key[0].lower() != "sweep"]
        swept = [
            (".".join(key[1:]).split("."), values)
            for key, values in leaves
            if key[0].lower() == "sweep" and values != {}
        ]
        sweep = cls(origin, path)
        sweep.fixed = collect(Setting(tidy_key(key), value, origin) for key, value in fixed)
        for axis in collect(Setting(tidy_key(key), value, origin) for key, value in swept).values():
            if axis.key == ("",):
                raise InputError(f'{origin}: sweep is a table of lists, as in "flow.mtu" = [576]')
            sweep.add_axis(axis)
        return sweep

    @classmethod
    def load(cls, path: str | Path | None, options: Mapping[str, object]) -> "Sweep":
        """A file, or the default scenario, with the options on top."""
        sweep = cls.read(Path(path)) if path else cls()
        sweep.override(options)
        return sweep

    def add_axis(self, axis: Setting) -> None:
        if axis.key in (("title",), ("runs",)):
            raise axis.refuse(r"this is one value for the whole sweep; in --set, a comma is \,")
        values = [axis.value] if _is_range(axis) else axis.value
        if not isinstance(values, list) or not values:
            raise axis.refuse("a swept key takes a list of one or more values, or a range")
        if any(isinstance(value, Mapping) for value in values):
            raise axis.refuse("a table cannot be swept; sweep the keys in it")
        settings = self.axes[axis.key] = []
        for value in values:
            settings += _expand(replace(axis, value=value))
            self.check_size(len(settings))

    def override(self, options: Mapping[str, object]) -> None:
        """Set dotted keys. A sequence of values sweeps the key, and one value ends its sweep."""
        origin = self.origin if self.origin == COMMAND_LINE else f"{self.origin}, {COMMAND_LINE}"
        given = (Setting(tidy_key(key.split(".")), value, origin) for key, value in options.items())
        named = {key[1] for key in (*self.fixed, *self.axes) if key[0] == "flows" and key[1:]}
        self.options = collect(given)
        for key, setting in self.options.items():
            if named and key[0] == "flows" and key[1:] and key[1] not in named:
                raise setting.refuse(f"no such flow; the file has {', '.join(sorted(named))}")
            if _is_sweep(setting):
                assert isinstance(setting.value, Iterable)
                self.add_axis(
                    setting if _is_range(setting) else replace(setting, value=list(setting.value))
                )
            else:
                self.axes.pop(key, None)
                self.fixed[key] = setting

    def locate(self, setting: Setting) -> Path:
        """A path in the file is taken from the file's folder, and one in an option from here."""
        folder = self.path.parent if self.path and setting.origin == self.origin else Path()
        return folder / str(setting.value)

    def count_points(self) -> int:
        return math.prod(len(values) for values in self.axes.values())

    def expand(self) -> Iterator[Settings]:
        """Every combination, with the first axis changing slowest."""
        for combination in itertools.product(*self.axes.values()):
            yield self.fixed | {setting.key: setting for setting in combination}

    def check_size(self, runs: int, rows: int = 0) -> None:
        for count, most, things in ((runs, MAX_RUNS, "runs"), (rows, MAX_ROWS, "rows of flows")):
            if count > most:
                raise InputError(
                    f"{self.origin}: the sweep and runs come to {count:,} {things} or more; "
                    f"at most {most:,} are allowed"
                )
