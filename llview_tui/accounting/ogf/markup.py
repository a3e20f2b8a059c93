"""From a log's bytes to the usage records in it, one at a time and without leaving the file.

It is expat and not lxml that reads them: it counts lines beyond 65,535, builds no tree of what
lies around the records, and says at which byte it gave up, so that another can go on from there.
"""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple
from xml.parsers import expat

from llview_tui.accounting.ogf.elements import Element
from llview_tui.accounting.parsers.base import LONGEST_LINE, Log
from llview_tui.base.errors import InputError
from llview_tui.base.xml_encoding import decoder_for

_RECORDS = frozenset({"UsageRecord", "JobUsageRecord"})
_RECORD_START = rb"<(?:[\w.-]{1,99}:)?(?:Job)?UsageRecord[\s/>]"
_LONGEST_START = 400
#: Twice what the longest line of any other log can become.
_MOST_BYTES = 2 * LONGEST_LINE
_DEEPEST, _MOST_ELEMENTS = 100, 200_000
_NEXT_DOCUMENT = re.compile(rb"(\xef\xbb\xbf)?<[?!A-Za-z_]")


class Found(NamedTuple):
    line: int
    #: None where the XML is malformed.
    record: Element | None
    problem: str = ""


class _Damage(Exception):
    def __init__(self, why: str, position: int) -> None:
        self.why, self.position = why, position


def records_in(log: Log, recover: bool) -> Iterator[Found]:
    """With `recover`, malformed XML costs only the record that it is in."""
    scanner = _Scanner(log.name, recover)
    for data in chain(_utf8(log), [None]):
        try:
            scanner.feed(data)
        except InputError:
            yield from scanner.take()
            raise
        yield from scanner.take()


def _utf8(log: Log) -> Iterator[bytes]:
    blocks = log.blocks()
    first = next(blocks)
    try:
        decoder = decoder_for(first)
    except ValueError as error:
        raise InputError(f"{log.name}, line 1: {error}") from None
    for block in chain([first], blocks):
        yield decoder.decode(block).encode(errors="replace")
    yield decoder.decode(b"", final=True).encode(errors="replace")


