"""A snapshot as a nodedisplay: racks, nodes, and on each node its cores and then its GPUs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache, partial
from itertools import groupby, islice

from llview_tui.base.pacing import paced
from llview_tui.lml import owners
from llview_tui.lml.nodedisplay import Data, NodeDisplay, Scheme
from llview_tui.lml.occupancy import Holding, Occupancies, free_owner
from llview_tui.lml.owners import FIXED_GROUPS, Group, Shades, job_group
from llview_tui.lml.racks import find_racks
from llview_tui.model.elements import Job, Node
from llview_tui.model.idset import IdSet
from llview_tui.model.snapshot import Snapshot
from llview_tui.model.status import Status

RACK, NODE, CORE, GPU = "rack", "node", "core", "GPU"


class ColourBy(StrEnum):
    JOB = "job"
    USER = "user"
    QUEUE = "queue"
    STATE = "state"
    LOAD = "load"


#: The highest load per CPU in each band.
_LOAD_BANDS = {"load-0": 0.05, "load-1": 0.35, "load-2": 0.7, "load-3": 1.15}
NODE_GROUPS = {
    "full": Group("full", "full"),
    "mixed": Group("partly used", "mixed"),
    "load-4": Group("over 115%", "load-4"),
    "load-3": Group("70-115%", "load-3"),
    "load-2": Group("35-70%", "load-2"),
    "load-1": Group("5-35%", "load-1"),
    "load-0": Group("under 5%", "load-0"),
    **FIXED_GROUPS,
}


def cluster_display(
    snapshot: Snapshot,
    racks: Mapping[str, str],
    colour_by: ColourBy = ColourBy.JOB,
    shades: Shades | None = None,
    only: Iterable[Node] | None = None,
) -> NodeDisplay:
    """Owners are jobs' keys or, by state and load, bands. `only` leaves other nodes out."""
    nodes = snapshot.nodes if only is None else {node.name: node for node in only}
    describe = _describer(snapshot, colour_by)
    schemes: list[Scheme] = []
    data = []
    for rack, names in paced(find_racks(snapshot.nodes, racks), 1):
        if members := [nodes[name] for name in names if name in nodes]:
            at = len(schemes)
            schemes.append(Scheme(RACK, range(at, at + 1), _node_schemes(members), names=(rack,)))
            data.append(_rack_data(at, [describe(node, i) for i, node in enumerate(members)]))
    title = snapshot.machine.name if snapshot.machine else ""
    group_of = _grouper(snapshot.jobs, colour_by, shades or Shades())
    return NodeDisplay(title, tuple(schemes), data, group_of)


def _grouper(
    jobs: Mapping[str, Job], colour_by: ColourBy, shades: Shades
) -> Callable[[str], Group]:
    def group_of(owner: str) -> Group:
        job = jobs.get(owner)
        if job is None:
            return NODE_GROUPS[owner]
        if colour_by is ColourBy.JOB:
            return job_group(job)
        name = job.user if colour_by is ColourBy.USER else ",".join(job.queues)
        return Group(name, shades[name])

    return group_of


def node_shape(node: Node) -> tuple[int, int]:
    """A node of unknown size gets one core, so that it can be seen."""
    return node.cpus or 1, node.gpus or 0


@lru_cache(maxsize=256)
def _leaf_schemes(cpus: int, gpus: int) -> tuple[Scheme, ...]:
    cores = Scheme(CORE, range(cpus), mask=" core %d")
    names = [f" GPU {index}" for index in range(gpus)]
    return (cores, Scheme(GPU, range(cpus, cpus + gpus), names=names)) if gpus else (cores,)


def _node_schemes(nodes: Sequence[Node]) -> tuple[Scheme, ...]:
    schemes, first = [], 0
    for shape, alike in groupby(nodes, node_shape):
        names = [node.name for node in alike]
        ids = range(first, first + len(names))
        schemes.append(Scheme(NODE, ids, _leaf_schemes(*shape), names=names, whole_names=True))
        first = ids.stop
    return tuple(schemes)


@lru_cache(maxsize=1024)
def _only(position: int) -> IdSet:
    return IdSet((position,))


def _rack_data(position: int, nodes: list[Data]) -> Data:
    """Nodes that have one and the same owner throughout become one entry."""
    whole: dict[str, list[int]] = {}
    for index, node in enumerate(nodes):
        if node.owner and not node.children:
            whole.setdefault(node.owner, []).append(index)
    merged = [Data(IdSet(indexes), owner) for owner, indexes in whole.items()]
    return Data(_only(position), None, merged + [node for node in nodes if node.children])


def _describer(snapshot: Snapshot, colour_by: ColourBy) -> Callable[[Node, int], Data]:
    if colour_by is ColourBy.STATE:
        return lambda node, position: Data(_only(position), _state_band(node))
    if colour_by is ColourBy.LOAD:
        return lambda node, position: Data(_only(position), _load_band(node))
    return partial(node_data, Occupancies(snapshot))


def _state_band(node: Node) -> str:
    if node.cpus_used and node.status in (Status.OK, Status.ALLOCATED_OTHER):
        return "full" if node.cpus_used >= (node.cpus or 0) else "mixed"
    return free_owner(node)


def _load_band(node: Node) -> str:
    if node.status is Status.DOWN or (node.status is not Status.OK and not node.cpus_used):
        return free_owner(node)
    if node.load is None or not node.cpus:
        return owners.UNKNOWN
    share = node.load / node.cpus
    return next((band for band, most in _LOAD_BANDS.items() if share <= most), "load-4")


def node_data(occupancies: Occupancies, node: Node, position: int) -> Data:
    usage: dict[str, int] = {}
    parts = zip(occupancies.of(node), node_shape(node), (False, True), strict=True)
    for holdings, size, gpus in parts:
        for owner, amount, _ in holdings:
            usage[owner] = usage.get(owner, 0) + amount
            size -= amount
        if size:
            free = free_owner(node, gpus)
            usage[free] = usage.get(free, 0) + size
    if len(usage) == 1:
        return Data(_only(position), next(iter(usage)))
    return Data(_only(position), free_owner(node), partial(_leaf_data, occupancies, node), usage)


def _leaf_data(occupancies: Occupancies, node: Node) -> list[Data]:
    (cpus, gpus), held = node_shape(node), occupancies.of(node)
    spare_gpus = Data(IdSet.from_spans([(cpus, cpus + gpus)]), free_owner(node, gpus=True))
    return [*_place(held.cpus, 0, cpus), *_place(held.gpus, cpus, gpus), spare_gpus]


def _place(holdings: list[Holding], first: int, size: int) -> list[Data]:
    """Holdings whose ids are not known fill what is left, from the lowest id up."""
    free = IdSet.from_spans([(0, size)])
    placed = []
    for owner, amount, known in sorted(holdings, key=lambda holding: holding.ids is None):
        ids = IdSet(islice(free, amount)) if known is None else known & free
        free -= ids
        placed.append(Data(IdSet.from_spans((a + first, b + first) for a, b in ids.spans()), owner))
    return placed
