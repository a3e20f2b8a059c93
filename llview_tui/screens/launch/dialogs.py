"""The small questions around a launch."""

import os
from collections.abc import Callable, Sequence

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from llview_tui.base.errors import LlviewError
from llview_tui.base.text import visible
from llview_tui.screens.dialogs import Dialog, QuestionDialog, words
from llview_tui.screens.launch.editor import Editor

LEAVING_KEYS = ("escape", "ctrl+c", "ctrl+q")
_MOST_CHOICES = 12


class KeepsDrafts:
    """For a screen on which the keys that quit only go back, as something has been typed."""

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return key in LEAVING_KEYS


class FormQuestion(KeepsDrafts, QuestionDialog):
    def on_key(self, event: events.Key) -> None:
        if event.key in LEAVING_KEYS and self.is_active:
            event.stop()
            self.dismiss(None)


class TextsDialog(KeepsDrafts, Dialog[list[str]]):
    """Asks for a line or two. Each entry is a label and what it holds at first.

    It stays open while `check` raises. `complete` gives the whole texts that one may grow into.
    """

    def __init__(
        self,
        title: str,
        *entries: tuple[str, str],
        check: Callable[[list[str]], object] = lambda texts: None,
        complete: Callable[[str], Sequence[str]] | None = None,
    ) -> None:
        super().__init__()
        self._check, self._complete = check, complete
        self._below = Text()
        self._title, self._at = title, 0
        self._labels = [label for label, _ in entries]
        self._editors = [Editor(text, len(text)) for _, text in entries]
        self._body = Static(self._text())

    def compose(self) -> ComposeResult:
        keys = "tab next   " * (len(self._editors) > 1)
        keys += "tab complete   " * bool(self._complete) + "enter ok   esc cancel"
        yield Vertical(words(self._title, "title"), self._body, words(keys, "keys"), classes="box")

    def on_key(self, event: events.Key) -> None:
        # Or an Enter would go on to answer the dialog that this one's answer opens.
        event.stop()
        if not self.is_active:
            return
        self._below = Text()
        if event.key in LEAVING_KEYS:
            self.dismiss(None)
        elif event.key == "enter":
            self._answer([editor.text for editor in self._editors])
        elif event.key == "tab" and self._complete:
            self._grow(self._complete(self._editors[self._at].text))
        elif event.key in ("tab", "shift+tab", "up", "down"):
            self._at = (self._at + 1) % len(self._editors)
        elif event.is_printable and event.character:
            self._editors[self._at].insert(event.character)
        else:
            self._editors[self._at].press(event.key)
        self._body.update(self._text())

    def _answer(self, texts: list[str]) -> None:
        try:
            self._check(texts)
        except LlviewError as error:
            self._below = Text(f"✗ {visible(str(error))}", "bold")
        else:
            self.dismiss(texts)

    def _grow(self, choices: Sequence[str]) -> None:
        if choices:
            self._editors[self._at].set(os.path.commonprefix(choices))  # noqa: RUF071 (by letters)
        if len(choices) != 1:
            names = [one[one.rstrip("/").rfind("/") + 1 :] for one in choices[:_MOST_CHOICES]]
            more = len(choices) - len(names)
            shown = "  ".join(names) + f"  and {more:,} more" * bool(more)
            self._below = Text(visible(shown) or "Nothing starts like that", "dim")

    def on_paste(self, event: events.Paste) -> None:
        self._editors[self._at].insert(event.text.strip("\r\n"))
        self._body.update(self._text())

    def _text(self) -> Text:
        lines = []
        for at, (label, editor) in enumerate(zip(self._labels, self._editors, strict=True)):
            before, rest = (
                visible(editor.text[: editor.cursor]),
                visible(editor.text[editor.cursor :]) + " ",
            )
            under = (rest[0], "reverse" if at == self._at else "")
            lines += [
                Text(label, "dim"),
                Text.assemble("› " if at == self._at else "  ", before, under, rest[1:]),
            ]
        return Text("\n").join([*lines, *[Text(), self._below] * bool(self._below)])
