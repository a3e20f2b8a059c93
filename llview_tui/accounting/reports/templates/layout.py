"""An expanded template as the blocks of a report."""

import textwrap
from collections.abc import Iterator

from llview_tui.accounting.reports.document import Block, Heading, Paragraph
from llview_tui.accounting.reports.templates import charts, tables
from llview_tui.accounting.reports.templates.expansion import RECORD_END
from llview_tui.accounting.reports.templates.part import Part, written
from llview_tui.accounting.reports.templates.values import Given

_DEEPEST_HEADING = 4


def blocks_of(part: Part, level: int = 1) -> Iterator[Block]:
    """Of an element that holds others. Loose text between those makes paragraphs."""
    loose: list[str | Given] = []
    for piece in [*part.pieces, RECORD_END]:
        if not isinstance(piece, Part) and piece is not RECORD_END:
            loose.append(piece)
            continue
        yield from _paragraph(" ".join(written(loose).split()))
        loose = []
        if isinstance(piece, Part) and (piece.name, part.name) != ("Title", "Report"):
            with piece.node.blamed():
                part.run.spend("expanded elements")
                yield from _blocks(piece, level)
            level += piece.name == "Title"


def _paragraph(text: str) -> list[Block]:
    return [Paragraph(text)] if text else []


def _blocks(part: Part, level: int) -> list[Block]:
    match part.name:
        case "Title" | "Heading":
            return [Heading(part.prose(), min(level, _DEEPEST_HEADING))]
        case "Text":
            return _paragraph(part.prose())
        case "PreFormatted":
            return _paragraph(textwrap.dedent(written(part.inline())).strip("\n").rstrip())
        case "Section" | "SubSection" | "Div":
            return list(blocks_of(part, max(level, 2) if part.name == "SubSection" else level))
        case "TimeChart" | "PieTimeChart" | "BarTimeChart":
            return charts.blocks_of(part)
    table = tables.written_table(part) if part.name == "table" else tables.sheet_of(part).finished()
    return [table] if table.columns else []
