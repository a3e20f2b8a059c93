"""The Python API. docs/api.md lists what is public, and that can never be taken back."""

import contextlib
import os
import time
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from llview_tui.backends import source as sources
from llview_tui.backends.profiles import profile
from llview_tui.base.config import Settings, read_user_config
from llview_tui.base.errors import LlviewError, NoSuchJobError
from llview_tui.debugger import opening, targets
from llview_tui.debugger.session import Session as DebugSession
from llview_tui.launch import pipeline, store
from llview_tui.launch.rerun import perform
from llview_tui.model.actions import Action, Request, parse_signal
from llview_tui.model.address import Address
from llview_tui.model.elements import Element, Job, Machine, Node, Queue
from llview_tui.model.events import ElementsChanged, diff
from llview_tui.model.fields import job_fields
from llview_tui.model.idset import IdSet
from llview_tui.model.query import OUTCOME_FIELDS, Query
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.model.stacks import Sample
from llview_tui.monitor.lookup import find_jobs
from llview_tui.monitor.output.stream import stream
from llview_tui.monitor.plan import Choice, make_plan
from llview_tui.monitor.shared import SharedMonitor
from llview_tui.monitor.waiting import wait_for

__all__ = [
    "Cluster",
    "DebugSession",
    "Event",
    "Job",
    "LlviewError",
    "Machine",
    "Node",
    "Outcome",
    "Queue",
    "Sample",
    "Snapshot",
    "Update",
    "connect",
]

T = TypeVar("T")

#: A program presses no keys, and the user's command for notices belongs to the interface.
_UNATTENDED: Settings = {"polling": {"away_after_seconds": 1e12}, "notices": {"command": ""}}


@dataclass(frozen=True)
class Event:
    #: "ADDED", "MODIFIED" or "REMOVED".
    change: str
    element: Element


@dataclass(frozen=True)
class Update:
    snapshot: Snapshot
    events: tuple[Event, ...]
    #: Why the snapshot is stale, if it is.
    problem: LlviewError | None


@dataclass(frozen=True)
class Outcome:
    id: str
    #: "done", "planned", "skipped", "refused" or "unknown".
    result: str
    message: str


@contextlib.asynccontextmanager
async def connect(
    cluster: str | None = None,
    *,
    ssh: str | None = None,
    ssh_config: str | os.PathLike[str] | None = None,
    backend: str | None = None,
    lml: str | os.PathLike[str] | None = None,
    demo: bool = False,
    read_only: bool = False,
) -> "AsyncIterator[Cluster]":
    settings = read_user_config().settings
    name = cluster or (None if ssh or lml or demo else settings.get("default_cluster"))
    source = profile(settings, name) if name else sources.Source(settings=(settings,))
    source = replace(
        source,
        ssh=ssh or source.ssh,
        ssh_config=Path(ssh_config) if ssh_config else source.ssh_config,
        backend=backend or source.backend,
        lml=os.fspath(lml) if lml else source.lml,
        demo=sources.DemoSize() if demo else source.demo,
        settings=(*source.settings, _UNATTENDED, {"limits": {"read_only": read_only}}),
    )
    connection = sources.Connection(source)
    async with contextlib.aclosing(SharedMonitor(connection)) as polling:
        opened = await connection.open()
        yield Cluster(opened, await opened.name(), polling)


