"""Turns bytes into the lines that a terminal without edges would show.

It knows what progress bars and coloured logs use. Every other control is dropped.
"""

import re
from itertools import groupby

from rich.cells import cell_len, get_character_cell_size

from llview_tui.base.pacing import paced
from llview_tui.model.output import PLAIN, LogLine, Pen
from llview_tui.monitor.output.pens import changed, number

#: How far up the cursor can go. Lines above that are final.
REACH = 64
#: In cells. A longer line goes on in the next.
WIDEST = 4096
_PIECE_BYTES = 2048
_LONGEST_CELL = 8

_HIDDEN = "\x00-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
_TOKEN = re.compile(
    f"([^{_HIDDEN}]+)"
    r"|\x1b\[([0-?]*[ -/]*)([@-~]?)"
    r"|\x1b[\]PX^_k][^\x07\x1b\x9c]*"
    r"|\x1b[ -/]*[0-~]?"
    r"|(.)",
    re.DOTALL,
)
#: What the next bytes may complete: a title or the like, another escape code, or a character.
_UNFINISHED = re.compile(
    rb"(?:(\x1b[\]PX^_k])[^\x07\x1b]*|\x1b\[[0-?]{0,200}[ -/]{0,9}|\x1b[ -/]{0,9})\Z"
)
_HALF_CHARACTER = re.compile(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")
_MOVES_UP = re.compile(rb"\x1b\[[0-9]*[AF]")


class _Row:
    """A line while it is written. The second cell of a wide character is empty."""

    def __init__(self, line: LogLine) -> None:
        self.offset = line.offset
        self.cells: list[str] = []
        self.pens: list[Pen] = []
        for text, pen in line.runs() if line.text else ():
            self.write(len(self.cells), text, pen)

    def write(self, column: int, text: str, pen: Pen) -> int:
        """Returns the column after it."""
        cells = list(text) if text.isascii() else self._cells(text, column)
        if (gap := column - len(self.cells)) > 0:
            self.cells += " " * gap
            self.pens += [PLAIN] * gap
        end = column + len(cells)
        if cells:
            self._split_wide(column)
            self._split_wide(end)
        self.cells[column:end] = cells
        self.pens[column:end] = [pen] * len(cells)
        return end

    def _cells(self, text: str, column: int) -> list[str]:
        cells: list[str] = []
        for character in text:
            if width := get_character_cell_size(character):
                cells += [character, ""][:width]
                continue
            before, at = (cells, len(cells) - 1) if cells else (self.cells, column - 1)
            if 0 <= at < len(before):
                at -= not before[at]
                before[at] = (before[at] + character)[:_LONGEST_CELL]
        return cells

    def _split_wide(self, column: int) -> None:
        if column < len(self.cells) and not self.cells[column]:
            self.cells[column - 1 : column + 1] = "  "

    def cut(self, column: int) -> None:
        self._split_wide(column)
        del self.cells[column:], self.pens[column:]

    def line(self) -> LogLine:
        text = "".join(self.cells)
        if self.pens.count(PLAIN) == len(self.pens):
            return LogLine(self.offset, text)
        pens, column, end = [], 0, 0
        for pen, run in groupby(self.pens):
            start, column = column, column + len(list(run))
            end += len("".join(self.cells[start:column]))
            pens.append((end, pen))
        return LogLine(self.offset, text, tuple(pens))


class Terminal:
    def __init__(self, offset: int = 0) -> None:
        #: Of the next byte.
        self.offset = offset
        #: The owner may change all but the last REACH of them. The last is often still empty.
        self.lines = [LogLine(offset)]
        #: How many lines the cursor is above the last.
        self.above = 0
        #: How many lines were put before the first, when the cursor went up into earlier text.
        self.borrowed = 0
        self._borrows = offset > 0
        self._column = 0
        self._pen = PLAIN
        self._row: _Row | None = None
        self._unfinished = b""

    def written(self) -> list[LogLine]:
        return self.lines if self.lines[-1].text else self.lines[:-1]

    def feed(self, data: bytes) -> None:
        *whole, last = data.split(b"\n")
        for raw in paced(whole, 200):
            if not self._take_plain(raw):
                self._take(raw)
                self.offset += 1
                self._unfinished, self._column = self._half_character_lost(), 0
                self._down()
        self._take(last)
        self._leave_row()

    def _half_character_lost(self) -> bytes:
        if self._unfinished[:1] > b"\x7f":
            self._write("\ufffd")
        return b""

    def _take_plain(self, raw: bytes) -> bool:
        """Most lines need no cells."""
        busy = self.above or self._column or self._row or self._unfinished or self.lines[-1].text
        if busy or len(raw) > _PIECE_BYTES or self._pen != PLAIN:
            return False
        text = raw.decode(errors="replace")
        if not text.isprintable() or not (text.isascii() or cell_len(text) == len(text)):
            return False
        self.offset += len(raw) + 1
        self.lines[-1:] = LogLine(self.lines[-1].offset, text), LogLine(self.offset)
        return True

    def _take(self, raw: bytes) -> None:
        end = self.offset + len(raw)
        for start in paced(self._piece_starts(raw), 10):
            piece = raw[start : start + _PIECE_BYTES]
            if self._column >= WIDEST:
                self.offset, self._column = end - len(raw) + start, 0
                self._down()
            self._interpret(self._complete(piece.replace(b"\0", b"")).decode(errors="replace"))
        self.offset = end

    def _piece_starts(self, raw: bytes) -> range:
        """Of a progress bar's many thousand states, only the last few can still show."""
        start = max(0, raw.rfind(b"\r", 0, max(0, len(raw) - 4 * _PIECE_BYTES)))
        if start and (raw.count(b"\r", 0, start) * WIDEST < start or _MOVES_UP.search(raw)):
            start = 0
        self._unfinished = b"" if start else self._unfinished
        return range(start, len(raw), _PIECE_BYTES)

    def _complete(self, piece: bytes) -> bytes:
        piece, self._unfinished = self._unfinished + piece, b""
        found = _UNFINISHED.match(piece, max(0, piece.rfind(b"\x1b")))
        if found := found or _HALF_CHARACTER.search(piece, max(0, len(piece) - 3)):
            self._unfinished = found[found.lastindex or 0]
            return piece[: found.start()]
        return piece

    def _interpret(self, text: str) -> None:
        for words, parameters, command, control in _TOKEN.findall(text):
            if words:
                self._write(words)
            elif command and parameters.strip("0123456789;:") == "":
                self._command(command, parameters)
            elif control == "\r":
                self._column = 0
            elif control == "\b":
                self._column = max(0, self._column - 1)
            elif control == "\t":
                self._column += 8 - self._column % 8

    def _command(self, command: str, parameters: str) -> None:
        count = number(parameters)
        steps = min(count or 1, WIDEST // 8)
        if command == "m":
            self._pen = changed(self._pen, parameters)
        elif command == "K" and count == 1:
            self._open_row().write(0, " " * (self._column + 1), PLAIN)
        elif command == "K":
            self._open_row().cut(0 if count else self._column)
        elif command == "J" and not count:
            self._open_row().cut(self._column)
            for at in range(-self.above, 0):
                self.lines[at] = LogLine(self.lines[at].offset)
        elif command in "AF":
            self._up(steps)
        elif command in "BE":
            for _ in range(min(steps, self.above or 1)):
                self._down()
        moved = {"C": self._column + steps, "D": self._column - steps, "G": steps - 1}
        if command in "CDGEF":
            self._column = max(0, min(moved.get(command, 0), WIDEST))

    def _write(self, text: str) -> None:
        self._column = self._open_row().write(self._column, text, self._pen)

    def _open_row(self) -> _Row:
        self._row = self._row or _Row(self.lines[-1 - self.above])
        return self._row

    def _leave_row(self) -> None:
        if self._row:
            self.lines[-1 - self.above], self._row = self._row.line(), None

    def _down(self) -> None:
        self._leave_row()
        if self.above:
            self.above -= 1
        else:
            self.lines.append(LogLine(self.offset))

    def _up(self, steps: int) -> None:
        self._leave_row()
        self.above = min(self.above + steps, REACH - 1)
        missing = self.above + 1 - len(self.lines)
        if missing > 0 and self._borrows:
            self.borrowed += missing
            self.lines[:0] = [LogLine(self.lines[0].offset)] * missing
        self.above = min(self.above, len(self.lines) - 1)
