"""Finds a command by a few of its words."""

from collections.abc import Sequence

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import OptionList

from llview_tui.screens.dialogs import Choices, Dialog, steady, words
from llview_tui.screens.keys import Command
from llview_tui.widgets.line_input import LineInput
from llview_tui.widgets.lines import fit

#: The box's lines that are not the list's: its border, the field, the keys and two gaps.
_LINES_AROUND = 6
_USUAL_HEIGHT = 24
#: Of the box, and of its border, padding and scroll bar.
_WIDTH, _COLUMNS_AROUND = 80, 5
_ONLY_TITLES_BELOW_WIDTH = 30


def matching(commands: Sequence[Command], text: str) -> list[Command]:
    """Each word must be in it. This tab's come first, and those that start with the text."""
    wanted = text.lower().split()

    def rank(command: Command) -> tuple[bool, bool, bool]:
        title = f" {command.title.lower()}"
        starts = title.startswith(f" {' '.join(wanted)}")
        return bool(command.tab), not starts, not all(f" {word}" in title for word in wanted)

    def fits(command: Command) -> bool:
        return all(word in f"{command.title} {command.tab}".lower() for word in wanted)

    return sorted(filter(fits, commands), key=rank)


def _rows(commands: Sequence[Command], key_width: int, width: int) -> list[Text]:
    """The tabs' names stand at the right, where they are not read as part of a title."""

    def row(command: Command) -> Text:
        if width < _ONLY_TITLES_BELOW_WIDTH:
            return Text(fit(command.title, width))
        key = f" {command.key:{min(key_width, width // 3)}}  "
        tab = f"  {command.tab} " if command.tab else ""
        title = fit(command.title, width - len(key) - len(tab))
        return Text.assemble((key, "bold"), title, (tab, "dim"))

    return list(map(row, commands))


class Palette(Dialog[Command]):
    DEFAULT_CSS = """
    Palette.low .keys { display: none; }
    Palette OptionList { height: 1fr; margin-top: 1; }
    """
    BINDINGS = [
        Binding("down", "move(1)"),
        Binding("up", "move(-1)"),
        Binding("pagedown", "move(10)", priority=True),
        Binding("pageup", "move(-10)", priority=True),
    ]

    def __init__(self, commands: Sequence[Command]) -> None:
        super().__init__()
        self._commands = commands
        self._input = steady(LineInput(placeholder="Find a command", compact=True))
        self._list = Choices(compact=True)
        self._list.can_focus = False
        self._found: Sequence[Command] = ()
        self._text: str | None = None

    def compose(self) -> ComposeResult:
        keys = words("↑ ↓ move   enter choose   esc close", "keys")
        yield Vertical(self._input, self._list, keys, classes="box")

    def on_mount(self) -> None:
        self.set_focus(self._input)
        self._search()

    def on_resize(self) -> None:
        """Its height does not follow the matches, or the field would move while one types."""
        most = max(_USUAL_HEIGHT, self.app.size.height * 2 // 3)
        self.query_one(".box").styles.height = min(most, len(self._commands) + _LINES_AROUND)
        self._show(self._list.highlighted or 0)

    def on_input_changed(self) -> None:
        self._search()

    def on_input_submitted(self) -> None:
        self._choose(self._list.highlighted or 0)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._choose(event.option_index)

    def _choose(self, index: int) -> None:
        if index < len(self._found):
            self.dismiss(self._found[index])

    def _search(self) -> None:
        if self._text == self._input.value:
            return
        self._text = self._input.value
        self._found = matching(self._commands, self._text)
        self._show(0)

    def _show(self, highlighted: int) -> None:
        key_width = max((len(one.key) for one in self._commands), default=0)
        rows = _rows(self._found, key_width, min(_WIDTH, self.app.size.width) - _COLUMNS_AROUND)
        self._list.set_options(rows or [Text(" No command has these words.", "dim")])
        self._list.highlighted = highlighted if rows else None


async def offer(app: App[None], commands: Sequence[Command]) -> None:
    """Await it, so that the keys that follow at once find the palette's field."""

    def chosen(command: Command | None) -> None:
        if command:
            app.call_later(command.run)

    await app.push_screen(Palette(commands), chosen)
