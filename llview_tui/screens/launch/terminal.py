"""Lends the terminal to a program on the cluster."""

import asyncio
import contextlib
import os
from typing import Any

from textual.app import App, SuspendNotSupported

from llview_tui.backends.abilities.launch import Submission
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import visible
from llview_tui.launch.running import attend
from llview_tui.monitor.background import BackgroundMonitor


async def lend_terminal(
    app: App[Any],
    monitor: BackgroundMonitor,
    command: Submission,
    folder: str | None,
    greeting: str,
    linger: bool = False,
) -> None:
    """With `linger`, or after a failure, what it printed stays until the user has read it."""
    # A login may have questions, which need the interface.
    await monitor.call(lambda cluster: cluster.transport.connect())
    try:
        # Textual would go on drawing into a queue that nobody empties.
        with app.batch_update(), app.suspend():
            _say(f"{greeting}\n")
            try:
                status = await monitor.call(lambda cluster: attend(cluster, command, folder))
            except LlviewError as error:
                status = 1
                _say(f"\n{visible(str(error))}\n")
            if status or linger:
                _say("\nPress Enter to go back to llview-tui. ")
                await _enter()
    except SuspendNotSupported:
        raise LlviewError("This terminal cannot be handed over") from None
    app.refresh(layout=True)


def _say(text: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, text.encode(errors="replace"))


async def _enter() -> None:
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    with contextlib.suppress(OSError):
        loop.add_reader(0, typed.set)
        try:
            await typed.wait()
            os.read(0, 4096)
        finally:
            loop.remove_reader(0)
