"""Submissions whose outcome we have yet to learn, kept across restarts.

Each is a file that its owner holds locked. So two like jobs that are submitted at the same time
stay two, and only one that was abandoned is taken up by the next like submission.
"""

import contextlib
import fcntl
import json
import os
import time
from pathlib import Path
from typing import BinaryIO

from llview_tui.base import paths
from llview_tui.launch.receipts import KEEP_DAYS, Ticket

#: By token: those that this process is busy with, for file systems that have no locks.
_held: set[str] = set()
#: Those that no folder would take, with their fingerprints.
_unsaved: dict[Ticket, str] = {}


def _folders() -> list[Path]:
    spare = Path(os.environ.get("TMPDIR") or "/tmp") / f"llview-tui-pending-{os.geteuid()}"
    return [paths.state_folder() / "pending", spare]


class Pending:
    """Call `release` when done with it."""

    def __init__(
        self, fingerprint: str, ticket: Ticket, file: tuple[Path, BinaryIO] | None
    ) -> None:
        self.ticket = ticket
        self._file = file
        _held.add(ticket.token)
        if file is None:
            _unsaved[ticket] = fingerprint

    @classmethod
    def create(cls, fingerprint: str, ticket: Ticket) -> "Pending":
        for folder in _folders():
            path = folder / f"{fingerprint}-{ticket.token}"
            with contextlib.suppress(OSError), contextlib.ExitStack() as undo:
                paths.make_private_folder(folder)
                stream = undo.enter_context(path.open("xb", buffering=0))
                undo.callback(path.unlink)
                # Until it is written, nobody else tries the lock.
                _lock(stream)
                stream.write(json.dumps(ticket).encode())
                os.fsync(stream.fileno())
                undo.pop_all()
                return cls(fingerprint, ticket, (path, stream))
        return cls(fingerprint, ticket, None)

    @classmethod
    def abandoned(cls, fingerprint: str) -> "Pending | None":
        for ticket, its in list(_unsaved.items()):
            if its == fingerprint and ticket.token not in _held:
                return cls(fingerprint, ticket, None)
        for path in _files():
            with (
                contextlib.suppress(OSError, ValueError, TypeError),
                contextlib.ExitStack() as undo,
            ):
                # It must not outlive its receipt, or it would seem never to have been claimed.
                if time.time() - path.stat().st_mtime > (KEEP_DAYS - 1) * 86400:
                    path.unlink()
                elif path.name.startswith(fingerprint):
                    stream = undo.enter_context(path.open("r+b"))
                    ticket = Ticket(*json.load(stream))
                    if ticket.token not in _held and _lock(stream) and path.exists():
                        undo.pop_all()
                        return cls(fingerprint, ticket, (path, stream))
        return None

    def settle(self) -> None:
        """Its outcome has been told, so the same submission is a new one from now on."""
        _unsaved.pop(self.ticket, None)
        if self._file:
            with contextlib.suppress(OSError):
                self._file[0].unlink()

    def release(self) -> None:
        _held.discard(self.ticket.token)
        if self._file:
            self._file[1].close()


def _files() -> list[Path]:
    files: list[Path] = []
    for folder in _folders():
        with contextlib.suppress(OSError):
            if folder.lstat().st_uid == os.geteuid():
                files += sorted(folder.iterdir())
    return files


def _lock(stream: BinaryIO) -> bool:
    """False if another holds it."""
    try:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
