"""The top line of a screen that stands by itself."""

from collections.abc import Sequence

from rich.segment import Segment

from llview_tui.widgets.choice_list import Words
from llview_tui.widgets.lines import Line, Lines, width_of


class TitleBand(Lines):
    DEFAULT_CSS = "TitleBand { height: 1; }"
    BACKDROP = "band"

    def __init__(self, kind: str) -> None:
        super().__init__()
        self._kind = kind
        self._shown: tuple[Words, Sequence[str], str, bool] = ((), ("",), "dim", False)

    def show(self, title: Words, states: Sequence[str], tone: str, loud: bool = False) -> None:
        """Of the states, the first that fits is shown. A `loud` one cannot be overlooked."""
        self._shown = (title, states, tone, loud)
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        title, states, tone, loud = self._shown
        left = [self.span(f" {self._kind} ", "accent", True), *(self.span(*one) for one in title)]
        room = width - width_of(left) - 3
        state = self.span(f" {next((s for s in states if len(s) <= room), states[-1])} ", tone)
        if loud:
            look = self.look
            style = look.style("background", tone if look.colour else "cursor", bold=True)
            state = Segment(state.text, style)
        return [self.spread(left, [self.span(" "), state], width)]
