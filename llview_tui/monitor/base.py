"""What a monitor of a scheduler and a monitor of a document have in common."""

import asyncio
import contextlib
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from llview_tui.backends.source import Connection
from llview_tui.monitor.state import State

if TYPE_CHECKING:
    from llview_tui.monitor.replay import Replay

#: A laptop's timers stop while it sleeps, so the wall clock is read again this often.
LONGEST_SLEEP_SECONDS = 5


class BaseMonitor(ABC):
    """Use it from one event loop. Only `state` and `key_pressed` are safe from any thread."""

    def __init__(self, connection: Connection, clock: Callable[[], float] = time.time) -> None:
        self.state = State(name=connection.source.label, host=connection.source.ssh)
        #: Called after each change of `state`.
        self.on_state: Callable[[State], object] = lambda state: None
        self._connection = connection
        self._clock = clock
        self._wake = asyncio.Event()

    @abstractmethod
    async def step(self) -> float:
        """Do one thing that is due and return 0, or return the seconds until something is."""

    @abstractmethod
    def refresh(self) -> None:
        """Poll as soon as the site's limit allows, even while polling is off."""

    @abstractmethod
    def set_paused(self, paused: bool) -> None: ...

    @abstractmethod
    def key_pressed(self, now: float) -> None: ...

    def expect_change(self) -> None:  # noqa: B027
        """List the user's jobs now, and again shortly."""

    def earliest_refresh(self) -> float:
        return 0

    def look_at(self, close_up: Sequence[str], in_view: Sequence[str], moved: bool) -> None:  # noqa: B027
        """Name, by key, the jobs whose details are wanted, and those that are nice to have.

        `moved` says that the user went there, rather than that new jobs came into view.
        """

    def steer(self, move: "Callable[[Replay], Replay]") -> None:  # noqa: B027
        """Move through a recording."""

    async def run(self) -> None:
        """Poll until cancelled, and then log out."""
        try:
            await self.keep_polling()
        finally:
            await self._connection.close()

    async def keep_polling(self) -> None:
        while True:
            self._wake.clear()
            if wait := await self.step():
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(min(wait, LONGEST_SLEEP_SECONDS)):
                        await self._wake.wait()
            else:
                # A step may never have had to wait, and keys and the call to stop must get in.
                await asyncio.sleep(0)

    def _publish(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        self.on_state(self.state)
