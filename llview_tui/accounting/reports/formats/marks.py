"""What a chart consists of once it is laid out. The origin is at the top left."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

#: Each stands out from white, from near black and from its neighbours here.
PALETTE = (
    *("#3d7dd8", "#f08c2e", "#2fa37c", "#dd5560", "#8e6bd0", "#e3bd32", "#38b2ce", "#d873b4"),
    *("#8d99a8", "#a5713f", "#93c255", "#2b5a96", "#f4a896", "#1e7565", "#bba6ec", "#a33745"),
    *("#9cc7f2", "#7d7d25", "#7fd6b8", "#83448a"),
)
WIDTH, TEXT_SIZE = 760, 12

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]
#: The width of a text.
Measure = Callable[[str], float]


class Area(NamedTuple):
    points: Sequence[Point]
    #: The number of its series, whose colour it has.
    series: int
    #: What it stands for, for a pointer that rests on it.
    tip: str = ""


class Line(NamedTuple):
    points: Sequence[Point]
    series: int
    tip: str = ""


class Dot(NamedTuple):
    centre: Point
    series: int
    tip: str = ""


class Rule(NamedTuple):
    start: Point
    end: Point
    #: It is at zero.
    strong: bool = False


class Label(NamedTuple):
    #: At half the height of the text.
    place: Point
    text: str
    anchor: Anchor = "start"
    faint: bool = False


Mark = Area | Line | Dot | Rule | Label


class Figure(NamedTuple):
    height: float
    marks: Sequence[Mark]


def box(left: float, top: float, right: float, bottom: float, series: int, tip: str = "") -> Area:
    return Area([(left, top), (right, top), (right, bottom), (left, bottom)], series, tip)


def shortened(text: str, room: float, measure: Measure) -> str:
    """It loses its middle, since long names often differ only in their ends."""
    if len(text) <= room and measure(text) <= room:
        return text
    for kept in range(min(len(text) - 1, int(room / 3)), 0, -1):
        short = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
        if measure(short) <= room:
            return short
    return "…"
