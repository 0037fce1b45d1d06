"""What the engine says of itself. Attributes, link types and header sizes are written there."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from atpsim.errors import RunError
from atpsim.installation import ask_engine, find_engine

Fields = dict[str, str]


def read_fields(words: Iterable[str]) -> Fields:
    return dict(word.partition("=")[::2] for word in words)


@cache
def ask() -> dict[str, dict[str, Fields]]:
    """The fields of each line, by its kind and its name."""
    status, text = ask_engine("describe")
    if status != 0:
        raise RunError(
            f"{find_engine()} is broken or out of date; run ./waf build. It says: {text}"
        )
    described: dict[str, dict[str, Fields]] = defaultdict(dict)
    for kind, name, *words in (line.split() for line in text.splitlines() if "=" in line):
        described[kind][name] = read_fields(words)
    return described


def find_attribute(name: str) -> Fields:
    """Its type and default, and its range or choices. The name is as in AtmSwitch::Buffer."""
    if name not in ask()["attribute"]:
        raise RunError(f"the engine has no attribute {name}; run ./waf build")
    return ask()["attribute"][name]


def list_choices(attribute: str) -> tuple[str, ...]:
    return tuple(find_attribute(attribute)["choices"].split("|"))
