"""Finds parsers and policies by name: ours, and those that other packages register."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from llview_tui.base.errors import ConfigError


class Plugins:
    def __init__(self, noun: str, group: str, built_in: Mapping[str, str]) -> None:
        """`built_in` gives each name's `module:attribute`, as an entry point of `group` would."""
        self._noun, self._group, self._built_in = noun, group, built_in

    def names(self) -> list[str]:
        return list({**self._built_in, **_registered(self._group)})

    def has(self, name: str) -> bool:
        return name in self._built_in or name in _registered(self._group)

    def load(self, name: str) -> Any:
        target = self._built_in.get(name) or _registered(self._group).get(name)
        if target is None:
            known = ", ".join(self.names())
            raise ConfigError(f"There is no {self._noun} {name!r}", f"Choose from: {known}.")
        module, _, attribute = target.partition(":")
        try:
            return getattr(import_module(module), attribute)
        except (ImportError, AttributeError) as error:
            raise ConfigError(f"Cannot load the {self._noun} {name!r}: {error}") from None


@cache
def _registered(group: str) -> dict[str, str]:
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group=group)}
