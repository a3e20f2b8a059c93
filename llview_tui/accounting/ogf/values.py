"""Times, durations and sizes as XML Schema and GFD.98 write them."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from llview_tui.accounting.parsers import fields

_DURATION = re.compile(
    r"P(?=.*[0-9])(?:0+Y)?(?:0+M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?|#".replace(
        "#", r"([0-9]{1,20}(?:\.[0-9]*)?)"
    )
)
_SECONDS = (7 * 86400, 86400, 3600, 60, 1, 1)
_MIDNIGHT = re.compile(r"T24:00:00(?:\.0+)?")
_SIZE_UNIT = re.compile(r"([KMGTPE]?)i?([Bb])")


def seconds(name: str, text: str) -> int | float:
    """Months and years have no fixed length, so they must be zero."""
    if not (found := _DURATION.fullmatch(text)):
        raise fields.wrong(name, text, "a duration such as P1DT2H30M or PT90.5S")
    total = sum(Decimal(n) * size for n, size in zip(found.groups(), _SECONDS, strict=True) if n)
    return int(total) if total == int(total) else float(total)


def duration(value: float) -> str:
    digits = str(value) if isinstance(value, int) else f"{abs(value):.6f}".rstrip("0").rstrip(".")
    return f"PT{digits}S"


def moments(name: str, text: str, zone: ZoneInfo) -> tuple[int, ...]:
    if _MIDNIGHT.search(text):
        before = fields.moments(name, _MIDNIGHT.sub("T23:59:59", text), zone)
        return tuple(one + 1 for one in before)
    return fields.moments(name, text, zone)


def instant(value: float) -> str:
    return datetime.fromtimestamp(value, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def size(text: str, unit: str) -> int | None:
    """In bytes, or None if it is no size. A small b is for bits."""
    found = _SIZE_UNIT.fullmatch(unit[:1].replace("k", "K") + unit[1:])
    if not (found and re.fullmatch(r"[0-9]{1,20}(\.[0-9]{1,20})?", text)):
        return None
    amount = Decimal(text) * 1024 ** " KMGTPE".index(found[1] or " ")
    return round(amount / 8 if found[2] == "b" else amount) if amount <= 2**62 else None
