"""The four panes below the queues. As many show at once as there is room for."""

from collections.abc import Sequence
from typing import Any

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widget import Widget

from llview_tui.lml.queue_tables import ListTable, QueueLoad
from llview_tui.lml.table import Table
from llview_tui.model.forecast import reservations_in
from llview_tui.monitor.state import State
from llview_tui.screens.queues import words
from llview_tui.screens.queues.calendars import Known
from llview_tui.screens.queues.sources import Outlook
from llview_tui.widgets.forecast_view import ForecastView
from llview_tui.widgets.free_view import FreeView
from llview_tui.widgets.lines import Line
from llview_tui.widgets.pane_rule import PaneRule
from llview_tui.widgets.sheet import Sheet
from llview_tui.widgets.table_view import TableView

_SIDE_BY_SIDE_FROM_WIDTH = 180
_STACKED_FROM_HEIGHT = 36


class HolderView(TableView):
    """Its cursor shows only while it has the keys, so that the screen has one."""

    def watch_has_focus(self, _: bool) -> None:
        self.restyle()

    def _row(self, table: Table, index: int, selected: bool, *rest: Any) -> Line:
        return super()._row(table, index, selected and self.has_focus, *rest)


class QueuePane(Vertical):
    def __init__(self, title: str, view: Widget) -> None:
        self.title, self.view, self.rule = title, view, PaneRule(title)
        #: For the rule, from the fullest wording to the shortest.
        self.notes: Sequence[str] = ()
        super().__init__(self.rule, view, id=title.lower())


class QueuePanes(Vertical):
    DEFAULT_CSS = """
    QueuePanes, QueuePane { height: 1fr; width: 1fr; }
    QueuePane > Sheet, QueuePane > TableView, QueuePane > RowList { height: 1fr; }
    QueuePanes #upper { layout: vertical; }
    QueuePanes.wide #upper { layout: horizontal; }
    QueuePanes.wide #free { width: 1.25fr; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.free, self.details = FreeView(), Sheet()
        self.gpus, self.timeline = HolderView(), ForecastView()
        views = (self.free, self.details, self.gpus, self.timeline)
        self.all = list(map(QueuePane, ("Free", "Details", "GPUs", "Timeline"), views))
        self._upper = Container(*self.all[:3], id="upper")
        #: The last one chosen, and the last of the upper three.
        self.current = self._chosen_above = self.all[0]
        self._scope = ""

    def compose(self) -> ComposeResult:
        yield from (self._upper, self.all[3])

    def showing(self, view: Widget) -> bool:
        return any(pane.view is view and pane.display for pane in self.all)

    def choose(self, pane: QueuePane) -> None:
        self.current = pane
        if pane is not self.all[3]:
            self._chosen_above = pane

    def lay_out(self, focused: Widget | None, room: int) -> None:
        width, height = self.app.size
        wide, tall = width >= _SIDE_BY_SIDE_FROM_WIDTH, height >= _STACKED_FROM_HEIGHT
        *above, below = self.all
        self.set_class(wide, "wide")
        below.display = tall or self.current is below
        self._upper.display = tall or self.current is not below
        room = min(15, height // 3) if tall else room
        self._upper.styles.height = room if tall else "1fr"
        # What the first pane leaves over goes to the second.
        first = self.free.lines_wanted(width) + 1
        both = not wide and self._chosen_above is above[0] and room - first > 3
        above[0].styles.height = first if both else "1fr"
        for pane in above:
            fits = wide or pane is self._chosen_above or (both and pane is above[1])
            pane.display = self._upper.display and fits
        for pane in self.all:
            # Each rule also names the hidden panes that would take its place.
            last = above[2] if wide else self._chosen_above
            turns = [
                one for one in self.all if one is pane or not one.display or not (wide or tall)
            ]
            names = turns if pane is last or (pane is below and not tall) else [pane]
            pane.rule.show([one.title for one in names], pane.notes, pane.view is focused)

    def show_queue(
        self,
        load: QueueLoad | None,
        machine: QueueLoad | None,
        state: State,
        known: Known,
        no_nodes: Sequence[str],
    ) -> None:
        """What is quick enough to follow the cursor at once."""
        if load is None or machine is None:
            self.free.show((), messages=no_nodes or ("Counting…",))
            self.details.show(())
            return
        capacity, now = load.capacity, state.now()
        repairs = [one for one in known.reservations if one.maintenance]
        booked = reservations_in(repairs, capacity.queue, now)
        notes = [*words.free_notes(capacity, booked, now), (words.lacks(state, "queues"), "dim")]
        notes += [known.remark(state)] * bool(known.problem)
        shown = [capacity, machine.capacity] if capacity.queue else [capacity]
        self.free.show(shown, [note for note in notes if note[0]], no_nodes)
        self.details.show(words.details(load))
        self.all[1].notes = (load.name,)

    def show_outlook(self, outlook: Outlook, state: State) -> None:
        load, ahead, with_gpus, holders = outlook
        other, self._scope = load.name != self._scope, load.name
        if holders is not None:
            self.gpus.show(holders, from_top=other)
            self.gpus.set_messages(_no_holders(with_gpus, state))
            self.all[2].notes = _scoped(with_gpus, words.gpu_notes(with_gpus.capacity))
        if other:
            self.timeline.cursor = self.timeline.top = 0
        self.timeline.show(ahead, load.capacity.cpus, state.user)
        counted = ahead and not words.lacks(state, "jobs")
        self.all[3].notes = _scoped(load, words.forecast_notes(ahead) if ahead and counted else ())

    def explain(self, state: State, known: Known, waiting: Sequence[str]) -> None:
        machine = state.snapshot.machine
        hidden = bool(machine and machine.hides_jobs)
        empty = words.lacks(state, "jobs") or "No job runs or has an estimated start"
        remark, tone = known.remark(state)
        remark = " ".join(filter(None, ["Other users' jobs are hidden." * hidden, remark]))
        messages = waiting or ((empty.rstrip("."),) if self.timeline.forecast else ())
        self.timeline.explain(messages, remark, tone)
        if waiting:
            self.gpus.set_messages(*waiting)

    def forget(self) -> None:
        """Lets go of the jobs, and of what may be another cluster's."""
        self.timeline.show(None)
        self.gpus.show(ListTable((), (), ()))
        self.gpus.set_messages()
        for pane in self.all:
            pane.notes = ()


def _scoped(load: QueueLoad, notes: Sequence[str]) -> tuple[str, ...]:
    notes = list(filter(None, notes))
    return (*(f"{load.name}: {note}" for note in notes[:2]), *notes, load.name)


def _no_holders(load: QueueLoad, state: State) -> str:
    if load.capacity.supplies and not load.capacity.has_gpus:
        return "No GPUs are listed"
    return words.lacks(state, "jobs").rstrip(".") or "No listed job holds a GPU"
