"""A table while it is being worked on."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from llview_tui.accounting.questions import How
from llview_tui.accounting.reports.document import Column, Table, Value
from llview_tui.accounting.reports.templates import values
from llview_tui.accounting.reports.templates.values import UNKNOWN, Digits, Kind
from llview_tui.base import units
from llview_tui.base.errors import QueryError

Row = dict[str, Any]


@dataclass
class Heading:
    title: str
    kind: Kind = Kind.NUMBER
    #: None for a column that is no total of jobs.
    how: How | None = None
    show: Callable[[Any], str] | None = None
    #: In CSV too.
    always_shown: bool = False
    #: It tells the rows apart, so a missing value has a name.
    is_index: bool = False


@dataclass
class Sheet:
    zone: ZoneInfo
    #: By the names that operations use.
    columns: dict[str, Heading] = field(default_factory=dict)
    #: A row of jobs has a tuple as its key, and one that an operation added has a text.
    rows: dict[Hashable, Row] = field(default_factory=dict)
    #: Totals, which stay below the rows and take no part in sorting or in further totals.
    footers: dict[Hashable, Row] = field(default_factory=dict)
    caption: str = ""

    def add(self, heading: Heading) -> None:
        if heading.title in self.columns:
            raise QueryError(f"There is a column {heading.title!r} already")
        self.columns[heading.title] = heading

    def column(self, name: str) -> str:
        if name not in self.columns:
            raise QueryError(f"There is no column {name!r}", f"Columns: {', '.join(self.columns)}.")
        return name

    def key(self, name: str) -> Hashable:
        """Of the row with that name, or else of a new one."""
        return next((key for key in self.rows if row_name(key) == name), name)

    def all_rows(self) -> list[Row]:
        return [*self.rows.values(), *self.footers.values()]

    def finished(self) -> Table:
        def cells(row: Row, of_jobs: bool) -> list[Value]:
            return [self._cell(one, row.get(name), of_jobs) for name, one in self.columns.items()]

        rows = [cells(row, isinstance(key, tuple)) for key, row in self.rows.items()]
        footers = [cells(row, False) for row in self.footers.values()]
        columns = [_column(name, one) for name, one in self.columns.items()]
        return Table(columns, rows + footers[:-1], footers[-1] if footers else None, self.caption)

    def _cell(self, heading: Heading, value: Any, of_jobs: bool) -> Value:
        if value is None or isinstance(value, str):
            return UNKNOWN if value is None and heading.is_index and of_jobs else value
        if heading.kind is Kind.DATE:
            if not values.is_date(value):
                raise QueryError(f"{value} is no date")
            return heading.show(value) if heading.show else units.iso_time(value, self.zone)
        if isinstance(digits := heading.show, Digits) and not digits.percent:
            value = round(value, max(digits.least, digits.most))
        return int(value) if value == int(value) and abs(value) < 2**53 else float(value)


def row_name(key: Hashable) -> str:
    keys = key if isinstance(key, tuple) else (key,)
    return ", ".join(UNKNOWN if one is None else str(one) for one in keys)


def _column(name: str, heading: Heading) -> Column:
    if heading.kind is Kind.DATE:
        return Column(name, heading.title, str if heading.show else _brief_date)
    write = heading.show or (values.write_duration if heading.kind is Kind.DURATION else Digits())

    def show(value: Any) -> str:
        return value if isinstance(value, str) else write(value)

    return Column(name, heading.title, show, heading.kind is not Kind.TEXT, heading.always_shown)


def _brief_date(text: str) -> str:
    try:
        return datetime.fromisoformat(text).strftime("%Y-%m-%d %H:%M")
    except ValueError:
        return text
