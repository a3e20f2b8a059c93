"""A job's output as lines of coloured text, which hold no control character."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from llview_tui.model.elements import Rgb

#: One of a terminal's 256 colours, any other, or the usual one.
Ink = int | Rgb | None


class Pen(NamedTuple):
    colour: Ink = None
    background: Ink = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    reverse: bool = False


PLAIN = Pen()


class LogLine(NamedTuple):
    #: Where it starts in the file.
    offset: int
    text: str = ""
    #: Each pen, with the index in the text at which it ends. Empty for plain text.
    pens: tuple[tuple[int, Pen], ...] = ()

    def runs(self) -> list[tuple[str, Pen]]:
        pens = self.pens or ((len(self.text), PLAIN),)
        starts = (0, *(end for end, _ in pens))
        return [(self.text[at:end], pen) for at, (end, pen) in zip(starts, pens, strict=False)]


class Excerpt(NamedTuple):
    """The lines between two offsets of a file."""

    lines: tuple[LogLine, ...] = ()
    start: int = 0
    end: int = 0
    size: int = 0
    #: How often the file was found to be truncated or replaced.
    rewrites: int = 0


def line_at(lines: Sequence[LogLine], offset: int) -> int:
    """The index of the line that holds the byte, or of the nearest one."""
    return max(0, bisect_right(lines, offset, key=attrgetter("offset")) - 1)


def ignores_case(wanted: str) -> bool:
    return wanted == wanted.lower()


def search_pattern(wanted: str) -> re.Pattern[str]:
    """The text as it is typed. Case matters only if it has a capital."""
    return re.compile(re.escape(wanted), re.IGNORECASE if ignores_case(wanted) else 0)
