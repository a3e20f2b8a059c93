"""A log's colours, which were chosen for some other background, made legible on ours."""

from functools import lru_cache

from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.style import Style

from llview_tui.model.output import Ink, Pen
from llview_tui.widgets.look import Look

_LEAST_CONTRAST = 4.0
_BLACK, _WHITE = ColorTriplet(0, 0, 0), ColorTriplet(255, 255, 255)


@lru_cache(1024)
def style_of(pen: Pen, look: Look) -> Style:
    marks = Style(bold=pen.bold, italic=pen.italic, underline=pen.underline)
    if not look.colour:
        return marks + Style(dim=pen.dim, reverse=pen.reverse)
    ink = _colour(pen.colour, look, look.palette.dim if pen.dim else look.palette.text)
    paper = _colour(pen.background, look, look.palette.background)
    if pen.background == 0:
        paper = _BLACK
    if pen.reverse:
        ink, paper = paper, ink
    return marks + Style(color=_legible(ink, paper).hex, bgcolor=paper.hex)


@lru_cache(16)
def match_style(look: Look, current: bool) -> Style:
    if not look.colour:
        return Style(reverse=True, bold=current, underline=current)
    if current:
        return Style(color=look.palette.background, bgcolor=look.palette.warn, bold=True)
    return look.style("", "cursor", bold=True)


def _colour(ink: Ink, look: Look, usual: str) -> ColorTriplet:
    if isinstance(ink, tuple):
        return ColorTriplet(*ink)
    if ink is not None and ink > 15:
        return Color.from_ansi(ink).get_truecolor()
    palette = look.palette
    magenta, cyan = palette.shades[3], palette.shades[5]
    own = (palette.dim, palette.bad, palette.good, palette.warn, palette.accent, magenta, cyan)
    return Color.parse(usual if ink is None else (*own, palette.text)[ink % 8]).get_truecolor()


def _light(colour: ColorTriplet) -> float:
    red, green, blue = (float(one**2.2) for one in colour.normalized)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05


def _legible(ink: ColorTriplet, paper: ColorTriplet) -> ColorTriplet:
    ground = _light(paper)
    far = _WHITE if ground < 0.23 else _BLACK
    for tenths in range(10):
        blended = blend_rgb(ink, far, tenths / 10)
        if max(_light(blended) / ground, ground / _light(blended)) >= _LEAST_CONTRAST:
            return blended
    return far
