"""An answer's entries as a table to draw. Rows are made only when they show."""

from typing import Any, NamedTuple

from llview_tui.accounting.summary import NONE
from llview_tui.base.text import natural_key
from llview_tui.lml.table import Cell, Column, Row, Table
from llview_tui.screens.accounting.answers import Answer


class Order(NamedTuple):
    #: A column's key; empty for the answer's own order.
    key: str = ""
    descending: bool = False


class EntryTable:
    def __init__(self, answer: Answer, order: Order) -> None:
        self._answer, self.entries = answer, list(answer.entries)
        self.columns = [
            Column(
                *(one.key, one.title, "numeric" if one.numeric else "alpha"),
                align_right=one.numeric,
                least=8 if one.key in ("name", "user") or not place else None,
                optional=answer.optional.get(one.key, 0),
                share=1,
            )
            for place, one in enumerate(answer.columns)
        ]
        keys = [one.key for one in answer.columns]
        self.sorted_by = order if order.key in keys else None
        if self.sorted_by:
            self._sort(keys.index(order.key), order.descending)

    def _sort(self, place: int, descending: bool) -> None:
        """Blank values come last in both directions."""

        def key(value: Any) -> Any:
            return natural_key(value) if isinstance(value, str) else value

        filled = [one for one in self.entries if one.values[place] is not None]
        filled.sort(key=lambda one: key(one.values[place]), reverse=descending)
        self.entries = filled + [one for one in self.entries if one.values[place] is None]

    def __len__(self) -> int:
        return len(self.entries)

    def row(self, index: int) -> Row:
        entry = self.entries[index]
        cells = [
            Cell(
                "" if value is None else column.show(value),
                "bad" if column.key == entry.alarm else "",
            )
            for column, value in zip(self._answer.columns, entry.values, strict=True)
        ]
        if entry.values[0] is None:
            cells[0] = Cell(NONE, "dim")
        return Row(entry.oid, cells, entry.marker, entry.shade)

    def follow(self, earlier: Table, index: int) -> int | None:
        oid = earlier.row(index).oid
        return next((n for n, one in enumerate(self.entries) if one.oid == oid), None)
