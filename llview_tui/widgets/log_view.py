"""Lines of a log. It has only an excerpt, so its place is an offset in the file."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from typing import Literal

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from textual import events

from llview_tui.model.output import PLAIN, Excerpt, LogLine, line_at
from llview_tui.widgets.lines import Line, Lines, crop
from llview_tui.widgets.log_colours import match_style, style_of

#: A line's index, and a row of that line.
_Place = tuple[int, int]

#: So many lines are wanted beyond the screen, once the user scrolls.
_SPARE_LINES = 200
_WHEEL_ROWS = 3


@lru_cache(256)
def _cuts(text: str, width: int) -> Sequence[int]:
    """Where its rows start, and its end."""
    if text.isascii():
        return [*range(0, len(text) or 1, width), len(text)]
    return [0, *accumulate(map(len, chop_cells(text, width) or [text]))]


class LogView(Lines):
    DEFAULT_CSS = "LogView { height: 1fr; }"

    def __init__(self, on_move: Callable[[], object] = tuple) -> None:
        super().__init__()
        self.excerpt = Excerpt()
        #: Whether it keeps the last line in view.
        self.following = True
        self.wrapping = True
        #: The offset of the line that a search has found.
        self.found: int | None = None
        self.on_move = on_move
        self._pattern: re.Pattern[str] | None = None
        self._messages: Sequence[str] = ()
        #: The top line's offset, how many later lines have the same one, and its row.
        self._anchor = (0, 0, 0)
        self._left = 0

    def show(self, excerpt: Excerpt, messages: Sequence[str] = ()) -> None:
        """The messages are for when there are no lines."""
        if excerpt.rewrites != self.excerpt.rewrites or not excerpt.size:
            self.following, self.found = True, None
        self.excerpt, self._messages = excerpt, messages
        self.redraw()

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        self._pattern, self.found = pattern, None
        self.redraw()

    @property
    def top_offset(self) -> int:
        return self.excerpt.lines[self._top()[0]].offset if self.excerpt.lines else 0

    @property
    def bottom_offset(self) -> int:
        """Just after the last line that shows."""
        shown = self._shown()
        return self.offset_after(self.excerpt.lines[shown[-1][0]].offset) if shown else 0

    def offset_after(self, offset: int) -> int:
        later = self.excerpt.lines[line_at(self.excerpt.lines, offset) + 1 :]
        return later[0].offset if later else self.excerpt.end

    def wants(self) -> Literal["earlier", "later", None]:
        """What it needs to fill the screen, or to scroll without a wait."""
        excerpt = self.excerpt
        if self.following:
            return "earlier" if excerpt.start and self._top() == (0, 0) else None
        if excerpt.end < excerpt.size and self.near_end:
            return "later"
        return "earlier" if excerpt.start and self._top()[0] < _SPARE_LINES else None

    @property
    def near_end(self) -> bool:
        return len(self.excerpt.lines) - self._top()[0] < _SPARE_LINES + self._height

    def scroll_rows(self, rows: int) -> None:
        if not self.excerpt.lines:
            return
        keeps_up = rows > 0 or self.following
        self._set_top(min(self._moved(self._top(), rows), self._last_top()))
        at_end = self._top() == self._last_top() and self.excerpt.end >= self.excerpt.size
        self.following = at_end and keeps_up
        self._moved_on()

    def scroll_columns(self, columns: int) -> None:
        lines = self.excerpt.lines
        widest = max((cell_len(lines[at].text) for at, _ in self._shown()), default=0)
        self._left = max(0, min(self._left + columns, widest - self._width))
        self.redraw()

    def set_wrapping(self, wrapping: bool) -> None:
        self.wrapping, self._left = wrapping, 0
        self._moved_on()

    def to_start(self) -> None:
        self.following, self._left = False, 0
        self._set_top((0, 0))
        self._moved_on()

    def to_end(self) -> None:
        self.following = True
        self._moved_on()

    def to_match(self, offset: int) -> None:
        lines = self.excerpt.lines
        at = line_at(lines, offset)
        match = self._pattern and self._pattern.search(lines[at].text)
        start, end = match.span() if match else (0, 0)
        place = (at, sum(cut <= start for cut in self._cuts_of(at)[1:-1]))
        top = self._top() if place in self._shown() else self._moved(place, -self._height // 3)
        self._set_top(top)
        self.following, self.found = False, offset
        if not self.wrapping:
            fits = cell_len(lines[at].text[:end]) < self._width
            self._left = 0 if fits else max(0, cell_len(lines[at].text[:start]) - self._width // 3)
        self._moved_on()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.scroll_rows(_WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.scroll_rows(-_WHEEL_ROWS)

    def on_resize(self) -> None:
        self.on_move()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if not self.excerpt.lines:
            return self.centred(self._messages, width, height)
        return [self._row(at, row) for at, row in self._shown()]

    def _row(self, at: int, row: int) -> Line:
        line = self.excerpt.lines[at]
        segments = list(self._segments(line, *self._cuts_of(at)[row : row + 2]))
        if self.wrapping:
            return [self.span(" "), *segments]
        right = self._left + self._width
        return [
            self.span("…" if self._left and line.text else " ", "dim"),
            *crop(segments, self._left, right),
            self.span("…" * (cell_len(line.text) > right), "dim"),
        ]

    def _segments(self, line: LogLine, start: int, end: int) -> Iterator[Segment]:
        found = self._pattern.finditer(line.text) if self._pattern else ()
        matches = [one.span() for one in found if one.end() > start and one.start() < end]
        runs = line.pens or ((len(line.text), PLAIN),)
        edges = {start, end, *(at for at, _ in runs), *(at for span in matches for at in span)}
        run = match = 0
        for left, right in pairwise(sorted(at for at in edges if start <= at <= end)):
            while runs[run][0] <= left:
                run += 1
            while match < len(matches) and matches[match][1] <= left:
                match += 1
            style = style_of(runs[run][1], self.look)
            if match < len(matches) and matches[match][0] <= left:
                current = self.found is not None and self._holds(line, self.found)
                style = match_style(self.look, current)
            yield Segment(line.text[left:right], style)

    def _holds(self, line: LogLine, offset: int) -> bool:
        return self.excerpt.lines[line_at(self.excerpt.lines, offset)] is line

    @property
    def _width(self) -> int:
        return max(2, self.size.width - (1 if self.wrapping else 2))

    @property
    def _height(self) -> int:
        return max(1, self.size.height)

    def _cuts_of(self, at: int) -> Sequence[int]:
        text = self.excerpt.lines[at].text
        return _cuts(text, self._width) if self.wrapping else (0, len(text))

    def _last_row(self, at: int) -> int:
        return len(self._cuts_of(at)) - 2

    def _moved(self, place: _Place, rows: int) -> _Place:
        at, row = place[0], place[1] + rows
        while row < 0 < at:
            at -= 1
            row += self._last_row(at) + 1
        while row > self._last_row(at) and at < len(self.excerpt.lines) - 1:
            row -= self._last_row(at) + 1
            at += 1
        return at, max(0, min(row, self._last_row(at)))

    def _last_top(self) -> _Place:
        last = len(self.excerpt.lines) - 1
        return self._moved((last, self._last_row(last)), 1 - self._height)

    def _top(self) -> _Place:
        if not self.excerpt.lines:
            return 0, 0
        if self.following:
            return self._last_top()
        offset, twins, row = self._anchor
        at = max(0, line_at(self.excerpt.lines, offset) - twins)
        return min((at, min(row, self._last_row(at))), self._last_top())

    def _set_top(self, place: _Place) -> None:
        lines, (at, row) = self.excerpt.lines, place
        offset = lines[at].offset if lines else 0
        self._anchor, self.following = (offset, line_at(lines, offset) - at, row), False

    def _shown(self) -> list[_Place]:
        top, first_row = self._top()
        places = (
            (at, row)
            for at in range(top, len(self.excerpt.lines))
            for row in range(first_row if at == top else 0, self._last_row(at) + 1)
        )
        return list(islice(places, self._height))

    def _moved_on(self) -> None:
        self.redraw()
        self.on_move()
