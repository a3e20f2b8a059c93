"""A report that is described on the spot: groups, a filter and a period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from llview_tui.accounting import filters, metrics, periods
from llview_tui.accounting.books import Books
from llview_tui.accounting.expressions import Expression, all_of
from llview_tui.accounting.metrics import Metric
from llview_tui.accounting.periods import Unit
from llview_tui.accounting.properties import Property
from llview_tui.accounting.questions import How
from llview_tui.accounting.reports.document import (
    Block,
    Chart,
    Column,
    Report,
    Table,
    Value,
    check_width,
)
from llview_tui.accounting.store.listing import Selection
from llview_tui.accounting.summary import OTHERS, Line, Scope, Summary, summarise
from llview_tui.base.errors import QueryError
from llview_tui.model.attributes import TIME

_ALWAYS_SHOWN = ("jobs", "wall_seconds", "core_seconds")
_CORE = _ALWAYS_SHOWN.index("core_seconds")
_MOST_SERIES, _MOST_BARS = 8, 15
#: A listing is held in memory. `acct export` streams.
MOST_JOBS = 200_000
JOB_COLUMNS = (
    *("id", "name", "user", "project", "queue", "status", "ended"),
    *("wall", "cpus", "core_seconds"),
)


@dataclass(frozen=True)
class Request:
    """All that a user can say of a report, as it was typed."""

    #: Properties, and at most one unit of time.
    by: Sequence[str] = ()
    filter: str = ""
    #: Dates; each includes the day or month that it names.
    first: str = ""
    last: str = ""
    pro_rata: bool = False
    #: Further metrics; with `jobs`, further properties.
    show: Sequence[str] = ()
    #: Keeps that many of the largest groups, or jobs; 0 keeps all.
    top: int = 0
    #: A row for each job, in place of groups.
    jobs: bool = False
    #: For a template.
    parameters: Mapping[str, str] = field(default_factory=dict)

    def scope(self, books: Books, restriction: Expression | None = None) -> Scope:
        where = all_of(restriction, filters.condition(self.filter, books.catalog))
        return Scope(where, periods.between(self.first, self.last, books.zone), self.pro_rata)


def report(books: Books, request: Request, restriction: Expression | None = None) -> Report:
    """`restriction` is a condition that the user cannot lift."""
    if request.parameters:
        raise QueryError("Parameters are for a template, and none was named")
    scope = request.scope(books, restriction)
    made = _jobs(books, request, scope) if request.jobs else _groups(books, request, scope)
    if not scope.pro_rata:
        how = "by the time each ended"
    elif request.jobs:
        how = "that ran then, each in full"
    else:
        how = "shared out over the time that each ran"
    about = [periods.describe(scope.period, books.zone), request.filter]
    about += [f"jobs {how} ({books.zone.key})"]
    return replace(made, subtitle="; ".join(filter(None, about)))


def _groups(books: Books, request: Request, scope: Scope) -> Report:
    names = dict.fromkeys(name.strip().lower() for one in request.by for name in one.split(","))
    units = [Unit(name) for name in names if name in tuple(Unit)]
    if len(units) > 1:
        raise QueryError(f"Group by one unit of time, not by {' and '.join(units)}")
    by = list({one.name: one for one in _properties(books, names.keys() - units, names)}.values())
    asked = [metrics.metric(text, books.catalog) for text in request.show]
    shown = {one.key: one for one in (*map(metrics.NAMED.__getitem__, _ALWAYS_SHOWN), *asked)}
    if both := shown.keys() & {one.key for one in by}:
        raise QueryError(f"Cannot both group by {both.pop()} and add it up")
    check_width(len(units) + len(by) + len(shown))
    charted = list(shown).index(asked[0].key) if asked else _CORE
    with books.database.reading():
        summary = summarise(books, scope, list(shown.values()), by, units[0] if units else None)
        if by:
            summary = _ranked(books, scope, summary, charted, request.top)
    table = _table(books, summary, units, request, charted)
    blocks: list[Block] = [table]
    if names and summary.lines:
        plot = _trimmed(summary, scope).plot(
            charted, min(request.top or _MOST_BARS, _MOST_SERIES if units else _MOST_BARS)
        )
        blocks.insert(0, Chart(plot, None))
    title = " and ".join([*units, *(one.name.replace("_", " ") for one in by)])
    return Report(f"Usage by {title}" if title else "Usage", blocks, plain_rows=table)


def _properties(books: Books, wanted: set[str], order: dict[str, None]) -> list[Property]:
    try:
        return [books.catalog[name] for name in order if name in wanted]
    except QueryError as error:
        raise QueryError(error.cause, f"{error.remedy} Units of time: {', '.join(Unit)}.") from None


@dataclass(frozen=True)
class _Ranked(Summary):
    """Its table and its chart take their groups in this order."""

    order: Sequence[tuple[Any, ...]]

    def groups(self, metric: int) -> dict[tuple[Any, ...], list[Line]]:
        found = super().groups(metric)
        return {keys: found[keys] for keys in self.order if keys in found} | found


def _adds_up_over_time(metric: Metric, pro_rata: bool) -> bool:
    """Pro rata, a job counts in each period in which it ran."""
    adding = (How.SUM,) if pro_rata else (How.SUM, How.COUNT)
    return all(total.how in adding for total in metric.totals)


def _ranked(books: Books, scope: Scope, summary: Summary, metric: int, top: int) -> Summary:
    """By each group's figure for the whole period. Job sizes keep their order within the top."""
    whole, chosen = summary, summary.metrics[metric]
    if len(summary.periods) > 1 and not _adds_up_over_time(chosen, scope.pro_rata):
        whole, metric = summarise(books, scope, [chosen], summary.by), 0
    groups = whole.groups(metric)
    largest = sorted(groups, key=lambda keys: -(whole.figure(metric, groups[keys]) or 0))
    kept = set(largest[: top or None])
    order = sorted(groups, key=lambda keys: keys not in kept)
    return _Ranked(summary.by, summary.metrics, summary.periods, summary.lines, order)


