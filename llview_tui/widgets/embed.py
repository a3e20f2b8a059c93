"""The job table and the node map for other Textual apps. docs/api.md lists what is public."""

import time
from dataclasses import dataclass, replace

from textual.binding import Binding
from textual.message import Message

from llview_tui.lml.cluster_display import ColourBy
from llview_tui.lml.job_rows import JobView, arrange, in_id_order
from llview_tui.lml.job_table import JobTable
from llview_tui.model.elements import Job
from llview_tui.model.fields import job_fields, node_fields
from llview_tui.model.query import Query
from llview_tui.model.snapshot import Snapshot
from llview_tui.widgets.latest import Latest
from llview_tui.widgets.live_map import LiveMap
from llview_tui.widgets.table_layout import measure
from llview_tui.widgets.table_view import TableView

__all__ = ["JobTableWidget", "NodeMapWidget"]


class JobTableWidget(TableView):
    DEFAULT_CSS = "JobTableWidget { height: 1fr; }"
    BINDINGS = [Binding("space", "fold", "Unfold or fold an array", priority=True)]

    @dataclass
    class Highlighted(Message):
        """The cursor is on other jobs: one, or the rows of an array, or none."""

        jobs: tuple[Job, ...]

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id)
        self._builder = Latest(self, self._built)
        self._shown = (Snapshot(), "", JobView())
        self._highlighted: tuple[Job, ...] = ()

    @property
    def jobs(self) -> tuple[Job, ...]:
        table = self.table
        if isinstance(table, JobTable) and table:
            return tuple(table.members(table.job(self.cursor)))
        return ()

    def update(
        self,
        snapshot: Snapshot,
        *,
        user: str = "",
        filter: str = "",
        sort: str = "",
        descending: bool = False,
    ) -> None:
        # Here, so that a wrong filter is the caller's error and not a worker's.
        Query(filter, job_fields(0))
        view = replace(self._shown[2], filter=filter, sort=sort, descending=descending)
        self._build(snapshot, user, view)

    def action_fold(self) -> None:
        snapshot, user, view = self._shown
        if arrays := {job.family for job in self.jobs if job.array}:
            self._build(snapshot, user, replace(view, unfolded=view.unfolded ^ arrays))

    def on_table_view_moved(self, event: TableView.Moved) -> None:
        event.stop()
        self._tell()

    def _build(self, snapshot: Snapshot, user: str, view: JobView) -> None:
        def build() -> tuple[JobTable, dict[str, int]]:
            now = time.time()
            fields = job_fields(now)
            rows = arrange(in_id_order(snapshot.jobs.values()), view, fields, user)
            table = JobTable(rows, view, fields, user, now)
            return table, measure(table)

        self._shown = (snapshot, user, view)
        self._builder.request(build)

    def _built(self, built: tuple[JobTable, dict[str, int]]) -> None:
        self.show(*built)
        self.set_messages("No job matches the filter" if built[0].view.filter else "No jobs")
        self._tell()

    def _tell(self) -> None:
        if self.jobs != self._highlighted:
            self._highlighted = self.jobs
            self.post_message(self.Highlighted(self._highlighted))


class NodeMapWidget(LiveMap):
    DEFAULT_CSS = "NodeMapWidget { height: 1fr; }"
    BINDINGS = [
        Binding("enter", "zoom_in", "Zoom in", priority=True),
        Binding("escape", "zoom_out", "Zoom out", priority=True),
    ]

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(cursor=True, id=id)

    def update(self, snapshot: Snapshot, *, colour_by: str = "job", filter: str = "") -> None:
        Query(filter, node_fields(snapshot))
        self.set_messages("No node matches the filter" if filter else "No nodes")
        self.follow(snapshot, {}, ColourBy(colour_by), filter)

    def highlight(self, jobs: tuple[Job, ...]) -> None:
        self.light_up(frozenset(job.key for job in jobs if job.holds_cpus))
