"""Gives the line of an element anywhere in a file.

libxml2 stores no line from 65,535 on. `line_of` works it out from the text beside the element,
which fails where there is none, as in <row><cell/></row>. So for those the tags are counted.
"""

import gzip
import re
from collections.abc import Iterator, Set
from typing import BinaryIO

from llview_tui.lml.reader.markup import Parsed, Tag, line_of

_FIRST_INEXACT_LINE = 65_535
#: `(?!)` never matches. Without it, Python before 3.11.5 keeps a possessive repeat's failed try.
_MARKUP = re.compile(
    rb"<(?:!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>"
    rb"""|(?P<start>[^!/?])(?:[^>"']++|"[^"]*+"|'[^']*+'|(?!))*+>)""",
    re.DOTALL,
)


def exact_lines(file: BinaryIO, parsed: Parsed, tags: Set[Tag]) -> dict[Tag, int]:
    """As everywhere in libxml2, a start tag of several lines is on its last."""
    lines = {tag: line_of(tag) for tag in tags}
    far = {tag for tag in tags if (tag.sourceline or 0) >= _FIRST_INEXACT_LINE}
    if not far:
        return lines
    text = _text(file)
    # A fragment's root is not in the file.
    written = parsed.root.iterdescendants() if parsed.fragment else parsed.root.getroottree().iter()
    line, counted = 1, 0
    for tag, end in zip(written, _ends_of_start_tags(text), strict=False):
        if tag in far:
            line, counted = line + text.count(b"\n", counted, end), end
            lines[tag] = line
    return lines


def _text(file: BinaryIO) -> bytes:
    """The parser has already found it whole and within the limits."""
    file.seek(0)
    text = file.read()
    if text.startswith(b"\x1f\x8b"):
        text = gzip.decompress(text)
    if b"\0" in text[:4]:
        width = 32 if b"\0\0" in text[:4] else 16
        order = "le" if text.startswith((b"\xff\xfe", b"<")) else "be"
        text = text.decode(f"utf-{width}-{order}", "replace").encode()
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _ends_of_start_tags(text: bytes) -> Iterator[int]:
    return (match.end() for match in _MARKUP.finditer(text) if match.lastgroup)
