"""Dialogs. Whatever they are given is shown as text, never read as markup."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from rich.segment import Segment
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input, OptionList, SelectionList, Static

from llview_tui.backends.source import DemoSize, Source
from llview_tui.backends.transports.base import Question
from llview_tui.base.text import visible
from llview_tui.lml.table import Column

T = TypeVar("T")

LIST_KEYS = [
    Binding("j", "move(1)"),
    Binding("k", "move(-1)"),
    # Textual's own paging raises where a tiny terminal leaves the list no room.
    Binding("pagedown", "move(10)", priority=True),
    Binding("pageup", "move(-10)", priority=True),
]


def words(text: str, kind: str = "") -> Static:
    return Static(Text("\n".join(map(visible, text.strip().splitlines()))), classes=kind)


class Dialog(ModalScreen[T | None]):
    """Esc answers None."""

    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 60%; }
    Dialog > .box {
        width: 76; max-width: 100%; height: auto; max-height: 100%;
        border: round $accent; background: $surface; padding: 0 1;
    }
    Dialog .title { color: $accent; text-style: bold; margin-bottom: 1; }
    Dialog .keys { color: $text-muted; margin-top: 1; }
    Dialog .prompt { text-style: bold; margin-top: 1; }
    Dialog OptionList, Dialog OptionList:focus {
        background: $surface; background-tint: transparent;
        scrollbar-size-vertical: 1; scrollbar-background: $surface;
    }
    Dialog Input { background: $background; }
    """
    BINDINGS = [Binding("escape", "dismiss(None)", "Close")]

    def action_move(self, step: int) -> None:
        options = self.query_one(OptionList)
        options.highlighted = max(
            0, min((options.highlighted or 0) + step, options.option_count - 1)
        )


class QuestionDialog(Dialog[str]):
    """A password, a one-time code, or whether to trust a host's key."""

    BINDINGS = [Binding("y", "confirm(True)"), Binding("n,enter", "confirm(False)")]

    def __init__(self, question: Question) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        question = self._question
        with Vertical(classes="box"):
            yield words(question.title, "title")
            if question.details:
                yield words(question.details)
            yield words(question.prompt, "prompt")
            if question.confirm:
                yield words("y yes   n or enter no", "keys")
            else:
                yield Input(password=question.secret, compact=True)
                yield words("enter ok   esc cancel", "keys")

    def action_confirm(self, agreed: bool) -> None:
        if self._question.confirm:
            self.dismiss("yes" if agreed else None)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class ColumnsDialog(Dialog[tuple[str, ...]]):
    """Answers the chosen names, or none for the usual columns."""

    DEFAULT_CSS = """
    ColumnsDialog > .box { height: 34; }
    ColumnsDialog SelectionList { height: 1fr; text-wrap: nowrap; text-overflow: ellipsis; }
    """
    BINDINGS = [
        Binding("enter", "accept", priority=True),
        Binding("u", "dismiss(())"),
        *LIST_KEYS,
    ]

    def __init__(self, columns: Mapping[str, Column], chosen: Collection[str]) -> None:
        super().__init__()
        self._names = list(columns)
        options = [
            (
                Text.assemble(f"{visible(column.title):13} ", (visible(column.description), "dim")),
                name,
                name in chosen,
            )
            for name, column in columns.items()
        ]
        self._list = _Ticks(*options, compact=True)

    def compose(self) -> ComposeResult:
        keys = words("space tick   enter done   u the usual ones   esc cancel", "keys")
        yield Vertical(words("Columns", "title"), self._list, keys, classes="box")

    def action_accept(self) -> None:
        # Keys pressed just before this one may still be on their way to the list.
        self.call_after_refresh(self._accept)

    def _accept(self) -> None:
        if self.is_active:
            self.dismiss(tuple(name for name in self._names if name in self._list.selected))


class _Ticks(SelectionList[str]):
    """Textual tells a ticked box from an empty one by colour alone."""

    def render_line(self, y: int) -> Strip:
        line, index = super().render_line(y), self.scroll_offset.y + y
        if index >= self.option_count:
            return line
        ticked = self.get_option_at_index(index).value in self.selected
        rest = list(line)[3:]
        return Strip([Segment("[x]" if ticked else "[ ]", rest[0].style), *rest])


class HelpDialog(Dialog[None]):
    DEFAULT_CSS = """
    HelpDialog > .box { scrollbar-size-vertical: 1; scrollbar-background: $surface; }
    """
    BINDINGS = [
        Binding("question_mark,q", "dismiss(None)"),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
    ]

    def __init__(self, sections: Mapping[str, Sequence[tuple[str, str]]]) -> None:
        super().__init__()
        self._sections = sections

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="box") as box:
            box.border_subtitle = "j k scroll   esc close"
            for title, entries in self._sections.items():
                table = Table.grid(padding=(0, 2))
                table.add_column(style="bold", width=20)
                for key, meaning in entries:
                    table.add_row(Text(key), Text(meaning))
                table.add_row("")
                heading = words(title, "title")
                heading.styles.margin = 0
                yield heading
                yield Static(table)

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)


class WelcomeDialog(Dialog[Source]):
    """Where there is no batch system, offers the other sources."""

    DEFAULT_CSS = "WelcomeDialog OptionList { margin-top: 1; }"
    BINDINGS = [Binding("q", "app.quit"), *LIST_KEYS]

    def __init__(self, cause: str, current: Source) -> None:
        super().__init__()
        self._cause = cause
        self._plain = Source(
            ssh_config=current.ssh_config, ssh_client=current.ssh_client, settings=current.settings
        )

    def compose(self) -> ComposeResult:
        with Vertical(classes="box"):
            yield words("Which cluster?", "title")
            yield words(f"{self._cause}.")
            choices = (
                "Connect to a cluster over SSH",
                "Try the simulated demo",
                "Open an LML file",
            )
            yield OptionList(*choices, compact=True)
            yield words("enter choose   q quit", "keys")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index == 1:
            self.dismiss(replace(self._plain, demo=DemoSize()))
            return

        over_ssh = event.option_index == 0

        def answered(text: str | None) -> None:
            if text := (text or "").strip():
                path = os.path.expanduser("./-" if text == "-" else text)  # noqa: PTH111 (never raises)
                self.dismiss(
                    replace(self._plain, ssh=text) if over_ssh else replace(self._plain, lml=path)
                )

        question = Question("Open an LML file", "Its path, or that of a folder of them:")
        if over_ssh:
            question = Question("Connect over SSH", "[USER@]HOST, or a Host of your SSH config:")
        self.app.push_screen(QuestionDialog(question), answered)
