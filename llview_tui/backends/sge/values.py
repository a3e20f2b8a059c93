"""Grid Engine's states, sizes, times and ids."""

import re
from datetime import datetime
from functools import lru_cache

from llview_tui.model.idset import IdSet
from llview_tui.model.status import JobStatus, Status

JOB_NUMBER = re.compile("[1-9][0-9]{0,9}")
#: The resources by which sites have jobs ask for memory, in the order in which we prefer them.
MEMORY_RESOURCES = ("h_vmem", "m_mem_free", "h_rss", "mem_free", "virtual_free")
#: The request may have reached the master all the same.
NO_ANSWER = re.compile("failed receiving gdi|timeout|got read error")

_SIZE = re.compile(r"([0-9]{1,20}(?:\.[0-9]*)?)([kmgtKMGT]?)")
_DURATION = re.compile(r"(?:([0-9]{0,9}):([0-9]{0,9}):)?([0-9]{0,12})(?:\.[0-9]*)?")
_HOST = re.compile(r"[\w.-]+")
#: Univa's releases count milliseconds, and Open Cluster Scheduler microseconds.
_LATEST = 10**11


@lru_cache(256)
def job_status(state: str) -> JobStatus:
    """A state is a set of letters, as in `hRq` or `dr`."""
    letters = set(state)
    if not letters <= set("dEhqrRsStTwNP"):
        return JobStatus.UNKNOWN
    if letters & set("sSTNP"):
        return JobStatus.SUSPENDED
    if letters & set("rt"):
        return JobStatus.RUNNING
    return JobStatus.PENDING if letters & set("qw") else JobStatus.UNKNOWN


def instance_status(state: str) -> Status:
    """Of one queue on one host. A load alarm only says that the host is busy."""
    letters = set(state)
    if letters & set("uE"):
        return Status.DOWN
    if letters & set("dDsCco"):
        return Status.UNAVAILABLE
    if not letters <= set("aASP"):
        return Status.UNKNOWN
    return Status.ALLOCATED_OTHER if letters else Status.OK


def count(text: str | None) -> int | None:
    found = re.fullmatch(r"([0-9]{1,10})(?:\.0*)?", (text or "").strip())
    return int(found[1]) if found else None


def real(text: str | None) -> float | None:
    return float(text) if text and re.fullmatch(r"-?[0-9]{1,20}(\.[0-9]*)?", text) else None


def size(text: str | None) -> int | None:
    """A small letter is a power of 1000, and a capital one of 1024."""
    if not (found := _SIZE.fullmatch(text or "")):
        return None
    power = " kmgt".index(found[2].lower() or " ")
    return int(float(found[1]) * (1024 if found[2].isupper() else 1000) ** power)


def seconds(text: str | None) -> int | None:
    """`1:30:0`, `1::` or a number of seconds. None for INFINITY."""
    if not (text and (found := _DURATION.fullmatch(text))):
        return None
    hours, minutes, rest = (int(one or 0) for one in found.groups())
    return hours * 3600 + minutes * 60 + rest


def epoch(number: int) -> int | None:
    while number > _LATEST:
        number //= 1000
    return number if number > 0 else None


def moment(text: str | None, zone: str = "") -> int | None:
    """Listings name no zone. Without one such as "+00:00", it is ours."""
    if not text:
        return None
    try:
        if text.isdecimal():
            return epoch(int(text))
        return int(datetime.fromisoformat(text.strip() + zone).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


def host(name: str) -> str:
    """Only such a name can be part of a host list."""
    if not _HOST.fullmatch(name):
        raise ValueError(f"{name[:60]!r} is not the name of a host")
    return name


def memory_of(requests: dict[str, str], slots: int | None) -> int | None:
    """A request is for each slot."""
    each = next(filter(None, (size(requests.get(name)) for name in MEMORY_RESOURCES)), None)
    return each * slots if each and slots else None


def time_limit_of(requests: dict[str, str]) -> int | None:
    return seconds(requests.get("h_rt")) or seconds(requests.get("s_rt"))


def native_ids(family: str, tasks: IdSet | None) -> list[str]:
    """The commands take one range to an id."""
    return [family] if tasks is None else [f"{family}.{piece}" for piece in tasks.pieces()]
