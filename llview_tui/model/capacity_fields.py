"""The fields of what is free, of those who hold GPUs, and of the timeline."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

from llview_tui.base import units
from llview_tui.model.attributes import (
    BYTES,
    COUNT,
    HOSTS,
    PROSE,
    TIME,
    WORD,
    WORDS,
    AttributeType,
)
from llview_tui.model.capacity import MEMORY, Supply
from llview_tui.model.elements import Job
from llview_tui.model.fields import FLAG, QUEUE_NAMES, Field, Fields
from llview_tui.model.forecast import Entry, extent, kind_of
from llview_tui.model.gpu_holders import Holder
from llview_tui.model.reservations import Reservation

#: Words for people, which are null in JSON.
ALL, HIDDEN = "(all)", "(hidden)"

Getter = Callable[[Any], Any]


class QueueSupply(NamedTuple):
    #: A queue's name, or ALL.
    queue: str
    supply: Supply


class _Size(int):
    """An amount that is in bytes."""


_AMOUNT = AttributeType(
    "amount",
    "numeric",
    units.parse_size,
    lambda amount: units.format_size(amount) if isinstance(amount, _Size) else f"{amount:,}",
)
_NAME = replace(WORD, to_json=lambda name: None if name in (ALL, HIDDEN) else name)


def _fields(rows: Iterable[tuple[str, str, AttributeType, Getter]]) -> Fields:
    fields = [Field(name, title, title, kind, get=get) for name, title, kind, get in rows]
    words = [field for field in fields if field.type.sort == "alpha" and field.type is not FLAG]
    return Fields(fields, lambda element: "\0".join(str(field.of(element)) for field in words))


def supply_fields() -> Fields:
    def amount(name: str) -> Getter:
        def get(row: QueueSupply) -> int | None:
            value: int | None = getattr(row.supply, name)
            return _Size(value) if value and row.supply.resource == MEMORY else value

        return get

    def largest(name: str) -> Getter:
        return lambda row: getattr(row.supply.largest, name, None)

    return _fields(
        [
            ("queue", "Queue", _NAME, attrgetter("queue")),
            ("resource", "Resource", WORD, attrgetter("supply.resource")),
            ("gpu_kind", "Kind", WORD, attrgetter("supply.gpu_kind")),
            ("free", "Free", _AMOUNT, amount("free")),
            ("total", "Total", _AMOUNT, amount("total")),
            ("stranded", "Stranded", _AMOUNT, amount("stranded")),
            ("idle_nodes", "Idle nodes", COUNT, attrgetter("supply.idle_nodes")),
            ("node", "Most on", WORD, largest("node")),
            ("node_cpus", "CPUs", COUNT, largest("cpus")),
            ("node_memory", "Memory", BYTES, largest("memory_bytes")),
            ("node_gpus", "GPUs", COUNT, largest("gpus")),
        ]
    )


def holder_fields() -> Fields:
    def user(holder: Holder) -> str | None:
        return HIDDEN if holder.hidden else holder.user or None

    return _fields(
        [
            ("user", "User", _NAME, user),
            ("hidden", "Hidden", FLAG, attrgetter("hidden")),
            ("gpu_kind", "Kind", WORD, attrgetter("gpu_kind")),
            ("gpus", "GPUs", COUNT, attrgetter("gpus")),
            ("first_end", "First ends", TIME, attrgetter("first_end")),
            ("last_end", "Last ends", TIME, attrgetter("last_end")),
            ("nodes", "Nodes", HOSTS, lambda holder: holder.nodes or None),
            ("jobs", "Jobs", WORDS, lambda holder: holder.jobs or None),
        ]
    )


def entry_fields(now: float, queues: Mapping[Reservation, tuple[str, ...]]) -> Fields:
    """`queues` has those whose nodes each reservation takes."""

    def of(kind: type, name: str) -> Getter:
        return lambda entry: getattr(entry, name) or None if isinstance(entry, kind) else None

    def queue_names(entry: Entry) -> tuple[str, ...] | None:
        return (entry.queues if isinstance(entry, Job) else queues.get(entry)) or None

    return _fields(
        [
            ("kind", "Kind", WORD, kind_of),
            ("id", "Id", WORD, of(Job, "id")),
            ("name", "Name", PROSE, lambda entry: entry.name or None),
            ("user", "User", WORD, of(Job, "user")),
            ("queue", "Queue", QUEUE_NAMES, queue_names),
            ("start", "Start", TIME, lambda entry: extent(entry, now)[0]),
            ("end", "End", TIME, lambda entry: extent(entry, now)[1]),
            ("cpus", "CPUs", COUNT, attrgetter("cpus")),
            ("gpus", "GPUs", COUNT, lambda entry: getattr(entry, "gpus", None)),
            ("nodes", "Nodes", HOSTS, lambda entry: entry.nodes or None),
            ("repeats", "Repeats", WORD, of(Reservation, "repeats")),
            ("open_to", "Open to", WORDS, of(Reservation, "open_to")),
        ]
    )
