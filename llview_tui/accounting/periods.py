"""Hours, days, weeks, months, quarters and years, as the clocks of one time zone count them."""

import re
import time
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from llview_tui.accounting.records import LATEST
from llview_tui.base import units
from llview_tui.base.errors import ConfigError, QueryError

MOST_PERIODS = 100_000


class Unit(StrEnum):
    HOUR = "hour"
    DAY = "day"
    #: From Monday.
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"


_MONTHS = {Unit.MONTH: 1, Unit.QUARTER: 3, Unit.YEAR: 12}


class Period(NamedTuple):
    start: int
    #: The first second after it.
    stop: int


#: It alone holds the records that have no end, since those are filed under 0.
ALWAYS = Period(0, LATEST + 1)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ConfigError(
            f"There is no time zone {name!r}", "Write one such as UTC or Europe/London."
        ) from None


def local_zone() -> ZoneInfo:
    import tzlocal

    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ConfigError(
            "This host's time zone has no name", "Give one, as in --timezone Europe/London."
        ) from None


def between(first: str | None, last: str | None, zone: ZoneInfo) -> Period:
    """From the start of what `first` names to the end of what `last` names. Either may be open."""
    if not (first or last):
        return ALWAYS
    start = _named(first, zone).start if first else 1
    stop = _named(last, zone).stop if last else ALWAYS.stop
    if first and last and start >= stop:
        raise QueryError(f"The period ends ({last}) before it starts ({first})")
    start = min(max(start, 1), LATEST)
    return Period(start, min(max(stop, start + 1), ALWAYS.stop))


def relative(text: str, zone: ZoneInfo) -> Period | None:
    """What "this week" or "last month" stands for. None for any other text."""
    found = re.fullmatch(r"(this|last)[ -](day|week|month|quarter|year)", text.strip().lower())
    if not found:
        return None
    period = around(time.time(), Unit(found[2]), zone)
    return around(period.start - 1, Unit(found[2]), zone) if found[1] == "last" else period


def _named(text: str, zone: ZoneInfo) -> Period:
    if period := relative(text, zone):
        return period
    try:
        start, last = units.parse_period(text, zone)
    except ValueError as error:
        raise QueryError(f"Cannot use the date {text!r}: {error}") from None
    return Period(start, last + 1)


def around(moment: float, unit: Unit, zone: ZoneInfo) -> Period:
    """The day, month and so on that holds the moment."""
    local = datetime.fromtimestamp(int(moment), zone)
    if unit is Unit.HOUR:
        start = int(moment) - local.minute * 60 - local.second
        return Period(start, start + 3600)
    day = local.date()
    if unit in _MONTHS:
        months = _MONTHS[unit]
        number = (day.year * 12 + day.month - 1) // months * months
        first, after = (date(n // 12, n % 12 + 1, 1) for n in (number, number + months))
    else:
        first = day - timedelta(day.weekday() if unit is Unit.WEEK else 0)
        after = first + timedelta(7 if unit is Unit.WEEK else 1)
    period = Period(_midnight(first, zone), _midnight(after, zone))
    # Some clocks have gone back from just after midnight, so that a date came twice.
    return period if moment < period.stop else around(period.stop, unit, zone)


def _midnight(day: date, zone: ZoneInfo) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=zone).timestamp())


def split(period: Period, unit: Unit, zone: ZoneInfo) -> list[int]:
    """The period's start, each start of a unit within it, and its stop."""
    edges = [period.start]
    while edges[-1] < period.stop:
        if len(edges) > MOST_PERIODS:
            raise QueryError(
                f"The period has more than {MOST_PERIODS:,} {unit}s", "Choose a shorter one."
            )
        edges.append(min(around(edges[-1], unit, zone).stop, period.stop))
    return edges


def label(moment: int, unit: Unit, zone: ZoneInfo) -> str:
    """The name of the unit that holds the moment. Names of days and longer units sort in order."""
    local = datetime.fromtimestamp(around(moment, unit, zone).start, zone)
    match unit:
        case Unit.HOUR:
            return local.isoformat(timespec="minutes")
        case Unit.QUARTER:
            return f"{local.year}-Q{(local.month + 2) // 3}"
    forms = {Unit.DAY: "%Y-%m-%d", Unit.WEEK: "%G-W%V", Unit.MONTH: "%Y-%m", Unit.YEAR: "%Y"}
    return local.strftime(forms[unit])


def describe(period: Period, zone: ZoneInfo) -> str:
    """Such as "March 2026", "2026-03-02 to 2026-03-08" or "all records"."""
    if period == ALWAYS:
        return "all records"
    for unit, form in ((Unit.DAY, "%Y-%m-%d"), (Unit.MONTH, "%B %Y"), (Unit.YEAR, "%Y")):
        if around(period.start, unit, zone) == period:
            return datetime.fromtimestamp(period.start, zone).strftime(form)

    def edge(moment: int, last: bool) -> str:
        if around(moment, Unit.DAY, zone).start == moment:
            return label(moment - last, Unit.DAY, zone)
        return units.format_time(moment, zone)

    if period.start <= 1:
        return f"up to {edge(period.stop, True)}"
    if period.stop >= ALWAYS.stop:
        return f"from {edge(period.start, False)}"
    return f"{edge(period.start, False)} to {edge(period.stop, True)}"
