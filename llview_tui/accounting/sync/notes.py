"""How far each sync has come. It is kept in the store itself, so the two cannot part."""

import asyncio
import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, TypeVar

from llview_tui.accounting.books import Books, Location, open_books
from llview_tui.backends.source import Cluster, Source

T = TypeVar("T")


async def with_books(location: Location, work: Callable[[Books], T], write: bool = False) -> T:
    def run() -> T:
        with open_books(location, write=write) as books:
            return work(books)

    return await asyncio.to_thread(run)


def recall(books: Books, name: str) -> Any:
    return json.loads(books.database.note(name) or "null")


def remember(books: Books, name: str, value: object) -> None:
    books.database.set_note(name, json.dumps(value))


def start_over(books: Books) -> None:
    """The next sync fetches everything again."""
    with books.database.writing():
        books.database.run(
            "DELETE FROM notes WHERE name LIKE ? OR name LIKE ?", ['["sync",%', '["log",%']
        )


def note_name(*parts: str) -> str:
    return json.dumps(parts)


@dataclass
class Bookmark:
    """The store has every run that ended from `first` to `last`, by the cluster's clock."""

    first: int = 0
    last: int = 0
    #: When the last whole sync was, by the same clock.
    reached: int = 0
    #: The length of the next window. 0 for the usual one.
    span: int = 0
    #: The runs whose ends are still to come.
    awaited: dict[str, int] = field(default_factory=dict)
    #: When the last sync began, by our clock, and why it failed.
    tried: float = 0
    failure: str = ""

    @staticmethod
    async def name(cluster: Cluster, everyone: bool = False) -> str:
        """What "everyone" comes to depends on who asks, where a site hides others' jobs."""
        machine = await cluster.backend.machine()
        whose = "everyone" if everyone else "own"
        return note_name("sync", machine.identity or machine.name, cluster.backend.user, whose)

    @classmethod
    def read(cls, books: Books, name: str) -> "Bookmark":
        return cls(**recall(books, name) or {})

    def write(self, books: Books, name: str) -> None:
        remember(books, name, asdict(self))


class Owner(NamedTuple):
    """Whose records are "mine" at the end of a route, for when that cluster does not answer."""

    user: str
    #: Empty for any.
    machine: str = ""

    @classmethod
    def read(cls, books: Books, source: Source) -> "Owner | None":
        known = recall(books, _route(source))
        return cls(*known) if known else None

    def write(self, books: Books, source: Source) -> None:
        remember(books, _route(source), self)


def _route(source: Source) -> str:
    place = [source.ssh, source.ssh_config, source.backend]
    return note_name("route", str(os.getuid()), *(str(one or "") for one in place))
