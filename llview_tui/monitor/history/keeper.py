"""Keeps the store in step with the queue and the accounting."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from llview_tui.backends import registry
from llview_tui.backends.abilities.history import History
from llview_tui.backends.source import Cluster, Source
from llview_tui.base.database import Database
from llview_tui.base.errors import LlviewError, SchedulerError, TransportError
from llview_tui.base.paths import state_folder
from llview_tui.base.text import plural
from llview_tui.model.elements import Job, JobDetail
from llview_tui.model.outcome import as_vanished
from llview_tui.monitor.history.schema import MIGRATIONS
from llview_tui.monitor.history.store import CUT_FROM_CODES, Store
from llview_tui.monitor.ledger import successors

T = TypeVar("T")

_DAY = 86_400
#: How far back the accounting is asked when nobody has named a date.
FIRST_DAYS = 14
_WINDOW_SECONDS = 2 * _DAY
#: Records reach the accounting late, and our clock is not the cluster's.
_OVERLAP_SECONDS = 600
_LEAST_GAP_SECONDS = 2
MOST_IDS = 200


class Past(NamedTuple):
    jobs: list[Job]
    #: The cluster's name.
    name: str
    #: Why newer jobs, or their efficiency, may be missing.
    problem: LlviewError | None = None
    remarks: tuple[str, ...] = ()


@cache
def _database(path: Path) -> Database:
    return Database(path, MIGRATIONS)


def database() -> Database:
    return _database(state_folder() / "history.sqlite")


def _route(source: Source) -> str:
    if source.ssh:
        named = f" {source.backend}" if source.backend not in (None, "slurm") else ""
        return f"ssh {source.ssh} {source.ssh_config or ''}{named}"
    return " ".join([os.uname().nodename, source.backend or "", *registry.chosen_by(os.environ)])


class Keeper:
    """It holds nothing itself, so anyone may make one."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._accounting = cluster.use(History)
        self._user = cluster.backend.user

    async def with_store(self, work: Callable[[Store], T]) -> T:
        machine = await self._cluster.backend.machine()
        identity = machine.identity or machine.name
        return await asyncio.to_thread(
            database().run, lambda connection: work(Store.of(connection, identity, self._user))
        )

    async def note(self, own: Sequence[Job], changed: Sequence[Job], taken: float) -> list[Job]:
        """Takes in a listing of all the user's jobs. Returns those that have vanished from it."""
        name, route = await self._cluster.name(), _route(self._cluster.source)

        def work(store: Store) -> list[Job]:
            store.note_route(route, name)
            store.save(changed, taken)
            runs = store.unfinished_runs(taken) - {job.run for job in own}
            gone, lives_on = list(filter(None, map(store.run, runs))), successors(own)
            store.forget(filter(lives_on, gone))
            vanished = [as_vanished(job) for job in gone if not lives_on(job)]
            store.save(vanished, taken)
            return vanished

        return await self.with_store(work)

    async def keep(self, jobs: Sequence[Job], taken: float) -> None:
        """Takes in some rows of a listing."""
        ended = [job for job in jobs if job.user == self._user and job.finished]
        await self.with_store(lambda store: store.save(ended, taken))

    async def prune(self) -> None:
        await self.with_store(lambda store: store.prune(self._cluster.config.history, time.time()))

    async def account_for(self, families: Sequence[str]) -> list[Job]:
        """Asks the accounting about these jobs, and keeps what it says of the user's."""
        if not families or not await self._accounting.available():
            return []
        since = time.time() - max(self._cluster.config.history.keep_days, 365) * _DAY
        runs = []
        for start in range(0, len(families), MOST_IDS):
            runs += await self._accounting.runs(families[start : start + MOST_IDS], since)
        return await self._take(runs)

    async def with_usage(self, job: Job) -> Job:
        """A finished job with what it used, if that is known."""
        known = await self.with_store(lambda store: store.run(job.run))
        if not (known and known.usage):
            runs = await self.account_for([self._cluster.backend.alias(job)])
            known = next((one for one in runs if one.run == job.run), None)
        if not (known and known.usage):
            return job
        detail = replace(job.detail or JobDetail(), usage=known.usage)
        return replace(job, detail=detail, reason=known.reason)

    async def catch_up(self, since: float | None) -> None:
        """Asks the accounting about what it has not been asked before, a window at a time."""
        if not await self._accounting.available():
            return
        now, limits = time.time(), self._cluster.config.limits
        oldest = now - self._cluster.config.history.keep_days * _DAY
        asked = await self.with_store(Store.asked)
        first, last = asked if asked and oldest < asked[1] <= now else (now, None)
        wanted = max(oldest, now - FIRST_DAYS * _DAY if since is None else since)
        windows = []
        if last and now - last > max(limits.min_interval_seconds, _LEAST_GAP_SECONDS):
            windows = list(_windows(last - _OVERLAP_SECONDS, now))
        for start, end in windows:
            await self._ask_window(start, end, open_ended=end == now)
        for start, end in _windows(first, min(first, wanted)):
            # What ended earlier would be pruned at once.
            if end < now and end <= (await self._full_since() or 0):
                break
            await self._ask_window(start, end, open_ended=end == now)
            windows.append((start, end))
        if windows:
            late = await self.with_store(
                lambda store: store.unaccounted_families(now - 2 * _DAY, MOST_IDS)
            )
            await self.account_for(late)

    async def _full_since(self) -> float | None:
        return await self.with_store(lambda store: store.full_since(self._cluster.config.history))

    async def _ask_window(self, start: float, end: float, open_ended: bool) -> None:
        await self._take(await self._accounting.ended(start, None if open_ended else end))
        await self.with_store(lambda store: store.note_asked(start, end))

    async def _take(self, runs: Sequence[Job]) -> list[Job]:
        def work(store: Store) -> list[Job]:
            taken = [_merged(job, store.run(job.run)) for job in runs]
            own = [job for job in taken if job.user == self._user and job.finished]
            store.save(own, time.time())
            # A range of waiting tasks that vanished is now known task by task.
            arrays = {job.family for job in own if job.array}
            unknown = [job for one in arrays for job in store.family(one) if not job.finished]
            store.forget(filter(successors(own), unknown))
            return taken

        return await self.with_store(work)

    async def finished(self, since: float | None, until: float | None) -> Past:
        """Brings the store up to date, and reads it. What fails is told beside what is known."""
        problem, remarks = None, []
        try:
            listing = await self._cluster.backend.jobs(mine=True)
            await self.note(listing.items, listing.items, listing.taken)
            await self.catch_up(since)
            remarks += self._accounting.remarks()
            if not await self._accounting.available():
                remarks.append(
                    "This cluster keeps no accounts: these are the jobs that llview-tui has seen, "
                    "and their efficiency is not known."
                )
        except LlviewError as error:
            problem = error
        retention = self._cluster.config.history
        if since and since < time.time() - retention.keep_days * _DAY:
            remarks.append(f"The history keeps {retention.keep_days:g} days; see keep_days.")
        if (full := await self._full_since()) and since and since < full:
            most = plural(int(retention.keep_jobs), "job")
            remarks.append(f"The history keeps {most}; see keep_jobs.")
        await self.prune()
        jobs = await self.with_store(lambda store: store.ended(since, until))
        remarks += filter(None, [database().warning])
        return Past(jobs, await self._cluster.name(), problem, tuple(remarks))


