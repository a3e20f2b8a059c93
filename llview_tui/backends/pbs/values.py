"""How PBS writes numbers, sizes, times and ids. What cannot be read is None."""

import calendar
import re
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

#: A job's, node's or queue's attributes, under names such as `Resource_List.walltime`.
Attributes = Mapping[str, str]
#: Its id or name, and those.
Record = tuple[str, Attributes]

_ID = re.compile(r"([0-9]{1,18})(?:\[([0-9]{0,18})\]|-([0-9]{1,18}))?(?:\.([\w.*-]*))?", re.ASCII)
_SIZE = re.compile(r"([0-9]{1,20})([kmgtp]?)([bw]?)")
_DURATION = re.compile(r"(?:(?:(?:([0-9]{1,9}):)?([0-9]{1,9}):)?([0-9]{1,9}):)?([0-9]{1,12})")
_CTIME = re.compile(r"\w{3} (\w{3}) +(\d\d?) (\d\d):(\d\d):(\d\d) ([12]\d{3})", re.ASCII)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WORD_BYTES = 8
#: The request may have reached the server all the same.
NO_ANSWER = re.compile(
    "timed? ?out|End of File|Premature end|protocol error|Connection reset", re.IGNORECASE
)


class NativeId(NamedTuple):
    number: str
    #: None for a plain job, and blank for an array as a whole.
    task: str | None
    server: str


def native_id(text: str) -> NativeId | None:
    """Of `48.server`, `48[].server`, `48[7].server`, or `48-7.server` from before Torque 2.5."""
    found = _ID.fullmatch(text)
    return found and NativeId(found[1], found[3] or found[2], found[4] or "")


def count(text: str | None) -> int | None:
    return int(text) if text and len(text) < 19 and text.isdecimal() else None


def is_true(text: str | None) -> bool:
    return (text or "").lower() in ("true", "t", "y", "1")


@lru_cache(4096)
def size(text: str | None) -> int | None:
    if not (found := _SIZE.fullmatch((text or "").lower())):
        return None
    unit = _WORD_BYTES if found[3] == "w" else 1
    return (int(found[1]) * unit) << 10 * " kmgtp".index(found[2] or " ")


@lru_cache(4096)
def duration(text: str | None) -> int | None:
    """A bare number is seconds."""
    if not (found := _DURATION.fullmatch((text or "").partition(".")[0])):
        return None
    days, hours, minutes, seconds = map(int, found.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def moment(text: str | None, utc: bool) -> int | None:
    """Seconds since the epoch, or what `ctime` made of them in UTC or in this machine's zone."""
    if not text:
        return None
    if text.isdecimal():
        return (len(text) <= 11 and int(text)) or None
    found = _CTIME.fullmatch(text)
    if not found or found[1] not in _MONTHS:
        return None
    day, hour, minute, second, year = map(int, found.groups()[1:])
    parts = (year, _MONTHS.index(found[1]) + 1, day, hour, minute, second, 0, 0, -1)
    return calendar.timegm(parts) if utc else int(time.mktime(parts))
