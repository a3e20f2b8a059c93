"""Who holds the GPUs."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from llview_tui.base.pacing import paced
from llview_tui.base.text import natural_key
from llview_tui.model import hostlist
from llview_tui.model.elements import Job, Node, Queue
from llview_tui.model.forecast import deadline
from llview_tui.model.snapshot import ON_NODES, Snapshot


class Holder(NamedTuple):
    #: Empty for hidden jobs, and where the source leaves out names.
    user: str
    #: None unless it is certain.
    gpu_kind: str | None
    gpus: int
    #: A host list. Of hidden jobs, the nodes on which they certainly are.
    nodes: str
    #: Their ids. Empty for the GPUs that are in use by no job that we can see.
    jobs: tuple[str, ...] = ()
    #: When the first and the last of the jobs reach their limits.
    first_end: int | None = None
    last_end: int | None = None

    @property
    def hidden(self) -> bool:
        return not self.jobs


class _Claim(NamedTuple):
    job: Job
    nodes: list[str]
    #: The kinds that it could be holding.
    kinds: frozenset[str | None]


def gpu_holders(snapshot: Snapshot, queue: Queue | None = None) -> list[Holder]:
    """The largest first, and hidden jobs last. With a queue, of the jobs on its nodes."""
    nodes = snapshot.nodes_of(queue) if queue else list(snapshot.nodes.values())
    names = {node.name for node in nodes}
    kinds = {node.name: _kinds_in_use(node) for node in paced(snapshot.nodes.values()) if node.gpus}
    claims = []
    for job in paced(snapshot.jobs.values(), 500):
        if job.gpus and job.status in ON_NODES:
            own = job.node_names()
            if queue is None or queue.name in job.queues or not names.isdisjoint(own):
                possible = (kinds.get(name, (None,)) for name in own)
                claims.append(_Claim(job, own, frozenset().union(*possible)))
    groups: dict[tuple[str, str | None], list[_Claim]] = {}
    for claim in paced(claims):
        groups.setdefault((claim.job.user, _only(claim.kinds)), []).append(claim)
    holders = [_holder(*key, own) for key, own in paced(groups.items(), 5)]
    holders.sort(key=lambda one: (-one.gpus, one.user, one.gpu_kind or ""))
    return holders + _hidden([node for node in nodes if node.gpus_used], claims)


def _only(kinds: frozenset[str | None]) -> str | None:
    return next(iter(kinds)) if len(kinds) == 1 else None


def _kinds_in_use(node: Node) -> list[str | None]:
    sets = node.gpus_by_kind
    return [one.kind for one in sets if one.used != 0] or [one.kind for one in sets]


def _holder(user: str, kind: str | None, claims: Sequence[_Claim]) -> Holder:
    jobs = sorted((claim.job for claim in claims), key=lambda job: job.serial)
    ends = [end for job in jobs if (end := deadline(job))]
    return Holder(
        user,
        kind,
        sum(job.gpus or 0 for job in jobs),
        _folded({name for claim in claims for name in claim.nodes}),
        tuple(job.id for job in jobs),
        min(ends, default=None),
        max(ends) if len(ends) == len(jobs) else None,
    )


def _folded(names: set[str]) -> str:
    return hostlist.fold(sorted(names, key=natural_key))


def _hidden(nodes: Sequence[Node], claims: Sequence[_Claim]) -> list[Holder]:
    """What the nodes report beyond the jobs. Kinds that cannot be told apart are pooled."""
    unclear = {kind for claim in claims if len(claim.kinds) > 1 for kind in claim.kinds}
    for node in paced(nodes):
        unclear.update(one.kind for one in node.gpus_by_kind if one.used is None)
    rest: Counter[str | None] = Counter()
    seen: Counter[str] = Counter()
    for job, own, kinds in paced(claims):
        rest[None if kinds & unclear else _only(kinds)] -= job.gpus or 0
        # How a job's GPUs are spread over its nodes is not known, so it could have all on each.
        seen.update(dict.fromkeys(own, job.gpus or 0))
    places: dict[str | None, set[str]] = {}
    for node in paced(nodes):
        amounts = {one.kind: one.used for one in node.gpus_by_kind}
        if None in amounts.values():
            amounts = {None: node.gpus_used}
        for kind, used in amounts.items():
            pooled = None if kind in unclear else kind
            rest[pooled] += used or 0
            if (used or 0) > seen[node.name]:
                places.setdefault(pooled, set()).add(node.name)
    return [
        Holder("", kind, gpus, _folded(places.get(kind, set())))
        for kind, gpus in rest.most_common()
        if gpus > 0
    ]
