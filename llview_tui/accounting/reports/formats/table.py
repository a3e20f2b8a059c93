"""A report as aligned text, for people."""

import io
import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from llview_tui.accounting.reports.document import (
    Block,
    Chart,
    Column,
    Heading,
    Paragraph,
    Report,
    Table,
)
from llview_tui.accounting.reports.formats import Terminal, cells
from llview_tui.accounting.reports.formats.marks import PALETTE
from llview_tui.base import output
from llview_tui.base.plot import Plot, Shape

_GAP, _NARROWEST = 2, 12
_MOST_ACROSS = 6
_BOLD, _DIM = "1", "2"
_CHART_WIDTH, _CHART_HEIGHT = 120, 18


def write(report: Report, terminal: Terminal | None) -> bytes:
    page = _Page(terminal)
    parts = [page.prose(report.title, _BOLD) + page.prose(report.subtitle, _DIM)]
    parts += map(page.block, report.blocks)
    return "\n".join("\n".join(part) + "\n" for part in parts if part).encode()


def _downwards(plot: Plot) -> Table:
    """A row for each period, where a column for each would fit no mail or pager."""
    show = plot.show or "{:,.2f}".format
    columns = [Column("", "From"), *(Column("", one.name, show, True) for one in plot.series)]
    rows = zip(plot.labels, *(one.values for one in plot.series), strict=True)
    return Table(columns, list(rows), caption=plot.unit)


class _Page:
    def __init__(self, terminal: Terminal | None) -> None:
        self._terminal = terminal
        self._width = max(20, terminal.width) if terminal else None
        self._plain = bool(terminal and terminal.plain)
        self._colour = bool(terminal and terminal.colour)
        self._rule = "─" if terminal and not terminal.plain else "-"

    def _spelled(self, text: str) -> str:
        return text.encode("ascii", "backslashreplace").decode() if self._plain else text

    def _styled(self, line: str, style: str) -> str:
        return f"\x1b[{style}m{line}\x1b[0m" if self._colour and style and line else line

    def prose(self, text: str, style: str = "") -> list[str]:
        lines = list(map(self._spelled, cells.lines_of(text))) if text else []
        if self._width and not cells.is_laid_out(text):
            lines = [part for line in lines for part in textwrap.wrap(line, self._width) or [""]]
        return [self._styled(line, style) for line in lines]

    def block(self, block: Block) -> list[str]:
        match block:
            case Heading(text, level):
                length = max(map(cell_len, self.prose(text)), default=0)
                return self.prose(text, _BOLD) + [self._rule * length] * (level == 1 and length > 0)
            case Paragraph(text):
                return self.prose(text)
            case Chart(plot, _, caption) if self._width:
                return self.prose(caption, _BOLD) + self._chart(plot, self._width)
            case Chart(plot, Table(columns), caption) if len(columns) > _MOST_ACROSS:
                return self.prose(caption) + self.block(_downwards(plot))
            case Chart(_, table, caption):
                return self.prose(caption) + self.block(table) if table else []
        return self.prose(block.caption, _BOLD) + self._table(block)

    def _chart(self, plot: Plot, width: int) -> list[str]:
        from rich.console import Console

        from llview_tui.base.plot_text import draw

        height = _CHART_HEIGHT
        if plot.shape in (Shape.BARS, Shape.PIE):
            height = min(len(plot.labels), 60) + 4 + len(plot.series) // 3
        width, colours = min(width, _CHART_WIDTH), PALETTE if self._colour else None
        out = io.StringIO()
        # Every terminal that has colours at all has these 256.
        console = Console(
            file=out,
            force_terminal=True,
            no_color=False,
            color_system="256" if self._colour else None,
        )
        for line in draw(plot, width, height, colours=colours, plain=self._plain):
            line.rstrip()
            console.print(line, soft_wrap=True)
        return self._spelled(out.getvalue()).strip("\n").split("\n")

    def _table(self, table: Table) -> list[str]:
        if not table.columns:
            return []
        rows = [*table.rows, *([table.total] if table.total else [])]
        grid = [[cells.legible(one.title) for one in table.columns]]
        grid += (cells.shown_row(table, row) for row in rows)
        if self._plain:
            grid = [list(map(self._spelled, row)) for row in grid]
        lines: list[str] = []
        for band in self._bands(table, grid):
            lines += ["", *self._band(table, grid, band)]
        return lines[1:] + self.prose("" if rows else cells.NO_ROWS, _DIM)

    def _bands(self, table: Table, grid: Sequence[Sequence[str]]) -> list[dict[int, int]]:
        """For each part of the table, the widths of its columns. No figure is ever cut."""
        widths, least = [], []
        for column, texts in zip(table.columns, zip(*grid, strict=True), strict=True):
            width = min(output.WIDEST, max(map(cell_len, texts)))
            if column.numeric:
                width = max([width, *map(cell_len, texts[1:])])
            widths.append(width + _GAP)
            # A short text, such as a date, is of no use in part.
            least.append(_GAP + (width if column.numeric or width <= 16 else _NARROWEST))
        if not self._width:
            return [{n: width - _GAP for n, width in enumerate(widths)}]
        room, found = self._width + _GAP, []
        roomy = [min(one, max(low, room // 3)) for one, low in zip(widths, least, strict=True)]
        for band in cells.bands(least if sum(least) <= room else roomy, room):
            fitted = cells.narrowed([widths[n] for n in band], [least[n] for n in band], room)
            found.append({n: int(width) - _GAP for n, width in zip(band, fitted, strict=True)})
        return found

    def _band(
        self, table: Table, grid: Sequence[Sequence[str]], widths: dict[int, int]
    ) -> Iterator[str]:
        def line(row: Sequence[str]) -> str:
            parts = []
            for index, width in widths.items():
                text = output.cut(row[index], width)
                padding = " " * (width - cell_len(text))
                parts.append(padding + text if table.columns[index].numeric else text + padding)
            return (" " * _GAP).join(parts).rstrip()

        yield self._styled(line(grid[0]), _BOLD)
        yield from map(line, grid[1 : 1 + len(table.rows)])
        if table.total:
            yield self._styled((" " * _GAP).join(self._rule * n for n in widths.values()), _DIM)
            yield self._styled(line(grid[-1]), _BOLD)
