"""A document's table, with typed values to sort and filter by."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from llview_tui.base.pacing import paced
from llview_tui.lml.conditions import passing
from llview_tui.lml.dates import parse_date
from llview_tui.lml.document import NO_VALUE, Document, Record, TableColumn, TableData
from llview_tui.lml.job_rows import sort_by
from llview_tui.lml.raw.facts import real
from llview_tui.lml.table import Cell, Column, Row, Table
from llview_tui.model.attributes import COUNT, PROSE, TIME
from llview_tui.model.fields import Field, Fields
from llview_tui.model.query import Query

_TYPES = {"numeric": COUNT, "date": TIME, "alpha": PROSE}
_SAMPLE = 200
_SQUEEZED = 8
_INTEGER = re.compile(r"\s*[-+]?[0-9]{1,30}\s*")


@dataclass(frozen=True)
class TableChoices:
    filter: str = ""
    #: A column's name; None for the layout's sort, and empty for the order of the document.
    sort: str | None = None
    descending: bool = False
    #: Empty for those of the layout.
    columns: tuple[str, ...] = ()
    #: False shows the rows and columns that the layout leaves out.
    follow_layout: bool = True


@lru_cache(maxsize=4096)
def number(text: str) -> float | None:
    return int(text) if _INTEGER.fullmatch(text) else None if "_" in text else real(text)


def sort_type(table: TableData, place: int) -> str:
    """Where the document does not say, the first values do."""
    if declared := table.columns[place].sort:
        return declared
    texts = {row[place] for row in table.rows[:_SAMPLE]} - NO_VALUE
    for name, read in (("numeric", number), ("date", parse_date)):
        if texts and all(read(text) is not None for text in texts):
            return name
    return "alpha"


def field_name(column: TableColumn) -> str:
    """As a filter can spell it."""
    return re.sub(r"[^\w.-]|^(?=[\d.-])", "_", column.name.lower())


def table_fields(table: TableData) -> list[Field]:
    """One for each column, in their order."""

    def getter(place: int, kind: str) -> Callable[[Record], object]:
        if kind == "alpha":
            return lambda row: None if row[place] in ("", "?") else row[place]
        read: Callable[[str], float | None] = number if kind == "numeric" else parse_date
        return lambda row: read(row[place])

    kinds = [sort_type(table, place) for place in range(len(table.columns))]
    return [
        Field(field_name(one), one.name, one.description, _TYPES[kind], get=getter(place, kind))
        for place, (one, kind) in enumerate(zip(table.columns, kinds, strict=True))
    ]


def filter_fields(table: TableData) -> Fields:
    return Fields(table_fields(table), lambda row: "\0".join(row[:-1]))


class DocumentTable:
    """Raises QueryError for a filter that does not fit the table."""

    def __init__(self, document: Document, data: TableData, choices: TableChoices) -> None:
        self.data, self.choices, self._document = data, choices, document
        self._fields = table_fields(data)
        rows, self.warnings = passing(document, data) if choices.follow_layout else (data.rows, [])
        #: How many rows the layout's filters leave out.
        self.left_out = len(data.rows) - len(rows)
        if query := Query(choices.filter, filter_fields(data)):
            rows = query.select(rows)
        by_name = {column.name: place for place, column in enumerate(data.columns)}
        self.sorted_by = self._sort_order(by_name)
        if self.sorted_by:
            rows = sort_by(rows, self._fields[by_name[self.sorted_by[0]]], self.sorted_by[1])
        self.rows: Sequence[Record] = rows
        chosen = [by_name[name] for name in choices.columns if name in by_name]
        usual = data.layout.order if choices.follow_layout else ()
        #: Of the columns that show.
        self.places = chosen or usual or range(len(data.columns))
        self.columns = [self.column(place) for place in self.places]
        #: The oids to emphasise.
        self.lit: frozenset[str] = frozenset()

    def _sort_order(self, by_name: dict[str, int]) -> tuple[str, bool] | None:
        choices, given = self.choices, self.data.layout.sorted_by
        if choices.sort is None and given and choices.follow_layout:
            return self.data.columns[given[0]].name, given[1]
        return (
            (choices.sort, choices.descending) if choices.sort and choices.sort in by_name else None
        )

    def column(self, place: int) -> Column:
        one, kind = self.data.columns[place], self._fields[place].type.sort
        return Column(
            one.name,
            one.name,
            kind,
            one.description,
            align_right=kind == "numeric",
            least=_SQUEEZED if kind == "alpha" else None,
            share=self.data.layout.widths.get(place, 0),
        )

    def __len__(self) -> int:
        return len(self.rows) if self.columns else 0

    def oid(self, index: int) -> str:
        return self.rows[index][-1]

    def row(self, index: int) -> Row:
        record, oid = self.rows[index], self.oid(index)
        cells = [Cell("" if record[place] == "?" else record[place]) for place in self.places]
        if not oid or oid in self._document.relations:
            return Row(oid, cells)
        return Row(oid, cells, "active", self._document.group_of(oid).shade, oid in self.lit)

    def find(self, oid: str) -> int | None:
        return next((i for i, row in enumerate(paced(self.rows, 2000)) if row[-1] == oid), None)

    def follow(self, earlier: Table, index: int) -> int | None:
        if not isinstance(earlier, DocumentTable) or not (oid := earlier.oid(index)):
            return None
        return index if index < len(self) and self.oid(index) == oid else self.find(oid)


def relations_table(document: Document) -> TableData:
    """LML has no component for its relations, so they are shown as a table."""
    rows = [
        (one.name, str(len(one.members)), " ".join(map(document.label, one.members[:50])), oid)
        for oid, one in document.relations.items()
    ]
    columns = (
        TableColumn("name", "alpha"),
        TableColumn("size", "numeric"),
        TableColumn("members", "alpha"),
    )
    return TableData(id="(relations)", title="Relations", columns=columns, rows=rows)
