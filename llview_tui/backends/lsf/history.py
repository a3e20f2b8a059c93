"""Finished jobs and accounting records, both from lsb.acct."""

import time
from collections.abc import Sequence

from llview_tui.backends.abilities.history import History
from llview_tui.backends.abilities.records import Extract, Present, Records, Runs
from llview_tui.backends.common.answers import left_out
from llview_tui.backends.lsf import account_log
from llview_tui.backends.lsf.backend import LsfBackend
from llview_tui.backends.lsf.values import is_job_number
from llview_tui.base.errors import NotOfferedError
from llview_tui.model.elements import Job

_DAY = 86400
#: The log has no index by id, so a search for one reads everyone's records of this time.
_SEARCHED_SECONDS = 14 * _DAY


class LsfHistory(History):
    def __init__(self, backend: LsfBackend) -> None:
        self._user, self._log = backend.user, account_log.AccountLog(backend)
        self._available: bool | None = None
        self._damaged: set[bytes] = set()

    async def available(self) -> bool:
        if self._available is None:
            self._available = await self._log.clock() is not None
        return self._available

    async def ended(self, since: float, until: float | None) -> list[Job]:
        end = int(until or _soon())
        return self._jobs(await self._log.extract(int(since), end, self._user))

    async def runs(self, families: Sequence[str], since: float) -> list[Job]:
        named = (family.partition("_")[0] for family in families)
        if not (numbers := sorted(set(filter(is_job_number, named)))):
            return []
        start = int(max(since, time.time() - _SEARCHED_SECONDS))
        return self._jobs(await self._log.extract(start, _soon(), numbers=numbers))

    def remarks(self) -> list[str]:
        return left_out(self._damaged, "lsb.acct")

    def _jobs(self, lines: bytes) -> list[Job]:
        return account_log.parse(lines, self._damaged.add)


def _soon() -> int:
    """After now, even if the cluster's clock is ahead of ours."""
    return int(time.time()) + _DAY


class LsfRecords(Records):
    """A record is written once, when its run ends, so there are no runs to wait for."""

    parser = "lsf"

    def __init__(self, backend: LsfBackend) -> None:
        self._user, self._log = backend.user, account_log.AccountLog(backend)

    async def present(self, everyone: bool) -> Present:
        if (now := await self._log.clock()) is None:
            raise NotOfferedError(
                "This cluster's lsb.acct cannot be read from here",
                "Sync on a host that has LSB_SHAREDIR, or give a copy to `llview-tui acct load`.",
            )
        return Present(now, {})

    async def ended(self, start: int, end: int, everyone: bool) -> Extract:
        return Extract(await self._log.extract(start, end, "" if everyone else self._user), {}, {})

    async def of_runs(self, runs: Runs, now: int) -> Extract:
        return Extract(b"", {}, {})
