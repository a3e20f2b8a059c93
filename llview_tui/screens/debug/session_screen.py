"""The life of a debug session on the screen: it opens, is kept up to date, and closes."""

import time
from collections.abc import Callable

from textual.app import ComposeResult

from llview_tui.base.errors import LlviewError
from llview_tui.debugger.targets import Program, Target
from llview_tui.model.debugging import RankStatus
from llview_tui.model.folding import label
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.screens.debug import words
from llview_tui.screens.debug.base import DebuggerScreen
from llview_tui.screens.debug.holder import Holder
from llview_tui.screens.debug.inspection import Inspection
from llview_tui.screens.debug.steering import Steering
from llview_tui.widgets.choice_list import ItemList
from llview_tui.widgets.remarks import Sentences
from llview_tui.widgets.work import start_work

#: A program that prints without pause is drawn no more often than this.
_UPDATE_SECONDS = 0.04
_LIVE = (RankStatus.RUNNING, RankStatus.STOPPED, RankStatus.CRASHED)


class SessionScreen(DebuggerScreen):
    def __init__(
        self,
        monitor: BackgroundMonitor,
        target: Target,
        at_exit: list[Callable[[], object]],
        last_word: str = "back",
    ) -> None:
        """Whoever stops the monitor must first call what this adds to `at_exit`."""
        super().__init__("Debug")
        self._monitor, self._target, self._at_exit = monitor, target, at_exit
        self._last_word = last_word
        self._holder = Holder(monitor, target, self._update_soon)
        self._seen = Inspection(self, self._holder, self._renew)
        self._steering = Steering(self, self._holder, self._seen, self._say, self._note)
        self._desk = self._seen.desk
        self._desk.display = False
        self._waiting = ItemList[str](lambda _: ())
        for body in (self._seen.ranks, self._seen.tree, self._seen.variables.list):
            body.on_open = self.go_in
        self._seen.breakpoints.on_open = self._seen.threads.on_open = self.go_in
        self._seen.variables.list.on_move = self._seen.ranks.on_move = self.renew_hints
        self._notes = Sentences()
        self._question: object = None
        self._held_since: float | None = None
        self._update_due = self._leaving = False

    @property
    def failure(self) -> LlviewError | None:
        return self._holder.failure

    @property
    def asks_to_leave(self) -> bool:
        return self._question is not None and self._question in self.app.screen_stack

    def compose(self) -> ComposeResult:
        yield from (self.band, self._waiting, self._desk, self._notes, *self.foot())

    def on_mount(self) -> None:
        start_work(self, self._hold)
        self.set_interval(1, self._renew)
        self._update()

    def on_unmount(self) -> None:
        self._holder.release()

    async def _hold(self) -> None:
        """If this is cancelled, the program is ending, and `at_exit` waits for the closing."""
        self._at_exit.append(self._holder.release_and_wait)
        await self._holder.hold()
        self._at_exit.remove(self._holder.release_and_wait)
        if self._leaving:
            self._part()
        else:
            self._update()

    def _update_soon(self) -> None:
        if not self._update_due and self.is_attached:
            self._update_due = True
            self.call_later(self.set_timer, _UPDATE_SECONDS, self._update)

    def _update(self) -> None:
        self._update_due, holder = False, self._holder
        session = None if holder.released else holder.session
        if session and not self._desk.display:
            self._notes.say([(note, "dim") for note in session.notes])
        self._desk.display, self._waiting.display = session is not None, session is None
        if session:
            self._seen.update()
        else:
            self._waiting.show((), words.meanwhile(self._target, holder, self._leaving))
        self._renew()

    def _renew(self) -> None:
        title, session = [(words.title_of(self._target), "")], self._holder.session
        if session and not self._holder.released:
            states, now = session.states, time.monotonic()
            halted = any(group.value.status.halted for group in states)
            self._held_since = (self._held_since or now) if halted else None
            chosen = self._seen.chosen or session.ranks
            names = [name for name, ranks in session.sets.items() if ranks == chosen]
            name = "all" if chosen == session.ranks else " ".join([*names[-1:], label(chosen, 16)])
            title += [("  set ", "dim"), (name, "accent" if chosen == session.ranks else "warn")]
            held = now - (self._held_since or now)
            self.band.show(title, *words.standing(states, session.attached, held))
        else:
            state = "closing…" if self._leaving else "not open" if self.failure else "opening…"
            self.band.show(title, [state], "bad" if self.failure else "warn")
        self.renew_hints()

    def _say(self, problem: str) -> None:
        """The notes of the opening stay until the first command."""
        self._notes.say(())
        self.notice.show(problem)

    def _note(self, text: str) -> None:
        self._notes.say([(text, "dim")])

    def try_again(self) -> None:
        if self._holder.released and self.failure and not self._leaving:
            self._monitor.refresh()  # Only that allows another login.
            self._holder.renew()
            start_work(self, self._hold)
            self._update()

    def go_back(self) -> None:
        if self._has(*_LIVE) and not isinstance(self._target, Program):
            # Esc is pressed too freely to end a session unasked.
            details = "The ranks run on, without breakpoints."
            self.confirm("End the session", details, "Detach and leave?", self._close)
        else:
            self.action_leave()

    def action_leave(self) -> None:
        unended = self._has(*_LIVE, RankStatus.DETACHED, RankStatus.LOST)
        if unended and isinstance(self._target, Program):
            details = "It was started by this session, and ends with it."
            title, ask = "The program has not ended", "End it and leave?"
            self._question = self.confirm(title, details, ask, self._close)
        else:
            self._close()

    def _has(self, *statuses: RankStatus) -> bool:
        session = None if self._holder.released else self._holder.session
        return any(one.value.status in statuses for one in (session.states if session else ()))

    def _close(self) -> None:
        if self._holder.released:
            self._part()  # If the closing is still under way, it goes on without the screen.
        else:
            self._leaving = True
            self._holder.release()
            self._update()

    def _part(self) -> None:
        if self._leaving and self.failure:
            self.app.notify(str(self.failure), severity="error", markup=False)
        if self in self.app.screen_stack:
            while self.app.screen is not self:
                self.app.pop_screen()
            self.dismiss()
