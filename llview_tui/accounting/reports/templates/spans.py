"""Dates as templates write them, and periods with their splits."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from llview_tui.accounting import periods
from llview_tui.accounting.periods import ALWAYS, Period, Unit
from llview_tui.base import units
from llview_tui.base.errors import QueryError

MOST_SPLITS = 1000
DAY = 86400
_SECONDS = {"second": 1, "minute": 60, "hour": 3600}
_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "year": 12}
UNITS = (*_SECONDS, *_DAYS, *_MONTHS)
_DAY_FIRST = re.compile(r"(?:(\d\d?)-)?(\d\d?)-(\d{4})(?=$|[ T])")
#: The longest period, in days, that is split by each unit if the template names none.
_FITTING = ((2, Unit.HOUR), (62, Unit.DAY), (190, Unit.WEEK), (1500, Unit.MONTH))


def named(text: str, zone: ZoneInfo) -> Period:
    """The year, month, day, minute or second that a date names."""
    text = text.strip()
    if period := periods.relative(text, zone):
        return period
    written = text
    if found := _DAY_FIRST.match(text):
        fields = (one.zfill(2) for one in found.groups()[::-1] if one)
        written = "-".join(fields) + text[found.end() :]
    try:
        start, end = units.parse_period(written, zone)
    except ValueError as error:
        raise QueryError(f"Cannot use the date {text[:40]!r}: {error}") from None
    if not -DAY <= start < ALWAYS.stop:
        raise QueryError(f"Cannot use the date {text[:40]!r}: it is not between 1970 and 2200")
    return Period(start, end + 1)


def shifted(moment: int, unit: str, count: int, zone: ZoneInfo) -> int:
    """Days and longer units follow the clocks. A month from 31 January ends with February."""
    try:
        local = datetime.fromtimestamp(moment, zone)
        if unit in _SECONDS:
            later = moment + _SECONDS[unit] * count
        elif unit in _DAYS:
            later = int((local + timedelta(_DAYS[unit] * count)).timestamp())
        else:
            year, month = divmod(local.year * 12 + local.month - 1 + _MONTHS[unit] * count, 12)
            day = min(local.day, calendar.monthrange(year, month + 1)[1])
            later = int(local.replace(year, month + 1, day).timestamp())
    except (ValueError, OverflowError):
        later = 2 * ALWAYS.stop
    if later >= 2 * ALWAYS.stop:
        raise QueryError("The period ends too far in the future")
    return later


def evenly(period: Period, count: int) -> list[int]:
    start, stop = period
    return sorted({start + (stop - start) * n // count for n in range(count + 1)})


@dataclass(frozen=True)
class Span:
    """A period and how it is split: by a unit, or into equal parts, or else as suits its length."""

    period: Period
    zone: ZoneInfo
    unit: str = ""
    #: Of units in a split; without a unit, of splits.
    count: int = 0
    #: It is one split of another, so a request's dates do not replace it.
    derived: bool = False

    def edges(self) -> list[int]:
        start, stop = self.period
        if self.unit:
            edges = [start]
            while edges[-1] < stop:
                if len(edges) > MOST_SPLITS:
                    raise QueryError(f"The period has more than {MOST_SPLITS:,} splits")
                later = shifted(start, self.unit, self.count * len(edges), self.zone)
                edges.append(min(later, stop))
            return sorted(set(edges))
        if self.count:
            return evenly(self.period, self.count)
        unit = next((unit for days, unit in _FITTING if stop - start <= days * DAY), Unit.YEAR)
        return periods.split(self.period, unit, self.zone)

    def splits(self) -> list["Span"]:
        return [Span(Period(*one), self.zone, derived=True) for one in pairwise(self.edges())]

    def moved(self, period: Period | None) -> "Span":
        return replace(self, period=period) if period and not self.derived else self

    def __str__(self) -> str:
        return periods.describe(self.period, self.zone)


def parse_span(text: str, zone: ZoneInfo) -> Span:
    """Such as 2026-03, or 2026-01..2026-03, which includes March."""
    first, dots, last = text.partition("..")
    period = Period(named(first, zone).start, named(last if dots else first, zone).stop)
    if period.start >= period.stop:
        raise QueryError(f"The period {text!r} ends before it starts")
    return Span(period, zone)


def _writer(form: str, zone: ZoneInfo) -> Callable[[int], str]:
    return lambda moment: datetime.fromtimestamp(moment, zone).strftime(form)


def headings(edges: list[int], zone: ZoneInfo) -> list[str]:
    """Each split's start and end, as Grid-SAFE heads a chart's columns."""
    form = "%Y-%m-%d"
    if max(stop - start for start, stop in pairwise(edges)) < DAY - 3600:
        form = "%H:%M:%S" if edges[-1] - edges[0] <= DAY else "%Y-%m-%dT%H:%M:%S"
    write = _writer(form, zone)
    return [f"{write(start)} {write(stop)}" for start, stop in pairwise(edges)]


def axis_labels(edges: list[int], zone: ZoneInfo) -> list[str]:
    """Each split's start, as briefly as tells it from the others."""
    starts = edges[:-1]
    for unit, form in ((Unit.YEAR, "%Y"), (Unit.MONTH, "%Y-%m")):
        if starts[1:] and all(periods.around(one, unit, zone).start == one for one in starts):
            return list(map(_writer(form, zone), starts))
    date = "%m-%d " if edges[-1] - edges[0] > DAY else ""
    for form in ("%Y-%m-%d", f"{date}%H:%M", f"{date}%H:%M:%S"):
        labels = list(map(_writer(form, zone), starts))
        if len(set(labels)) == len(labels):
            return labels
    return [units.iso_time(one, zone) for one in starts]
