"""What the debugger's screens share: common keys, a line to type in, and a place for errors."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from rich.text import Text
from textual.binding import Binding
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Label

from llview_tui.backends.transports.base import Question
from llview_tui.model.fields import Fields
from llview_tui.screens import keys, palette
from llview_tui.screens.dialogs import HelpDialog, QuestionDialog
from llview_tui.screens.filter_bar import FilterBar
from llview_tui.screens.tab import Hints, drained
from llview_tui.widgets.bars import KeyHints, Notice
from llview_tui.widgets.title_band import TitleBand

key = partial(Binding, priority=True)

#: More rows than anything has.
FAR = 10**12


class DebuggerScreen(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS = [
        key("j,down", "rows(1)", "Down"),
        key("k,up", "rows(-1)", "Up"),
        key("pagedown", "pages(1)", "A page down"),
        key("pageup", "pages(-1)", "A page up"),
        key("g,home", f"rows(-{FAR})", "To the top"),
        key("G,end", f"rows({FAR})", "To the end"),
        key("t", "everywhere('toggle_theme')", "Theme: light or dark"),
        key("ctrl+z", "everywhere('suspend_process')", "Suspend to the shell"),
        key("question_mark", "help", "List the keys"),
        key("ctrl+p", "palette", "Find a command"),
        key("enter", "enter"),
        key("escape", "escape"),
    ]

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.band, self.notice, self._hints = TitleBand(kind), Notice(), KeyHints()
        self._bar = FilterBar("", lambda: Fields((), str))
        self._bar.display = False
        self._accept: Callable[[str], object] = len

    def foot(self) -> Sequence[Widget]:
        return self.notice, self._bar, self._hints

    def hints(self) -> Hints:
        raise NotImplementedError

    def go_in(self) -> None:
        """The user has pressed Enter."""

    def go_back(self) -> None:
        self.action_leave()

    def help_sections(self) -> Mapping[str, Sequence[tuple[str, str]]]:
        described = keys.describe_keys(type(self), only=lambda one: bool(one.description))
        common = keys.describe_keys(DebuggerScreen, only=lambda one: bool(one.description))
        return {"This screen": [one for one in described if one not in common], "Moving": common}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in ("enter", "escape") or not self._bar.display

    def renew_hints(self) -> None:
        typing = [("enter", "ok"), ("esc", "cancel")]
        self._hints.show(typing if self._bar.display else self.hints())

    def prompt(
        self, label: str, example: str, accept: Callable[[str], object], text: str = ""
    ) -> None:
        line = self._bar.input
        self._bar.query_one("#slash", Label).update(Text(label))
        line.placeholder, line.value, line.cursor_position = example, text, len(text)
        self._accept, self._bar.display = accept, True
        self.set_focus(line)
        self.renew_hints()

    def confirm(
        self, title: str, details: str, ask: str, agreed: Callable[[], object]
    ) -> QuestionDialog:
        def answered(answer: str | None) -> None:
            if answer:
                agreed()

        dialog = QuestionDialog(Question(title, ask, details, confirm=True))
        self.app.push_screen(dialog, answered)
        return dialog

    async def action_enter(self) -> None:
        if self._bar.display:
            await drained(self._bar.input)
            self._close_bar()
            self._accept(self._bar.input.value.replace("\0", "").strip())
        else:
            self.go_in()
        self.renew_hints()

    def action_escape(self) -> None:
        if self._bar.display:
            self._close_bar()
        else:
            self.go_back()
        self.renew_hints()

    def action_leave(self) -> None:
        if self.is_active:
            self.dismiss()

    def action_everywhere(self, action: str) -> None:
        """The application keeps its keys from any screen above its own, as from a dialog."""
        getattr(self.app, f"action_{action}")()

    def action_help(self) -> None:
        self.app.push_screen(HelpDialog(self.help_sections()))

    async def action_palette(self) -> None:
        await palette.offer(self.app, keys.commands_of(self))

    def _close_bar(self) -> None:
        self._bar.display = False
        self.set_focus(None)
        self.notice.show("")
