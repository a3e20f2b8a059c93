"""Decides what an export holds. It is built up from the model, so nothing else can slip in."""

import colorsys
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from llview_tui.lml import owners
from llview_tui.lml.cluster_display import node_data, node_shape
from llview_tui.lml.document import (
    DERIVED,
    Bar,
    Component,
    DisplayData,
    Document,
    Entity,
    Info,
    TableColumn,
    TableData,
)
from llview_tui.lml.nodedisplay import Data, Notes, Scheme
from llview_tui.lml.occupancy import Occupancies
from llview_tui.lml.raw.facts import to_info
from llview_tui.lml.raw.jobs import job_values
from llview_tui.lml.raw.nodes import node_values, queue_values
from llview_tui.lml.raw.places import vnodelist
from llview_tui.lml.raw.system import system_values, zone_at
from llview_tui.lml.usagebar import usage_bar
from llview_tui.lml.writer.compact import compact
from llview_tui.model.elements import Job, Node, Rgb
from llview_tui.model.idset import IdSet
from llview_tui.model.snapshot import Snapshot

#: LML knows no owner but a job, so cores that are out of service belong to jobs of these ids.
_STATE_COLOURS = {
    owners.EMPTY: (255, 255, 255),
    owners.OTHERS: (150, 150, 150),
    owners.RESERVED: (190, 215, 255),
    owners.UNKNOWN: (200, 200, 200),
    owners.UNAVAILABLE: (240, 192, 90),
    owners.DOWN: (0, 0, 0),
}
_COLUMNS = (
    TableColumn("step", "alpha", "The job's id"),
    TableColumn("name", "alpha", "Its name"),
    TableColumn("owner", "alpha", "Who submitted it"),
    TableColumn("queue", "alpha", "Its queue"),
    TableColumn("status", "alpha", "Its status"),
    TableColumn("totalcores", "numeric", "CPUs"),
    TableColumn("wall", "numeric", "The time limit in seconds"),
    TableColumn("queuedate", "date", "When it was submitted"),
    TableColumn("dispatchdate", "date", "When it started"),
)
_NOT_IN_OID = re.compile("[^A-Za-z0-9_.-]+")
_OID = re.compile("[A-Za-z_][A-Za-z0-9_.-]*")
#: libxml2 is slow to validate a long `map`.
_HOSTS_PER_MAP = 64
_GOLDEN_RATIO = 0.6180339887


@dataclass(frozen=True)
class Omit:
    #: Accounts and nodes' reasons go too, since those often have a user's name in them.
    users: bool = False
    names: bool = False


def exported(
    snapshot: Snapshot,
    taken: float,
    omit: Omit,
    interval: float | None = None,
    displays: Sequence[DisplayData] = (),
) -> Document:
    """`displays` are those of the document that the snapshot came from, if it did."""
    snapshot = _without(snapshot, omit)
    assert snapshot.machine is not None
    objects = _Objects(snapshot.jobs)
    zone, cpus_on = zone_at(taken), _cpus_by_job(snapshot)
    for job in snapshot.jobs.values():
        values = job_values(job, zone) | {"vnodelist": vnodelist(cpus_on.get(job.key, ()))}
        objects.describe(objects.oid_of(job.key), values)
    components: list[Component] = [_job_table(objects, omit)]
    components += (replace(one, data=compact(one.data, objects.oid_of)) for one in displays)
    if snapshot.nodes:
        components += (_node_display(snapshot, objects), _bar(snapshot, objects))
    for node in snapshot.nodes.values():
        objects.describe(
            objects.add("nd_" + node.name, Entity("node", node.name)), node_values(node)
        )
    for queue in snapshot.queues.values():
        oid = objects.add("q_" + queue.name, Entity("queue", queue.name))
        objects.describe(oid, queue_values(queue))
    system = objects.add("system", Entity("system", "cluster"))
    objects.describe(system, system_values(snapshot.machine, taken, interval))
    return Document(objects.entities, objects.information, components=components)


def _without(snapshot: Snapshot, omit: Omit) -> Snapshot:
    def stripped(job: Job) -> Job:
        job = job.copy()
        if omit.users:
            job.user, job.account = "", None
        if omit.names:
            job.name = ""
        return job

    if omit.users:
        nodes = {key: replace(node, reason=None) for key, node in snapshot.nodes.items()}
        snapshot = replace(snapshot, nodes=nodes)
    if omit.users or omit.names:
        snapshot = replace(snapshot, jobs={key: stripped(j) for key, j in snapshot.jobs.items()})
    return snapshot


