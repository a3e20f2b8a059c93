"""Finished jobs and `acct sync`, both from the accounting file."""

import math
from collections.abc import Callable, Sequence

from llview_tui.backends.abilities.history import History
from llview_tui.backends.abilities.records import Extract, Present, Records, Runs
from llview_tui.backends.common.answers import left_out
from llview_tui.backends.sge import cell
from llview_tui.backends.sge.backend import SgeBackend
from llview_tui.backends.sge.departures import without
from llview_tui.backends.sge.records import Record, as_runs
from llview_tui.base.errors import NotOfferedError
from llview_tui.model.elements import Job
from llview_tui.model.outcome import Cause, cause

#: Later records are beyond the overlap of one sync with the next.
_USUAL_DELAY_SECONDS = 300
_MOST_IDS = 200


class SgeHistory(History):
    def __init__(self, backend: SgeBackend) -> None:
        self._backend, self._file, self._user = backend, backend.accounting, backend.user
        self._available = False
        self._damaged: set[bytes] = set()

    async def available(self) -> bool:
        # A new cluster has no file until its first job ends.
        self._available = self._available or await self._file.find() is not None
        return self._available

    async def ended(self, since: float, until: float | None) -> list[Job]:
        found = await self._file.between(since, until, self._user, self._damaged.add)
        return await self._runs(found, lambda job: since <= (job.ended or 0) <= (until or math.inf))

    async def runs(self, families: Sequence[str], since: float) -> list[Job]:
        found = await self._file.of_jobs(families, self._damaged.add)
        found = [one for one in found if one.when >= since]
        return await self._runs(found, lambda job: job.family in families)

    def remarks(self) -> list[str]:
        return left_out(self._damaged, "the accounting file")

    async def _runs(self, found: list[Record], wanted: Callable[[Job], bool]) -> list[Job]:
        unstarted = await self._backend.apply_cancels(found, wanted)
        # A job that goes into error gets a record, and yet stays in the queue.
        if errors := [one.job for one in found if _is_error(one)]:
            mine = all(job.user == self._user for job in errors)
            queued = (await self._backend.queued(mine)).items
            left = {job.id for job in without(queued)(errors)}
            # A start that failed is no run of its own, once the job has another end.
            ends = [*(one.job for one in found if one.final), *unstarted]
            left &= {job.id for job in (*without(ends)(errors), *(j for j in errors if j.started))}
            found = [one for one in found if one.job.id in left or not _is_error(one)]
        return as_runs(found) + unstarted


def _is_error(record: Record) -> bool:
    return not record.final and cause(record.job) is not Cause.REQUEUED


class SgeRecords(Records):
    parser = "sge"

    def __init__(self, backend: SgeBackend) -> None:
        self._backend, self._file = backend, backend.accounting
        #: The damaged lines that this sync has met. Its windows overlap.
        self._passed_on: set[bytes] = set()

    async def present(self, everyone: bool) -> Present:
        backend = self._backend
        await backend.machine()
        self._passed_on.clear()
        if not (file := await self._file.find()):
            raise NotOfferedError(
                f"There is no accounting file to be read in {cell.common_folder(backend.commands)}",
                "It is made when the first job ends. If only the master has it, use --ssh.",
            )
        # Only the cluster can tell which format it writes.
        self.parser = "sge-json" if file.path.endswith(".jsonl") else "sge"  # type: ignore[misc]
        now = await backend.now()
        jobs = (await backend.queued(mine=not everyone)).items
        late = (await backend.flush_seconds() or 0) > _USUAL_DELAY_SECONDS
        return Present(now, {job.id: job.started for job in jobs if job.started}, int(late))

    async def ended(self, start: int, end: int, everyone: bool) -> Extract:
        user = None if everyone else self._backend.user
        damaged: list[bytes] = []
        return self._extract(await self._file.between(start, end, user, damaged.append), damaged)

    async def of_runs(self, runs: Runs, now: int) -> Extract:
        families = sorted({name.partition("_")[0] for name in runs})
        found, damaged = list[Record](), list[bytes]()
        for first in range(0, len(families), _MOST_IDS):
            found += await self._file.of_jobs(families[first : first + _MOST_IDS], damaged.append)
        found = [one for one in found if one.when >= runs.get(one.job.id, one.when + 1)]
        return self._extract(found, damaged)

    def _extract(self, found: Sequence[Record], damaged: Sequence[bytes]) -> Extract:
        """The store's parser mends a damaged line if it can, and otherwise reports it."""
        new = [line for line in damaged if line not in self._passed_on]
        self._passed_on.update(new)
        text = b"".join(line + b"\n" for line in (*(one.line for one in found), *new))
        return Extract(text, {one.job.id: one.job.started or 0 for one in found}, {})
