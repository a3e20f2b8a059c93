"""This process's standard streams, lent to a program on a channel.

No signal handler is involved, as only the main thread can have one: in raw mode Ctrl-C is a byte
like any other, and the window's size is looked up.
"""

import asyncio
import contextlib
import os
import select
import termios
import tty
from collections.abc import Iterator

from llview_tui.backends.transports.channel import BLOCK, Channel, Terminal
from llview_tui.backends.transports.session import Session

_RESIZE_SECONDS = 0.1
#: As a shell reports a program that SIGPIPE ended.
_NO_READER = 141
# What a full-screen program would have undone: its screen, colours, cursor, mouse and paste modes.
_RESET = b"\x1b[?1047l\x1b[m\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?2004l\r\n"


def our_terminal() -> Terminal | None:
    if not os.isatty(0):
        return None
    kind = os.environ.get("TERM") or "dumb"
    return Terminal(kind, termios.tcgetwinsize(0), termios.tcgetattr(0))


@contextlib.contextmanager
def raw_mode(terminal: Terminal | None) -> Iterator[None]:
    try:
        if terminal:
            tty.setraw(0, termios.TCSANOW)
        yield
    finally:
        if terminal:
            # It fails when the window has been closed.
            with contextlib.suppress(termios.error):
                termios.tcsetattr(0, termios.TCSANOW, terminal.modes)


async def attend(session: Session, terminal: Terminal | None) -> int:
    tasks = [asyncio.create_task(_pass_input(session.channel))]
    if terminal:
        tasks.append(asyncio.create_task(_follow_size(session.channel, terminal.size)))
    try:
        return await session.finish(lambda data: asyncio.to_thread(_write, 1, data))
    except OSError:
        return _NO_READER
    finally:
        for task in tasks:
            task.cancel()
        if terminal and session.status is None and os.isatty(1):
            with contextlib.suppress(OSError):
                _write(1, _RESET)
        await asyncio.gather(*tasks, return_exceptions=True)


async def print_error(data: bytes) -> None:
    with contextlib.suppress(OSError):
        await asyncio.to_thread(_write, 2, data)


def _write(descriptor: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            select.select([], [descriptor], [])


async def _pass_input(channel: Channel) -> None:
    with contextlib.suppress(OSError):
        while data := await _read_input():
            await channel.write(data)
    channel.write_eof()


async def _read_input() -> bytes:
    """A thread would go on waiting after the program's end, and swallow the next key."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    await asyncio.sleep(0)
    while not select.select([0], [], [], 0)[0]:
        ready.clear()
        loop.add_reader(0, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(0)
    return os.read(0, BLOCK)


async def _follow_size(channel: Channel, size: tuple[int, int]) -> None:
    while True:
        if size != (size := termios.tcgetwinsize(0)):
            channel.resize(size)
        await asyncio.sleep(_RESIZE_SECONDS)
