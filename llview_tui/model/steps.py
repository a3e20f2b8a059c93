"""What a running job is made of at one moment: its steps, and their processes."""

from dataclasses import dataclass

from llview_tui.model.elements import Process


@dataclass(frozen=True, kw_only=True)
class Step:
    """A program that the scheduler started within a job. The job's script is one too."""

    #: Within its job, such as "0" or "batch".
    id: str
    name: str
    #: The scheduler's own word.
    state: str
    #: A host list.
    nodes: str = ""
    tasks: int | None = None
    elapsed_seconds: int | None = None
    #: Of all its tasks together, as is the memory.
    cpu_seconds: float | None = None
    memory_bytes: int | None = None


@dataclass(frozen=True, kw_only=True)
class JobProcess(Process):
    #: None if the process does not tell.
    step: str | None
    parent_pid: int
    #: What it is doing, such as "running", "sleeping" or "disk wait".
    state: str
    #: 100 is one CPU kept busy.
    cpu_percent: float | None
    cpu_seconds: float
    #: What is resident.
    memory_bytes: int
    command: str


@dataclass(frozen=True, kw_only=True)
class Activity:
    taken: float
    steps: tuple[Step, ...] = ()
    #: By node, and there by rank.
    processes: tuple[JobProcess, ...] = ()
    #: Whether any node was looked at. If not, the notes say why.
    looked: bool = False
    #: The nodes that were asked in vain.
    silent: tuple[str, ...] = ()
    #: Sentences on what is missing, such as a node that did not answer.
    notes: tuple[str, ...] = ()
