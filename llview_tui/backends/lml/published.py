"""Everyone's jobs and the nodes from the file that the site publishes; mine from the scheduler."""

import time
from collections.abc import Sequence
from dataclasses import replace

from llview_tui.backends.base import Backend, Listing
from llview_tui.backends.lml.backend import age_remark
from llview_tui.backends.lml.follower import Follower
from llview_tui.base.errors import InputError
from llview_tui.base.pacing import paced
from llview_tui.lml.edition import Edition
from llview_tui.model.elements import Job, JobDetail, Machine, Node, Queue

_REMEDY = "Tell the administrators, or ask the scheduler itself with --no-lml."


class PublishedBackend(Backend):
    """If the file fails, it never turns to the scheduler: everyone else's monitor would too."""

    inspects_only_own = True

    def __init__(self, scheduler: Backend, follower: Follower) -> None:
        self.scheduler, self.follower = scheduler, follower
        self.user, self.can_inspect = scheduler.user, scheduler.can_inspect
        self._edition: Edition | None = None
        self._problem: InputError | None = None

    async def machine(self) -> Machine:
        return await self.scheduler.machine()

    async def jobs(self, mine: bool = False) -> Listing[Job]:
        if not mine:
            await self._look()
        own = await self.scheduler.jobs(mine=True)
        published = self._edition.snapshot.jobs if self._edition else {}
        jobs = [_with_cores(job, published.get(job.key)) for job in own.items]
        if mine:
            return Listing(jobs, own.taken)
        # The file may leave out user names, so the user's jobs in it are also known by their ids.
        families = {job.family for job in jobs}
        jobs += (
            job
            for job in paced(published.values())
            if job.user != self.user and job.family not in families
        )
        others = self._edition.written if self._edition else None
        return Listing(jobs, own.taken, others, self._problem)

    async def nodes(self) -> Listing[Node]:
        edition = await self._last_good()
        return Listing(list(edition.snapshot.nodes.values()), edition.written)

    async def queues(self) -> Listing[Queue]:
        edition = await self._last_good()
        return Listing(list(edition.snapshot.queues.values()), edition.written)

    async def inspect(self, jobs: Sequence[Job], at_once: bool) -> dict[str, JobDetail]:
        return await self.scheduler.inspect(jobs, at_once)

    def lacks(self, what: str) -> str:
        return self._edition.lacks(self.follower.label, what) if self._edition else ""

    def remarks(self) -> list[str]:
        edition = self._edition
        old = age_remark(self.follower.label, edition, time.time()) if edition else ""
        return [old] if old and not self._problem else []

    async def _last_good(self) -> Edition:
        if self._edition is None:
            await self._look()
        if self._edition is None:
            assert self._problem is not None
            raise self._problem.with_traceback(None)
        return self._edition

    async def _look(self) -> None:
        label, name = self.follower.label, (await self.machine()).name
        try:
            edition = await self.follower.latest()
        except InputError as error:
            self._problem = InputError(error.cause, _REMEDY)
            return
        if lacking := edition.lacks(label, "jobs"):
            self._problem = InputError(lacking, _REMEDY)
            return
        # SLURM_CONF or the like may have chosen another cluster than the site's usual one.
        if edition.exported and name not in edition.snapshot.machines:
            self._problem = InputError(f"{label} is not about the cluster {name}", _REMEDY)
            return
        overdue = edition.overdue(label, time.time())
        self._edition, self._problem = edition, InputError(overdue, _REMEDY) if overdue else None


def _with_cores(job: Job, published: Job | None) -> Job:
    if (
        published
        and job.holds_cpus
        and (published.state, published.nodes) == (job.state, job.nodes)
    ):
        return replace(job, detail=published.detail)
    return job
