"""Makes jobs, and the one node, from a report."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from llview_tui.backends.direct.log import Log, Run
from llview_tui.backends.direct.report import Report
from llview_tui.base.pacing import paced
from llview_tui.model.address import task_id
from llview_tui.model.elements import SERIAL_BITS, ArrayPart, Job, JobDetail, Node, Placement, Usage
from llview_tui.model.idset import IdSet
from llview_tui.model.outcome import Cause, as_vanished, because
from llview_tui.model.status import JobStatus, Status

QUEUE = "local"
#: Why tasks wait.
#: Why a job waits. No scheduler has a code for these, so they are in words wherever they show.
HELD, STARTING = "held", "starting"
THROTTLED, NO_ROOM = "waits for its other tasks", "waits for free CPUs"

_NOTHING_USED = JobDetail(usage=Usage())
_STOPPED = {"cancel": ("CANCELLED", Cause.CANCELLED), "late": ("TIMEOUT", Cause.TIME_LIMIT)}


def task_of(job: Job) -> int:
    """As its log calls it."""
    return next(iter(job.array.tasks)) if job.array else 0


def make_jobs(report: Report, user: str, host: str) -> list[Job]:
    maker = _Maker(report, user, host)
    jobs = [job for log in paced(report.logs) for job in maker.rows(log)]
    _place([job for job in jobs if job.holds_cpus], report)
    return jobs


def make_node(report: Report, jobs: Sequence[Job], host: str) -> Node:
    held = sum(job.cpus or 0 for job in jobs if job.holds_cpus)
    used, total, free = min(held, report.cpus or held), report.memory_bytes, report.free_bytes
    state = "idle" if not used else "full" if used == report.cpus else "mixed"
    return Node(
        name=host,
        status=Status.ALLOCATED_OTHER if state == "full" else Status.OK,
        state=state,
        cpus=report.cpus,
        cpus_used=used,
        memory_bytes=total,
        memory_used_bytes=None if total is None or free is None else total - free,
        memory_is_measured=True,
        load=report.load,
        queues=(QUEUE,),
    )


class _Maker:
    def __init__(self, report: Report, user: str, host: str) -> None:
        self._report, self._user, self._host = report, user, host

    def rows(self, log: Log) -> Iterator[Job]:
        started = [self._started(log, task, run) for task, run in paced(log.runs.items())]
        yield from started
        for tasks, time in log.dropped:
            job = self._row(log, tasks, JobStatus.EXIT, "CANCELLED")
            job.reason, job.ended, job.detail = because(Cause.CANCELLED), time, _NOTHING_USED
            yield job
        full = sum(job.holds_cpus for job in started) >= log.at_once
        why = THROTTLED if full else NO_ROOM if log.room else STARTING
        for tasks, state, reason in ((log.waiting, "PENDING", why), (log.held, "HELD", HELD)):
            if tasks:
                job = self._row(log, tasks, JobStatus.PENDING, state)
                job.reason = reason
                if log.is_array:
                    # The row stays the same one while its tasks start.
                    job.key = f"{log.id}_{state.lower()}@{log.submitted}"
                yield as_vanished(job) if self._is_lost(log, log.dispatcher) else job

    def _is_lost(self, log: Log, keeper: str) -> bool:
        return log.closed is not None or keeper in self._report.gone

    def _row(self, log: Log, tasks: IdSet, status: JobStatus, state: str) -> Job:
        id, first = task_id(log.id, tasks) if log.is_array else log.id, next(iter(tasks))
        return Job(
            key=f"{log.id}_{first}@{log.submitted}" if log.is_array else f"{id}@{log.submitted}",
            id=id,
            serial=(int(log.id) << SERIAL_BITS) + first,
            name=log.name,
            user=self._user,
            status=status,
            state=state,
            queues=(QUEUE,),
            cpus=log.cpus,
            node_count=1,
            time_limit_seconds=log.time_limit,
            submitted=log.submitted,
            array=ArrayPart(log.id, tasks, id) if log.is_array else None,
        )

    def _started(self, log: Log, task: int, run: Run) -> Job:
        job = self._row(log, IdSet([task]), JobStatus.RUNNING, "RUNNING")
        job.nodes, job.started = self._host, run.started
        if run.ended is not None:
            return _ended(job, run)
        if self._is_lost(log, run.keeper):
            return as_vanished(job)
        if run.stopped_by:
            job.state = "ENDING"
        elif run.suspended_at:
            job.status, job.state = JobStatus.SUSPENDED, "SUSPENDED"
        if log.time_limit and not run.suspended_at:
            job.due = run.started + run.suspended_seconds + log.time_limit
        job.holds_cpus = True
        return job


def _place(jobs: Sequence[Job], report: Report) -> None:
    """A job is drawn on the cores of its busiest processes, and for its other CPUs on free ones.

    Nothing binds a process, so two jobs may have been on one core. The map gives it to the first.
    """
    free = dict.fromkeys(range(report.cpus or 0))

    def take(wanted: Iterable[int | None], count: int) -> list[int]:
        cores = list(islice((one for one in wanted if one is not None and one in free), count))
        for core in cores:
            del free[core]
        return cores

    seen = []
    for job in jobs:
        members = report.members.get(f"{job.family}_{task_of(job)}", [])
        busiest = sorted(members, key=lambda one: (one.state != "R", -one.cpu_seconds))
        seen.append(take(dict.fromkeys(one.core for one in busiest), job.cpus or 1))
    for job, cores in zip(jobs, seen, strict=True):
        cpus = job.cpus or 1
        placement = Placement(job.nodes, IdSet(), IdSet(), cpus)
        if cores:
            placement = Placement(job.nodes, IdSet(cores + take(free, cpus - len(cores))), IdSet())
        job.detail = JobDetail((placement,))


def _ended(job: Job, run: Run) -> Job:
    job.ended, job.exit_code = run.ended, run.exit_code
    job.detail = JobDetail(usage=Usage(run.elapsed(0), run.cpu_seconds, run.peak_bytes))
    job.status, job.state = JobStatus.EXIT, "FAILED"
    if run.stopped_by:
        job.state, cause = _STOPPED[run.stopped_by]
        job.reason = because(cause)
    elif run.exit_code:
        job.reason = because(Cause.FAILED, run.trouble)
    else:
        job.status, job.state = JobStatus.DONE, "COMPLETED"
    return job
