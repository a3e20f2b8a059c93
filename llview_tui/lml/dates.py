"""LML's dates. They have no time zone: None stands for this host's."""

import re
from datetime import datetime, tzinfo
from functools import lru_cache

_DATE = re.compile(
    r"(?:(\d{4})-(\d\d)-(\d\d)|(\d\d)/(\d\d)/(\d\d))(?:[ T-](\d\d?):(\d\d)(?::(\d\d))?)?", re.ASCII
)
_FIRST_YEAR, _LAST_YEAR = 1970, 2999


@lru_cache(maxsize=4096)
def parse_date(text: str, zone: tzinfo | None = None) -> int | None:
    """Seconds since the epoch in `2013-03-04 09:00:00` or, month first, `03/04/13-09:00:00`."""
    found = _DATE.fullmatch(text.strip())
    if not found:
        return None
    if found[1]:
        year, month, day = map(int, found.group(1, 2, 3))
    else:
        month, day, year = map(int, found.group(4, 5, 6))
        year += 1900 if year >= 70 else 2000
    hour, minute, second = (int(part or 0) for part in found.group(7, 8, 9))
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=zone)
    except ValueError:
        return None
    return int(moment.timestamp()) if _FIRST_YEAR <= year <= _LAST_YEAR else None


@lru_cache(maxsize=4096)
def format_date(epoch: int, zone: tzinfo) -> str:
    return datetime.fromtimestamp(epoch, zone).strftime("%Y-%m-%d %H:%M:%S")
