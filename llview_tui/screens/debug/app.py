"""The debug screen as a program of its own, for the `debug` command."""

from collections.abc import Callable, Coroutine
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Label

from llview_tui.backends.source import Connection, Source
from llview_tui.base.config import Appearance
from llview_tui.base.errors import LlviewError
from llview_tui.debugger.targets import Target
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.screens.base_app import BaseApp, appearance_for
from llview_tui.screens.debug.screen import DebugScreen
from llview_tui.screens.lifetime import run_to_the_end
from llview_tui.widgets.work import start_work

#: Says what is to be debugged. It runs on the monitor's thread.
Finder = Callable[[Connection], Coroutine[Any, Any, Target]]


class DebugApp(BaseApp):
    DEFAULT_CSS = "#finding { width: 1fr; height: 1fr; content-align: center middle; }"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(
        self, monitor: BackgroundMonitor, find: Finder, appearance: Appearance | None = None
    ) -> None:
        super().__init__(appearance or Appearance())
        self._monitor, self._find = monitor, find
        self._not_found: LlviewError | None = None
        self._at_exit: list[Callable[[], object]] = []
        self._debugging: DebugScreen | None = None

    @property
    def failure(self) -> LlviewError | None:
        return self._debugging.failure if self._debugging else self._not_found

    def compose(self) -> ComposeResult:
        yield Label("Connecting…", id="finding")

    def on_mount(self) -> None:
        # The monitor is here for its connection. Nothing shows what it would poll.
        self._monitor.set_paused(True)
        self._monitor.attach(tuple, self.ask)
        start_work(self, self._open)

    async def _open(self) -> None:
        try:
            target = await self._monitor.call_connection(self._find)
        except LlviewError as error:
            self._not_found = error
            self.exit()
            return
        self._debugging = DebugScreen(self._monitor, target, self._at_exit, "quit")
        self.push_screen(self._debugging, lambda _: self.exit())

    async def action_quit(self) -> None:
        """As q does, so that it asks before it ends a program."""
        if not self._debugging:
            self.exit()
        elif not self._debugging.asks_to_leave:
            self._debugging.leave()

    def stop(self) -> None:
        for close in tuple(self._at_exit):
            close()
        self._monitor.stop()


def run_debugger(
    source: Source, find: Finder, *, plain: bool = False, theme: str | None = None
) -> None:
    """Needs a terminal. It raises what kept the session from opening, once the user has left."""
    app = DebugApp(BackgroundMonitor(source), find, appearance_for(source, plain, theme))
    run_to_the_end(app, app.stop)
    if app.failure:
        raise app.failure
    if app.return_code:
        raise SystemExit(app.return_code)
