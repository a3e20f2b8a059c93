"""The jobs, nodes and queues in a document."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from llview_tui.base.errors import DocumentError
from llview_tui.base.pacing import paced
from llview_tui.lml.document import DisplayData, Document, Entity, TableData
from llview_tui.lml.expander import expand
from llview_tui.lml.limits import MAX_HOSTS
from llview_tui.lml.owners import FIXED_GROUPS
from llview_tui.lml.raw.facts import Facts, cleaned, exact
from llview_tui.lml.raw.jobs import RUN, read_exported_job, read_job
from llview_tui.lml.raw.nodes import read_node, read_queue
from llview_tui.lml.raw.system import System
from llview_tui.model import hostlist
from llview_tui.model.elements import Job, Node, Queue
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.model.status import Status

#: A node in such a state is in use, even if the document does not say by whom.
_BUSY = re.compile("running|mixed|alloc|busy|completing|draining|job", re.IGNORECASE)
_OF_A_HOST = {"ncores", "state"}
_UNDECLARED_JOB = Entity("job")


def read_snapshot(document: Document, system: System, taken: float) -> Snapshot:
    """Another writer's jobs have their oid as their key, so that a selection fits both."""
    hosts = _HostBudget()
    jobs = by_key(_jobs(document, system, taken, hosts))
    # Beside a nodedisplay, an object may only be there to be the `name` of an element.
    drawn = bool(document.all(DisplayData))
    found = _objects(document, system, "node")
    nodes = by_key(read_node(*one) for one in found if not drawn or one[1].keys() & _OF_A_HOST)
    queues = by_key(read_queue(*one) for one in _objects(document, system, "queue", "class"))
    for queue in queues.values():
        hosts.check(f"queue {queue.name}", [queue.nodes])
    if not system.exported:
        _count_use(nodes, jobs.values())
        queues = _with_implied_queues(queues, nodes, jobs.values())
    return Snapshot(by_key([system.machine]), nodes, queues, jobs)


def _facts(document: Document, system: System, oid: str) -> Facts:
    facts = document.facts(oid)
    return exact(facts) if system.exported else cleaned(facts)


def _objects(
    document: Document, system: System, *types: str
) -> Iterator[tuple[str, Facts, Entity]]:
    for oid, entity in paced(document.objects.items()):
        if entity.type in types and (entity.type != "job" or oid not in FIXED_GROUPS):
            yield oid, _facts(document, system, oid), entity


def _jobs(document: Document, system: System, taken: float, hosts: "_HostBudget") -> Iterator[Job]:
    if not system.exported:
        yield from _foreign_jobs(document, system, taken, hosts)
        return
    for oid, facts, entity in _objects(document, system, "job"):
        if RUN in facts:
            try:
                job = read_exported_job(facts, entity, system.zone)
            except ValueError as error:
                raise DocumentError(f"the job {oid[:40]!r} is damaged: {error}") from None
            placed = [one.nodes for one in job.detail.placements] if job.detail else []
            hosts.check(f"the job {oid[:40]!r}", [job.nodes, *placed])
            yield job


def _foreign_jobs(
    document: Document, system: System, taken: float, hosts: "_HostBudget"
) -> Iterator[Job]:
    """A rendered document may tell of a job only in a table, or only on its nodedisplay."""
    displays = [one for one in document.all(DisplayData) if one.refers_to is None]
    leaves = expand(document.display(displays[0])).usage() if displays else {}
    tables = [
        ([column.name for column in table.columns], {row[-1]: row for row in table.rows})
        for table in document.all(TableData)
    ]
    listed = (table.rows for table in document.all(TableData) if table.content == "jobs")
    oids = dict.fromkeys([*document.objects, *leaves, *(row[-1] for one in listed for row in one)])
    for oid in paced(oids):
        entity = document.objects.get(oid, _UNDECLARED_JOB)
        if entity.type == "job" and oid and oid not in FIXED_GROUPS:
            facts: dict[str, str] = {}
            for names, rows in tables:
                facts |= cleaned(dict(zip(names, rows.get(oid, ()), strict=False)))
            facts |= _facts(document, system, oid)
            job = read_job(oid, facts, entity, taken, leaves.get(oid))
            hosts.check(f"the job {oid[:40]!r}", [job.nodes])
            yield job


class _HostBudget:
    """A short host list can name a million hosts, and the map expands every one."""

    def __init__(self) -> None:
        self._left = MAX_HOSTS

    def check(self, holder: str, lists: Iterable[str]) -> None:
        for text in lists:
            if "[" in text or "]" in text:
                try:
                    self._left -= len(hostlist.expand(text))
                except ValueError as error:
                    raise DocumentError(f"{holder} is damaged: {error}") from None
        if self._left < 0:
            raise DocumentError(f"its host lists name more than the limit of {MAX_HOSTS:,} hosts")


def _count_use(nodes: Mapping[str, Node], jobs: Iterable[Job]) -> None:
    """Other writers do not say how many of a node's cores are busy."""
    used: Counter[str] = Counter()
    for job in paced(jobs):
        if job.holds_cpus and job.detail and job.detail.placements:
            for placement in job.detail.placements:
                amount = placement.cpu_count or len(placement.cpus)
                used.update(dict.fromkeys(hostlist.expand(placement.nodes), amount))
        elif job.holds_cpus and (names := job.node_names()):
            used.update(dict.fromkeys(names, -(-(job.cpus or 1) // len(names))))
    for node in nodes.values():
        if node.cpus_used is None and (used[node.name] or not _BUSY.search(node.state)):
            node.cpus_used = min(used[node.name], node.cpus or used[node.name])
        if node.status is Status.OK and node.cpus and node.cpus_used == node.cpus:
            node.status = Status.ALLOCATED_OTHER


def _with_implied_queues(
    queues: Mapping[str, Queue], nodes: Mapping[str, Node], jobs: Iterable[Job]
) -> dict[str, Queue]:
    members: dict[str, list[Node]] = {name: [] for job in jobs for name in job.queues}
    for node in nodes.values():
        for name in node.queues:
            members.setdefault(name, []).append(node)
    found = dict(queues)
    for name, own in members.items():
        queue = found.get(name) or Queue(name=name, status=Status.UNKNOWN, state="Unknown")
        if own:
            names, cpus = (node.name for node in own), sum(node.cpus or 0 for node in own)
            queue = replace(queue, nodes=hostlist.fold(names), cpus=cpus)
        found[name] = queue
    return found
