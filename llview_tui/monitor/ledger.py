"""Merges each listing of jobs with what we knew before."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from llview_tui.base.pacing import paced
from llview_tui.model.elements import Job, JobDetail
from llview_tui.model.idset import IdSet
from llview_tui.model.snapshot import by_key
from llview_tui.model.status import JobStatus

VANISHED_REASON = "it left the queue, and the scheduler did not say how it ended"

_KEEP_VANISHED_SECONDS = 3600
_MOST_DETAILS = 5000


class Ledger:
    def __init__(self, user: str | None) -> None:
        self._user = user
        #: The user's own jobs as they were last listed.
        self.own: dict[str, Job] = {}
        self._vanished: dict[str, tuple[Job, float]] = {}
        #: Jobs that have their detail, oldest first.
        self._detailed: dict[str, Job] = {}

    def merge(
        self, before: Mapping[str, Job], listed: Iterable[Job], only_mine: bool, now: float
    ) -> dict[str, Job]:
        fresh = by_key(listed)
        own = {key: job for key, job in paced(fresh.items(), 500) if job.user == self._user}
        jobs = fresh
        if only_mine:
            jobs = dict(before)
            for key in (self.own.keys() | self._vanished.keys()) - fresh.keys():
                jobs.pop(key, None)
            jobs.update(fresh)
        self._note_vanished(own, now)
        self.own = own
        jobs.update((key, job) for key, (job, _) in self._vanished.items())
        self._restore_details(jobs)
        return jobs

    def add_details(
        self, before: Mapping[str, Job], details: Mapping[str, JobDetail]
    ) -> dict[str, Job]:
        jobs = dict(before)
        for key in details.keys() & jobs.keys():
            jobs[key] = self._detailed[key] = replace(jobs[key], detail=details[key])
        for key in list(self._detailed)[:-_MOST_DETAILS]:
            del self._detailed[key]
        return jobs

    def _restore_details(self, jobs: dict[str, Job]) -> None:
        for key, known in list(self._detailed.items()):
            job = jobs.get(key)
            if job and (job.state, job.nodes) == (known.state, known.nodes):
                jobs[key] = replace(job, detail=known.detail)
            else:
                del self._detailed[key]

    def _note_vanished(self, own: Mapping[str, Job], now: float) -> None:
        """A job of the user's that goes without an outcome stays for a while, as UNKNOWN."""
        for key, job in self.own.items():
            if key not in own and not job.finished:
                self._vanished[key] = (_as_vanished(job), now)
        if not self._vanished:
            return
        ids = {job.id for job in own.values()}
        spans: dict[str, list[tuple[int, int]]] = {}
        for job in own.values():
            if job.array:
                spans.setdefault(job.family, []).extend(job.array.tasks.spans())
        tasks = {family: IdSet.from_spans(found) for family, found in spans.items()}

        def lives_on(job: Job) -> bool:
            """It was requeued, or its tasks are now in other rows."""
            if job.array:
                return bool(job.array.tasks & tasks.get(job.family, IdSet()))
            return job.id in ids

        self._vanished = {
            key: (job, since)
            for key, (job, since) in self._vanished.items()
            if now - since < _KEEP_VANISHED_SECONDS and key not in own and not lives_on(job)
        }


def _as_vanished(job: Job) -> Job:
    return replace(
        job,
        status=JobStatus.UNKNOWN,
        state="UNKNOWN",
        reason=VANISHED_REASON,
        holds_cpus=False,
        due=None,
    )
