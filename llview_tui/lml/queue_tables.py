"""The queues, and those who hold GPUs, as LML tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

from llview_tui.base.text import natural_key
from llview_tui.base.units import format_duration
from llview_tui.lml.table import Cell, Column, Row, Table
from llview_tui.model.attributes import BYTES, COUNT, DURATION, WORD, AttributeType
from llview_tui.model.capacity import CPUS, GPUS, MEMORY, OUT, Capacity, Condition
from llview_tui.model.fields import queue_fields
from llview_tui.model.gpu_holders import Holder
from llview_tui.model.query import Query
from llview_tui.model.snapshot import Snapshot
from llview_tui.model.status import JobStatus, Status

T = TypeVar("T")

ALL_QUEUES = "all queues"

_TONES = {Status.OK: "good", Status.DOWN: "bad", Status.UNAVAILABLE: "warn"}


@dataclass(frozen=True)
class ListTable(Generic[T]):
    """For rows that are few enough to make at once. Each stands for one of `items`."""

    columns: Sequence[Column]
    rows: Sequence[Row]
    items: Sequence[T]
    sorted_by: tuple[str, bool] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def row(self, index: int) -> Row:
        return self.rows[index]

    def follow(self, earlier: Table, index: int) -> int | None:
        oid = earlier.row(index).oid
        return next((index for index, row in enumerate(self.rows) if row.oid == oid), None)


class QueueLoad(NamedTuple):
    capacity: Capacity
    #: Tasks. None if the source tells of no jobs.
    running: int | None
    pending: int | None

    @property
    def name(self) -> str:
        return self.capacity.queue.name if self.capacity.queue else ALL_QUEUES

    @property
    def share(self) -> float | None:
        cpus, used = self.capacity.cpus, self.capacity.cpus_used
        return min(1, used / cpus) if cpus and used is not None else None

    def nodes(self, *conditions: Condition) -> int | None:
        counts = self.capacity.conditions
        return sum(counts.get(one, 0) for one in conditions or Condition) if counts else None


class QueueView(NamedTuple):
    """The user's choices."""

    filter: str = ""
    #: A column's name; empty for the scheduler's order.
    sort: str = ""
    descending: bool = False


def _of_queue(name: str) -> Callable[[QueueLoad], Any]:
    return lambda load: getattr(load.capacity.queue, name, None)


def _idle(load: QueueLoad) -> int | None:
    return next((supply.idle_nodes for supply in load.capacity.supplies), None)


#: By name: the title, the type, the value, and the column's `optional`.
_COLUMNS: dict[str, tuple[str, AttributeType, Callable[[QueueLoad], Any], int]] = {
    "name": ("Queue", WORD, lambda load: load.name, 0),
    "state": ("State", WORD, _of_queue("state"), 0),
    "load": ("Load", WORD, lambda load: load.share, 0),
    "running": ("Run", COUNT, lambda load: load.running, 0),
    "pending": ("Wait", COUNT, lambda load: load.pending, 0),
    "cpus": ("CPUs", COUNT, lambda load: load.capacity.cpus, 6),
    "free_cpus": ("Free CPUs", COUNT, lambda load: load.capacity.free(CPUS), 0),
    "free_memory": ("Free memory", BYTES, lambda load: load.capacity.free(MEMORY), 7),
    "free_gpus": ("Free GPUs", COUNT, lambda load: load.capacity.free(GPUS), 3),
    "nodes": ("Nodes", COUNT, QueueLoad.nodes, 1),
    "idle": ("Idle", COUNT, _idle, 2),
    "out": ("Out", COUNT, lambda load: load.nodes(*OUT), 4),
    "time_limit": ("Limit", DURATION, _of_queue("time_limit_seconds"), 0),
    "default_time": ("Default", DURATION, _of_queue("default_time_seconds"), 5),
    "max_nodes": ("Max nodes", COUNT, _of_queue("max_nodes"), 8),
    "qos": ("QoS", WORD, _of_queue("qos"), 9),
    "node_names": ("Node list", WORD, _of_queue("nodes"), 10),
}


