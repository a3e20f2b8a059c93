"""Running jobs to their limits, and waiting ones from the scheduler's estimates of their starts."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

from llview_tui.base.pacing import paced, paced_sort
from llview_tui.model import hostlist
from llview_tui.model.elements import ArrayPart, Job, Queue
from llview_tui.model.idset import IdSet
from llview_tui.model.reservations import Reservation
from llview_tui.model.status import JobStatus

RUNNING, PREDICTED, MAINTENANCE, RESERVATION = "running", "predicted", "maintenance", "reservation"

#: A range of waiting tasks stands for its next task, which is all that the estimate is about.
Entry = Job | Reservation

#: A document can give a limit that would end beyond any date.
_ENDLESS = 100 * 365 * 86400
_NEVER = "DependencyNeverSatisfied"


def deadline(job: Job) -> int | None:
    """When a running job reaches its time limit."""
    if job.status is not JobStatus.RUNNING:
        return None
    return job.due or _end(job.started, job.time_limit_seconds)


def cannot_start(job: Job) -> bool:
    """It is held, or its dependency has failed. Slurm still gives its begin time as its start."""
    return job.priority == 0 or job.reason == _NEVER


def with_estimates(waiting: Iterable[Job]) -> list[Job]:
    """The same jobs, each `due` only when it can really start.

    The components of a heterogeneous job start together, so when the last of them can.
    """
    jobs = list(waiting)
    starts: dict[str, list[int | None]] = {}
    for job in paced(jobs, 1000):
        if job.het_id:
            starts.setdefault(job.het_id, []).append(None if cannot_start(job) else job.due)
    together = {het: max(filter(None, own)) if all(own) else None for het, own in starts.items()}

    def mended(job: Job) -> Job:
        due = together[job.het_id] if job.het_id else None if cannot_start(job) else job.due
        return job if due == job.due else replace(job, due=due)

    return [mended(job) if job.due else job for job in paced(jobs, 1000)]


def _end(start: int | None, limit: int | None) -> int | None:
    return None if start is None or limit is None or limit > _ENDLESS else start + limit


def kind_of(entry: Entry) -> str:
    if isinstance(entry, Reservation):
        return MAINTENANCE if entry.maintenance else RESERVATION
    return RUNNING if entry.status is JobStatus.RUNNING else PREDICTED


def extent(entry: Entry, now: float) -> tuple[int | None, int | None]:
    """Its start and end. A job that still waits does not start in the past."""
    if isinstance(entry, Reservation):
        return entry.start, entry.end
    if entry.status is JobStatus.RUNNING:
        return entry.started, deadline(entry)
    start = max(entry.due or 0, int(now))
    return start, _end(start, entry.time_limit_seconds)


class Steps:
    """A quantity that changes at some moments, and is zero before the first."""

    def __init__(self, changes: Counter[int]) -> None:
        moments = list(changes)
        self._times = paced_sort(moments, moments)
        self._levels = list(accumulate(changes[time] for time in paced(self._times, 1000)))
        spans = zip(pairwise(self._times), self._levels, strict=False)
        self._areas = [0, *accumulate((b - a) * level for (a, b), level in paced(spans, 1000))]

    def mean(self, start: float, end: float) -> float:
        return (self._area(end) - self._area(start)) / (end - start)

    def _area(self, time: float) -> float:
        last = bisect_right(self._times, time) - 1
        return (
            0 if last < 0 else self._areas[last] + (time - self._times[last]) * self._levels[last]
        )


@dataclass(frozen=True)
class Forecast:
    now: int
    #: Maintenance, the user's jobs, other reservations, and others' jobs. Running jobs are in
    #: the order of their ends, and waiting ones follow in the order of their starts.
    entries: Sequence[Entry]
    reservations: Sequence[Reservation]
    running: int
    predicted: int
    #: Waiting tasks for which the scheduler names no start.
    unestimated: int
    #: CPUs from now on.
    running_cpus: Steps
    predicted_cpus: Steps
    #: By when nine in ten of the jobs, and all of the user's, will have ended.
    horizon: int


def reservations_in(
    reservations: Iterable[Reservation], queue: Queue | None, now: float
) -> list[Reservation]:
    """Those that are not over, the earliest first. With a queue, those on any of its nodes."""
    return [
        one
        for one in sorted(reservations, key=lambda one: one.start)
        if one.end is None or one.end > now
        if queue is None or _overlap(queue.nodes, one.nodes)
    ]


@lru_cache(maxsize=4096)
def _overlap(hosts: str, others: str) -> bool:
    return not set(hostlist.expand(hosts)).isdisjoint(hostlist.expand(others))


def forecast(
    jobs: Iterable[Job],
    reservations: Iterable[Reservation],
    now: float,
    user: str = "",
    queue: Queue | None = None,
    *,
    fold: bool = False,
    by_size: bool = False,
) -> Forecast:
    """`fold` makes one entry of an array's running tasks. `by_size` orders others' jobs so."""
    running, pending, predicted, waiting = [], [], [], 0
    for job in paced(jobs, 500):
        if job.status is JobStatus.PENDING:
            pending.append(job)
        elif job.status is JobStatus.RUNNING and (not queue or queue.name in job.queues):
            running.append(job)
    # A component in another queue has a say in the start of this queue's.
    for job in paced(with_estimates(pending), 500):
        if not queue or queue.name in job.queues:
            waiting += job.tasks
            if job.due:
                predicted.append(job)
    rows = _folded(running) if fold else running
    rows = paced_sort(rows, [deadline(job) or float("inf") for job in paced(rows, 500)])
    predicted = paced_sort(predicted, [job.due for job in paced(predicted, 1000)])
    both, booked = rows + predicted, reservations_in(reservations, queue, now)
    mine = [job for job in paced(both, 1000) if job.user == user] if user else []
    entries: list[Entry] = [one for one in booked if one.maintenance]
    entries += [*mine, *(one for one in booked if not one.maintenance)]
    others = [job for job in paced(both, 1000) if job.user != user] if mine else both
    if by_size:
        others = paced_sort(others, [job.cpus or 0 for job in paced(others, 1000)], reverse=True)
    entries += others
    typical = [group[(len(group) - 1) * 9 // 10] for group in (rows, predicted) if group]
    return Forecast(
        now=int(now),
        entries=entries,
        reservations=booked,
        running=len(running),
        predicted=len(predicted),
        unestimated=waiting - len(predicted),
        running_cpus=_cpus(running, int(now)),
        predicted_cpus=_cpus(predicted, int(now)),
        horizon=max((extent(job, now)[1] or 0 for job in paced(typical + mine)), default=0),
    )


def _folded(running: Iterable[Job]) -> list[Job]:
    rows: list[Job] = []
    arrays: dict[str, list[Job]] = {}
    for job in paced(running, 500):
        (arrays.setdefault(job.family, []) if job.array else rows).append(job)
    return rows + [_together(own) if own[1:] else own[0] for own in paced(arrays.values(), 10)]


def _together(tasks: Sequence[Job]) -> Job:
    """From the first start to the last end, with what all hold."""
    family, ends = tasks[0].family, [deadline(job) for job in paced(tasks)]
    numbers = IdSet.from_spans(
        s for job in paced(tasks) if job.array for s in job.array.tasks.spans()
    )
    label = f"{family}_[*]"
    return replace(
        tasks[0],
        key=label,
        id=f"{family}_[{numbers}]",
        array=ArrayPart(family, numbers, label),
        started=min((job.started for job in tasks if job.started), default=None),
        due=None if None in ends else max(filter(None, ends)),
        time_limit_seconds=None,
        cpus=sum(job.cpus or 0 for job in tasks) or None,
        gpus=sum(job.gpus or 0 for job in tasks),
        nodes="",
    )


def _cpus(jobs: Iterable[Job], now: int) -> Steps:
    changes: Counter[int] = Counter()
    for job in paced(jobs):
        start, end = extent(job, now)
        changes[max(start or now, now)] += job.cpus or 0
        if end is not None:
            changes[max(end, start or now, now)] -= job.cpus or 0
    return Steps(changes)
