"""What every tab has: a share of the session, key hints, and a filter."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar, cast

from textual import events
from textual.binding import Binding
from textual.containers import Vertical
from textual.dom import DOMNode
from textual.message import Message
from textual.widget import Widget

from llview_tui.base.errors import LoginError, QueryError, TransportError
from llview_tui.model.fields import Fields
from llview_tui.model.query import Query
from llview_tui.monitor.state import State
from llview_tui.screens.keys import own_bindings
from llview_tui.screens.session import Session

if TYPE_CHECKING:
    from llview_tui.screens.base_app import BaseApp
    from llview_tui.screens.filter_bar import FilterBar

Hints = Sequence[tuple[str, str]]


async def drained(widget: Widget) -> None:
    """Waits until the widget has handled the messages that it has been sent so far."""
    done = asyncio.Event()
    if widget.call_later(done.set):
        with contextlib.suppress(TimeoutError):  # It may be closing.
            await asyncio.wait_for(done.wait(), 2)


class Tab(Vertical):
    BINDINGS = [
        Binding("slash", "filter", "Filter as you type", priority=True),
        Binding("enter", "enter", "Go in", priority=True),
        Binding("escape", "back", "Go back; clear the filter", priority=True),
    ]
    FILTER_EXAMPLE: ClassVar[str]
    HINTS: Hints
    #: For the help: what its marks mean.
    LEGEND: ClassVar[Hints] = ()
    #: For the command palette, beyond what keys do: titles and actions.
    COMMANDS: ClassVar[Hints] = ()
    #: The actions of keys that need no selection, which the palette may run from another tab.
    STANDALONE: ClassVar[Sequence[str]] = ()

    #: The actions that read-only mode takes away.
    CHANGING: ClassVar[Sequence[str]] = ()

    class HintsChanged(Message):
        pass

    class Changed(Message):
        """It is about another cluster now, or has another notice."""

    @dataclass
    class PageWanted(Message):
        index: int

    @dataclass
    class JobsWanted(Message):
        filter: str

    def __init__(self, session: Session, main: Widget) -> None:
        super().__init__()
        self.session = session
        self.state = State()
        #: The last filter that could be understood.
        self.filter = ""
        self.main = main
        self._bar: FilterBar | None = None

    def update(self, state: State) -> None:
        """Called when the state changes and as time passes, whether or not the tab shows."""
        raise NotImplementedError

    def fields(self) -> Fields:
        raise NotImplementedError

    def filter_changed(self) -> None:
        raise NotImplementedError

    def go_in(self) -> None:
        raise NotImplementedError

    def go_back(self) -> bool:
        """False if there is nowhere to go back to."""
        raise NotImplementedError

    def shown(self) -> None:
        """The user has switched to this tab."""

    def reload(self) -> None:
        """The user has pressed r: ask again for what the monitor does not poll."""

    def offers(self, action: str) -> bool:
        """Whether the source can do what the action of this name needs."""
        return True

    def fits(self, action: str) -> bool:
        """Whether it could be done to what is selected."""
        return True

    @classmethod
    def may_offer(cls, session: Session, action: str) -> bool:
        """As `offers`, as far as that is known before the tab has been opened."""
        return True

    def hint(self, text: str) -> None:
        cast("BaseApp", self.app).hint(text)

    def notice(self) -> str:
        """What is wrong with what it shows, beyond what the monitor knows."""
        return ""

    def commands(self) -> Iterator[tuple[str, Callable[[], object]]]:
        """For the command palette, beyond what keys do."""
        return ((title, partial(self.run_action, action)) for title, action in self.COMMANDS)

    def key_owners(self) -> Sequence[type[DOMNode]]:
        """The classes whose keys work now."""
        return type(self), type(self.main)

    @property
    def typing(self) -> bool:
        # Keys that are still queued when the program ends find the tab without a screen.
        return bool(self._bar and self.is_attached and self.screen.focused is self._bar.input)

    @property
    def enlarged(self) -> bool:
        """Whether one pane has taken the screen. Then q goes back, as it does from a log."""
        return False

    def shrink_pane(self) -> None:
        self.go_back()

    def last_hints(self) -> Hints:
        return [("?", "help"), ("q", "back" if self.enlarged else "quit")]

    def hints(self) -> Hints:
        if self.typing:
            return [("→", "complete"), ("enter", "keep"), ("esc", "clear")]
        return [*self.HINTS, *self.last_hints()]

    def take_focus(self) -> None:
        self.screen.set_focus(self.main, scroll_visible=False)

    def waiting_messages(self, what: str, topic: str) -> tuple[str, ...]:
        """Why there is nothing to show yet. An outage must never look like an empty cluster."""
        problem = self.state.problem or self.state.problems.get(topic)
        if problem and self.state.file and not isinstance(problem, TransportError):
            return (
                "The document cannot be read",
                str(problem),
                "It is shown as soon as it can be.",
            )
        if problem:
            again = "Press r to log in." if isinstance(problem, LoginError) else "r tries again."
            return (f"The {what} cannot be listed", str(problem), again)
        if self.state.host and not self.state.user:
            return (f"Connecting to {self.state.host}…",)
        return (f"Reading {self.state.file}…" if self.state.file else f"Asking for the {what}…",)

    def no_nodes_messages(self) -> tuple[str, ...]:
        if self.state.nodes_taken is None:
            return self.waiting_messages("nodes", "nodes")
        if self.state.snapshot.nodes:
            return ()
        if self.state.file:
            return ("The document describes no nodes",)
        if self.state.live:
            return ("The scheduler lists no nodes",)
        return ("The saved files hold no nodes", "Add a listing of them with another --input.")

    async def set_filter(self, text: str) -> None:
        bar = await self._show_bar()
        bar.input.value = text
        bar.input.cursor_position = len(text)
        self._apply(text)

    async def restore_filter(self, text: str) -> None:
        """Shows a filter that already applies."""
        self.filter = text
        if self._bar or text:
            await self.set_filter(text)
            assert self._bar is not None
            self._bar.display = bool(text)

    async def action_filter(self) -> None:
        self.screen.set_focus((await self._show_bar()).input, scroll_visible=False)
        self.post_message(self.HintsChanged())

    async def catch_up(self) -> None:
        """Waits for what earlier keys have set off, so that the next acts on their result."""

    async def action_enter(self) -> None:
        if self.typing:
            await self._leave_bar(clear=False)
        else:
            self.go_in()

    async def action_back(self) -> None:
        if self.typing or not self.go_back():
            await self._leave_bar(clear=True)

    def on_key(self, event: events.Key) -> None:
        """Only keys that no action has taken come this far."""
        if self.state.config.limits.read_only and any(
            one.key == event.key and one.action in self.CHANGING for one in own_bindings(type(self))
        ):
            self.hint(
                f"{event.character} is off in read-only mode, "
                "which --read-only or a setting turns on."
            )

    def on_input_changed(self) -> None:
        if self._bar:
            self._apply(self._bar.input.value)

    def on_descendant_focus(self) -> None:
        self.post_message(self.HintsChanged())

    async def _leave_bar(self, clear: bool) -> None:
        if self._bar:
            await drained(self._bar.input)
            if clear:
                self._bar.input.clear()
            self._apply(self._bar.input.value)
            self._bar.display = bool(self._bar.input.value)
            self.take_focus()

    async def _show_bar(self) -> "FilterBar":
        if self._bar is None:
            # Textual's Input is not needed for the first rows, so it is not imported before them.
            from llview_tui.screens.filter_bar import FilterBar

            self._bar = FilterBar(self.FILTER_EXAMPLE, self.fields)
            await self.mount(self._bar)
        self._bar.display = True
        return self._bar

    def _apply(self, text: str) -> None:
        assert self._bar is not None
        try:
            Query(text, self.fields())
        except QueryError as error:
            self._bar.show_problem(str(error))
            return
        self._bar.show_problem("")
        if text.strip() != self.filter:
            self.filter = text.strip()
            self.filter_changed()
