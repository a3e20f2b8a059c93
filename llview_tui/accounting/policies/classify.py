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
from llview_tui.accounting.store.totals import tidy
from llview_tui.base.errors import ConfigError
from llview_tui.model.attributes import REAL, WORD

_SEPARATORS = ",;\t|"
#: Its mark may part the thousands or the decimals.
_DOUBTFUL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True, eq=False)
class _Lookup:
    values: dict[str, Any]

    def __call__(self, key: object) -> Any:
        """A quotient or a rounded number is a float, even where it is whole."""
        return self.values.get(str(tidy(key)))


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
        #: The places of all but the key, by their titles.
        self.columns: dict[str, int] = {}
        for separator in _SEPARATORS:
            rows = self._rows(text, separator)
            for _, titles in rows:
                places = [n for n, title in enumerate(titles) if is_key(title)]
                if places and sum(map(bool, titles)) > 1:
                    self._key = min(places, key=lambda n: _name(titles[n]) != key)
                    self._take(titles, rows)
                    return
        raise ConfigError(f"{path} has no heading with a column {key!r} and at least one other")

    def _take(self, titles: list[str], rows: Iterator[tuple[int, list[str]]]) -> None:
        if twice := [title for title in titles if title and titles.count(title) > 1]:
            raise ConfigError(f"{self._path} has the column {twice[0]!r} twice")
        self.columns = {title: n for n, title in enumerate(titles) if title and n != self._key}
        self._width, self._body = len(titles), [one for one in rows if one[1] != titles]

    def _rows(self, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
        """Each with its first line."""
        # The last row is then empty, unless an open quote has swallowed the rest of the file.
        file = io.StringIO(f"{text}\n\n\n", newline=None)
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        first, last, cells = 0, 0, list[str]()
        try:
            for cells in reader:
                first, last = last + 1, reader.line_num
                if any(cell.strip() for cell in cells) and not cells[0].startswith("#"):
                    yield first, [cell.strip() for cell in cells]
        except csv.Error as error:
            raise ConfigError(f"{self._path}, line {reader.line_num}: {error}") from None
        # Before the heading is found, the separator may be the wrong one.
        if cells and self.columns:
            raise ConfigError(f"{self._path}, line {first}: a quote is never closed")

    def values(self, title: str, numeric: bool) -> dict[str, Any]:
        found: dict[str, Any] = {}
        place = self.columns[title]
        has_commas = any("," in "".join(cells[place : place + 1]) for _, cells in self._body)
        for line, cells in self._body:
            where = f"{self._path}, line {line}"
            if any(cells[self._width :]):
                raise ConfigError(f"{where}: it has more cells than the heading")
            cells = cells + [""] * self._width
            key, text = cells[self._key], cells[place]
            if numeric and has_commas and _DOUBTFUL.fullmatch(text):
                whole, decimal = re.sub("[.,]", "", text), text.replace(",", ".") + "0"
                raise ConfigError(
                    f"{where}: {title} is {text!r}, which can be read in two ways",
                    f"Write {whole} or {decimal}.",
                )
            try:
                value = REAL.parse(text.replace(",", ".")) if numeric and text else text or None
            except ValueError:
                raise ConfigError(f"{where}: {title} is {text!r}, not a number") from None
            if found.setdefault(key, value) != value:
                raise ConfigError(f"{where}: {key!r} has another {title} further up")
        return found
