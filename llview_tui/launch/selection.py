"""Which files a list of patterns means, on either host, and where each lands."""

import asyncio
import contextlib
import posixpath
import re
import stat
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeVar

from llview_tui.backends.transports.files import Entry, Files
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import visible

T = TypeVar("T")

#: Requests in flight. A file takes several round trips, however small it is.
WIDTH = 48
#: A file in transit, with the time at which it was begun.
PART = re.compile(r"\.llview-(\d+)-[0-9a-f]{12}\.part")
_WILDCARD = re.compile(r"[*?\[]")


class TransferError(LlviewError):
    """A file cannot be staged or fetched."""


class Item(NamedTuple):
    path: str
    entry: Entry


@contextlib.contextmanager
def trying(action: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TransferError(f"Cannot {action} {visible(path)}: {error.strerror}") from None


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[object]]) -> None:
    """Many at a time. The first failure stops the others, and is raised as it is."""
    waiting = list(items)[::-1]

    async def worker() -> None:
        while waiting:
            await work(waiting.pop())

    try:
        async with asyncio.TaskGroup() as group:
            for _ in waiting[:WIDTH]:
                group.create_task(worker())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


class _Folder(NamedTuple):
    path: str
    name: str
    #: The real paths of the folders that lead here, and last its own.
    trail: tuple[str, ...]


class Selection:
    """Links are followed, so that what arrives is of use on the other host."""

    def __init__(self, files: Files, base: str, home: str, avoid: str | None = None) -> None:
        """`avoid` is the real path of the transfer's target, where that is on the same host."""
        self._files = files
        self._base = base
        self._home = home
        self._avoid = avoid
        self._unread: list[_Folder] = []
        self._open_folders = asyncio.Semaphore(WIDTH)
        #: Files and folders, by their paths below the target.
        self.items: dict[str, Item] = {}
        self.unmatched: list[str] = []

    async def add(self, patterns: Sequence[str]) -> None:
        for pattern in dict.fromkeys(patterns):
            if not (matches := await self._match(pattern)):
                self.unmatched.append(pattern)
            await for_each(matches.items(), lambda match: self._take_match(*match))
        while self._unread:
            level, self._unread = self._unread, []
            await for_each(level, self._read)

    async def _match(self, pattern: str) -> dict[str, Entry]:
        """By paths that are relative to the base, or absolute."""
        if not pattern or "\0" in pattern:
            return {}
        start, rest = ("/", pattern[1:]) if pattern.startswith("/") else ("", pattern)
        if entry := await self._stat(pattern.rstrip("/") or "/"):
            return {pattern: entry}
        if pattern.partition("/")[0] == "~":
            start, rest = self._home, pattern[2:]
        matches = await self._glob(start, [part for part in rest.split("/") if part])
        if pattern.endswith("/"):
            return {path: entry for path, entry in matches.items() if _may_be_folder(entry)}
        return matches

    async def _glob(self, path: str, parts: list[str]) -> dict[str, Entry]:
        if not parts:
            return {path: entry} if (entry := await self._stat(path)) else {}
        part, *rest = parts
        literal = posixpath.join(path, part)
        if not _WILDCARD.search(part) or await self._stat(literal):
            return await self._glob(literal, rest)
        entry = await self._stat(path, follow=True)
        if not entry or not stat.S_ISDIR(entry.mode):
            return {}
        matches = await self._glob(path, rest) if part == "**" and rest else {}
        deeper = []
        for name, entry in (await self._entries(self._full(path))).items():
            if not fnmatchcase(name, part) or (name.startswith(".") and not part.startswith(".")):
                continue
            child = posixpath.join(path, name)
            if not rest:
                matches[child] = entry
            elif stat.S_ISDIR(entry.mode) or (stat.S_ISLNK(entry.mode) and part != "**"):
                deeper.append(child)

        async def descend(child: str) -> None:
            matches.update(await self._glob(child, parts if part == "**" else rest))

        await for_each(deeper, descend)
        return matches

    def _full(self, path: str) -> str:
        return posixpath.join(self._base, path)

    async def _stat(self, path: str, *, follow: bool = False) -> Entry | None:
        with trying("read", self._full(path)):
            return await self._files.stat(self._full(path), follow=follow)

    async def _entries(self, folder: str) -> dict[str, Entry]:
        async with self._open_folders:
            with trying("read", folder):
                entries = await self._files.entries(folder)
        for name in entries:
            if name in ("", ".", "..") or "/" in name or "\0" in name:
                raise TransferError(
                    f"The server lists '{visible(name)}' in {visible(folder)}, which is no name"
                )
        return {name: entries[name] for name in sorted(entries) if not PART.fullmatch(name)}

    async def _take_match(self, path: str, entry: Entry) -> None:
        name = posixpath.normpath(path)
        if name.startswith("/") or name.partition("/")[0] == "..":
            name = posixpath.basename(posixpath.normpath(self._full(path)))
            if not name:
                raise TransferError(f"Cannot copy {visible(path)}: it is the whole file system")
        await self._take(self._full(path), "" if name == "." else name, entry, ())

    async def _take(self, path: str, name: str, entry: Entry, trail: tuple[str, ...]) -> None:
        linked = stat.S_ISLNK(entry.mode)
        if linked:
            if not (target := await self._stat(path, follow=True)):
                raise TransferError(f"Cannot copy {visible(path)}: the link leads nowhere")
            entry = target
        if stat.S_ISDIR(entry.mode):
            if linked or not trail:
                with trying("read", path):
                    real = await self._files.real_path(path)
            else:
                real = posixpath.join(trail[-1], posixpath.basename(path))
            if real == self._avoid and name:
                return
            if any(is_within(passed, real) for passed in trail):
                raise TransferError(f"Cannot copy {visible(path)}: the link leads in a circle")
            self._unread.append(_Folder(path, name, (*trail, real)))
        elif not stat.S_ISREG(entry.mode):
            raise TransferError(f"Cannot copy {visible(path)}: it is neither a file nor a folder")
        await self._claim(name, Item(path, entry))

    async def _claim(self, name: str, item: Item) -> None:
        first = self.items.setdefault(name, item)
        if first.path == item.path or stat.S_ISDIR(first.entry.mode & item.entry.mode):
            return
        with trying("read", item.path):
            if await self._files.real_path(first.path) == await self._files.real_path(item.path):
                return
        raise TransferError(
            f"{visible(first.path)} and {visible(item.path)} would both become {visible(name)}"
        )

    async def _read(self, folder: _Folder) -> None:
        async def take(name: str) -> None:
            path = posixpath.join(folder.path, name)
            await self._take(path, posixpath.join(folder.name, name), entries[name], folder.trail)

        entries = await self._entries(folder.path)
        await for_each(entries, take)


def _may_be_folder(entry: Entry) -> bool:
    return stat.S_ISDIR(entry.mode) or stat.S_ISLNK(entry.mode)
