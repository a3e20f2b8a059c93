"""The attributes that every job, node and queue has, by the names used in filters and JSON."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from llview_tui.model.attributes import (
    BYTES,
    COUNT,
    DURATION,
    HOSTS,
    PROSE,
    REAL,
    TIME,
    WORD,
    WORDS,
    Attribute,
    AttributeDefinition,
    AttributeType,
    enumeration,
)
from llview_tui.model.elements import Job, Queue
from llview_tui.model.snapshot import Snapshot
from llview_tui.model.status import JobStatus, Status


def _flag(text: str) -> bool:
    if text.lower() not in ("yes", "true", "no", "false"):
        raise ValueError("write yes or no")
    return text.lower() in ("yes", "true")


_STATUS = enumeration(Status)
JOB_STATUS = enumeration(
    JobStatus, "failed", "cancelled", failed=JobStatus.EXIT, completed=JobStatus.DONE
)
#: Sorts as a number, and in a filter names the tasks and components within it.
JOB_ID = AttributeType("job id", "numeric", str)
#: Usually one, so JSON has it as the scheduler writes it: joined by commas.
QUEUE_NAMES = AttributeType("queues", "alpha", WORDS.parse, ",".join, to_json=",".join)
FLAG = AttributeType(
    "flag", "alpha", _flag, lambda on: "yes" if on else "no", choices=("yes", "no")
)
JSON_UNITS = {BYTES: "_bytes", DURATION: "_seconds"}


@dataclass(frozen=True, kw_only=True)
class Field(AttributeDefinition):
    """An attribute's definition, and how to get its value from an element."""

    get: Callable[[Any], Any]

    @property
    def json_key(self) -> str:
        return self.name + JSON_UNITS.get(self.type, "")

    def of(self, element: object) -> Attribute:
        return Attribute(self, self.get(element))

    def json_value(self, element: object) -> Any:
        value = self.get(element)
        return None if value is None else self.type.to_json(value)


class Fields:
    """The fields of one kind of element, in order."""

    def __init__(self, fields: Iterable[Field], text: Callable[[Any], str]) -> None:
        self._by_name = {field.name: field for field in fields}
        #: What free text in a filter is looked for in.
        self.text = text

    def __iter__(self) -> Iterator[Field]:
        return iter(self._by_name.values())

    def __getitem__(self, name: str) -> Field:
        return self._by_name[name]

    def find(self, name: str) -> Field | None:
        """By its name, its JSON key, or a name that users know from their scheduler."""
        plain = name.lower().removesuffix("_bytes").removesuffix("_seconds")
        names = (name.lower(), plain, *_ALIASES.get(plain, ()))
        return next((self._by_name[one] for one in names if one in self._by_name), None)


_ALIASES = {
    "partition": ("queue", "queues", "name"),
    "queue": ("queues",),
    "queues": ("queue",),
    "user": ("users",),
    "node": ("nodes", "name"),
    "job": ("id", "jobs"),
    "cpu": ("cpus",),
    "gpu": ("gpus",),
    "mem": ("memory",),
    "limit": ("time_limit",),
}


def _field(
    name: str,
    title: str,
    kind: AttributeType,
    description: str,
    get: Callable[[Any], Any] | None = None,
) -> Field:
    get = get or attrgetter(name + JSON_UNITS.get(kind, ""))
    return Field(name, title, description, kind, get=get)


def _names(name: str, title: str, description: str) -> Field:
    return _field(name, title, WORDS, description, lambda queue: getattr(queue, name) or None)


def _queues(job: Job) -> tuple[str, ...] | None:
    return job.queues or None


def _expected_start(job: Job) -> int | None:
    return job.due if job.status is JobStatus.PENDING else None


def _job_text(job: Job) -> str:
    return (
        f"{job.label}\0{job.name}\0{job.user}\0{job.account or ''}\0{','.join(job.queues)}"
        f"\0{job.status._name_}\0{job.state}\0{job.reason or ''}\0{job.nodes}"
    )


def job_fields(now: float) -> Fields:
    fields = [
        _field("id", "Id", JOB_ID, "The id that addresses exactly these tasks"),
        _field("name", "Name", PROSE, "The job's name", lambda job: job.name or None),
        _field("user", "User", WORD, "Who submitted it", lambda job: job.user or None),
        _field("account", "Account", WORD, "The account that is charged"),
        _field("queue", "Queue", QUEUE_NAMES, "The queue or partition", _queues),
        _field("qos", "QoS", WORD, "The quality of service"),
        _field("status", "Status", JOB_STATUS, "The status, alike on every batch system"),
        _field("state", "State", WORD, "The scheduler's own word for the status"),
        _field("reason", "Reason", PROSE, "Why it waits, or why it ended"),
        _field("cpus", "CPUs", COUNT, "CPUs of one task, hardware threads included"),
        _field("gpus", "GPUs", COUNT, "GPUs of one task"),
        _field("memory", "Memory", BYTES, "Memory of one task, on all its nodes"),
        _field("node_count", "Nodes", COUNT, "How many nodes it holds or wants"),
        _field("nodes", "Node list", HOSTS, "The nodes it runs on"),
        _field("tasks", "Tasks", COUNT, "1, or the size of a range of array tasks"),
        _field("priority", "Priority", COUNT, "The scheduler's priority"),
        _field("elapsed", "Elapsed", DURATION, "Running time so far", lambda j: j.elapsed(now)),
        _field("time_limit", "Limit", DURATION, "The time limit"),
        _field("submitted", "Submitted", TIME, "When it was submitted"),
        _field("expected_start", "Expected", TIME, "The estimate of its start", _expected_start),
        _field("started", "Started", TIME, "When it started"),
        _field("ended", "Ended", TIME, "When it ended"),
        _field("exit_code", "Exit", COUNT, "The exit code; 128 + N after signal N"),
        _field("restarts", "Restarts", COUNT, "How often it was requeued"),
        _field("dependency", "Dependency", PROSE, "The jobs that it waits for"),
    ]
    return Fields(fields, _job_text)


