"""Lays a chart out, once for both SVG and PDF."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from llview_tui.accounting.reports.formats.cells import NO_ROWS, legible
from llview_tui.accounting.reports.formats.marks import (
    WIDTH,
    Area,
    Dot,
    Figure,
    Label,
    Line,
    Mark,
    Measure,
    Point,
    Rule,
    box,
    shortened,
)
from llview_tui.accounting.reports.formats.scale import Scale, short_number
from llview_tui.base.plot import Plot, Shape

_TOP, _BOTTOM = 30, 270
_ROW, _LEGEND_ROW = 22, 19
#: More bars go into a further figure, so that each fits on a page.
_BARS_AT_ONCE = 24
_MOST_SLICES, _MOST_IN_LEGEND, _MOST_DOTS = 12, 30, 40

#: A series, and the values at which its part of a bar starts and ends.
Piece = tuple[int, float, float]


def figures(plot: Plot, measure: Measure) -> list[Figure]:
    """To be shown one below the other. All are WIDTH wide."""
    chart = _Chart(plot, measure)
    known = [value for row in chart.values for value in row if value is not None]
    # A share cannot be negative, but a bar can.
    round_one = plot.shape is Shape.PIE and len(plot.series) == 1 and min(known, default=0) >= 0
    if not known or (round_one and not any(known)):
        return [Figure(40, [Label((0, 20), NO_ROWS, faint=True)])]
    if round_one:
        return [chart.pie()]
    if plot.shape in (Shape.BARS, Shape.PIE):
        return list(chart.bars())
    return [chart.upright(stacked=plot.shape is Shape.STACKED)]


def _drawable(values: Sequence[float | None], count: int) -> list[float | None]:
    kept = [one if one is not None and abs(one) < 1e100 else None for one in values[:count]]
    return kept + [None] * (count - len(kept))


class _Chart:
    def __init__(self, plot: Plot, measure: Measure) -> None:
        self._measure, self._show = measure, plot.show or short_number
        self._exact = plot.show or (lambda value: f"{value:,.10g}")
        self._labels = list(map(legible, plot.labels))
        self._names = [legible(one.name) for one in plot.series]
        self._unit = legible(plot.unit)
        self.values = [_drawable(one.values, len(plot.labels)) for one in plot.series]

    def _fit(self, text: str, room: float) -> str:
        return shortened(text, room, self._measure)

    def _written(self, value: float) -> str:
        return self._fit(legible(self._show(value)), 140)

    def _tip(self, label: int, series: int) -> str:
        name = f", {self._names[series]}" * (len(self._names) > 1)
        value = legible(self._exact(self.values[series][label] or 0))
        return f"{self._labels[label][:200]}{name[:200]}: {value}"

    def _stacks(self) -> tuple[list[list[Piece]], Scale]:
        """For each label. Negative values pile up on the other side of zero."""
        stacks = []
        for values in zip(*self.values, strict=True):
            ends, pieces = [0.0, 0.0], []
            for series, value in enumerate(values):
                if value:
                    pieces.append((series, ends[value < 0], ends[value < 0] + value))
                    ends[value < 0] += value
            stacks.append(pieces)
        return stacks, Scale.around([end for one in stacks for *_, end in one], self._show)

    def _with_legend(self, marks: list[Mark], left: float, top: float) -> Figure:
        if self._names in ([self._unit], [""]):
            return Figure(top, marks)
        names = [self._fit(name, 190) for name in self._names[:_MOST_IN_LEGEND]]
        more = len(self._names) - len(names)
        names += [f"and {more:,} more"] * bool(more)
        step = max(map(self._measure, names)) + 34
        across = max(1, int((WIDTH - left + 18) / step))
        for n, name in enumerate(names):
            x, y = left + n % across * step, top + 12 + n // across * _LEGEND_ROW
            marks += [box(x, y - 5, x + 10, y + 5, n)] * (n < _MOST_IN_LEGEND)
            marks.append(Label((x + 16, y), name))
        return Figure(top + 6 + math.ceil(len(names) / across) * _LEGEND_ROW, marks)

    def upright(self, stacked: bool) -> Figure:
        stacks, scale = self._stacks()
        if not stacked:
            scale = Scale.around([one for row in self.values for one in row if one], self._show)
        ticks = [(scale.place(t, _BOTTOM, _TOP), self._written(t), t == 0) for t in scale.ticks]
        left = max(self._measure(text) for _, text, _ in ticks) + 10
        step = (WIDTH - left) / len(self._labels)
        centres = [left + (n + 0.5) * step for n in range(len(self._labels))]
        marks: list[Mark] = [Label((0, 9), self._fit(self._unit, WIDTH), faint=True)]
        for y, text, zero in ticks:
            marks += [Rule((left, y), (WIDTH, y), zero), Label((left - 8, y), text, "end", True)]
        if stacked:
            # Gaps between very thin columns would only shimmer.
            half = min(40, step * (0.38 if step > 5 else 0.5))
            for label, x in enumerate(centres):
                for series, *ends in stacks[label]:
                    start, end = (scale.place(one, _BOTTOM, _TOP) for one in ends)
                    tip = self._tip(label, series)
                    marks.append(box(x - half, start, x + half, end, series, tip))
        else:
            marks += self._lines(centres, scale)
        marks += self._labels_below(centres, step)
        return self._with_legend(marks, left, _BOTTOM + 30)

    def _lines(self, centres: Sequence[float], scale: Scale) -> Iterator[Mark]:
        for series, values in enumerate(self.values):
            for missing, run in groupby(enumerate(values), lambda pair: pair[1] is None):
                points = {n: (centres[n], scale.place(v or 0, _BOTTOM, _TOP)) for n, v in run}
                if not missing and len(points) > 1:
                    yield Line(list(points.values()), series, self._names[series][:200])
                if not missing and (len(points) == 1 or len(centres) <= _MOST_DOTS):
                    yield from (Dot(at, series, self._tip(n, series)) for n, at in points.items())

    def _labels_below(self, centres: Sequence[float], step: float) -> Iterator[Mark]:
        """As many as have room, evenly spaced. Each has a tick, if not all are there."""
        room = max(step - 12, 60 if step > 72 else 150)
        wide = min(room, max(map(self._measure, self._labels)))
        every, free = math.ceil((wide + 12) / step - 1e-9), 0.0
        for x, label in list(zip(centres, self._labels, strict=True))[::every]:
            text = self._fit(label, room)
            half = self._measure(text) / 2
            middle = min(max(x, half), WIDTH - half)
            if middle - half >= free:
                free = middle + half + 6
                yield Label((middle, _BOTTOM + 16), text, "middle", True)
                if every > 1:
                    yield Rule((x, _BOTTOM), (x, _BOTTOM + 5), True)

    def bars(self) -> Iterator[Figure]:
        stacks, scale = self._stacks()
        names = [self._fit(label, 220) for label in self._labels]
        known = [[one for one in row if one is not None] for row in zip(*self.values, strict=True)]
        sums = [self._written(sum(row)) if row else "" for row in known]
        ticks = {tick: self._written(tick) for tick in scale.ticks}
        widest = max(map(self._measure, ticks.values()))
        left = max(widest / 2, *map(self._measure, names)) + 10
        right = WIDTH - max(widest / 2, *map(self._measure, sums)) - 8
        every = math.ceil((widest + 10) * (len(ticks) - 1) / (right - left))
        count = math.ceil(len(names) / math.ceil(len(names) / _BARS_AT_ONCE))
        for first in range(0, len(names), count):
            rows, top = range(first, min(first + count, len(names))), 22 if first == 0 else 4
            bottom = top + len(rows) * _ROW + 4
            marks: list[Mark] = []
            if first == 0:
                marks.append(Label((left, 9), self._fit(self._unit, WIDTH - left), faint=True))
            for n, (tick, text) in enumerate(ticks.items()):
                x = scale.place(tick, left, right)
                marks.append(Rule((x, top), (x, bottom), tick == 0))
                marks += [Label((x, bottom + 12), text, "middle", True)] * (n % every == 0)
            for row in rows:
                y, far = top + 2 + (row - first + 0.5) * _ROW, scale.place(0, left, right)
                for series, *ends in stacks[row]:
                    start, end = (scale.place(one, left, right) for one in ends)
                    marks.append(box(start, y - 8, end, y + 8, series, self._tip(row, series)))
                    far = max(far, end)
                marks.append(Label((left - 8, y), names[row], "end"))
                marks.append(Label((far + 6, y), sums[row], faint=True))
            if rows.stop < len(names) or len(self._names) == 1:
                yield Figure(bottom + 26, marks)
            else:
                yield self._with_legend(marks, left, bottom + 26)

    def pie(self) -> Figure:
        slices = [(name, v) for name, v in zip(self._labels, self.values[0], strict=True) if v]
        if len(slices) > _MOST_SLICES:
            slices.sort(key=lambda one: -one[1])
            rest = slices[_MOST_SLICES - 1 :]
            slices[_MOST_SLICES - 1 :] = [(f"({len(rest):,} others)", sum(v for _, v in rest))]
        whole, turned = sum(value for _, value in slices), 0.0
        marks: list[Mark] = [Label((140, 132), self._written(whole), "middle")]
        marks.append(Label((140, 149), self._fit(self._unit, 130), "middle", True))
        names = [self._fit(name, 230) for name, _ in slices]
        values = [self._written(value) for _, value in slices]
        end = 326 + max(map(self._measure, names)) + 24 + max(map(self._measure, values))
        for n, (name, value) in enumerate(slices):
            share, y = value / whole, 140 + (n - (len(slices) - 1) / 2) * _ROW
            ring = _arc(125, turned, share) + _arc(76, turned, share)[::-1]
            marks.append(Area(ring, n, f"{name[:200]}: {legible(self._exact(value))}"))
            marks += [box(310, y - 5, 320, y + 5, n), Label((326, y), names[n])]
            marks.append(Label((min(end, WIDTH - 60), y), values[n], "end"))
            marks.append(Label((min(end + 60, WIDTH), y), f"{share:.1%}", "end", True))
            turned += share
        return Figure(280, marks)


def _arc(radius: float, start: float, share: float) -> list[Point]:
    """Clockwise from the top, in steps too small to see."""
    steps = math.ceil(share * 180) or 1
    angles = (math.tau * (start + share * n / steps) for n in range(steps + 1))
    return [(140 + radius * math.sin(one), 140 - radius * math.cos(one)) for one in angles]
