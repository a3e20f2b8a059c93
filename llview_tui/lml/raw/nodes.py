"""Nodes and queues as information, and back."""

import re
from typing import Any

from llview_tui.lml.document import Entity
from llview_tui.lml.raw.facts import Facts, count, host_name, real, size, size_text, words
from llview_tui.model.elements import GpuSet, Node, Queue
from llview_tui.model.status import Status

#: Only our exports have it. LML's `state` has too few words.
STATUS = "status"
MOST_CORES, MOST_GPUS = 1 << 20, 1 << 10

_STATUSES = {status.value: status for status in Status}
_WORD = re.compile("[a-z]+")
_CLASS = re.compile(r"\[([^\[\]:]+):")
_TAKES_NO_JOBS = ("drain", "drng", "maint", "offline", "fail", "responding", "reboot", "inval")
_GPU_SET = re.compile(r"([^,]*):([0-9]{1,4}):([0-9]{0,4}):([0-9]{1,4})")
#: By key, the queue's fields.
_QUEUE_COUNTS = {
    "defaultwall": "default_time_seconds",
    "minnodes": "min_nodes",
    "maxnodes": "max_nodes",
    "maxnodecores": "max_node_cpus",
}
_QUEUE_SIZES = {
    "maxnodemem": "max_node_memory_bytes",
    "maxcoremem": "max_cpu_memory_bytes",
    "defaultnodemem": "default_node_memory_bytes",
    "defaultcoremem": "default_cpu_memory_bytes",
}
_QUEUE_LISTS = {
    "allowaccounts": "allowed_accounts",
    "allowgroups": "allowed_groups",
    "allowqos": "allowed_qos",
    "denyaccounts": "denied_accounts",
    "denyqos": "denied_qos",
    "rules": "rules",
}
_IN_SERVICE = {"running", "idle", "busy", "free", "mixed", "allocated", "completing", "job", "up"}


def status_of(state: str) -> Status:
    """From LML_da's words, or from those of a scheduler, which LLview passes through."""
    parts = _WORD.findall(state.lower())
    if {"down", "error", "failed"} & set(parts):
        return Status.DOWN
    if any(part.startswith(_TAKES_NO_JOBS) for part in parts):
        return Status.UNAVAILABLE
    if "reserved" in parts:
        return Status.ALLOCATED_OTHER
    return Status.OK if _IN_SERVICE & set(parts) else Status.UNKNOWN


def node_values(node: Node) -> dict[str, object]:
    out_of_service = {Status.DOWN: "Down", Status.UNAVAILABLE: "Drained", Status.UNKNOWN: "Unknown"}
    used_memory = size_text(node.memory_used_bytes)
    return {
        "id": node.name,
        "ncores": node.cpus,
        "state": out_of_service.get(node.status) or ("Running" if node.cpus_used else "Idle"),
        STATUS: node.status.value,
        "schedulerstate": node.state,
        "reason": node.reason,
        "usedcores": node.cpus_used,
        "gpus": node.gpus,
        "usedgpus": node.gpus_used,
        "gputype": node.gpu_kind,
        "physmem": size_text(node.memory_bytes),
        "allocmem": None if node.memory_is_measured else used_memory,
        "usedmem": used_memory if node.memory_is_measured else None,
        "load": node.load,
        "queues": ",".join(node.queues),
        "features": ",".join(node.features),
        "gpusets": ",".join(map(_gpu_set_text, node.gpu_sets)),
        "systemcores": node.system_cpus or None,
        "systemmem": size_text(node.system_memory_bytes or None),
    }


def _gpu_set_text(gpus: GpuSet) -> str:
    return ":".join("" if part is None else str(part) for part in gpus)


def read_node(oid: str, facts: Facts, entity: Entity) -> Node:
    get = facts.get
    state = get("schedulerstate") or get("state") or "Unknown"
    return Node(
        name=host_name(get("id") or entity.name or oid),
        status=_STATUSES.get(get(STATUS, "")) or status_of(state),
        state=state,
        reason=get("reason"),
        cpus=count(get("ncores"), MOST_CORES),
        cpus_used=count(get("usedcores"), MOST_CORES),
        gpus=count(get("gpus"), MOST_GPUS),
        gpus_used=count(get("usedgpus"), MOST_GPUS),
        gpu_kind=get("gputype"),
        memory_bytes=size(get("physmem")),
        memory_used_bytes=size(get("allocmem") or get("usedmem")),
        memory_is_measured=bool(get("usedmem") and not get("allocmem")),
        load=real(get("load")),
        queues=words(get("queues")) or tuple(_CLASS.findall(get("classes", ""))),
        features=words(get("features")),
        gpu_sets=tuple(
            GpuSet(one[1] or None, int(one[2]), count(one[3]), int(one[4]))
            for one in map(_GPU_SET.fullmatch, words(get("gpusets")))
            if one
        ),
        system_cpus=count(get("systemcores"), MOST_CORES) or 0,
        system_memory_bytes=size(get("systemmem")) or 0,
    )


def queue_values(queue: Queue) -> dict[str, object]:
    return {
        "id": queue.name,
        STATUS: queue.status.value,
        "state": queue.state,
        "hosts": queue.nodes,
        "ncores": queue.cpus,
        "wall": queue.time_limit_seconds,
        "default": 1 if queue.default else None,
        "wholenodes": 1 if queue.whole_nodes else None,
        "qos": queue.qos,
        **{key: getattr(queue, name) for key, name in _QUEUE_COUNTS.items()},
        **{key: size_text(getattr(queue, name)) for key, name in _QUEUE_SIZES.items()},
        **{key: ",".join(getattr(queue, name)) for key, name in _QUEUE_LISTS.items()},
    }


def read_queue(oid: str, facts: Facts, entity: Entity) -> Queue:
    get = facts.get
    limits: dict[str, Any] = {
        **{name: count(get(key)) for key, name in _QUEUE_COUNTS.items()},
        **{name: size(get(key)) for key, name in _QUEUE_SIZES.items()},
        **{name: words(get(key)) for key, name in _QUEUE_LISTS.items()},
    }
    return Queue(
        name=get("id") or entity.name or oid,
        status=_STATUSES.get(get(STATUS, ""), Status.UNKNOWN),
        state=get("state", "Unknown"),
        nodes=get("hosts", ""),
        cpus=count(get("ncores")),
        time_limit_seconds=count(get("wall")),
        default=get("default") == "1",
        whole_nodes=get("wholenodes") == "1",
        qos=get("qos"),
        **limits,
    )
