"""Which places the tab shows, and their tasks as one list."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from llview_tui.backends.source import Source
from llview_tui.backends.transports.base import Ask
from llview_tui.base.config import combine
from llview_tui.base.errors import NoSchedulerError
from llview_tui.model.tasks import Task
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.saleve.protocol import VARIABLES
from llview_tui.saleve.rounds import CLUSTER, CORES
from llview_tui.screens.saleve.server import ServerSite, take_password
from llview_tui.screens.saleve.sites import DemoSite, HomeSite, HostSite, Site
from llview_tui.screens.session import Session

_THIS_HOST = "this host"


class Found(NamedTuple):
    #: The same for as long as the task exists.
    key: str
    site: Site
    task: Task


class Target(NamedTuple):
    """Where a new sweep can run."""

    title: str
    site: Site
    #: Blank where the place decides.
    runner: str = ""


def _is_live(source: Source) -> bool:
    return not (source.demo or source.inputs or source.lml)


def _read_only(monitor: BackgroundMonitor) -> bool:
    configs = (combine(*monitor.source.settings), monitor.state.config)
    return any(config.limits.read_only for config in configs)


class Roster:
    def __init__(self, session: Session, ask: Ask) -> None:
        self._session, self._ask = session, ask
        self._credentials = take_password()
        self._monitor: BackgroundMonitor | None = None
        #: Kept while another cluster shows, so that coming back finds its rows.
        self._known: dict[tuple[object, ...], Site] = {}
        self._typed_url: str | None = None
        self.cluster: Site | None = None
        self._host: Site | None = None
        self.server: Site | None = None

    @property
    def sites(self) -> list[Site]:
        """This host first: where a home is shared, it knows best of its own cores."""
        return list(dict.fromkeys(filter(None, (self._host, self.cluster, self.server))))

    @property
    def simulated(self) -> bool:
        return isinstance(self.cluster, DemoSite)

    def follow(self) -> bool:
        """Whether the current cluster is another than before."""
        monitor = self._session.monitor
        if monitor is self._monitor:
            return False
        self._monitor, source = monitor, monitor.source
        self.cluster = self._host = self.server = None
        if source.demo:
            self.cluster = self._site(DemoSite, monitor, "demo")
            return True
        if _is_live(source):
            self.cluster = self._site(HomeSite, monitor, source.label or _THIS_HOST)
        self._host = self._this_host(monitor)
        self._choose_server(monitor)
        return True

    def follow_names(self) -> None:
        """A task records the scheduler's name for its cluster, and a profile may give another."""
        names = {
            machine.name: state.name
            for state in (*self._session.states, self._session.monitor.state)
            if (machine := state.snapshot.machine) and machine.name != state.name
        }
        for site in self.sites:
            if site.names != names:
                site.names = names
                site.expect_change()

    def connect(self, url: str) -> None:
        """A blank one lets go of the server."""
        self._typed_url = url
        self._known.pop((url,), None)
        self._choose_server(self._session.monitor)

    def found(self) -> dict[str, Found]:
        """A task that two places show, as with a shared home, is taken from one that can see it."""
        found: dict[str, Found] = {}
        for site in self.sites:
            for task in site.tasks or ():
                key = f"{task.id} {task.token if isinstance(site, HomeSite) else site.label}"
                twin = found.get(key)
                if twin is None or twin.site.problem or (twin.task.problem and not site.problem):
                    found[key] = Found(key, site, task)
        return found

    def targets(self) -> list[Target]:
        return [one for one in self._targets() if not one.site.read_only]

    def _targets(self) -> Iterator[Target]:
        state = self._session.monitor.state
        # Also in an outage: a login node must never stand in for its cluster.
        if self.cluster and not isinstance(state.problem, NoSchedulerError):
            yield Target(state.name or "the cluster", self.cluster, CLUSTER)
        if self._host:
            yield Target("this host's cores", self._host, CORES)
        if self.server:
            yield Target(self.server.label, self.server)

    def _site(self, kind: type[Site], monitor: BackgroundMonitor, label: str) -> Site:
        if (kind, monitor) not in self._known:
            self._known[kind, monitor] = kind(monitor, label, _read_only(monitor))
        return self._known[kind, monitor]

    def _this_host(self, monitor: BackgroundMonitor) -> Site:
        for one in (monitor, *self._session.monitors):
            if _is_live(one.source) and not one.source.ssh:
                return self._site(HomeSite, one, one.source.label or _THIS_HOST)
        return self._site(HostSite, monitor, _THIS_HOST)

    def _choose_server(self, monitor: BackgroundMonitor) -> None:
        url = self._typed_url
        if url is None:
            url = combine(*monitor.source.settings).saleve.url
            url = os.environ.get(f"{VARIABLES}_SERVICE") or url
        if url and (url,) not in self._known:
            site = ServerSite(monitor, url, _read_only(monitor), self._ask, self._credentials)
            self._known[url,] = site
        self.server = self._known.get((url,))
        if self.server:
            # It only borrows a thread, and that of a source that was replaced has ended.
            self.server.monitor = monitor
