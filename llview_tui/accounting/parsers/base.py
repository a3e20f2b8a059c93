"""What a parser is, and what it reads from."""

import codecs
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple
from zoneinfo import ZoneInfo

from llview_tui.accounting.options import Options
from llview_tui.accounting.records import Item
from llview_tui.base.errors import InputError
from llview_tui.base.text import LENIENT

_HEAD = 1 << 18
#: With larger ones, the fields of a block's lines no longer fit the processor's cache.
_BLOCK = 1 << 17
#: A job on 100,000 cores can list each of them on its line.
LONGEST_LINE = 16 << 20
_UTC = ZoneInfo("UTC")


class BadLine(NamedTuple):
    file: str
    line: int
    why: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.why}"


class Log:
    """One file, read once from start to end, however it was saved."""

    def __init__(self, name: str, read: Callable[[int], bytes]) -> None:
        """`read` gives up to that many bytes, and none at the end."""
        self.name = name
        #: For stamps that have no offset.
        self.zone = _UTC
        #: The source's `parser` table in accounting.toml.
        self.options = Options()
        #: The number of the last line that was handed out.
        self.line = 0
        #: That line lacked its line end, so it may be only half written.
        self.unfinished = False
        self.bad = 0
        self.on_bad_line: Callable[[BadLine], object] = lambda bad: None
        #: What was in order but is no finished job, by a noun for it.
        self.skipped: Counter[str] = Counter()
        self._read, self._start = read, b""
        #: What could be read before it is handed out first.
        self._failure: InputError | None = None
        try:
            while len(self._start) < _HEAD and (more := read(_BLOCK)):
                self._start += more
        except InputError as error:
            if not self._start:
                raise
            self._failure = error
        self._encoding = _encoding(self._start)
        text = self._start.decode(self._encoding, "replace")
        #: A lone CR ends a line only where nothing else does: a job's name may hold one.
        self._line_end = "\r\n" if "\n" in text else "\r"
        #: The start of the text, by which the format is told. Its last line may be cut.
        self.head = text.replace(self._line_end, "\n")

    @property
    def is_blank(self) -> bool:
        """It has nothing yet but comments, so its format cannot be told."""
        whole = len(self._start) < _HEAD
        return whole and all(line.strip()[:1] in ("", "#") for line in self.head.splitlines())

    def blocks(self) -> Iterator[bytes]:
        """For a format that names its own encoding. Its parser keeps `line` up to date."""
        yield self._start
        if self._failure:
            raise self._failure
        yield from iter(lambda: self._read(_BLOCK), b"")

    def lines(self) -> Iterator[str]:
        """Without their line ends."""
        for chunk in self.chunks():
            for self.line, text in enumerate(chunk, self.line - len(chunk) + 1):  # noqa: B020
                yield text

    def chunks(self) -> Iterator[list[str]]:
        """The lines, many at a time."""
        errors = LENIENT if self._encoding == "utf-8-sig" else "replace"
        rest, count = "", 0
        for text in codecs.iterdecode(self.blocks(), self._encoding, errors):
            text = rest + text
            if "\r" in text:
                text = text.replace(self._line_end, "\n")
            # Files that were joined keep the marks at their starts.
            *lines, rest = text.replace("\n\ufeff", "\n").removeprefix("\ufeff").split("\n")
            if lines:
                self.line = count = count + len(lines)
                yield lines
            if len(rest) > LONGEST_LINE:
                raise InputError(f"{self.name}, line {count + 1}: it is longer than 16 MiB")
        if rest:
            self.line, self.unfinished = count + 1, True
            yield [rest.removesuffix("\r")]

    def each(self, read: Callable[[str], Item | None]) -> Iterator[Item]:
        """For a format of one item a line. `read` raises ValueError for a bad line.

        It gets them trimmed, and none that is blank or a `#` comment.
        """
        for line in map(str.strip, self.lines()):
            try:
                item = read(line) if line and line[0] != "#" else None
            except (ValueError, OverflowError) as error:
                self.reject(error)
            else:
                if item is not None:
                    yield item

    def reject(self, why: object, line: int | None = None) -> None:
        """Counts and reports a bad line: the present one, unless another is named."""
        self.bad += 1
        self.on_bad_line(BadLine(self.name, line or self.line, str(why)))

    def skip(self, noun: str, count: int = 1) -> None:
        """Such as "job step" or "unfinished job"."""
        self.skipped[noun] += count


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "utf-16" if wide else "utf-8-sig"


class Parser(ABC):
    #: The source, and so the machine, that its records belong to unless the user names another.
    system: str

    @abstractmethod
    def recognises(self, head: str) -> bool:
        """Whether the text starts a log of this format, perhaps after a title or bad lines."""

    @abstractmethod
    def parse(self, log: Log) -> Iterator[Item]:
        """A bad line goes to `log.reject`, and the rest is read.

        Whoever loads checks each Record, and blames `log.line`. Columns come checked.
        """
