"""What is free right now, in one queue or on the whole machine."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from llview_tui.base.pacing import paced
from llview_tui.base.text import natural_key
from llview_tui.model.elements import GpuSet, Node, Queue
from llview_tui.model.snapshot import Snapshot
from llview_tui.model.status import Status

CPUS, MEMORY, GPUS = "cpus", "memory", "gpus"


class Condition(StrEnum):
    IDLE = "idle"
    MIXED = "mixed"
    FULL = "full"
    RESERVED = "reserved"
    UNAVAILABLE = "unavailable"
    DOWN = "down"
    UNKNOWN = "unknown"


OUT = (Condition.RESERVED, Condition.UNAVAILABLE, Condition.DOWN)
_BY_STATUS = {
    Status.DOWN: Condition.DOWN,
    Status.UNAVAILABLE: Condition.UNAVAILABLE,
    Status.UNKNOWN: Condition.UNKNOWN,
}


class Piece(NamedTuple):
    """What is free on one node."""

    node: str
    cpus: int | None
    memory_bytes: int | None
    gpus: int | None


class Supply(NamedTuple):
    """The CPUs, the memory, or the GPUs of one kind. None means that some node does not tell."""

    resource: str
    gpu_kind: str | None
    total: int | None
    #: What a job could use.
    free: int | None = None
    #: Held by no job, but on a node with no free CPU or memory, or one that cannot be shared.
    stranded: int | None = None
    idle_nodes: int | None = None
    #: The node with the most of it.
    largest: Piece | None = None


class Outage(NamedTuple):
    """Nodes that are out for the same reason."""

    condition: Condition
    state: str
    reason: str | None
    nodes: list[str]


@dataclass(frozen=True)
class Capacity:
    #: None for the whole machine.
    queue: Queue | None
    #: Empty if the nodes are not known.
    supplies: tuple[Supply, ...]
    conditions: Mapping[Condition, int]
    outages: tuple[Outage, ...]
    cpus: int | None
    cpus_used: int | None

    @property
    def has_gpus(self) -> bool:
        return any(one.resource == GPUS for one in self.supplies)

    def free(self, resource: str) -> int | None:
        amounts = [one.free for one in self.supplies if one.resource == resource]
        return _sum(amounts) if amounts else None


class _Room(NamedTuple):
    """A node without its name. Large machines have few different ones."""

    condition: Condition
    in_service: bool
    cpus: int | None
    cpus_used: int | None
    cpus_free: int | None
    memory: int | None
    memory_free: int | None
    gpus: tuple[GpuSet, ...]


class _Group(NamedTuple):
    room: _Room
    #: Whether a queue that starts jobs has these nodes.
    served: bool
    nodes: list[Node]


def starts_jobs(queue: Queue) -> bool:
    return queue.status not in (Status.DOWN, Status.UNAVAILABLE)


def capacities(snapshot: Snapshot) -> list[Capacity]:
    """The whole machine's, in which each node counts once, and then each queue's."""
    rooms = {name: _room(node) for name, node in paced(snapshot.nodes.items())}
    found, served = [], set[str]()
    for queue in snapshot.queues.values():
        nodes = snapshot.nodes_of(queue)
        own = {node.name for node in nodes} if starts_jobs(queue) else set()
        found.append(_capacity(queue, _grouped(nodes, rooms, own)))
        served |= own
    if not any(queue.nodes for queue in snapshot.queues.values()):
        served = set(rooms)
    return [_capacity(None, _grouped(snapshot.nodes.values(), rooms, served)), *found]


def _left(total: int | None, used: int | None, kept: int = 0) -> int | None:
    return None if total is None or used is None else max(0, total - kept - used)


def _sum(amounts: Sequence[int | None]) -> int | None:
    return None if None in amounts else sum(filter(None, amounts))


def _is_held(node: Node) -> bool:
    """A suspended job keeps its memory and GPUs on a node that its scheduler calls idle."""
    memory = node.memory_used_bytes and not node.memory_is_measured
    return bool(node.cpus_used or memory) or any(g.used or g.shared for g in node.gpus_by_kind)


def _room(node: Node) -> _Room:
    cpus, gpus = _left(node.cpus, node.cpus_used, node.system_cpus), node.gpus_by_kind
    memory = _left(node.memory_bytes, node.memory_used_bytes, node.system_memory_bytes)
    if node.status in _BY_STATUS:
        condition = _BY_STATUS[node.status]
    elif node.status is Status.ALLOCATED_OTHER and "reserved" in node.state.lower():
        condition = Condition.RESERVED
    elif node.status is Status.ALLOCATED_OTHER or cpus == 0:
        condition = Condition.FULL
    elif node.cpus_used is None:
        condition = Condition.UNKNOWN
    elif _is_held(node):
        condition = Condition.MIXED
    else:
        condition = Condition.IDLE
    up = node.status not in _BY_STATUS and condition is not Condition.RESERVED
    free = 0 if condition is Condition.FULL else cpus
    return _Room(condition, up, node.cpus, node.cpus_used, free, node.memory_bytes, memory, gpus)


def _grouped(nodes: Iterable[Node], rooms: Mapping[str, _Room], served: set[str]) -> list[_Group]:
    groups: dict[tuple[_Room, bool], list[Node]] = {}
    for node in paced(nodes, 500):
        groups.setdefault((rooms[node.name], node.name in served), []).append(node)
    return [_Group(*key, members) for key, members in groups.items()]


def _capacity(queue: Queue | None, groups: list[_Group]) -> Capacity:
    conditions: Counter[Condition] = Counter()
    outages: dict[tuple[Condition, str, str | None], list[str]] = {}
    for room, _, nodes in groups:
        conditions[room.condition] += len(nodes)
        for node in paced(nodes, 500) if room.condition in OUT else ():
            outages.setdefault((room.condition, node.state, node.reason), []).append(node.name)
    supplies = _supplies(queue, groups) if groups else ()
    used = [_times(one.room.cpus_used, one) for one in groups if one.room.cpus]
    worst_first = sorted(outages, key=lambda key: (-OUT.index(key[0]), -len(outages[key])))
    return Capacity(
        queue,
        supplies,
        conditions,
        tuple(Outage(*key, sorted(outages[key], key=natural_key)) for key in worst_first),
        cpus=supplies[0].total if supplies else queue.cpus if queue else None,
        cpus_used=_sum(used) if used else None,
    )


def _times(amount: int | None, group: _Group) -> int | None:
    return None if amount is None else amount * len(group.nodes)


def _gpus(room: _Room, kind: str | None = None, any_kind: bool = False) -> tuple[int, int | None]:
    own = [one for one in room.gpus if any_kind or one.kind == kind]
    free = _sum([_left(one.total, one.used, one.shared) for one in own])
    return sum(one.total for one in own), free


def _supplies(queue: Queue | None, groups: list[_Group]) -> tuple[Supply, ...]:
    kinds = {one.kind for group in groups for one in group.room.gpus}
    supply = partial(_supply, queue, groups)
    return (
        supply(CPUS, None, lambda room: (room.cpus, room.cpus_free)),
        supply(MEMORY, None, lambda room: (room.memory, room.memory_free)),
        *(
            supply(GPUS, kind, partial(_gpus, kind=kind))
            for kind in sorted(kinds, key=lambda kind: natural_key(kind or ""))
        ),
    )


def _supply(
    queue: Queue | None,
    groups: list[_Group],
    resource: str,
    kind: str | None,
    measure: Callable[[_Room], tuple[int | None, int | None]],
) -> Supply:
    """`measure` gives a node's total of the resource, and what no job holds of that."""
    having = [(group, *measure(group.room)) for group in paced(groups)]
    having = [one for one in having if one[1] != 0]
    total = _sum([_times(amount, group) for group, amount, _ in having])
    free = stranded = idle = 0
    pieces = []
    for group, _, unused in paced(having):
        room, count = group.room, len(group.nodes)
        if not group.served or not room.in_service:
            continue
        usable = room.cpus_free != 0 and room.memory_free != 0
        if usable and (unused is None or room.cpus_free is None):
            return Supply(resource, kind, total)
        idle += count * (room.condition is Condition.IDLE)
        if not usable or (queue and queue.whole_nodes and room.condition is not Condition.IDLE):
            stranded += (unused or 0) * count
        elif unused:
            free += unused * count
            gpus = unused if resource == GPUS else _gpus(room, any_kind=True)[1]
            pieces.append(_piece(group, gpus, queue))
    untold = all(group.room.condition is Condition.UNKNOWN for group in groups)
    if untold or (total is None and not pieces):
        return Supply(resource, kind, total)
    largest = max(pieces, key=partial(_size, resource), default=None)
    return Supply(resource, kind, total, free, stranded, idle, largest)


def _piece(group: _Group, gpus: int | None, queue: Queue | None) -> Piece:
    cpus, memory = group.room.cpus_free, group.room.memory_free
    if queue and cpus:
        cpus = min(cpus, queue.max_node_cpus or cpus)
        most = queue.max_node_memory_bytes or cpus * (queue.max_cpu_memory_bytes or 0)
        memory = memory and min(memory, most or memory)
    return Piece(group.nodes[0].name, cpus, memory, gpus)


def _size(resource: str, piece: Piece) -> tuple[int, ...]:
    """Of equal nodes, one with GPUs is the last choice for a job that needs none."""
    cpus, memory, gpus = piece.cpus or 0, piece.memory_bytes or 0, piece.gpus or 0
    return {CPUS: (cpus, memory, -gpus), MEMORY: (memory, cpus, -gpus)}.get(
        resource, (gpus, cpus, memory)
    )
