"""Tells when a job of the user's starts, ends or fails. An array counts as one job."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from llview_tui.backends.transports.base import Command
from llview_tui.backends.transports.local import LocalTransport
from llview_tui.base.errors import LlviewError
from llview_tui.base.pacing import paced
from llview_tui.base.text import decode, one_line, plural, visible
from llview_tui.model.elements import Job
from llview_tui.model.outcome import cause, has_failed, is_over, outcome

START, END, FAIL = "start", "end", "fail"
#: More of one kind at one poll are told as one, so that a command is no flood of mail.
_MOST_APART = 5
_COMMAND_SECONDS = 30
_VERBS = {START: "started", END: "ended", FAIL: "failed"}

_serials = count(1)


class Notice(NamedTuple):
    serial: int
    event: str
    text: str
    #: One row of each job or array that it is about.
    jobs: tuple[Job, ...]
    #: Whether those are over. An array goes on after a task has failed.
    over: bool = False
    #: It happened before this program started.
    late: bool = False


@dataclass
class _Family:
    started: bool = False
    over: bool = False
    #: The ids of the rows that failed.
    failed: set[str] = field(default_factory=set)
    #: Whether we have seen it since before it started, and so know all its tasks.
    whole: bool = True
    #: The keys of the rows that stayed finished when others were requeued.
    earlier: set[str] = field(default_factory=set)


class _Change(NamedTuple):
    event: str
    text: str
    job: Job
    over: bool = False


class Watcher:
    def __init__(self) -> None:
        self._families: dict[str, _Family] | None = None

    def see(self, own: Iterable[Job], missed: Sequence[Job] = ()) -> list[Notice]:
        """`own` is all of the user's rows. The first call is only told what it has `missed`:
        the jobs that were unfinished when an earlier instance last looked."""
        rows: dict[str, list[Job]] = {}
        for job in paced(own, 500):
            rows.setdefault(job.family, []).append(job)
        first, before = self._families is None, self._families or {}
        self._families = {name: before.get(name) or _Family(whole=not first) for name in rows}
        changes = [
            change
            for name, jobs in paced(rows.items())
            for change in _advance(self._families[name], jobs)
        ]
        if first:
            names = {job.family for job in missed}
            changes = [one for one in changes if one.over and one.job.family in names]
        return list(_notices(changes, late=first))


def _advance(family: _Family, jobs: Sequence[Job]) -> Iterator[_Change]:
    was_started, was_over, had_failed = family.started, family.over, bool(family.failed)
    array, leader = any(job.array for job in jobs), jobs[0]
    family.over = all(map(is_over, jobs))
    if was_over and not family.over:
        # It was requeued, and that is a new story.
        was_started, had_failed, family.failed = False, False, set()
        family.earlier = {job.key for job in jobs if is_over(job)}
    jobs = [job for job in jobs if job.key not in family.earlier] or jobs
    started = [job for job in jobs if job.started is not None]
    failed = [job for job in jobs if has_failed(job)]
    family.started = bool(started) or (array and was_started)
    family.whole |= not started
    family.failed = {job.id for job in failed} | (family.failed - {job.id for job in jobs})
    title = f"{'Array' if array else 'Job'} {leader.family} ({one_line(leader.name, 60)})"
    if family.over and not was_over:
        last = (failed or jobs)[0]
        ending = _array_ending(family, jobs) if array else _ending(last)
        yield _Change(FAIL if family.failed else END, f"{title} {ending}", last, over=True)
    elif not family.over:
        if family.started and not was_started:
            where = "" if array or not started[0].nodes else f" on {one_line(started[0].nodes, 60)}"
            yield _Change(START, f"{title} has started{where}", started[0])
        if array and failed and not had_failed:
            text = f"{title} goes on, but task {failed[0].id} {_ending(failed[0])}"
            yield _Change(FAIL, text, failed[0])


def _ending(job: Job) -> str:
    if not job.finished:
        return "has left the queue, and how it ended is not known"
    words = outcome(job)
    if words.startswith(("completed", "failed")):
        return f"has {words}"
    return f"has failed: {words}" if has_failed(job) else f"was {words}"


def _array_ending(family: _Family, jobs: Sequence[Job]) -> str:
    if family.failed:
        failures = plural(len(family.failed), "task")
        return f"has ended: {failures if family.whole else f'at least {failures}'} failed"
    cancelled = any(outcome(job) == "cancelled" for job in jobs)
    return "has ended, with tasks cancelled" if cancelled else "has ended"


def _notices(changes: Sequence[_Change], late: bool) -> Iterator[Notice]:
    for event, over in dict.fromkeys((change.event, change.over) for change in changes):
        alike = [change for change in changes if (change.event, change.over) == (event, over)]
        if len(alike) <= _MOST_APART:
            yield from (Notice(next(_serials), event, c.text, (c.job,), over, late) for c in alike)
        else:
            ids = ", ".join(change.job.family for change in alike[:_MOST_APART])
            text = f"{len(alike):,} jobs have {_VERBS[event]}: {ids}, ..."
            yield Notice(next(_serials), event, text, tuple(c.job for c in alike), over, late)


def environment(notice: Notice, cluster: str) -> dict[str, str]:
    """Texts reach the command only as variables, so that a job's name can never be run."""
    job = notice.jobs[0] if len(notice.jobs) == 1 else None
    values = {
        "EVENT": notice.event,
        "CLUSTER": cluster,
        "MESSAGE": notice.text,
        "JOB_ID": " ".join(one.family for one in notice.jobs[:5000]),
        "JOB_NAME": job and job.name,
        "STATE": job and job.state,
        "CAUSE": job and cause(job),
        "EXIT_CODE": job and job.exit_code,
    }
    return {
        f"LLVIEW_{name}": "" if value is None else visible(str(value))
        for name, value in values.items()
    }


async def run_command(command: str, notice: Notice, cluster: str) -> str:
    """On this host. Returns what went wrong, if anything did."""
    call = Command(["/bin/sh", "-c", command], environment(notice, cluster), b"", _COMMAND_SECONDS)
    try:
        result = await LocalTransport().run(call)
    except LlviewError as error:
        return f"The command under [notices] failed: {error}"
    if not result.exit_code:
        return ""
    said = one_line(decode(result.stderr[-500:])) or f"exit status {result.exit_code}"
    return f"The command under [notices] failed: {said}"
