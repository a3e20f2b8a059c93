"""Where a report or an export goes."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from llview_tui.base.errors import LlviewError
from llview_tui.base.paths import replacing


@contextlib.contextmanager
def destination(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that is replaced only once the new one is whole."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
    else:
        try:
            with replacing(path.resolve(), _mode(path)) as file:
                yield file
        except OSError as error:
            raise LlviewError(f"Cannot write {path}: {error.strerror}") from None


def _mode(path: Path) -> int:
    if not path.exists():
        umask = os.umask(0)
        os.umask(umask)
        return 0o666 & ~umask
    with path.open("rb") as file:
        if file.read(15) == b"SQLite format 3":
            raise LlviewError(f"{path} is a database, and is not written over", "Is it --db?")
    return path.stat().st_mode & 0o777
