"""A report for a program: an array of rows, or else of blocks."""

import io
from typing import Any

from llview_tui.accounting.reports.document import Block, Chart, Heading, Paragraph, Report, Table
from llview_tui.accounting.reports.formats.cells import bare
from llview_tui.base.output import write_json


def write(report: Report) -> bytes:
    out = io.StringIO()
    if plain := report.plain_rows:
        keys = [column.key for column in plain.columns]
        write_json((dict(zip(keys, map(bare, row), strict=True)) for row in plain.rows), out)
    else:
        title = {"type": "title", "text": report.title, "subtitle": report.subtitle}
        write_json([title, *map(_block, report.blocks)], out)
    return out.getvalue().encode()


def _block(block: Block) -> dict[str, Any]:
    match block:
        case Heading(text, level):
            return {"type": "heading", "text": text, "level": level}
        case Paragraph(text):
            return {"type": "paragraph", "text": text}
        case Chart(plot, table, caption):
            series = [{"name": name, "values": list(map(bare, of))} for name, of in plot.series]
            return {
                **{"type": "chart", "caption": caption, "shape": plot.shape, "unit": plot.unit},
                **{"labels": list(plot.labels), "series": series},
                "table": _table(table) if table else None,
            }
    return _table(block)


def _table(table: Table) -> dict[str, Any]:
    """Rows are arrays, since a template may give two columns one name."""
    return {
        "type": "table",
        "caption": table.caption,
        "columns": [{"key": one.key, "title": one.title} for one in table.columns],
        "rows": [list(map(bare, row)) for row in table.rows],
        "total": list(map(bare, table.total)) if table.total else None,
    }