def _trimmed(summary: Summary, scope: Scope) -> Summary:
    """A chart of an open period starts and ends with its jobs."""
    used = [line.period for line in summary.lines if summary.periods[line.period][1]]
    first = min(used, default=0) if scope.period.start <= 1 else 0
    last = (
        max(used, default=0) if scope.period.stop >= periods.ALWAYS.stop else len(summary.periods)
    )
    spans = [
        (p, name if first <= n <= last else None) for n, (p, name) in enumerate(summary.periods)
    ]
    return replace(summary, periods=spans)


def _table(
    books: Books, summary: Summary, units: Sequence[Unit], request: Request, ranked_by: int
) -> Table:
    def figures(lines: Sequence[Line]) -> list[Value]:
        return [summary.figure(n, lines) for n in range(len(summary.metrics))]

    def row(line: Line) -> list[Value]:
        keys = (one.export(key, books.zone) for one, key in zip(summary.by, line.keys, strict=True))
        return [*[summary.periods[line.period][1]] * len(units), *keys, *figures([line])]

    columns = [Column(unit, unit.capitalize()) for unit in units] + list(map(_column, summary.by))
    width = len(columns)
    columns += (Column(one.key, one.title, one.show, numeric=True) for one in summary.metrics)
    if not width:
        return Table(columns, [figures(summary.lines)])
    if summary.by:
        groups = list(summary.groups(ranked_by).values())
    else:
        groups = [[line] for line in summary.lines]
        groups.sort(key=lambda lines: -(summary.figure(ranked_by, lines) or 0))
    kept = [line for lines in groups[: request.top or None] for line in lines]
    total = figures(summary.lines)
    if units and request.pro_rata:
        pairs = zip(summary.metrics, total, strict=True)
        total = [figure if _adds_up_over_time(one, True) else None for one, figure in pairs]
    cut = len(groups) > (request.top or len(groups))
    heading: list[Value] = [f"Total, with {OTHERS.strip('()')}" if cut else "Total"]
    rows = [row(line) for line in sorted(kept, key=lambda line: line.period)]
    return Table(
        columns, rows, heading + [None] * (width - 1) + total if len(rows) + cut > 1 else None
    )


def _column(one: Property) -> Column:
    def show(value: Any) -> str:
        # The row of totals has its title in the first column, whatever that one's type.
        if isinstance(value, str) and (one.type.sort == "numeric" or value.startswith("Total")):
            return value
        return value[:16].replace("T", " ") if one.type is TIME else one.format(value)

    return Column(one.key, one.title, show, one.type.sort == "numeric")


def _jobs(books: Books, request: Request, scope: Scope) -> Report:
    if request.by:
        raise QueryError("A list of jobs cannot be grouped", "Leave out --by or --jobs.")
    found = (
        books.catalog[name.strip()]
        for one in (*JOB_COLUMNS, *request.show)
        for name in one.split(",")
    )
    shown = list({one.name: one for one in found}.values())
    order = books.catalog["core_seconds" if request.top else "ended"].expression
    which = Selection(
        *scope, order, bool(request.top), min(request.top or MOST_JOBS + 1, MOST_JOBS + 1)
    )
    rows = [
        [one.export(value, books.zone) for one, value in zip(shown, row, strict=True)]
        for row in books.rows([one.expression for one in shown], which)
    ]
    if len(rows) > MOST_JOBS:
        raise QueryError(
            f"More than {MOST_JOBS:,} jobs match", "Narrow it down, or use `acct export`."
        )
    table = Table(list(map(_column, shown)), rows)
    return Report("Jobs", [table], plain_rows=table)
