"""Every change to the stored jobs. Each is one transaction, in which the sums change too."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llview_tui.accounting.periods import ALWAYS, Period
from llview_tui.accounting.policies.base import Chain
from llview_tui.accounting.records import MOST_GRACE_SECONDS, Columns, GridEntry, Record
from llview_tui.accounting.store import sums
from llview_tui.accounting.store.batch import Batch
from llview_tui.accounting.store.database import DAY, KEY, Database, Stretch
from llview_tui.accounting.store.sql import FAMILY

_JOBS_AT_ONCE = 50_000


class Writer:
    def __init__(self, database: Database, chain_of: Callable[[str], Chain]) -> None:
        self._database, self._chain_of = database, chain_of
        self._batch = Batch(database)
        #: By machine, how many of the jobs that it added were stored under that name already.
        self.twins = Counter[str]()

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._database.writing():
                yield
        except BaseException:
            self._batch.abandon()
            raise

    def add(self, parts: Sequence[Columns], source: str, machine: str, provisional: bool) -> int:
        """Returns how many of the jobs are new. A provisional one yields to its next record."""
        batch, chain = self._batch, self._chain_of(source)

        def stage() -> None:
            batch.clear()
            for columns in parts:
                batch.add(columns, source, machine)

        with self._transaction():
            stage()
            if replaced := self._remove_provisional():
                stage()
            batch.drop_known()
            if not batch.stretches():
                return 0
            self._note_policies(source, chain)
            chain.prepare(batch)
            twins = batch.twins()
            count = batch.store()
            chain.stored(batch)
            if provisional:
                self._database.run(f"INSERT INTO provisional SELECT {KEY} FROM staged")
        self.twins += twins
        return count - replaced

    def add_each(
        self, records: Sequence[Record], source: str, machine: str, provisional: bool
    ) -> list[bool]:
        """As `add`, and says of each record whether it is new."""
        columns = Columns.of(records)
        with self._transaction():
            self._batch.clear()
            self._batch.add(columns, source, machine)
            self._batch.drop_known()
            keys = "SELECT anchor, id, machine FROM staged JOIN places USING (place)"
            new = dict.fromkeys(self._database.run(keys), True)
            self.add([columns], source, machine, provisional)
        anchors = (one.started or one.ended or one.submitted or 0 for one in records)
        return [
            new.pop((anchor, one.id, one.machine or machine), False)
            for anchor, one in zip(anchors, records, strict=True)
        ]

    def _remove_provisional(self) -> int:
        database = self._database
        same = "(s.anchor, s.id, s.place) = (p.anchor, p.id, p.place)"
        keys = database.run(
            f"SELECT p.* FROM provisional p CROSS JOIN staged s ON {same}"
        ).fetchall()
        for key in keys:
            database.run(f"DELETE FROM provisional WHERE ({KEY}) = (?, ?, ?)", key)
            for stretch in database.stretches(key[0], key[0]):
                for chain in self._take(stretch, "(j.id, j.place) = (?, ?)", key[1:]):
                    chain.removed(self._batch)
                    self._batch.delete_from(stretch.table)
        return len(keys)

    def _note_policies(self, source: str, chain: Chain) -> None:
        """Where old and new jobs went through different policies, neither can be relied on."""
        self._database.run(
            """INSERT INTO sources VALUES (?, ?, ?) ON CONFLICT (source) DO UPDATE SET
            aggregated = aggregated AND excluded.aggregated,
            applied = CASE applied WHEN excluded.applied THEN applied ELSE '' END""",
            [source, chain.aggregates, chain.digest],
        )

    def add_grid(self, entries: Sequence[GridEntry], source: str, provisional: bool) -> int:
        """Returns how many are new. Jobs that they may be about go through their policies anew."""
        database = self._database
        with self._transaction():
            key = "(batch_id, time, grid_id) = (?, ?, ?)"
            keys = [(one.batch_id, one.time, one.grid_id) for one in entries]
            replaced = database.run_many(f"DELETE FROM grid WHERE {key} AND provisional", keys)
            insert = "INSERT OR IGNORE INTO grid VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            new = [
                one
                for one, own in zip(entries, keys, strict=True)
                if database.run(
                    insert, [*own, source, one.dn, one.vo, one.fqan, provisional]
                ).rowcount
            ]
            if new:
                self._relink(new)
        return len(new) - replaced

    def _relink(self, entries: Sequence[GridEntry]) -> None:
        database, times = self._database, [one.time for one in entries]
        database.run("CREATE TEMP TABLE IF NOT EXISTS wanted (id TEXT PRIMARY KEY)")
        database.run("DELETE FROM wanted")
        database.run_many(
            "INSERT OR IGNORE INTO wanted VALUES (?)", ([e.batch_id] for e in entries)
        )
        first, last = database.run(
            """SELECT min(first_anchor), max(last_anchor) FROM spans
            WHERE day >= ? AND first_submitted <= ?""",
            [(min(times) - MOST_GRACE_SECONDS) // DAY, max(times) + MOST_GRACE_SECONDS],
        ).fetchone()
        for stretch in database.stretches(first, last) if first is not None else ():
            for chain in self._take(stretch, f"(j.id IN wanted OR {FAMILY} IN wanted)"):
                chain.removed(self._batch)
                self._revise(chain, stretch.table)

    def rebuild(self, zone: str, progress: Callable[[int], object]) -> int:
        """Every job goes through its source's present policies. Returns how many there are."""
        database, count = self._database, 0
        with self._transaction():
            database.set_note("zone", zone)
            sums.clear(database)
            for (source,) in database.run("SELECT source FROM sources").fetchall():
                database.run("DELETE FROM sources WHERE source = ?", [source])
                self._note_policies(source, self._chain_of(source))
            for stretch in self._portions(database.stretches(*ALWAYS)):
                for chain in self._take(stretch, "1"):
                    self._revise(chain, stretch.table)
                    count += database.value("SELECT count(*) FROM staged")
                progress(count)
        return count

    def forget(self, source: str, machine: str) -> int:
        """Removes the jobs that have both, archived ones too. Returns how many."""
        database, count = self._database, 0
        with self._transaction():
            stretches = database.stretches(*ALWAYS)
            for stretch in self._portions(stretches):
                for chain in self._take(stretch, "(source, machine) = (?, ?)", [source, machine]):
                    chain.removed(self._batch)
                    self._batch.delete_from(stretch.table)
                    self._batch.delete_from("provisional")
                    count += database.value("SELECT count(*) FROM staged")
            database.run("DELETE FROM spans")
            for stretch in stretches:
                database.widen_spans(stretch.table)
            if not any(self._has_jobs(one.table, source) for one in stretches):
                sums.forget(database, source)
                database.run("DELETE FROM sources WHERE source = ?", [source])
        return count

    def _has_jobs(self, table: str, source: str) -> bool:
        jobs = f"SELECT 1 FROM {table} CROSS JOIN kinds USING (kind) WHERE source = ? LIMIT 1"
        return bool(self._database.value(jobs, [source]))

    def _revise(self, chain: Chain, table: str) -> None:
        self._batch.as_parsed()
        chain.prepare(self._batch)
        self._batch.write_back(table)
        chain.stored(self._batch)

    def _take(self, stretch: Stretch, wanted: str, values: Sequence[Any] = ()) -> Iterator[Chain]:
        """Stages stored jobs, a source at a time, and gives the policies that they now go by."""
        jobs = f"""{stretch.table} j CROSS JOIN kinds k ON k.kind = j.kind
            WHERE {stretch.condition} AND {wanted}"""
        for (source,) in self._database.run(
            f"SELECT DISTINCT source FROM {jobs}", values
        ).fetchall():
            self._batch.clear()
            self._database.run(
                f"INSERT INTO staged SELECT j.* FROM {jobs} AND source = ?", [*values, source]
            )
            chain = self._chain_of(source)
            self._note_policies(source, chain)
            yield chain

    def _portions(self, stretches: Sequence[Stretch]) -> Iterator[Stretch]:
        for rest in stretches:
            while rest.first <= rest.last:
                last = self._database.value(f"""SELECT anchor FROM {rest.table} j
                    WHERE {rest.condition} ORDER BY anchor LIMIT 1 OFFSET {_JOBS_AT_ONCE}""")
                portion = rest if last is None else rest._replace(last=last)
                yield portion
                rest = rest._replace(first=portion.last + 1)

    def archive(self, before: int, progress: Callable[[int], object]) -> int:
        """Moves the jobs that ended before then to a table for each year. Returns how many."""
        database, count = self._database, 0
        with database.reading():
            old = Stretch("jobs", *database.anchors(Period(1, before)))
            portions = list(self._portions([old]))
        for portion in portions:
            with self._transaction():
                jobs = (
                    f"FROM jobs AS j WHERE {portion.condition} AND ended BETWEEN 1 AND {before - 1}"
                )
                year = "strftime('%Y', anchor, 'unixepoch')"
                bounds = f"SELECT {year}, min(anchor), max(anchor) {jobs} GROUP BY 1"
                for name, first, last in database.run(bounds).fetchall():
                    self._copy_to_archive(f"jobs_{name}", jobs, first, last)
                count += database.run(f"DELETE {jobs}").rowcount
            progress(count)
        return count

    def _copy_to_archive(self, table: str, jobs: str, first: int, last: int) -> None:
        database = self._database
        database.copy_jobs_table(table)
        database.run(f"INSERT INTO {table} SELECT * {jobs} AND anchor BETWEEN {first} AND {last}")
        database.run(
            """INSERT INTO archives VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE SET
            first_anchor = min(first_anchor, excluded.first_anchor),
            last_anchor = max(last_anchor, excluded.last_anchor)""",
            [table, first, last],
        )
