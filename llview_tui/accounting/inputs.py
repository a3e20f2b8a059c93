"""The logs in what the user names: files, folders and pipes, however they are packed."""

import contextlib
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from llview_tui.accounting.parsers.base import Log
from llview_tui.accounting.parsers.packing import FAILURES, Stream, failure, is_hidden, unpack
from llview_tui.base.errors import InputError
from llview_tui.base.text import natural_key

_STANDARD_INPUT = Path("-")


class Input:
    """One log. It can be opened once, and only until the next one is asked for."""

    def __init__(self, stream: Stream) -> None:
        self.name, self._stream = stream.name, stream

    @contextlib.contextmanager
    def open(self) -> Iterator[Log]:
        try:
            yield Log(self.name, self._stream.read)
        except InputError:
            # Damage is the likelier cause of whatever else was found wrong.
            self._stream.check()
            raise
        self._stream.check()


def unpacked(name: str, file: IO[bytes]) -> Iterator[Input]:
    """The logs in an open file, which need not be seekable."""
    return map(Input, unpack(Stream.of_file(name, file)))


class _File(NamedTuple):
    path: Path
    #: None for a pipe.
    size: int | None
    #: Why it cannot be listed.
    error: OSError | None = None


class Inputs:
    def __init__(self, paths: Iterable[Path | str]) -> None:
        self._folders: set[tuple[int, int]] = set()
        self._files = [file for path in paths for file in self._named(Path(path))]
        sizes = [file.size for file in self._files]
        self._total = 0 if None in sizes else sum(filter(None, sizes))
        self._done = 0
        self._open: IO[bytes] | None = None

    def __iter__(self) -> Iterator[Input]:
        for file in self._files:
            yield from self._inputs(file)
            self._done += file.size or 0

    def share(self) -> float | None:
        """How much of all the bytes has been read. A pipe's length is not known."""
        if not self._total:
            return None
        return min(1, (self._done + (self._open.tell() if self._open else 0)) / self._total)

    def _inputs(self, file: _File) -> Iterator[Input]:
        piped = file.path == _STANDARD_INPUT and file.size is None
        name = "standard input" if piped else str(file.path)
        try:
            if file.error:
                raise file.error
            with contextlib.nullcontext(sys.stdin.buffer) if piped else file.path.open("rb") as one:
                self._open = one
                yield from unpacked(name, one)
        except FAILURES as error:
            yield Input(Stream.failed(name, error))
        finally:
            self._open = None

    def _named(self, path: Path) -> Iterable[_File]:
        if path == _STANDARD_INPUT:
            # The program puts an empty one in its place, which would pass for an empty log.
            if sys.__stdin__ is None:
                raise InputError("Cannot read standard input: it is closed")
            return [_File(path, None)]
        try:
            status = path.stat()
        except OSError as error:
            raise failure(str(path), error) from None
        if stat.S_ISDIR(status.st_mode):
            return self._within(path)
        return [_File(path, status.st_size if stat.S_ISREG(status.st_mode) else None)]

    def _within(self, folder: Path) -> Iterator[_File]:
        """Links are followed, but no folder is read twice. A pipe in there could block forever."""
        waiting = [folder]
        while waiting:
            path = waiting.pop()
            try:
                status = path.stat()
                identity = status.st_dev, status.st_ino
                if stat.S_ISREG(status.st_mode):
                    yield _File(path, status.st_size)
                elif stat.S_ISDIR(status.st_mode) and identity not in self._folders:
                    self._folders.add(identity)
                    names = sorted((one.name for one in path.iterdir()), key=natural_key)
                    waiting += (path / name for name in names[::-1] if not is_hidden(name))
            except OSError as error:
                yield _File(path, 0, error)
