"""Values from outside a template's own text, and how they are read and written."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Any
from zoneinfo import ZoneInfo

from llview_tui.accounting.periods import ALWAYS
from llview_tui.accounting.reports.templates import spans
from llview_tui.base import units
from llview_tui.base.errors import QueryError
from llview_tui.base.text import natural_key

#: Grid-SAFE's name for the jobs that lack what they are grouped by.
UNKNOWN = "Unknown"
MOST_DIGITS = 15


class Kind(Enum):
    NUMBER = auto()
    TEXT = auto()
    #: Both are held in seconds, and count in milliseconds where they are used as numbers.
    DATE = auto()
    DURATION = auto()
    FLAG = auto()
    PERIOD = auto()
    #: Text from a fixed list, which may therefore name a property.
    CHOICE = auto()


@dataclass(frozen=True)
class Given:
    """A parameter's, a record's or an atom's value. It is never read as template text."""

    value: Any
    kind: Kind
    #: For people.
    shown: str
    #: What else a loop's variable is asked for, by the expressions' texts.
    facts: Mapping[str, "Given"] = field(default_factory=dict)

    @property
    def is_set(self) -> bool:
        return self.value is not None and self.value is not False and self.value != ""


def given(value: Any, kind: Kind, zone: ZoneInfo) -> Given:
    if value is None:
        return Given(None, kind, "")
    if kind is Kind.DATE:
        return Given(value, kind, write_date(value, "", zone))
    if kind is Kind.FLAG:
        return Given(value, kind, str(value).lower())
    return Given(value, kind, write_duration(value) if kind is Kind.DURATION else str(value))


def order_key(value: Any) -> tuple[int, Any]:
    """Numbers, then texts, then what is missing."""
    if value is None:
        return 2, 0
    return (1, (natural_key(value), value)) if isinstance(value, str) else (0, value)


def read_number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) < 2**63:
        raise QueryError(f"Cannot use {text[:40]!r}: write a number")
    return int(value) if value.is_integer() else value


def read_count(text: str, least: int, most: int) -> int:
    value = read_number(text)
    if not (isinstance(value, int) and least <= value <= most):
        raise QueryError(f"Cannot use {text[:40]!r}: write a whole number, {least} to {most:,}")
    return value


def read_flag(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise QueryError(f"Cannot use {text[:40]!r}: write true or false")
    return word in ("true", "yes", "on", "1")


def read_as(kind: Kind, text: str, zone: ZoneInfo) -> Any:
    if kind is Kind.DATE:
        return spans.named(text, zone).start
    if kind is Kind.DURATION and not text.isdecimal():
        try:
            return read_number(str(units.parse_duration(text)))
        except ValueError as error:
            raise QueryError(f"Cannot use {text[:40]!r}: {error}") from None
    return read_number(text) if kind in (Kind.NUMBER, Kind.DURATION) else text


def one_of(options: Mapping[str, Any], text: str) -> Any:
    for name, meaning in options.items():
        if name.lower() == text.lower():
            return meaning
    raise QueryError(f"{text[:40]!r} is not supported", f"Write one of {', '.join(options)}.")


@dataclass(frozen=True)
class Digits:
    """A number's format. Halves round to even, as they do in Java."""

    least: int = 0
    most: int = 3
    whole: int = 1
    percent: bool = False

    def __call__(self, value: float) -> str:
        places = max(self.least, self.most)
        value = round(value * (100 if self.percent else 1), places) + 0.0
        whole, _, fraction = f"{value:,.{places}f}".partition(".")
        if self.whole > 1:
            whole = whole.replace(",", "").zfill(self.whole + (value < 0))
        fraction = fraction.rstrip("0").ljust(self.least, "0")
        return whole + f".{fraction}" * bool(fraction) + "%" * self.percent


def write_duration(seconds: float) -> str:
    return "-" * (seconds < 0) + units.format_duration(abs(seconds))


#: The formats that a template can name for a number.
NUMBER_FORMATS: dict[str, Callable[[float], str]] = {
    **{"Duration": write_duration, "Memory": units.format_size},
    **{"Percent": Digits(0, 0, percent=True), "DetailedPercent": Digits(0, 2, percent=True)},
}
_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%-m", "dd": "%d"},
    **{"d": "%-d", "HH": "%H", "H": "%-H", "hh": "%I", "h": "%-I", "mm": "%M", "ss": "%S"},
    **{"EEEE": "%A", "EEE": "%a", "E": "%a", "a": "%p", "z": "%Z", "Z": "%z"},
}
_DATE_PIECE = re.compile(r"'([^']*)'|([A-Za-z])\2*")


def is_date(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 4 * ALWAYS.stop


def write_date(moment: float, pattern: str, zone: ZoneInfo) -> str:
    """The pattern is that of Java's SimpleDateFormat. Without one, midnight has no time."""
    if not is_date(moment):
        raise QueryError(f"{moment} is no date")
    local = datetime.fromtimestamp(moment, zone)
    if not pattern:
        return local.strftime("%Y-%m-%d %H:%M:%S").removesuffix(" 00:00:00")

    def piece(found: re.Match[str]) -> str:
        if found[1] is not None:
            return found[1] or "'"
        if found[0] not in _DATE_FIELDS:
            known = " ".join(_DATE_FIELDS)
            raise QueryError(f"{found[0]!r} in a date format is not supported", f"Use {known}.")
        return local.strftime(_DATE_FIELDS[found[0]])

    return _DATE_PIECE.sub(piece, pattern)


def formatted(one: Given, name: str, zone: ZoneInfo) -> Given:
    """In one of the formats that Grid-SAFE has names for."""
    value = one.value
    if value is None:
        return one
    if one.kind is Kind.PERIOD:
        start, stop = (given(edge, Kind.DATE, zone) for edge in value.period)
        words = dict.fromkeys(
            ("DateRange", "ConcisePeriod"), Given(str(value), Kind.TEXT, one.shown)
        )
        chosen: Given = one_of(
            {"Period": one, "PeriodStart": start, "PeriodEnd": stop, **words}, name
        )
        return chosen
    if one.kind is Kind.DATE:
        pattern = one_of({"Date": "yyyy-MM-dd", "DateTime": "yyyy-MM-dd HH:mm:ss"}, name)
        return Given(value, one.kind, write_date(value, pattern, zone))
    forms = NUMBER_FORMATS if one.kind in (Kind.NUMBER, Kind.DURATION) else {"Name": str}
    return Given(value, one.kind, one_of(forms, name)(value))
