"""Figures for groups of jobs over time: what ad hoc reports and the screen are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from llview_tui.accounting import periods
from llview_tui.accounting.books import Books
from llview_tui.accounting.expressions import Expression
from llview_tui.accounting.metrics import Metric
from llview_tui.accounting.periods import ALWAYS, Period, Unit
from llview_tui.accounting.properties import Property
from llview_tui.accounting.questions import Question
from llview_tui.base.plot import Plot, Series, Shape
from llview_tui.base.text import natural_key

#: In a chart, the name of the jobs that lack a value, and that of the smaller groups together.
NONE, OTHERS = "(none)", "(others)"


class Line(NamedTuple):
    #: Its position in the summary's periods.
    period: int
    keys: tuple[Any, ...]
    #: For each metric, its totals.
    totals: tuple[tuple[Any, ...], ...]


@dataclass(frozen=True)
class Summary:
    by: Sequence[Property]
    metrics: Sequence[Metric]
    #: Each with its name. That is None without a unit, and for the jobs that have no date.
    periods: Sequence[tuple[Period, str | None]]
    lines: Sequence[Line]

    def figure(self, metric: int, lines: Sequence[Line]) -> Any:
        """Of those lines together."""
        return self.metrics[metric].of_groups([line.totals[metric] for line in lines])

    def groups(self, metric: int) -> dict[tuple[Any, ...], list[Line]]:
        """By their keys, those with the largest figure first; job sizes from the smallest."""
        found: dict[tuple[Any, ...], list[Line]] = {}
        for line in self.lines:
            found.setdefault(line.keys, []).append(line)
        keys = sorted(found, key=lambda keys: natural_key(repr(keys)))
        if [one.name for one in self.by] not in (["size"], ["cpus"]):
            keys.sort(key=lambda keys: -(self.figure(metric, found[keys]) or 0))
        return {one: found[one] for one in keys}

    def plot(self, metric: int, most: int, ranked_by: int | None = None) -> Plot:
        """Over time if it has named periods. Beyond `most` groups, the rest count as one."""
        groups = self.groups(metric if ranked_by is None else ranked_by)
        named = [(self._name(keys, metric), lines) for keys, lines in groups.items()]
        if len(named) > most + 1:
            named[most:] = [(OTHERS, [line for _, lines in named[most:] for line in lines])]
        chosen = self.metrics[metric]
        show = chosen.show if chosen.scale == 1 and not chosen.stacks else None

        def value(lines: Sequence[Line]) -> float | None:
            figure = self.figure(metric, lines)
            return None if figure is None else figure / chosen.scale

        dated = {n: name for n, (_, name) in enumerate(self.periods) if name}
        if not dated:
            series = [Series(chosen.title, [value(lines) for _, lines in named])]
            return Plot(Shape.BARS, [name for name, _ in named], series, chosen.title, show)
        series = [Series(name, list(map(value, _by_period(lines, dated)))) for name, lines in named]
        shape = Shape.STACKED if chosen.stacks else Shape.LINES
        return Plot(shape, list(dated.values()), series, chosen.title, show)

    def _name(self, keys: Sequence[Any], metric: int) -> str:
        names = (one.format(key) or NONE for one, key in zip(self.by, keys, strict=True))
        return ", ".join(names) or self.metrics[metric].title


def _by_period(lines: Sequence[Line], wanted: dict[int, str]) -> list[list[Line]]:
    found: dict[int, list[Line]] = {period: [] for period in wanted}
    for line in lines:
        found.get(line.period, []).append(line)
    return list(found.values())


class Scope(NamedTuple):
    """Which jobs count, and for how much."""

    where: Expression | None = None
    period: Period = ALWAYS
    pro_rata: bool = False


def summarise(
    books: Books,
    scope: Scope,
    metrics: Sequence[Metric],
    by: Sequence[Property] = (),
    unit: Unit | None = None,
) -> Summary:
    with books.database.reading():
        spans = _periods(books, scope, unit)
        edges = [period.start for period, _ in spans] + [period.stop for period, _ in spans[-1:]]
        totals = [total for one in metrics for total in one.totals]
        keys = [one.expression for one in by]
        groups = books.totals(Question(totals, keys, scope.where, edges, scope.pro_rata))
    cuts = list(pairwise(accumulate((len(one.totals) for one in metrics), initial=0)))
    lines = [Line(g.period, g.keys, tuple(g.totals[a:b] for a, b in cuts)) for g in groups]
    return Summary(by, metrics, spans, lines)


def _periods(books: Books, scope: Scope, unit: Unit | None) -> list[tuple[Period, str | None]]:
    """An open end of the scope's period is closed where the records end."""
    start, stop = scope.period
    extent = books.database.extent()
    if unit is None or extent is None:
        return [(scope.period, None)]
    if start <= 1:
        start = periods.around(extent.start, unit, books.zone).start
    if stop >= ALWAYS.stop:
        stop = periods.around(extent.stop - 1, unit, books.zone).stop
    edges = periods.split(Period(start, stop), unit, books.zone)
    spans = [(Period(*one), periods.label(one[0], unit, books.zone)) for one in pairwise(edges)]
    return [*[(Period(0, start), None)] * (scope.period.start == 0), *spans]
