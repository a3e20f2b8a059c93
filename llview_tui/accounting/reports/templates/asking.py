"""One run of a template: every question that it puts to the books, and its limits."""

import contextlib
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from llview_tui.accounting.books import Books
from llview_tui.accounting.expressions import Apply, Expression, all_of, call
from llview_tui.accounting.periods import ALWAYS, Period
from llview_tui.accounting.questions import Group, How, Question, Total
from llview_tui.accounting.reports.templates.spans import Span
from llview_tui.accounting.store.listing import Selection
from llview_tui.base.errors import QueryError

#: For one report. A server runs templates for others.
LIMITS = {
    **{"questions": 1000, "rows": 100_000, "groups": 500_000, "cells": 1_000_000},
    **{"expanded elements": 500_000, "characters": 20_000_000},
}
#: Of CPU time, beside the store's. It stops whatever is slow without being large.
MOST_SECONDS = 60


class Bounds(NamedTuple):
    """The dates by which a job belongs to a period. Without any, it belongs to all."""

    end: Expression | None
    start: Expression | None = None
    #: With both dates, sums take only the share that lies within.
    shared: bool = False


class Jobs(NamedTuple):
    """What an element is about."""

    span: Span
    bounds: Bounds
    where: Expression | None = None
    order: Expression | None = None
    descending: bool = False


@dataclass
class Run:
    books: Books
    #: Nothing in a template lifts it.
    fixed: Expression | None = None
    pro_rata: bool = False
    #: In place of the outermost period.
    period: Period | None = None
    _spent: Counter[str] = field(default_factory=Counter)
    _answers: dict[Question, list[Group]] = field(default_factory=dict)
    _started: float = field(default_factory=time.thread_time)

    @property
    def by_end(self) -> Bounds:
        return Bounds(self.books.catalog["ended"].expression)

    @property
    def by_run(self) -> Bounds:
        return Bounds(self.by_end.end, self.books.catalog["started"].expression, shared=True)

    def spend(self, what: str, count: int = 1) -> None:
        self._spent[what] += count
        if self._spent[what] > LIMITS[what]:
            raise QueryError(
                f"The report needs more than {LIMITS[what]:,} {what}", "Narrow it down."
            )
        if time.thread_time() - self._started > MOST_SECONDS:
            raise QueryError(f"The template takes more than {MOST_SECONDS} seconds to lay out")

    @contextlib.contextmanager
    def _asking(self) -> Iterator[None]:
        self.spend("questions")
        before = time.thread_time()
        yield
        self._started += time.thread_time() - before

    def sources(self) -> set[str]:
        stored = self.books.database.run("SELECT source FROM sources")
        return {*self.books.settings.sources, *(name for (name,) in stored)}

    def totals(
        self,
        jobs: Jobs,
        totals: Sequence[Total],
        by: Sequence[Expression] = (),
        edges: Sequence[int] = (),
    ) -> list[Group]:
        """Of the whole period, unless edges split it."""
        edges, bounds = tuple(edges or jobs.span.period), jobs.bounds
        if not (bounds.shared and bounds.start and bounds.end):
            return self._totals(jobs, totals, by, edges)
        # Where a template shares jobs out, an average is one over time, such as of busy CPUs.
        length = call("max", call("-", bounds.end, bounds.start), 0)
        timed = [one.how is How.AVERAGE and not one.of.text for one in totals]
        asked = [
            Total(How.SUM, call("*", one.of, length)) if over_time else one
            for one, over_time in zip(totals, timed, strict=True)
        ]

        def averaged(group: Group) -> Group:
            seconds = edges[group.period + 1] - edges[group.period]
            pairs = zip(group.totals, timed, strict=True)
            return group._replace(totals=tuple(v / seconds if t and v else v for v, t in pairs))

        return list(map(averaged, self._totals(jobs, asked, by, edges)))

    def _totals(
        self, jobs: Jobs, totals: Sequence[Total], by: Sequence[Expression], edges: Sequence[int]
    ) -> list[Group]:
        bounds, where = jobs.bounds, all_of(self.fixed, jobs.where)
        if bounds in (self.by_end, self.by_run) or (bounds.end is None and len(edges) > 2):
            pro_rata = self.pro_rata or bounds.shared
            return self._ask(Question(tuple(totals), tuple(by), where, edges, pro_rata))
        if bounds.end and not bounds.start and len(edges) > 2:
            where = all_of(where, _within(bounds, Period(edges[0], edges[-1])))
            split = Apply(partial(bisect_right, edges), bounds.end)
            groups = self._ask(Question(tuple(totals), (split, *by), where))
            return [Group(one.keys[0] - 1, one.keys[1:], one.totals) for one in groups]
        # The store shares out only runs, so other spans of a job take a question for each split.
        groups = []
        for number, period in enumerate(map(Period._make, pairwise(edges))):
            weighted = tuple(_weighted(one, bounds, period) for one in totals)
            question = Question(weighted, tuple(by), all_of(where, _within(bounds, period)))
            groups += (one._replace(period=number) for one in self._ask(question))
        return groups

    def _ask(self, question: Question) -> list[Group]:
        if question not in self._answers:
            with self._asking():
                self._answers[question] = self.books.totals(question)
            self.spend("groups", len(self._answers[question]))
        return self._answers[question]

    def rows(
        self, jobs: Jobs, columns: Sequence[Expression], skip: int = 0, most: int | None = None
    ) -> list[tuple[Any, ...]]:
        where, period, bounds = all_of(self.fixed, jobs.where), jobs.span.period, jobs.bounds
        pro_rata = self.pro_rata or bounds.shared
        if bounds not in (self.by_end, self.by_run):
            where, period, pro_rata = all_of(where, _within(bounds, period)), ALWAYS, False
        room = min(LIMITS["rows"], LIMITS["cells"] // max(len(columns), 1)) + 1
        limit = room if most is None else min(skip + most, room)
        order = jobs.order or self.by_end.end
        which = Selection(where, period, pro_rata, order, jobs.descending, limit)
        with self._asking():
            rows = list(self.books.rows(columns, which))
        self.spend("rows", len(rows))
        self.spend("cells", len(rows) * len(columns))
        return rows[skip:]


def _within(bounds: Bounds, period: Period) -> Expression | None:
    if bounds.end is None:
        return None
    start = bounds.start or bounds.end
    begun = call("or", call(">", bounds.end, period.start), call(">=", start, period.start))
    return call("and", begun, call("<", start, period.stop), call(">=", bounds.end, period.start))


def _weighted(total: Total, bounds: Bounds, period: Period) -> Total:
    end, start, shared = bounds
    if not (shared and start and end and total.how is How.SUM):
        return total
    inside = call("-", call("min", end, period.stop), call("max", start, period.start))
    share = call("coalesce", call("/", inside, call("-", end, start)), 1)
    return Total(How.SUM, call("*", total.of, share))
