"""Draws a document's usagebar: the jobs in its order, a scale, and a legend."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from rich.segment import Segment
from textual import events
from textual.binding import Binding
from textual.message import Message

from llview_tui.lml.document import Bar
from llview_tui.lml.owners import Group, Shade
from llview_tui.widgets.lines import Line, fit
from llview_tui.widgets.look import Emphasis
from llview_tui.widgets.map_panels import Panel

_MOST_IN_LEGEND = 200


class UsageView(Panel, can_focus=True):
    BINDINGS = [
        Binding("right,l", "move(1)", "Next job", priority=True),
        Binding("left,h", "move(-1)", "Previous job", priority=True),
    ]

    @dataclass
    class Pointed(Message):
        oid: str

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Bar, Callable[[str], Group]] | None = None
        self._oids: list[str] = []
        #: Where each job's CPUs end.
        self._ends: list[int] = []
        self._lit: frozenset[str] = frozenset()
        self._cursor: int | None = None
        self._cells: list[int] = []

    def show(self, bar: Bar, group_of: Callable[[str], Group]) -> None:
        self._shown, self._oids = (bar, group_of), list(bar.usage)
        self._ends = list(accumulate(bar.usage.values()))
        self.light_up(self._lit)

    def light_up(self, oids: frozenset[str]) -> None:
        self._lit = oids
        self._cursor = next((i for i, oid in enumerate(self._oids) if oid in oids), None)
        self.redraw()

    def action_move(self, step: int) -> None:
        self._point(0 if self._cursor is None else self._cursor + step)

    def on_click(self, event: events.Click) -> None:
        if 0 < event.x <= len(self._cells):
            self._point(self._cells[event.x - 1])

    def _point(self, index: int) -> None:
        if self._oids:
            oid = self._oids[max(0, min(index, len(self._oids) - 1))]
            self.light_up(frozenset({oid}))
            self.post_message(self.Pointed(oid))

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if self._shown is None or not self._ends or width < 4:
            return self.centred(["It holds no CPUs"], width, height)
        bar, group_of = self._shown
        count, total = width - 2, self._ends[-1]
        cells = [bisect_right(self._ends, (2 * x + 1) * total // (2 * count)) for x in range(count)]
        if self._cursor is not None and self._cursor not in cells:
            cells[min(count - 1, self._ends[self._cursor] * count // total)] = self._cursor
        self._cells = cells
        line = [self.span(" "), *(self._cell(index, group_of) for index in cells)]
        lines = [*[line] * (1 + (height > 4)), self._scale(bar, count)]
        return lines + self._legend(bar, group_of, width, max(1, height - len(lines)))

    def _shade(self, index: int, group_of: Callable[[str], Group]) -> Shade:
        """Without colour there are only three textures, so they go by turns."""
        shade = group_of(self._oids[index]).shade
        return shade if self.look.colour or isinstance(shade, str) else index % 3

    def _cell(self, index: int, group_of: Callable[[str], Group]) -> Segment:
        others: Emphasis = "plain" if self._cursor is None else "dim"
        emphasis: Emphasis = "lit" if self._oids[index] in self._lit else others
        return Segment(
            *self.look.cell(self.look.reduce(self._shade(index, group_of)), emphasis, "█")
        )

    def _scale(self, bar: Bar, count: int) -> Line:
        """The document's ticks, or every second or fourth where their numbers would touch."""
        units, interval = max(1, bar.cpus // bar.cpus_per_unit), bar.interval
        end = f" {units:,} {bar.unit}"
        while interval * count < units * (len(f"{units:,}") + 3):
            interval *= 2
        text = ""
        for tick in range(0, units, interval):
            longer = text.ljust(tick * count // units) + f"│{tick:,}"
            text = longer if len(longer) + len(end) <= count else text
        return [self.span(f" {text.ljust(count - len(end))}{end}", "dim")]

    def _legend(
        self, bar: Bar, group_of: Callable[[str], Group], width: int, height: int
    ) -> list[Line]:
        """It turns its pages with the cursor."""
        fitting = max(1, width // 24) * height
        start = (self._cursor or 0) // fitting * fitting
        entries = [
            [
                self.swatch(self._shade(index, group_of)),
                self.span(fit(group_of(oid).label, 12).rstrip(), bold=oid in self._lit),
                self.span(f" {bar.usage[oid]:,} ", "" if oid in self._lit else "dim"),
            ]
            for index, oid in enumerate(self._oids[start : start + _MOST_IN_LEGEND], start)
        ]
        return self.flow(entries, width, height, len(self._oids) - start)
