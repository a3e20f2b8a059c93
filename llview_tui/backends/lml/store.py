"""Where an export goes: a stream, a file that is replaced at once, or a folder with a limit."""

import contextlib
import gzip
import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from llview_tui.backends.lml.recording import frame_name, time_in_name
from llview_tui.base.errors import DocumentError, LlviewError
from llview_tui.base.paths import replacing
from llview_tui.lml.limits import check_size

_LINES_AT_ONCE = 1000


@dataclass(frozen=True)
class Retention:
    frames: int | None = None
    seconds: int | None = None


def write_lines(lines: Iterable[str], file: BinaryIO | gzip.GzipFile) -> None:
    """Fails rather than finish a document that we would refuse to read."""
    source, size, tags = iter(lines), 0, 0
    while chunk := "".join(islice(source, _LINES_AT_ONCE)).encode():
        size, tags = size + len(chunk), tags + chunk.count(b"<")
        try:
            check_size(size, tags)
        except DocumentError as error:
            raise LlviewError(f"The export was given up: {error}") from None
        file.write(chunk)


class Store:
    """A name that ends in a slash, or that is a folder's, makes it a recording."""

    def __init__(self, name: str, mode: int, retention: Retention | None) -> None:
        self.path = Path(name)
        self.recording = name.endswith("/") or self.path.is_dir()
        self._mode, self._retention = mode, retention

    def save(self, lines: Iterable[str], taken: float, now: float) -> None:
        try:
            if self.recording:
                self._make_folder()
                self._write(self.path / frame_name(taken), lines)
                self._prune(frame_name(taken), now)
            else:
                self._write(self.path, lines)
        except OSError as error:
            raise LlviewError(f"Cannot write {self.path}: {error.strerror or error}") from None

    def _write(self, path: Path, lines: Iterable[str]) -> None:
        # A device or a pipe is written to, not replaced. A link stays a link.
        special = path.exists() and not path.is_file()
        real = Path(os.path.realpath(path))
        with path.open("wb") if special else replacing(real, self._mode) as file:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 4, file) as packed:
                    write_lines(lines, packed)
            else:
                write_lines(lines, file)

    def _make_folder(self) -> None:
        """Whoever may read the files may enter it."""
        if not self.path.is_dir():
            self.path.mkdir(mode=0o700, parents=True)
            readers = self._mode & 0o044
            # An inherited setgid bit gives the files the group that is meant to read them.
            setgid = self.path.stat().st_mode & stat.S_ISGID
            self.path.chmod(0o700 | readers | readers >> 2 | setgid)

    def _prune(self, newest: str, now: float) -> None:
        """Removes only files with names that we make."""
        if self._retention is None:
            return
        names = (path.name for path in self.path.iterdir() if path.name != newest)
        times = [(time, name) for name in names if (time := time_in_name(name)) is not None]
        frames, seconds = self._retention.frames, self._retention.seconds
        for count, (time, name) in enumerate(sorted(times, reverse=True), 2):
            if (frames and count > frames) or (seconds and now - time > seconds):
                with contextlib.suppress(FileNotFoundError):
                    (self.path / name).unlink()
