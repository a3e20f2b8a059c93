"""A backend whose answers a test sets, for what a real scheduler cannot be made to do on cue."""

from llview_tui.backends.base import Backend, Listing
from llview_tui.backends.source import Cluster, Connection, Source
from llview_tui.base.config import combine
from llview_tui.model.elements import Machine


class Clock:
    def __init__(self):
        self.now = 1_000_000.0

    def __call__(self):
        return self.now


class ScriptedBackend(Backend):
    user = "ada"
    can_inspect = True

    def __init__(self, clock, jobs=(), nodes=()):
        self.clock = clock
        self.job_list, self.node_list, self.details = list(jobs), list(nodes), {}
        #: By topic, the error to raise.
        self.failures = {}
        #: (time, topic) of every call.
        self.calls = []

    def _call(self, topic, items):
        self.calls.append((self.clock(), topic))
        if failure := self.failures.get("jobs" if topic == "mine" else topic):
            raise failure
        return Listing(list(items), self.clock())

    async def machine(self):
        return Machine(name="scripted", system="test")

    async def jobs(self, mine=False):
        listed = (job for job in self.job_list if not mine or job.user == self.user)
        return self._call("mine" if mine else "jobs", listed)

    async def nodes(self):
        return self._call("nodes", self.node_list)

    async def queues(self):
        return self._call("queues", ())

    async def inspect(self, jobs, at_once):
        self._call("details", ())
        return {job.key: self.details[job.key] for job in jobs if job.key in self.details}


class ScriptedConnection(Connection):
    def __init__(self, backend, settings=None):
        super().__init__(Source(settings=(settings or {},)))
        self.backend = backend

    async def open(self):
        return Cluster(self.backend, combine(*self.source.settings))
