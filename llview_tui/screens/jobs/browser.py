"""The job table, and the keys that change what it shows."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import is_
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.timer import Timer

from llview_tui.lml.job_rows import JobView
from llview_tui.lml.job_table import JobTable, Spot, all_columns, view_fields
from llview_tui.model.elements import Job
from llview_tui.model.fields import Fields
from llview_tui.monitor.state import State
from llview_tui.screens.jobs import messages
from llview_tui.screens.jobs.below import DETAILS, Below
from llview_tui.screens.jobs.history import Histories
from llview_tui.screens.jobs.insights import Insights
from llview_tui.screens.jobs.picks import Pick
from llview_tui.screens.jobs.source import Built, Feed, JobSource
from llview_tui.screens.session import Selection, Session
from llview_tui.screens.tab import Tab
from llview_tui.widgets.job_details import Shown
from llview_tui.widgets.latest import Latest
from llview_tui.widgets.table_view import TableView

if TYPE_CHECKING:
    from llview_tui.lml.merged_table import MergedTable
    from llview_tui.widgets.node_map import NodeMap

#: How often running times are brought up to date.
_CLOCK_SECONDS = 10
#: A job that the cursor merely passes is not asked about.
_REST_SECONDS = 0.35
_BUILT_AT_ONCE = 30_000


class JobBrowser(Tab):
    DEFAULT_CSS = "JobBrowser TableView { height: 1fr; }"
    BINDINGS = [
        Binding("s", "sort_next(1)", "Sort by the next column", priority=True),
        Binding("S", "reverse", "Reverse the sort", priority=True),
        Binding("m", "toggle_mine", "Only my jobs, or everyone's", priority=True),
        Binding("o", "toggle_mine_first", "My jobs first, or among the others", priority=True),
        Binding("h", "history", "My finished jobs, or the queue", priority=True),
        Binding("space", "fold", "Unfold or fold an array", priority=True),
        Binding("c", "columns", "Choose columns", priority=True),
        Binding("d", "toggle_details", "Hide or show the details", priority=True),
        Binding("J", "scroll_details(3)", "Scroll the lower pane down", priority=True),
        Binding("K", "scroll_details(-3)", "Scroll the lower pane up", priority=True),
    ]
    FILTER_EXAMPLE = "relax user:ada,bob -status:pending cpus>64"

    def __init__(self, session: Session, only_mine: bool = False) -> None:
        self.table_view = TableView()
        super().__init__(session, self.table_view)
        stored = session.preferences
        self.view = JobView(
            only_mine=only_mine,
            mine_first=stored.get("jobs.mine_first", True),
            columns=tuple(map(str, stored.get("jobs.columns", list[str]()))),
        )
        self.below = Below(stored.get("jobs.details", True))
        self.marks: dict[tuple[int, str], Pick] = {}
        #: The view of the queue while the history shows, and the other way round.
        self._other_view = JobView(
            history=True,
            columns=tuple(map(str, stored.get("history.columns", list[str]()))),
        )
        self._states: list[State] = []
        self._source = JobSource(self.marks)
        self._builder = Latest(self, self._built)
        self._histories = Histories(self, session, lambda: self.update(self.state))
        self._insights = Insights(self, self.selected)
        self._asked: tuple[list[object], JobView, list[float]] | None = None
        self._chosen = False
        self._awaited: tuple[int, str] | None = None
        self._cursor_cluster: int | None = None
        self._rest: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self.table_view
        self.below.arrange_panes()
        yield self.below

    def on_mount(self) -> None:
        """If the rows are there already, they go into the very first paint."""
        self.state, self._states = self.session.monitor.state, self.session.states
        feeds = self._feeds()
        if feeds and sum(len(feed.state.snapshot.jobs) for feed in feeds) <= _BUILT_AT_ONCE:
            self._built(self._source.build(feeds, self.view))

    @property
    def table(self) -> "JobTable | MergedTable | None":
        return self.table_view.table  # type: ignore[return-value]

    @property
    def spot(self) -> Spot | None:
        return self.table.spot(self.table_view.cursor) if self.table else None

    @property
    def job(self) -> Job | None:
        return self.table.job(self.table_view.cursor) if self.table else None

    def fields(self) -> Fields:
        return view_fields(self.view, self.state.now(), "" if self.session.several else None)

    def update(self, state: State) -> None:
        earlier, self.state, self._states = self.state, state, self.session.states
        if earlier.problems.get("details") is not state.problems.get("details"):
            self.selected()
        feeds = self._feeds()
        if not feeds:
            self.table_view.set_messages(*self.waiting_messages("jobs", "jobs"))
            self.below.follow(self.session.monitor, None, "")
            return
        inputs: list[object] = [one for f in feeds for one in (f.state.snapshot.jobs, f.past)]
        asked, clocks = self._asked, [feed.state.now() // _CLOCK_SECONDS for feed in feeds]
        if not asked or asked[1:] != (self.view, clocks) or not all(map(is_, asked[0], inputs)):
            self._asked = (inputs, self.view, clocks)
            self._builder.request(partial(self._source.build, feeds, self.view))
        if self.table is not None:
            self._follow_with_map()
            self._show_messages()
            self._follow_with_pane()

    def shown(self) -> None:
        self.go_to_cluster()
        self.selected()
        self._look(moved=False)

    def go_to_cluster(self) -> None:
        table, spot, cluster = self.table, self.spot, self.session.current
        if table and spot and spot.table.cluster != cluster:
            index = table.first_of(cluster)
            if index is not None:
                self.table_view.move_to(index)

    def reload(self) -> None:
        if self.view.history:
            self._histories.load()
        self._insights.forget()
        self.below.reload()
        self._look(moved=False)

    def notice(self) -> str:
        problem = self._histories.problem if self.view.history and self.table else ""
        return problem and f"Newer jobs may be missing: {problem}"

    async def catch_up(self) -> None:
        while self._builder.busy and self.table is not None and self.table.view != self.view:
            await asyncio.sleep(0.002)

    async def show_matching(self, text: str) -> None:
        if self.view.history:
            await self.action_history()
        self.view = replace(self.view, only_mine=False)
        if self.session.several:
            text = f'cluster:"{self.session.monitor.source.label}" {text}'
        await self.set_filter(text)

    async def await_job(self, cluster: int, job_id: str) -> None:
        """The cursor goes to this new job once it is listed, unless the user moves it first."""
        if self.view.history:
            await self.action_history()
        self._awaited = (cluster, job_id)
        self._seek_awaited()

    def _seek_awaited(self) -> None:
        if (
            self._awaited
            and self.table
            and (index := self.table.first_of(*self._awaited)) is not None
        ):
            self.table_view.move_to(index)

    def filter_changed(self) -> None:
        self._chosen = True
        self._change(filter=self.filter)

    def go_in(self) -> None:
        spot = self.spot
        if spot and spot.table.is_fold(spot.job):
            self.action_fold()
        else:
            self._open(spot is not None and not self.below.opened)

    def go_back(self) -> bool:
        if self.below.opened:
            self._open(False)
        elif self.marks:
            self.unmark()
        elif self.view.history and not self.filter:
            self.call_later(self.action_history)
        else:
            return False
        return True

    def unmark(self) -> None:
        self.marks.clear()
        self.table_view.restyle()
        self.selected()

    def commands(self) -> Iterator[tuple[str, Callable[[], object]]]:
        usual = "the newest first" if self.view.history else "running jobs, then by priority"
        yield f"Sort as usual: {usual}", partial(self._sort, "")
        for name, column in all_columns(self.fields(), self.view.history).items():
            yield f"Sort by {column.title}", partial(self._sort, name)

    def action_sort_next(self, step: int) -> None:
        names = ["", *(slot.column.name for slot in self.table_view.slots)]
        here = names.index(self.view.sort) if self.view.sort in names else 0
        self._sort(names[(here + step) % len(names)])

    def action_reverse(self) -> None:
        self._change(sort=self.view.sort or "id", descending=not self.view.descending)

    def action_toggle_mine(self) -> None:
        self._change(only_mine=not self.view.only_mine)

    def action_toggle_mine_first(self) -> None:
        self._change(mine_first=not self.view.mine_first)
        self.session.remember("jobs.mine_first", self.view.mine_first)

    async def action_history(self) -> None:
        """Each of the two keeps its own filter, sort and columns."""
        self.view, self._other_view = self._other_view, self.view
        self.marks.clear()
        self._histories.load() if self.view.history else self._histories.let_go()
        await self.restore_filter(self.view.filter)
        self.update(self.state)
        self.post_message(self.Changed())

    def action_fold(self) -> None:
        if self.job and self.job.array:
            self._change(unfolded=self.view.unfolded ^ {self.job.family})

    async def action_toggle_details(self) -> None:
        self.below.shown = not self.below.shown and self.below.front == DETAILS
        await self.below.bring_forward(DETAILS)
        self._open(False)
        self.session.remember("jobs.details", self.below.shown)

    def action_scroll_details(self, lines: int) -> None:
        self.below.scroll_lines(lines)

    def action_columns(self) -> None:
        from llview_tui.screens.dialogs import ColumnsDialog

        def chosen(names: tuple[str, ...] | None) -> None:
            if names is not None:
                self._change(columns=names)
                self.session.remember(f"{'history' if history else 'jobs'}.columns", list(names))

        history = self.view.history
        shown = self.view.columns or [slot.column.name for slot in self.table_view.slots]
        self.app.push_screen(ColumnsDialog(all_columns(self.fields(), history), shown), chosen)

    def on_resize(self) -> None:
        self.below.arrange_panes()
        self.update(self.state)

    def on_hide(self) -> None:
        self._follow_with_pane()

    def on_table_view_moved(self) -> None:
        self._chosen, self._cursor_cluster, self._awaited = True, None, None
        self.selected()
        self._look_after_rest(moved=True)

    def on_table_view_opened(self) -> None:
        self.go_in()

    def on_table_view_title_clicked(self, event: TableView.TitleClicked) -> None:
        if event.column == self.view.sort:
            self.action_reverse()
        else:
            self._sort(event.column)

    def on_node_map_changed(self, event: "NodeMap.Changed") -> None:
        if self._rest is None:
            self._look(event.moved)

    def _feeds(self) -> list[Feed]:
        session = self.session
        return [
            Feed(index, label if session.several else None, state, self._histories.jobs(index))
            for index, (label, state) in enumerate(zip(session.labels, self._states, strict=True))
            if state.jobs_taken is not None or self.view.history
        ]

    def _sort(self, name: str) -> None:
        self._change(sort=name, descending=False)

    def _change(self, **changes: Any) -> None:
        self.view = replace(self.view, **changes)
        self.update(self.state)

    def _built(self, built: Built) -> None:
        old, new = self.table.view if self.table is not None else None, built.table.view
        # After a sort or a new filter, people look for what comes first.
        from_top = old is None or (old.sort, old.descending) != (new.sort, new.descending)
        from_top = from_top or bool(old and new.filter and new.filter != old.filter)
        from_top = from_top or bool(old and old.history != new.history)
        self.table_view.show(built.table, built.widths, from_top)
        self._seek_awaited()
        self._show_messages()
        self.selected()
        self._follow_with_map()
        if self._rest is None:
            self._look_after_rest(moved=self.below.opened and old != new)

    def _show_messages(self) -> None:
        if self.view.history:
            self.table_view.set_messages(*self._histories.messages(bool(self.view.filter)))
        else:
            self.table_view.set_messages(*messages.no_rows(self._states, self.view))

    def selected(self) -> None:
        """The row under the cursor is another, or more is known of it."""
        spot, session = self.spot, self.session
        if spot is None:
            session.selection = None
            self.below.details.show(None)
        else:
            self._follow_cursor_to(spot.table.cluster)
            keys = frozenset(one.key for one in spot.table.members(spot.job) if one.holds_cpus)
            here = spot.table.cluster == session.current
            session.selection = Selection(spot.job, keys, self._chosen) if here else None
            self.below.details.show(self._details(*spot))
        self._follow_with_pane()
        self._light_up()

    def _follow_cursor_to(self, cluster: int) -> None:
        if self.display and cluster != self._cursor_cluster:
            self._cursor_cluster = cluster
            if cluster != self.session.current:
                self.session.current = cluster
                self.post_message(self.Changed())

    def _details(self, table: JobTable, job: Job) -> Shown:
        opened, monitor = self.below.opened, self.session.monitors[table.cluster]
        if table.is_fold(job):
            note = "Enter unfolds or folds the array."
            return Shown(job, table.fields, table.tally(job).text, note, opened)
        insight = self._insights.about(monitor, job)
        note = "" if self.view.history else messages.details_note(monitor.state, job, opened)
        return Shown(insight.accounted or job, table.fields, "", note, opened, insight.texts)

    def _follow_with_pane(self) -> None:
        spot, parts = self.spot, []
        if self.table is not None:
            view = self.table.view
            parts = messages.summary(self._states, view, self.table.tasks, len(self.marks))
            if view.sort and all(slot.column.name != view.sort for slot in self.table_view.slots):
                parts.append(f"by {view.sort}")
            parts += ["asking for more…"] * (view.history and self._histories.loading)
        monitor = self.session.monitors[spot.table.cluster] if spot else self.session.monitor
        job = spot.task if spot and self.below.pane and self.display else None
        self.below.follow(monitor, job, ", ".join(parts))

    def _open(self, opened: bool) -> None:
        self.below.opened = opened
        self.below.arrange_panes()
        self.selected()
        self._follow_with_map()
        self._look(moved=True)

    def _follow_with_map(self) -> None:
        state = self.state if self.display else None
        if self.below.show_on_map(state, self.no_nodes_messages()[:1]):
            self._light_up()
        else:
            # The map's code is loaded only once the first rows are on the screen.
            self.call_after_refresh(self._add_map)

    def _add_map(self) -> None:
        self.below.add_map()
        self._follow_with_map()

    def _light_up(self) -> None:
        if self.display:
            selection = self.session.selection
            self.below.light_up(selection.keys if selection else frozenset())

    def _look_after_rest(self, moved: bool) -> None:
        if self._rest:
            self._rest.stop()
        self._rest = self.set_timer(_REST_SECONDS, partial(self._look, moved))

    def _look(self, moved: bool) -> None:
        self._rest = None
        if not self.display:
            return
        spot, in_view = self.spot, self.below.jobs_in_view()
        job = spot.job if spot and spot.table.cluster == self.session.current else None
        close_up = [job.key] if job and (self.below.opened or job.key in in_view) else []
        self.session.monitor.look_at(close_up, in_view, moved)
        if spot and not spot.table.is_fold(spot.job):
            self._insights.ask(self.session.monitors[spot.table.cluster], spot.job)
