"""Puts a queue's limits and nodes, and what the source lacks, into words."""

import re
from collections.abc import Iterator, Sequence

from llview_tui.base.text import plural
from llview_tui.base.units import format_duration, format_size
from llview_tui.lml.queue_tables import QueueLoad
from llview_tui.model import hostlist
from llview_tui.model.capacity import GPUS, MEMORY, Capacity, Condition, starts_jobs
from llview_tui.model.elements import Queue
from llview_tui.model.forecast import Forecast
from llview_tui.model.reservations import Reservation
from llview_tui.model.status import Status
from llview_tui.monitor.state import State
from llview_tui.widgets.free_view import amount, label
from llview_tui.widgets.sheet import Item, Pair

_MOST_OUTAGES = 200


def lacks(state: State, what: str) -> str:
    """A sentence if the source does not tell of "jobs", "nodes" or "queues"."""
    if state.edition:
        return state.edition.lacks("The document", what)
    if state.live or state.jobs_taken is None or getattr(state.snapshot, what):
        return ""
    return f"The saved files hold no {what}."


def details(load: QueueLoad) -> list[Item]:
    capacity, queue = load.capacity, load.capacity.queue
    counts = (f"{count:,} {one}" for one in Condition if (count := capacity.conditions.get(one)))
    pairs = [
        *(_limits(queue) if queue else ()),
        ("Nodes", ", ".join(counts)),
    ]
    for condition, state, reason, nodes in capacity.outages[:_MOST_OUTAGES]:
        text = ": ".join(filter(None, [_breakable(hostlist.fold(nodes)), reason]))
        word = "" if state.lower() == condition else f" ({state.lower()})"
        pairs.append((condition.capitalize(), text + word))
    if (more := len(capacity.outages) - _MOST_OUTAGES) > 0:
        pairs.append(("…", f"{plural(more, 'more reason')}, which the Nodes tab shows"))
    pairs.append(("Node list", _breakable(queue.nodes) if queue else ""))
    return [Pair(*pair) for pair in pairs if pair[1]] or ["Nothing more is known."]


def _breakable(hosts: str) -> str:
    """With spaces between its patterns, so that no name is cut at the end of a line."""
    return re.sub(r",(?=[^0-9])", ", ", hosts)


def _joined(*parts: str | int | None) -> str:
    return ", ".join(str(part) for part in parts if part)


def _allowed(only: Sequence[str], never: Sequence[str] = ()) -> str:
    return f"only {', '.join(only)}" if only else f"all but {', '.join(never)}" if never else ""


def _memory(node: int | None, cpu: int | None) -> str:
    return _joined(node and f"{format_size(node)} a node", cpu and f"{format_size(cpu)} a CPU")


def _limits(queue: Queue) -> Iterator[tuple[str, str]]:
    limit, usual = queue.time_limit_seconds, queue.default_time_seconds
    told = queue.status is not Status.UNKNOWN
    most = _memory(queue.max_node_memory_bytes, queue.max_cpu_memory_bytes)
    given = _memory(queue.default_node_memory_bytes, queue.default_cpu_memory_bytes)
    yield "State", _joined(queue.state.lower(), queue.default and "the default queue")
    yield (
        "Time",
        _joined(
            "no limit" * told if limit is None else f"up to {format_duration(limit)}",
            usual and f"{format_duration(usual)} by default",
        ),
    )
    yield (
        "Job size",
        _joined(
            queue.min_nodes and queue.min_nodes > 1 and f"at least {queue.min_nodes:,} nodes",
            queue.max_nodes is not None and f"up to {plural(queue.max_nodes, 'node')}",
            queue.max_node_cpus is not None
            and f"up to {plural(queue.max_node_cpus, 'CPU')} a node",
            queue.whole_nodes and "whole nodes only",
        ),
    )
    yield "Memory", _joined(most and f"up to {most}", given and f"{given} by default")
    yield "Accounts", _allowed(queue.allowed_accounts, queue.denied_accounts)
    yield "Groups", _allowed(queue.allowed_groups)
    yield "Jobs' QoS", _allowed(queue.allowed_qos, queue.denied_qos)
    yield "Own QoS", queue.qos or ""
    yield "Rules", _joined(*queue.rules)


def free_notes(
    capacity: Capacity, maintenance: Sequence[Reservation], now: float
) -> Iterator[tuple[str, str]]:
    """What else decides whether a job starts now, with the tone of each sentence."""
    queue = capacity.queue
    if queue and not starts_jobs(queue):
        yield f"{queue.name} is {queue.state.lower()}, so a new job would not start.", "warn"
    if queue and not capacity.supplies:
        yield f"No nodes are listed for {queue.name}.", "dim"
    coming = [one for one in maintenance if one.nodes and one.start > now]
    if coming:
        wait = format_duration(coming[0].start - now)
        yield f"Maintenance in {wait}: on its nodes, only shorter jobs start.", "warn"
    stranded = [
        f"{amount(one, one.stranded)} {label(one).removesuffix('s' * (one.stranded == 1))}"
        for one in capacity.supplies
        if one.stranded and one.resource != MEMORY
    ]
    if stranded:
        why = "in use" if queue and queue.whole_nodes else "with no CPU or memory left"
        yield f"Not counted: {', '.join(stranded)} on nodes {why}.", "dim"
    if any(one.free is None for one in capacity.supplies):
        yield "Where a number is blank, the source does not tell what is in use.", "dim"


def gpu_notes(capacity: Capacity) -> tuple[str, ...]:
    total, free = (
        sum(one.total or 0 for one in capacity.supplies if one.resource == GPUS),
        capacity.free(GPUS),
    )
    return (f"{free:,} of {plural(total, 'GPU')} free",) if free is not None else ()


def forecast_notes(ahead: Forecast) -> tuple[str, ...]:
    """From the fullest wording to the shortest."""
    run, due, rest = ahead.running, ahead.predicted, ahead.unestimated
    return (
        _joined(f"{run:,} running", f"{due:,} predicted", rest and f"{rest:,} with no estimate"),
        _joined(f"{due:,} predicted", rest and f"{rest:,} with no estimate"),
        _joined(rest and f"{rest:,} with no estimate"),
    )
