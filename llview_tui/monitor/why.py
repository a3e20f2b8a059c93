"""Why a job waits, where it stands in its queue, and when it may start."""

import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain

from llview_tui.backends.abilities.reasons import Reasons
from llview_tui.backends.source import Cluster
from llview_tui.base.pacing import paced
from llview_tui.base.prose import clock_time, ordinal
from llview_tui.base.units import format_duration
from llview_tui.model.elements import Job
from llview_tui.model.forecast import cannot_start, with_estimates
from llview_tui.model.idset import IdSet
from llview_tui.model.outcome import outcome, state_words
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.model.status import JobStatus

#: The queues that a job waits in, and its owner and reason if it cannot start.
_Group = tuple[tuple[str, ...], tuple[str, str | None] | None]


@dataclass(frozen=True)
class Explanation:
    """The texts may hold users' words as they are, such as a job's name."""

    sentence: str
    #: The rank and the estimate in words. Empty for a job that does not wait.
    outlook: str = ""
    #: Of the row's first task, from 1. None if it has no priority, is held or can never start.
    rank: int | None = None
    #: How many tasks the rank is among.
    waiting: int | None = None
    #: Of several, the one where it is furthest ahead.
    queue: str | None = None
    expected_start: int | None = None


async def explain(
    cluster: Cluster, job: Job, snapshot: Snapshot | None = None, known: str = ""
) -> Explanation:
    """With a `known` sentence only the outlook is renewed, for which nobody is asked."""
    return (await explain_all(cluster, [job], snapshot, known))[0]


async def explain_all(
    cluster: Cluster, jobs: Sequence[Job], snapshot: Snapshot | None = None, known: str = ""
) -> list[Explanation]:
    """The queue is gone through once, however many rows an array has."""
    waiting = [job for job in jobs if job.status is JobStatus.PENDING]
    if not waiting:
        return [Explanation(_doing(job)) for job in jobs]
    listed = snapshot or await list_jobs(cluster)
    reasons = cluster.use(Reasons) if Reasons.name in cluster.abilities else None
    can_start = reasons.can_start if reasons else _has_priority
    line = _Line(waiting, listed, can_start)
    starts = _expected_starts(waiting, listed)

    async def explain_wait(job: Job) -> Explanation:
        sentence = known or (reasons and await reasons.sentence(job, listed)) or _bare(job)
        queue, rank, among = line.place_of(job)
        now, due = time.time(), starts[job.key]
        # An estimate that has passed is none, except in a saved listing.
        due = due if due and (due > now or not cluster.backend.live) else None
        outlook = _estimate(due, now)
        if cannot_start(job):
            rank, among, outlook = None, None, "As it stands, it has no rank and no expected start."
        elif rank and among:
            hidden = bool(listed.machine and listed.machine.hides_jobs)
            outlook = f"{_place(queue, rank, among, can_start(job), hidden)} {outlook}"
        return Explanation(sentence, outlook, rank, among, queue, due)

    return [
        await explain_wait(job) if job.status is JobStatus.PENDING else Explanation(_doing(job))
        for job in jobs
    ]


async def list_jobs(cluster: Cluster) -> Snapshot:
    """As much of a snapshot as `explain` needs."""
    machine, listing = await cluster.backend.machine(), await cluster.backend.jobs()
    return Snapshot(machines=by_key([machine]), jobs=by_key(listing.items))


def _has_priority(job: Job) -> bool:
    return job.priority != 0


def _turn(job: Job) -> tuple[int, int]:
    return -(job.priority or 0), job.serial


