"""A report for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from llview_tui.accounting.reports.document import Block, Chart, Column, Report, Table, Value
from llview_tui.accounting.reports.formats import cells
from llview_tui.base.output import csv_value

#: It starts as a formula does, but is none.
_NEGATIVE = re.compile(r"-[0-9][0-9,]*(\.[0-9]+)?%?")

Row = Sequence[object]


def write(report: Report) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    if plain := report.plain_rows:
        writer.writerow(csv_value(column.key) for column in plain.columns)
        writer.writerows(_row(plain, row) for row in plain.rows)
    else:
        writer.writerows(_prose(report.title))
        for block in report.blocks:
            writer.writerows(_rows(block))
    return out.getvalue().encode()


def _prose(text: str) -> list[Row]:
    return [[csv_value(line)] for line in cells.lines_of(text) if line]


def _rows(block: Block) -> Iterator[Row]:
    if isinstance(block, Chart):
        if block.table:
            yield from _prose(block.caption)
            yield from _rows(block.table)
    elif isinstance(block, Table):
        yield from _prose(block.caption)
        yield [csv_value(column.title) for column in block.columns]
        yield from (_row(block, row) for row in block.rows)
        if block.total:
            yield _row(block, block.total)
    else:
        yield from _prose(block.text)


def _row(table: Table, row: Sequence[Value]) -> Row:
    return [_cell(column, value) for column, value in zip(table.columns, row, strict=True)]


def _cell(column: Column, value: Value) -> object:
    value = cells.shown(column, value) if column.shown_in_csv else cells.bare(value)
    return value if isinstance(value, str) and _NEGATIVE.fullmatch(value) else csv_value(value)
