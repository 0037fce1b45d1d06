"""Ranges in a sweep: FROM..TO, with a step, a factor or a number of logarithmic points."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from atpsim.scenario import units
from atpsim.scenario.schema import MAX_RUNS

_RANGE = re.compile(
    r"\s*(?P<first>[-+]?\.?\d[^:]*?)\s*\.\.\s*(?P<last>[-+]?\.?\d[^:]*?)"
    r"(?:\s*(?::|\sstep\s)\s*(?P<step>.+?))?\s*",
    re.IGNORECASE,
)
FORMS = "a range is FROM..TO, FROM..TO:STEP, FROM..TO:xFACTOR or FROM..TO:logPOINTS"
SIGNIFICANT_DIGITS = 4


class _Kind(NamedTuple):
    """A kind of quantity: how to read it as a number, and the unit of that number."""

    parse: Callable[[str], Decimal | int | float]
    unit: str
    is_whole: bool


def _parse_rate(text: str, in_cells: bool) -> Decimal:
    rate = units.parse_rate(text)
    if rate.in_cells != in_cells:
        raise ValueError(text)
    return rate.amount


_KINDS = (
    _Kind(units.parse_count, "", True),
    _Kind(units.parse_probability, "", False),
    _Kind(lambda text: units.parse_count(text, "cells", "cell"), " cells", True),
    _Kind(lambda text: units.parse_count(text, "packets", "packet"), " packets", True),
    _Kind(units.parse_size, " B", True),
    _Kind(lambda text: units.parse_duration(text).exact_ns, " ns", False),
    _Kind(lambda text: _parse_rate(text, in_cells=False), " b/s", False),
    _Kind(lambda text: _parse_rate(text, in_cells=True), " cells/s", False),
)


def is_range(value: object) -> bool:
    return isinstance(value, str) and len(value) < 200 and bool(_RANGE.fullmatch(value))


def expand_range(text: str) -> list[str]:
    """Both ends count. Raises ValueError, before making a value, if there would be too many."""
    match = _RANGE.fullmatch(text)
    assert match
    if "..." in text:
        raise ValueError(f"three dots could hide a decimal point; {FORMS}")
    step = (match["step"] or "").lower().replace(" ", "")
    is_linear = not step.startswith(("x", "*", "log"))
    texts = [match["first"], match["last"], *([match["step"]] if step and is_linear else [])]
    kind, (first, last, *stride) = _parse_alike(texts)
    if last < first:
        raise ValueError("a range must go upwards")
    if is_linear:
        if not stride and (kind.unit not in ("", " cells", " packets") or not kind.is_whole):
            raise ValueError(f"this range needs a step; {FORMS}")
        values = _add_steps(first, last, stride[0] if stride else Decimal(1))
    else:
        values = _multiply_steps(first, last, step, kind.is_whole)
    return [f"{value.normalize():f}{kind.unit}" for value in dict.fromkeys(values)]


def _parse_alike(texts: list[str]) -> tuple[_Kind, list[Decimal]]:
    for kind in _KINDS:
        with suppress(ValueError):
            numbers = [Decimal(str(kind.parse(text))) for text in texts]
            if all(number.is_finite() for number in numbers):
                _refuse_mixed_units(texts, numbers)
                return kind, numbers
    raise ValueError(f"its ends and step must be numbers, all with a unit or none; {FORMS}")


def _refuse_mixed_units(texts: list[str], numbers: list[Decimal]) -> None:
    """In 1..8MiB, the 1 could be a byte or a mebibyte."""
    if len({text[-1].isdigit() for text, number in zip(texts, numbers, strict=True) if number}) > 1:
        raise ValueError


def _check_count(count: int | Decimal) -> int:
    if count > MAX_RUNS:
        raise ValueError(f"a range may have at most {MAX_RUNS:,} values")
    return int(count)


def _add_steps(first: Decimal, last: Decimal, stride: Decimal) -> list[Decimal]:
    if stride <= 0:
        raise ValueError("a range's step must be above zero")
    return [first + index * stride for index in range(_check_count((last - first) / stride + 1))]


def _multiply_steps(first: Decimal, last: Decimal, step: str, is_whole: bool) -> list[Decimal]:
    if first <= 0:
        raise ValueError("log steps must start above zero; list 0 beside the range")
    span = (last / first).ln()
    if points := re.fullmatch(r"log(\d*)", step):
        count = _check_count(int(points[1] or 0))
        if count < 2:
            raise ValueError("log steps need at least 2 points, as in log5")
        inner = (first * (span * index / (count - 1)).exp() for index in range(1, count - 1))
        return [first, *(min(max(_round(value, is_whole), first), last) for value in inner), last]
    if not (match := re.fullmatch(r"[x*](\d+\.?\d*)", step)) or Decimal(match[1]) <= 1:
        raise ValueError(f"a factor must be above 1; {FORMS}")
    factor = Decimal(match[1])
    count = _check_count(math.floor(span / factor.ln() + Decimal("1e-12")) + 1)
    values = [first * factor**index for index in range(count)]
    return [value.to_integral_value() for value in values] if is_whole else values


def _round(value: Decimal, is_whole: bool) -> Decimal:
    return value.to_integral_value() if is_whole else Decimal(f"{value:.{SIGNIFICANT_DIGITS}g}")
