"""Nodes that are set aside for a time."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, kw_only=True)
class Reservation:
    """Of one that repeats, the current or next turn."""

    name: str
    start: int
    end: int | None
    #: A host list. Empty if only licences or the like are reserved.
    nodes: str = ""
    cpus: int | None = None
    maintenance: bool = False
    #: Such as "daily", or "floating" for one whose start keeps its distance from the present.
    repeats: str | None = None
    #: The users, groups and accounts that may use it, as the scheduler lists them.
    open_to: tuple[str, ...] = ()


class Calendar(NamedTuple):
    reservations: tuple[Reservation, ...] = ()
    #: A sentence if there may be more than these.
    caveat: str = ""
