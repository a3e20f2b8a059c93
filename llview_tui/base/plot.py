"""The figures of a chart, apart from how it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Shape(StrEnum):
    #: A column for each label, in which the series lie on top of each other.
    STACKED = "stacked"
    LINES = "lines"
    #: A bar to the right for each label, in which the series follow each other.
    BARS = "bars"
    #: The labels' shares of the one series.
    PIE = "pie"


class Series(NamedTuple):
    name: str
    #: One for each label. None leaves a gap.
    values: Sequence[float | None]


@dataclass(frozen=True)
class Plot:
    shape: Shape
    labels: Sequence[str]
    series: Sequence[Series]
    #: What the values are, such as "Core hours".
    unit: str = ""
    #: Writes a value for people. None for a short number, such as 1.2M.
    show: Callable[[float], str] | None = None
    #: Where values are shares, the one that fills a bar. Otherwise the largest does.
    whole: float = 0
