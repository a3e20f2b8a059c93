"""Printing rows as a table, JSON or CSV."""

import csv
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TextIO

from rich.cells import cell_len, set_cell_size

from llview_tui.base.text import visible

#: One long name must not push every row's later columns off the screen.
WIDEST = 64
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_json(records: Iterable[Mapping[str, object]], out: TextIO) -> None:
    """An array with one object to a line. All that is not ASCII is escaped, controls included."""
    separator = "\n"
    out.write("[")
    for record in records:
        out.write(separator + json.dumps(record))
        separator = ",\n"
    out.write("]\n" if separator == "\n" else "\n]\n")


def csv_value(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(value)
    if not isinstance(value, str):
        return value
    text = visible(value)
    # A spreadsheet would run such a cell as a formula.
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def write_csv(keys: Sequence[str], records: Iterable[Mapping[str, object]], out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(csv_value, keys))
    writer.writerows([csv_value(record[key]) for key in keys] for record in records)


def cut(cell: str, width: int = WIDEST) -> str:
    text = visible(cell)
    return text if cell_len(text) <= width else set_cell_size(text, width - 3) + "..."


def write_table(
    titles: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int], out: TextIO
) -> None:
    """Aligned columns; those whose index is in `right` to the right.

    Very long values are cut, except in the last column and in the first, which names the row.
    A very long name moves its own row only.
    """
    lines = [list(map(cut, titles))]
    for row in rows:
        ends = (0, len(row) - 1)
        lines.append([visible(cell) if i in ends else cut(cell) for i, cell in enumerate(row)])
    widths = [min(WIDEST, max(map(cell_len, cells))) for cells in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for index, cell in enumerate(line):
            padding = " " * (widths[index] - cell_len(cell))
            cells.append(padding + cell if index in right else cell + padding)
        out.write("  ".join(cells).rstrip() + "\n")
