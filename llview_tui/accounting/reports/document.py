"""A finished report, whatever made it and however it will be written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from llview_tui.base.errors import QueryError
from llview_tui.base.plot import Plot

#: Of a table, and so of one question to the store.
MOST_COLUMNS = 100
#: None is a missing value. Times are ISO 8601 texts.
Value = str | int | float | None


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise QueryError(f"A table may have {MOST_COLUMNS} columns")


class Column(NamedTuple):
    #: For programs: in JSON, and in the CSV and XML of plain rows.
    key: str
    title: str
    #: Writes a value for people. It is not called with None.
    show: Callable[[Any], str] = str
    numeric: bool = False
    #: CSV has what people see, such as 8.3%, and not the bare value.
    shown_in_csv: bool = False


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Value]]
    #: Set off below the rows. A format for programs leaves it out of plain rows.
    total: Sequence[Value] | None = None
    caption: str = ""


@dataclass(frozen=True)
class Chart:
    plot: Plot
    #: The same figures, for a format that cannot draw. None if the report has them anyway.
    table: Table | None
    caption: str = ""


@dataclass(frozen=True)
class Heading:
    text: str
    #: From 1, which is the next below the report's title.
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str


Block = Heading | Paragraph | Table | Chart


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Block]
    #: Such as its period and filter.
    subtitle: str = ""
    #: If there are any, JSON and CSV give just these, by their columns' keys.
    plain_rows: Table | None = None
