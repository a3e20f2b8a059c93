"""The small questions around a launch."""

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from llview_tui.base.text import visible
from llview_tui.screens.dialogs import Dialog, words
from llview_tui.screens.launch.editor import Editor


class TextsDialog(Dialog[list[str]]):
    """Asks for a line or two. Each entry is a label and what it holds at first."""

    def __init__(self, title: str, *entries: tuple[str, str]) -> None:
        super().__init__()
        self._title, self._at = title, 0
        self._labels = [label for label, _ in entries]
        self._editors = [Editor(text, len(text)) for _, text in entries]
        self._body = Static(self._text())

    def compose(self) -> ComposeResult:
        keys = "tab next   " * (len(self._editors) > 1) + "enter ok   esc cancel"
        yield Vertical(words(self._title, "title"), self._body, words(keys, "keys"), classes="box")

    def on_key(self, event: events.Key) -> None:
        # Or an Enter would go on to answer the dialog that this one's answer opens.
        event.stop(event.key != "escape")
        if event.key == "enter" and self.is_active:
            self.dismiss([editor.text for editor in self._editors])
        elif event.key in ("tab", "shift+tab", "up", "down"):
            self._at = (self._at + 1) % len(self._editors)
        elif event.is_printable and event.character:
            self._editors[self._at].insert(event.character)
        else:
            self._editors[self._at].press(event.key)
        self._body.update(self._text())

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
        return Text("\n").join(lines)
