"""How a key is declared: its default, its meaning, and the ns-3 attribute that it sets."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo

from atpsim import description
from atpsim.scenario import fields
from atpsim.scenario.units import parse_duration

_PARSERS: dict[str, Callable[[str], object]] = {
    "Boolean": lambda text: text == "true",
    "Uinteger": int,
    "Double": float,
    "Time": parse_duration,
}
AS_ATTRIBUTE = "the attribute's default"  # as a value of `unset`


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


@dataclass(frozen=True)
class About:
    unset: str = ""  # what applies when a default of None is left in place
    label: str = ""  # for a plot, if not its dotted name
    only_for: tuple[str, Collection[str]] | None = None  # another key, and the values it must have
    attribute: str = ""
    convert: Callable[[Any], object] = lambda value: value  # to the attribute's value


def key(default: object, meaning: str, *, alias: str | None = None, **about: Any) -> Any:
    """A key that Python acts on."""
    field: Any = Field(default, description=meaning, alias=alias)
    field.metadata.append(About(**about))
    return field


def attribute(name: str, meaning: str, *, default: object = None, **about: Any) -> Any:
    """A key that sets an ns-3 attribute. It has that one's default, or with `unset` none."""
    if about.get("unset") == AS_ATTRIBUTE:
        about["unset"] = description.find_attribute(name)["default"]
    if default is None and "unset" not in about:
        default = default_of(name)
    return key(default, meaning, attribute=name, **about)


def byte_attribute(name: str, meaning: str) -> Any:
    """The same for a time that may be a fraction of a nanosecond, which ns-3 holds as a number."""
    default = parse_duration(f"{default_of(name)} ns")
    return attribute(name, meaning, default=default, convert=lambda time: float(time.exact_ns))


def choice_attribute(name: str, meaning: str, **options: Any) -> Any:
    """The same for one of the names that the engine knows, which may come from a registry."""
    field = attribute(name, meaning, **options)
    field.metadata.append(fields.choice(*description.list_choices(name)))
    return field


def default_of(attribute: str) -> Any:
    described = description.find_attribute(attribute)
    return _PARSERS.get(described["type"], str)(described["default"])


def find_about(field: FieldInfo) -> About:
    return next((item for item in field.metadata if isinstance(item, About)), About())


def find_kind(field: FieldInfo) -> fields.Kind | None:
    """None for plain text and truth values."""
    return next((item for item in field.metadata if isinstance(item, fields.Kind)), None)


@cache
def list_abouts(model: type[Table]) -> dict[str, About]:
    return {name: find_about(field) for name, field in model.model_fields.items()}


def applies(table: Table, name: str) -> bool:
    """Whether the key has any effect, given the table's others."""
    condition = list_abouts(type(table)).get(name, About()).only_for
    return not condition or getattr(table, condition[0]) in condition[1]


def list_attributes(table: Table, but: Collection[str] = ()) -> dict[str, object]:
    """What a table and those within it set, but for some of its keys."""
    attributes: dict[str, object] = {}
    for name, about in list_abouts(type(table)).items():
        value = getattr(table, name)
        if value is None or name in but or (about.only_for and not applies(table, name)):
            continue
        if about.attribute:
            attributes[about.attribute] = about.convert(value)
        elif isinstance(value, Table):
            attributes |= list_attributes(value)
    return attributes
