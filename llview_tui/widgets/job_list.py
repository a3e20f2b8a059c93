"""Jobs in a dialog, each with a remark. Ids and remarks are given whole, however long."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rich.cells import cell_len

from llview_tui.base.text import visible
from llview_tui.widgets.lines import Line, Lines, fit, wrap

#: What a dialog needs of the screen's height for its frame, title and keys.
_FRAME_LINES = 9
_SAMPLE = 200


class Listed(NamedTuple):
    #: With no mark, it is a heading.
    id: str
    mark: str = ""
    name: str = ""
    user: str = ""
    state: str = ""
    remark: str = ""
    tone: str = ""


class JobList(Lines):
    DEFAULT_CSS = "JobList { height: auto; }"
    BACKDROP = "surface"

    def __init__(self) -> None:
        super().__init__()
        self._rows: Sequence[Listed] = ()
        self._top = 0

    def show(self, rows: Sequence[Listed]) -> None:
        self._rows, self._top = rows, 0
        self.redraw()
        self.refresh(layout=True)

    def scroll_lines(self, rows: int) -> None:
        if rows < 0 or self._more(self.size.width, self.size.height):
            self._top = max(0, min(self._top + rows, len(self._rows) - 1))
            self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(3)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-3)

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        most = max(2, self.app.size.height - _FRAME_LINES)
        return sum(1 for _ in islice(self._lines(0, width), most))

    def draw(self, width: int, height: int) -> Sequence[Line]:
        lines = [line for _, line in islice(self._lines(self._top, width), height)]
        if more := self._more(width, height):
            lines[-1] = [self.span(f"  ↓ {more:,} more; j and k scroll", "accent")]
        return lines

    def _more(self, width: int, height: int) -> int:
        indexes = [index for index, _ in islice(self._lines(self._top, width), height + 1)]
        return len(self._rows) - indexes[height - 1] if len(indexes) > height else 0

    def _lines(self, top: int, width: int) -> Iterator[tuple[int, Line]]:
        sample = [row for row in self._rows[:_SAMPLE] if row.mark]
        ids, names, users, states = (
            min(most, max((cell_len(visible(getattr(row, name))) for row in sample), default=0))
            for name, most in (("id", 22), ("name", 22), ("user", 10), ("state", 20))
        )
        for index in range(top, len(self._rows)):
            row = self._rows[index]
            if not row.mark:
                yield from [(index, [])] * (index > top)
                yield index, [self.span(row.id, "dim", bold=True)]
                continue
            *heads, last = wrap(row.id, max(ids, width - 2), 5)
            heads += [last] if cell_len(last) > ids else []
            for number, head in enumerate(heads):
                mark = " " if number else row.mark
                yield index, [self.span(f"{mark} ", row.tone), self.span(head, row.tone, True)]
            quiet = "dim" if row.tone == "dim" else ""
            line = [
                self.span("  " if heads else f"{row.mark} ", row.tone),
                self.span(fit("" if cell_len(last) > ids else last, ids), row.tone, not quiet),
                self.span(f"  {fit(row.name, names)}  {fit(row.user, users)}  ", quiet),
                self.span(fit(row.state, states), quiet),
            ]
            if cell_len(row.remark) <= width - (ids + names + users + states + 10):
                yield index, [*line, self.span(f"  {row.remark}", row.tone)]
                continue
            yield index, line
            for text in wrap(row.remark, width - 4, 5) if row.remark else ():
                yield index, [self.span(f"    {text}", row.tone)]
