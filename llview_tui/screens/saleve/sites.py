"""A place of tasks as the tab knows it: how to reach it, and what it said last."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from llview_tui.backends.abilities.launch import Launcher
from llview_tui.backends.base import Listing
from llview_tui.backends.source import Connection
from llview_tui.base.errors import LlviewError, LoginError
from llview_tui.base.pacing import paced
from llview_tui.model.elements import Job
from llview_tui.model.outcome import VANISHED_REASON
from llview_tui.model.tasks import Task
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.saleve.places.base import Place
from llview_tui.saleve.places.demo import DemoPlace
from llview_tui.saleve.places.home import home_of
from llview_tui.saleve.rounds import Wishes
from llview_tui.saleve.sweep.plan import Sweep, launch_sweep
from llview_tui.saleve.where import with_profile_name

T = TypeVar("T")

BUSY_SECONDS, QUIET_SECONDS = 2, 15
#: A slow place rests this many times as long as it took to answer.
_REST = 3


class Site(ABC):
    """All work on the place is done on the monitor's thread, where it does not delay keys."""

    def __init__(self, monitor: BackgroundMonitor, label: str, read_only: bool) -> None:
        self.monitor, self._label, self._read_only = monitor, label, read_only
        #: By what a scheduler calls its cluster, the header's name for it, where that is another.
        self.names: Mapping[str, str] = {}
        self.place: Place | None = None
        #: None until it has answered. After a failure, what it said before.
        self.tasks: list[Task] | None = None
        self.problem: LlviewError | None = None
        #: Whether to ask at once, even while polling is off.
        self.wanted = True
        self.busy = False
        self._due = math.inf

    @property
    def label(self) -> str:
        return self._label

    @property
    def read_only(self) -> bool:
        return self._read_only or bool(self.place and self.place.read_only)

    @abstractmethod
    async def open(self) -> Place: ...

    async def call(self, work: Callable[[Place], Awaitable[T]]) -> T:
        place = self.place
        if place is None:
            raise self.problem or LlviewError(f"{self.label} has not answered yet")

        async def on_monitor(_: Connection) -> T:
            return await work(place)

        try:
            return await self.monitor.call_connection(on_monitor)
        except LoginError as error:
            self.refused(error)
            raise

    async def launch(self, sweep: Sweep, wishes: Wishes) -> int:
        return await self.call(lambda place: launch_sweep(place, sweep))

    async def has_queues(self) -> bool:
        """Whether a job on the monitor's cluster can name a queue. In doubt, it can."""
        state = self.monitor.state
        if state.problem or Launcher.name not in state.abilities:
            return True
        try:
            offer = await self.monitor.call(lambda cluster: cluster.use(Launcher).offer())
        except LlviewError:
            return True
        return any(one.name == "queue" for one in offer.definitions)

    def refused(self, error: LoginError) -> None:
        """Trying again by ourselves could lock the account."""
        self.problem, self.wanted = error, False

    def try_again(self) -> None:
        """The user has pressed r."""
        self.wanted = True

    def expect_change(self) -> None:
        self.wanted |= not isinstance(self.problem, LoginError)

    def is_due(self, paused: bool) -> bool:
        by_itself = not (paused or isinstance(self.problem, LoginError))
        return not self.busy and (self.wanted or (by_itself and time.monotonic() >= self._due))

    async def poll(self) -> None:
        self.wanted, began = False, time.monotonic()
        pause: float = QUIET_SECONDS
        try:
            self.place = self.place or await self.open()
            began = time.monotonic()
            self.tasks, self.problem = await self.call(self._list), None
            if not all(task.finished for task in self.tasks):
                pause = BUSY_SECONDS
        except LlviewError as error:
            self.problem = error.with_traceback(None)
        now = time.monotonic()
        least = self.place.poll_seconds if self.place else 0
        self._due = now + max(pause, least, min(_REST * (now - began), 60))

    def as_shown(self, task: Task) -> Task:
        return task

    async def _list(self, place: Place) -> list[Task]:
        tasks = list(map(self.as_shown, await place.tasks()))
        for task in paced(tasks, 1):
            task.counts  # noqa: B018 (cached, so that the interface's thread need not count)
        return tasks


class DemoSite(Site):
    async def open(self) -> Place:
        return DemoPlace()


class HomeSite(Site):
    """The user's own tasks on the monitor's host. Their jobs are those that it has listed."""

    _listing: Listing[Job] | None = None

    @property
    def label(self) -> str:
        over_ssh = self.monitor.source.ssh and self.monitor.state.name
        return over_ssh or self._label

    def as_shown(self, task: Task) -> Task:
        return with_profile_name(task, self.names)

    async def open(self) -> Place:
        return await self.monitor.call_connection(lambda one: self._home(one, None))

    async def launch(self, sweep: Sweep, wishes: Wishes) -> int:
        async def work(connection: Connection) -> int:
            return await launch_sweep(await self._home(connection, wishes), sweep)

        return await self.monitor.call_connection(work)

    async def _home(self, connection: Connection, wishes: Wishes | None) -> Place:
        return await home_of(connection, wishes, self.listed)

    async def listed(self) -> Listing[Job] | None:
        state = self.monitor.state
        if state.problem:
            # A copy: its traceback would tie the state's snapshot into a cycle.
            raise LlviewError(state.problem.cause, state.problem.remedy)
        if state.mine_taken is None:
            return None
        if self._listing is None or self._listing.taken != state.mine_taken:
            mine = (
                job for job in paced(state.snapshot.jobs.values(), 500) if job.user == state.user
            )
            jobs = [job for job in mine if job.reason != VANISHED_REASON]
            self._listing = Listing(jobs, state.mine_taken)
        return self._listing


class HostSite(HomeSite):
    """Those on this host, while the monitor watches something else."""

    def __init__(self, monitor: BackgroundMonitor, label: str, read_only: bool) -> None:
        super().__init__(monitor, label, read_only)
        self._connection = Connection(monitor.source.this_host())

    @property
    def label(self) -> str:
        return self._label

    async def _home(self, connection: Connection, wishes: Wishes | None) -> Place:
        return await super()._home(self._connection, wishes)

    async def listed(self) -> Listing[Job] | None:
        raise LlviewError("This host's own batch system is not being watched")
