"""A session that stays open, for what `Transport.run` cannot do in one exchange."""

import asyncio
import contextlib
import os
import signal
import termios
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from llview_tui.base.errors import TransportError

BLOCK = 1 << 18
STDOUT, STDERR = 1, 2


@dataclass(frozen=True)
class Terminal:
    """What a pseudo-terminal takes over from ours."""

    kind: str
    #: Rows and columns.
    size: tuple[int, int]
    #: As `termios.tcgetattr` gives them.
    modes: list[Any]


class Channel(ABC):
    """A broken channel raises nothing: it reads as ended, and drops what is written."""

    @abstractmethod
    async def read(self, stream: int = STDOUT) -> bytes:
        """The next bytes; none at the end."""

    @abstractmethod
    async def write(self, data: bytes) -> None:
        """Waits while the other side is behind."""

    @abstractmethod
    def write_eof(self) -> None: ...

    @abstractmethod
    def resize(self, size: tuple[int, int]) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...

    async def check(self, complaint: str) -> None:  # noqa: B027
        """It ended early, with these words. Raise if the cause lies with the connection."""


class ProcessChannel(Channel):
    """A process of this host, in a session of its own so that our terminal sends it no signals."""

    def __init__(self) -> None:
        self.process: asyncio.subprocess.Process | None = None
        #: Our ends of its standard streams.
        self._ends: dict[int, int] = {}
        self._waits: dict[asyncio.Future[None], Callable[[], object]] = {}

    async def start(
        self,
        argv: Sequence[str],
        terminal: Terminal | None = None,
        on_terminal: Sequence[int] = (0, STDOUT, STDERR),
    ) -> None:
        theirs: dict[int, int] = {}
        try:
            if terminal:
                self._ends[0], theirs[0] = os.openpty()
                termios.tcsetattr(theirs[0], termios.TCSANOW, terminal.modes)
                termios.tcsetwinsize(theirs[0], terminal.size)
            else:
                theirs[0], self._ends[0] = os.pipe()
            for stream in (STDOUT, STDERR):
                if terminal and stream in on_terminal:
                    theirs[stream] = os.dup(theirs[0])
                else:
                    self._ends[stream], theirs[stream] = os.pipe()
            if STDOUT not in self._ends:
                self._ends[STDOUT] = os.dup(self._ends[0])
                # A session's leader gains a controlling terminal by opening one.
                argv = ["/bin/sh", "-c", 'exec "$@" <>"$0"', os.ttyname(theirs[0]), *argv]
            for end in self._ends.values():
                os.set_blocking(end, False)
            self.process = await asyncio.create_subprocess_exec(
                *argv,
                stdin=theirs[0],
                stdout=theirs[STDOUT],
                stderr=theirs[STDERR],
                start_new_session=True,
            )
        except OSError as error:
            raise TransportError(f"Cannot start {argv[0]}: {error.strerror}") from error
        finally:
            for end in theirs.values():
                os.close(end)
            if not self.process:
                self.hang_up()

    async def read(self, stream: int = STDOUT) -> bytes:
        # A process that never pauses must not keep the loop to itself.
        await asyncio.sleep(0)
        while stream in self._ends:
            try:
                return os.read(self._ends[stream], BLOCK)
            except BlockingIOError:
                await self._ready(stream)
            except OSError:
                break
        return b""

    async def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest and 0 in self._ends:
            try:
                rest = rest[os.write(self._ends[0], rest) :]
            except BlockingIOError:
                await self._ready(0)
            except OSError:
                break

    async def _ready(self, stream: int) -> None:
        loop, end = asyncio.get_running_loop(), self._ends[stream]
        ready: asyncio.Future[None] = loop.create_future()
        (loop.add_reader if stream else loop.add_writer)(end, self._wake, ready)
        self._waits[ready] = lambda: (loop.remove_reader if stream else loop.remove_writer)(end)
        try:
            await ready
        finally:
            self._wake(ready)

    def _wake(self, ready: asyncio.Future[None]) -> None:
        if stop_watching := self._waits.pop(ready, None):
            stop_watching()
        if not ready.done():
            ready.set_result(None)

    def write_eof(self) -> None:
        if 0 in self._ends:
            os.close(self._ends.pop(0))

    def resize(self, size: tuple[int, int]) -> None:
        with contextlib.suppress(KeyError, termios.error):
            termios.tcsetwinsize(self._ends[0], size)

    def send_signal(self, number: signal.Signals) -> None:
        if self.process and self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(self.process.pid, number)

    def hang_up(self) -> None:
        for ready in list(self._waits):
            self._wake(ready)
        while self._ends:
            os.close(self._ends.popitem()[1])

    async def close(self) -> None:
        self.hang_up()
        if self.process:
            try:
                await asyncio.wait_for(self.process.wait(), 0.5)
            except TimeoutError:
                self.send_signal(signal.SIGKILL)
                await self.process.wait()
