"""A chart inside an HTML page, whose style sheet gives it its colours."""

import unicodedata
from collections.abc import Sequence
from html import escape

from llview_tui.accounting.reports.formats import layout
from llview_tui.accounting.reports.formats.cells import legible
from llview_tui.accounting.reports.formats.marks import (
    PALETTE,
    TEXT_SIZE,
    WIDTH,
    Area,
    Dot,
    Label,
    Mark,
    Point,
    Rule,
)
from llview_tui.base.plot import Plot

_EMS = {**dict.fromkeys(" .,:;'|!()[]/-ijlftrI", 0.39), **dict.fromkeys("mwMW@%…", 1.0)}


def _measure(text: str) -> float:
    """The reader's font is unknown, so this is for a wide one."""

    def ems(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF":
            return 1.1
        return _EMS.get(character, 0.76 if character.isupper() else 0.64)

    return TEXT_SIZE * sum(map(ems, text))


def drawn(plot: Plot, name: str) -> str:
    label = escape(legible(name or plot.unit or "Chart"))
    return "".join(
        f'<svg viewBox="0 0 {WIDTH} {height:.0f}" role="img" aria-label="{label}">\n'
        + "\n".join(map(_mark, marks))
        + "\n</svg>"
        for height, marks in layout.figures(plot, _measure)
    )


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _mark(mark: Mark) -> str:
    if isinstance(mark, Rule):
        return f'<path class="{"axis" if mark.strong else "grid"}" d="M{_points(mark[:2])}"/>'
    if isinstance(mark, Label):
        (x, y), faint = mark.place, ' class="faint"' * mark.faint
        place = f'x="{x:.1f}" y="{y + TEXT_SIZE * 0.35:.1f}" text-anchor="{mark.anchor}"'
        return f"<text {place}{faint}>{escape(mark.text)}</text>"
    if isinstance(mark, Dot):
        name, shape = "circle", 'cx="{:.1f}" cy="{:.1f}" r="3"'.format(*mark.centre)
    else:
        name = "polygon" if isinstance(mark, Area) else "polyline"
        shape = f'points="{_points(mark.points)}"'
        # Smoothed edges would leave pale seams between columns that touch.
        shape += ' shape-rendering="crispEdges"' * (name == "polygon" and len(mark.points) == 4)
    tip = f"<title>{escape(mark.tip)}</title>" if mark.tip else ""
    return f'<{name} class="s{mark.series % len(PALETTE)}" {shape}>{tip}</{name}>'
