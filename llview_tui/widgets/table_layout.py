"""How wide a table's columns are, and which of the optional ones fit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from llview_tui.base.pacing import paced
from llview_tui.base.text import visible
from llview_tui.lml.table import Cell, Column, Table

GAP = 2
BAR = 5
_WIDEST = 40
_WIDEST_ID = 22
_SAMPLE = 60
#: A table that is still this much too wide gains nothing from being squeezed.
_SCROLLS_ANYWAY = 40
_LEAST_OF_LAST = 8


class Slot(NamedTuple):
    #: The column's place in the table.
    place: int
    column: Column
    width: int


def cell_width(cell: Cell) -> int:
    return cell_len(visible(cell.text)) + (0 if cell.progress is None else BAR + 1)


def measure(table: Table) -> dict[str, int]:
    """The width that each column wants, going by the first rows and a sample of the others."""
    count = len(table)
    sample = {*range(min(count, _SAMPLE)), *range(count - 1, 0, -max(1, count // _SAMPLE))}
    # A title needs room for the arrow that marks the sort.
    widths = [cell_len(column.title) + 1 for column in table.columns]
    for index in paced(sample, 10):
        row = table.row(index)
        found = list(map(cell_width, row.cells))
        found[0] += row.nested
        widths = list(map(max, widths, found))
    return {
        column.name: min(width, _WIDEST if place else _WIDEST_ID)
        for place, (column, width) in enumerate(zip(table.columns, widths, strict=True))
    }


def lay_out(columns: Sequence[Column], wanted: Mapping[str, int], room: int) -> list[Slot]:
    """The result is wider than `room` only if the columns cannot be squeezed into it."""
    widths = {column.name: wanted[column.name] for column in columns if not column.optional}

    def spare() -> int:
        return room - sum(widths.values()) - GAP * (len(widths) - 1)

    for column in sorted(columns, key=lambda column: column.optional):
        # An optional column may take a little from the widest of the others.
        slack = sum(max(0, width - 28) for width in widths.values())
        if column.optional and wanted[column.name] + GAP <= spare() + slack:
            widths[column.name] = wanted[column.name]
    least = {c.name: c.least for c in columns if c.least is not None and c.name in widths}
    while spare() < 0 and (loose := [name for name in least if widths[name] > least[name]]):
        widths[max(loose, key=lambda name: widths[name] - least[name])] -= 1
    # Cut here, the last column has its short forms or an ellipsis; cut by the edge, neither.
    if (last := columns[-1].name) in least and _LEAST_OF_LAST - widths[last] <= spare() < 0:
        widths[last] += spare()
    if spare() < -_SCROLLS_ANYWAY:
        widths = {name: wanted[name] for name in widths}
    _share_out(columns, widths, spare())
    if not columns[-1].align_right and columns[-1].name in widths:
        widths[columns[-1].name] += max(0, spare())
    return [Slot(i, c, widths[c.name]) for i, c in enumerate(columns) if c.name in widths]


def _share_out(columns: Sequence[Column], widths: dict[str, int], spare: int) -> None:
    """Brings the columns nearer to their shares, without taking from any what it needs."""
    shares = {column.name: column.share for column in columns if column.name in widths}
    if spare > 0 and (total := sum(shares.values())):
        room = spare + sum(widths.values())
        short = {
            name: max(0, room * share / total - widths[name]) for name, share in shares.items()
        }
        for name, missing in short.items():
            widths[name] += int(spare * missing / sum(short.values()))
