"""Finished jobs, from OpenPBS's job history or from Torque's completed jobs."""

from collections.abc import Sequence

from llview_tui.backends.abilities.history import History
from llview_tui.backends.base import Listing
from llview_tui.backends.pbs.backend import PbsBackend
from llview_tui.model.elements import Job

#: Between our clock and the server's.
_SKEW_SECONDS = 5


class PbsHistory(History):
    def __init__(self, backend: PbsBackend) -> None:
        self._backend = backend
        self._last: Listing[Job] | None = None

    async def available(self) -> bool:
        return (await self._backend.server()).keeps_history

    async def ended(self, since: float, until: float | None) -> list[Job]:
        # qstat cannot select by time, so one answer serves all the windows that lie before it.
        if self._last is None or until is None or until > self._last.taken - _SKEW_SECONDS:
            records, taken = await self._backend.listing(mine=True, history=True)
            jobs = await self._backend.rows(records)
            self._last = Listing([job for job in jobs if job.finished], taken)
        later = (job for job in self._last.items if (job.ended or 0) >= since)
        return [job for job in later if until is None or (job.ended or 0) <= until]

    async def runs(self, families: Sequence[str], since: float) -> list[Job]:
        return [job for job in (await self._backend.find(families)).items if job.finished]
