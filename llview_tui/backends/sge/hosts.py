"""Nodes and queues, from the instances that each queue has on each host."""

import sys
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from llview_tui.backends.sge import values
from llview_tui.base.pacing import paced
from llview_tui.base.text import natural_key, plural
from llview_tui.model import hostlist
from llview_tui.model.elements import Node, Queue
from llview_tui.model.status import Status

#: A host or a queue is as good as its best instance.
_BEST_FIRST = (Status.OK, Status.ALLOCATED_OTHER, Status.UNKNOWN, Status.UNAVAILABLE, Status.DOWN)
_MEANINGS = {
    **{"u": "not reachable", "E": "in error", "d": "disabled", "D": "disabled by its calendar"},
    **{"s": "suspended", "S": "suspended for another queue", "C": "suspended by its calendar"},
    **{"c": "ambiguously configured", "o": "orphaned", "a": "over its load threshold"},
    "A": "over its suspend threshold",
}
#: Grid Engine prints nothing for an instance that is in order.
_IN_ORDER = "ok"


class Instance(NamedTuple):
    queue: str
    slots: int | None
    used: int | None
    state: str


class Host(NamedTuple):
    name: str
    #: Such as num_proc and mem_total, as printed.
    values: dict[str, str]
    instances: list[Instance]
    #: Where the host limits the slots of all its queues together.
    free_slots: int | None = None


def make_node(host: Host) -> Node:
    status, state = _condition(host.instances)
    counted = [one.used for one in host.instances if one.used is not None]
    used = sum(counted) if counted else None
    cpus = _slots(host, used or 0)
    if status is Status.OK and cpus and used == cpus:
        status = Status.ALLOCATED_OTHER
    return Node(
        name=host.name,
        status=status,
        state=state,
        reason=_trouble(host.instances),
        cpus=cpus,
        cpus_used=used,
        memory_bytes=values.size(host.values.get("mem_total")),
        memory_used_bytes=values.size(host.values.get("mem_used")),
        memory_is_measured=True,
        load=values.real(host.values.get("load_avg")),
        queues=tuple(sys.intern(one.queue) for one in host.instances),
    )


def _slots(host: Host, used: int) -> int | None:
    """Queues mostly offer the same processors, so their slots cannot simply be added up."""
    processors = values.count(host.values.get("num_proc"))
    offered = [one.slots for one in host.instances if one.slots]
    if not offered:
        return processors
    most = max(*offered, processors or 0) if host.free_slots is None else host.free_slots + used
    return max(used, min(sum(offered), most))


def _condition(instances: Iterable[Instance]) -> tuple[Status, str]:
    states = {one.state for one in instances}
    if not states:
        return Status.UNKNOWN, "no queue"
    best = min(sorted(states), key=lambda one: _BEST_FIRST.index(values.instance_status(one)))
    return values.instance_status(best), sys.intern(best or _IN_ORDER)


def _trouble(instances: Iterable[Instance]) -> str | None:
    queues: dict[str, list[str]] = {}
    for one in instances:
        # A host that does not answer has a load alarm too.
        letters = one.state.replace("a", "") if "u" in one.state else one.state
        if words := " and ".join(_MEANINGS[letter] for letter in letters if letter in _MEANINGS):
            queues.setdefault(words, []).append(one.queue)
    return "; ".join(f"{', '.join(names)}: {words}" for words, names in queues.items()) or None


def make_queues(hosts: Iterable[Host], limits: Mapping[str, int | None] = {}) -> list[Queue]:
    """`limits` has the time limit of each configured queue."""
    members: dict[str, dict[str, Instance]] = {name: {} for name in limits}
    capacities: dict[str, int] = {}
    for host in paced(sorted(hosts, key=lambda host: natural_key(host.name))):
        capacity = capacities[host.name] = (
            _slots(host, sum(one.used or 0 for one in host.instances)) or 0
        )
        for one in host.instances:
            usable = one._replace(slots=min(one.slots or 0, capacity))
            members.setdefault(one.queue, {})[host.name] = usable
    queues = []
    for name, instances in members.items():
        status, state = _condition(instances.values()) if instances else (Status.DOWN, "no host")
        # What is used and free is counted by host, so the total must be too.
        cpus = sum(capacities[host] for host in instances)
        slots = sum(one.slots or 0 for one in instances.values())
        queues.append(
            Queue(
                name=name,
                status=status,
                state=state,
                nodes=hostlist.fold(instances),
                cpus=cpus,
                time_limit_seconds=limits.get(name),
                rules=(f"its jobs have at most {plural(slots, 'slot')} in all",) * (slots < cpus),
            )
        )
    return queues
