"""A host's files through asyncssh's SFTP client, whichever SSH client carries it."""

import asyncio
import contextlib
import errno
import os
from collections.abc import AsyncIterator, Iterator
from typing import Any

import asyncssh
from asyncssh import SFTPAttrs, SFTPClient
from asyncssh.logging import logger
from asyncssh.sftp import start_sftp_client

from llview_tui.backends.transports.channel import Channel
from llview_tui.backends.transports.files import Entry, Files, Read, Write
from llview_tui.backends.transports.remote import NoSftpError, lost
from llview_tui.base.text import one_line

_LATEST_TIME = 2**32 - 1
_NOT_READ = "the server cannot read it"
_NOT_WRITTEN = "the server cannot write; its disk or your quota may be full"


class SftpFiles(Files):
    def __init__(self, client: SFTPClient, host: str) -> None:
        self._client = client
        self._host = host

    @contextlib.contextmanager
    def _errors(self, failure: str = "the server refuses") -> Iterator[None]:
        """Version 3 of the protocol has one code for all but a few causes."""
        try:
            yield
        except asyncssh.SFTPNoSuchFile:
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT)) from None
        except (asyncssh.SFTPConnectionLost, asyncssh.SFTPNoConnection):
            raise lost(self._host) from None
        except asyncssh.SFTPError as error:
            # OpenSSH's word for a name that is too long is "Bad message".
            vague = error.reason in ("Failure", "Bad message")
            raise OSError(None, failure if vague else one_line(error.reason)) from None
        except (asyncssh.Error, OSError):
            raise lost(self._host) from None

    async def stat(self, path: str, *, follow: bool = True) -> Entry | None:
        ask = self._client.stat if follow else self._client.lstat
        with contextlib.suppress(FileNotFoundError), self._errors():
            return _entry(await ask(os.fsencode(path)))
        return None

    async def entries(self, folder: str) -> dict[str, Entry]:
        with self._errors():
            return {
                os.fsdecode(each.filename): _entry(each.attrs)
                async for each in self._client.scandir(os.fsencode(folder))
                if each.filename not in (b".", b"..")
            }

    async def real_path(self, path: str) -> str:
        with self._errors():
            return os.fsdecode(await self._client.realpath(os.fsencode(path)))

    async def make_folder(self, path: str) -> None:
        with self._errors(_NOT_WRITTEN):
            await self._client.mkdir(os.fsencode(path))

    @contextlib.asynccontextmanager
    async def _open(
        self, path: str, how: str, attrs: SFTPAttrs, failure: str
    ) -> AsyncIterator[asyncssh.SFTPClientFile]:
        with self._errors(failure):
            file = await self._client.open(os.fsencode(path), how, attrs, encoding=None)
        # After a failure the session is given up, and its files with it.
        yield file
        with self._errors(failure):
            await file.close()

    @contextlib.asynccontextmanager
    async def reading(self, path: str) -> AsyncIterator[Read]:
        async def read(size: int) -> bytes:
            with self._errors(_NOT_READ):
                return await file.read(size)

        async with self._open(path, "rb", SFTPAttrs(), _NOT_READ) as file:
            yield read

    @contextlib.asynccontextmanager
    async def creating(self, path: str, mode: int, modified: float) -> AsyncIterator[Write]:
        async def write(data: bytes) -> None:
            with self._errors(_NOT_WRITTEN):
                await file.write(data)

        async with self._open(path, "xb", SFTPAttrs(permissions=mode), _NOT_WRITTEN) as file:
            yield write
            with self._errors():
                await file.utime((min(max(int(modified), 0), _LATEST_TIME),) * 2)

    async def replace(self, path: str, target: str) -> None:
        old, new = os.fsencode(path), os.fsencode(target)
        with self._errors():
            try:
                await self._client.posix_rename(old, new)
            except asyncssh.SFTPOpUnsupported:
                # The protocol's own rename replaces nothing.
                with contextlib.suppress(asyncssh.SFTPNoSuchFile):
                    await self._client.remove(new)
                await self._client.rename(old, new)

    async def remove(self, path: str) -> None:
        with self._errors():
            await self._client.remove(os.fsencode(path))


def _entry(attrs: SFTPAttrs) -> Entry:
    return Entry(attrs.permissions or 0, attrs.size or 0, attrs.mtime or 0)


class _Pipes:
    """A channel, in the shape of the connection, reader and writer that asyncssh's client uses."""

    logger = logger

    def __init__(self, channel: Channel) -> None:
        self.channel = self
        self._channel = channel
        self._received = bytearray()
        self._unsent: asyncio.Queue[bytes] = asyncio.Queue()
        self.tasks = [asyncio.create_task(self._send())]

    async def _send(self) -> None:
        while True:
            await self._channel.write(await self._unsent.get())

    async def readexactly(self, size: int) -> bytes:
        while len(self._received) < size:
            if not (data := await self._channel.read()):
                raise asyncio.IncompleteReadError(b"", size)
            self._received += data
        data = bytes(self._received[:size])
        del self._received[:size]
        return data

    def write(self, data: bytes) -> None:
        self._unsent.put_nowait(data)

    def create_task(self, work: Any, *_: object) -> None:
        self.tasks.append(asyncio.create_task(work))

    def get_extra_info(self, name: str, default: object = None) -> object:
        return default

    def is_closing(self) -> bool:
        return False

    def close(self) -> None:
        """The channel's owner does that."""


@contextlib.asynccontextmanager
async def client_on(channel: Channel) -> AsyncIterator[SFTPClient]:
    """The sftp program is no alternative: it cannot be given a name with a newline."""
    pipes: Any = _Pipes(channel)
    try:
        try:
            loop = asyncio.get_running_loop()
            client = await start_sftp_client(pipes, loop, "replace", pipes, pipes, None, "", 3)
        except asyncssh.Error:
            raise NoSftpError from None
        yield client
    finally:
        for task in pipes.tasks:
            task.cancel()
        await asyncio.gather(*pipes.tasks, return_exceptions=True)
