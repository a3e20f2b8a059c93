"""What a question to the store comes back with."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from llview_tui.accounting.reports.document import Column
from llview_tui.lml.owners import Shade
from llview_tui.screens.accounting.choices import Subject
from llview_tui.widgets.plot_view import Drawing
from llview_tui.widgets.sheet import Item


class Entry(NamedTuple):
    """A row of the table."""

    oid: str
    #: One for each column, as they are exported.
    values: Sequence[Any]
    shade: Shade | None = None
    marker: str = "active"
    subject: Subject | None = None
    #: What shows above the table while the cursor is here.
    drawings: Sequence[Drawing] = ()
    details: Sequence[Item] = ()
    remark: str = ""
    #: The key of a column that holds bad news.
    alarm: str = ""


@dataclass(frozen=True)
class Answer:
    title: str = ""
    #: Each figure with its noun.
    headline: Sequence[tuple[str, str]] = ()
    columns: Sequence[Column] = ()
    entries: Sequence[Entry] = ()
    #: For the entries that have none of their own. The second shows where there is room.
    drawings: Sequence[Drawing] = ()
    #: By their keys, the columns that show only where they fit, the lowest first.
    optional: dict[str, int] = field(default_factory=dict)
    #: Says what is left out.
    limit: str = ""
