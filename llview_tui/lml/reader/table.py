"""Reads a table's columns and layout, and puts each row's cells into the order of the columns."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

from llview_tui.base.pacing import paced
from llview_tui.lml.document import Condition, Record, TableColumn, TableLayout
from llview_tui.lml.limits import MAX_CELLS, MAX_COLUMNS
from llview_tui.lml.reader.attributes import Warn, fault, flag, hint, real, whole
from llview_tui.lml.reader.markup import Tag, children, name_of
from llview_tui.lml.reader.records import Cids

_SORTS = ("numeric", "alpha", "date")
_RELATIONS = ("=", "!=", "lt", "le", "gt", "ge", "=~", "!~")


def read_columns(table: Tag, warn: Warn) -> dict[int, TableColumn]:
    """By id. Names are made unique, since they are the keys of JSON."""
    columns: dict[int, TableColumn] = {}
    names: set[str] = set()
    cid = 0
    for tag in children(table, "column"):
        if (cid := whole(tag, "id", cid + 1)) in columns:
            warn(tag, f"has the id {cid} of an earlier one, and is left out")
            continue
        if len(columns) == MAX_COLUMNS:
            raise fault(table, f"has more than the limit of {MAX_COLUMNS:,} columns")
        name, sort = tag.get("name") or f"column_{cid}", tag.get("sort", "")
        while name in names:
            name += f"_{cid}"
        names.add(name)
        columns[cid] = TableColumn(name, sort * (sort in _SORTS), tag.get("description", ""))
    return dict(sorted(columns.items()))


def aligned(
    table: Tag, columns: Cids, shapes: list[Cids], rows: list[Record], warn: Warn
) -> Sequence[Record]:
    if len(columns) * len(rows) > MAX_CELLS:
        raise fault(table, f"has more than the limit of {MAX_CELLS:,} cells")
    pickers = {shape: _picker(shape, columns) for shape in set(shapes) - {columns}}
    if strays := {cid for shape in pickers for cid in shape} - set(columns):
        warn(table, f"has cells for a column {min(strays)} that it lacks; they are left out")
    if pickers:
        for index, shape in enumerate(paced(shapes, 500)):
            if picker := pickers.get(shape):
                rows[index] = picker(("", *rows[index]))
    return rows


def _picker(shape: Cids, columns: Cids) -> Callable[[Record], Record]:
    """It is given an empty text, and then a row."""
    places = {cid: place for place, cid in reversed(list(enumerate(shape, 1)))}
    if not columns:
        return lambda row: row[-1:]
    return itemgetter(*(places.get(cid, 0) for cid in columns), -1)


def read_layout(layout: Tag, columns: Cids, warn: Warn) -> TableLayout:
    """Columns that the layout does not mention stay, after the others."""
    places = {cid: place for place, cid in enumerate(columns)}
    tags = [(places.get(hint(tag, "cid") or 0), tag) for tag in children(layout, "column")]
    known = {place: tag for place, tag in reversed(tags) if place is not None}

    def position(place: int) -> tuple[bool, int]:
        pos = hint(known[place], "pos") if place in known else None
        return pos is None, pos or 0

    hidden = {place for place, tag in known.items() if not flag(tag, "active", True)}
    sorts = ((place, tag.get("sorted")) for place, tag in tags if place is not None)
    return TableLayout(
        order=tuple(sorted((one for one in places.values() if one not in hidden), key=position)),
        widths={place: min(1, max(0, real(tag, "width") or 0)) for place, tag in known.items()},
        sorted_by=next(((at, way == "desc") for at, way in sorts if way in ("asc", "desc")), None),
        conditions=tuple(one for place, tag in tags for one in _conditions(tag, place, warn)),
    )


def _conditions(column: Tag, place: int | None, warn: Warn) -> Iterator[Condition]:
    for tag in column.iter("{*}include", "{*}exclude", "{*}select"):
        if name_of(tag) == "select":
            relation, value = tag.get("rel", "=~"), tag.get("value")
        else:
            relation, value = "=~" if name_of(tag) == "include" else "!~", tag.get("regexp")
        if (
            value is None
            or relation not in _RELATIONS
            or not (place is not None or column.get("key"))
        ):
            warn(tag, "is incomplete or has an unknown rel, and filters nothing")
        else:
            yield Condition(place, column.get("key", ""), relation, value)
