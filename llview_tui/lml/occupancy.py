"""Which jobs hold how much of a node.

A listing tells each job's total and each node's total. That settles every job on one node, and
most on several. Only a job's detail tells which cores they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

from llview_tui.lml import owners
from llview_tui.model import hostlist
from llview_tui.model.elements import Job, Node, Placement
from llview_tui.model.idset import IdSet
from llview_tui.model.snapshot import Snapshot
from llview_tui.model.status import Status

_FREE_OWNER = {
    Status.OK: owners.EMPTY,
    Status.ALLOCATED_OTHER: owners.RESERVED,
    Status.UNAVAILABLE: owners.UNAVAILABLE,
    Status.DOWN: owners.DOWN,
    Status.UNKNOWN: owners.UNKNOWN,
}

#: A job, its total on all nodes, and which or how many it has on this one, if that is known.
_Claim = tuple[Job, int | None, IdSet | int | None]


class Holding(NamedTuple):
    owner: str
    amount: int
    #: Which ones, if that is known.
    ids: IdSet | None = None


class Occupancy(NamedTuple):
    cpus: list[Holding]
    gpus: list[Holding]


def free_owner(node: Node, gpus: bool = False) -> str:
    """Whose the part is that no job holds. GPUs left over on a full node are idle."""
    if node.cpus_used is None and node.status is Status.OK:
        return owners.UNKNOWN
    if gpus and node.status is Status.ALLOCATED_OTHER and node.cpus_used == node.cpus:
        return owners.EMPTY
    return _FREE_OWNER[node.status]


class Occupancies:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._all_seen = not (snapshot.machine and snapshot.machine.hides_jobs)
        self._placements: dict[str, dict[str, Placement]] = {}

    def of(self, node: Node) -> Occupancy:
        """The holdings never add up to more than the node has."""
        jobs = [job for job in self._snapshot.jobs_on(node) if job.holds_cpus]
        if sum((job.cpus or 0) / (job.node_count or 1) for job in jobs) > (node.cpus or 0):
            # Between polls of the whole cluster, a job of the user's may take an ended one's place.
            jobs.sort(key=lambda job: job.started or 0, reverse=True)
        placed = [(job, self._placement(job, node)) for job in jobs]
        cpus = [(job, job.cpus, (at.cpu_count or at.cpus) if at else None) for job, at in placed]
        gpus = [(job, job.gpus, at.gpus if at else None) for job, at in placed if node.gpus]
        return Occupancy(
            # A node of unknown size is drawn with one core, which must not look idle.
            self._share(cpus, node.cpus or 1, node.cpus_used),
            self._share(gpus, node.gpus or 0, node.gpus_used),
        )

    def _placement(self, job: Job, node: Node) -> Placement | None:
        if job.detail is None:
            return None
        if job.key not in self._placements:
            self._placements[job.key] = {
                name: placement
                for placement in job.detail.placements
                for name in hostlist.expand(placement.nodes)
            }
        return self._placements[job.key].get(node.name)

    def _share(self, claims: Sequence[_Claim], capacity: int, used: int | None) -> list[Holding]:
        holdings, spread = [], []
        for job, total, ids in claims:
            if isinstance(ids, int):
                holdings.append(Holding(job.key, ids))
            elif ids:
                holdings.append(Holding(job.key, len(ids), ids))
            elif total and ids is None and (job.node_count or 1) > 1:
                spread.append((job.key, -(-total // (job.node_count or 1)), total))
            elif total and (ids is None or job.node_count == 1):
                holdings.append(Holding(job.key, total))
        # What the node reports beyond the certain holdings belongs to the jobs that span nodes.
        rest = (used or 0) - sum(holding.amount for holding in holdings)
        weight = sum(average for _, average, _ in spread)
        for key, average, total in spread:
            amount = average
            if rest > 0 and (self._all_seen or rest < weight):
                amount = min(total, max(1, rest * average // weight))
            holdings.append(Holding(key, amount))
            rest, weight = rest - amount, weight - average
        if rest > 0:
            holdings.append(Holding(owners.OTHERS, rest))
        return _within(holdings, capacity)


def _within(holdings: list[Holding], capacity: int) -> list[Holding]:
    """Where a node is oversubscribed, the first job on a core is the one that is drawn."""
    kept = []
    for holding in holdings:
        if capacity > 0:
            kept.append(
                holding if holding.amount <= capacity else holding._replace(amount=capacity)
            )
            capacity -= holding.amount
    return kept
