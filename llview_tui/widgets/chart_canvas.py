"""Paints a chart's marks: the area inside the axes."""

from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from llview_tui.base.text import visible
from llview_tui.lml.owners import Group, Shade
from llview_tui.widgets.chart_layout import EIGHTHS, Layout
from llview_tui.widgets.lines import Line, fit
from llview_tui.widgets.look import Emphasis, Look

_RISING = " ▁▂▃▄▅▆▇█"
#: One for each series. They differ in ASCII too, and the full block is kept for the cursor.
_TEXTURES = "▒░▓xo=*@"
_NOBODY = -1


class Cell(NamedTuple):
    """A glyph in the colour of one mark, on that of another. Both the same: a filled cell."""

    glyph: str
    front: int = _NOBODY
    back: int = _NOBODY


def texture(number: int) -> str:
    return _TEXTURES[number % len(_TEXTURES)]


def shorten(text: str, width: int) -> str:
    """Like `fit`, without the padding."""
    text = visible(text[: 4 * max(0, width) + 1])
    return text if cell_len(text) <= width else fit(text, width)


@lru_cache(256)
def _solid(ink: str, colour: str) -> Style:
    return Style(color=ink, bgcolor=colour)


class Canvas:
    def __init__(
        self,
        layout: Layout,
        look: Look,
        group_of: Callable[[str], Group],
        lit: frozenset[str],
        ruled: Collection[int],
    ) -> None:
        """`ruled` are the rows, from the top, that get a grid line."""
        self._layout, self._chart, self._look = layout, layout.chart, look
        self._group_of, self._lit, self._textured = group_of, lit, look.textured
        self._shades: dict[int, Shade] = {}
        self._cells = [
            [Cell("·" if self._textured else "┈") if row in ruled else Cell(" ")] * layout.columns
            for row in range(layout.rows)
        ]
        # What is lit is drawn last, or it might be lost in a bin or behind something.
        rectangles, bars = layout.rectangles, layout.bars
        self._fill([*layout.exposed(rectangles), *layout.exposed(self._only_lit(rectangles))])
        for index in (*layout.tallest(bars), *layout.tallest(self._only_lit(bars))):
            self._raise(index)
        self._labels = self._place_labels()
        self._lines = [self._line(row, None) for row in range(layout.rows)]

    def lines(self, cursor: int | None) -> list[Line]:
        lines = list(self._lines)
        for row in () if cursor is None else self.rows_of(cursor):
            lines[row] = self._line(row, cursor)
        return lines

    def rows_of(self, index: int) -> range:
        """Counted from the top."""
        low, high = sorted((self._layout.box(index) or (0, 0, 0, 0))[2:])
        return range(self._layout.rows + -high // EIGHTHS, self._layout.rows - low // EIGHTHS)

    def mark_at(self, column: int, row: int) -> int | None:
        if not (0 <= row < self._layout.rows and 0 <= column < self._layout.columns):
            return None
        _, front, back = self._cells[row][column]
        return next((index for index in (front, back) if index != _NOBODY), None)

    def shade(self, index: int) -> Shade:
        if index not in self._shades:
            oid = self._chart.marks[index].oid
            shade = self._group_of(oid).shade if oid else self._number(index)
            self._shades[index] = self._look.reduce(shade)
        return self._shades[index]

    def swatch(self, index: int) -> Segment:
        glyph = self._texture(index) if self._textured else "■"
        return Segment(glyph, self._look.style(self._look.colour_of(self.shade(index))))

    def _number(self, index: int) -> int:
        """That of the series; but if there is only one, its rectangles get one each."""
        if len(self._chart.series) == 1 and index in self._layout.rectangles:
            return self._chart.place_of[index]
        return self._chart.series_of[index]

    def _texture(self, index: int) -> str:
        number = self._number(index)
        return texture(number % 3 if len(self._chart.series) == 1 else number)

    def _only_lit(self, indices: Collection[int]) -> list[int]:
        marks = self._chart.marks
        return [index for index in indices if marks[index].oid in self._lit] if self._lit else []

    def _fill(self, rectangles: list[int]) -> None:
        layout = self._layout
        halves = [[_NOBODY] * layout.columns for _ in range(layout.rows * 2 + 1)]
        for index in rectangles:
            left, right, base, tip = layout.rectangles[index]
            for half in range(layout.rows * 2 - tip // 4, layout.rows * 2 - base // 4):
                halves[half][left:right] = [index] * (right - left)
        for row, cells in enumerate(self._cells if rectangles else ()):
            uppers, lowers, unders = halves[row * 2 : row * 2 + 3]
            for column, (upper, lower) in enumerate(zip(uppers, lowers, strict=True)):
                beside = uppers[column - 1] if column else _NOBODY
                if upper != lower:
                    cells[column] = self._split(upper, lower)
                elif upper != _NOBODY and self._textured:
                    cells[column] = Cell(self._edge(upper, column, row), upper, upper)
                elif upper != _NOBODY:
                    cells[column] = Cell(self._seam(upper, beside, unders[column]), upper, upper)

    def _alike(self, index: int, other: int) -> bool:
        return other not in (index, _NOBODY) and self.shade(index) == self.shade(other)

    def _split(self, upper: int, lower: int) -> Cell:
        if lower == _NOBODY:
            return Cell("▀", upper)
        return Cell("─", lower, lower) if self._alike(lower, upper) else Cell("▄", lower, upper)

    def _seam(self, index: int, beside: int, under: int) -> str:
        """A hairline parts neighbours of one colour."""
        return "▏" if self._alike(index, beside) else "▁" if self._alike(index, under) else " "

    def _edge(self, index: int, column: int, row: int) -> str:
        """Textures repeat, so a corner shows where each rectangle begins."""
        left, right, _, tip = self._layout.rectangles[index]
        if column != left or right - left < 3:
            return " "
        return "┌" if row == self._layout.rows - tip // EIGHTHS else "│"

    def _raise(self, index: int) -> None:
        left, right, base, tip = self._layout.bars[index]
        rows = self.rows_of(index)
        for row in rows:
            floor = (self._layout.rows - 1 - row) * EIGHTHS
            covered = tip - floor if tip > base else floor + EIGHTHS - tip
            for column in range(left, right):
                _, front, back = self._cells[row][column]
                behind = back if front == back else _NOBODY
                if covered >= (EIGHTHS if tip > base else 6):
                    self._cells[row][column] = Cell(" ", index, index)
                else:
                    glyph = _RISING[covered] if tip > base else "▀" if covered > 2 else "▔"
                    self._cells[row][column] = Cell(glyph, index, behind)
        # A bar that the axis cuts short says so.
        share = self._chart.y.share(self._chart.marks[index].y)
        if rows and not 0 <= share <= 1:
            glyph, row = ("▲", rows[0]) if tip > base else ("▼", rows[-1])
            self._cells[row][(left + right - 1) // 2] = Cell(glyph, index, index)

    def _runs(self, row: int) -> Iterator[tuple[int, int, Cell]]:
        start = 0
        for cell, run in groupby(self._cells[row]):
            length = len(list(run))
            yield start, length, cell
            start += length

    def _place_labels(self) -> set[tuple[int, int]]:
        """The row and column of each rectangle's widest run, as near its middle as can be."""
        best: dict[int, tuple[int, float, int, int]] = {}
        for row in range(self._layout.rows):
            for start, length, (glyph, index, back) in self._runs(row):
                if index == back and glyph in " ▁" and index in self._layout.rectangles:
                    rows = self.rows_of(index)
                    rank = (-length, abs(row - (rows[0] + rows[-1]) / 2), row, start)
                    best[index] = min(rank, best.get(index, rank))
        return {(row, start) for _, _, row, start in best.values()}

    def _emphasis(self, index: int, cursor: int | None) -> Emphasis:
        if index == cursor:
            return "marked"
        if not self._lit:
            return "plain"
        return "lit" if self._chart.marks[index].oid in self._lit else "dim"

    def _line(self, row: int, cursor: int | None) -> Line:
        line: list[Segment] = []
        for start, length, (glyph, front, back) in self._runs(row):
            if front == _NOBODY:
                line.append(self._blank(glyph, start, length))
            elif front != back:
                line.append(Segment(glyph * length, self._two_tone(front, back, cursor)))
            else:
                text = self._chart.marks[front].text if (row, start) in self._labels else ""
                line += self._filled(front, self._emphasis(front, cursor), glyph, length, text)
        return line

    def _blank(self, glyph: str, start: int, length: int) -> Segment:
        # Next to textures, a solid row of dots would pass for one more.
        pattern = f"  {glyph}" if self._textured else glyph
        text = (pattern * (start + length))[start : start + length]
        return Segment(text, self._look.style("rule"))

    def _colour(self, index: int, emphasis: Emphasis) -> str:
        """The cursor has the colour of text, which no mark has, and which shows in any theme."""
        if emphasis == "marked":
            return self._look.palette.text
        return self._look.colour_of(self.shade(index), emphasis)

    def _two_tone(self, front: int, back: int, cursor: int | None) -> Style:
        style = self._look.style(self._colour(front, self._emphasis(front, cursor)))
        if back == _NOBODY:
            return style
        return style + Style(bgcolor=self._colour(back, self._emphasis(back, cursor)))

    def _filled(self, index: int, emphasis: Emphasis, glyph: str, length: int, text: str) -> Line:
        look = self._look
        if self._textured:
            tone = self._colour(index, emphasis) if look.colour else "dim" * (emphasis == "dim")
            style = ink = look.style(tone, bold=emphasis in ("lit", "marked"))
            filling = {"marked": "█", "dim": "·"}.get(emphasis) or self._texture(index)
            glyph = filling if glyph == " " else glyph
        else:
            style = ink = _solid(look.palette.background, self._colour(index, emphasis))
            if text and emphasis != "marked":
                ink = look.tile(self.shade(index), emphasis) + Style(underline=glyph == "▁")
        label = text and shorten(text, length)
        # Fewer letters than this say nothing.
        if not label or (length < 5 and label != text):
            return [Segment(glyph * length, style)]
        if self._textured and cell_len(label) + 4 <= length:
            label = f" {label} "
        before, odd = divmod(length - cell_len(label), 2)
        return [
            Segment(glyph * before, style),
            Segment(label, ink),
            Segment(glyph * (before + odd), style),
        ]
