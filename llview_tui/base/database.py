"""A SQLite file in the state folder, which several hosts may share over NFS.

It is opened for one transaction at a time, never in WAL mode. sqlite-utils takes longer to import
than a poll takes, so it is loaded only to migrate.
"""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from llview_tui.base.errors import StoreError
from llview_tui.base.paths import make_private_folder

if TYPE_CHECKING:
    import sqlite_utils

T = TypeVar("T")
#: Takes the format from one version to the next. Once released, it never changes.
Migration = Callable[["sqlite_utils.Database"], None]

_LOCK_WAIT_SECONDS = 10
_RETRY_SECONDS = 600


class Database:
    """Where the file cannot be used, a copy in memory stands in, and the file is left as it is."""

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        self.path = path
        #: Why the copy stands in, if it does.
        self.problem: StoreError | None = None
        self._migrations = migrations
        self._copy: sqlite3.Connection | None = None
        self._failed_at = 0.0
        self._turn = threading.Lock()

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """In one transaction, with no other writer. It blocks, and is safe from any thread."""
        with self._turn:
            if self._copy is None or time.monotonic() - self._failed_at > _RETRY_SECONDS:
                try:
                    with self._file() as connection:
                        result = self._transact(connection, work)
                except (sqlite3.OperationalError, OSError, StoreError) as error:
                    self._stand_in(error, "")
                except sqlite3.DatabaseError as error:
                    if type(error) is not sqlite3.DatabaseError:
                        raise
                    self._stand_in(error, " It is damaged: move it away to start a new one.")
                else:
                    self._copy = self.problem = None
                    return result
            assert self._copy is not None
            return self._transact(self._copy, work)

    @contextlib.contextmanager
    def _file(self) -> Iterator[sqlite3.Connection]:
        if not self.path.exists():
            make_private_folder(self.path.parent)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        with contextlib.closing(sqlite3.connect(self.path, _LOCK_WAIT_SECONDS)) as connection:
            yield connection

    def _transact(
        self, connection: sqlite3.Connection, work: Callable[[sqlite3.Connection], T]
    ) -> T:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            migrate(connection, self._migrations)
            return work(connection)

    def _stand_in(self, error: Exception, advice: str) -> None:
        reason = getattr(error, "strerror", None) or error
        self.problem = StoreError(
            f"Cannot use {self.path}: {reason}", f"What is learnt now is not kept.{advice}"
        )
        self._failed_at = time.monotonic()
        if self._copy is None:
            usable = not (advice or isinstance(error, StoreError))
            self._copy = (self._read_whole() if usable else None) or _in_memory()

    def _read_whole(self) -> sqlite3.Connection | None:
        """A full or read-only disk can still be read."""
        copy = _in_memory()
        try:
            uri = f"{self.path.as_uri()}?mode=ro"
            with contextlib.closing(sqlite3.connect(uri, 1, uri=True)) as file:
                # backup() itself would wait for ever on a lock, so we take one first.
                file.execute("BEGIN")
                file.execute("SELECT count(*) FROM sqlite_master").fetchall()
                file.backup(copy)
            self._transact(copy, lambda connection: None)
        except (sqlite3.Error, StoreError):
            return None
        return copy


def migrate(connection: sqlite3.Connection, migrations: Sequence[Migration]) -> None:
    """Within the caller's transaction."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(migrations):
        raise StoreError("a newer release of llview-tui has written it")
    if pending := migrations[version:]:
        import sqlite_utils

        database = sqlite_utils.Database(connection, execute_plugins=False)
        for migration in pending:
            migration(database)
        connection.execute(f"PRAGMA user_version = {len(migrations)}")


def _in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", check_same_thread=False)
