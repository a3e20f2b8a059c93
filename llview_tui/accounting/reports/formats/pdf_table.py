"""A table in a PDF. To fit, it wraps its texts, then shrinks, and last is split into parts."""

from collections.abc import Sequence

from llview_tui.accounting.reports.document import Table
from llview_tui.accounting.reports.formats import cells
from llview_tui.accounting.reports.formats.fonts import Face, Fonts
from llview_tui.accounting.reports.formats.paper import FAINT, INK, Paper

#: Of the type, in points. All other lengths here are multiples of the size in use.
_SIZE, _SMALLEST = 8.5, 6.5
_PADDING, _LEADING, _ROW_GAP = 0.6, 1.25, 0.55
_NARROWEST, _WIDEST_FIGURE = 11, 24
#: So that a row always fits on a page, below the headings.
_MOST_LINES = 18

Lines = list[list[str]]


class Grid:
    def __init__(self, table: Table, fonts: Fonts) -> None:
        self._table, self._fonts, self._size = table, fonts, _SIZE
        self._titles = [cells.legible(one.title) for one in table.columns]
        self._rows = [cells.shown_row(table, row) for row in table.rows]
        self._total = cells.shown_row(table, table.total) if table.total else []
        extents = list(map(self._extent, range(len(table.columns))))
        self._widths, self._least = [one[0] for one in extents], [one[1] for one in extents]

    def _extent(self, index: int) -> tuple[float, float]:
        """The width that a column would like, and the least that it can do with."""
        width, title = self._fonts.width, self._titles[index]
        body = max((width(text, 1) for text in {row[index] for row in self._rows}), default=0)
        body = max(body, width(self._total[index], 1, "bold") if self._total else 0)
        word = max((width(one, 1, "bold") for one in title.split()), default=1)
        most = _WIDEST_FIGURE if self._table.columns[index].numeric else _NARROWEST
        least = max(min(body, most), min(word, _NARROWEST))
        return max(body, least, width(title, 1, "bold")) + 2 * _PADDING, least + 2 * _PADDING

    def fits(self, room: float) -> bool:
        return sum(self._least) * (_SMALLEST + 1) <= room

    def draw(self, paper: Paper) -> None:
        if not self._titles:
            return
        size = paper.width / sum(self._least) - 0.01
        self._size = size = min(_SIZE, size) if size >= _SMALLEST else _SMALLEST + 1
        widths, least = ([size * one for one in of] for of in (self._widths, self._least))
        for band in cells.bands(least, paper.width):
            fitted = cells.narrowed(
                [widths[n] for n in band], [least[n] for n in band], paper.width
            )
            # Columns that lie far apart are hard to read across.
            spare = min((paper.width - sum(fitted)) / len(band), 70)
            self._band(paper, {n: one + spare for n, one in zip(band, fitted, strict=True)})
            paper.y += 12

    def _band(self, paper: Paper, widths: dict[int, float]) -> None:
        titles, across = self._wrapped(self._titles, widths, "bold"), sum(widths.values())

        def head() -> None:
            self._row(paper, titles, widths, "bold", FAINT)
            paper.rule((0, paper.y), (across, paper.y), FAINT)

        first = self._height(self._wrapped(self._rows[0], widths, "regular")) if self._rows else 0
        paper.need(self._height(titles) + first + 2 * self._size)
        head()
        for number, row in enumerate(self._rows):
            lines = self._wrapped(row, widths, "regular")
            # The totals do not go onto a page alone.
            last = bool(self._total) and number == len(self._rows) - 1
            if paper.need(self._height(lines) + 2 * self._size * last):
                head()
            if number % 2:
                paper.shade(across, self._height(lines))
            self._row(paper, lines, widths, "regular", INK)
        if self._total:
            lines = self._wrapped(self._total, widths, "bold")
            if paper.need(self._height(lines)):
                head()
            paper.rule((0, paper.y), (across, paper.y), FAINT)
            self._row(paper, lines, widths, "bold", INK)

    def _wrapped(self, row: Sequence[str], widths: dict[int, float], face: Face) -> Lines:
        found = []
        for index, width in widths.items():
            room = width - 2 * _PADDING * self._size
            lines = self._fonts.wrapped(row[index], room, self._size, face)
            found.append(lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"])
        return found

    def _height(self, lines: Lines) -> float:
        return self._size * (max(map(len, lines)) * _LEADING + _ROW_GAP)

    def _row(
        self, paper: Paper, lines: Lines, widths: dict[int, float], face: Face, colour: str
    ) -> None:
        left, size = 0.0, self._size
        for (index, width), cell in zip(widths.items(), lines, strict=True):
            right = self._table.columns[index].numeric
            x = left + width - _PADDING * size if right else left + _PADDING * size
            for number, line in enumerate(cell):
                y = paper.y + size * (_ROW_GAP / 2 + (number + 0.5) * _LEADING)
                paper.text((x, y), line, size, face, colour, "end" if right else "start")
            left += width
        paper.y += self._height(lines)
