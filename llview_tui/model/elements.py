"""Machines, nodes, queues, jobs and processes. None always means "not known" or "does not apply".

Treat them all as immutable: snapshots and threads share them. Job and Node are not `frozen`
only because that would triple the time it takes to make 100,000 of them.
"""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from llview_tui.model import hostlist
from llview_tui.model.attributes import Attribute
from llview_tui.model.idset import IdSet
from llview_tui.model.status import FINISHED, JobStatus, Status

Rgb = tuple[int, int, int]
#: The low bits of a job's serial, by which array tasks and het components sort within their job.
SERIAL_BITS = 24


@dataclass(frozen=True, kw_only=True)
class Machine:
    name: str
    #: The batch system's name, or "demo".
    system: str
    status: Status = Status.OK
    version: str | None = None
    #: Whether the scheduler shows each user only their own jobs.
    hides_jobs: bool = False
    #: Tells it from other machines of the same name, by whichever route it is reached.
    identity: str = field(default="", compare=False)

    @property
    def key(self) -> str:
        return self.name


class GpuSet(NamedTuple):
    """A node's GPUs of one kind."""

    kind: str | None
    total: int
    used: int | None
    #: Those of which jobs hold fractions. They are not among the `used`, and not free either.
    shared: int = 0


@dataclass(slots=True, kw_only=True)
class Node:
    name: str
    status: Status
    #: The scheduler's own word.
    state: str
    reason: str | None = None
    cpus: int | None = None
    cpus_used: int | None = None
    gpus: int | None = None
    gpus_used: int | None = None
    gpu_kind: str | None = None
    memory_bytes: int | None = None
    memory_used_bytes: int | None = None
    #: Then the used memory is what the host measures, with the system's, and not what jobs hold.
    memory_is_measured: bool = False
    load: float | None = None
    queues: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    #: Only where the fields above do not tell it all. Read `gpus_by_kind`.
    gpu_sets: tuple[GpuSet, ...] = ()
    #: Of `cpus` and `memory_bytes`, what is never given to jobs.
    system_cpus: int = 0
    system_memory_bytes: int = 0

    @property
    def key(self) -> str:
        return self.name

    @property
    def gpus_by_kind(self) -> tuple[GpuSet, ...]:
        if self.gpu_sets or not self.gpus:
            return self.gpu_sets
        return (GpuSet(self.gpu_kind, self.gpus, self.gpus_used),)


@dataclass(frozen=True, kw_only=True)
class Queue:
    name: str
    status: Status
    state: str
    #: A host list.
    nodes: str = ""
    cpus: int | None = None
    time_limit_seconds: int | None = None
    default: bool = False
    default_time_seconds: int | None = None
    #: For one job.
    min_nodes: int | None = None
    max_nodes: int | None = None
    max_node_cpus: int | None = None
    max_node_memory_bytes: int | None = None
    max_cpu_memory_bytes: int | None = None
    default_node_memory_bytes: int | None = None
    default_cpu_memory_bytes: int | None = None
    #: Jobs share no node.
    whole_nodes: bool = False
    #: Empty where all are allowed.
    allowed_accounts: tuple[str, ...] = ()
    allowed_groups: tuple[str, ...] = ()
    allowed_qos: tuple[str, ...] = ()
    denied_accounts: tuple[str, ...] = ()
    denied_qos: tuple[str, ...] = ()
    #: One whose limits bind every job in the queue.
    qos: str | None = None
    #: Further conditions, in words.
    rules: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Placement:
    """What a job holds on each of some nodes."""

    #: A host list.
    nodes: str
    cpus: IdSet
    gpus: IdSet
    #: How many CPUs, where that is known but not which. `cpus` is then empty.
    cpu_count: int = 0


class JobFiles(NamedTuple):
    """Where a job runs and writes, on the cluster."""

    folder: str
    #: Empty for a job that has no file, such as an interactive one.
    stdout: str
    #: The same as `stdout` where both go to one file.
    stderr: str


class Usage(NamedTuple):
    """What the accounting says of a job that has ended."""

    #: Without the time for which it was suspended.
    elapsed_seconds: int | None = None
    cpu_seconds: float | None = None
    #: Of all its tasks together.
    peak_memory_bytes: int | None = None


