"""Draws an LML chart or chartgroup, with a cursor that reads out each mark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.message import Message

from llview_tui.lml.chart import Plot
from llview_tui.lml.owners import Group
from llview_tui.widgets.chart_canvas import Canvas, shorten
from llview_tui.widgets.chart_layout import Overlay, is_rectangle
from llview_tui.widgets.chart_picture import Picture
from llview_tui.widgets.chart_scale import Scale, exact
from llview_tui.widgets.lines import Line, Lines, width_of


class ChartView(Lines, can_focus=True):
    BINDINGS = [
        Binding("right,l", "move(1)", "Next mark", priority=True),
        Binding("left,h", "move(-1)", "Previous mark", priority=True),
        Binding("pagedown", "leap(1)", "A tenth of the marks on", priority=True),
        Binding("pageup", "leap(-1)", "A tenth of the marks back", priority=True),
        Binding("home,g", "jump(0)", "First mark", priority=True),
        Binding("end,G", "jump(-1)", "Last mark", priority=True),
    ]

    @dataclass
    class Pointed(Message):
        """The user has moved the cursor to a mark that stands for this object."""

        oid: str

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self._chart = Overlay(())
        self._group_of: Callable[[str], Group] = lambda oid: Group(oid, 0)
        self._lit: frozenset[str] = frozenset()
        self._index = 0
        self._picture: Picture | None = None
        self._canvas: Canvas | None = None

    def show(self, plots: Sequence[Plot], group_of: Callable[[str], Group]) -> None:
        """Several plots are laid over each other, on shared axes."""
        if tuple(plots) != self._chart.plots:
            earlier, self._chart = self._chart, Overlay(plots)
            self._index = _follow(earlier, self._index, self._chart)
            self._picture = None
        self._group_of, self._canvas = group_of, None
        self.redraw()

    def light_up(self, oids: frozenset[str]) -> None:
        before, self._lit = self._lit_here(), oids
        if self._lit_here() != before:
            self._canvas = None
            self.redraw()

    def action_move(self, steps: int) -> None:
        self._select(self._index + steps)

    def action_leap(self, direction: int) -> None:
        self.action_move(direction * max(1, len(self._chart.marks) // 10))

    def action_jump(self, index: int) -> None:
        self._select(index % max(1, len(self._chart.marks)))

    def on_click(self, event: events.Click) -> None:
        if self._picture and self._canvas:
            index = self._canvas.mark_at(*self._picture.on_canvas(event.x, event.y))
            if index is not None:
                self._select(index)

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if not self._chart.marks:
            return self.centred(["This chart has no data."], width, height)
        footed = height >= 3
        picture, size = self._picture, (width, height - footed)
        if not picture or (picture.size, picture.look) != (size, self.look):
            picture = self._picture = Picture(self._chart, *size, self.look)
            self._canvas = None
        canvas = self._canvas = self._canvas or picture.paint(self._group_of, self._lit_here())
        lines = picture.lines(canvas, self._index if self.has_focus else None)
        return [*lines, self._foot(picture, canvas, width)] if footed else lines

    def _lit_here(self) -> frozenset[str]:
        return self._lit & self._chart.oids

    def _select(self, index: int) -> None:
        """Also when it stays where it is: the first mark could not be pointed at otherwise."""
        if marks := self._chart.marks:
            self._index = min(max(index, 0), len(marks) - 1)
            self.redraw()
            if oid := marks[self._index].oid:
                self.post_message(self.Pointed(oid))

    def _foot(self, picture: Picture, canvas: Canvas, width: int) -> Line:
        """The title of the x axis, which gives way to the facts about the mark."""
        facts = self._facts(picture, canvas, width) if self.has_focus else []
        title = [self.span(shorten(self._chart.x.title, width - 2), "dim"), self.span(" ")]
        fits = width_of(facts) + width_of(title) < width - 1 or not facts
        return self.spread(facts, title if fits else [], width)

    def _facts(self, picture: Picture, canvas: Canvas, width: int) -> Line:
        chart, index = self._chart, self._index
        mark = chart.marks[index]
        figures = [("x", _reading(chart.x, mark.x)), ("y", _reading(chart.y, mark.y))]
        if is_rectangle(mark):
            figures += [("w", exact(mark.width or 0)), ("h", exact(mark.height or 0))]
        numbers = [
            part
            for name, text in figures
            for part in (self.span(f"  {name} ", "dim"), self.span(text, bold=True))
        ]
        if not picture.layout.box(index):
            numbers.append(self.span("  off the chart", "warn"))
        group = self._group_of(mark.oid).label if mark.oid else ""
        names = dict.fromkeys([chart.series[chart.series_of[index]].name, mark.text, group])
        # The numbers are what the picture cannot give, so the names are cut first.
        name = shorten(" · ".join(filter(None, names)), max(4, width - width_of(numbers) - 3))
        return [self.span(" "), canvas.swatch(index), self.span(" "), self.span(name), *numbers]


def _reading(scale: Scale, value: float) -> str:
    name = next((text for at, text in scale.axis.ticks if at == value), "")
    return (
        f"{exact(value)} ({shorten(name, 12)})" if name not in ("", exact(value)) else exact(value)
    )


def _follow(earlier: Overlay, index: int, chart: Overlay) -> int:
    """The mark that is most like the one under the cursor: by object, series, text and place."""
    if not (earlier.marks and chart.marks):
        return 0
    old, name = earlier.marks[index], earlier.series[earlier.series_of[index]].name

    def unlikeness(number: int) -> tuple[bool, bool, bool, float, float]:
        mark = chart.marks[number]
        return (
            old.oid is not None and mark.oid != old.oid,
            chart.series[chart.series_of[number]].name != name,
            mark.text != old.text,
            abs(mark.x - old.x),
            abs(mark.y - old.y),
        )

    return min(range(len(chart.marks)), key=unlikeness)
