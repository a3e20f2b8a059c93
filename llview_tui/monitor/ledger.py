"""Merges each listing of jobs with what we knew before."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from llview_tui.base.pacing import paced
from llview_tui.base.piecemeal import PiecemealDict
from llview_tui.model.address import address_of, by_family, tasks_of, with_tasks
from llview_tui.model.elements import Job, JobDetail
from llview_tui.model.idset import IdSet
from llview_tui.model.outcome import as_vanished
from llview_tui.model.snapshot import by_key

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
        if restored := self._with_lost_tasks(own):
            own.update(restored)
            fresh.update(restored)
        jobs = fresh
        if only_mine:
            jobs = PiecemealDict(before)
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
        jobs = PiecemealDict(before)
        for key in details.keys() & jobs.keys():
            jobs[key] = self._detailed[key] = replace(jobs[key], detail=details[key])
        for key in list(self._detailed)[:-_MOST_DETAILS]:
            del self._detailed[key]
        return jobs

    def left_queue(self) -> list[Job]:
        """The user's jobs that went without an outcome, with it where we have learnt it since."""
        return [job for job, _ in self._vanished.values()]

    def settle(
        self, before: Mapping[str, Job], gone: Sequence[Job], ended: Iterable[Job], now: float
    ) -> dict[str, Job]:
        """`gone` have vanished, perhaps while we were away. `ended` says how some of them did."""
        jobs, ended = PiecemealDict(before), list(ended)
        explained = successors(ended)
        for job in gone:
            self._vanished.pop(job.key, None)
            jobs.pop(job.key, None)
        for job in (*ended, *(job for job in gone if not explained(job))):
            jobs[job.key], self._vanished[job.key] = job, (job, now)
        return jobs

    def _with_lost_tasks(self, own: Mapping[str, Job]) -> dict[str, Job]:
        """Once a range of waiting tasks is cancelled, Slurm lists it as if it were a plain job."""
        bare = (job for job in paced(own.values(), 500) if job.finished and not job.array)
        lost = [(job, was) for job in bare if (was := self.own.get(job.key)) and was.array]
        if not lost:
            return {}
        listed = by_family(address_of(job) for job in paced(own.values()) if job.array)
        restored = {}
        for job, was in lost:
            tasks = tasks_of([address_of(was)]) - tasks_of(listed.get(was.family, ()))
            if rest := with_tasks(was, tasks):
                restored[job.key] = replace(job, id=rest.id, array=rest.array, serial=was.serial)
        return restored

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
                self._vanished[key] = (as_vanished(job), now)
        if not self._vanished:
            return
        lives_on = successors(own.values())
        self._vanished = {
            key: (job, since)
            for key, (job, since) in self._vanished.items()
            if now - since < _KEEP_VANISHED_SECONDS and key not in own and not lives_on(job)
        }


def successors(jobs: Iterable[Job]) -> Callable[[Job], bool]:
    """Whether a job that is gone lives on in these: requeued, or with its tasks in other rows."""
    ids = set()
    spans: dict[str, list[tuple[int, int]]] = {}
    for job in jobs:
        ids.add(job.id)
        if job.array:
            spans.setdefault(job.family, []).extend(job.array.tasks.spans())
    tasks = {family: IdSet.from_spans(found) for family, found in spans.items()}

    def lives_on(job: Job) -> bool:
        if job.array:
            return bool(job.array.tasks & tasks.get(job.family, IdSet()))
        return job.id in ids

    return lives_on
