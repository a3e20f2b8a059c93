"""A folder of documents, each of which shows the cluster at one time."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from llview_tui.base.text import natural_key

_NAME = "llview-%Y-%m-%dT%H-%M-%SZ.xml.gz"
_OUR_NAME = re.compile(r"llview-(\d{4})-(\d\d)-(\d\d)T(\d\d)-(\d\d)-(\d\d)Z\.xml\.gz")
_ANY_NAME = re.compile(r"[^.].*\.(xml|lml)(\.gz)?", re.IGNORECASE | re.DOTALL)


class Frame(NamedTuple):
    name: str
    time: float


def frame_name(taken: float) -> str:
    return datetime.fromtimestamp(taken, UTC).strftime(_NAME)


def time_in_name(name: str) -> float | None:
    """None unless `frame_name` made it."""
    if not (found := _OUR_NAME.fullmatch(name)):
        return None
    year, month, day, hour, minute, second = map(int, found.groups())
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    except ValueError:
        return None


def frames(modified: Mapping[str, float]) -> list[Frame]:
    """In the order of their names, because copying a folder may give all its files one time."""
    names = sorted(filter(_ANY_NAME.fullmatch, modified), key=natural_key)
    return [Frame(name, time_in_name(name) or modified[name]) for name in names]
