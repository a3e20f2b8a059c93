"""A report in a small XML vocabulary of our own."""

from collections.abc import Iterator, Sequence
from html import escape

from llview_tui.accounting.reports.document import (
    Block,
    Chart,
    Column,
    Heading,
    Paragraph,
    Report,
    Table,
    Value,
)
from llview_tui.accounting.reports.formats.cells import bare, legible, lines_of


def write(report: Report) -> bytes:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>']
    lines += [_tag("report", title=report.title, subtitle=report.subtitle)]
    lines += (f"  {line}" for block in report.blocks for line in _block(block))
    return "\n".join([*lines, "</report>\n"]).encode()


def _tag(name: str, /, **attributes: str) -> str:
    given = (f' {key}="{escape(legible(text))}"' for key, text in attributes.items() if text)
    return f"<{name}{''.join(given)}>"


def _element(name: str, value: Value, /, **attributes: str) -> str:
    if bare(value) is None:
        return _tag(name, **attributes, missing="true")[:-1] + "/>"
    lines = lines_of(str(value)) if name == "paragraph" else [legible(str(value))]
    text = escape("\n".join(lines), quote=False)
    return f"{_tag(name, **attributes)}{text}</{name}>"


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, level):
            yield _element("heading", text, level=str(level))
        case Paragraph(text):
            yield _element("paragraph", text)
        case Table():
            yield from _table(block)
        case Chart(plot, table, caption):
            yield _tag("chart", caption=caption, shape=plot.shape, unit=plot.unit)
            for name, values in plot.series:
                pairs = zip(plot.labels, values, strict=False)
                points = "".join(_element("point", value, label=label) for label, value in pairs)
                yield f"  {_tag('series', name=name)}{points}</series>"
            if table:
                yield from (f"  {line}" for line in _table(table))
            yield "</chart>"


def _title(column: Column) -> str:
    """People are shown hours, but the cells here hold seconds."""
    in_seconds = column.key.endswith("_seconds")
    return column.title.replace("hours", "seconds") if in_seconds else column.title


def _table(table: Table) -> Iterator[str]:
    def line(name: str, row: Sequence[Value]) -> str:
        pairs = zip(table.columns, row, strict=True)
        return f"  <{name}>{''.join(_element('cell', v, key=c.key) for c, v in pairs)}</{name}>"

    yield _tag("table", caption=table.caption)
    yield from (f"  {_element('column', _title(one), key=one.key)}" for one in table.columns)
    yield from (line("row", row) for row in table.rows)
    if table.total:
        yield line("total", table.total)
    yield "</table>"
