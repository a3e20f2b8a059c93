"""A host's files, for transfers; and those of this host."""

import asyncio
import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import NamedTuple

#: Gives the next bytes, at most so many; none at the end.
Read = Callable[[int], Awaitable[bytes]]
Write = Callable[[bytes], Awaitable[object]]


class Entry(NamedTuple):
    #: The type and the permissions, as in `os.stat`.
    mode: int
    size: int
    #: SFTP gives whole seconds.
    modified: float


class Files(ABC):
    """Paths are absolute. A refusal is an OSError, and a lost connection a TransportError."""

    @abstractmethod
    async def stat(self, path: str, *, follow: bool = True) -> Entry | None:
        """None if there is no such file."""

    @abstractmethod
    async def entries(self, folder: str) -> dict[str, Entry]:
        """By name. Links are not followed."""

    @abstractmethod
    async def real_path(self, path: str) -> str: ...

    @abstractmethod
    async def make_folder(self, path: str) -> None: ...

    @abstractmethod
    def reading(self, path: str) -> AbstractAsyncContextManager[Read]: ...

    @abstractmethod
    def creating(self, path: str, mode: int, modified: float) -> AbstractAsyncContextManager[Write]:
        """A file that must not exist yet. The host's umask applies."""

    @abstractmethod
    async def replace(self, path: str, target: str) -> None: ...

    @abstractmethod
    async def remove(self, path: str) -> None: ...


def _entry(status: os.stat_result) -> Entry:
    return Entry(status.st_mode, status.st_size, status.st_mtime)


def _entries(folder: str) -> dict[str, Entry]:
    entries = {}
    with os.scandir(folder) as found:
        for each in found:
            with contextlib.suppress(FileNotFoundError):
                entries[each.name] = _entry(each.stat(follow_symlinks=False))
    return entries


class LocalFiles(Files):
    async def stat(self, path: str, *, follow: bool = True) -> Entry | None:
        await asyncio.sleep(0)
        try:
            return _entry(Path(path).stat(follow_symlinks=follow))
        except (FileNotFoundError, NotADirectoryError):
            return None

    async def entries(self, folder: str) -> dict[str, Entry]:
        return await asyncio.to_thread(_entries, folder)

    async def real_path(self, path: str) -> str:
        return os.path.realpath(path)

    async def make_folder(self, path: str) -> None:
        Path(path).mkdir()

    @contextlib.asynccontextmanager
    async def reading(self, path: str) -> AsyncIterator[Read]:
        with Path(path).open("rb") as file:
            yield lambda size: asyncio.to_thread(file.read, size)

    @contextlib.asynccontextmanager
    async def creating(self, path: str, mode: int, modified: float) -> AsyncIterator[Write]:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield lambda data: asyncio.to_thread(file.write, data)
        os.utime(path, (modified, modified))

    async def replace(self, path: str, target: str) -> None:
        Path(path).replace(target)

    async def remove(self, path: str) -> None:
        Path(path).unlink()