class _Line:
    """Counts the tasks that wait ahead of each of some jobs.

    One that cannot start is passed over, except by its owner's jobs behind the same obstacle.
    """

    def __init__(
        self, jobs: Sequence[Job], snapshot: Snapshot, can_start: Callable[[Job], bool]
    ) -> None:
        self._rows = {job.key: _whole_row(job, snapshot) for job in jobs}
        self._turns = turns = sorted(map(_turn, self._rows.values()))
        obstacles = {(job.user, job.reason) for job in jobs}
        # By queues and obstacle, the tasks between one of our turns and the next.
        counts: dict[_Group, list[int]] = defaultdict(lambda: [0] * (len(turns) + 1))
        others = (one for one in paced(snapshot.jobs.values(), 500) if one.key not in self._rows)
        for job in chain(self._rows.values(), others):
            if job.priority and job.status is JobStatus.PENDING:
                obstacle = None if can_start(job) else (job.user, job.reason)
                if obstacle is None or obstacle in obstacles:
                    counts[job.queues, obstacle][bisect_right(turns, _turn(job))] += job.tasks
        self._totals = {group: list(accumulate(between)) for group, between in counts.items()}

    def place_of(self, job: Job) -> tuple[str | None, int | None, int | None]:
        """The queue, the rank in it, and of how many."""
        if not job.priority:
            return next(iter(job.queues), None), None, None
        row = self._rows[job.key]
        turn = bisect_left(self._turns, _turn(row))
        queue = min(job.queues or (None,), key=lambda name: self._count(job, name, turn))
        rank = self._count(job, queue, turn) + 1
        if job.array and row.array:
            first = next(iter(job.array.tasks), 0)
            rank += len(row.array.tasks & IdSet.from_spans([(0, first)]))
        return queue, rank, self._count(job, queue, -1)

    def _count(self, job: Job, queue: str | None, turn: int) -> int:
        return sum(
            totals[turn]
            for (queues, obstacle), totals in self._totals.items()
            if queue in (queues or (None,)) and obstacle in (None, (job.user, job.reason))
        )


def _whole_row(job: Job, snapshot: Snapshot) -> Job:
    """An address may name only some tasks of a row, which wait behind its earlier ones."""
    row = snapshot.jobs.get(job.key)
    return replace(job, array=row.array) if row and row.tasks > job.tasks else job


def _expected_starts(jobs: Sequence[Job], snapshot: Snapshot) -> dict[str, int | None]:
    """By key."""
    hets = {job.het_id for job in jobs if job.het_id}
    listed = paced(snapshot.jobs.values(), 1000) if hets else ()
    parts = [one for one in listed if one.het_id in hets and one.status is JobStatus.PENDING]
    return {job.key: job.due for job in with_estimates([*parts, *jobs])}


def _place(queue: str | None, rank: int, among: int, can_start: bool, hidden: bool) -> str:
    """The total is not that of all waiting jobs, so the words say which it counts."""
    where = f" in {queue}" * bool(queue)
    if among == 1:
        text = f"No other job{where} is ready to start"
    elif can_start:
        text = f"It is {ordinal(rank)} of the {among:,} jobs{where} that are ready to start"
    else:
        text = (
            f"By priority it would be {ordinal(rank)} of the {among:,} jobs{where} that are "
            "ready to start or wait for the same reason"
        )
    return text + ", as far as you can see (the site hides other users' jobs)" * hidden + "."


def _estimate(due: int | None, now: float) -> str:
    if due is None:
        return "The scheduler has no estimate of its start."
    wait = f", in about {format_duration(due - now)}" if due > now else ""
    return f"The scheduler expects it to start at {clock_time(due, now)}{wait}."


def _bare(job: Job) -> str:
    given = f"The scheduler's reason is: {job.reason}" if job.reason else "No reason is given"
    depends = f" It depends on {job.dependency}." if job.dependency else ""
    return f"{given.rstrip('.')}.{depends}"


def _doing(job: Job) -> str:
    state, now = state_words(job), time.time()
    if job.finished:
        when = f" at {clock_time(job.ended, now)}" if job.ended else ""
        code = f", exit code {job.exit_code}" if job.exit_code else ""
        return f"It ended{when}: {outcome(job, exit_code=False)}{code}."
    where = f" on {job.nodes}" if job.nodes else ""
    if job.status is JobStatus.UNKNOWN:
        # The scheduler has no word for a job that it no longer lists, so the state is ours.
        if (job.reason or "").startswith("it left the queue"):
            return f"Its state is not known: {job.reason}."
        return f"Its state is not known; the scheduler's last word was {job.state}."
    since = f"; it started at {clock_time(job.started, now)}" if job.started else ""
    word = job.status.lower()
    return f"It is {word}{f' ({state})' * (state != word)}{where}{since}."
