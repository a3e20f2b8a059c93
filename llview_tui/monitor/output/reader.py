"""Reads a file's bytes in order, a bounded step at a time."""

import sys
import time
from collections import deque

from llview_tui.model.output import search_pattern
from llview_tui.monitor.output.file import MB, SEAM_BYTES, LogFile, MissingFileError, RewrittenError

_SMALLEST_READ, _LARGEST_READ = 1 << 16, 4 * MB
_SEARCHED_AT_ONCE = 16 * MB


class Reader:
    """A step that fails changes nothing, so it can be repeated."""

    def __init__(self, file: LogFile, last_lines: int | None, matching: str) -> None:
        self.file = file
        self.offset = 0
        self.behind = True
        self._last_lines, self._matching = last_lines, matching
        #: Of the lines that match, the last so far. They are held until the file's end is reached.
        self._matches: deque[bytes] | None = None
        if matching and last_lines:
            self._last_lines, self._matches = None, deque(maxlen=min(last_lines, sys.maxsize))
        self._end: int | None = None
        self._seam = self._open_line = b""
        self._count = _SMALLEST_READ

    async def step(self, follow: bool) -> bytes:
        self.behind = False
        try:
            data = await self._next()
        except MissingFileError:
            # All that it will hold is new.
            self._last_lines = self._matches = None
            raise
        self.behind = self.offset < (self._end or 0)
        if follow and not self.behind:
            self._end = None
        return data if self._matches is None else self._last_matches(self._matches, data, follow)

    def rest(self) -> bytes:
        return self._select(b"\n") if self._open_line else b""

    def _last_matches(self, matches: deque[bytes], data: bytes, follow: bool) -> bytes:
        if not (self.behind or follow):
            data += self.rest()
        matches.extend(data.split(b"\n")[:-1])
        if self.behind:
            return b""
        self._matches = None
        return b"".join(line + b"\n" for line in matches)

    async def _next(self) -> bytes:
        """It reads up to the size that it first sees, however fast the file grows."""
        if self._last_lines is not None:
            return await self._find_last_lines(self._last_lines)
        left = self._count if self._end is None else self._end - self.offset
        if self._matching and left > MB and (found := await self._search(left)) is not None:
            return found
        began = time.monotonic()
        piece = await self.file.read_on(self.offset, self._seam, min(left, self._count))
        if not piece.data and piece.size < (self._end or 0):
            raise RewrittenError(f"{self.file.path} was truncated or replaced")
        if len(piece.data) == self._count:
            # A slow link must bring each piece within the time-out.
            quick = time.monotonic() - began < 1
            self._count = min(2 * self._count, _LARGEST_READ) if quick else self._count
        self.offset, self._seam = piece.end, (self._seam + piece.data[-SEAM_BYTES:])[-SEAM_BYTES:]
        self._end = self._end or piece.size
        return self._select(piece.data)

    async def _find_last_lines(self, lines: int) -> bytes:
        tail = piece = await self.file.read(-_SMALLEST_READ, _SMALLEST_READ)
        at, count = len(piece.data) - piece.data.endswith(b"\n"), _SMALLEST_READ
        start = tail.end
        while lines:
            if (at := piece.data.rfind(b"\n", 0, at)) >= 0:
                lines, start = lines - 1, piece.start + at + 1
            elif piece.start:
                count = min(piece.start, 2 * count, MB)
                piece = await self.file.read(piece.start - count, count)
                at = len(piece.data)
            else:
                lines = start = 0
        self._last_lines, self._end = None, tail.end
        if start < tail.start:
            self.offset = start
            return b""
        self.offset, self._seam = tail.end, tail.data[-SEAM_BYTES:]
        return self._select(tail.data[start - tail.start :])

    async def _search(self, left: int) -> bytes | None:
        """Whole lines, where the file is. None if no line ends near the end of the part."""
        start = self.offset - len(self._open_line)
        end = self.offset + min(left, _SEARCHED_AT_ONCE)
        edge = await self.file.read(end - _SMALLEST_READ, _SMALLEST_READ)
        if (at := edge.data.rfind(b"\n")) < 0:
            return None
        found = await self.file.matching(self._matching, start, edge.start + at + 1 - start)
        self.offset, self._seam, self._open_line = edge.start + at + 1, b"", b""
        return found

    def _select(self, data: bytes) -> bytes:
        if not self._matching:
            return data
        *lines, self._open_line = (self._open_line + data).split(b"\n")
        pattern = search_pattern(self._matching)
        if len(self._open_line) > _LARGEST_READ:
            # Memory stays flat, so such a line is searched and printed in parts.
            lines.append(self._open_line)
            matched = pattern.search(self._open_line.decode(errors="surrogateescape"))
            self._open_line = b"" if matched else self._open_line[-4 * len(self._matching) :]
        return b"".join(
            line + b"\n" for line in lines if pattern.search(line.decode(errors="surrogateescape"))
        )
