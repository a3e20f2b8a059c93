"""A dialog with a few choices."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import OptionList

from llview_tui.screens.dialogs import LIST_KEYS, Dialog, words


class Option(NamedTuple):
    key: str
    title: str
    description: str
    value: str


class MenuDialog(Dialog[str]):
    """Answers the value of the option that is chosen, with Enter or with its key."""

    BINDINGS = [*LIST_KEYS]

    def __init__(self, title: str, options: Sequence[Option]) -> None:
        super().__init__()
        self._title, self._options = title, options

    def compose(self) -> ComposeResult:
        lines = (
            Text.assemble((f" {one.key:1}  ", "bold"), f"{one.title:11}", (one.description, "dim"))
            for one in self._options
        )
        with Vertical(classes="box"):
            yield words(self._title, "title")
            yield OptionList(*lines, compact=True)
            yield words("enter or its key chooses   esc close", "keys")

    def on_key(self, event: events.Key) -> None:
        chosen = [one for one in self._options if one.key == event.character]
        if chosen and self.is_active:
            event.stop()
            self.dismiss(chosen[0].value)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._options[event.option_index].value)
