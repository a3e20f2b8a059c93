"""What can be said of a job in a report: the stored properties, and those that policies add."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from zoneinfo import ZoneInfo

from llview_tui.accounting import expressions, periods
from llview_tui.accounting.expressions import Apply, Expression, Stored, call
from llview_tui.base import units
from llview_tui.base.errors import QueryError
from llview_tui.model.attributes import (
    BYTES,
    COUNT,
    DURATION,
    HOSTS,
    PROSE,
    REAL,
    TIME,
    WORD,
    AttributeDefinition,
    AttributeType,
)
from llview_tui.model.fields import JOB_STATUS, JSON_UNITS
from llview_tui.model.outcome import SHARE

_NAME = re.compile("[A-Za-z][A-Za-z0-9_]*")


@dataclass(frozen=True, kw_only=True)
class Property(AttributeDefinition):
    expression: Expression

    @property
    def key(self) -> str:
        """In JSON and CSV."""
        unit = JSON_UNITS.get(self.type, "")
        return self.name.removesuffix(unit) + unit

    def show(self, value: Any, zone: ZoneInfo) -> str:
        if value is not None and self.type is TIME:
            return units.format_time(value, zone)
        return self.format(value)

    def export(self, value: Any, zone: ZoneInfo) -> Any:
        return units.iso_time(value, zone) if value is not None and self.type is TIME else value


def _size_class(cpus: int) -> str:
    top = 1 << max(cpus - 1, 0).bit_length()
    return str(cpus) if cpus <= 2 else f"{top // 2 + 1}-{top}"


def _text(name: str, title: str, description: str, kind: AttributeType = WORD) -> Property:
    return Property(
        name, title, description, kind, expression=call("nullif", Stored(name, True), "")
    )


def _number(name: str, title: str, about: str, kind: AttributeType, stored: str = "") -> Property:
    value: Expression = Stored(stored or name)
    scale = {"ms": 1000, "millionths": 10**6}.get(stored.rpartition("_")[2])
    return Property(
        name, title, about, kind, expression=call("/", value, scale) if scale else value
    )


STORED = (
    _text("id", "Id", "The job, with its array task"),
    _text("name", "Name", "The job's name", PROSE),
    _text("user", "User", "Its owner"),
    _text("group", "Group", "Its Unix group"),
    _text("project", "Project", "Its project; on Slurm, its account"),
    _text("account", "Account", "The account that it named"),
    _text("department", "Department", "Grid Engine's department"),
    _text("queue", "Queue", "Its queue or partition"),
    _text("qos", "QoS", "Its quality of service"),
    _text("machine", "Machine", "The cluster that ran it"),
    _text("source", "Source", "The source under which it was loaded"),
    _text("status", "Status", "DONE, EXIT or UNKNOWN", JOB_STATUS),
    _text("state", "State", "The scheduler's word for how it ended"),
    _text("dn", "DN", "Its owner's certificate subject", PROSE),
    _text("vo", "VO", "Its virtual organisation"),
    _text("fqan", "FQAN", "Its primary grid role", PROSE),
    _text("nodes", "Nodes", "Where it ran", HOSTS),
    _number("submitted", "Submitted", "When it was submitted", TIME),
    _number("started", "Started", "When it started", TIME),
    Property(
        "ended", "Ended", "When it ended", TIME, expression=call("nullif", Stored("ended"), 0)
    ),
    _number("wall", "Wall", "Its run time, as the log states it", DURATION, "wall_ms"),
    _number("wait", "Wait", "From its submission to its start", DURATION, "wait_seconds"),
    _number("time_limit", "Limit", "Its time limit", DURATION, "time_limit_seconds"),
    _number("cpus", "CPUs", "The CPUs that it held", COUNT),
    _number("gpus", "GPUs", "The GPUs that it held", COUNT),
    _number("node_count", "Node count", "The number of its nodes", COUNT),
    Property(
        *("size", "CPUs", "Its CPUs, in classes such as 5-8", WORD),
        expression=Apply(_size_class, Stored("cpus"), text=True),
    ),
    _number("core_seconds", "Core time", "Wall time x CPUs", DURATION, "core_ms"),
    _number("gpu_seconds", "GPU time", "Wall time x GPUs", DURATION, "gpu_ms"),
    _number("cpu_seconds", "CPU time", "The CPU time that it used", DURATION, "cpu_ms"),
    Property(
        *("core_hours", "Core hours", "Wall time x CPUs, in hours", REAL),
        expression=call("/", Stored("core_ms"), 3_600_000),
    ),
    Property(
        *("gpu_hours", "GPU hours", "Wall time x GPUs, in hours", REAL),
        expression=call("/", Stored("gpu_ms"), 3_600_000),
    ),
    Property(
        *("cpu_efficiency", "CPU%", "CPU time as a share of core time", SHARE),
        expression=call("/", Stored("cpu_ms"), Stored("core_ms")),
    ),
    _number("memory", "Memory", "The memory that it was given", BYTES, "memory_bytes"),
    _number("peak_memory", "Peak memory", "The most that it used", BYTES, "peak_memory_bytes"),
    _number("exit_code", "Exit", "Its exit code", replace(COUNT, name="code", format=str)),
    _number("charge", "Charge", "By a policy, or else by the log", REAL, "charge_millionths"),
)
#: Grid-SAFE's names and the schedulers', in lower case and without underscores.
_ALIASES = {
    **{"jobid": "id", "job": "id", "jobname": "name", "username": "user", "owner": "user"},
    **{"groupname": "group", "projectname": "project", "accountname": "account"},
    **{"partition": "queue", "queuename": "queue", "cluster": "machine", "machinename": "machine"},
    **{"node": "nodes", "slots": "cpus", "processors": "cpus", "cores": "cpus"},
    **{"time": "core_seconds", "cputime": "cpu_seconds", "waittime": "wait", "elapsed": "wall"},
    **{"wallclock": "wall", "wallduration": "wall", "exitstatus": "exit_code"},
    **{"submittedtimestamp": "submitted", "startedtimestamp": "started"},
    **{"completedtimestamp": "ended", "submittime": "submitted", "starttime": "started"},
    "endtime": "ended",
}


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


class Catalog:
    """The properties, by names in which case and underscores do not matter."""

    def __init__(self, zone: ZoneInfo, added: Iterable[Property] = ()) -> None:
        self.zone = zone
        #: By policies.
        self.added: list[Property] = []
        self._by_name = {_plain(name): one for one in STORED for name in (one.name, one.key)}
        for one in added:
            self.add(one)

    def __iter__(self) -> Iterator[Property]:
        return iter((*STORED, *self.added))

    def find(self, name: str) -> Property | None:
        plain = _plain(name)
        return self._by_name.get(plain) or self._by_name.get(_plain(_ALIASES.get(plain, "")))

    def __getitem__(self, name: str) -> Property:
        if found := self.find(name):
            return found
        known = ", ".join(one.name for one in self)
        raise QueryError(f"There is no property {name!r}", f"Known properties: {known}.")

    def add(self, new: Property) -> None:
        """It may take a name that is only an alias of another."""
        if not _NAME.fullmatch(new.name):
            raise QueryError(f"{new.name!r} is no name: use letters, digits and underscores")
        if _plain(new.name) in (*self._by_name, *periods.Unit, "jobs"):
            raise QueryError(f"There is a property {new.name!r} already")
        self.added.append(new)
        self._by_name.setdefault(_plain(new.key), new)
        self._by_name[_plain(new.name)] = new

    def parse(self, text: str) -> Expression:
        """Times and durations are in seconds."""

        def moment(date: str) -> int:
            return periods.between(date, None, self.zone).start

        return expressions.parse(text, lambda name: self[name].expression, moment)
