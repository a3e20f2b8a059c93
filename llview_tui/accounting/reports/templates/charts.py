"""TimeChart, PieTimeChart and BarTimeChart. Each has its figures as a table too."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from llview_tui.accounting.expressions import call
from llview_tui.accounting.periods import Period
from llview_tui.accounting.questions import How, Total
from llview_tui.accounting.reports.document import Block, Chart, Column, Paragraph, Table, Value
from llview_tui.accounting.reports.templates import atoms, selection, spans, values
from llview_tui.accounting.reports.templates.asking import Bounds, Jobs
from llview_tui.accounting.reports.templates.atoms import combine
from llview_tui.accounting.reports.templates.part import Part
from llview_tui.accounting.reports.templates.values import Digits, Kind, read_flag, read_number
from llview_tui.accounting.summary import OTHERS
from llview_tui.base.errors import QueryError
from llview_tui.base.plot import Plot, Series, Shape

NO_JOBS = "There are no jobs to chart."
_REDUCTIONS = {
    **{"SUM": How.SUM, "AVG": How.AVERAGE, "MIN": How.MINIMUM, "MAX": How.MAXIMUM},
    **{"MEDIAN": How.MEDIAN, "DISTINCT": How.DISTINCT},
}
#: For one group of jobs: in each split, the total of the Plot and that of any Norm.
_Totals = list[Sequence[Any]]
_Figures = list[float | None]


def blocks_of(part: Part) -> list[Block]:
    figures = _Source.of(part)
    over_time = part.name == "TimeChart"
    edges = part.jobs.span.edges() if over_time else list(part.jobs.span.period)
    groups = figures.groups(edges)
    if not groups:
        return [] if part.flag("quiet") else [Paragraph(NO_JOBS)]
    plot, table = (_over_time if over_time else _of_groups)(part, figures, edges, groups)
    caption = ": ".join(filter(None, map(part.label, ("Title", "Caption"))))
    if part.flag("nographic"):
        return [Table(table.columns, table.rows, caption=caption)]
    return (
        [Chart(plot, None, caption), table] if part.flag("table") else [Chart(plot, table, caption)]
    )


@dataclass(frozen=True)
class _Source:
    """Where a chart's figures come from."""

    part: Part
    jobs: Jobs
    totals: list[Total]
    label: str
    #: How many groups are told apart. With 0 all are, in the order of their names.
    most: int

    @classmethod
    def of(cls, part: Part) -> "_Source":
        totals = [_total(one) for one in (part, part.find("Norm")) if one]
        jobs = part.jobs._replace(bounds=_bounds(part, totals[0]))
        label = part.label("PlotLabel", part.need("Plot").prose())
        return cls(part, jobs, totals, label, part.count("NPlots", 10, 0, 1000))

    @property
    def adds_up(self) -> bool:
        return all(one.how is How.SUM for one in self.totals)

    def groups(self, edges: list[int]) -> dict[Any, _Totals]:
        by = [one.formula().expression for one in [self.part.find("GroupBy")] if one]
        nothing = [0 if one.how in (How.SUM, How.DISTINCT) else None for one in self.totals]
        found: dict[Any, _Totals] = {}
        for group in self.part.run.totals(self.jobs, self.totals, by, edges):
            key = group.keys[0] if by else None
            if key not in found:
                self.part.run.spend("cells", len(edges))
                found[key] = [nothing] * (len(edges) - 1)
            found[key][group.period] = group.totals
        return found

    def ranked(self, groups: dict[Any, _Totals]) -> list[Any]:
        keys = sorted(groups, key=values.order_key)
        if self.most:
            keys.sort(key=lambda key: -sum(one or 0 for one in _figures(groups[key])))
        return keys

    def series(self, groups: dict[Any, _Totals], keys: list[Any], splits: int) -> list[Series]:
        """Beyond `most`, the groups count as one if their figures add up."""
        kept = keys[: self.most] if self.most and self.adds_up else keys
        empty: _Totals = [[None] * len(self.totals)] * splits
        found = [Series(name, _figures(groups.get(key, empty))) for key, name in self._named(kept)]
        if rest := [groups.get(key, empty) for key in keys[len(kept) :]]:
            merged: _Totals = [
                [
                    combine("Add", [one or 0 for one in column])
                    for column in zip(*split, strict=True)
                ]
                for split in zip(*rest, strict=True)
            ]
            found.append(Series(OTHERS, _figures(merged)))
        return found

    def drawn(self, series: list[Series]) -> list[Series]:
        return series if self.adds_up else series[: self.most or None]

    def _named(self, keys: list[Any]) -> list[tuple[Any, str]]:
        group = self.part.find("GroupBy")
        if group is None:
            return [(key, self.part.label("Label", self.label)) for key in keys]
        if self.part.find("Label"):
            raise QueryError("Give a GroupBy or a Label, not both")
        kind, zone = group.formula().kind, self.part.run.books.zone
        return [(key, values.given(key, kind, zone).shown or values.UNKNOWN) for key in keys]


