"""LML's table: typed columns, and rows that are made only when they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from llview_tui.lml.owners import Shade


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    #: numeric, alpha or date.
    sort: str = "alpha"
    description: str = ""
    align_right: bool = False
    #: The width to which it may be squeezed; None if its values must not be cut.
    least: int | None = None
    #: Above 0, the column shows only where there is room, the lowest first.
    optional: int = 0
    #: Its part of the width, as far as there is room to spare. Only the proportions matter.
    share: float = 0


class Cell(NamedTuple):
    text: str
    #: "", "dim", "good", "warn" or "bad".
    tone: str = ""
    #: Shorter ways to say the same, for a narrow column.
    shorter: tuple[str, ...] = ()
    #: From 0 to 1, drawn as a small bar before the text.
    progress: float | None = None


class Row(NamedTuple):
    oid: str
    cells: Sequence[Cell]
    #: "active", "waiting", "paused", "done", "failed", "unknown", "folded" or "unfolded".
    marker: str = ""
    #: The object's colour, as in the node map.
    shade: Shade | None = None
    emphasised: bool = False
    nested: bool = False
    marked: bool = False


class Table(Protocol):
    @property
    def columns(self) -> Sequence[Column]: ...

    @property
    def sorted_by(self) -> tuple[str, bool] | None:
        """The column's name, and whether the order is descending."""

    def __len__(self) -> int: ...

    def row(self, index: int) -> Row: ...

    def follow(self, earlier: "Table", index: int) -> int | None:
        """Where the object in that row of an earlier table is now."""
