"""LML's usagebar: the whole machine as one line, with the figures that go beside it."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from llview_tui.base.pacing import paced
from llview_tui.lml import owners
from llview_tui.lml.occupancy import free_owner
from llview_tui.lml.owners import FIXED_GROUPS, Group, job_group
from llview_tui.model.snapshot import Snapshot
from llview_tui.model.status import JobStatus, Status


@dataclass(frozen=True)
class UsageBar:
    #: CPUs by owner. Empty until the nodes are known.
    usage: Mapping[str, int]
    group_of: Callable[[str], Group]
    cpus: int
    cpus_used: int | None
    gpus: int
    #: None if some node does not tell.
    gpus_used: int | None
    #: None if the source tells of no jobs.
    tasks: Mapping[JobStatus, int] | None
    nodes: Mapping[Status, int]


def usage_bar(snapshot: Snapshot) -> UsageBar:
    usage: Counter[str] = Counter()
    tasks: Counter[JobStatus] = Counter()
    for job in paced(snapshot.jobs.values()):
        tasks[job.status] += job.tasks
        if job.holds_cpus and job.cpus and snapshot.nodes:
            usage[job.key] = job.cpus
    nodes = snapshot.nodes.values()
    used = sum(node.cpus_used or 0 for node in paced(nodes))
    usage[owners.OTHERS] = used - usage.total()
    for node in paced(nodes):
        usage[free_owner(node)] += (node.cpus or 0) - (node.cpus_used or 0)
    gpus_used = [node.gpus_used for node in nodes if node.gpus]
    return UsageBar(
        usage={owner: cpus for owner, cpus in paced(usage.items(), 500) if cpus > 0},
        group_of=lambda owner: FIXED_GROUPS.get(owner) or job_group(snapshot.jobs[owner]),
        cpus=sum(node.cpus or 0 for node in nodes),
        cpus_used=None if any(node.cpus and node.cpus_used is None for node in nodes) else used,
        gpus=sum(node.gpus or 0 for node in nodes),
        gpus_used=None if None in gpus_used else sum(filter(None, gpus_used)),
        tasks=tasks,
        nodes=Counter(node.status for node in nodes),
    )
