"""A cluster at one moment, and the relations between its elements."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from llview_tui.base.pacing import paced
from llview_tui.base.piecemeal import PiecemealDict
from llview_tui.model import hostlist
from llview_tui.model.elements import Element, Job, Machine, Node, Process, Queue
from llview_tui.model.status import JobStatus

E = TypeVar("E", bound=Element)

#: A suspended job gives its CPUs back, but not its place on the nodes or its GPUs.
ON_NODES = (JobStatus.RUNNING, JobStatus.SUSPENDED)


def by_key(elements: Iterable[E]) -> dict[str, E]:
    keyed = PiecemealDict[str, E]()
    for element in paced(elements, 1000):
        keyed[element.key] = element
    return keyed


@dataclass
class _Indexes:
    """Made when first needed. `cached_property` would do, but it locks across threads in 3.11."""

    jobs_by_node: dict[str, list[Job]] | None = None
    tasks_by_queue: Counter[tuple[str, JobStatus]] | None = None


@dataclass(frozen=True)
class Snapshot:
    """Every mapping is by the elements' keys. A snapshot is never changed once it is made."""

    machines: Mapping[str, Machine] = field(default_factory=dict)
    nodes: Mapping[str, Node] = field(default_factory=dict)
    queues: Mapping[str, Queue] = field(default_factory=dict)
    jobs: Mapping[str, Job] = field(default_factory=dict)
    processes: Mapping[str, Process] = field(default_factory=dict)
    _indexes: _Indexes = field(default_factory=_Indexes, init=False, compare=False, repr=False)

    @property
    def machine(self) -> Machine | None:
        """The machine that the nodes and queues belong to."""
        return next(iter(self.machines.values()), None)

    def jobs_on(self, node: Node) -> Sequence[Job]:
        """The running and suspended jobs that we can see on the node."""
        if self._indexes.jobs_by_node is None:
            index = PiecemealDict[str, list[Job]]()
            for job in paced(self.jobs.values()):
                if job.status in ON_NODES:
                    for name in job.node_names():
                        index.setdefault(name, []).append(job)
            self._indexes.jobs_by_node = index
        return self._indexes.jobs_by_node.get(node.name, ())

    def nodes_of(self, holder: Job | Queue) -> list[Node]:
        return [self.nodes[name] for name in hostlist.expand(holder.nodes) if name in self.nodes]

    def queues_of(self, member: Job | Node) -> list[Queue]:
        return [self.queues[name] for name in member.queues if name in self.queues]

    def jobs_in(self, queue: Queue) -> list[Job]:
        return [job for job in self.jobs.values() if queue.name in job.queues]

    def tasks_in(self, queue: Queue, status: JobStatus) -> int:
        """A job that waits in several queues counts in each."""
        if self._indexes.tasks_by_queue is None:
            counts: Counter[tuple[str, JobStatus]] = Counter()
            for job in paced(self.jobs.values()):
                for name in job.queues:
                    counts[name, job.status] += job.tasks
            self._indexes.tasks_by_queue = counts
        return self._indexes.tasks_by_queue[queue.name, status]

    def processes_of(self, job: Job) -> list[Process]:
        return [process for process in self.processes.values() if process.job_key == job.key]

    def node_of(self, process: Process) -> Node | None:
        return self.nodes.get(process.node)
