"""What the formats share: the text of cells, and how columns are made to fit."""

import math
from collections.abc import Sequence

from llview_tui.accounting.reports.document import Column, Table, Value
from llview_tui.base.text import visible

NO_ROWS = "Nothing to show."


def legible(text: str) -> str:
    """On one line, with all that XML forbids or a terminal would obey spelled out."""
    return visible(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


def lines_of(text: str) -> list[str]:
    return [legible(line.expandtabs()) for line in text.split("\n")]


def is_laid_out(text: str) -> bool:
    """Whether its author lined it up with spaces, which takes a font of fixed width."""
    return "\n" in text and ("  " in text or "\t" in text)


def bare(value: Value) -> Value:
    """JSON has no way to write infinity, and a spreadsheet no way to read it."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def shown(column: Column, value: Value) -> str:
    if bare(value) is None:
        return ""
    is_word = column.numeric and isinstance(value, str)
    return legible(str(value) if is_word else column.show(value))


def shown_row(table: Table, row: Sequence[Value]) -> list[str]:
    return [shown(column, value) for column, value in zip(table.columns, row, strict=True)]


def narrowed(widths: Sequence[float], least: Sequence[float], room: float) -> list[float]:
    """The widest columns give way first, and none gets less than its least."""

    def capped(cap: float) -> list[float]:
        return [min(wide, max(cap, low)) for wide, low in zip(widths, least, strict=True)]

    cap = math.ceil(min(room, max(widths)))
    while cap > 0 and sum(capped(cap)) > room:
        cap -= 1
    return capped(cap)


def bands(widths: Sequence[float], room: float) -> list[list[int]]:
    """The columns of the parts into which a table is split. The first column is in each."""
    found, used = [[0]], widths[0]
    for index, width in enumerate(widths[1:], 1):
        if used + width > room and len(found[-1]) > 1:
            found.append([0])
            used = widths[0]
        found[-1].append(index)
        used += width
    return found
