"""Takes whole snapshots for an export, with as few calls as will do."""

import time

from llview_tui.backends.base import Backend
from llview_tui.base.errors import SchedulerError
from llview_tui.model.elements import Job, Queue
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.monitor.ledger import Ledger
from llview_tui.monitor.schedule import QUEUES_SECONDS, SMALL_QUEUE


class Sampler:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        # For no user, so that it keeps cores from one listing to the next, but no job that is gone.
        self._ledger = Ledger(None)
        self._queues: tuple[float, list[Queue]] | None = None
        #: What the last snapshot lacks.
        self.warnings: list[str] = []

    async def sample(self) -> tuple[Snapshot, float]:
        """With the time at which it was taken. Raises LlviewError rather than give a part."""
        backend, self.warnings = self.backend, []
        listing, nodes = await backend.jobs(), await backend.nodes()
        if self._queues is None or time.monotonic() - self._queues[0] > QUEUES_SECONDS:
            self._queues = (time.monotonic(), (await backend.queues()).items)
        jobs = await self._with_cores(self._ledger.merge({}, listing.items, False, listing.taken))
        machines, queues = by_key([await backend.machine()]), by_key(self._queues[1])
        return Snapshot(machines, by_key(nodes.items), queues, jobs), listing.taken

    async def _with_cores(self, jobs: dict[str, Job]) -> dict[str, Job]:
        wanted = [job for job in jobs.values() if job.holds_cpus and job.detail is None]
        if not (wanted and self.backend.can_inspect and len(jobs) <= SMALL_QUEUE):
            return jobs
        try:
            return self._ledger.add_details(jobs, await self.backend.inspect(wanted, at_once=True))
        except SchedulerError as error:
            self.warnings.append(f"Which cores the jobs hold is approximate: {error}")
            return jobs
