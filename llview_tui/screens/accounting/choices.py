"""The views, and what the user has chosen to see in them."""

from typing import NamedTuple
from zoneinfo import ZoneInfo

from llview_tui.accounting import periods
from llview_tui.accounting.expressions import Expression
from llview_tui.accounting.periods import ALWAYS, Period, Unit
from llview_tui.accounting.records import EARLIEST, LATEST


class View(NamedTuple):
    title: str
    #: The first of each is the usual one.
    groupings: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    #: Further metrics, for the table.
    beside: tuple[str, ...] = ()


_AMOUNTS = ("core_seconds", "jobs", "gpu_seconds", "cpu_seconds", "wall_seconds", "charge")
_USUAL = ("jobs", "core_seconds", "cpu_efficiency", "mean_wait_seconds", "gpu_seconds", "failed")
USAGE, TOP, WAITS, SIZES, EFFICIENCY, ALLOCATIONS = VIEWS = (
    View("Usage", ("project", "user", "queue"), _AMOUNTS, _USUAL),
    View("Top", ("user", "project", "queue"), _AMOUNTS, _USUAL),
    View(
        *("Waits", ("queue", "size", "project", "user")),
        *(("mean_wait_seconds", "median(wait)", "max(wait)"), _USUAL),
    ),
    View("Sizes", ("size", "node_count", "gpus"), _AMOUNTS, _USUAL),
    View(
        *("Efficiency", ("user", "project", "queue", "size")),
        *(("cpu_efficiency", "unused_seconds", "failed_share"), ("unused_seconds", *_USUAL)),
    ),
    View("Allocations"),
)
#: The lengths of a period, each with the unit of its columns. None is all that is stored.
SPANS: dict[Unit | None, Unit] = {
    **{Unit.DAY: Unit.HOUR, Unit.WEEK: Unit.DAY, Unit.MONTH: Unit.DAY},
    **{Unit.QUARTER: Unit.WEEK, Unit.YEAR: Unit.MONTH, None: Unit.MONTH},
}
_TWO_YEARS = 2 * 366 * 86400


class When(NamedTuple):
    span: Unit | None = Unit.MONTH
    #: Within the period. None for the end of the latest job.
    moment: int | None = None

    def period(self, latest: int, zone: ZoneInfo) -> Period:
        return periods.around(self.moment or latest, self.span, zone) if self.span else ALWAYS

    def zoomed(self, step: int) -> "When":
        spans = list(SPANS)
        index = spans.index(self.span) + step
        return self._replace(span=spans[index]) if 0 <= index < len(spans) else self

    def moved(self, step: int, latest: int, now: int, zone: ZoneInfo) -> "When":
        """Never into a period that has not begun."""
        start, stop = self.period(latest, zone)
        moment = start - 1 if step < 0 else stop
        if not (self.span and EARLIEST + _TWO_YEARS < moment <= min(now, LATEST - _TWO_YEARS)):
            return self
        return self._replace(moment=min(periods.around(moment, self.span, zone).stop - 1, now))


class Subject(NamedTuple):
    """A row whose jobs can be listed."""

    title: str
    where: Expression | None
    #: None for the chosen one.
    period: Period | None = None


class Choice(NamedTuple):
    view: View = USAGE
    by: str = USAGE.groupings[0]
    metric: str = USAGE.metrics[0]
    when: When = When()
    pro_rata: bool = False
    filter: str = ""
    only_mine: bool = False
    #: Set while its jobs are listed.
    subject: Subject | None = None