def queue_loads(
    snapshot: Snapshot, capacities: Sequence[Capacity], tasks: tuple[int, int] | None
) -> list[QueueLoad]:
    """`tasks` are all that run and wait, or None if the source tells of no jobs."""

    def load(capacity: Capacity) -> QueueLoad:
        if tasks is None or capacity.queue is None:
            return QueueLoad(capacity, *(tasks or (None, None)))
        queue, statuses = capacity.queue, (JobStatus.RUNNING, JobStatus.PENDING)
        return QueueLoad(capacity, *(snapshot.tasks_in(queue, status) for status in statuses))

    return list(map(load, capacities))


def queue_table(
    snapshot: Snapshot, loads: Sequence[QueueLoad], view: QueueView
) -> ListTable[QueueLoad]:
    """The first load is the whole machine's. It stays on top, unless there is a filter."""
    query = Query(view.filter, queue_fields(snapshot))
    wanted = {queue.name for queue in query.select(snapshot.queues.values())}
    listed = [load for load in loads[1:] if load.name in wanted]
    if view.sort in _COLUMNS:
        listed = _sorted(listed, _COLUMNS[view.sort][2], view.descending)
    listed = listed if query else [loads[0], *listed]
    columns = [
        Column(name, title, kind.sort, "", kind.sort == "numeric", optional=optional)
        for name, (title, kind, get, optional) in _COLUMNS.items()
        if not optional or any(get(load) is not None for load in loads)
    ]
    columns = [replace(one, optional=0) if one.name == view.sort else one for one in columns]
    columns[0] = replace(columns[0], least=11)
    rows = [
        Row(
            f"queue {load.name}" if load.capacity.queue else "",
            [_cell(column.name, load) for column in columns],
            shade="mixed",
            emphasised=load.capacity.queue is None,
        )
        for load in listed
    ]
    return ListTable(columns, rows, listed, (view.sort, view.descending) if view.sort else None)


def _sorted(
    loads: list[QueueLoad], get: Callable[[QueueLoad], Any], descending: bool
) -> list[QueueLoad]:
    def key(load: QueueLoad) -> Any:
        return natural_key(value) if isinstance(value := get(load), str) else value

    known = sorted((one for one in loads if get(one) is not None), key=key, reverse=descending)
    return known + [one for one in loads if get(one) is None]


def _cell(name: str, load: QueueLoad) -> Cell:
    queue, (_, kind, get, _) = load.capacity.queue, _COLUMNS[name]
    if (value := get(load)) is None:
        return Cell("")
    if name == "name" and queue and queue.default:
        return Cell(f"{value}*")
    if name == "state" and queue:
        return Cell(value.lower(), _TONES.get(queue.status, "dim"))
    if name == "load":
        # Neither 0 nor 100 unless it is so.
        percent = min(99, max(1, round(value * 100))) if 0 < value < 1 else round(value * 100)
        return Cell(f"{percent:>3}% used", shorter=(f"{percent}%",), progress=value)
    return Cell(kind.format(value), "dim" if value == 0 else "warn" if name == "out" else "")


_HOLDER_COLUMNS = (
    Column("user", "User", least=8),
    Column("kind", "Kind", least=6),
    Column("gpus", "GPUs", "numeric", align_right=True),
    Column("count", "Jobs", "numeric", align_right=True),
    Column("ends", "Ends in", "numeric"),
    Column("nodes", "Nodes", least=10),
    Column("jobs", "Ids", least=10, optional=1),
)
_MOST_IDS = 20


def holder_table(holders: Sequence[Holder], user: str, now: float) -> ListTable[Holder]:
    rows = [
        Row(
            f"{one.hidden} {one.user} {one.gpu_kind}",
            [
                Cell("hidden jobs", "warn", ("hidden",)) if one.hidden else Cell(one.user),
                Cell(one.gpu_kind or ""),
                Cell(f"{one.gpus:,}"),
                Cell(f"{len(one.jobs):,}" if one.jobs else ""),
                Cell(_ends(one, now)),
                Cell(one.nodes[:200], "dim"),
                Cell(" ".join(one.jobs[:_MOST_IDS]), "dim"),
            ],
            emphasised=bool(user) and one.user == user,
        )
        for one in holders
    ]
    return ListTable(_HOLDER_COLUMNS, rows, holders)


def _ends(holder: Holder, now: float) -> str:
    if holder.first_end is None:
        return ""
    ends = (holder.first_end, holder.last_end)
    waits = ("?" if end is None else format_duration(max(0, end - now)) for end in ends)
    return " to ".join(dict.fromkeys(waits))
