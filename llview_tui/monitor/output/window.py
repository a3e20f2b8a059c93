"""The lines around one place in a file. It moves through a file of any size in flat memory."""

import contextlib
import re

from llview_tui.model.output import Excerpt, LogLine, line_at, search_pattern
from llview_tui.monitor.output.file import MB, SEAM_BYTES, LogFile, Piece, RewrittenError
from llview_tui.monitor.output.terminal import REACH, Terminal

_PAGE_BYTES = 1 << 16
_LARGEST_READ = MB
#: On each side of the place that is looked at.
_KEPT_LINES = 1000
_MOST_NEW_LINES = 10_000
_BREAK = re.compile(rb"\n|(?=\r)")


class Window:
    """Each method gives the lines as they then are. A failure leaves them as they were."""

    def __init__(self, file: LogFile) -> None:
        self.file = file
        self._terminal = Terminal()
        self._start = self._size = self._rewrites = 0
        #: How many of the first lines go on from the text before them.
        self._overlap = 0
        self._seam = b""
        self._count = _PAGE_BYTES

    @property
    def excerpt(self) -> Excerpt:
        lines, end = tuple(self._terminal.written()), self._terminal.offset
        return Excerpt(lines, self._start, end, self._size, self._rewrites)

    async def tail(self) -> Excerpt:
        return self._open(await self.file.read(-_PAGE_BYTES, _PAGE_BYTES))

    async def around(self, offset: int) -> Excerpt:
        start = max(0, offset - _PAGE_BYTES // 2)
        return self._open(await self.file.read(start, _PAGE_BYTES), offset)

    async def look(self) -> Excerpt:
        """Only at the size."""
        with contextlib.suppress(RewrittenError):
            self._size = (await self.file.read_on(self._terminal.offset, self._seam, 0)).size
            return self.excerpt
        return await self._start_again()

    async def follow(self) -> Excerpt:
        """What a fast writer leaves between two looks is skipped. Paging back reads it."""
        self._count = max(self._count, 4 * _PAGE_BYTES)
        excerpt = await self.later(self._size)
        return await self.tail() if excerpt.size - excerpt.end > self._count else excerpt

    async def later(self, keep: int) -> Excerpt:
        """`keep` is the offset that is looked at."""
        terminal = self._terminal
        try:
            piece = await self.file.read_on(terminal.offset, self._seam, self._count)
        except RewrittenError:
            return await self._start_again()
        data, before = piece.data, len(terminal.lines)
        while data.count(b"\n") > _MOST_NEW_LINES:
            data = data[: len(data) // 2]
        terminal.feed(data)
        self._seam, self._size = (self._seam + data)[-SEAM_BYTES:], piece.size
        self._note(len(terminal.lines) - before, len(data))
        if self._overwrites(data, len(terminal.lines) - before):
            edge = await self.file.line_start(terminal.offset - 1, backwards=False)
            self._skip_to((edge or piece.size) - _PAGE_BYTES)
        return self._trim(keep)

    async def earlier(self, keep: int) -> Excerpt:
        start = max(0, self._start - self._count)
        piece = await self.file.read(start, self._start - start)
        if piece.end != self._start:
            return await self._start_again()
        data = piece.data
        while data.count(b"\n") > _MOST_NEW_LINES:
            data = data[len(data) // 2 :]
        terminal, start, overlap = _parse(Piece(piece.end - len(data), data, piece.size))
        if self._overwrites(data, len(terminal.lines) - 1):
            start, overlap = await self.file.line_start(start + 1, backwards=True) or 0, 0
            terminal.lines[0] = terminal.lines[0]._replace(offset=start)
        before = len(self._terminal.lines)
        still_above = self._join(terminal)
        self._start, self._overlap = start, overlap and overlap + still_above
        self._note(len(self._terminal.lines) - before, len(data))
        return self._trim(keep)

    async def search(self, text: str, offset: int, backwards: bool) -> int | None:
        """The offset of the nearest line with the text, from this one on or before it."""
        pattern, lines = search_pattern(text), self._terminal.written()
        held = self._start <= offset <= self._terminal.offset
        near = [one for one in lines if held and (one.offset < offset) == backwards]
        for line in reversed(near) if backwards else near:
            if pattern.search(line.text):
                return line.offset
        if held:
            # A line may be cut at the edge of what is held.
            margin = 4 * len(text)
            beyond = self._start + margin if backwards else self._terminal.offset - margin
            offset = min(offset, beyond) if backwards else max(offset, beyond)
        found = await self.file.find(text, offset, backwards) if offset or not backwards else None
        if found is None:
            return None
        lines = list((await self.around(found)).lines)
        return lines[line_at(lines, found)].offset if lines else None

    def _open(self, piece: Piece, needed: int | None = None) -> Excerpt:
        self._terminal, self._start, self._overlap = _parse(piece, needed)
        self._seam, self._size, self._count = piece.data[-SEAM_BYTES:], piece.size, _PAGE_BYTES
        return self._trim(piece.end if needed is None else needed)

    async def _start_again(self) -> Excerpt:
        await self.tail()
        self._rewrites += 1
        return self.excerpt

    def _note(self, lines: int, length: int) -> None:
        """Progress bars take many bytes for few lines."""
        sparse = lines < _KEPT_LINES // 4 and length >= self._count
        self._count = min(4 * self._count, _LARGEST_READ) if sparse else _PAGE_BYTES

    def _overwrites(self, data: bytes, lines: int) -> bool:
        """Whether it is part of a bar, the rest of which need not be fetched."""
        return len(data) >= _LARGEST_READ // 4 and not lines and b"\n" not in data

    def _skip_to(self, offset: int) -> None:
        if offset > self._terminal.offset:
            self._terminal.offset, self._seam = offset, b""

    def _join(self, earlier: Terminal) -> int:
        """Our first lines may be later states of its last ones. Returns how many are above all."""
        lines = self._terminal.lines
        if not self._overlap:
            lines[:0] = earlier.written()
            return 0
        shift = len(earlier.lines) - earlier.above - self._overlap
        for at, line in enumerate(earlier.lines[max(0, shift) :], max(0, -shift)):
            if at < len(lines):
                lines[at] = lines[at]._replace(offset=line.offset) if lines[at].text else line
        for at in range(min(-shift, len(lines))):
            lines[at] = lines[at]._replace(offset=earlier.lines[0].offset)
        lines[:0] = earlier.lines[: max(0, shift)]
        return max(0, -shift)

    def _trim(self, keep: int) -> Excerpt:
        lines = self._terminal.lines
        at = line_at(lines, keep)
        if len(lines) > at + _KEPT_LINES + REACH:
            end = lines[at + _KEPT_LINES].offset
            self._terminal, self._seam = Terminal(end), b""
            lines = self._terminal.lines = [*lines[: at + _KEPT_LINES], LogLine(end)]
        if at > _KEPT_LINES:
            del lines[: at - _KEPT_LINES]
            self._start, self._overlap = lines[0].offset, 0
        return self.excerpt


def _parse(piece: Piece, needed: int | None = None) -> tuple[Terminal, int, int]:
    """From its first line or bar on, but no later than the offset that is needed.

    Also gives that start, and how many of the first lines go on from the text before it.
    """
    limit = len(piece.data) // 2 if needed is None else needed - piece.start
    found = _BREAK.search(piece.data, 0, limit) if piece.start else None
    skip = found.end() if found else 0
    while (
        piece.start and not found and skip < 3 and b"\x80" <= piece.data[skip : skip + 1] < b"\xc0"
    ):
        skip += 1
    terminal = Terminal(piece.start + skip)
    terminal.feed(piece.data[skip:])
    return terminal, piece.start + skip, terminal.borrowed + 1 if found else 0
