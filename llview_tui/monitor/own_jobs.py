"""What follows a poll for the user's own jobs: the history, lost outcomes, and notices."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from llview_tui.backends.abilities.history import History
from llview_tui.backends.source import Cluster
from llview_tui.model.elements import Job
from llview_tui.monitor.history.chronicle import Chronicle
from llview_tui.monitor.ledger import Ledger
from llview_tui.monitor.notices import Notice, Watcher, run_command


class Settled(NamedTuple):
    #: Jobs that have left the queue without an outcome, and the outcomes that were then found.
    gone: list[Job]
    ended: list[Job]


class OwnJobs:
    def __init__(self, cluster: Cluster, ledger: Ledger, warn: Callable[[str], object]) -> None:
        self.chronicle = Chronicle(cluster) if History.name in cluster.abilities else None
        self._settings = cluster.config.notices
        self._ledger, self._warn = ledger, warn
        self._watcher = Watcher()
        self._missed: list[Job] = []
        self._asked: set[str] = set()
        self._turn = asyncio.Lock()
        self._commands: set[asyncio.Task[None]] = set()

    async def record(self, taken: float) -> Settled:
        if self.chronicle is None:
            return Settled([], [])
        self._missed, vanished = await self.chronicle.note(self._ledger.own, taken)
        self._warn(self.chronicle.warning)
        # Another instance may have told the store first, so the ledger is asked as well.
        unknown = {job.key: job for job in self._ledger.left_queue() if not job.finished}
        unknown.update((job.key, job) for job in vanished)
        gone = [job for key, job in unknown.items() if key not in self._asked]
        self._asked = set(unknown)
        return Settled(gone, await self.chronicle.outcomes(gone) if gone else [])

    def notices(self, cluster_name: str) -> list[Notice]:
        own = [*self._ledger.own.values(), *self._ledger.left_queue()]
        notices = self._watcher.see(own, self._missed)
        for notice in notices:
            if self._settings.command and notice.event in self._settings.events and not notice.late:
                task = asyncio.create_task(self._run(notice, cluster_name))
                self._commands.add(task)
                task.add_done_callback(self._commands.discard)
        return notices

    async def _run(self, notice: Notice, cluster_name: str) -> None:
        async with self._turn:
            self._warn(await run_command(self._settings.command, notice, cluster_name))
