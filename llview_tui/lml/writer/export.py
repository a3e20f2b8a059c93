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
from llview_tui.lml.expander import expand
from llview_tui.lml.nodedisplay import Data, Notes, Scheme
from llview_tui.lml.occupancy import Occupancies
from llview_tui.lml.raw.facts import to_info
from llview_tui.lml.raw.jobs import RUN, job_values
from llview_tui.lml.raw.nodes import node_values, queue_values, status_of
from llview_tui.lml.raw.places import vnodelist
from llview_tui.lml.raw.system import system_values, zone_at
from llview_tui.lml.writer.compact import compact
from llview_tui.model.elements import Job, Node, Rgb
from llview_tui.model.idset import IdSet
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.model.status import Status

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
    lists_jobs: bool = True,
) -> Document:
    """`displays` are those of the document that the snapshot came from, if it did."""
    snapshot = _without(snapshot, omit)
    assert snapshot.machine is not None
    objects = _Objects(snapshot.jobs, anonymous=omit.users or omit.names)
    zone, cpus_on = zone_at(taken), _cpus_by_job(snapshot)
    for job in snapshot.jobs.values():
        values = job_values(job, zone) | {"vnodelist": vnodelist(cpus_on.get(job.key, ()))}
        oid = objects.oid_of(job.key)
        objects.describe(oid, values | {RUN: oid} if _OID.fullmatch(job.key) else values)
    components: list[Component] = [_job_table(objects, omit)]
    components += (_copied(one, number, objects) for number, one in enumerate(displays, 1))
    if snapshot.nodes:
        display = _node_display(snapshot, objects)
        components += (display, _bar(display))
    for node in snapshot.nodes.values():
        objects.describe(
            objects.add("nd_" + node.name, Entity("node", node.name)), node_values(node)
        )
    for queue in snapshot.queues.values():
        oid = objects.add("q_" + queue.name, Entity("queue", queue.name))
        objects.describe(oid, queue_values(queue))
    system = objects.add("system", Entity("system", "cluster"))
    objects.describe(system, system_values(snapshot.machine, taken, interval, lists_jobs))
    return Document(objects.entities, objects.information, components=components)


def _without(snapshot: Snapshot, omit: Omit) -> Snapshot:
    def stripped(job: Job, number: int) -> Job:
        job = job.copy()
        if not job.id[:1].isdigit():
            # No scheduler's: a document's only name for the job, which may be anything.
            job.id = str(number)
        if omit.users:
            job.user, job.account = "", None
        if omit.names:
            job.name = ""
        return job

    if omit.users:
        nodes = {key: replace(node, reason=None) for key, node in snapshot.nodes.items()}
        queues = {
            key: replace(queue, allowed_accounts=(), denied_accounts=(), allowed_groups=())
            for key, queue in snapshot.queues.items()
        }
        snapshot = replace(snapshot, nodes=nodes, queues=queues)
    if omit.users or omit.names:
        jobs = (stripped(job, number) for number, job in enumerate(snapshot.jobs.values(), 1))
        snapshot = replace(snapshot, jobs=by_key(jobs))
    return snapshot


class _Objects:
    """Declares each object when it is first named, under an id that LML allows."""

    def __init__(self, jobs: Mapping[str, Job], anonymous: bool) -> None:
        self.anonymous = anonymous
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
            job, hidden = self._jobs.get(owner), self.anonymous and owner not in _STATE_COLOURS
            name = job.id if job else str(len(self.entities)) if hidden else owner
            shade = owners.shade_of(job.family if job else name)
            colour = _STATE_COLOURS.get(owner) or (job and job.colour) or _colour(shade)
            wanted = owner if _OID.fullmatch(owner) and not hidden else "j" + name[:60]
            self._oids[owner] = self.add(wanted, Entity("job", name, colour))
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


def _copied(display: DisplayData, number: int, objects: _Objects) -> DisplayData:
    """Another document's, without the free text that could hold what an export leaves out."""
    if objects.anonymous:
        display = replace(display, id=f"display{number}", title="")
    data = compact(display.data, objects.oid_of, _plain_status if objects.anonymous else str)
    # The schema wants an el1, even where nothing has an owner.
    data = data or [Data(IdSet(display.scheme[0].ids[:1]))]
    return replace(display, description="", data=_all_owned(data, objects))


def _plain_status(status: str) -> str:
    return {Status.DOWN: "Down", Status.UNAVAILABLE: "Drained"}.get(status_of(status), "")


def _all_owned(siblings: Sequence[Data], objects: _Objects) -> Sequence[Data]:
    """LML's rules want an oid on every element."""
    for data in siblings:
        if data.owner is None and not callable(data.children):
            data.owner = objects.oid_of(owners.UNKNOWN)
            _all_owned(data.children, objects)
    return siblings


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
        data=compact(data, objects.oid_of, str),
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


def _bar(display: DisplayData) -> Bar:
    """As in LML_da, GPUs count as further cores."""
    usage = expand(Document().display(display)).usage()
    return Bar(id=DERIVED + "usage", title="Cores and GPUs", cpus=sum(usage.values()), usage=usage)
