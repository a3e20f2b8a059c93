"""LML's chart: points for histograms, and rectangles for a forecast of the schedule."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Axis:
    #: None where the document does not say, and the data decide.
    low: float | None = None
    high: float | None = None
    log: bool = False
    label: str = ""
    unit: str = ""
    #: Positions with their text. If there are none, about `tick_count` are spread evenly.
    ticks: tuple[tuple[float, str], ...] = ()
    tick_count: int = 10


class Mark(NamedTuple):
    """A point or, with a width and height, a rectangle whose upper left corner that is."""

    x: float
    y: float
    width: float | None = None
    height: float | None = None
    text: str = ""
    oid: str | None = None


@dataclass(frozen=True)
class Series:
    name: str
    description: str
    marks: tuple[Mark, ...]


@dataclass(frozen=True)
class Plot:
    """One `chart` element. A `chartgroup` lays several over each other."""

    title: str
    x: Axis
    y: Axis
    series: tuple[Series, ...]
    show_legend: bool = True
