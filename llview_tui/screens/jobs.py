"""The Jobs tab: the table, and below it the selected job's details and its place on the map."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.timer import Timer

from llview_tui.base.text import one_line, plural
from llview_tui.lml.job_rows import JobView
from llview_tui.lml.job_table import JobTable, all_columns
from llview_tui.model.elements import Job
from llview_tui.model.fields import Fields, job_fields
from llview_tui.monitor.state import State
from llview_tui.screens.job_source import Built, JobSource
from llview_tui.screens.session import Selection, Session
from llview_tui.screens.tab import Tab
from llview_tui.widgets.bars import Rule
from llview_tui.widgets.job_details import JobDetails, Shown
from llview_tui.widgets.latest import Latest
from llview_tui.widgets.table_view import TableView

if TYPE_CHECKING:
    from llview_tui.screens.side_map import SideMap
    from llview_tui.widgets.node_map import NodeMap

#: How often running times are brought up to date.
_CLOCK_SECONDS = 10
#: A job that the cursor merely passes is not asked about.
_REST_SECONDS = 0.35
_MAP_FROM_WIDTH = 110
_BUILT_AT_ONCE = 30_000


class JobsTab(Tab):
    DEFAULT_CSS = """
    JobsTab TableView { height: 1fr; }
    JobsTab #about { width: 1fr; }
    JobsTab JobDetails { height: 1fr; }
    """
    BINDINGS = [
        Binding("s", "sort_next(1)", "Sort by the next column", priority=True),
        Binding("S", "reverse", "Reverse the sort", priority=True),
        Binding("m", "toggle_mine", "Only my jobs, or everyone's", priority=True),
        Binding("o", "toggle_mine_first", "My jobs first, or among the others", priority=True),
        Binding("space", "fold", "Unfold or fold an array", priority=True),
        Binding("c", "columns", "Choose columns", priority=True),
        Binding("d", "toggle_details", "Hide or show the details", priority=True),
        Binding("J", "scroll_details(3)", "Scroll the details down", priority=True),
        Binding("K", "scroll_details(-3)", "Scroll the details up", priority=True),
        Binding("y", "copy_id", "Copy the job's id", priority=True),
    ]
    FILTER_EXAMPLE = "relax user:ada,bob -status:pending cpus>64"
    HINTS = [
        *(("/", "filter"), ("s", "sort"), ("m", "mine"), ("enter", "details")),
        *(("c", "columns"), ("y", "copy id"), ("r", "refresh"), ("^p", "commands")),
    ]

    def __init__(self, session: Session, only_mine: bool = False) -> None:
        self.table_view = TableView()
        super().__init__(session, self.table_view)
        stored = session.preferences
        self.view = JobView(
            only_mine=only_mine,
            mine_first=stored.get("jobs.mine_first", True),
            columns=tuple(map(str, stored.get("jobs.columns", list[str]()))),
        )
        self._details, self._rule = JobDetails(), Rule()
        self._side: SideMap | None = None
        self._side_width = 0
        self._source = JobSource()
        self._builder = Latest(self, self._built)
        self._asked: tuple[object, JobView, float] | None = None
        self._details_shown = stored.get("jobs.details", True)
        self._opened = self._chosen = False
        self._rest: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self.table_view
        self._below = Horizontal(Vertical(self._rule, self._details, id="about"))
        self._arrange_panes()
        yield self._below

    def on_mount(self) -> None:
        """If the rows are there already, they go into the very first paint."""
        self.state = state = self.session.monitor.state
        if state.jobs_taken is not None and len(state.snapshot.jobs) <= _BUILT_AT_ONCE:
            self._built(self._source.build(state, self.view))

    @property
    def table(self) -> JobTable | None:
        table = self.table_view.table
        return table if isinstance(table, JobTable) else None

    @property
    def job(self) -> Job | None:
        return self.table.job(self.table_view.cursor) if self.table else None

    def fields(self) -> Fields:
        return job_fields(self.state.now())

    def update(self, state: State) -> None:
        earlier, self.state = self.state, state
        if earlier.problems.get("details") is not state.problems.get("details"):
            self._selected()
        if state.jobs_taken is None:
            self.table_view.set_messages(*self.waiting_messages("jobs", "jobs"))
            self._rule.show("Details")
            return
        asked, clock = self._asked, state.now() // _CLOCK_SECONDS
        if not asked or asked[0] is not state.snapshot.jobs or asked[1:] != (self.view, clock):
            self._asked = (state.snapshot.jobs, self.view, clock)
            self._builder.request(partial(self._source.build, state, self.view))
        if self.table is not None:
            self._follow_with_map()
            self.table_view.set_messages(*self._empty_messages())

    def shown(self) -> None:
        self._selected()
        self._look(moved=False)

    async def catch_up(self) -> None:
        while self._builder.busy and self.table is not None and self.table.view != self.view:
            await asyncio.sleep(0.002)

    async def show_matching(self, text: str) -> None:
        self.view = replace(self.view, only_mine=False)
        await self.set_filter(text)

    def filter_changed(self) -> None:
        self._chosen = True
        self._change(filter=self.filter)

    def go_in(self) -> None:
        if self.table and self.job and self.table.is_fold(self.job):
            self.action_fold()
        else:
            self._open(self.job is not None and not self._opened)

    def go_back(self) -> bool:
        was_open = self._opened
        self._open(False)
        return was_open

    def commands(self) -> Iterator[tuple[str, Callable[[], object]]]:
        yield "Sort as the queue is: running jobs, then by priority", partial(self._sort, "")
        for name, column in all_columns(self.fields()).items():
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

    def action_fold(self) -> None:
        if self.job and self.job.array:
            self._change(unfolded=self.view.unfolded ^ {self.job.family})

    def action_toggle_details(self) -> None:
        self._details_shown = not self._details_shown
        self._open(False)
        self.session.remember("jobs.details", self._details_shown)

    def action_scroll_details(self, lines: int) -> None:
        self._details.scroll_lines(lines)

    def action_copy_id(self) -> None:
        if self.job:
            self.app.copy_to_clipboard(self.job.id)
            self.notify(f"Copied {one_line(self.job.id, 60)}", timeout=2, markup=False)

    def action_columns(self) -> None:
        from llview_tui.screens.dialogs import ColumnsDialog

        def chosen(names: tuple[str, ...] | None) -> None:
            if names is not None:
                self._change(columns=names)
                self.session.remember("jobs.columns", list(names))

        shown = self.view.columns or [slot.column.name for slot in self.table_view.slots]
        self.app.push_screen(ColumnsDialog(all_columns(self.fields()), shown), chosen)

    def on_resize(self) -> None:
        self._arrange_panes()
        self.update(self.state)

    def on_table_view_moved(self) -> None:
        self._chosen = True
        self._selected()
        self._ask_after_rest()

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
        self.table_view.show(built.table, built.widths, from_top)
        self.table_view.set_messages(*self._empty_messages())
        self._selected()
        self._follow_with_map()
        if self._opened and self._rest is None:
            self._look(moved=old != new)

    def _empty_messages(self) -> tuple[str, ...]:
        if self.state.problem and self.state.file:
            return ("Nothing to show from the last version that could be read",)
        if self.state.problem:
            return ("Nothing to show from the last listing", "The scheduler is not answering now.")
        if self.view.filter:
            return ("No job matches the filter", "Esc clears it.")
        if self.view.only_mine:
            return (f"{self.state.user} has no jobs", "m shows everyone's.")
        if "published" in self.state.problems:
            return ("You have no jobs", "Whether others have is not known now.")
        if self.state.edition and not self.state.edition.lists_jobs:
            return ("The document describes no jobs",)
        if not self.state.live:
            return ("The saved files hold no jobs", "2 shows their nodes.")
        machine = self.state.snapshot.machine
        if machine and machine.hides_jobs:
            return ("You have no jobs", "This cluster does not show other users' jobs.")
        return ("The queue is empty", "2 shows the nodes.")

    def _selected(self) -> None:
        table, job = self.table, self.job
        if table is None or job is None:
            self.session.selection = None
            self._details.show(None)
        else:
            keys = frozenset(one.key for one in table.members(job) if one.holds_cpus)
            self.session.selection = Selection(job, keys, self._chosen)
            tally = table.tally(job).text if table.is_fold(job) else ""
            note = "Enter unfolds or folds the array." if tally else self._note(job)
            self._details.show(Shown(job, table.fields, tally, note, self._opened))
        self._rule.show("Details", self._summary())
        self._light_up()

    def _note(self, job: Job) -> str:
        if job.detail is not None:
            return ""
        if not self._opened:
            return "Enter shows more."
        if problem := self.state.problems.get("details"):
            return str(problem)
        limit = self.state.config.limits.min_interval_seconds
        return f"The site allows asking for more every {limit:g} s." if limit else ""

    def _summary(self) -> str:
        if self.table is None:
            return ""
        view, machine = self.table.view, self.state.snapshot.machine
        parts = [plural(self.table.tasks, "job") + (" of mine" if view.only_mine else "")]
        if machine and machine.hides_jobs and not view.only_mine:
            parts.append("the site hides others'")
        if not view.mine_first:
            parts.append("mine not first")
        if view.sort and all(slot.column.name != view.sort for slot in self.table_view.slots):
            parts.append(f"by {view.sort}")
        return ", ".join(parts)

    def _open(self, opened: bool) -> None:
        self._opened = opened
        self._arrange_panes()
        self._selected()
        self._follow_with_map()
        self._look(moved=True)

    def _arrange_panes(self) -> None:
        width, height = self.app.size
        usual = max(7, (height - 3) * 3 // 10) if self._details_shown and height >= 16 else 1
        self._below.styles.height = max(usual, min(24, height - 8)) if self._opened else usual
        roomy = width >= _MAP_FROM_WIDTH and (usual > 1 or self._opened)
        self._side_width = max(width - 84, width * 2 // 5) if roomy else 0
        if self._side:
            self._side.display, self._side.styles.width = roomy, self._side_width

    def _add_map(self) -> None:
        # The map's code is loaded only once the first rows are on the screen.
        from llview_tui.screens.side_map import SideMap

        if self._side is None:
            self._side = SideMap()
            self._arrange_panes()
            self._below.mount(self._side)
            self._follow_with_map()

    def _follow_with_map(self) -> None:
        if not (self.display and self._side_width):
            if self._side:
                self._side.map.rest()
        elif self._side is None:
            self.call_after_refresh(self._add_map)
        else:
            self._side.map.set_messages(*self.no_nodes_messages()[:1])
            self._side.map.follow(self.state)
            self._light_up()

    def _light_up(self) -> None:
        selection = self.session.selection
        if self._side and self._side_width and self.display:
            self._side.map.light_up(selection.keys if selection else frozenset())

    def _ask_after_rest(self) -> None:
        if self._rest:
            self._rest.stop()
        self._rest = self.set_timer(_REST_SECONDS, partial(self._look, moved=True))

    def _look(self, moved: bool) -> None:
        self._rest = None
        if not self.display:
            return
        job = self.job
        in_view = self._side.map.jobs_in_view() if self._side and self._side_width else []
        close_up = [job.key] if job and (self._opened or job.key in in_view) else []
        self.session.monitor.look_at(close_up, in_view, moved)
