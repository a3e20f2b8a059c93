"""A monitor on the caller's own event loop."""

import asyncio
from collections.abc import AsyncGenerator

from llview_tui.backends.source import Connection
from llview_tui.monitor.background import monitor_of
from llview_tui.monitor.state import State


class SharedMonitor:
    """One monitor for all who watch, which runs only while somebody does."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.monitor = monitor_of(connection)
        self.monitor.on_state = self._wake
        self._task: asyncio.Task[None] | None = None
        self._watchers: set[asyncio.Event] = set()

    async def states(self) -> AsyncGenerator[State, None]:
        monitor, changed = self.monitor, asyncio.Event()
        changed.set()
        self._watchers.add(changed)
        if self._task is None:
            self._task = asyncio.create_task(monitor.keep_polling())
            self._task.add_done_callback(self._wake)
        task = self._task
        try:
            while True:
                await changed.wait()
                changed.clear()
                if task.done():
                    if not task.cancelled():
                        task.result()
                    return
                yield monitor.state
        finally:
            self._watchers.discard(changed)
            if not self._watchers:
                await self._stop()

    def _wake(self, _: object) -> None:
        for watcher in self._watchers:
            watcher.set()

    async def _stop(self) -> None:
        task, self._task = self._task, None
        if task:
            task.cancel()
            await asyncio.wait([task])

    async def aclose(self) -> None:
        await self._stop()
        await self._connection.close()
