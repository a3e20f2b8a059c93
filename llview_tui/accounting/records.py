"""What parsers make, whatever the format."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

#: 1971 and 2200. A stamp outside them is a placeholder, or in the wrong unit.
EARLIEST, LATEST = 31_536_000, 7_258_118_400
_TEN_YEARS = 10 * 366 * 86400
#: Sums are exact, in milliseconds and 64 bits. One job may take a hundredth of that range.
_MOST_CORE_SECONDS = 9 * 10**13


class Record(NamedTuple):
    """One run of one job or array task. Its machine, id and start tell it from all others.

    What the log does not say is empty text or None. Times are whole seconds since 1970.
    """

    #: Such as 48, 48_7 or 11+1, without a PBS server's name.
    id: str
    #: Empty for that of the source.
    machine: str = ""
    user: str = ""
    group: str = ""
    #: What it is charged to. Where a system has only accounts, that is the account.
    project: str = ""
    account: str = ""
    department: str = ""
    queue: str = ""
    qos: str = ""
    #: DONE, EXIT or UNKNOWN.
    status: str = "UNKNOWN"
    #: The scheduler's own word, with nothing in it that differs from job to job.
    state: str = ""
    dn: str = ""
    vo: str = ""
    fqan: str = ""
    name: str = ""
    #: A host list.
    nodes: str = ""
    submitted: int | None = None
    #: None if it never ran.
    started: int | None = None
    ended: int | None = None
    #: As the log states it, which may differ from the end minus the start.
    wall_seconds: float = 0
    cpus: int = 0
    gpus: int = 0
    cpu_seconds: float | None = None
    node_count: int | None = None
    #: What it was given, on all its nodes.
    memory_bytes: int | None = None
    peak_memory_bytes: int | None = None
    time_limit_seconds: int | None = None
    exit_code: int | None = None
    charge: float | None = None
    #: A JSON object of whatever else is to be kept.
    extra: str | None = None


#: These repeat from job to job. Each combination of them is stored once.
LABELS = Record._fields[1 : Record._fields.index("name")]


class Columns(dict[str, Sequence[Any]]):
    """Many records, field by field, which is several times faster. Fields may be left out."""

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Columns":
        return cls(zip(Record._fields, zip(*records, strict=True), strict=True))

    @property
    def count(self) -> int:
        return len(self["id"])


class GridEntry(NamedTuple):
    """Middleware's note of who submitted a batch job. It holds no usage."""

    grid_id: str
    #: As in the batch system's own record.
    batch_id: str
    time: int
    dn: str = ""
    vo: str = ""
    fqan: str = ""


#: How far an entry's time may lie outside its job's life, under any policy.
MOST_GRACE_SECONDS = 86400

Item = Record | Columns | GridEntry

_RANGES = {
    **dict.fromkeys(("submitted", "started", "ended", "time"), (EARLIEST, LATEST)),
    **dict.fromkeys(("cpus", "gpus", "node_count"), (0, 10**9)),
    **dict.fromkeys(("memory_bytes", "peak_memory_bytes", "time_limit_seconds"), (0, 2**62)),
    **{"wall_seconds": (0, _TEN_YEARS), "cpu_seconds": (0, _MOST_CORE_SECONDS)},
    **{"exit_code": (-(2**32), 2**32), "charge": (-(10**11), 10**11)},
}
_PLACES = {
    kind: [(i, name, *_RANGES[name]) for i, name in enumerate(kind._fields) if name in _RANGES]
    for kind in (Record, GridEntry)
}


def check(item: Record | GridEntry) -> None:
    """A ValueError names the value that no job can have."""
    if not item[0]:
        raise ValueError("it has no job id")
    for index, name, least, most in _PLACES[type(item)]:
        value: Any = item[index]
        if value is not None and not least <= value <= most:
            raise _impossible(name, value)
    if isinstance(item, Record):
        _check_usage(item.wall_seconds * max(item.cpus, item.gpus))
    # JSON can spell half a character, which SQLite cannot store.
    "".join(value for value in item if type(value) is str).encode()


def check_columns(columns: Columns) -> None:
    """As `check`. It may also refuse several records that are each in order."""
    if not all(columns["id"]):
        raise ValueError("it has no job id")
    highest: dict[str, float] = dict.fromkeys(("wall_seconds", "cpus", "gpus"), 0)
    for name in columns.keys() & _RANGES.keys():
        least, most = _RANGES[name]
        for value in _extremes(columns[name]):
            if not least <= value <= most:
                raise _impossible(name, value)
            highest[name] = value
    _check_usage(highest["wall_seconds"] * max(highest["cpus"], highest["gpus"]))


def _extremes(values: Sequence[Any]) -> Sequence[float]:
    """The least and the greatest of those that are not None."""
    try:
        total = sum(values)
    except TypeError:
        return _extremes([one for one in values if one is not None])
    # min and max can miss a NaN.
    if isinstance(total, float) and math.isnan(total):
        return [total]
    return [min(values), max(values)] if values else []


def _check_usage(core_seconds: float) -> None:
    if core_seconds > _MOST_CORE_SECONDS:
        raise _impossible("core_seconds", core_seconds)


def _impossible(name: str, value: float) -> ValueError:
    return ValueError(f"no job can have {name} = {str(value)[:30]}")
