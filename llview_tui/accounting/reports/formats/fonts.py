"""The fonts of a PDF. reportlab draws a box for a glyph that its font lacks, and says nothing."""

import contextlib
import functools
import os
import struct
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path
from typing import Literal

import reportlab
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont

Face = Literal["regular", "bold", "fixed"]

FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
)
#: In the order in which they are tried. Vera comes with reportlab, so there is always one.
_FILES: dict[Face, tuple[str, ...]] = {
    "bold": (
        *("DejaVuSans-Bold.ttf", "NotoSans-Bold.ttf", "LiberationSans-Bold.ttf"),
        *("Arial Bold.ttf", "VeraBd.ttf"),
    ),
    "fixed": ("DejaVuSansMono.ttf", "LiberationMono-Regular.ttf", "Courier New.ttf"),
    "regular": (
        *("DejaVuSans.ttf", "NotoSans-Regular.ttf", "LiberationSans-Regular.ttf", "Arial.ttf"),
        *("Vera.ttf", "Arial Unicode.ttf", "DroidSans*.ttf", "wqy-*.ttc", "FreeS*.ttf"),
        *("Cantarell-Regular.ttf", "NanumGothic.ttf", "NotoSans*-Regular.ttf", "unifont.ttf"),
    ),
}


@functools.cache
def _installed(folders: tuple[str, ...]) -> list[Path]:
    own = str(Path(reportlab.__file__).with_name("fonts"))
    places = map(os.path.expanduser, [*folders, own])
    walks = (step for place in places for step in os.walk(place))
    return sorted(Path(folder, name) for folder, _, names in walks for name in names)


@functools.cache
def _font(path: Path) -> TTFont | None:
    with contextlib.suppress(TTFError, OSError, struct.error):
        pdfmetrics.registerFont(font := TTFont(path.stem, str(path)))
        return font
    return None


@functools.cache
def _candidates(face: Face, folders: tuple[str, ...]) -> list[Path]:
    patterns = dict.fromkeys(_FILES[face] + _FILES["regular"])
    return [path for one in patterns for path in _installed(folders) if fnmatch(path.name, one)]


class Fonts:
    """For one document. Each character is set in the first font that has it."""

    def __init__(self) -> None:
        #: The characters that no font has.
        self.lacking: set[str] = set()
        self._glyphs = functools.cache(self._glyph)
        self._widths = functools.lru_cache(4096)(self._width)

    def _glyph(self, character: str, face: Face) -> tuple[str, str, float]:
        """The font's name, what is set in it, and the width of that at size 1."""
        code = ord(character)
        # Beyond 16 bits, reportlab can draw a glyph, but a search or a copy finds another.
        for font in map(_font, _candidates(face, FOLDERS) if code <= 0xFFFF else ()):
            if font and font.face.charToGlyph.get(code):
                return font.fontName, character, font.stringWidth(character, 1)
        self.lacking.add(character)
        spelled = f"[U+{code:04X}]"
        return self._glyphs("U", face)[0], spelled, self.width(spelled, 1, face)

    def width(self, text: str, size: float, face: Face = "regular") -> float:
        return size * self._widths(text, face)

    def _width(self, text: str, face: Face) -> float:
        return sum(self._glyphs(character, face)[2] for character in text)

    def runs(self, text: str, face: Face) -> Iterator[tuple[str, str]]:
        """The names of fonts, each with the text to be set in it."""
        for font, glyphs in groupby((self._glyphs(one, face) for one in text), lambda g: g[0]):
            yield font, "".join(glyph[1] for glyph in glyphs)

    def wrapped(self, text: str, room: float, size: float, face: Face = "regular") -> list[str]:
        """Broken at spaces where there are any, and else anywhere."""
        if self.width(text, size, face) <= room:
            return [text]
        lines, start, used = [], 0, 0.0
        for index, character in enumerate(text):
            used += size * self._glyphs(character, face)[2]
            if used > room + 0.01 and index > start and character != " ":
                end = text.rfind(" ", start + 1, index) + 1 or index
                lines.append(text[start:end].rstrip(" "))
                start, used = end, self.width(text[end : index + 1], size, face)
        return [*lines, text[start:]]
