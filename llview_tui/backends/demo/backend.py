"""The simulation behind the interface of every backend."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from llview_tui.backends.base import Backend, Listing
from llview_tui.backends.demo import workload
from llview_tui.backends.demo.simulation import Simulation
from llview_tui.model import hostlist
from llview_tui.model.attributes import Attribute, AttributeDefinition
from llview_tui.model.elements import Job, JobDetail, Machine, Node, Queue
from llview_tui.model.reservations import Calendar

_FOLDER = AttributeDefinition("folder", "Folder", "The working folder")


class DemoBackend(Backend):
    user = workload.USER
    can_inspect = True
    abilities = {
        "control": f"{__package__}.control:DemoControl",
        "reservations": f"{__package__}.reservations:DemoReservations",
    }
    actions = frozenset({"cancel"})

    def __init__(
        self, nodes: int, jobs: int | None, clock: Callable[[], float] = time.time
    ) -> None:
        self._clock = clock
        self.simulation = Simulation(nodes, jobs, clock())

    async def machine(self) -> Machine:
        return Machine(name="demo", system="simulated")

    async def jobs(self, mine: bool = False) -> Listing[Job]:
        now = self._clock()
        self.simulation.advance(now)
        jobs = self.simulation.jobs.values()
        return Listing([job for job in jobs if not mine or job.user == self.user], now)

    async def nodes(self) -> Listing[Node]:
        return Listing(self.simulation.nodes(), self._clock())

    async def queues(self) -> Listing[Queue]:
        nodes = self.simulation.nodes()
        queues = []
        for name, queue in workload.QUEUES.items():
            members = [node.name for node in nodes if name in node.queues]
            cpus = len(members) * workload.CORES
            queues.append(replace(queue, nodes=hostlist.fold(members), cpus=cpus))
        return Listing(queues, self._clock())

    def calendar(self) -> Calendar:
        self.simulation.advance(self._clock())
        return Calendar(self.simulation.reservations())

    async def inspect(self, jobs: Sequence[Job], at_once: bool) -> dict[str, JobDetail]:
        return {
            job.key: JobDetail(
                self.simulation.placements.get(job.key, ()),
                (Attribute(_FOLDER, f"/scratch/{job.user}/{job.name}"),),
            )
            for job in jobs
        }
