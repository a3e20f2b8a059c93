"""Files on this host, or on one that is reached over SSH. Every failure is an InputError."""

import contextlib
import io
import os
import stat
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from llview_tui.backends.transports.base import Command, Transport
from llview_tui.base.errors import InputError
from llview_tui.base.text import decode, one_line
from llview_tui.lml.limits import MAX_BYTES

STANDARD_INPUT = "-"


class Stamp(NamedTuple):
    """Tells whether a file has changed, without reading it."""

    folder: bool
    modified: float
    size: int
    version: object


class Files(ABC):
    #: Seconds between two looks at a file.
    interval: float

    def label(self, path: str) -> str:
        return path

    @abstractmethod
    async def stamp(self, path: str) -> Stamp: ...

    @abstractmethod
    async def open(self, path: str) -> BinaryIO:
        """A seekable file."""

    @abstractmethod
    async def listing(self, folder: str) -> dict[str, float]:
        """When each file in it was last changed, by name."""


def unreadable(label: str, reason: object) -> InputError:
    return InputError(one_line(f"Cannot read {label}: {reason}", 500))


@contextlib.contextmanager
def reading(label: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unreadable(label, error.strerror or error) from None


def read_standard_input() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("Standard input holds no document", "Pipe one in, or name a file.")
    return sys.stdin.buffer.read(MAX_BYTES + 1)


def open_local(path: str) -> BinaryIO:
    """A pipe cannot be read twice, so it is read into memory, up to just past the limit."""
    if path == STANDARD_INPUT:
        return io.BytesIO(read_standard_input())
    with reading(path):
        file = open(path, "rb")  # noqa: PTH123, SIM115 (the caller closes it)
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            return file
        with file:
            return io.BytesIO(file.read(MAX_BYTES + 1))


class LocalFiles(Files):
    interval = 1

    def __init__(self, piped: bytes | None = None) -> None:
        """`piped` is what was on standard input."""
        self._piped = piped
        self._pipe_stamp = Stamp(False, time.time(), 0, "a pipe, which is read once")

    def label(self, path: str) -> str:
        return "standard input" if path == STANDARD_INPUT else path

    async def stamp(self, path: str) -> Stamp:
        if path == STANDARD_INPUT:
            return self._pipe_stamp
        with reading(path):
            found = os.stat(path)  # noqa: PTH116 (a Path would take "" for ".")
        folder = stat.S_ISDIR(found.st_mode)
        if not (folder or stat.S_ISREG(found.st_mode)):
            return self._pipe_stamp
        return Stamp(folder, found.st_mtime, found.st_size, (found.st_ino, found.st_ctime_ns))

    async def open(self, path: str) -> BinaryIO:
        piped = self._piped if path == STANDARD_INPUT else None
        return open_local(path) if piped is None else io.BytesIO(piped)

    async def listing(self, folder: str) -> dict[str, float]:
        found = {}
        with reading(folder), os.scandir(folder) as entries:
            for entry in entries:
                # The writer may be removing it right now.
                with contextlib.suppress(FileNotFoundError):
                    if entry.is_file():
                        found[entry.name] = entry.stat().st_mtime
        return found


class RemoteFiles(Files):
    interval = 5

    def __init__(self, transport: Transport, host: str, timeout: float) -> None:
        self._transport, self._host, self._timeout = transport, host, timeout

    def label(self, path: str) -> str:
        return f"{self._host}:{path}"

    async def stamp(self, path: str) -> Stamp:
        output = await self._run(path, "stat", "-L", "-c", "%f %Y %s %i %z", _operand(path))
        try:
            mode, modified, size, version = decode(output).split(maxsplit=3)
            stamp = Stamp(stat.S_ISDIR(int(mode, 16)), int(modified), int(size), version)
        except ValueError:
            raise unreadable(self.label(path), f"stat printed {decode(output[:80])!r}") from None
        if not (stamp.folder or stat.S_ISREG(int(mode, 16))):
            raise unreadable(self.label(path), "it is neither a file nor a folder")
        return stamp

    async def open(self, path: str) -> BinaryIO:
        return io.BytesIO(await self._run(path, "head", "-c", str(MAX_BYTES + 1), _operand(path)))

    async def listing(self, folder: str) -> dict[str, float]:
        tests = ("-ignore_readdir_race", "-maxdepth", "1", "-type", "f", "-printf", r"%T@ %f\0")
        output = await self._run(folder, "find", "-L", _operand(folder), *tests)
        entries = (os.fsdecode(entry).partition(" ") for entry in output.split(b"\0")[:-1])
        return {name: float(modified) for modified, _, name in entries}

    async def _run(self, path: str, *argv: str) -> bytes:
        result = await self._transport.run(Command(argv, {"LC_ALL": "C"}, timeout=self._timeout))
        if result.exit_code:
            message = decode(result.stderr).strip()
            missing_program = result.exit_code == 127
            raise unreadable(
                self.label(path), message if missing_program else message.rpartition(": ")[2]
            )
        return result.stdout


def _operand(path: str) -> str:
    """Commands start in the home folder. With ./ in front, no name can pass for an option."""
    return path if path.startswith("/") else "./" + path.removeprefix("~/")
