"""Takes rows, objects and information from the parser as they come: there can be millions."""

from collections.abc import Callable, Sequence
from typing import Any

from lxml import etree

from llview_tui.lml.document import Entity, Info, Record
from llview_tui.lml.reader.attributes import colour, whole
from llview_tui.lml.reader.markup import Tag, name_of

#: For each cell of a row, its column's id.
Cids = tuple[int, ...]

#: Ids and dates do not repeat. A table of all of them would outgrow the processor's cache.
_MOST_KNOWN = 10_000


def _attributes(name: str) -> Callable[[Tag], list[str]]:
    """One XPath call takes a third of the time of asking each child."""
    query: Any = etree.XPath(f"*/@{name}", smart_strings=False)
    return query  # type: ignore[no-any-return]


class Records:
    def __init__(self, skip: str | None) -> None:
        self._skip = skip
        self.objects: dict[str, Entity] = {}
        self.information: dict[str, Sequence[Info]] = {}
        #: By table: each row's column ids, and its values followed by its oid.
        self.rows: dict[Tag, tuple[list[Cids], list[Record]]] = {}
        self._values, self._keys, self._cids = map(_attributes, ("value", "key", "cid"))
        #: Most values repeat, and are kept once.
        self._known: dict[Any, Any] = {}
        self._shapes: dict[object, Cids] = {}
        self._places: tuple[int, ...] = ()
        self._parent: Tag | None = None
        self._parent_name = ""

    @property
    def takers(self) -> dict[str, Callable[[Tag], bool]]:
        return {"row": self._row, "info": self._info, "object": self._object}

    def wants(self, component: Tag) -> bool:
        return self._skip is None or not component.get("id", "").startswith(self._skip)

    def _is_in(self, tag: Tag, name: str) -> bool:
        if (parent := tag.getparent()) is not self._parent:
            self._parent, self._parent_name = parent, "" if parent is None else name_of(parent)
        return self._parent_name == name

    def _shared(self, texts: list[str]) -> tuple[str, ...]:
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        return tuple(map(self._known.setdefault, texts, texts))

    def _object(self, tag: Tag) -> bool:
        if not self._is_in(tag, "objects"):
            return False
        kind, name, oid = self._shared([tag.get(one, "") for one in ("type", "name", "id")])
        if oid:
            self.objects.setdefault(oid, Entity(kind, name, colour(tag, "color")))
        return True

    def _info(self, tag: Tag) -> bool:
        if not self._is_in(tag, "information"):
            return False
        keys, values = self._keys(tag), self._values(tag)
        if not len(keys) == len(values) == len(tag):
            pairs = [data for data in tag if data.get("key") is not None]
            keys, values = ([data.get(name, "") for data in pairs] for name in ("key", "value"))
        kind, oid = self._shared([tag.get("type", "notype"), tag.get("oid", "")])
        names = tuple(keys)
        info = Info(self._known.setdefault(names, names), self._shared(values), kind)
        if isinstance(earlier := self.information.get(oid), list):
            earlier.append(info)
        else:
            self.information[oid] = [info]
        return True

    def _row(self, tag: Tag) -> bool:
        if not self._is_in(tag, "table"):
            return False
        assert self._parent is not None
        if self._parent not in self.rows and not self.wants(self._parent):
            return True
        values, count = self._values(tag), len(tag)
        if len(values) != count:
            values = [cell.get("value", "") for cell in tag]
        written = self._cids(tag)
        places = self._places_of(written, tag) if 0 < len(written) < count else ()
        shape = (count, places, *written)
        if shape not in self._shapes:
            self._shapes[shape] = _column_ids(tag)
        cids, rows = self.rows.get(self._parent) or self.rows.setdefault(self._parent, ([], []))
        values.append(tag.get("oid", ""))
        cids.append(self._shapes[shape])
        rows.append(self._shared(values))
        return True

    def _places_of(self, cids: list[str], row: Tag) -> tuple[int, ...]:
        """Which cells have a `cid`. Mostly the same as in the last row, which is quick to test."""
        last = self._places
        if not (
            len(last) == len(cids) and last[-1] < len(row) and all(row[i].get("cid") for i in last)
        ):
            self._places = tuple(i for i, cell in enumerate(row) if "cid" in cell.attrib)
        return self._places


def _column_ids(row: Tag) -> Cids:
    """A cell without `cid` belongs to the column after that of the cell before it."""
    cids = [0]
    for cell in row:
        cids.append(whole(cell, "cid", cids[-1] + 1))
    return tuple(cids[1:])
