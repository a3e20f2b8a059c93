"""Marks on a grid of cells. Only this module meets plotext, and gives it only finite numbers."""

import re
import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

#: A glyph, and the series that drew it.
Cell = tuple[str, int | None]

# plotext has one figure for the whole process.
_LOCK = threading.Lock()
_RUN = re.compile(r"(?:\x1b\[38;2;(\d+);(\d+);0m)?([^\x1b]+)|\x1b\[0m")


class Box(NamedTuple):
    """In whole cells from the lower left, without the ends."""

    series: int
    columns: range
    rows: range


class Stroke(NamedTuple):
    """A line through points, which are in cells from the lower left corner."""

    series: int
    #: One character, or "braille".
    glyph: str
    points: Sequence[tuple[float, float]]


def paint(marks: Iterable[Box | Stroke], width: int, height: int) -> list[list[Cell]]:
    """The rows from the top."""
    import plotext  # type: ignore[import-untyped]

    with _LOCK:
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.plot_size(width, height)
        figure.theme("simple")
        figure.axes(False)
        for axis, size in (("x", width), ("y", height)):
            ruler = figure.ruler(axis)
            ruler.frequency(0)
            ruler.lim(0, size)
            ruler.alignment(lim="edge")
        for mark in marks:
            # The colour carries the series' number through plotext.
            pixel = plotext.pixel(foreground=(*divmod(mark.series, 256), 0))
            if isinstance(mark, Stroke):
                x = [min(max(x, 0.01), width - 0.01) for x, _ in mark.points]
                y = [min(max(y, 0.01), height - 0.01) for _, y in mark.points]
                line = figure.signal(x, y, marker=plotext.marker(mark.glyph, pixel))
                figure.draw(line.lines().density("full", scope="line"))
            elif mark.columns and mark.rows:
                sides = ((one[0] + 0.5, one[-1] + 0.5) for one in (mark.columns, mark.rows))
                figure.draw(figure.rectangle(*sides, marker=plotext.marker("#", pixel)))
        lines = figure.build().string().splitlines()
    return [_cells(line, width) for line in (lines + [""] * height)[:height]]


def _cells(line: str, width: int) -> list[Cell]:
    cells: list[Cell] = [
        (glyph, int(high) * 256 + int(low) if high and glyph != " " else None)
        for high, low, glyphs in _RUN.findall(line)
        for glyph in glyphs
    ]
    return (cells + [(" ", None)] * width)[:width]
