"""The cluster in an LML file."""

import time

from llview_tui.backends.base import Backend, Listing
from llview_tui.backends.lml.follower import Follower
from llview_tui.base.units import format_time, iso_time
from llview_tui.lml.edition import Edition
from llview_tui.model.elements import Job, Machine, Node, Queue

_OLD_SECONDS = 300


class LmlBackend(Backend):
    """`jobs` looks at the file again. The other listings are from the same version of it."""

    def __init__(self, follower: Follower, user: str, at: float | None = None) -> None:
        self.follower, self.user, self.at = follower, user, at
        self._edition: Edition | None = None
        self._mine = False

    async def edition(self) -> Edition:
        if self._edition is None:
            self._edition = await self.follower.latest(self.at)
        return self._edition

    async def machine(self) -> Machine:
        return next(iter((await self.edition()).snapshot.machines.values()))

    async def jobs(self, mine: bool = False) -> Listing[Job]:
        self._edition, self._mine = None, mine
        edition = await self.edition()
        jobs = edition.snapshot.jobs.values()
        return Listing([job for job in jobs if not mine or job.user == self.user], edition.taken)

    async def nodes(self) -> Listing[Node]:
        edition = await self.edition()
        return Listing(list(edition.snapshot.nodes.values()), edition.taken)

    async def queues(self) -> Listing[Queue]:
        edition = await self.edition()
        return Listing(list(edition.snapshot.queues.values()), edition.taken)

    def lacks(self, what: str) -> str:
        return self._edition.lacks(self.follower.label, what) if self._edition else ""

    def remarks(self) -> list[str]:
        if self._edition is None:
            return []
        label, edition = self.follower.label, self._edition
        found = [f"{label}, {warning}" for warning in edition.document.warnings]
        if self.at:
            found.append(f"This is the cluster at {iso_time(edition.taken)}.")
        elif old := age_remark(label, edition, time.time()):
            found.append(old)
        if self._mine and not all(job.user for job in edition.snapshot.jobs.values()):
            found.append(f"{label} leaves out user names, so it may hold more jobs of yours.")
        return found


def age_remark(label: str, edition: Edition, now: float) -> str:
    if overdue := edition.overdue(label, now):
        return overdue
    if edition.interval or now - edition.taken < _OLD_SECONDS:
        return ""
    words = "shows the cluster at" if edition.dated else "was last changed at"
    return f"{label} {words} {format_time(edition.taken)}."
