"""The small questions around a launch."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from llview_tui.base.text import visible
from llview_tui.screens.dialogs import Dialog
from llview_tui.screens.launch.editor import Editor
from llview_tui.widgets.lines import fit

_SHOWN = 12
_WIDTH = 70


def _keep(event: events.Key) -> None:
    """Or an Enter would go on to answer the dialog that this one's answer opens."""
    event.stop(event.key != "escape")


def _frame(title: str, body: Static, keys: str) -> Vertical:
    heading = Static(Text(visible(title)), classes="title")
    return Vertical(heading, body, Static(Text(keys), classes="keys"), classes="box")


class ChoiceDialog(Dialog[int]):
    """Each choice is a name and a few words. Answers the index."""

    def __init__(self, title: str, choices: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self._title, self._choices, self._at = title, choices, 0
        self._body = Static()

    def compose(self) -> ComposeResult:
        self._body.update(self._text())
        yield _frame(self._title, self._body, "↑ ↓ move   enter choose   esc cancel")

    def on_key(self, event: events.Key) -> None:
        _keep(event)
        count = len(self._choices)
        steps = {"down": 1, "j": 1, "up": -1, "k": -1, "pagedown": _SHOWN, "pageup": -_SHOWN}
        steps |= {"end": count, "G": count, "home": -count, "g": -count}
        if event.key == "enter" and self.is_active:
            self.dismiss(self._at)
        elif event.key in steps:
            self._at = max(0, min(self._at + steps[event.key], count - 1))
            self._body.update(self._text())

    def _text(self) -> Text:
        first = max(0, min(self._at - _SHOWN // 2, len(self._choices) - _SHOWN))
        width = min(32, max(len(name) for name, _ in self._choices) + 1)
        lines, lit = [], f"reverse {self.app.current_theme.accent}"
        for at, (name, words) in enumerate(self._choices[first : first + _SHOWN], first):
            chosen = at == self._at
            name = f"{'›' if chosen else ' '} {fit(name, width)} "
            about = (fit(words, _WIDTH - width - 1), "" if chosen else "dim")
            lines.append(Text.assemble(name, about, style=lit if chosen else ""))
        if (more := len(self._choices) - first - _SHOWN) > 0:
            lines.append(Text(f"  and {more:,} more", "dim"))
        return Text("\n", no_wrap=True, overflow="crop").join(lines)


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
        yield _frame(self._title, self._body, keys)

    def on_key(self, event: events.Key) -> None:
        _keep(event)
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
