"""One login, or one probe, for any number of callers."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from llview_tui.base.errors import TransportError

T = TypeVar("T")


class SharedWork(Generic[T]):
    """Work that is done once for all who ask at the same time, and stops when none is left."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._work = work
        self._task: asyncio.Task[T] | None = None
        self._waiting = 0

    async def get(self) -> T:
        while self._task and self._task.cancelling() and not self._task.done():
            await asyncio.wait([self._task])
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._work())
            self._task.add_done_callback(lambda task: task.cancelled() or task.exception())
        task = self._task
        self._waiting += 1
        try:
            await asyncio.wait([task])
        finally:
            self._waiting -= 1
            if not self._waiting and not task.done():
                await self.stop()
        if task.cancelled():
            raise TransportError("The connection was closed")
        return task.result()

    async def stop(self) -> None:
        if self._task and not self._task.done():
            if not self._task.cancelling():
                self._task.cancel()
            await asyncio.wait([self._task])