def node_fields(snapshot: Snapshot) -> Fields:
    def job_ids(node: Any) -> tuple[str, ...]:
        return tuple(job.id for job in snapshot.jobs_on(node))

    def users(node: Any) -> tuple[str, ...]:
        return tuple(dict.fromkeys(job.user for job in snapshot.jobs_on(node)))

    def text(node: Any) -> str:
        words = (node.name, node.state, node.status, node.reason, node.gpu_kind)
        return "\0".join(filter(None, (*words, *node.queues, *node.features)))

    fields = [
        _field("name", "Name", WORD, "The scheduler's name for the node"),
        _field("status", "Status", _STATUS, "The status, alike on every batch system"),
        _field("state", "State", WORD, "The scheduler's own word for the status"),
        _field("reason", "Reason", PROSE, "Why it is out of service or reserved"),
        _field("cpus", "CPUs", COUNT, "CPUs, hardware threads included"),
        _field("cpus_used", "Used", COUNT, "CPUs that are allocated"),
        _field("gpus", "GPUs", COUNT, "GPUs"),
        _field("gpus_used", "GPUs used", COUNT, "GPUs that are allocated"),
        _field("gpu_kind", "GPU kind", WORD, "The kind of its GPUs"),
        _field("memory", "Memory", BYTES, "Memory"),
        _field("memory_used", "Memory used", BYTES, "What jobs hold, or else what it measures"),
        _field("load", "Load", REAL, "The load average"),
        _field("queues", "Queues", WORDS, "The queues that it serves"),
        _field("features", "Features", WORDS, "Features that jobs can ask for"),
        _field("jobs", "Jobs", WORDS, "The ids of the jobs on it", job_ids),
        _field("users", "Users", WORDS, "The users of the jobs on it", users),
    ]
    return Fields(fields, text)


def queue_fields(snapshot: Snapshot) -> Fields:
    def node_count(queue: Queue) -> int | None:
        """A queue that a document only mentions has no known nodes, rather than none."""
        return len(HOSTS.to_json(queue.nodes)) if queue.nodes or queue.cpus is not None else None

    def cpus_used(queue: Queue) -> int | None:
        if not snapshot.nodes or node_count(queue) is None:
            return None
        used = [node.cpus_used for node in snapshot.nodes_of(queue) if node.cpus]
        return None if None in used else sum(filter(None, used))

    def tasks(status: JobStatus) -> Callable[[Queue], int]:
        return lambda queue: snapshot.tasks_in(queue, status)

    fields = [
        _field("name", "Name", WORD, "The queue's name"),
        _field("status", "Status", _STATUS, "The status, alike on every batch system"),
        _field("state", "State", WORD, "The scheduler's own word for the status"),
        _field("nodes", "Nodes", COUNT, "How many nodes", node_count),
        _field("node_names", "Node list", HOSTS, "Its nodes", attrgetter("nodes")),
        _field("cpus", "CPUs", COUNT, "CPUs on its nodes"),
        _field("cpus_used", "Used", COUNT, "CPUs allocated on its nodes", cpus_used),
        _field("running", "Running", COUNT, "Running tasks", tasks(JobStatus.RUNNING)),
        _field("pending", "Pending", COUNT, "Waiting tasks", tasks(JobStatus.PENDING)),
        _field("time_limit", "Limit", DURATION, "The longest time limit allowed"),
        _field("default_time", "Default time", DURATION, "The limit of a job that names none"),
        _field("default", "Default", FLAG, "Whether jobs that name no queue go here"),
        _field("min_nodes", "Min nodes", COUNT, "The fewest nodes for a job"),
        _field("max_nodes", "Max nodes", COUNT, "The most nodes for a job"),
        _field("max_node_cpus", "CPUs/node", COUNT, "The most CPUs on one node"),
        _field("max_node_memory", "Memory/node", BYTES, "The most memory on one node"),
        _field("max_cpu_memory", "Memory/CPU", BYTES, "The most memory for each CPU"),
        _field("default_node_memory", "Default/node", BYTES, "Default memory on each node"),
        _field("default_cpu_memory", "Default/CPU", BYTES, "Default memory for each CPU"),
        _field("whole_nodes", "Whole nodes", FLAG, "Whether jobs share no node"),
        _names("allowed_accounts", "Accounts", "The only accounts that may use it"),
        _names("denied_accounts", "Not accounts", "Accounts that may not use it"),
        _names("allowed_groups", "Groups", "The only groups that may use it"),
        _names("allowed_qos", "QoS allowed", "The only QoS that its jobs may have"),
        _names("denied_qos", "Not QoS", "QoS that its jobs may not have"),
        _field("qos", "QoS", WORD, "The QoS whose limits bind all its jobs"),
        _names("rules", "Rules", "Further conditions"),
    ]
    return Fields(fields, lambda queue: f"{queue.name}\0{queue.state}\0{queue.status}")
