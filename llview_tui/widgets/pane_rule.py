"""A rule that names the panes which take turns below it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment
from textual import events
from textual.message import Message

from llview_tui.widgets.lines import Line, Lines, width_of


class PaneRule(Lines):
    DEFAULT_CSS = "PaneRule { height: 1; }"

    @dataclass
    class Chosen(Message):
        title: str

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._shown: tuple[Sequence[str], Sequence[str], bool] = ((), (), False)
        self._ends: list[int] = []

    def show(self, titles: Sequence[str], notes: Sequence[str], active: bool) -> None:
        """Of the notes, the first that fits is shown."""
        if (titles, notes, active) != self._shown:
            self._shown = (titles, notes, active)
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        titles, notes, active = self._shown
        line, self._ends = list[Segment](), []
        for title in titles:
            own = title == self._title
            line += [self.span(" ─ ", "rule")] if line else []
            tone = "dim" if not own else "accent" if active else ""
            line.append(
                self.span(
                    f"[{title}]" if own and active and not self.look.colour else title, tone, own
                )
            )
            self._ends.append(width_of(line) + 3)
        room = width - width_of(line) - 7
        return [self.rule(line, next((note for note in notes if len(note) <= room), ""), width)]

    def on_click(self, event: events.Click) -> None:
        index = sum(event.x > end for end in self._ends)
        if index < len(self._ends):
            self.post_message(self.Chosen(self._shown[0][index]))
