"""The queries on one user's jobs on one cluster. Each instance lives for one transaction."""

import math
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from llview_tui.base.config import Retention
from llview_tui.base.pacing import paced
from llview_tui.model.address import with_tasks
from llview_tui.model.elements import Job, JobFiles
from llview_tui.model.idset import IdSet
from llview_tui.monitor.history.rows import COLUMNS, to_job, to_row

_UNFINISHED = "status IN ('PENDING', 'RUNNING', 'SUSPENDED')"
#: A job that vanished has no end, so it counts from when we missed it.
_WHEN = "coalesce(ended, seen)"
_CLOCKS_DIFFER = 600
#: Only the queue knows these.
_KEPT = ("key", "restarts")
_SAVE = (
    f"INSERT INTO jobs (cluster, seen, {', '.join(COLUMNS)}) VALUES (?, ?{', ?' * len(COLUMNS)}) "
    "ON CONFLICT (cluster, run) DO UPDATE SET seen = excluded.seen, "
    + ", ".join(f"{name} = excluded.{name}" for name in COLUMNS if name not in _KEPT)
    # Another instance may come with an older listing.
    + " WHERE excluded.accounted OR (NOT accounted AND excluded.seen >= seen)"
)
#: sacct takes this off high exit codes, so a shell's 139 for a segfault comes as 11.
CUT_FROM_CODES = 128
#: Where the accounting was heard before the queue.
_RESTORE_CODE = (
    "UPDATE jobs SET exit_code = ?3 "
    f"WHERE cluster = ?1 AND run = ?2 AND coalesce(exit_code, 0) = ?3 - {CUT_FROM_CODES}"
)


