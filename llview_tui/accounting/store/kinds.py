"""Numbers for what repeats from job to job, so that each job stores two small integers."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from llview_tui.accounting.records import LABELS, Columns, Record
from llview_tui.accounting.store.database import Database

_NAMES = ("source", *LABELS, "parsed")
_LIST = ", ".join(f'"{name}"' for name in _NAMES)
_MARKS = ", ".join("?" * len(_NAMES))
#: Each takes up to a kilobyte.
_MOST_REMEMBERED = 30_000
_BETWEEN = "\x1f"


class Kinds:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._finder = lru_cache(1)(self._make_finder)
        self._place = lru_cache(_MOST_REMEMBERED)(self._find_place)
        self.relabelled = lru_cache(_MOST_REMEMBERED)(self._relabelled)

    def forget(self) -> None:
        """After a rollback, which may have taken some of the numbers back."""
        for remembered in (self._finder, self._place, self.relabelled):
            remembered.cache_clear()

    def of(self, columns: Columns, source: str, machine: str) -> dict[str, Sequence[int]]:
        """The columns `kind` and `place`. `machine` is for records that name none."""
        machines = [machine] * columns.count
        if any(columns.get("machine", ())):
            machines = [one or machine for one in columns["machine"]]
        given = {name: columns[name] for name in LABELS if name in columns} | {"machine": machines}
        names, find = tuple(given), self._finder(source, tuple(given))
        kinds = list(map(find, map(_BETWEEN.join, zip(*given.values(), strict=True))))
        if not all(kinds):
            kinds = [self._parsed(source, names, row) for row in zip(*given.values(), strict=True)]
        return {"kind": kinds, "place": list(map(self._place, machines))}

    def _make_finder(self, source: str, names: Sequence[str]) -> Callable[[str], int]:
        """It takes a job's labels as one text, which is looked up twice as fast as a tuple.

        It gives 0 where a label holds the separator.
        """

        def find(text: str) -> int:
            values = text.split(_BETWEEN)
            return self._parsed(source, names, values) if len(values) == len(names) else 0

        return lru_cache(_MOST_REMEMBERED)(find)

    def _parsed(self, source: str, names: Sequence[str], values: Sequence[str]) -> int:
        labels = Record._field_defaults | dict(zip(names, values, strict=True))
        return self._kind(source, *(labels[name] for name in LABELS), 0)

    def _relabelled(self, kind: int, *labels: tuple[str, str]) -> int:
        """The kind that has these labels as well. Those that are set already stay."""
        row = self._database.run(f"SELECT {_LIST} FROM kinds WHERE kind = ?", [kind]).fetchone()
        old: Mapping[str, str | int] = dict(zip(_NAMES, row, strict=True))
        new = {**old, **{name: value for name, value in labels if not old[name]}}
        return (
            kind if new == old else self._kind(*{**new, "parsed": old["parsed"] or kind}.values())
        )

    def _kind(self, *values: str | int) -> int:
        return self._number("kinds", _LIST, _MARKS, values)

    def _find_place(self, machine: str) -> int:
        return self._number("places", "machine", "?", [machine])

    def _number(self, table: str, names: str, marks: str, values: Sequence[str | int]) -> int:
        database = self._database
        found = database.value(f"SELECT rowid FROM {table} WHERE ({names}) = ({marks})", values)
        insert = f"INSERT INTO {table} ({names}) VALUES ({marks})"
        return int(found or database.run(insert, values).lastrowid or 0)
