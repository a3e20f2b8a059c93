"""The views of groups of jobs: a table, and charts in its colours."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from llview_tui.accounting import endings, metrics
from llview_tui.accounting.books import Books
from llview_tui.accounting.expressions import call
from llview_tui.accounting.metrics import NAMED, Metric
from llview_tui.accounting.periods import ALWAYS, Unit
from llview_tui.accounting.properties import Catalog, Property
from llview_tui.accounting.questions import JOBS
from llview_tui.accounting.reports.document import Column
from llview_tui.accounting.summary import NONE, OTHERS, Line, Scope, Summary, summarise
from llview_tui.base.plot import Plot, Series, Shape
from llview_tui.base.text import natural_key
from llview_tui.lml import owners
from llview_tui.lml.owners import Shade
from llview_tui.screens.accounting.answers import Answer, Entry
from llview_tui.screens.accounting.choices import (
    EFFICIENCY,
    SIZES,
    SPANS,
    TOP,
    WAITS,
    Choice,
    Subject,
)
from llview_tui.widgets.plot_view import Drawing

MOST_GROUPS = 10_000
_COLOURED, _MOST_LINES, _MOST_BARS, _MOST_SIZES = 12, 6, 60, 24
_MONTHS_UP_TO_SECONDS = 5 * 366 * 86400
_LABELS = {Unit.HOUR: "%H:%M", Unit.DAY: "%b %d", Unit.WEEK: "%b %d", Unit.MONTH: "%b"}
_OWN = {
    one.key: one
    for one in (
        metrics.count_of("surely_failed", "Failed", endings.SURELY_FAILED),
        metrics.count_of("failed_or_cancelled", "Failed or cancelled", endings.FAILED_OR_CANCELLED),
        NAMED["cpu_efficiency"]._replace(
            key="unused_seconds",
            title="Unused core hours",
            show=metrics.hours,
            combine=lambda used, held: None if used is None else max(0, (held or 0) - used),
            scale=3600,
        ),
        NAMED["cpu_efficiency"]._replace(
            key="failed_share", title="Failed%", totals=(*NAMED["failed"].totals, JOBS)
        ),
    )
}
_SHARES = ("cpu_efficiency", "failed_share")
_HEADLINE = {
    **{"jobs": "jobs", "core_seconds": "core hours", "mean_wait_seconds": "mean wait"},
    **{"cpu_efficiency": "CPU use", "gpu_seconds": "GPU hours", "surely_failed": "failed"},
    **{"cancelled": "cancelled", "failed_or_cancelled": "failed/cancelled"},
}


def metric_named(name: str, catalog: Catalog) -> Metric:
    return _OWN.get(name) or metrics.metric(name, catalog)


def _writer(metric: Metric, figures: Iterable[Any]) -> Callable[[Any], str]:
    """Beside hundreds of hours, hundredths are clutter."""
    if metric.show is metrics.hours and any((one or 0) >= 360_000 for one in figures):
        return lambda seconds: "<1" if 0 < seconds <= 1800 else f"{seconds / 3600:,.0f}"
    return metric.show


@dataclass(frozen=True)
class _Group:
    key: Any
    name: str
    #: By the keys of the metrics.
    figures: dict[str, Any]
    shade: Shade = owners.OTHERS


def headline(books: Books, scope: Scope) -> list[tuple[str, str]]:
    """Users are counted as groups, which the store's sums can tell even pro rata."""
    shown = [metric_named(key, books.catalog) for key in _HEADLINE]
    summary = summarise(books, scope, shown, [books.catalog["user"], books.catalog["machine"]])
    users, machines = (len({line.keys[n] for line in summary.lines} - {None}) for n in (0, 1))
    figures = [
        (_writer(one, [figure])(figure), _counted(figure, _HEADLINE[one.key]))
        for n, one in enumerate(shown)
        if (figure := summary.figure(n, summary.lines))
    ]
    figures[2:2] = [(f"{users:,}", _counted(users, "users"))] * bool(users)
    figures[2:2] = [(f"{machines:,}", "machines")] * (machines > 1)
    return figures


def _counted(figure: float, noun: str) -> str:
    return noun[:-1] if figure == 1 and noun in ("jobs", "users") else noun


def of_groups(books: Books, choice: Choice, scope: Scope) -> Answer:
    view, by = choice.view, books.catalog[choice.by]
    named = (metric_named(name, books.catalog) for name in (choice.metric, *view.beside))
    shown = list({one.key: one for one in named}.values())
    chosen, noun = shown[0], by.name.replace("_", " ")
    title = f"{chosen.title} by {noun}"
    groups = _ranked(summarise(books, scope, shown, [by]), choice)
    if not groups:
        return Answer(title)
    whole = sum(one.figures[chosen.key] or 0 for one in groups) if chosen.stacks else 0
    columns = [Column(by.key, by.title, by.format, by.type.sort == "numeric")]
    columns += (
        Column(one.key, one.title, _writer(one, (g.figures[one.key] for g in groups)), numeric=True)
        for one in shown
    )
    columns[2:2] = [Column("share", "Share", "{:.1%}".format, numeric=True)] * bool(whole)

    def entry(group: _Group) -> Entry:
        values = [group.key, *group.figures.values()]
        values[2:2] = [round((values[1] or 0) / whole, 6)] if whole else []
        value = by.expression
        where = call("missing", value) if group.key is None else call("=", value, group.key)
        subject = Subject(f"{noun} {group.name}", where)
        return Entry(repr(group.key), values, group.shade, subject=subject)

    cut = f"The first {MOST_GROUPS:,} of {len(groups):,} groups" * (len(groups) > MOST_GROUPS)
    return Answer(
        *(title, headline(books, scope), columns, list(map(entry, groups[:MOST_GROUPS]))),
        _drawings(books, choice, scope, groups, chosen, by),
        {one.key: n for n, one in enumerate(columns[3:], 1)},
        cut,
    )


