"""A document's table, with its sort, filter and choice of columns."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from textual.binding import Binding

from llview_tui.base.errors import QueryError
from llview_tui.base.text import plural
from llview_tui.lml.document import Document, TableData
from llview_tui.lml.document_table import DocumentTable, TableChoices
from llview_tui.screens.dialogs import ColumnsDialog
from llview_tui.screens.document.panes import Pane
from llview_tui.screens.session import Session
from llview_tui.widgets.latest import Latest
from llview_tui.widgets.table_layout import measure
from llview_tui.widgets.table_view import TableView

_Built = tuple[DocumentTable, dict[str, int]]


class TablePane(Pane):
    BINDINGS = [
        Binding("s", "sort_next", "Sort by the next column", priority=True),
        Binding("S", "reverse", "Reverse the sort", priority=True),
        Binding("c", "columns", "Choose columns", priority=True),
        Binding("a", "toggle_layout", "All rows and columns, or the layout's", priority=True),
    ]
    HINTS = [("/", "filter"), ("s", "sort"), ("c", "columns")]

    def __init__(self, session: Session) -> None:
        self.view = TableView()
        super().__init__(self.view)
        self.choices = TableChoices()
        self._session = session
        self._builder = Latest(self, self._built)
        self._seeking = False

    @property
    def table(self) -> DocumentTable | None:
        return self.view.table if isinstance(self.view.table, DocumentTable) else None

    @property
    def oid(self) -> str:
        return self.table.oid(self.view.cursor) if self.table else ""

    async def catch_up(self) -> None:
        while self._builder.busy and (self.table is None or self.table.choices != self.choices):
            await asyncio.sleep(0.002)

    def changed(self) -> None:
        assert isinstance(self.component, TableData)
        self._builder.request(partial(_build, self.document, self.component, self.choices))

    def choose(self, **changes: Any) -> None:
        self.choices = replace(self.choices, **changes)
        self.changed()

    def focus_changed(self) -> None:
        """The cursor goes to an object that was chosen elsewhere."""
        table, focus = self.table, self.focus_now
        self._seeking = table is None
        if table is not None:
            table.lit = focus.lit if focus.chosen else frozenset()
            wanted = focus.chosen and focus.oid and focus.oid != self.oid
            if wanted and (index := table.find(focus.oid)) is not None:
                self.view.cursor = index
            self.view.restyle()
            self.show_rule()

    def heading(self) -> tuple[str, Sequence[str]]:
        title, table = super().heading()[0], self.table
        if table is None:
            return title, ()
        related = self.focus_now.oid in self.document.relations
        notes = [self.lit_note() * related, plural(len(table.rows), "row")]
        notes += [f"{table.left_out:,} hidden (a shows them)"] * bool(table.left_out)
        # Its column may be hidden, or scrolled out of sight.
        notes += [f"by {table.sorted_by[0][:24]}"] if table.sorted_by else []
        return title, notes

    def action_sort_next(self) -> None:
        if table := self.table:
            names = ["", *(column.name for column in table.columns)]
            here = table.sorted_by[0] if table.sorted_by else ""
            following = names[(names.index(here) + 1) % len(names)] if here in names else names[1]
            self.choose(sort=following, descending=False)

    def action_reverse(self) -> None:
        if table := self.table:
            name, descending = table.sorted_by or (table.columns[0].name, False)
            self.choose(sort=name, descending=not descending)

    def action_toggle_layout(self) -> None:
        self.choose(follow_layout=not self.choices.follow_layout)

    def action_columns(self) -> None:
        def chosen(names: tuple[str, ...] | None) -> None:
            if names is not None:
                self.choose(columns=names)

        if table := self.table:
            known = {one.name: one for one in map(table.column, range(len(table.data.columns)))}
            self.app.push_screen(ColumnsDialog(known, [c.name for c in table.columns]), chosen)

    def on_table_view_moved(self) -> None:
        self.post_message(self.Pointed(self, self.oid))

    def on_table_view_title_clicked(self, event: TableView.TitleClicked) -> None:
        again = self.table is not None and self.table.sorted_by == (event.column, False)
        self.choose(sort=event.column, descending=again)

    def _built(self, built: _Built) -> None:
        table, earlier = built[0], self.table
        from_top = earlier is None or earlier.sorted_by != table.sorted_by
        refiltered = earlier is not None and table.choices.filter not in (
            "",
            earlier.choices.filter,
        )
        table.lit = earlier.lit if earlier is not None else table.lit
        self.view.show(*built, from_top or refiltered)
        self.view.set_messages(*_why_empty(table))
        for warning in table.warnings:
            self._session.warn(warning)
        if self._seeking:
            self.focus_changed()
        self.show_rule()
        self.post_message(self.Pointed(self, self.oid, chosen=refiltered))


def _build(document: Document, data: TableData, choices: TableChoices) -> _Built:
    try:
        table = DocumentTable(document, data, choices)
    except QueryError as error:
        # A later version of the file has other columns.
        table = DocumentTable(document, data, replace(choices, filter=""))
        table.warnings.append(f"The filter is ignored: {error}")
    return table, measure(table)


def _why_empty(table: DocumentTable) -> tuple[str, ...]:
    if not table.data.rows or not table.columns:
        names = ", ".join(column.name for column in table.columns)
        return (
            ("This table has no rows", f"Its columns: {names}")
            if names
            else ("This table has no columns",)
        )
    if table.choices.filter:
        return ("No row matches the filter", "Esc clears it.")
    return ("The layout's filters leave no row", "a shows them all.")
