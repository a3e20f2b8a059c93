"""Where in a recording the view is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.message import Message

from llview_tui.widgets.lines import Line, Lines, width_of


class Moment(NamedTuple):
    time: str
    position: int
    total: int
    #: Such as "playing 2/s".
    state: str
    playing: bool


class Timeline(Lines):
    DEFAULT_CSS = "Timeline { height: 1; }"
    BACKDROP = "band"

    @dataclass
    class Clicked(Message):
        fraction: float

    def __init__(self) -> None:
        super().__init__()
        self._moment: Moment | None = None
        self._track = range(0)

    def show(self, moment: Moment) -> None:
        if moment != self._moment:
            self._moment = moment
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if self._moment is None:
            return []
        time, position, total, state, playing = self._moment
        count = f"{position + 1:,}".rjust(len(f"{total:,}")) + f"/{total:,}"
        left = [
            self.span(f" {'▸' if playing else '‖'} ", "accent"),
            self.span(f"{time} ", bold=True),
        ]
        right = [self.span(f" {count}"), self.span(f" {state:14}", "dim")]
        keys = [self.span("[ ]", "accent", True), self.span(" step ", "dim")]
        keys += [
            self.span("p", "accent", True),
            self.span(" stop " if playing else " play ", "dim"),
        ]
        right += keys if width >= 76 else []
        length = max(0, width - width_of([*left, *right]))
        self._track = range(width_of(left), width_of(left) + length)
        done = round((length - 1) * position / (total - 1)) if total > 1 else length - 1
        track = [
            self.span("━" * done + "●", "accent"),
            self.span("─" * (length - done - 1), "rule"),
        ]
        return [[*left, *(track if length else ()), *right]]

    def on_click(self, event: events.Click) -> None:
        if event.x in self._track and len(self._track) > 1:
            self.post_message(self.Clicked((event.x - self._track.start) / (len(self._track) - 1)))
