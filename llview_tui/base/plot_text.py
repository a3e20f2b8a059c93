"""A plot as lines of text. plotext draws the marks; all words are set here, by their cells."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from rich.cells import cell_len, set_cell_size
from rich.style import Style
from rich.text import Text

from llview_tui.base.plot import Plot, Series, Shape
from llview_tui.base.plot_canvas import Box, Cell, Stroke, paint
from llview_tui.base.plot_scale import Scale, binned, scale_of
from llview_tui.base.text import visible

_FILLS, _PLAIN_FILLS, _POINTS = "█░▓▒#+%=o:x*", "#+%:=o*x@~&$", "*+ox#=%@~&$:"
_DIM = Style(dim=True)
#: Beyond these, sums and scales would leave the range of floats.
_LEAST, _MOST = 1e-100, 1e100


@dataclass(frozen=True)
class _Pen:
    colours: Sequence[str] | None
    plain: bool

    @property
    def textured(self) -> bool:
        return self.plain or not self.colours

    def colour(self, series: int) -> str | None:
        return self.colours[series % len(self.colours)] if self.colours else None

    def glyph(self, series: int, line: bool = False) -> str:
        if not self.textured:
            return "━" if line else "█"
        glyphs = _POINTS if line else _PLAIN_FILLS if self.plain else _FILLS
        return glyphs[series % len(glyphs)]

    def mark(self, text: str, series: int | None, behind: int | None = None) -> Text:
        if series is None or not self.colours:
            return Text(text)
        under = None if behind is None else self.colour(behind)
        return Text.assemble((text, Style(color=self.colour(series), bgcolor=under)))

    def faint(self, text: str) -> Text:
        if self.plain:
            text = text.translate(str.maketrans("│┤└─┬", "|++-+"))
        return Text.assemble((text, _DIM)) if self.colours else Text(text)

    def words(self, text: str, most: int) -> str:
        text = visible(text[: 4 * max(most, 0) + 4])
        if self.plain:
            text = text.encode("ascii", "replace").decode()
        if cell_len(text) <= most:
            return text
        return set_cell_size(text, most - 1) + ("~" if self.plain else "…") if most > 0 else ""


def draw(
    plot: Plot,
    width: int,
    height: int,
    *,
    colours: Sequence[str] | None,
    plain: bool = False,
    legend: bool = True,
    roomy: bool = False,
) -> list[Text]:
    """At most `height` lines of `width` cells. With `roomy`, bars spread out over the height."""
    if width < 1 or height < 1:
        return []
    plot, pen = _sound(plot), _Pen(colours, plain)
    if not any(value is not None for one in plot.series for value in one.values):
        return [pen.faint(pen.words("Nothing to draw", width))]
    named = legend and len(plot.series) > 1 and plot.shape is not Shape.PIE
    key = _legend(plot, pen, width, min(3, height // 4)) if named else []
    if plot.shape in (Shape.BARS, Shape.PIE):
        lines = _bars(plot, pen, width, height - len(key), roomy)
    else:
        try:
            lines = _over_axis(plot, pen, width, height - len(key))
        except (ImportError, OSError) as error:  # Its compiled core is not built for every host.
            return [pen.faint(pen.words(f"No chart, as plotext does not load: {error}", width))]
    lines = [*lines, *key][:height]
    for line in lines:
        line.no_wrap = True
        line.truncate(width)
    return lines


def short_number(value: float) -> str:
    """Such as 1.2M."""
    value = float(f"{value:.3g}")
    for power, suffix in ((12, "T"), (9, "G"), (6, "M"), (3, "k")):
        if 10**power <= abs(value) < 1e15:
            return f"{value / 10**power:.3g}{suffix}"
    return f"{value + 0.0:.3g}"


def _sound(plot: Plot) -> Plot:
    """With one value for each label, which is finite or None. plotext aborts on a NaN."""

    def sound(value: float | None) -> float | None:
        if not isinstance(value, int | float) or not abs(value) < math.inf:
            return None
        return 0 if abs(value) < _LEAST else min(max(value, -_MOST), _MOST)

    count = len(plot.labels)
    series = [
        Series(name, [*map(sound, values[:count]), *[None] * (count - len(values))])
        for name, values in plot.series
    ]
    return replace(plot, series=series)


def _writer(plot: Plot, pen: _Pen) -> Callable[[float], str]:
    def write(value: float) -> str:
        try:
            return pen.words((plot.show or short_number)(value), 14)
        except (ValueError, OverflowError, OSError):  # As for a date beyond the calendar.
            return short_number(value)

    return write


def _legend(plot: Plot, pen: _Pen, width: int, most: int) -> list[Text]:
    lines: list[Text] = []
    for index, one in enumerate(plot.series if most else ()):
        glyph = pen.glyph(index, plot.shape is Shape.LINES)
        entry = pen.mark(glyph, index) + f" {pen.words(one.name, min(24, width - 12))}  "
        last = len(lines) == most and index < len(plot.series) - 1
        if lines and lines[-1].cell_len + entry.cell_len + 9 * last <= width + 2:
            lines[-1] += entry
        elif len(lines) < most:
            lines.append(entry)
        else:
            lines[-1] += pen.faint(f"+{len(plot.series) - index} more")
            break
    return lines


def _bars(plot: Plot, pen: _Pen, width: int, height: int, roomy: bool) -> list[Text]:
    pie, write = plot.shape is Shape.PIE, _writer(plot, pen)
    stacks = list(zip(*(one.values for one in plot.series[: 1 if pie else None]), strict=True))
    lines = [pen.faint(pen.words(plot.unit, width))] * bool(plot.unit and height > 3)
    room = height - len(lines)
    count = len(stacks) if len(stacks) <= room else max(1, room - 1)
    lengths = [sum(abs(value or 0) for value in stack) for stack in stacks]
    figures = [_figure(stack, write, sum(lengths) if pie else 0) for stack in stacks[:count]]
    labels = [pen.words(label, min(28, width // 3)) for label in plot.labels[:count]]
    left = max(map(cell_len, labels))
    longest = max(plot.whole, *lengths[:count]) or 1
    scale = max(0, width - left - max(map(cell_len, figures)) - 3) / longest
    pitch = min(3, room // count) if roomy else 1
    for row, (label, stack, figure) in enumerate(zip(labels, stacks, figures, strict=False)):
        bar, reached = Text(), 0.0
        for series, value in enumerate(stack):
            reached += abs(value or 0) * scale
            own = row if pie else series
            glyph = pen.glyph(0 if pie else own) if pen.textured or pitch > 1 else "▇"
            bar += pen.mark(glyph * (round(reached) - len(bar)), own)
        axis = pen.faint(" │")
        lines.append(Text(" " * (left - cell_len(label)) + label) + axis + bar + f" {figure}")
        lines += [Text(" " * left) + axis + more for more in (bar, Text())[3 - pitch :]]
    return lines + [pen.faint(f"and {len(stacks) - count:,} more")] * (count < len(stacks))


def _figure(stack: Sequence[float | None], write: Callable[[float], str], whole: float) -> str:
    if not (values := [value for value in stack if value is not None]):
        return ""
    return write(sum(values)) + (f" ({abs(sum(values)) / whole:.0%})" if whole else "")


def _over_axis(plot: Plot, pen: _Pen, width: int, height: int) -> list[Text]:
    if width < 16 or height < 4:
        return [pen.faint(pen.words("No room for the chart", width))]
    stacked, titled, write = plot.shape is Shape.STACKED, height > 5, _writer(plot, pen)
    rows, margin = height - 2 - titled, 3
    while True:
        # The ticks' width decides the bins, and those the ticks.
        shown = binned(plot, (width - margin - 2) * (1 if stacked else 2))
        scale = scale_of(shown, rows)
        ticks = {
            row: pen.words(write(scale.low + row // scale.rows * scale.step), width // 3)
            for row in range(0, rows + 1, scale.rows)
        }
        if (needed := max(map(cell_len, ticks.values()))) <= margin:
            break
        margin = needed
    room, count = width - margin - 2, len(shown.labels)
    if stacked:
        body, places = _columns(shown, scale, pen, room, rows)
    else:
        places = [0.25 + n * (room - 0.5) / max(1, count - 1) for n in range(count)]
        cells = paint(_strokes(shown, scale, pen, places), room, rows)
        body = [_joined([(*cell, None) for cell in row], pen) for row in cells]

    def edge(row: int, glyph: str) -> Text:
        tick = ticks.get(row, "")
        return pen.faint(f"{' ' * (margin - cell_len(tick))}{tick} {glyph}")

    axis, names = _label_axis(shown.labels, places, pen, room, margin + 2)
    return [
        *[pen.faint(pen.words(shown.unit, width))] * titled,
        *(edge(rows - n, "┤" if rows - n in ticks else "│") + one for n, one in enumerate(body)),
        edge(0, f"└{axis}"),
        pen.faint(names),
    ]


def _columns(
    plot: Plot, scale: Scale, pen: _Pen, width: int, rows: int
) -> tuple[list[Text], list[float]]:
    """Also the middle of each. In colour, a cell has an upper and a lower half."""
    fine, count = 1 if pen.textured else 2, len(plot.labels)
    pitch = min(width // count, 16)
    thick = pitch - (pitch > 2) - (pitch > 9)
    lefts = [n * pitch + (pitch > thick) for n in range(count)]
    boxes = []
    for index, left in enumerate(lefts):
        reached = {True: 0.0, False: 0.0}
        for series, one in enumerate(plot.series):
            if value := one.values[index]:
                start, reached[value > 0] = reached[value > 0], reached[value > 0] + value
                ends = (round(scale.height_of(v) * fine) for v in (start, start + value))
                boxes.append(Box(series, range(left, left + thick), range(*sorted(ends))))
    cells = paint(boxes, width, rows * fine)
    body = [
        _joined([_halves(a, b, pen) for a, b in zip(upper, lower, strict=True)], pen)
        for upper, lower in zip(cells[::fine], cells[fine - 1 :: fine], strict=True)
    ]
    return body, [left + (thick - 1) // 2 for left in lefts]


def _halves(upper: Cell, lower: Cell, pen: _Pen) -> tuple[str, int | None, int | None]:
    above, below = upper[1], lower[1]
    if above == below:
        return " " if above is None else pen.glyph(above), above, None
    return ("▀", above, None) if below is None else ("▄", below, above)


def _joined(cells: Sequence[tuple[str, int | None, int | None]], pen: _Pen) -> Text:
    runs = groupby(cells, lambda cell: cell[1:])
    return Text().join(pen.mark("".join(cell[0] for cell in run), *key) for key, run in runs)


def _strokes(plot: Plot, scale: Scale, pen: _Pen, places: Sequence[float]) -> Iterator[Stroke]:
    """The first series comes last, and so lies on top."""
    for series, one in reversed(list(enumerate(plot.series))):
        glyph = pen.glyph(series, line=True) if pen.textured else "braille"
        for _, run in groupby(zip(places, one.values, strict=True), lambda at: at[1] is None):
            if points := [(x, scale.height_of(y)) for x, y in run if y is not None]:
                lone = len(points) == 1 and not pen.textured
                yield Stroke(series, "•" if lone else glyph, points)


def _label_axis(
    labels: Sequence[str], places: Sequence[float], pen: _Pen, width: int, indent: int
) -> tuple[str, str]:
    """The axis, and below it every label or every so many."""
    texts = [pen.words(label, min(24, width)) for label in labels]
    sizes = list(map(cell_len, texts))
    starts = [
        max(0, min(indent + int(place) - (size - 1) // 2, indent + width - size))
        for place, size in zip(places, sizes, strict=True)
    ]

    def apart(every: int) -> bool:
        pairs = pairwise(range(0, len(texts), every))
        return all(starts[one] + sizes[one] + (every > 1) < starts[other] for one, other in pairs)

    axis, names = ["─"] * width, ""
    for index in range(0, len(texts), next(filter(apart, range(1, len(texts) + 1)))):
        axis[int(places[index])] = "┬"
        names += " " * (starts[index] - cell_len(names)) + texts[index]
    return "".join(axis), names