class _Objects:
    """Declares each object when it is first named, under an id that LML allows."""

    def __init__(self, jobs: Mapping[str, Job]) -> None:
        self.entities: dict[str, Entity] = {}
        self.information: dict[str, list[Info]] = {}
        self._jobs = jobs
        self._oids: dict[str, str] = {}
        self._keys: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.oid_of(owners.EMPTY)

    def add(self, wanted: str, entity: Entity) -> str:
        oid = _NOT_IN_OID.sub("_", wanted).rstrip("_") if not _OID.fullmatch(wanted) else wanted
        if oid in self.entities:
            oid += f".{len(self.entities)}"
        self.entities[oid] = entity
        return oid

    def oid_of(self, owner: str) -> str:
        """For a job's key, a fixed owner, or an oid in another document."""
        if owner not in self._oids:
            job = self._jobs.get(owner)
            name = job.id if job else owner
            colour = _STATE_COLOURS.get(owner) or (job and job.colour)
            entity = Entity(
                "job", name, colour or _colour(owners.shade_of(job.family if job else name))
            )
            self._oids[owner] = self.add(
                owner if _OID.fullmatch(owner) else "j" + name[:60], entity
            )
        return self._oids[owner]

    def describe(self, oid: str, values: Mapping[str, object]) -> None:
        keys, texts, _ = to_info(values)
        self.information[oid] = [Info(self._keys.setdefault(keys, keys), texts)]


def _colour(shade: int) -> Rgb:
    """For other viewers: the same for a job in every export, and far apart for neighbours."""
    red, green, blue = colorsys.hsv_to_rgb(shade % 10_000 * _GOLDEN_RATIO % 1, 0.65, 0.85)
    return round(255 * red), round(255 * green), round(255 * blue)


def _cpus_by_job(snapshot: Snapshot) -> dict[str, list[tuple[str, int]]]:
    found: dict[str, list[tuple[str, int]]] = {}
    occupancies = Occupancies(snapshot)
    for node in snapshot.nodes.values():
        for holding in occupancies.of(node).cpus:
            found.setdefault(holding.owner, []).append((node.name, holding.amount))
    return found


def _job_table(objects: _Objects, omit: Omit) -> TableData:
    """Call it while only jobs have information."""
    left_out = {"owner"} if omit.users else set()
    left_out |= {"name"} if omit.names else set()
    columns = tuple(column for column in _COLUMNS if column.name not in left_out)
    rows = []
    for oid, (info,) in objects.information.items():
        facts = dict(info.pairs())
        rows.append((*(facts.get(column.name, "") for column in columns), oid))
    return TableData(id=DERIVED + "jobs", title="Jobs", columns=columns, rows=rows, content="jobs")


def _node_display(snapshot: Snapshot, objects: _Objects) -> DisplayData:
    """No racks: LML would put a rack's name in front of each host's."""
    nodes, occupancies = list(snapshot.nodes.values()), Occupancies(snapshot)
    data = [_node_data(occupancies, node, position) for position, node in enumerate(nodes)]
    exact = all(
        job.detail and job.detail.names_cores for job in snapshot.jobs.values() if job.holds_cpus
    )
    return DisplayData(
        id=DERIVED + "nodes",
        title=snapshot.machine.name if snapshot.machine else "",
        description="" if exact else "Which cores of a node a job holds is approximate",
        scheme=tuple(_node_schemes(nodes)),
        data=compact(data, objects.oid_of),
    )


def _node_data(occupancies: Occupancies, node: Node, position: int) -> Data:
    """LML wants an element's oid to be its largest job's, which also leaves least to override."""
    data, notes = node_data(occupancies, node, position), Notes(node.state)
    if not callable(data.children) or data.usage is None:
        return Data(data.ids, data.owner, notes=notes)
    rest = Data(IdSet.from_spans([(0, sum(node_shape(node)))]), data.owner)
    largest = Counter(data.usage).most_common(1)[0][0]
    return Data(data.ids, largest, [*data.children(), rest], notes=notes)


def _node_schemes(nodes: Sequence[Node]) -> Iterator[Scheme]:
    first = 0
    for shape, alike in groupby(nodes, node_shape):
        names = [node.name for node in alike]
        for start in range(0, len(names), _HOSTS_PER_MAP):
            some = names[start : start + _HOSTS_PER_MAP]
            yield Scheme("node", range(first, first + len(some)), _leaves(*shape), names=some)
            first += len(some)


@lru_cache(maxsize=256)
def _leaves(cpus: int, gpus: int) -> tuple[Scheme, ...]:
    cores = Scheme("core", range(cpus), mask="-c%02d")
    names = [f"-g{index}" for index in range(gpus)]
    return (cores, Scheme("gpu", range(cpus, cpus + gpus), names=names)) if gpus else (cores,)


def _bar(snapshot: Snapshot, objects: _Objects) -> Bar:
    usage = {objects.oid_of(owner): cpus for owner, cpus in usage_bar(snapshot).usage.items()}
    return Bar(id=DERIVED + "usage", title="CPUs", cpus=sum(usage.values()), usage=usage)
