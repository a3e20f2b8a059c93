"""Why a job waits, where it stands in its queue, and when it may start."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from llview_tui.backends.abilities.reasons import Reasons
from llview_tui.backends.source import Cluster
from llview_tui.base.pacing import paced
from llview_tui.base.prose import clock_time, ordinal
from llview_tui.base.units import format_duration
from llview_tui.model.elements import Job
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.model.status import JobStatus


@dataclass(frozen=True)
class Explanation:
    """The texts may hold users' words as they are, such as a job's name."""

    sentence: str
    #: The rank and the estimate in words. Empty for a job that does not wait.
    outlook: str = ""
    #: Of the row's first task, from 1. None where the job has no priority, as when it is held.
    rank: int | None = None
    #: How many tasks the rank is among.
    waiting: int | None = None
    #: Of several, the one where it is furthest ahead.
    queue: str | None = None
    expected_start: int | None = None


async def explain(cluster: Cluster, job: Job, snapshot: Snapshot | None = None) -> Explanation:
    if job.status is not JobStatus.PENDING:
        return Explanation(_doing(job))
    snapshot = snapshot or await list_jobs(cluster)
    reasons = cluster.use(Reasons) if Reasons.name in cluster.abilities else None
    sentence = (reasons and await reasons.sentence(job, snapshot)) or _bare(job)
    can_start = reasons.can_start if reasons else _has_priority
    queue, rank, waiting = _standing(job, snapshot, can_start)
    # A saved listing's estimate is of its own time, and so cannot be set against the clock.
    now = time.time()
    due = job.due if job.due and (job.due > now or not cluster.backend.live) else None
    place = ""
    if rank and waiting:
        verb = "It is" if can_start(job) else "By priority it would be"
        hidden = snapshot.machine and snapshot.machine.hides_jobs
        place = f"{verb} {ordinal(rank)} of {waiting:,} waiting" + f" in {queue}" * bool(queue)
        place += " that you can see (the site hides other users' jobs)" if hidden else ""
    outlook = "; ".join(filter(None, [place, _estimate(due, now)]))
    return Explanation(sentence, f"{outlook[0].upper()}{outlook[1:]}.", rank, waiting, queue, due)


async def list_jobs(cluster: Cluster) -> Snapshot:
    """As much of a snapshot as `explain` needs."""
    machine, listing = await cluster.backend.machine(), await cluster.backend.jobs()
    return Snapshot(machines=by_key([machine]), jobs=by_key(listing.items))


def _has_priority(job: Job) -> bool:
    return job.priority != 0


def _standing(
    job: Job, snapshot: Snapshot, can_start: Callable[[Job], bool]
) -> tuple[str | None, int | None, int | None]:
    """The queue, the rank in it, and of how many."""
    queues = job.queues or ("",)
    if not (priority := job.priority):
        return queues[0] or None, None, None
    # By the queues that they wait in, of which there are few combinations.
    ahead, behind = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for other in paced(snapshot.jobs.values(), 1000):
        if other.status is not JobStatus.PENDING or not other.priority or other.key == job.key:
            continue
        # The owner's other jobs behind the same obstacle will be let through along with it.
        if can_start(other) or (other.reason == job.reason and other.user == job.user):
            first = other.priority > priority or (
                other.priority == priority and other.serial < job.serial
            )
            (ahead if first else behind)[other.queues] += other.tasks

    def tasks(counts: Counter[tuple[str, ...]], queue: str) -> int:
        return sum(count for names, count in counts.items() if queue in (names or ("",)))

    queue = min(queues, key=lambda name: tasks(ahead, name))
    before, own = tasks(ahead, queue), job.tasks
    # Some tasks of a row stand behind its earlier ones.
    if job.array and (row := snapshot.jobs.get(job.key)) and row.array and row.array.tasks:
        start = next(iter(job.array.tasks))
        earlier = sum(max(0, min(stop, start) - first) for first, stop in row.array.tasks.spans())
        return queue or None, before + earlier + 1, before + row.tasks + tasks(behind, queue)
    return queue or None, before + 1, before + own + tasks(behind, queue)


def _estimate(due: int | None, now: float) -> str:
    if due is None:
        return "the scheduler has no estimate of its start"
    wait = f", in about {format_duration(due - now)}" if due > now else ""
    return f"the scheduler expects it to start at {clock_time(due, now)}{wait}"


def _bare(job: Job) -> str:
    given = f"The scheduler's reason is: {job.reason}" if job.reason else "No reason is given"
    depends = f" It depends on {job.dependency}." if job.dependency else ""
    return f"{given.rstrip('.')}.{depends}"


def _doing(job: Job) -> str:
    state, now = job.state.lower().replace("_", " "), time.time()
    if job.finished:
        when = f" at {clock_time(job.ended, now)}" if job.ended else ""
        code = f", exit code {job.exit_code}" if job.exit_code else ""
        return f"It ended{when}: {state}{code}."
    where = f" on {job.nodes}" if job.nodes else ""
    if job.status is JobStatus.UNKNOWN:
        return f"Its state is not known; the scheduler's last word was {job.state}."
    since = f"; it started at {clock_time(job.started, now)}" if job.started else ""
    word = job.status.lower()
    return f"It is {word}{f' ({state})' * (state != word)}{where}{since}."
