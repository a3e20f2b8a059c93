"""A session that stays open, through the ssh program."""

import asyncio
import signal
import termios
from collections.abc import Awaitable, Callable

from llview_tui.backends.transports.channel import ProcessChannel


class SshChannel(ProcessChannel):
    """For a terminal, ssh reads from a pseudo-terminal of ours, whose size and modes it sends."""

    def __init__(self, check: Callable[[str], Awaitable[None]]) -> None:
        super().__init__()
        self._check = check

    async def write(self, data: bytes) -> None:
        # The server can answer before ssh has stopped the pseudo-terminal from editing lines.
        while self._edits_lines() and self.process and self.process.returncode is None:
            await asyncio.sleep(0.005)
        await super().write(data)

    def _edits_lines(self) -> bool:
        try:
            return bool(termios.tcgetattr(self._ends[0])[3] & termios.ICANON)
        except (KeyError, termios.error):
            return False

    def resize(self, size: tuple[int, int]) -> None:
        super().resize(size)
        self.send_signal(signal.SIGWINCH)

    async def close(self) -> None:
        self.send_signal(signal.SIGKILL)
        await super().close()

    async def check(self, complaint: str) -> None:
        await self._check(complaint)
