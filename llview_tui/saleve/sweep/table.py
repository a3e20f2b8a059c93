"""A sweep's results as one table, with each instance's parameters and what it printed."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TextIO

from llview_tui.base import output
from llview_tui.model.tasks import Cell, Instance
from llview_tui.saleve.results import Taken
from llview_tui.saleve.sweep.printed import MOST_RESULTS, NUMBER, Printed, read_output

_PADDED = re.compile("0[0-9]+")
#: JSON has no such numbers. They stay text, and leave the rest of their column numbers.
_NOT_FINITE = re.compile("[-+]?(?:nan|inf|infinity)", re.IGNORECASE)


class _Bare:
    """A number as it was written. It is no text, so CSV does not take -1 for a formula."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def _number(text: str) -> float | None:
    if len(text) > 40 or not NUMBER.fullmatch(text) or _PADDED.fullmatch(text):
        return None
    number = int(text) if text.lstrip("+-").isdecimal() else float(text)
    return number if math.isfinite(number) else None


def _typed(values: Sequence[str | None], exact: bool) -> Sequence[object]:
    """Numbers, if the whole column is. 007 keeps it text, and with `exact` so does 1.10."""
    typed: list[object] = []
    for text in values:
        if not text or _NOT_FINITE.fullmatch(text):
            typed.append(text or None)
        elif (number := _number(text)) is None or (exact and str(number) != text):
            return values
        else:
            typed.append(number)
    return typed


class Table:
    def __init__(self, parameters: Sequence[str]) -> None:
        self._parameters = parameters
        self._printed: dict[int, Printed] = {}
        self.instances: Sequence[Instance] = ()

    def add(self, taken: Taken) -> None:
        printed = read_output(taken.stdout)
        # What a failed instance has printed may be cut anywhere, and is no result.
        self._printed[taken.number] = (
            printed if taken.cell is Cell.DONE else Printed(printed.last_line, says_more=True)
        )

    def columns(self, for_people: bool = False) -> dict[str, Sequence[str | None]]:
        """The parameters keep their names. Any other column makes way with an underscore."""
        rows = self.instances
        printed = [self._printed.get(one.number, Printed()) for one in rows]
        names = list({name: None for one in printed for name in one.named})[:MOST_RESULTS]
        table: dict[str, Sequence[str | None]] = {}

        def add(name: str, values: Sequence[object]) -> None:
            while name in table or name in self._parameters:
                name += "_"
            table[name] = [None if value is None else str(value) for value in values]

        add("instance", [one.number for one in rows])
        for index, name in enumerate(self._parameters):
            table[name] = [one.words[index] for one in rows]
        add("status", [one.cell.word for one in rows])
        add("exit_code", [one.exit_code for one in rows])
        seconds = [None if one.seconds is None else f"{one.seconds:.3f}" for one in rows]
        add("elapsed_seconds", seconds)
        for name in names:
            values = [one.named.get(name) for one in printed]
            # A command that only repeats a parameter adds nothing.
            if name not in self._parameters or any(map(_differs, values, table[name])):
                add(name + "_" * (name in ("reason", "output")), values)
        reasons = [one.why for one in rows]
        lasts = [one.last_line * (one.says_more or not for_people) for one in printed]
        for name, texts in (("reason", reasons), ("output", lasts)):
            if any(texts) or not for_people:
                add(name, texts)
        return table

    def write(self, form: str, out: TextIO) -> None:
        columns = self.columns(for_people=form == "table")
        if form == "json":
            *rest, last = columns
            typed = {name: _typed(columns[name], name in self._parameters) for name in rest}
            output.write_json(_records({**typed, last: columns[last]}), out)
        elif form == "csv":
            bare = {name: list(map(_for_csv, values)) for name, values in columns.items()}
            output.write_csv(list(columns), _records(bare), out)
        else:
            self._write_for_people(columns, out)

    def _write_for_people(self, columns: dict[str, Sequence[str | None]], out: TextIO) -> None:
        right = {i for i, one in enumerate(columns.values()) if _typed(one, False) is not one}
        rows = ([cell or "" for cell in row] for row in zip(*columns.values(), strict=True))
        output.write_table(list(columns), rows, right, out)


def _differs(value: str | None, parameter: str | None) -> bool:
    return value is not None and value != parameter


def _for_csv(text: str | None) -> object:
    return _Bare(text) if text and NUMBER.fullmatch(text) else text


def _records(columns: Mapping[str, Sequence[object]]) -> Iterator[dict[str, object]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
