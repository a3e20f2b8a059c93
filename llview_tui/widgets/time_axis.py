"""A stretch of time across some columns, and round times to mark on it."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

_HOUR, _DAY = 3600, 86400
_INTERVALS = (
    *(60, 120, 300, 600, 900, 1800),
    *(hours * _HOUR for hours in (1, 2, 3, 6, 12)),
    *(days * _DAY for days in (1, 2, 7, 14, 28)),
)
_TICK_COLUMNS = 9


class TimeAxis(NamedTuple):
    start: float
    #: Seconds in a column.
    step: float
    columns: int

    def time(self, column: int) -> float:
        return self.start + column * self.step

    def column(self, time: float) -> int:
        return math.floor((time - self.start) / self.step + 1e-6)

    def cells(self, start: float, end: float | None) -> range:
        """The columns in view that the period touches. However short, it touches one."""
        first = self.column(start)
        last = self.columns if end is None else math.ceil((end - self.start) / self.step - 1e-6)
        return range(max(0, first), min(self.columns, max(last, first + 1)))

    def ticks(self) -> Iterator[tuple[int, str]]:
        """Columns and their labels, by the local clock."""
        least = _TICK_COLUMNS * self.step
        interval = next((one for one in _INTERVALS if one >= least), _INTERVALS[-1])
        moment = datetime.fromtimestamp(max(_DAY, self.start))
        moment = moment.replace(hour=0, minute=0, second=0, microsecond=0)
        moment -= timedelta(days=(moment.toordinal() - 1) % max(1, interval // _DAY))
        while (column := self.column(moment.timestamp())) < self.columns:
            if column >= 0:
                day = "%b %d" if interval > _DAY else "%a %d"
                yield column, moment.strftime("%H:%M" if moment.hour or moment.minute else day)
            moment += timedelta(seconds=interval)


def clock(time: float, now: float) -> str:
    """As short as is unambiguous."""
    moment = datetime.fromtimestamp(time)
    days = (moment.date() - datetime.fromtimestamp(now).date()).days
    return moment.strftime(
        "%H:%M" if not days else "%a %H:%M" if 0 < days < 7 else "%Y-%m-%d %H:%M"
    )
