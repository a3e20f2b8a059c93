"""Looks a property up in a table, each of whose other columns becomes a property.

The table is read with each report, so a change to it applies to the past as well.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from llview_tui.accounting.expressions import Apply
from llview_tui.accounting.policies.base import Context, Policy
from llview_tui.accounting.properties import Property
from llview_tui.base.errors import ConfigError
from llview_tui.model.attributes import REAL, WORD

_SEPARATORS = ",;\t|"


@dataclass(frozen=True, eq=False)
class _Lookup:
    values: dict[str, Any]

    def __call__(self, key: object) -> Any:
        return self.values.get(str(key))


class Classify(Policy):
    def __init__(self, context: Context) -> None:
        options, catalog = context.options, context.catalog
        by, path = catalog[options.get("by", str)], options.get("table", str)
        numbers = {_name(one) for one in options.texts("numbers")}
        key = _name(options.get("key", str, by.name))

        def is_key(title: str) -> bool:
            return _name(title) == key or catalog.find(_name(title)) is by

        table = _Table(path, context.read(path), is_key, key)
        if unknown := numbers - set(map(_name, table.columns)):
            options.fail("numbers", f"names {unknown.pop()!r}, which is no column of {path}")
        for title in table.columns:
            numeric = _name(title) in numbers
            value = Apply(_Lookup(table.values(title, numeric)), by.expression, not numeric)
            about = f"By {by.name}, from {path}"
            shown = title.capitalize() if title.islower() else title
            catalog.add(
                Property(_name(title), shown, about, REAL if numeric else WORD, expression=value)
            )


def _name(title: str) -> str:
    return re.sub(r"\W+", "_", title.strip().lower()).strip("_")


class _Table:
    """A CSV file as spreadsheets save it: with any usual separator, perhaps below a title."""

    def __init__(self, path: str, text: str, is_key: Callable[[str], bool], key: str) -> None:
        self._path = path
        for separator in _SEPARATORS:
            rows = self._rows(text, separator)
            for _, titles in rows:
                places = [n for n, title in enumerate(titles) if is_key(title)]
                if places and sum(map(bool, titles)) > 1:
                    self._key, self._body = places[0], [one for one in rows if one[1] != titles]
                    self._width = len(titles)
                    self.columns = {t: n for n, t in enumerate(titles) if t and n != self._key}
                    return
        raise ConfigError(f"{path} has no heading with a column {key!r} and at least one other")

    def _rows(self, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
        file = io.StringIO(text, newline=None)
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells) and not cells[0].startswith("#"):
                    yield reader.line_num, [cell.strip() for cell in cells]
        except csv.Error as error:
            raise ConfigError(f"{self._path}, line {reader.line_num}: {error}") from None

    def values(self, title: str, numeric: bool) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for line, cells in self._body:
            where = f"{self._path}, line {line}"
            if any(cells[self._width :]):
                raise ConfigError(f"{where}: it has more cells than the heading")
            cells = cells + [""] * self._width
            key, text = cells[self._key], cells[self.columns[title]]
            try:
                value = REAL.parse(text.replace(",", ".")) if numeric and text else text or None
            except ValueError:
                raise ConfigError(f"{where}: {title} is {text!r}, not a number") from None
            if found.setdefault(key, value) != value:
                raise ConfigError(f"{where}: {key!r} has another {title} further up")
        return found
