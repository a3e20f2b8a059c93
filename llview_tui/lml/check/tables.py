"""Checks that the cells of each row fit the table's columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from llview_tui.lml.check.findings import Findings, quoted
from llview_tui.lml.check.references import check_unique
from llview_tui.lml.reader.attributes import hint
from llview_tui.lml.reader.markup import Tag, children


class _Misfit(NamedTuple):
    #: Of the cell in its row.
    place: int
    wording: str
    cid: int


def check_tables(root: Tag, found: Findings) -> None:
    for table in children(root, "table"):
        check_unique(children(table, "column"), "id", "column", found, hint)
        columns = {hint(tag, "id") or 0: tag for tag in children(table, "column")}
        # Where a column's id is wrong, there is no telling which cells are meant for it.
        if 0 not in columns and len(columns) == len(list(children(table, "column"))):
            _check_rows(table, columns, found)


def _check_rows(table: Tag, columns: Mapping[int, Tag], found: Findings) -> None:
    regular = table.get("form") == "regular"
    needed = [cid for cid, tag in columns.items() if regular or tag.get("type") == "mandatory"]
    why = "the table is regular" if regular else "it is mandatory"
    # Rows come in few shapes, so each shape is judged once.
    verdicts: dict[tuple[str | None, ...], tuple[list[_Misfit], set[int]]] = {}
    for row in children(table, "row"):
        cells = list(children(row, "cell"))
        if (shape := tuple([cell.get("cid") for cell in cells])) not in verdicts:
            cids = _column_ids(cells)
            lacking = set() if cids is None else set(needed) - set(cids)
            verdicts[shape] = (list(_misfits(cids or (), columns)), lacking)
        misfits, lacking = verdicts[shape]
        for place, wording, cid in misfits:
            found.error(cells[place], "cid", wording, cid)
        if lacking and not misfits:
            name = quoted(columns[min(lacking)].get("name"))
            found.warning(row, "(cells)", "has no cell for the column {}, though {}", name, why)


def _column_ids(cells: Sequence[Tag]) -> list[int] | None:
    """None if a cid is no number, which the grammar tells."""
    cids = [0]
    for cell in cells:
        if not (cid := cids[-1] + 1 if cell.get("cid") is None else hint(cell, "cid")):
            return None
        cids.append(cid)
    return cids[1:]


def _misfits(cids: Sequence[int], columns: Mapping[int, Tag]) -> Iterator[_Misfit]:
    seen = set()
    for place, cid in enumerate(cids):
        if cid not in columns:
            yield _Misfit(place, "is for column {}, which the table does not have", cid)
        elif cid in seen:
            yield _Misfit(place, "is for column {}, which already has a cell in this row", cid)
        seen.add(cid)
