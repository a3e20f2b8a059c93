"""Durations, sizes and times, as people write and read them."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

_SECONDS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION_PART = re.compile(r"(\d{1,15}(?:\.\d+)?) *([wdhms])")
_CLOCK = re.compile(r"(?:(\d{1,9})-)?(\d{1,12}):(\d\d)(?::(\d\d))?")
_SIZE = re.compile(r"(\d{1,20}(?:\.\d+)?) *(?:([KMGTP])I?)?B?")
_SIZE_UNITS = "BKMGTP"


def parse_duration(text: str) -> int:
    return round(parse_seconds(text))


def parse_seconds(text: str) -> float:
    """Seconds in `90m`, `1h30m`, `MM:SS`, `HH:MM:SS` or `D-HH:MM[:SS]`."""
    text = text.strip().lower()
    if clock := _CLOCK.fullmatch(text):
        days, first, second, third = clock.groups()
        if days is None and third is None:
            return int(first) * 60 + int(second)
        return int(days or 0) * 86400 + int(first) * 3600 + int(second) * 60 + int(third or 0)
    if text == "0":
        return 0
    if not text or _DURATION_PART.sub("", text).strip():
        raise ValueError("write a duration such as 90m, 2h or 1-12:00:00")
    # Unrounded, 1.1h is a hair more than 66m.
    return round(sum(float(n) * _SECONDS[unit] for n, unit in _DURATION_PART.findall(text)), 6)


def format_duration(seconds: float) -> str:
    """The two largest units, except that seconds show only in the first minute."""
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours}h" if hours else f"{days}d"
    if hours:
        return f"{hours}h{minutes:02}m" if minutes else f"{hours}h"
    return f"{minutes}m" if minutes else f"{seconds}s"


def parse_size(text: str, bare_unit: str = "B") -> int:
    """Bytes in `512M` or `62.5GiB`. Units are powers of 1024, as in every batch system."""
    size = _SIZE.fullmatch(text.strip().upper())
    if not size:
        raise ValueError("write a size such as 512M or 4G")
    return round(float(size[1]) * 1024.0 ** _SIZE_UNITS.index(size[2] or bare_unit))


def format_size(size: float) -> str:
    unit = 0
    while size >= 1024 and unit < len(_SIZE_UNITS) - 1:
        size, unit = size / 1024, unit + 1
    return f"{size:.1f}".removesuffix(".0") + _SIZE_UNITS[unit]


def parse_period(text: str, zone: tzinfo | None = None) -> tuple[int, int]:
    """The first and last second of the year, month, day, minute or second that the text names."""
    try:
        start, after = _named_times(text.strip().upper(), datetime.now(zone).date())
        first, stop = (int(t.replace(tzinfo=t.tzinfo or zone).timestamp()) for t in (start, after))
    except (ValueError, OverflowError):
        raise ValueError(
            "write a time such as 2026-12, 2026-12-24, 2026-12-24T18:30, 18:30 or today"
        ) from None
    # A minute has 60 seconds even when the clocks change at its end.
    short = after - start < timedelta(hours=1)
    return first, (first + (after - start).seconds if short else stop) - 1


def _named_times(text: str, today: date) -> tuple[datetime, datetime]:
    if long := re.fullmatch(r"(\d{4})(?:-(\d\d?))?", text):
        start = datetime(int(long[1]), int(long[2] or 1), 1)
        return start, (start + timedelta(31 if long[2] else 366)).replace(day=1)
    if text in ("TODAY", "YESTERDAY"):
        text = (today - timedelta(days=text == "YESTERDAY")).isoformat()
    elif re.match(r"\d\d?:\d\d", text):
        text = f"{today}T{text.zfill(len(text) + (text[1] == ':'))}"
    start = datetime.fromisoformat(text)
    clock = re.split("[-+Z]", text[11:])[0]
    unit = ("hours", "minutes", "seconds")[min(clock.count(":"), 2)] if clock else "days"
    return start, start + timedelta(**{unit: 1})


def format_time(epoch: float, zone: tzinfo | None = None) -> str:
    return datetime.fromtimestamp(epoch, zone).strftime("%Y-%m-%d %H:%M")


def brief_time(epoch: float) -> str:
    """Without the year if it is this one, and without the century otherwise."""
    text = format_time(epoch)
    return text[5:] if text.startswith(f"{datetime.now().year}-") else text[2:]


def iso_time(epoch: float, zone: tzinfo | None = None) -> str:
    return datetime.fromtimestamp(epoch, UTC).astimezone(zone).isoformat(timespec="seconds")