class Cluster:
    """Made by `connect`."""

    def __init__(self, cluster: sources.Cluster, name: str, polling: SharedMonitor) -> None:
        self.name = name
        self.user = cluster.backend.user
        self._cluster, self._polling = cluster, polling

    async def snapshot(self) -> Snapshot:
        backend = self._cluster.backend
        return Snapshot(
            machines=by_key([await backend.machine()]),
            jobs=by_key(await self._listed(mine=False)),
            nodes=by_key((await backend.nodes()).items),
            queues=by_key((await backend.queues()).items),
        )

    async def jobs(self, filter: str = "", *, mine: bool = False) -> list[Job]:
        query = Query(filter, job_fields(time.time()))
        jobs = sorted(await self._listed(mine), key=lambda job: job.serial)
        return query.select(j for j in jobs if not j.finished or query.asks_for(*OUTCOME_FIELDS))

    async def watch(self) -> AsyncIterator[Update]:
        told, problem, first = Snapshot(), None, True
        async with contextlib.aclosing(self._polling.states()) as states:
            async for state in states:
                now = next(iter(state.problems.values()), None)
                events = tuple(
                    Event(event.change.value, element)
                    for event in diff(told, state.snapshot)
                    if isinstance(event, ElementsChanged)
                    for element in event.elements
                )
                if events or str(now) != str(problem) or (first and state.jobs_taken):
                    told, problem, first = state.snapshot, now, False
                    yield Update(told, events, problem)

    async def submit(
        self,
        script: str | os.PathLike[str],
        *,
        arguments: Sequence[str] = (),
        folder: str | os.PathLike[str] = "",
        modules: Sequence[str] = (),
        environment: Mapping[str, object] | None = None,
        **attributes: object,
    ) -> str:
        config = pipeline.config_for(
            script, arguments, os.fspath(folder), modules, environment, **attributes
        )
        return self._changed(await pipeline.launch(self._cluster, config))

    async def launch(self, configuration: str | os.PathLike[str]) -> str:
        return self._changed(await pipeline.launch(self._cluster, store.load(configuration)))

    async def control(
        self,
        action: str,
        *ids: str,
        signal: str = "TERM",
        all_users: bool = False,
        dry_run: bool = False,
    ) -> list[Outcome]:
        request = Request(Action(action), parse_signal(str(signal)), all_users=all_users)
        plan = await make_plan(
            self._cluster, request, [Choice(await self._address(one)) for one in ids]
        )
        entries = plan.hits if dry_run else self._changed(await perform(self._cluster, plan))
        return [
            Outcome(str(e.address), e.result.value, e.message) for e in (*entries, *plan.skipped)
        ]

    async def wait(self, *ids: str) -> list[Job]:
        addresses = [await self._address(one) for one in ids]
        found = await wait_for(self._cluster, addresses)
        if unknown := [str(one) for one, rows in zip(addresses, found, strict=True) if not rows]:
            raise NoSuchJobError(f"There is no job {', '.join(unknown)} on {self.name}")
        return [job for rows in found for job in rows]

    async def output(
        self, id: str, *, stderr: bool = False, follow: bool = False, last_lines: int | None = None
    ) -> AsyncIterator[bytes]:
        rows = await self._rows(id)
        if len(rows) > 1 and rows[0].array:
            raise LlviewError(f"{id} stands for several tasks", "Choose one of them.")
        pieces = stream(self._cluster, rows[0], stderr=stderr, follow=follow, last_lines=last_lines)
        async for piece in pieces:
            yield piece

    async def stacks(
        self,
        id: str | None = None,
        *,
        pids: Iterable[int] = (),
        step: str | None = None,
        ranks: str | Iterable[int] | None = None,
        threads: bool = False,
        full: bool = False,
    ) -> Sample:
        target = await self._running(id, pids, step, ranks)
        return await opening.take_stacks(self._cluster, target, threads=threads, full=full)

    @contextlib.asynccontextmanager
    async def debug(
        self,
        id: str | None = None,
        *,
        pids: Iterable[int] = (),
        step: str | None = None,
        ranks: str | Iterable[int] | None = None,
    ) -> AsyncIterator[DebugSession]:
        target = await self._running(id, pids, step, ranks)
        async with opening.session_on(self._cluster, target) as session:
            yield session

    @contextlib.asynccontextmanager
    async def debug_program(
        self,
        argv: Sequence[str | os.PathLike[str]],
        *,
        tasks: int | None = None,
        job: str | None = None,
        launcher: Sequence[str] = (),
        folder: str | os.PathLike[str] | None = None,
    ) -> AsyncIterator[DebugSession]:
        if isinstance(argv, str) or isinstance(launcher, str):
            raise TypeError("argv and launcher are lists of words")
        program = targets.Program(
            tuple(os.fspath(word) for word in argv),
            tasks,
            await self._running_job(job) if job else None,
            tuple(launcher),
            os.fspath(folder) if folder else None,
        )
        async with opening.session_on(self._cluster, program) as session:
            yield session

    async def _running(
        self,
        id: str | None,
        pids: Iterable[int],
        step: str | None,
        ranks: str | Iterable[int] | None,
    ) -> targets.JobRanks | targets.Pids:
        pids = tuple(map(int, pids))
        if (id is None) == (not pids) or (pids and (step or ranks is not None)):
            raise ValueError("Give either a job's id, perhaps with step and ranks, or pids")
        if id is None:
            return targets.Pids(pids)
        chosen = IdSet.parse(ranks) if isinstance(ranks, str) else IdSet(ranks or ())
        if ranks is not None and not chosen:
            raise ValueError("ranks is empty")
        return targets.JobRanks(await self._running_job(id), step, chosen or None)

    async def _running_job(self, id: str) -> Job:
        return targets.the_one_running(await self._address(id), await self._rows(id))

    async def _rows(self, id: str) -> list[Job]:
        (rows,) = await find_jobs(self._cluster, [await self._address(id)])
        if not rows:
            raise NoSuchJobError(f"There is no job {id} on {self.name}")
        return rows

    async def _listed(self, mine: bool) -> list[Job]:
        listing = await self._cluster.backend.jobs(mine)
        if listing.problem:
            raise listing.problem
        return listing.items

    async def _address(self, text: str) -> Address:
        address = Address.parse(str(text))
        if address.cluster not in (None, self.name):
            raise NoSuchJobError(f"{text} is not a job of {self.name}")
        return await self._cluster.backend.address(address._replace(cluster=None))

    def _changed(self, result: T) -> T:
        self._polling.monitor.expect_change()
        return result
