"""What the tab shows, computed off the interface's thread."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from llview_tui.base.pacing import paced
from llview_tui.lml.queue_tables import (
    ListTable,
    QueueLoad,
    QueueView,
    holder_table,
    queue_loads,
    queue_table,
)
from llview_tui.model.capacity import Capacity, capacities
from llview_tui.model.forecast import Forecast, forecast
from llview_tui.model.gpu_holders import Holder, gpu_holders
from llview_tui.model.reservations import Reservation
from llview_tui.model.snapshot import Snapshot
from llview_tui.model.status import JobStatus
from llview_tui.monitor.state import State
from llview_tui.screens.queues.words import lacks
from llview_tui.widgets.table_layout import measure


class Overview(NamedTuple):
    view: QueueView
    table: ListTable[QueueLoad]
    widths: Mapping[str, int]
    machine: QueueLoad


class OverviewSource:
    """A new filter or sort counts nothing again, nor does a poll that leaves the nodes alone."""

    def __init__(self) -> None:
        self._snapshot: Snapshot | None = None
        self._capacities: list[Capacity] = []
        self._loads: list[QueueLoad] = []

    def build(self, state: State, view: QueueView) -> Overview:
        old, new = self._snapshot, state.snapshot
        if old is None or old.nodes is not new.nodes or old.queues is not new.queues:
            self._capacities = capacities(new)
        if old is not new:
            tasks = None if lacks(state, "jobs") else _tasks(new)
            self._snapshot, self._loads = new, queue_loads(new, self._capacities, tasks)
        table = queue_table(new, self._loads, view)
        return Overview(view, table, measure(table), self._loads[0])


def _tasks(snapshot: Snapshot) -> tuple[int, int]:
    tasks: Counter[JobStatus] = Counter()
    for job in paced(snapshot.jobs.values()):
        tasks[job.status] += job.tasks
    return tasks[JobStatus.RUNNING], tasks[JobStatus.PENDING]


class Wanted(NamedTuple):
    """Which of the costly panes show, and how."""

    gpus: bool
    timeline: bool
    by_size: bool


class Outlook(NamedTuple):
    """The parts that take a pass over the jobs. Those that do not show are None."""

    load: QueueLoad
    forecast: Forecast | None
    #: The whole machine, if the selected queue has no GPUs.
    with_gpus: QueueLoad
    holders: ListTable[Holder] | None


def outlook(
    state: State,
    load: QueueLoad,
    machine: QueueLoad,
    reservations: Sequence[Reservation],
    wanted: Wanted,
) -> Outlook:
    snapshot, now, user = state.snapshot, state.now(), state.user
    with_gpus = load if load.capacity.has_gpus else machine
    ahead = holders = None
    if wanted.gpus:
        holders = holder_table(gpu_holders(snapshot, with_gpus.capacity.queue), user, now)
    if wanted.timeline:
        jobs, queue = snapshot.jobs.values(), load.capacity.queue
        ahead = forecast(jobs, reservations, now, user, queue, fold=True, by_size=wanted.by_size)
    return Outlook(load, ahead, with_gpus, holders)
