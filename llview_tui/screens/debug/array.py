"""One rank's array on the whole screen. Only the part in view is read."""

import re
from collections.abc import Mapping
from functools import partial

from textual.app import ComposeResult

from llview_tui.base.errors import LlviewError
from llview_tui.base.text import plural
from llview_tui.debugger.sheet import Sheet
from llview_tui.model.values import Value, size
from llview_tui.screens.debug import words
from llview_tui.screens.debug.base import FAR, DebuggerScreen, key
from llview_tui.screens.debug.holder import Holder
from llview_tui.screens.debug.newest import Newest
from llview_tui.screens.debug.variables import Scope
from llview_tui.screens.tab import Hints
from llview_tui.widgets.array_grid import ArrayGrid, Index
from llview_tui.widgets.bars import Rule


class ArrayScreen(DebuggerScreen):
    BINDINGS = [
        key("l,right", "columns(1)", "Right"),
        key("h,left", "columns(-1)", "Left"),
        key("L", f"columns({FAR})", "The last column"),
        key("H", f"columns(-{FAR})", "The first column"),
        key("right_square_bracket", "planes(1)", "The next plane, with three dimensions or more"),
        key("left_square_bracket", "planes(-1)", "The plane before"),
        key("colon", "go_to", "Go to an index"),
        key("greater_than_sign", "next_rank(1)", "The same array on the next rank"),
        key("less_than_sign", "next_rank(-1)", "On the rank before"),
        key("e", "ask_rank", "On a rank that you type"),
        key("r", "reload", "Read it again"),
        key("q", "leave", "Go back"),
    ]

    def __init__(
        self, holder: Holder, expression: str, scope: Scope, rank: int, fortran: bool
    ) -> None:
        super().__init__("Array")
        self._holder, self._expression, self._scope, self._rank = holder, expression, scope, rank
        self._fortran = fortran
        self._grid, self._rule = ArrayGrid(self._moved), Rule()
        self._opening, self._reading = Newest(self), Newest(self)
        self._sheet: Sheet | None = None

    def compose(self) -> ComposeResult:
        yield from (self.band, self._rule, self._grid, *self.foot())

    def on_mount(self) -> None:
        self.action_reload()

    def hints(self) -> Hints:
        return [
            (":", "go to"),
            *[("[ ]", "plane")] * (len(self._grid.bounds) > 2),
            *[("< >", "rank"), ("e", "which rank")] * (len(self._scope.ranks) > 1),
            *(("^p", "commands"), ("?", "help"), ("q", "back")),
        ]

    def action_rows(self, rows: int) -> None:
        self._grid.move(rows)

    def action_pages(self, pages: int) -> None:
        self._grid.move(pages * max(1, self._grid.size.height - 1))

    def action_columns(self, columns: int) -> None:
        self._grid.move(columns=columns)

    def action_planes(self, planes: int) -> None:
        self._grid.move(planes=planes)

    def action_next_rank(self, step: int) -> None:
        ranks = sorted({*self._scope.ranks, self._rank})
        self._rank = ranks[(ranks.index(self._rank) + step) % len(ranks)]
        self.action_reload()

    def action_ask_rank(self) -> None:
        def accept(text: str) -> None:
            if re.fullmatch("[0-9]{1,18}", text):
                self._rank = int(text)
                self.action_reload()
            elif text:
                self.notice.show("A rank is one number.")

        self.prompt("Rank", "its number", accept)

    def action_go_to(self) -> None:
        def accept(text: str) -> None:
            index, bounds = tuple(map(int, re.findall("-?[0-9]{1,18}", text))), self._grid.bounds
            pairs = zip(index, bounds, strict=False)
            if index and len(index) == len(bounds) and all(a <= at <= b for at, (a, b) in pairs):
                self._grid.centre_on(index)
            elif text:
                self.notice.show(f"{self._expression} has the bounds {self._shape()}.")

        if self._sheet:
            self.prompt("Index", f"within {self._shape()}", accept)

    def action_reload(self) -> None:
        expression, rank, frame = self._expression, self._rank, self._scope.frame
        self._sheet = None
        self._reading.forget()
        self._grid.show(self._grid.bounds, [f"Reading {expression}…"])
        self._moved()
        make = partial(self._holder.ask, lambda one: one.sheet(expression, rank, frame=frame))
        self._opening.ask(make, self._opened)

    def _opened(self, answer: Sheet | LlviewError) -> None:
        if isinstance(answer, LlviewError):
            self._grid.show((), words.failed(f"No array on rank {self._rank}", answer))
        else:
            self._sheet = answer
            self._grid.show(answer.bounds, [f"{self._expression} has no elements"])
        self._moved()

    def _moved(self) -> None:
        self.notice.show("")
        if (sheet := self._sheet) and (window := self._grid.lacking()):
            self._reading.ask(partial(self._holder.ask, lambda _: sheet.cells(window)), self._add)
        self._describe()

    def _add(self, answer: Mapping[Index, Value] | LlviewError) -> None:
        if isinstance(answer, LlviewError):
            self.notice.show(str(answer))
        else:
            self._grid.add(answer)
            self._moved()

    def _describe(self) -> None:
        grid, sheet = self._grid, self._sheet
        title = [(self._expression, ""), (f" in {self._scope.function}", "dim")]
        facts = [""]
        if sheet:
            facts = [f"{sheet.type}, {plural(size(sheet.bounds), 'element')}", sheet.type, ""]
        self.band.show([*title, (f"  rank {self._rank}", "accent")], facts, "dim")
        self._rule.display = bool(grid.bounds)
        element = f"{self._expression}{self._written([str(at) for at in grid.cursor])}"
        self._rule.show(f"{element} = {grid.value}" if grid.value else element, self._shape())
        self.renew_hints()

    def _shape(self) -> str:
        return self._written([f"{first}:{last}" for first, last in self._grid.bounds])

    def _written(self, parts: list[str]) -> str:
        return f"({','.join(parts)})" if self._fortran else "".join(f"[{one}]" for one in parts)
