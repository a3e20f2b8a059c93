"""A dialog with a few choices."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import OptionList

from llview_tui.base.text import visible
from llview_tui.screens.dialogs import LIST_KEYS, Choices, Dialog, words
from llview_tui.widgets.lines import fit

#: The border, the title, the keys and their gaps, and a free line above and below.
_LINES_AROUND = 8


class Option(NamedTuple):
    #: Blank for none.
    key: str
    title: str
    description: str
    value: str


class MenuDialog(Dialog[str]):
    """Answers the value of the option that is chosen, with Enter or with its key."""

    BINDINGS = [
        *LIST_KEYS,
        Binding("g", "move(-1000000)"),
        Binding("G", "move(1000000)"),
    ]

    def __init__(self, title: str, options: Sequence[Option]) -> None:
        super().__init__()
        self._title, self._options = title, options

    def compose(self) -> ComposeResult:
        keyed = any(one.key for one in self._options)
        width = min(32, max([9, *(cell_len(visible(one.title)) for one in self._options)])) + 2
        lines = (
            Text.assemble(
                (f" {one.key:1}  " if keyed else " ", "bold"),
                fit(one.title, width - 1) + " ",
                (visible(one.description), "dim"),
            )
            for one in self._options
        )
        with Vertical(classes="box"):
            yield words(self._title, "title")
            yield Choices(*lines, compact=True)
            yield words(f"enter {'or its key ' * keyed}choose   esc close", "keys")

    def on_resize(self) -> None:
        self.query_one(OptionList).styles.max_height = max(1, self.size.height - _LINES_AROUND)

    def on_key(self, event: events.Key) -> None:
        chosen = [one for one in self._options if one.key == event.character]
        if chosen and self.is_active:
            event.stop()
            self.dismiss(chosen[0].value)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss(self._options[event.option_index].value)
