"""The base of our widgets: lines of styled text, of which only the changed ones are repainted.

Text gets here as segments, never as markup, and `fit` and `span` make controls visible.
"""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual.filter import ANSIToTruecolor
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from llview_tui.base.text import visible
from llview_tui.widgets.ascii import AsciiFilter
from llview_tui.widgets.look import Look, look_for

Line = Sequence[Segment]


def fit(text: str, width: int, right: bool = False) -> str:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    text = visible(text)
    spare = width - cell_len(text)
    if spare < 0:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * spare + text if right else text + " " * spare


def width_of(line: Iterable[Segment]) -> int:
    return sum(cell_len(segment.text) for segment in line)


def crop(line: Line, start: int, end: int | None = None) -> list[Segment]:
    return list(Strip(line).crop(start, end))


class _Strip(Strip):
    """A Strip that is not divided puts itself into its own cache. That cycle would keep every
    line ever drawn alive until a garbage collection, and we run those only while nobody types."""

    __slots__ = ()

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        inside = [cut for cut in cuts if cut <= self.cell_length]
        return [self] if inside == [self.cell_length] else super().divide(inside)


class Lines(Widget):
    ALLOW_SELECT = False
    #: The field of the palette that fills the rest of each line.
    BACKDROP = "background"

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        #: As of the last drawing.
        self.look = look_for(True, True)
        self._drawn: list[Line | None] = []
        self._strips: list[Strip] = []
        self._drawn_for: object = None

    def _current_look(self) -> Look:
        app = self.app
        ascii = any(isinstance(one, AsciiFilter) for one in app.get_line_filters())
        true_colour = app.console.color_system == "truecolor"
        return look_for(app.current_theme.dark, not app.no_color, ascii, true_colour)

    def draw(self, width: int, height: int) -> Sequence[Line]:
        """The lines from the top. They are cut or padded to the width."""
        raise NotImplementedError

    def span(self, text: str, tone: str = "", bold: bool = False) -> Segment:
        return Segment(visible(text), self.look.style(tone, self.BACKDROP, bold))

    def spread(self, left: Line, right: Line, width: int, fill: str = " ") -> Line:
        """One part at each end. The left one is cut first."""
        room = max(0, width - width_of(right))
        kept = crop(left, 0, room)
        return [*kept, self.span(fill * (room - width_of(kept)), "rule"), *right]

    def rule(self, title: Line, note: str, width: int) -> Line:
        left = [self.span("─ ", "rule"), *title, self.span(" ")]
        right = [self.span(f" {note} ", "dim"), self.span("─", "rule")] if note else []
        return self.spread(left, right if width_of(right) < width - 10 else [], width, "─")

    def redraw(self) -> None:
        if self._drawn_for is None:
            return
        if changed := self._draw_all():
            width = self.size.width
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, region: Region) -> list[Strip]:
        """We have no border or padding, so Textual's cache of decorated lines is left out."""
        if self._drawn_for != (self.size, self._current_look()):
            self._draw_all()
        return [one.crop(region.x, region.right) for one in self._strips[region.y : region.bottom]]

    def render_line(self, y: int) -> Strip:
        return self.render_lines(Region(0, y, self.size.width, 1))[0]

    def _draw_all(self) -> list[int]:
        """Returns the lines that have changed."""
        size = self.size
        look = self.look = self._current_look()
        if self._drawn_for != (size, look):
            self._drawn_for = (size, look)
            self._drawn = [None] * size.height
            self._strips = [Strip([])] * size.height
        lines = [*(self.draw(*size) if size.area else ()), *[()] * size.height][: size.height]
        changed = [y for y, line in enumerate(lines) if line != self._drawn[y]]
        # That filter only converts the terminal's 16 colours, which we never use.
        filters = [f for f in self.get_line_filters() if not isinstance(f, ANSIToTruecolor)]
        for y in changed:
            self._drawn[y] = lines[y]
            backdrop = look.style("", self.BACKDROP)
            segments = Segment.adjust_line_length(list(lines[y]), size.width, backdrop)
            for line_filter in filters:
                segments = line_filter.apply(segments, self.background_colors[1])
            self._strips[y] = _Strip(segments, size.width)
        return changed

    def centred(self, messages: Sequence[str], width: int, height: int) -> list[Line]:
        """An empty, loading or error state: the first message in bold, the others below it."""
        lines: list[Line] = []
        for index, message in enumerate(messages):
            for text in wrap(message, min(width - 2, 76)):
                indent = " " * ((width - cell_len(text)) // 2)
                lines.append([self.span(indent + text, "dim" if index else "", not index)])
        return [[] for _ in range((height - len(lines)) // 3)] + lines


def wrap(text: str, width: int, most: int = 20) -> list[str]:
    """At spaces where it can, and by cells, so that wide characters are counted right."""
    text, width, lines = visible(text), max(2, width), list[str]()
    while cell_len(text) > width and len(lines) < most - 1:
        head = text[:width]
        while cell_len(head) > width:
            head = head[:-1]
        space = head.rfind(" ") if text[len(head)] != " " else len(head)
        head = head[:space] if space > width // 2 else head
        lines.append(head)
        text = text[len(head) :].lstrip(" ")
    return [*lines, fit(text, width).rstrip()]
