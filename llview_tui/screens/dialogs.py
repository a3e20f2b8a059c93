"""Dialogs. Whatever they are given is shown as text, never read as markup."""

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input, OptionList, SelectionList, Static

from llview_tui.backends.source import DIRECT, DemoSize, Source
from llview_tui.backends.transports.base import Question
from llview_tui.base.text import visible
from llview_tui.lml.table import Column
from llview_tui.widgets.line_input import LineInput

T = TypeVar("T")

_HELP_IN_TWO_FROM_WIDTH = 150
#: Its title, and the free line below.
_AROUND_SECTION = 2
#: The border, the title, the keys and their gaps.
_LINES_AROUND_COLUMNS = 6
LIST_KEYS = [
    Binding("j", "move(1)"),
    Binding("k", "move(-1)"),
    # Textual's own paging raises where a tiny terminal leaves the list no room.
    Binding("pagedown", "move(10)", priority=True),
    Binding("pageup", "move(-10)", priority=True),
]


def words(text: str, kind: str = "") -> Static:
    return Static(Text("\n".join(map(visible, text.strip().splitlines()))), classes=kind)


def steady(field: Input) -> Input:
    """Without colour, its cursor is all that shows where an empty field is."""
    field.cursor_blink = False
    return field


class Choices(OptionList):
    """Textual marks the cursor by colour alone, and drops `reverse` from a list's styles."""

    def render_line(self, y: int) -> Strip:
        line = super().render_line(y)
        if self.app.no_color and self.scroll_offset.y + y == self.highlighted:
            return Strip(Segment.apply_style(line, post_style=Style(reverse=True)))
        return line


class Dialog(ModalScreen[T | None]):
    """Esc answers None."""

    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 60%; }
    Dialog > .box {
        width: 80; max-width: 100%; height: auto; max-height: 100%;
        border: round $accent; background: $surface; padding: 0 1;
    }
    Dialog .title { color: $accent; text-style: bold; margin-bottom: 1; }
    Dialog .keys { color: $text-muted; margin-top: 1; }
    Dialog .prompt { text-style: bold; margin-top: 1; }
    Dialog OptionList, Dialog OptionList:focus {
        text-wrap: nowrap; text-overflow: ellipsis;
        background: $surface; background-tint: transparent;
        scrollbar-size-vertical: 1; scrollbar-background: $surface;
    }
    Dialog Input { background: $background; }
    Dialog.low > .box { border: none; }
    Dialog.low .title, Dialog.low .keys, Dialog.low .prompt, Dialog.low OptionList { margin: 0; }
    """
    VERTICAL_BREAKPOINTS = [(0, "low"), (10, "tall")]
    BINDINGS = [Binding("escape", "dismiss(None)", "Close")]

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Keys that were typed ahead may answer it again, once it has gone."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def action_move(self, step: int) -> None:
        options = self.query_one(OptionList)
        options.highlighted = max(
            0, min((options.highlighted or 0) + step, options.option_count - 1)
        )


class QuestionDialog(Dialog[str]):
    """A password, a one-time code, or whether to trust a host's key."""

    DEFAULT_CSS = """
    QuestionDialog > .box { overflow-y: auto; scrollbar-size-vertical: 1; }
    QuestionDialog.low .obvious { display: none; }
    """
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
                yield steady(LineInput(password=question.secret, compact=True))
                yield words("enter ok   esc cancel", "keys obvious")

    def on_mount(self) -> None:
        """Where not all fits, what is typed must show. Before a yes or no, the details must."""
        self.query_one(".box").anchor(not self._question.confirm)

    def action_confirm(self, agreed: bool) -> None:
        if self._question.confirm:
            self.dismiss("yes" if agreed else None)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class ColumnsDialog(Dialog[tuple[str, ...]]):
    """Answers the chosen names, or none for the usual columns."""

    DEFAULT_CSS = """
    ColumnsDialog SelectionList { height: 1fr; }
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
        box = Vertical(words("Columns", "title"), self._list, keys, classes="box")
        box.styles.height = len(self._names) + _LINES_AROUND_COLUMNS
        yield box

    def action_accept(self) -> None:
        # Keys pressed just before this one may still be on their way to the list.
        self.call_after_refresh(self._accept)

    def _accept(self) -> None:
        if self.is_active:
            self.dismiss(tuple(name for name in self._names if name in self._list.selected))


class _Ticks(SelectionList[str], Choices):
    """Textual tells a ticked box from an empty one by colour alone."""

    def render_line(self, y: int) -> Strip:
        line, index = super().render_line(y), self.scroll_offset.y + y
        if index >= self.option_count:
            return line
        ticked = self.get_option_at_index(index).value in self.selected
        rest = list(line)[3:]
        return Strip([Segment("[x]" if ticked else "[ ]", rest[0].style), *rest])


def _section(title: str, entries: Sequence[tuple[str, str]]) -> tuple[Static, Static]:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", width=max(12, *(len(key) for key, _ in entries)))
    for key, meaning in entries:
        table.add_row(Text(key), Text(meaning))
    table.add_row("")
    return words(title, "title"), Static(table)


def _middle(heights: Sequence[int]) -> int:
    """Where to split them so that the longer column is shortest."""
    return min(range(1, len(heights)), key=lambda at: max(sum(heights[:at]), sum(heights[at:])))


class HelpDialog(Dialog[None]):
    DEFAULT_CSS = """
    HelpDialog > .box { scrollbar-size-vertical: 1; scrollbar-background: $surface; }
    HelpDialog > .box.two { width: 148; }
    HelpDialog Horizontal, HelpDialog Vertical { height: auto; }
    HelpDialog .title { margin-bottom: 0; }
    """
    BINDINGS = [
        Binding("question_mark,q", "dismiss(None)"),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
        Binding("g", "scroll(-1000)"),
        Binding("G", "scroll(1000)"),
    ]

    def __init__(self, sections: Mapping[str, Sequence[tuple[str, str]]]) -> None:
        super().__init__()
        self._sections = sections

    def compose(self) -> ComposeResult:
        sections = [(title, entries) for title, entries in self._sections.items() if entries]
        columns = [sections]
        if self.app.size.width >= _HELP_IN_TWO_FROM_WIDTH and sections[1:]:
            middle = _middle([len(entries) + _AROUND_SECTION for _, entries in sections])
            columns = [sections[:middle], sections[middle:]]
        with VerticalScroll(classes="box two" if columns[1:] else "box") as box:
            box.border_subtitle = "j k scroll   esc close"
            with Horizontal():
                for column in columns:
                    yield Vertical(*(part for one in column for part in _section(*one)))

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)


def flags_for(source: Source) -> str:
    """What opens one of the welcome's choices without the question."""
    flags = {"--ssh": source.ssh, "--lml": source.lml, "--backend": source.backend}
    if source.ssh and source.ssh_config:
        flags["--ssh-config"] = str(source.ssh_config)
    given = [word for flag, value in flags.items() if value for word in (flag, value)]
    return visible(shlex.join(given or ["--demo"]))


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
                "Use this machine: run programs and sweeps on its own cores",
            )
            yield Choices(*choices, compact=True)
            yield words("enter choose   q quit", "keys")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index == 1:
            self.dismiss(replace(self._plain, demo=DemoSize()))
        elif event.option_index == 3:
            self.dismiss(replace(self._plain, backend=DIRECT))
        else:
            self._ask_where(over_ssh=event.option_index == 0)

    def _ask_where(self, over_ssh: bool) -> None:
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
