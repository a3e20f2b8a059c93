"""Cuts periods into the whole months and days that have sums, and what is left at their ends."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from llview_tui.accounting import periods
from llview_tui.accounting.periods import ALWAYS, Period, Unit
from llview_tui.accounting.store.sums import Tier

JOBS = "jobs"


class Piece(NamedTuple):
    #: A tier's table, or JOBS.
    table: str
    start: int
    stop: int
    #: The position of the period that it is part of.
    period: int


def cover(edges: Sequence[int], tiers: Sequence[Tier], zone: ZoneInfo) -> Iterator[Piece]:
    def cut(start: int, stop: int, tiers: Sequence[Tier], period: int) -> Iterator[Piece]:
        if start >= stop:
            return
        if not tiers:
            yield Piece(JOBS, start, stop, period)
            return
        tier, *finer = tiers
        first, last = _holding(start, tier.unit, zone), _holding(stop, tier.unit, zone).start
        inner = Period(start if first.start == start else first.stop, last)
        if inner.start >= inner.stop:
            yield from cut(start, stop, finer, period)
            return
        yield from cut(start, inner.start, finer, period)
        yield Piece(tier.table, *inner, period)
        yield from cut(inner.stop, stop, finer, period)

    for position, (start, stop) in enumerate(pairwise(edges)):
        yield from cut(start, stop, tiers, position)


def _holding(moment: int, unit: Unit, zone: ZoneInfo) -> Period:
    """No job lies beyond the ends of time, so those count as the start of any unit."""
    return Period(moment, moment) if moment in ALWAYS else periods.around(moment, unit, zone)


def merged(ranges: Iterable[tuple[int, int]], most: int = 20) -> list[tuple[int, int]]:
    """Ranges that hold the same numbers and do not overlap. Too many become one."""
    joined: list[tuple[int, int]] = []
    for first, last in sorted(one for one in ranges if one[0] <= one[1]):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return joined if len(joined) <= most else [(joined[0][0], joined[-1][1])]
