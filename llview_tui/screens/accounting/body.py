"""The charts, or a job's details, and below them the table."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from llview_tui.screens.accounting.answers import Answer, Entry
from llview_tui.screens.accounting.table import EntryTable, Order
from llview_tui.widgets.pane_rule import PaneRule
from llview_tui.widgets.plot_view import Drawing, PlotView
from llview_tui.widgets.sheet import Sheet
from llview_tui.widgets.table_view import TableView

_TWO_CHARTS_FROM_WIDTH = 150
_CHARTS_FROM_HEIGHT = 10


class Body(Vertical):
    DEFAULT_CSS = """
    Body, Body Horizontal, Body PlotView, Body TableView { height: 1fr; }
    Body PlotView { width: 1fr; }
    Body PlotView.first { width: 1.7fr; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.groups, self.jobs, self.details = TableView(), TableView(), Sheet()
        self._plots = PlotView(), PlotView()
        self._plots[0].add_class("first")
        self._charts, self._rule = Horizontal(*self._plots), PaneRule("Details")
        self.view = self.groups
        self.answer = Answer()
        self.table = EntryTable(self.answer, Order())
        #: Whether the details have all the room.
        self.enlarged = False

    def compose(self) -> ComposeResult:
        self.lay_out()
        yield from (self._charts, self.groups, self.jobs, self._rule, self.details)

    @property
    def entry(self) -> Entry | None:
        return self.table.entries[self.view.cursor] if self.table else None

    @property
    def drawings(self) -> Sequence[Drawing]:
        return (self.entry.drawings if self.entry else ()) or self.answer.drawings

    def show(self, answer: Answer, order: Order, of_jobs: bool, from_top: bool) -> None:
        self.answer, self.table = answer, EntryTable(answer, order)
        self.view = self.jobs if of_jobs else self.groups
        self.enlarged = self.enlarged and of_jobs and bool(self.table)
        self.view.show(self.table, None if self.table else {"": 0}, from_top)
        self.lay_out()

    def on_resize(self) -> None:
        self.lay_out()

    def lay_out(self) -> None:
        (width, height), entry, drawings = self.size, self.entry, self.drawings
        self.groups.display = self.view is self.groups
        self.jobs.display = self.view is self.jobs and not self.enlarged
        roomy = height >= _CHARTS_FROM_HEIGHT
        self._charts.display = bool(drawings) and roomy
        self._plots[1].display = len(drawings) > 1 and width >= _TWO_CHARTS_FROM_WIDTH
        for plot, drawing in zip(self._plots, [*drawings, None, None], strict=False):
            plot.show(drawing)
        rows = min(len(self.table) + 1, max(4, height * 2 // 5))
        self.groups.styles.height = rows if self._charts.display else "1fr"
        details = entry.details if entry else ()
        self._rule.display = self.details.display = bool(details) and (roomy or self.enlarged)
        self._rule.show(["Details"], (), self.enlarged)
        self.details.styles.height = "1fr" if self.enlarged else min(8, height // 3)
        self.details.show(details)
