"""How far each sync has come. It is kept in the store itself, so the two cannot part."""

import asyncio
import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, TypeVar

from llview_tui.accounting.books import Books, Location, open_books
from llview_tui.backends.source import Cluster, Source
from llview_tui.base.errors import StoreError
from llview_tui.base.shapes import fields_for, require_times, shaped

T = TypeVar("T")

#: Their records need nothing that came before. Any other file is read whole when it has changed.
RESUMABLE = ("sge", "sge-json", "pbs", "jobcomp", "lsf", "egee")
_DAMAGE = (ValueError, TypeError, RecursionError)


async def with_books(location: Location, work: Callable[[Books], T], write: bool = False) -> T:
    def run() -> T:
        with open_books(location, write=write) as books:
            return work(books)

    return await asyncio.to_thread(run)


def _recall(books: Books, name: str, make: Callable[[Any], T]) -> T | None:
    if (text := books.database.note(name)) is None:
        return None
    try:
        return make(json.loads(text))
    except _DAMAGE:
        raise StoreError(
            f"A note of how far a sync has come is damaged in {books.database.path}",
            "`acct rebuild` drops it, and keeps the records.",
        ) from None


def remember(books: Books, name: str, value: object) -> None:
    books.database.set_note(name, json.dumps(value))


def start_over(books: Books) -> None:
    """The next sync fetches everything again."""
    with books.database.writing():
        books.database.run(
            "DELETE FROM notes WHERE name LIKE ? OR name LIKE ?", ['["sync",%', '["log",%']
        )


def last_sync(books: Books, everyone: bool = False) -> int:
    """Of any cluster, by its clock. 0 if there was none."""
    pattern = '["sync",%' + '"everyone"]' * everyone
    with books.database.reading():
        names = books.database.run("SELECT name FROM notes WHERE name LIKE ?", [pattern])
        marks = [Bookmark.read(books, name) for (name,) in names.fetchall()]
    return max((mark.reached for mark in marks), default=0)


def drop_damaged(books: Books) -> int:
    """Returns how many. The next sync fetches again what they stood for."""
    kinds: dict[str, Callable[[Any], object]]
    kinds = {"sync": Bookmark.of_json, "log": Place.of_json, "route": Owner.of_json}
    database, count = books.database, 0
    with database.writing():
        for kind, make in kinds.items():
            # As bytes, since SQLite's module refuses a text that is not UTF-8.
            query = "SELECT name, CAST(value AS BLOB) FROM notes WHERE name LIKE ?"
            for name, data in database.run(query, [f'["{kind}",%']).fetchall():
                try:
                    make(json.loads(data.decode()))
                except _DAMAGE:
                    database.run("DELETE FROM notes WHERE name = ?", [name])
                    count += 1
    return count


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
        return _recall(books, name, cls.of_json) or cls()

    @classmethod
    def of_json(cls, data: Any) -> "Bookmark":
        mark = cls(**(given := fields_for(cls, data)))
        require_times(mark.first, mark.last, mark.reached, mark.span, mark.tried)
        require_times(*mark.awaited.values())
        if given.keys() != vars(mark).keys() or not all(map(str.isprintable, mark.awaited)):
            raise ValueError("a name is garbled")
        return mark

    def write(self, books: Books, name: str) -> None:
        remember(books, name, asdict(self))


class Place(NamedTuple):
    """How far a file has been read."""

    offset: int = 0
    lines: int = 0
    #: Of the bytes at the file's start and of those before the offset.
    digest: str = ""
    #: Empty unless reading can go on from the offset.
    format: str = ""
    #: The file's size and time, if nothing in it was held back.
    seen: str = ""

    @classmethod
    def read(cls, books: Books, name: str) -> "Place":
        return _recall(books, name, cls.of_json) or cls()

    @classmethod
    def of_json(cls, data: Any) -> "Place":
        offset, lines, *texts = data
        digest, form, seen = shaped(list[str], texts)
        if min(shaped(list[int], [offset, lines])) < 0 or form not in ("", *RESUMABLE):
            raise ValueError("it is no place in a log")
        return cls(offset, lines, digest, form, seen)


class Owner(NamedTuple):
    """Whose records are "mine" at the end of a route, for when that cluster does not answer."""

    user: str
    #: Empty for any.
    machine: str = ""

    @classmethod
    def read(cls, books: Books, source: Source) -> "Owner | None":
        return _recall(books, _route(source), cls.of_json)

    @classmethod
    def of_json(cls, data: Any) -> "Owner":
        user, machine = shaped(list[str], data)
        return cls(user, machine)

    def write(self, books: Books, source: Source) -> None:
        remember(books, _route(source), self)


def _route(source: Source) -> str:
    place = [source.ssh, source.ssh_config, source.backend]
    return note_name("route", str(os.getuid()), *(str(one or "") for one in place))