@dataclass(frozen=True, slots=True)
class JobDetail:
    """What is too costly to ask for every job."""

    #: Empty if the job holds nothing, or if the scheduler does not say which cores it holds.
    placements: tuple[Placement, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    #: It is from a published file, and the scheduler would tell more.
    partial: bool = False
    #: The time of that file, if it is stale. The job may have ended since, so its clock stops.
    as_of: float | None = None
    #: None until the accounting has been asked.
    usage: Usage | None = None

    @property
    def names_cores(self) -> bool:
        return any(not placement.cpu_count for placement in self.placements)


@dataclass(frozen=True, slots=True)
class ArrayPart:
    """The tasks of an array that one row stands for."""

    array_id: str
    tasks: IdSet
    #: The row's id as the scheduler prints it, which may be shorter than one that it accepts.
    label: str


@dataclass(slots=True, kw_only=True)
class Job:
    """A job, a component of a heterogeneous job, an array task, or a range of waiting tasks.

    Resources are those of one task. Times are seconds since the epoch.
    """

    #: Names this run alone: a requeue, or an id that is used again, gives another key.
    key: str
    #: Addresses exactly this row's tasks in the scheduler's commands.
    id: str
    #: Sorts as the id should.
    serial: int
    name: str
    user: str
    status: JobStatus
    #: The scheduler's own word.
    state: str
    reason: str | None = None
    account: str | None = None
    #: The queue it runs in, or all that it waits in.
    queues: tuple[str, ...] = ()
    qos: str | None = None
    priority: int | None = None
    cpus: int | None = None
    gpus: int | None = None
    memory_bytes: int | None = None
    node_count: int | None = None
    #: A host list.
    nodes: str = ""
    time_limit_seconds: int | None = None
    submitted: int | None = None
    started: int | None = None
    ended: int | None = None
    #: When a waiting job is expected to start, or a running one reaches its time limit.
    due: int | None = None
    exit_code: int | None = None
    restarts: int = 0
    #: Running jobs do. A suspended one may have given its CPUs back.
    holds_cpus: bool = False
    dependency: str | None = None
    array: ArrayPart | None = None
    #: The id shared by the components of a heterogeneous job.
    het_id: str | None = None
    detail: JobDetail | None = None
    #: Given by the document that it was read from.
    colour: Rgb | None = None

    @property
    def inspected(self) -> bool:
        return self.detail is not None and not self.detail.partial

    @property
    def label(self) -> str:
        return self.array.label if self.array else self.id

    @property
    def family(self) -> str:
        """The id under which it was submitted. A family has one colour."""
        return self.array.array_id if self.array else self.het_id or self.id

    @property
    def run(self) -> str:
        """Its key up to any #. What follows, such as a count of restarts, accounts may not know."""
        return self.key.partition("#")[0]

    @property
    def origin(self) -> str:
        """The id of what was asked for at once: an array's tasks share it, components do not."""
        return self.array.array_id if self.array else self.id

    @property
    def usage(self) -> Usage | None:
        return self.detail.usage if self.detail else None

    @property
    def tasks(self) -> int:
        return len(self.array.tasks) if self.array else 1

    @property
    def finished(self) -> bool:
        return self.status in FINISHED

    def copy(self) -> "Job":
        """To change before it is shared. It takes a third of the time of `dataclasses.replace`."""
        twin = Job.__new__(Job)
        for name, value in zip(Job.__slots__, _job_values(self), strict=True):
            setattr(twin, name, value)
        return twin

    def node_names(self) -> list[str]:
        return hostlist.expand(self.nodes) if self.nodes else []

    def elapsed(self, now: float) -> int | None:
        """Seconds of running time. The listing does not say for how long a suspended job ran."""
        if self.started is None:
            return None
        if self.detail and self.detail.usage and self.detail.usage.elapsed_seconds is not None:
            return self.detail.usage.elapsed_seconds
        if self.ended is not None:
            return max(0, self.ended - self.started)
        if self.status is not JobStatus.RUNNING:
            return None
        if self.detail and self.detail.as_of:
            now = self.detail.as_of
        if self.due is not None and self.time_limit_seconds is not None:
            # Time spent suspended moves the deadline, and so is left out.
            return max(0, self.time_limit_seconds - (self.due - int(now)))
        return max(0, int(now) - self.started)


_job_values = attrgetter(*Job.__slots__)


@dataclass(frozen=True, kw_only=True)
class Process:
    job_key: str
    node: str
    pid: int
    status: JobStatus
    rank: int | None = None
    attributes: tuple[Attribute, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.job_key}/{self.node}/{self.pid}"


Element = Machine | Node | Queue | Job | Process