def _ranked(summary: Summary, choice: Choice) -> list[_Group]:
    """Averages are ranked by the work behind them, so that one odd job does not come first."""
    (by,), keys = summary.by, [one.key for one in summary.metrics]
    groups = [
        _Group(
            *(line.keys[0], by.format(line.keys[0]) or NONE),
            {key: summary.figure(n, [line]) for n, key in enumerate(keys)},
        )
        for line in summary.lines
    ]
    groups.sort(key=lambda group: natural_key(str(group.key)))
    if choice.view is not SIZES:
        ratio = choice.view is EFFICIENCY and keys[0] != "unused_seconds"
        weight = "jobs" if choice.view is WAITS else "core_seconds" if ratio else keys[0]
        groups.sort(key=lambda group: -(group.figures[weight] or 0))
    most = _MOST_SIZES if choice.view is SIZES else _COLOURED
    coloured = most - (len(groups) > most)
    return [replace(one, shade=n) if n < coloured else one for n, one in enumerate(groups)]


def _drawings(
    books: Books, choice: Choice, scope: Scope, groups: list[_Group], chosen: Metric, by: Property
) -> list[Drawing]:
    if choice.view is SIZES:
        other = metric_named("core_seconds" if chosen.key == "jobs" else "jobs", books.catalog)
        return [_side_by_side(groups, one, by, Shape.STACKED) for one in (chosen, other)]
    bars = _side_by_side(groups, chosen, by, Shape.BARS)
    in_time = _over_time(books, choice, scope, groups, chosen, by)
    return [bars, in_time] if choice.view in (TOP, EFFICIENCY) else [in_time, bars]


def _plot(shape: Shape, labels: Sequence[str], series: Sequence[Series], metric: Metric) -> Plot:
    if metric.scale != 1:
        series = [
            Series(name, [value and value / metric.scale for value in values])
            for name, values in series
        ]
    show = metric.show if metric.scale == 1 and not metric.stacks else None
    return Plot(shape, labels, series, metric.title, show, whole=metric.key in _SHARES)


def _side_by_side(groups: list[_Group], metric: Metric, by: Property, shape: Shape) -> Drawing:
    kept = groups[: _MOST_SIZES if shape is Shape.STACKED else _MOST_BARS]
    series = [Series(metric.title, [one.figures[metric.key] for one in kept])]
    plot = _plot(shape, [one.name for one in kept], series, metric)
    unit = f"{metric.title} by {by.title}" if shape is Shape.STACKED else metric.title
    unit += f", the first {len(kept)} of {len(groups):,}" * (len(kept) < len(groups))
    return Drawing(replace(plot, unit=unit), [one.shade for one in kept], by_label=True)


def _over_time(
    books: Books, choice: Choice, scope: Scope, groups: list[_Group], metric: Metric, by: Property
) -> Drawing:
    unit, extent = SPANS[choice.when.span], books.database.extent()
    if scope.period == ALWAYS and extent and extent.stop - extent.start > _MONTHS_UP_TO_SECONDS:
        unit = Unit.YEAR
    summary = summarise(books, scope, [metric], [by], unit)
    stacks = metric.stacks or metric.key == "unused_seconds"
    kept = [one for one in groups if one.shade != owners.OTHERS][: None if stacks else _MOST_LINES]
    places = {one.key: n for n, one in enumerate(kept)}
    found: dict[tuple[int, int], list[Line]] = {}
    for line in summary.lines:
        found.setdefault((places.get(line.keys[0], len(kept)), line.period), []).append(line)
    labels = {
        n: _label(period.start, unit, choice, books) or name
        for n, (period, name) in enumerate(summary.periods)
        if name
    }
    rest = [_Group(None, OTHERS, {})] * (stacks and len(kept) < len(groups))
    series = [
        Series(
            one.name,
            [summary.figure(0, found[n, at]) if (n, at) in found else None for at in labels],
        )
        for n, one in enumerate(kept + rest)
    ]
    plot = _plot(Shape.STACKED if stacks else Shape.LINES, list(labels.values()), series, metric)
    title = f"{metric.title} per {unit}" if stacks else f"{metric.title}, {unit} by {unit}"
    title += f", the first {len(kept)} groups" * (len(series) < len(groups) and not stacks)
    return Drawing(replace(plot, unit=title), [one.shade for one in kept + rest])


def _label(moment: int, unit: Unit, choice: Choice, books: Books) -> str:
    """Short, because the period's title has the rest. Empty where that has no year."""
    form = _LABELS[unit] if choice.when.span else ""
    return datetime.fromtimestamp(moment, books.zone).strftime(
        f"%a {form}" if choice.when.span is Unit.WEEK else form
    )
