"""Values that several formats write alike. A ValueError names the field and what it holds."""

import contextlib
import re
from datetime import datetime
from itertools import product
from typing import NamedTuple
from zoneinfo import ZoneInfo

from llview_tui.base.units import parse_size

HALF_WRITTEN = "it has no line end, and may be only half written"

#: A shorter number may be a cut one, and a time without seconds is not the job's real start.
STAMP = re.compile(
    r"[0-9]{10}|\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)? ?(?:Z|[-+][\d:]+)?"
)
NO_TIME = frozenset({"", "0", "unknown", "none", "n/a"})
_PBS_ID = re.compile(r"(\d+)(?:\[(\d*)\]|-(\d+))?(?:[.@]\S*)?")


def wrong(name: str, text: object, wanted: str) -> ValueError:
    return ValueError(f"{name} is {str(text)[:40]!r}, not {wanted}")


def whole(name: str, text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise wrong(name, text, "a whole number") from None


def number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise wrong(name, text, "a number") from None


def size(text: str) -> int | None:
    """None if it is no size: that is no reason to lose a job's usage."""
    try:
        return parse_size(text) if text else None
    except ValueError:
        return None


def pbs_id(text: str) -> str | None:
    """12 for 12.server and 12[].server, 12_3 for 12[3].server and old Torque's 12-3.server."""
    found = _PBS_ID.fullmatch(text)
    return "_".join(filter(None, found.groups())) if found else None


def moments(name: str, text: str, zone: ZoneInfo) -> tuple[int, ...]:
    """What a stamp can mean: nothing, one moment, or two in the hour that the clocks repeat."""
    if STAMP.fullmatch(text):
        if len(text) == 10:
            return (int(text),)
        with contextlib.suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(text.replace("/", "-"))
            time = time.replace(tzinfo=time.tzinfo or zone)
            first, second = int(time.timestamp()), int(time.replace(fold=1).timestamp())
            # An unset time can be printed as the start of 1970.
            return () if abs(first) < 86400 else (first, second) if first < second else (first,)
    elif text.lower() in NO_TIME:
        return ()
    raise wrong(name, text, "a time such as 2026-01-31T09:30:00")


class Times(NamedTuple):
    submitted: int | None
    started: int | None
    ended: int | None


def settle(*meanings: tuple[int, ...], elapsed: float | None = None) -> Times:
    """From the `moments` of submission, start and end: the earliest reading that fits best."""
    readings = [Times(*one) for one in product(*(one or (None,) for one in meanings))]

    def misfit(times: Times) -> tuple[float, bool]:
        known = [one for one in times if one]
        disorder = known != sorted(known)
        if elapsed is None or not (times.started and times.ended):
            return 0, disorder
        return abs(times.ended - times.started - elapsed), disorder

    return min(readings, key=misfit) if len(readings) > 1 else readings[0]
