"""A plot in the theme's colours. It is drawn in a thread, so no key waits for plotext."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from llview_tui.base import plot_text
from llview_tui.base.plot import Plot, Series
from llview_tui.lml.owners import Shade
from llview_tui.widgets.ascii import AsciiFilter
from llview_tui.widgets.latest import Latest
from llview_tui.widgets.lines import Line, Lines
from llview_tui.widgets.look import Look


class Drawing(NamedTuple):
    plot: Plot
    #: One for each series.
    shades: Sequence[Shade]
    #: There is one series, and the shades are those of its labels.
    by_label: bool = False
    #: Without colour it has one anyway.
    legend: bool = False


class PlotView(Lines):
    def __init__(self) -> None:
        super().__init__()
        self.drawing: Drawing | None = None
        self._painter: Latest[list[Line]] = Latest(self, self._painted)
        self._asked: object = None
        self._lines: list[Line] = []

    def show(self, drawing: Drawing | None) -> None:
        if drawing != self.drawing:
            self.drawing = drawing
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        drawing, look = self.drawing, self.look
        if (drawing, width, height, look) != self._asked:
            self._asked = (drawing, width, height, look)
            plain = self._ascii()
            self._painter.request(lambda: _paint(drawing, width, height, look, plain))
        return self._lines if drawing else ()

    def _ascii(self) -> bool:
        return any(isinstance(one, AsciiFilter) for one in self.app.get_line_filters())

    def _painted(self, lines: list[Line]) -> None:
        self._lines = lines
        self.redraw()


def _paint(drawing: Drawing | None, width: int, height: int, look: Look, plain: bool) -> list[Line]:
    if drawing is None:
        return []
    plot, shades = drawing.plot, drawing.shades
    if drawing.by_label and not look.textured:
        values = plot.series[0].values
        alone = ([*[None] * n, value] for n, value in enumerate(values))
        plot = replace(plot, series=list(map(Series, plot.labels, alone)))
    lines = plot_text.draw(
        *(plot, width - 2, height),
        colours=list(map(look.colour_of, shades)) if look.colour else None,
        plain=plain,
        legend=drawing.legend or look.textured,
        roomy=True,
    )
    return [_segments(line, look) for line in lines]


def _segments(text: Text, look: Look) -> Line:
    """The spans follow each other without overlap."""
    usual, words, done = look.style(), text.plain, 0
    line = [Segment(" ", usual)]
    for start, end, style in text.spans:
        if isinstance(style, Style):
            line.append(Segment(words[done:start], usual))
            line.append(
                Segment(words[start:end], look.style("dim") if style.dim else usual + style)
            )
            done = end
    return [one for one in (*line, Segment(words[done:], usual)) if one.text]
