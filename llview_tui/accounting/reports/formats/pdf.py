"""A report as a PDF, with its charts as vectors."""

import threading
from collections.abc import Sequence

from llview_tui.accounting.reports.document import Chart, Heading, Paragraph, Report, Table
from llview_tui.accounting.reports.formats import cells, layout, marks
from llview_tui.accounting.reports.formats.fonts import Face, Fonts
from llview_tui.accounting.reports.formats.marks import PALETTE, TEXT_SIZE, Figure, Mark, Point
from llview_tui.accounting.reports.formats.paper import (
    ACCENT,
    FAINT,
    INK,
    MARGIN,
    RULE,
    SIDEWAYS,
    UPRIGHT,
    Paper,
)
from llview_tui.accounting.reports.formats.pdf_table import Grid

_LEADING = 1.4
_HEADING_SIZES = {1: 13, 2: 11}
_LACKING = (
    "Characters that no font here could show are given by their numbers, as in [U+{:04X}]. "
    "The other formats of this report have them in full."
)
#: reportlab's fonts keep state, and the server writes reports in several threads.
_ONE_AT_A_TIME = threading.Lock()


def write(report: Report) -> bytes:
    with _ONE_AT_A_TIME:
        return _document(report, Fonts())


def _document(report: Report, fonts: Fonts) -> bytes:
    grids = {n: Grid(one, fonts) for n, one in enumerate(report.blocks) if isinstance(one, Table)}
    upright = all(grid.fits(UPRIGHT[0] - 2 * MARGIN) for grid in grids.values())
    paper = Paper(UPRIGHT if upright else SIDEWAYS, cells.legible(report.title), fonts)
    _top(paper, report)
    # They wait for the next block, so as to be on its page.
    headings: list[Heading] = []
    for number, block in enumerate(report.blocks):
        match block:
            case Heading():
                headings.append(block)
                continue
            case Paragraph(text):
                _introduce(paper, headings, "", 30)
                _prose(paper, text, 9, "fixed" if cells.is_laid_out(text) else "regular")
                paper.y += 6
            case Chart():
                _chart(paper, block, headings)
            case Table():
                _introduce(paper, headings, block.caption, 70)
                grids[number].draw(paper)
                _prose(paper, "" if block.rows else cells.NO_ROWS, 9, colour=FAINT)
        headings = []
    _introduce(paper, headings, "", 0)
    if fonts.lacking:
        _prose(paper, _LACKING.format(ord(min(fonts.lacking))), 7.5, colour=FAINT)
    return paper.finished()


def _top(paper: Paper, report: Report) -> None:
    if report.title or report.subtitle:
        _prose(paper, report.title, 18, "bold")
        _prose(paper, report.subtitle, 9, colour=FAINT)
        paper.rule((0, paper.y + 6), (paper.width, paper.y + 6), ACCENT, 1.5)
        paper.y += 20


def _prose(paper: Paper, text: str, size: float, face: Face = "regular", colour: str = INK) -> None:
    for whole in cells.lines_of(text) if text else ():
        for line in paper.fonts.wrapped(whole, paper.width, size, face):
            paper.need(size * _LEADING)
            paper.text((0, paper.y + size * _LEADING / 2), line, size, face, colour)
            paper.y += size * _LEADING


def _introduce(paper: Paper, headings: Sequence[Heading], caption: str, height: float) -> None:
    """`height` is that of what must follow on the same page."""
    paper.need(30 * len(headings) + 18 * bool(caption) + height)
    for heading in headings:
        paper.y += 6
        _prose(paper, heading.text, _HEADING_SIZES.get(heading.level, 10), "bold")
        paper.y += 4
    _prose(paper, caption, 9.5, "bold")
    paper.y += 4 * bool(caption)


def _chart(paper: Paper, chart: Chart, headings: Sequence[Heading]) -> None:
    figures = layout.figures(chart.plot, lambda text: paper.fonts.width(text, TEXT_SIZE))
    tallest = max(figure.height for figure in figures)
    zoom = min(paper.width / marks.WIDTH, (paper.depth - 110) / tallest, 0.8)
    _introduce(paper, headings, chart.caption, figures[0].height * zoom)
    for figure in figures:
        _figure(paper, figure, zoom)
    paper.y += 12


def _figure(paper: Paper, figure: Figure, zoom: float) -> None:
    paper.need(figure.height * zoom)
    for mark in figure.marks:
        _mark(paper, mark, zoom)
    paper.y += figure.height * zoom


def _mark(paper: Paper, mark: Mark, zoom: float) -> None:
    def placed(point: Point) -> Point:
        return point[0] * zoom, paper.y + point[1] * zoom

    canvas = paper.canvas
    if isinstance(mark, marks.Label):
        colour = FAINT if mark.faint else INK
        paper.text(placed(mark.place), mark.text, TEXT_SIZE * zoom, "regular", colour, mark.anchor)
    elif isinstance(mark, marks.Rule):
        paper.rule(placed(mark.start), placed(mark.end), FAINT if mark.strong else RULE)
    elif isinstance(mark, marks.Dot):
        canvas.setFillColor(PALETTE[mark.series % len(PALETTE)])
        canvas.circle(*paper.at(*placed(mark.centre)), 3 * zoom, stroke=0, fill=1)
    else:
        colour, filled = PALETTE[mark.series % len(PALETTE)], isinstance(mark, marks.Area)
        path = canvas.beginPath()
        for number, point in enumerate(mark.points):
            (path.lineTo if number else path.moveTo)(*paper.at(*placed(point)))
        (canvas.setFillColor if filled else canvas.setStrokeColor)(colour)
        canvas.setLineWidth(1.8 * zoom)
        canvas.setLineJoin(1)
        canvas.drawPath(path, stroke=not filled, fill=filled)
