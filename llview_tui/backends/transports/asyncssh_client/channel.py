"""Sessions that stay open, through asyncssh."""

import asyncio
import contextlib
import termios
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import asyncssh

from llview_tui.backends.transports.channel import BLOCK, STDOUT, Channel, Terminal

T = TypeVar("T")

_KEYS = ("VINTR", "VQUIT", "VERASE", "VKILL", "VEOF", "VSUSP")
# Python's termios names it only from 3.13.
_IUTF8 = 0x4000


async def opened(opening: Awaitable[T], close: Callable[[T], object]) -> T:
    """asyncssh forgets a channel whose opening is cancelled, and its slot would stay taken."""
    task = asyncio.ensure_future(opening)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        task.add_done_callback(
            lambda _: task.cancelled() or task.exception() or close(task.result())
        )
        raise


def terminal_options(terminal: Terminal | None) -> dict[str, Any]:
    if not terminal:
        return {}
    flags, keys = terminal.modes[0], terminal.modes[-1]
    modes = {getattr(asyncssh, f"PTY_{name}"): ord(keys[getattr(termios, name)]) for name in _KEYS}
    modes[asyncssh.PTY_IXON] = int(bool(flags & termios.IXON))
    modes[asyncssh.PTY_IUTF8] = int(bool(flags & _IUTF8))
    return {
        "request_pty": "force",
        "term_type": terminal.kind,
        "term_size": terminal.size[::-1],
        "term_modes": modes,
    }


class SshChannel(Channel):
    def __init__(
        self, process: asyncssh.SSHClientProcess[bytes], check_link: Callable[[], Awaitable[None]]
    ) -> None:
        self._process = process
        self._check_link = check_link

    async def read(self, stream: int = STDOUT) -> bytes:
        reader = self._process.stdout if stream == STDOUT else self._process.stderr
        try:
            return await reader.read(BLOCK)
        except (asyncssh.Error, OSError):
            return b""

    async def write(self, data: bytes) -> None:
        with contextlib.suppress(asyncssh.Error, OSError):
            self._process.stdin.write(data)
            await self._process.stdin.drain()

    def write_eof(self) -> None:
        with contextlib.suppress(OSError):
            self._process.stdin.write_eof()

    def resize(self, size: tuple[int, int]) -> None:
        with contextlib.suppress(OSError):
            self._process.change_terminal_size(size[1], size[0])

    async def close(self) -> None:
        self.write_eof()
        self._process.channel.abort()

    async def check(self, complaint: str) -> None:
        await self._check_link()
