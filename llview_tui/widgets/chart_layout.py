"""Which cells each mark of a chart takes. Nothing here depends on colour or on the cursor."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from llview_tui.lml.chart import Mark, Plot
from llview_tui.widgets.chart_scale import Scale, shared_scale

#: Columns from `left` up to `right`, then eighths of a row, counted upwards, from the `base`
#: to the `tip`. Only a bar of a negative value has its tip below its base.
Box = tuple[int, int, int, int]
EIGHTHS = 8
#: Of the width, the most that the bars at one x may take.
_WIDEST = 1 / 6
#: For rounding. `round` takes halves to even numbers, which would make equal things unequal.
_HALF = 0.500001


def is_rectangle(mark: Mark) -> bool:
    return mark.width is not None and mark.height is not None


def _is_finite(mark: Mark) -> bool:
    # Only a finite number times zero is zero.
    x, y, width, height, _, _ = mark
    return x * 0.0 + y * 0.0 + (width or 0.0) * 0.0 + (height or 0.0) * 0.0 == 0.0


class Overlay:
    """The marks of overlaid plots on shared scales. They are numbered from left to right."""

    def __init__(self, plots: Sequence[Plot]) -> None:
        self.plots = tuple(plots)
        self.series = [series for plot in plots for series in plot.series]
        listed = [plot.show_legend for plot in plots for _ in plot.series]
        self.legend = [n for n, one in enumerate(self.series) if listed[n] and one.name]
        marks = [mark for series in self.series for mark in series.marks]
        owners = [n for n, series in enumerate(self.series) for _ in series.marks]
        order = [n for n, mark in enumerate(marks) if _is_finite(mark)]
        order.sort(key=[mark.x for mark in marks].__getitem__)
        self.marks = [marks[n] for n in order]
        #: For each mark, the number of its series, and its place in the document.
        self.series_of, self.place_of = [owners[n] for n in order], order
        kinds = [is_rectangle(mark) for mark in marks]
        self.rectangles = [index for index, n in enumerate(order) if kinds[n]]
        self.bars = [index for index, n in enumerate(order) if not kinds[n]]
        self.oids = {mark.oid for mark in marks}
        self.x = shared_scale([(plot.x, _across(plot)) for plot in plots], heights=False)
        self.y = shared_scale([(plot.y, _upward(plot)) for plot in plots], bool(self.bars))


def _across(plot: Plot) -> list[float]:
    marks = [mark for series in plot.series for mark in series.marks]
    return [mark.x for mark in marks] + [mark.x + mark.width for mark in marks if mark.width]


def _upward(plot: Plot) -> list[float]:
    marks = [mark for series in plot.series for mark in series.marks]
    return [mark.y for mark in marks] + [mark.y - mark.height for mark in marks if mark.height]


class Layout:
    def __init__(self, chart: Overlay, columns: int, rows: int, fine: bool) -> None:
        """`fine` if parts of a cell can be drawn."""
        self.chart, self.columns, self.rows = chart, columns, rows
        shares = chart.x.shares([chart.marks[n].x for n in chart.bars])
        points = {n: share for n, share in zip(chart.bars, shares, strict=True) if 0 <= share <= 1}
        stands = Counter(points.values())
        gap = min([_WIDEST * 2, *(b - a for a, b in pairwise(stands))])
        # A bar at the very end of the axis needs room for its outer half.
        room = min(min(stands, default=1), 1 - max(stands, default=0))
        self._margin = max(0, gap / 2 - room)
        pitch = gap * columns / (1 + 2 * self._margin)
        lanes = max(stands.values(), default=1)
        spans = self._side_by_side(points, pitch, lanes) if pitch >= lanes else self._binned(points)
        #: Marks that lie outside the axes are in neither of these.
        self.bars = self._bars(spans, 1 if fine else EIGHTHS)
        self.rectangles = self._rectangles(fine)

    def across(self, share: float) -> float:
        """In columns from the left."""
        return (share + self._margin) / (1 + 2 * self._margin) * self.columns

    def box(self, index: int) -> Box | None:
        return self.bars.get(index) or self.rectangles.get(index)

    def _side_by_side(
        self, points: dict[int, float], pitch: float, lanes: int
    ) -> Iterable[tuple[int, int, int]]:
        """`pitch` is the least distance between two x, and `lanes` the most bars at one."""
        width = max(1, int(min(pitch * 0.88, pitch - 1, self.columns * _WIDEST) / lanes))
        for share, group in groupby(points, points.__getitem__):
            together, middle = list(group), self.across(share)
            if lanes == 1 and pitch < 2:
                # Gaps between only some of the bars would look like missing data.
                yield together[0], _nearest(middle - pitch / 2), _nearest(middle + pitch / 2)
                continue
            start = _nearest(middle - width * len(together) / 2)
            for lane, index in enumerate(together):
                yield index, start + lane * width, start + (lane + 1) * width

    def _binned(self, points: dict[int, float]) -> Iterable[tuple[int, int, int]]:
        """Each bin has a column for each series, so that none hides another."""
        series_of = self.chart.series_of
        lane_of = {n: lane for lane, n in enumerate(sorted({series_of[n] for n in points}))}
        lanes = min(len(lane_of), self.columns) or 1
        last, origin = self.columns // lanes - 1, self.across(0) / lanes
        bins = self.across(1) / lanes - origin
        for index, share in points.items():
            number = int(origin + share * bins)
            left = (number if number < last else last) * lanes + lane_of[series_of[index]] % lanes
            yield index, left, left + 1

    def _bars(self, spans: Iterable[tuple[int, int, int]], grain: int) -> dict[int, Box]:
        marks, top = self.chart.marks, self.rows * EIGHTHS
        shares = self.chart.y.shares([mark.y for mark in marks]) if self.chart.bars else []
        zero = _clamp(self.chart.y.share(0))
        # Block glyphs grow from the edge of a cell, so the bars start at one.
        base = _nearest(zero * self.rows) * EIGHTHS
        if 0 < zero < 1 and self.rows > 1:
            base = min(max(base, EIGHTHS), top - EIGHTHS)
        boxes = {}
        for index, left, right in spans:
            length = (_clamp(shares[index]) - zero) * top
            # However small a value is, it differs from none.
            steps = _nearest(abs(length) / grain) or (length != 0)
            tip = base + steps * (grain if length > 0 else -grain)
            if not 0 <= left < right <= self.columns:
                left = min(max(left, 0), self.columns - 1)
                right = min(max(right, left + 1), self.columns)
            boxes[index] = (left, right, base, 0 if tip < 0 else top if tip > top else tip)
        return boxes

    def _rectangles(self, fine: bool) -> dict[int, Box]:
        chart, rows = self.chart, self.rows
        marks = [chart.marks[index] for index in chart.rectangles]
        across = _clipped(chart.x, [m.x for m in marks], [m.x + (m.width or 0) for m in marks])
        upward = _clipped(chart.y, [m.y - (m.height or 0) for m in marks], [m.y for m in marks])
        # Text needs whole rows, so halves are used only where a rectangle would get no row.
        halve = fine and any(
            _nearest(y[0] * rows) == _nearest(y[1] * rows)
            for x, y in zip(across, upward, strict=True)
            if x and y
        )
        steps, grain = (rows * 2, EIGHTHS // 2) if halve else (rows, EIGHTHS)
        origin, length = self.across(0), self.across(1) - self.across(0)
        boxes = {}
        for index, x, y in zip(chart.rectangles, across, upward, strict=True):
            if x and y:
                left, right = _cells(origin + x[0] * length, origin + x[1] * length, self.columns)
                base, tip = _cells(y[0] * steps, y[1] * steps, steps)
                boxes[index] = (left, right, base * grain, tip * grain)
        return boxes

    def tallest(self, indices: Iterable[int]) -> list[int]:
        """Of the bars that share a column and a direction, the one that is drawn."""
        best: dict[tuple[int, bool], tuple[float, int]] = {}
        for index in indices:
            value = self.chart.marks[index].y
            key = (self.bars[index][0], value < 0)
            if key not in best or abs(value) > best[key][0]:
                best[key] = (abs(value), index)
        return [index for _, index in best.values()]

    def exposed(self, indices: Iterable[int]) -> list[int]:
        """The rectangles that show, from back to front. Small ones lie in front of large ones.

        The canvas is one integer with a bit for each half cell, so that a rectangle costs a
        few operations however large it is.
        """
        columns, halves = self.columns, self.rows * 2
        below = [(1 << columns * half) - 1 for half in range(halves + 1)]
        first_column = below[-1] // below[1]
        before = [first_column * ((1 << column) - 1) for column in range(columns + 1)]
        boxes = {self.rectangles[index]: index for index in indices}
        free, found = below[-1], []
        # Most rectangles of a crowded chart come to rows that are full already.
        full: set[tuple[int, int]] = set()
        for box in sorted(boxes, key=lambda box: (box[1] - box[0]) * (box[3] - box[2])):
            left, right, base, tip = box
            if (base, tip) in full:
                continue
            if not (band := free & (below[tip // 4] ^ below[base // 4])):
                full.add((base, tip))
            elif taken := band & (before[right] ^ before[left]):
                free ^= taken
                found.append(boxes[box])
        return found[::-1]


def _nearest(value: float) -> int:
    return math.floor(value + _HALF)


def _clamp(share: float) -> float:
    return 0 if share < 0 else 1 if share > 1 else share


def _clipped(
    scale: Scale, starts: list[float], ends: list[float]
) -> list[tuple[float, float] | None]:
    return list(map(_clip, scale.shares(starts), scale.shares(ends)))


def _clip(start: float, end: float) -> tuple[float, float] | None:
    if start > end:
        start, end = end, start
    if end < 0 or start > 1 or (start < end and (end == 0 or start == 1)):
        return None
    return 0 if start < 0 else start, 1 if end > 1 else end


def _cells(start: float, end: float, count: int) -> tuple[int, int]:
    """At least one."""
    first, last = int(start + _HALF), int(end + _HALF)
    if first == last:
        first = min(int((start + end) / 2), count - 1)
        return first, first + 1
    return first, last
