"""A component under its title. Tables and maps have modules of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget

from llview_tui.lml.chart import Mark, Plot
from llview_tui.lml.document import Bar, Chart, Component, Document, InfoBox, Text
from llview_tui.screens.document import facts
from llview_tui.widgets.bars import Rule
from llview_tui.widgets.chart_view import ChartView
from llview_tui.widgets.map_panels import Legend
from llview_tui.widgets.sheet import Sheet
from llview_tui.widgets.usage_view import UsageView


class Focus(NamedTuple):
    """The object that the user points at."""

    oid: str = ""
    #: What lights up with it.
    lit: frozenset[str] = frozenset()
    #: False while a cursor merely rests where it began.
    chosen: bool = False


class Pane(Vertical):
    DEFAULT_CSS = """
    Pane { position: absolute; }
    Pane > .body { height: 1fr; }
    """
    HINTS: Sequence[tuple[str, str]] = ()

    @dataclass
    class Pointed(Message):
        pane: "Pane"
        oid: str
        chosen: bool = True

    def __init__(self, body: Widget, title: str = "") -> None:
        super().__init__()
        self.body = body.add_class("body")
        self.document = Document()
        self.component: Component | None = None
        self.focus_now = Focus()
        self._rule = Rule(title)
        self._title, self._note, self._active = title, "", False

    def compose(self) -> ComposeResult:
        yield self._rule
        yield self.body

    def place(self, region: Region, note: str, active: bool) -> None:
        self.styles.offset = region.offset
        self.styles.width, self.styles.height = region.size
        self._note, self._active = note, active
        self.show_rule()

    def show(self, document: Document, component: Component) -> None:
        if component is not self.component:
            self.document, self.component, self._title = document, component, component.caption
            self.changed()

    def point(self, focus: Focus) -> None:
        if focus != self.focus_now:
            self.focus_now = focus
            self.focus_changed()

    def changed(self) -> None:
        """It has a new version of its component."""

    def focus_changed(self) -> None:
        """The user points at another object."""

    def heading(self) -> tuple[str, Sequence[str]]:
        """The title, and the notes beside it."""
        return self._title, ()

    def lit_note(self) -> str:
        focus = self.focus_now
        relation = self.document.relations.get(focus.oid)
        name = relation.name if relation else self.document.label(focus.oid)
        return f"{name[:24]} is lit" if focus.chosen and focus.lit else ""

    def show_rule(self) -> None:
        title, notes = self.heading()
        self._rule.show(title, ", ".join(filter(None, (*notes, self._note))), self._active)


class SheetPane(Pane):
    """A text or an infobox or, without a component, the details."""

    HINTS = [("↑↓", "scroll")]

    def __init__(self, title: str = "") -> None:
        self.sheet = Sheet()
        super().__init__(self.sheet, title)

    def changed(self) -> None:
        if isinstance(text := self.component, Text):
            self.sheet.show([*text.text.splitlines(), *facts.laid_out(text.pairs, text.layout)])
        self.focus_changed()

    def focus_changed(self) -> None:
        if isinstance(self.component, InfoBox):
            self.sheet.show(facts.in_infobox(self.document, self.component, self.focus_now.oid))


class LegendPane(Pane):
    def __init__(self) -> None:
        self.legend = Legend()
        super().__init__(self.legend, "Legend")


class BarPane(Pane):
    HINTS = [("←→", "jobs")]

    def __init__(self) -> None:
        self._view = UsageView()
        super().__init__(self._view)

    def changed(self) -> None:
        assert isinstance(self.component, Bar)
        self._view.show(self.component, self.document.group_of)

    def focus_changed(self) -> None:
        self._view.light_up(self.focus_now.lit if self.focus_now.chosen else frozenset())

    def on_usage_view_pointed(self, event: UsageView.Pointed) -> None:
        self.post_message(self.Pointed(self, event.oid))


class ChartPane(Pane):
    HINTS = [("←→", "values")]

    def __init__(self) -> None:
        self._view = ChartView()
        super().__init__(self._view)

    def changed(self) -> None:
        assert isinstance(self.component, Chart)
        plots = [_with_oids(plot, self.document) for plot in self.component.plots]
        self._view.show(plots, self.document.group_of)

    def focus_changed(self) -> None:
        self._view.light_up(self.focus_now.lit if self.focus_now.chosen else frozenset())

    def on_chart_view_pointed(self, event: ChartView.Pointed) -> None:
        self.post_message(self.Pointed(self, event.oid))


def _with_oids(plot: Plot, document: Document) -> Plot:
    """A rectangle that has no oid, but an object's id as its text, is drawn as that object."""

    def linked(mark: Mark) -> Mark:
        return (
            mark._replace(oid=mark.text) if not mark.oid and mark.text in document.objects else mark
        )

    series = (replace(one, marks=tuple(map(linked, one.marks))) for one in plot.series)
    return replace(plot, series=tuple(series))