def _total(part: Part) -> Total:
    how: How = part.get("Reduction", lambda text: values.one_of(_REDUCTIONS, text), How.SUM)
    total, kind = atoms.reduction(how, part.need("Plot").formula())
    if kind in (Kind.TEXT, Kind.DATE):
        raise QueryError(f"A {kind.name.lower()} cannot be plotted")
    scale = part.get("Scale", read_number, 1.0)
    if scale != 1 and how is How.DISTINCT:
        raise QueryError("A count of distinct values takes no Scale")
    return total if scale == 1 else Total(how, call("*", total.of, scale))


def _bounds(part: Part, total: Total) -> Bounds:
    run, bounds = part.run, part.jobs.bounds
    start, end = (
        selection.date_of(one) if one else None for one in map(part.find, ("StartProp", "EndProp"))
    )
    if start or end:
        bounds = Bounds(end or run.by_end.end, start, shared=start is not None)
    elif bounds == run.by_end and total.how is How.SUM and part.need("Plot").prose() == "Time":
        # Grid-SAFE's sites define this one plot as spread over each job's run.
        bounds = run.by_run
    return bounds if part.get("Overlap", read_flag, True) else Bounds(bounds.end)


def _figures(totals: _Totals) -> _Figures:
    return [combine("Div", list(one)) if one[1:] else one[0] for one in totals]


def _figure_column(title: str, key: str = "") -> Column:
    return Column(key or title, title, Digits(0, 2), numeric=True)


def _over_time(
    part: Part, source: _Source, edges: list[int], groups: dict[Any, _Totals]
) -> tuple[Plot, Table]:
    zone, keys = part.run.books.zone, source.ranked(groups)
    cumulative = part.get("Cumulative", read_flag, False)

    def series_of(found: dict[Any, _Totals], cuts: list[int]) -> list[Series]:
        made = source.series(found, keys, len(cuts) - 1)
        return [Series(name, _running(row) if cumulative else row) for name, row in made]

    series = series_of(groups, edges)
    named = part.find("GroupBy") or part.find("Label")
    title = part.label("GroupBy", source.label)
    headings = spans.headings(edges, zone)
    columns = [Column(title, title)] * bool(named)
    columns += (
        _figure_column(one, f"{one} ({n + 1})" * (headings.count(one) > 1))
        for n, one in enumerate(headings)
    )
    rows: list[list[Value]] = [[*[name] * bool(named), *row] for name, row in series]
    points = _points(part, edges)
    drawn = source.drawn(series if points == edges else series_of(source.groups(points), points))
    unit = source.label
    if part.get("RateScale", read_flag, False):
        if cumulative or not source.adds_up:
            raise QueryError("RateScale is for sums that are not cumulative")
        drawn = [_rate(one, points, part.get("TimeScale", read_number, 1.0)) for one in drawn]
        unit = part.label("RateScaleLabel", unit)
    stacks = source.adds_up and not part.find("Norm") and not part.get("Line", read_flag, False)
    shape = Shape.STACKED if part.get("Stacked", read_flag, stacks) else Shape.LINES
    plot = Plot(shape, spans.axis_labels(points, zone), drawn, part.label("Quantity", unit))
    return plot, Table(columns, rows)


def _points(part: Part, edges: list[int]) -> list[int]:
    """The drawing may be finer than the table."""
    blocks = part.count("NumberOfTimeBlocks", 1, 1, spans.MOST_SPLITS)
    if blocks * (len(edges) - 1) > spans.MOST_SPLITS:
        raise QueryError(f"A chart may have {spans.MOST_SPLITS:,} points")
    return sorted(
        {cut for split in pairwise(edges) for cut in spans.evenly(Period(*split), blocks)}
    )


def _running(figures: Sequence[float | None]) -> _Figures:
    return list(accumulate((one or 0 for one in figures), _added))


def _added(so_far: float | None, more: float | None) -> float | None:
    return combine("Add", [so_far, more])


def _rate(series: Series, edges: list[int], scale: float) -> Series:
    """For each millisecond, times the scale."""
    pairs = zip(series.values, pairwise(edges), strict=True)
    return Series(series.name, [combine("Mul", [v, scale / 1000 / (b - a)]) for v, (a, b) in pairs])


def _of_groups(
    part: Part, source: _Source, edges: list[int], groups: dict[Any, _Totals]
) -> tuple[Plot, Table]:
    series = source.series(groups, source.ranked(groups), 1)
    title = part.label("GroupBy", "Label")
    columns = [
        Column(title, title),
        _figure_column(source.label, "Value" * (title == source.label)),
    ]
    rows: list[list[Value]] = [[name, figures[0]] for name, figures in series]
    is_pie = part.name == "PieTimeChart"
    if is_pie:
        whole = sum(figures[0] or 0 for _, figures in series)
        columns.append(Column("Percentage", "Percentage", Digits(0, 1, percent=True), True, True))
        rows = [[*row, combine("Div", [row[1], whole])] for row in rows]
    drawn = source.drawn(series)
    plot = Plot(
        Shape.PIE if is_pie else Shape.BARS,
        [one.name for one in drawn],
        [Series(source.label, [one.values[0] for one in drawn])],
        part.label("Quantity", source.label),
    )
    return plot, Table(columns, rows)