async def finished_jobs(
    source: Source,
    opened: Callable[[], Awaitable[Cluster]],
    since: float | None = None,
    until: float | None = None,
) -> Past:
    """Where the cluster cannot be reached at all, what was stored comes with the cause."""
    try:
        return await Keeper(await opened()).finished(since, until)
    except (SchedulerError, TransportError) as error:
        if stored := await stored_jobs(source, since, until):
            return stored._replace(problem=error)
        raise


async def stored_jobs(
    source: Source, since: float | None = None, until: float | None = None
) -> Past | None:
    """Those of the cluster that this source last led to. It asks nobody."""

    def work(connection: sqlite3.Connection) -> Past | None:
        found = Store.behind(connection, _route(source))
        return Past(found[0].ended(since, until), found[1]) if found else None

    return await asyncio.to_thread(database().run, work)


def _windows(start: float, end: float) -> Iterator[tuple[float, float]]:
    """From the start towards the end, which may be the earlier, so that no gap is ever left."""
    while abs(end - start) > _LEAST_GAP_SECONDS:
        step = max(start - _WINDOW_SECONDS, min(end, start + _WINDOW_SECONDS))
        yield min(start, step), max(start, step)
        start = step


def _merged(accounted: Job, known: Job | None) -> Job:
    if not known:
        return accounted
    # Some systems' accounts lack the limits that their queue showed.
    lacking = [one for one in ("memory_bytes", "time_limit_seconds") if not getattr(accounted, one)]
    accounted = replace(accounted, **{one: getattr(known, one) for one in lacking})
    return _with_first_end(_with_request(_with_whole_code(accounted, known), known), known)


def _with_whole_code(accounted: Job, known: Job) -> Job:
    if known.exit_code == (accounted.exit_code or 0) + CUT_FROM_CODES:
        return replace(accounted, exit_code=known.exit_code)
    return accounted


def _with_request(accounted: Job, known: Job) -> Job:
    """A short job's end can reach the accounting seconds before its name, queue and task do."""
    if accounted.queues or not known.queues:
        return accounted
    asked = ("id", "serial", "name", "account", "queues", "qos", "time_limit_seconds")
    return replace(accounted, **{one: getattr(known, one) for one in (*asked, "array", "het_id")})


def _with_first_end(accounted: Job, known: Job) -> Job:
    """Requeueing a job that has ended rewrites its account, as if it had run until then."""
    if not (known.finished and accounted.usage and accounted.state == "REQUEUED"):
        return accounted
    usage = accounted.usage._replace(elapsed_seconds=known.elapsed(0))
    return replace(known, detail=JobDetail(usage=usage))
