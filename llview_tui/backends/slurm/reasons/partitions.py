"""How a job falls outside its partitions' rules. A rule gives the words after its name, or ""."""

from collections.abc import Callable

from llview_tui.backends.slurm import values
from llview_tui.backends.slurm.records import Record
from llview_tui.base.text import plural
from llview_tui.base.units import format_duration, format_size
from llview_tui.model.elements import Job

_MIB = 1 << 20


def _down(job: Job, partition: Record) -> str:
    state = partition["State"].lower()
    return f"is {state}, and starts no jobs" if state in ("down", "inactive") else ""


def _time(job: Job, partition: Record) -> str:
    most, asked = values.time_limit(partition["MaxTime"]), job.time_limit_seconds
    if most is None or (asked is not None and asked <= most):
        return ""
    wanted = "unlimited time" if asked is None else format_duration(asked)
    return f"allows each job {format_duration(most)}; this job asks for {wanted}"


def _nodes(job: Job, partition: Record) -> str:
    least, most, total = (values.count(partition[f"{k}Nodes"]) for k in ("Min", "Max", "Total"))
    if (asked := job.node_count) is None:
        return ""
    if most is not None and asked > most:
        rule = f"allows each job {plural(most, 'node')}"
    elif least is not None and asked < least:
        rule = f"requires at least {plural(least, 'node')} of each job"
    elif total is not None and asked > total:
        rule = f"has {plural(total, 'node')}"
    else:
        return ""
    return f"{rule}; this job asks for {asked:,}"


def _memory(job: Job, partition: Record) -> str:
    for unit, count in (("CPU", job.cpus), ("Node", job.node_count)):
        most = values.count(partition[f"MaxMemPer{unit}"])
        if most and count and job.memory_bytes and job.memory_bytes / count > most * _MIB:
            return (
                f"allows {format_size(most * _MIB)} of memory per {unit.replace('N', 'n')}; "
                f"this job asks for {format_size(job.memory_bytes / count)}"
            )
    return ""


def _size(job: Job, partition: Record) -> str:
    total, most = values.count(partition["TotalCPUs"]), values.count(partition["MaxCPUsPerNode"])
    if job.cpus and total is not None and job.cpus > total:
        return f"has {plural(total, 'CPU')}; this job asks for {job.cpus:,}"
    if job.cpus and job.node_count and most and job.cpus > most * job.node_count:
        asked = f"{job.cpus:,} on {plural(job.node_count, 'node')}"
        return f"allows {plural(most, 'CPU')} per node; this job asks for {asked}"
    return _nodes(job, partition) or _time(job, partition) or _memory(job, partition)


def _admission(partition: Record, key: str, noun: str, name: str | None) -> str:
    allowed = values.words(partition[f"Allow{key}"])
    if name in values.words(partition[f"Deny{key}"]):
        return f"does not admit {noun} {name}"
    if name and allowed not in ((), ("ALL",)) and name not in allowed:
        return f"does not admit {noun} {name}, only {', '.join(allowed)}"
    return ""


_RULES: dict[str, Callable[[Job, Record], str]] = {
    "PartitionDown": _down,
    "PartitionInactive": _down,
    "PartitionTimeLimit": _time,
    "PartitionNodeLimit": _nodes,
    "PartitionConfig": _size,
    "MaxMemPerLimit": _memory,
    "AccountNotAllowed": lambda job, one: _admission(one, "Accounts", "account", job.account),
    "QOSNotAllowed": lambda job, one: _admission(one, "Qos", "QoS", job.qos),
}
CODES = frozenset(_RULES)


def sentence(code: str, job: Job, partitions: list[Record]) -> str:
    broken = ((one["PartitionName"], _RULES[code](job, one)) for one in partitions)
    return ". ".join(f"Partition {name} {rule}" for name, rule in broken if rule)
