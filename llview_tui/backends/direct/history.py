"""Finished jobs, from their logs."""

import math
from collections.abc import Sequence

from llview_tui.backends.abilities.history import History
from llview_tui.backends.direct.backend import DirectBackend
from llview_tui.model.elements import Job
from llview_tui.model.outcome import is_over

_FAR_FUTURE = 1 << 40


class DirectHistory(History):
    def __init__(self, backend: DirectBackend) -> None:
        self._backend = backend
        self._damaged: set[str] = set()

    async def available(self) -> bool:
        return True

    async def ended(self, since: float, until: float | None) -> list[Job]:
        first, last = int(since), _FAR_FUTURE if until is None else math.ceil(until)
        report, _ = await self._backend.ask("between", str(first), str(last))
        self._damaged.update(report.damaged)
        over = filter(is_over, self._backend.jobs_in(report))
        return [job for job in over if job.ended is None or first <= job.ended <= last]

    async def runs(self, families: Sequence[str], since: float) -> list[Job]:
        report, _ = await self._backend.ask_about(families, fresh=False)
        self._damaged.update(report.damaged)
        return list(filter(is_over, self._backend.jobs_in(report)))

    def remarks(self) -> list[str]:
        return self._backend.left_out(sorted(self._damaged, key=int))