class Store:
    def __init__(self, connection: sqlite3.Connection, cluster: int) -> None:
        connection.row_factory = sqlite3.Row
        self._connection, self._cluster = connection, cluster

    @classmethod
    def of(cls, connection: sqlite3.Connection, identity: str, user: str) -> "Store":
        find = "SELECT cluster FROM clusters WHERE identity = ? AND user = ?"
        if row := connection.execute(find, (identity, user)).fetchone():
            return cls(connection, row[0])
        connection.execute("INSERT INTO clusters (identity, user) VALUES (?, ?)", (identity, user))
        return cls.of(connection, identity, user)

    @classmethod
    def behind(cls, connection: sqlite3.Connection, route: str) -> tuple["Store", str] | None:
        """The cluster that this route last led to, and its name. It need not answer now."""
        find = "SELECT cluster, name FROM routes WHERE route = ?"
        row = connection.execute(find, (route,)).fetchone()
        return (cls(connection, row[0]), row[1]) if row else None

    def note_route(self, route: str, name: str) -> None:
        known = "SELECT 1 FROM routes WHERE cluster = ? AND route = ? AND name = ?"
        if not self._run(known, route, name).fetchone():
            self._run("REPLACE INTO routes (cluster, route, name) VALUES (?, ?, ?)", route, name)

    def save(self, jobs: Sequence[Job], seen: float) -> None:
        rows = ((self._cluster, seen, *to_row(job)) for job in paced(jobs))
        self._connection.executemany(_SAVE, rows)
        high = (job for job in paced(jobs, 1000) if (job.exit_code or 0) >= CUT_FROM_CODES)
        codes = ((self._cluster, job.run, job.exit_code) for job in high)
        self._connection.executemany(_RESTORE_CODE, codes)

    def forget(self, jobs: Iterable[Job]) -> None:
        self._connection.executemany(
            "DELETE FROM jobs WHERE cluster = ? AND run = ?",
            [(self._cluster, job.run) for job in jobs],
        )

    def unfinished_runs(self, seen_before: float) -> set[str]:
        query = f"SELECT run FROM jobs WHERE cluster = ? AND {_UNFINISHED} AND seen <= ?"
        return {run for (run,) in self._run(query, seen_before)}

    def run(self, run: str) -> Job | None:
        return next(iter(self._jobs("run = ?", run)), None)

    def family(self, family: str) -> list[Job]:
        """Its runs that are over."""
        return self._apart(self._jobs(f"family = ? AND NOT {_UNFINISHED}", family))

    def ended(self, since: float | None, until: float | None) -> list[Job]:
        period = (since or 0, until or math.inf)
        return self._apart(self._jobs(f"NOT {_UNFINISHED} AND {_WHEN} BETWEEN ? AND ?", *period))

    def unaccounted_families(self, since: float, most: int) -> list[str]:
        query = f"SELECT DISTINCT family FROM jobs WHERE cluster = ? AND NOT {_UNFINISHED}"
        rows = self._run(f"{query} AND NOT accounted AND seen > ? LIMIT ?", since, most)
        return [family for (family,) in rows]

    def asked(self) -> tuple[float, float] | None:
        """The period about which the accounting has been asked."""
        query = "SELECT asked_from, asked_until FROM clusters WHERE cluster = ?"
        since, until = self._run(query).fetchone()
        return None if since is None else (since, until)

    def note_asked(self, since: float, until: float) -> None:
        """The period must touch the earlier one, or replaces it."""
        if (known := self.asked()) and since <= known[1] and until >= known[0]:
            since, until = min(since, known[0]), max(until, known[1])
        change = "UPDATE clusters SET asked_from = ?2, asked_until = ?3 WHERE cluster = ?1"
        self._run(change, since, until)

    def save_files(self, files: Mapping[str, JobFiles], jobs: Sequence[Job]) -> None:
        """`files` is by origin."""
        self._connection.executemany(
            "REPLACE INTO files (cluster, run, family, folder, stdout, stderr) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            {
                (self._cluster, origin_run(job), job.family, *files[job.origin])
                for job in paced(jobs)
                if job.origin in files
            },
        )

    def note_launch(self, family: str, files: JobFiles) -> None:
        """The files of a job that may end before any poll has seen it."""
        change = "REPLACE INTO files (cluster, run, family, folder, stdout, stderr) "
        self._run(change + "VALUES (?, ?, ?, ?, ?, ?)", f"{family}@None", family, *files)

    def files(self, job: Job) -> JobFiles | None:
        """Failing its own run's, those that were kept while the time of submission was unknown."""
        query = "SELECT folder, stdout, stderr FROM files WHERE cluster = ? AND run IN (?, ?) "
        row = self._run(query + "ORDER BY run", origin_run(job), f"{job.origin}@None").fetchone()
        return JobFiles(*row) if row else None

    def runs_with_files(self) -> set[str]:
        return {run for (run,) in self._run("SELECT run FROM files WHERE cluster = ?")}

    def note_rerun(self, job: Job, tasks: IdSet, successor: str) -> None:
        row = (job.family, str(tasks), successor, time.time())
        self._run("INSERT INTO reruns VALUES (?, ?, ?, ?, ?)", *row)

    def reruns(self, jobs: Iterable[Job]) -> dict[str, str]:
        """By the id of each that has been submitted again since it ended, the new job."""
        made: dict[str, list[tuple[IdSet, str, float]]] = {}
        for row in self._run("SELECT * FROM reruns WHERE cluster = ?"):
            rerun = (IdSet.parse(row["tasks"]), row["successor"], row["made"])
            made.setdefault(row["family"], []).append(rerun)
        return {
            job.id: successor
            for job in jobs
            for tasks, successor, when in made.get(job.family, ())
            if when + _CLOCKS_DIFFER > (job.ended or 0)
            and not (job.array and job.array.tasks - tasks)
        }

    def full_since(self, retention: Retention) -> float | None:
        """The time before which `keep_jobs` leaves no room. None while there is room."""
        query = f"SELECT {_WHEN} FROM jobs WHERE cluster = ? AND NOT {_UNFINISHED}"
        last = int(retention.keep_jobs) - 1
        row = self._run(f"{query} ORDER BY 1 DESC LIMIT 1 OFFSET ?", last).fetchone()
        return row[0] if row else None

    def prune(self, retention: Retention, now: float) -> None:
        over = f"FROM jobs WHERE cluster = ? AND NOT {_UNFINISHED}"
        expired = now - retention.keep_days * 86400
        oldest = max(expired, self.full_since(retention) or 0)
        old = f"{over} AND {_WHEN} < ?2"
        # A job that was launched from here may have files before it has a row.
        if self._run(f"SELECT 1 {old}", oldest).fetchone():
            self._run(
                "DELETE FROM files WHERE cluster = ?1 AND family IN (SELECT family FROM jobs WHERE "
                f"cluster = ?1 GROUP BY family HAVING min(NOT {_UNFINISHED} AND {_WHEN} < ?2))",
                oldest,
            )
            self._run(f"DELETE {old}", oldest)
        self._run("DELETE FROM reruns WHERE cluster = ? AND made < ?", expired)
        # Once either limit is raised, what it has cut off can be asked for again.
        self._run(
            "UPDATE clusters SET asked_from = min(?2, asked_until) "
            "WHERE cluster = ?1 AND asked_from < ?2",
            oldest,
        )

    def _apart(self, jobs: list[Job]) -> list[Job]:
        """A task that has left a range may have ended at another time, or not yet."""
        query = "SELECT tasks FROM jobs WHERE cluster = ? AND family = ? AND submitted = ? "
        query += "AND tasks GLOB '[0-9]*' AND tasks NOT GLOB '*[^0-9]*'"

        def own_tasks(job: Job) -> Job | None:
            rows = self._run(query, job.family, job.submitted)
            alone = IdSet(int(task) for (task,) in rows)
            return with_tasks(job, job.array.tasks - alone) if job.array else job

        parts = (own_tasks(job) if job.tasks > 1 else job for job in paced(jobs, 1000))
        return list(filter(None, parts))

    def _jobs(self, condition: str, *values: object) -> list[Job]:
        query = f"SELECT * FROM jobs WHERE cluster = ? AND {condition} ORDER BY serial, submitted"
        return [to_job(row) for row in paced(self._run(query, *values))]

    def _run(self, query: str, *values: Any) -> sqlite3.Cursor:
        """Its first parameter is the cluster."""
        return self._connection.execute(query, (self._cluster, *values))


def origin_run(job: Job) -> str:
    """What an array's tasks share, and an id that is used again does not."""
    return f"{job.origin}@{job.submitted}"
