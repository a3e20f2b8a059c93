"""Reads one table of accounting.toml, and says exactly what is wrong with it."""

from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

from llview_tui.base.errors import ConfigError

T = TypeVar("T")

_WANTED: dict[type, str] = {
    **{str: "text in quotes", float: "a number", int: "a whole number", bool: "true or false"},
    **{list: "a list", dict: "a table"},
}


class Options:
    def __init__(self, table: Mapping[str, Any] | None = None, where: str = "") -> None:
        #: Starts each message, as in "site.toml: sources.eddie.".
        self._table, self.where = table or {}, where
        self._asked: list[str] = []

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        """Without a default, the key is required."""
        self._asked.append(key)
        value: Any = self._table.get(key, default)
        if value is None:
            self.fail(key, "is missing")
        if type(value) is not kind and (kind, type(value)) != (float, int):
            self.fail(key, f"must be {_WANTED[kind]}, not {value!r}")
        found: T = value
        return found

    def date(self, key: str) -> str:
        """As text, whether it was written in quotes or as one of TOML's own dates."""
        self._asked.append(key)
        return str(self._table.get(key, ""))

    def texts(self, key: str) -> list[str]:
        values = self.get(key, list, [])
        if not all(isinstance(one, str) for one in values):
            self.fail(key, "must be a list of texts")
        return values

    def table(self, key: str) -> "Options":
        return Options(self.get(key, dict, {}), f"{self.where}{key}.")

    def tables(self, key: str) -> list["Options"]:
        values = self.get(key, list, [])
        if not all(isinstance(one, dict) for one in values):
            self.fail(key, "must be a list of tables")
        return [Options(one, f"{self.where}{key}[{n}].") for n, one in enumerate(values, 1)]

    def names(self) -> list[str]:
        return list(self._table)

    def finish(self) -> None:
        """A mistyped key must not pass unnoticed: it could change what people are charged."""
        for key in self._table:
            if key not in self._asked:
                known = ", ".join(dict.fromkeys(self._asked)) or "none"
                self.fail(key, f"is not a setting (known here: {known})")

    def fail(self, key: str, problem: str) -> NoReturn:
        raise ConfigError(f"{self.where}{key} {problem}")
