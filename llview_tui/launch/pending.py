"""Submissions whose outcome we have yet to learn, kept across restarts.

Each is a file that its owner holds locked. So two like jobs that are submitted at the same time
stay two, and only one that was abandoned is taken up by the next submission to its folder.
"""

import contextlib
import fcntl
import json
import os
import time
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO, NamedTuple

from llview_tui.backends.abilities.launch import Submission
from llview_tui.base import paths
from llview_tui.launch.journal import Entry
from llview_tui.launch.receipts import KEEP_DAYS, Ticket


class Sent(NamedTuple):
    #: Starts with what all submissions to one folder have in common.
    fingerprint: str
    ticket: Ticket
    submission: Submission
    entry: Entry

    def dumps(self) -> bytes:
        parts = (self.fingerprint, self.ticket, asdict(self.submission), self.entry.record())
        return json.dumps(parts).encode()

    @classmethod
    def loads(cls, data: bytes) -> "Sent":
        fingerprint, ticket, submission, entry = json.loads(data)
        return cls(fingerprint, Ticket(*ticket), Submission(**submission), Entry.of_record(entry))


#: By token: those that this process is busy with or has settled, as locks and removals may fail.
_held: set[str] = set()
#: By token: those that no folder would take.
_unsaved: dict[str, Sent] = {}


def _folders() -> list[Path]:
    spare = Path(os.environ.get("TMPDIR") or "/tmp") / f"llview-tui-pending-{os.geteuid()}"
    return [paths.state_folder() / "pending", spare]


class Pending:
    """Call `release` when done with it."""

    def __init__(self, sent: Sent, file: tuple[Path, BinaryIO] | None) -> None:
        self.sent, self._file, self._settled = sent, file, False
        _held.add(sent.ticket.token)
        if file is None:
            _unsaved[sent.ticket.token] = sent

    @classmethod
    def create(cls, sent: Sent) -> "Pending":
        for folder in _folders():
            path = folder / f"{sent.fingerprint}-{sent.ticket.token}"
            with contextlib.suppress(OSError), contextlib.ExitStack() as undo:
                paths.make_private_folder(folder)
                stream = undo.enter_context(path.open("xb", buffering=0))
                undo.callback(path.unlink)
                # Until it is written, nobody else tries the lock.
                _lock(stream)
                stream.write(sent.dumps())
                os.fsync(stream.fileno())
                undo.pop_all()
                return cls(sent, (path, stream))
        return cls(sent, None)

    @classmethod
    def abandoned(cls, start: str) -> "Pending | None":
        """One whose fingerprint starts like that."""
        for token, sent in list(_unsaved.items()):
            if sent.fingerprint.startswith(start) and token not in _held:
                return cls(sent, None)
        for path in _files():
            with (
                contextlib.suppress(OSError, ValueError, TypeError, KeyError, AttributeError),
                contextlib.ExitStack() as undo,
            ):
                # It must not outlive its receipt, or it would seem never to have been claimed.
                if time.time() - path.stat().st_mtime > (KEEP_DAYS - 1) * 86400:
                    path.unlink()
                elif path.name.startswith(start):
                    stream = undo.enter_context(path.open("r+b"))
                    sent = Sent.loads(stream.read())
                    if sent.ticket.token not in _held and _lock(stream) and path.exists():
                        undo.pop_all()
                        return cls(sent, (path, stream))
        return None

    def settle(self) -> None:
        """Its outcome has been told, so the same submission is a new one from now on."""
        self._settled = True
        _unsaved.pop(self.sent.ticket.token, None)
        if self._file:
            with contextlib.suppress(OSError):
                self._file[0].unlink()

    def release(self) -> None:
        if not self._settled:
            _held.discard(self.sent.ticket.token)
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
