"""From a file's bytes to XML elements, within limits and without ever leaving the file."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import BinaryIO, TypeAlias

from lxml import etree

from llview_tui.base.errors import LAST_COUNTED_LINE, DocumentError
from llview_tui.base.pacing import make_way
from llview_tui.base.text import one_line
from llview_tui.base.xml_encoding import decoder_for
from llview_tui.lml.document import NAMESPACE
from llview_tui.lml.limits import MAX_DEPTH, check_size

OLD_NAMESPACES = ("http://www.llview.de", "http://eclipse.org/ptp/schemas")

Tag: TypeAlias = etree._Element
#: By the names of a parent and its child: what takes that parent and a run of such children.
Takers: TypeAlias = Mapping[tuple[str, str], Callable[[Tag, list[Tag]], None]]

_CHUNK = 1 << 16
_LONGEST_PROLOG = 1 << 18
#: XPath's time grows with the square of the elements that it is handed.
_LONGEST_RUN = 128
_ROOTS = ("lgui", "layout")
_FRAGMENTS = frozenset(
    [
        "objects",
        "information",
        "relations",
        "table",
        "nodedisplay",
        "usagebar",
        "chart",
        "chartgroup",
        "text",
        "infobox",
        "tablelayout",
        "nodedisplaylayout",
    ]
)
_PROLOG_ITEM = re.compile(r"\s+|<!--.*?-->|<\?.*?\?>|<!DOCTYPE[^\[>]*>", re.DOTALL)
_FIRST_TAG = re.compile(r"<(?:([\w.-]+):)?([\w.-]+)([^<>]*)")
_PLACE = re.compile(r", line \d+, column \d+.*", re.DOTALL)


@dataclass(frozen=True)
class Parsed:
    #: The `lgui` or `layout` element.
    root: Tag
    #: The file had components but no root, so one was made for them.
    fragment: bool = False
    #: The root's tag uses these prefixes without declaring them.
    undeclared: tuple[str, ...] = ()
    #: The root was found inside another kind of document, as in PTP's target configurations.
    embedded: bool = False


def name_of(tag: Tag) -> str:
    """Without a namespace: a default `xmlns` puts every element into one."""
    return str(tag.tag).rpartition("}")[2]


def children(parent: Tag, name: str) -> Iterator[Tag]:
    return parent.iterchildren("{*}" + name)


def child(parent: Tag, name: str) -> Tag | None:
    return next(children(parent, name), None)


def line_of(tag: Tag) -> int:
    """From line 65,535 on, libxml2 gives the line on which the next text ends, if there is one."""
    line = tag.sourceline or 0
    if line <= LAST_COUNTED_LINE:
        return line
    if tag.text is None and len(tag):
        return line_of(tag[0])
    return line - (tag.text or tag.tail or "").count("\n")


def parse(file: BinaryIO, takers: Takers | None = None) -> Parsed:
    """Reads a seekable file, plain or gzip.

    `takers` get their elements soon after these end. What they take is left out of the tree,
    which would otherwise be ten times the size of the file.
    """
    takers = takers or {}
    try:
        stream = _unpacked(file)
        _check_limits(stream)
        return _parse_text(_decoded(stream), takers)
    except EOFError:
        raise DocumentError("the gzip data ends early, so the file was cut short") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise DocumentError(f"the gzip data is damaged: {error}") from None


def _unpacked(file: BinaryIO) -> BinaryIO:
    check_size(file.seek(0, io.SEEK_END))
    file.seek(0)
    packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    return gzip.GzipFile(fileobj=file, mode="rb") if packed else file  # type: ignore[return-value]


def _check_limits(stream: BinaryIO) -> None:
    """A pass of its own, because it is twenty times as fast as finding out by parsing."""
    size = tags = 0
    while chunk := stream.read(1 << 20):
        size, tags = size + len(chunk), tags + chunk.count(b"<")
        check_size(size, tags)
        make_way()
    stream.seek(0)


def _decoded(stream: BinaryIO) -> Iterator[str]:
    head = stream.read(400)
    stream.seek(0)
    try:
        decoder = decoder_for(head)
    except ValueError as error:
        raise DocumentError(str(error), line=1) from None
    size = _LONGEST_PROLOG
    while chunk := stream.read(size):
        yield decoder.decode(chunk)
        size = _CHUNK
    yield decoder.decode(b"", final=True)


@dataclass(frozen=True)
class _Opening:
    text: str
    fragment: bool
    undeclared: tuple[str, ...]


def _mend_opening(text: str) -> _Opening:
    """Drops the prolog, with any DTD, and supplies a missing root. Lines keep their place."""
    start = 0
    while item := _PROLOG_ITEM.match(text, start):
        start = item.end()
    line, first = text.count("\n", 0, start) + 1, _FIRST_TAG.match(text, start)
    if text.startswith("<!DOCTYPE", start):
        raise DocumentError("it declares entities in a DTD, and we never expand those", line)
    if first is None:
        found = one_line(text[start : start + 60], 40)
        raise DocumentError(f"it is not XML: it has {found!r}" if found else "it is empty", line)
    prefix, name, attributes = first.groups()
    used = [prefix, "xsi" if "xsi:" in attributes else None]
    undeclared = tuple(one for one in used if one and f"xmlns:{one}" not in attributes)
    declarations = "".join(f' xmlns:{one}="{NAMESPACE}"' for one in dict.fromkeys(undeclared))
    fragment = name in _FRAGMENTS
    opening = "\n" * (line - 1) + "<lgui>" * fragment + text[start : first.end(2)] + declarations
    return _Opening(opening + text[first.end(2) :], fragment, undeclared)


def _parse_text(chunks: Iterator[str], takers: Takers) -> Parsed:
    opening = _mend_opening(next(chunks))
    parser = etree.XMLPullParser(
        ("end",) if takers else (),
        tag=["{*}" + name for _, name in takers] or None,
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    lines = 1

    def feed(text: str) -> None:
        nonlocal lines
        lines += text.count("\n")
        parser.feed(text.encode(errors="replace"))
        _raise_first_error(parser)
        _hand_over([tag for _, tag in parser.read_events()], takers)
        make_way()

    try:
        feed(opening.text)
        for chunk in chunks:
            feed(chunk)
    except etree.XMLSyntaxError as error:
        raise _malformed(error.msg, error.lineno) from None
    try:
        feed("</lgui>" * opening.fragment)
        top = parser.close()
    except (etree.XMLSyntaxError, DocumentError) as error:
        raise _cut_short(error, lines) from None
    root = _find_root(top)
    return Parsed(root, opening.fragment, opening.undeclared, root is not top)


def _raise_first_error(parser: etree.XMLPullParser) -> None:
    """After an undefined entity, lxml would silently start a new document with the next chunk."""
    for entry in parser.feed_error_log.filter_from_errors():
        raise _malformed(entry.message, entry.line)


def _malformed(message: str, line: int | None) -> DocumentError:
    if "Excessive depth" in message:
        return DocumentError(f"it is nested deeper than the limit of {MAX_DEPTH} elements", line)
    if "XML_PARSE_HUGE" in message:
        return DocumentError("a value is longer than the limit of 10 MB", line)
    if "xmlParseEntityRef: no name" in message or "EntityRef: expecting" in message:
        message = "an & must be written as &amp;"
    return DocumentError(f"malformed XML: {one_line(_PLACE.sub('', message), 160)}", line)


def _cut_short(error: Exception, lines: int) -> DocumentError:
    """libxml2 waits for the end of a value or entity that never comes, and complains only now."""
    if isinstance(error, etree.XMLSyntaxError) and (error.lineno or lines) < lines - 1:
        return _malformed(error.msg, error.lineno)
    return DocumentError("it ends before its elements are closed, so it was cut short", lines)


def _runs(tags: list[Tag]) -> Iterator[list[Tag]]:
    """Of neighbours with one name."""
    run: list[Tag] = []
    for tag in tags:
        follows = run and tag.getprevious() is run[-1] and tag.tag == run[0].tag
        if run and (not follows or len(run) == _LONGEST_RUN):
            yield run
            run = []
        run.append(tag)
    if run:
        yield run


def _hand_over(tags: list[Tag], takers: Takers) -> None:
    taken = []
    for run in _runs(tags):
        parent = run[0].getparent()
        if parent is not None and (take := takers.get((name_of(parent), name_of(run[0])))):
            take(parent, run)
            taken += run
    # The parser may still be adding to the text that follows the last one.
    for tag in taken[:-1]:
        tag.clear()
        if (parent := tag.getparent()) is not None:
            parent.remove(tag)
    if taken:
        del taken[-1][:]


def _find_root(top: Tag) -> Tag:
    if name_of(top) in _ROOTS:
        return top
    # A target configuration of PTP has many a `layout` for its dialogs, and ours in `monitor-data`.
    places = top.iter("{*}monitor-data")
    root = next((tag for place in places for tag in children(place, "layout")), None)
    if root is None:
        raise DocumentError(f"it is not LML: its root is <{name_of(top)}>", top.sourceline)
    return root