class _Scanner:
    def __init__(self, name: str, recover: bool) -> None:
        self._name, self._recover = name, recover
        self._found: list[Found] = []
        #: The input from the last place to which we may have to return, and that place's line.
        self._held, self._line = bytearray(), 1
        #: The elements around the records.
        self._outer: list[str] = []
        #: The record and the elements in it that are not closed yet: name, texts and so on.
        self._open: list[tuple[str, list[str], dict[str, str], list[Element]]] = []
        self._record_line = self._elements = 0
        #: Without a parser, we are looking for this, to go on from there.
        self._sought = _NEXT_DOCUMENT
        self._parser: Any = None
        self._start_parser()

    def take(self) -> list[Found]:
        found, self._found = self._found, []
        return found

    def _start_parser(self) -> None:
        """It starts at what is held. It takes prefixes as parts of names, declared or not."""
        parser = self._parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        opening = "".join(f"<{name}>" for name in self._outer).encode()
        parser.Parse(opening)
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.StartDoctypeDeclHandler, parser.SkippedEntityHandler = self._doctype, self._entity
        #: Where the held input starts, as the parser counts; and how far it needs none of it.
        self._began = self._offset = self._done = len(opening)
        self._lines_before, self._fed = self._line - 1, 0
        self._open.clear()

    def feed(self, data: bytes | None) -> None:
        """None is the end."""
        self._held += data or b""
        while self._parser or self._resume():
            try:
                self._parser.Parse(bytes(self._held[self._fed :]), False)
                self._drop(self._done - self._offset)
                self._fed = len(self._held)
                if data is None:
                    self._finish()
                break
            except expat.ExpatError as error:
                why = expat.ErrorString(error.code)
                # For an end tag, expat points at its name.
                before = len("</") * (why == expat.errors.XML_ERROR_TAG_MISMATCH)
                self._damaged(why, self._parser.ErrorByteIndex - self._offset - before)
            except _Damage as damage:
                self._damaged(damage.why, damage.position - self._offset)
        if data is None and self._outer:
            raise self._cut_short()
        if len(self._held) > _MOST_BYTES:
            raise self._error("an element is longer than 32 MiB", self._line)

    def _finish(self) -> None:
        try:
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            why = expat.ErrorString(error.code)
            if why == expat.errors.XML_ERROR_NO_ELEMENTS and not (self._outer or self._open):
                if not self._recover:
                    raise self._error("it is empty", 1) from None
            elif why.startswith(("no element", "unclosed", "partial")):
                raise self._cut_short() from None
            else:
                raise

    def _drop(self, count: int) -> None:
        self._line += self._held.count(b"\n", 0, count)
        self._offset += count
        del self._held[:count]

    def _damaged(self, why: str, position: int) -> None:
        self._drop(max(0, position))
        first = self._offset == self._began
        between = not (self._outer or self._open)
        # Files that were joined, or a blank line before the declaration.
        harmless = between and not first and why.startswith(("junk after", "XML or text decl"))
        harmless |= between and not first and self._held.startswith(codecs.BOM_UTF8)
        problem = f"malformed XML: {why}"
        if not self._recover:
            raise self._error(problem, self._line)
        if not (harmless and _NEXT_DOCUMENT.match(self._held)):
            if self._open and self._line != self._record_line:
                problem += f", on line {self._line}"
            self._found.append(
                Found(self._record_line if self._open else self._line, None, problem)
            )
            # It must not fail at the same place again.
            self._drop(int(first))
        ends = (b"</" + re.escape(name.encode()) + rb"\s*>" for name in self._outer[-1:])
        self._sought = _NEXT_DOCUMENT if between else re.compile(b"|".join([_RECORD_START, *ends]))
        self._parser = None

    def _resume(self) -> bool:
        found = self._sought.search(self._held)
        self._drop(found.start() if found else max(0, len(self._held) - _LONGEST_START))
        if found:
            self._start_parser()
        return bool(found)

    def _error(self, why: str, line: int) -> InputError:
        return InputError(f"{self._name}, line {line}: {why}")

    def _cut_short(self) -> InputError:
        why = "it ends before its elements are closed, so it was cut short"
        return self._error(why, self._line + self._held.rstrip().count(b"\n"))

    def _here(self) -> int:
        return int(self._lines_before + self._parser.CurrentLineNumber)

    def _doctype(self, name: str, system: object, public: object, has_declarations: bool) -> None:
        if has_declarations:
            why = "it declares entities in a DTD, and we never expand those"
            raise self._error(why, self._here())

    def _entity(self, name: str, is_parameter: bool) -> None:
        raise _Damage("undefined entity", self._parser.CurrentByteIndex)

    def _start(self, whole_name: str, attributes: dict[str, str]) -> None:
        name = whole_name.rpartition(":")[2]
        if len(self._open) + len(self._outer) >= _DEEPEST:
            raise self._error(f"it is nested deeper than {_DEEPEST} elements", self._here())
        if not self._open:
            self._done = self._parser.CurrentByteIndex
            if name not in _RECORDS:
                self._outer.append(whole_name)
                return
            self._record_line, self._elements = self._here(), 0
        elif name in _RECORDS:
            raise _Damage("the record is not closed", self._parser.CurrentByteIndex)
        self._elements += 1
        if self._elements > _MOST_ELEMENTS:
            raise _Damage("the record has too many elements", self._parser.CurrentByteIndex)
        if attributes:
            named = (pair for pair in attributes.items() if not pair[0].startswith("xmlns"))
            attributes = {key.rpartition(":")[2]: value for key, value in named}
        self._open.append((name, [], attributes, []))

    def _text(self, text: str) -> None:
        if self._open:
            self._open[-1][1].append(text)

    def _end(self, whole_name: str) -> None:
        if not self._open:
            self._outer.pop()
            return
        name, texts, attributes, children = self._open.pop()
        element = Element(name, "".join(texts), attributes, children)
        if self._open:
            self._open[-1][3].append(element)
        else:
            self._found.append(Found(self._record_line, element))
