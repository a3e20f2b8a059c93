"""Output for the user's own terminal: the only escape codes in it are ones that we wrote."""

from rich.cells import cell_len

from llview_tui.model.output import PLAIN, LogLine
from llview_tui.monitor.output.pens import code_for
from llview_tui.monitor.output.terminal import REACH, Terminal


class Printer:
    def __init__(self, colour: bool) -> None:
        self._colour = colour
        self._terminal = Terminal()
        #: The terminal's lines as they were printed. The real cursor is at the end of the last.
        self._shown = [LogLine(0)]

    def feed(self, data: bytes, columns: int, rows: int) -> str:
        """What to print. Lines that have changed are printed again, if still on the screen."""
        self._terminal.feed(data)
        lines, shown = self._terminal.lines, self._shown
        first = len(shown) - 1
        up = _rows(shown[first], columns) - 1
        reachable = up
        for at in reversed(range(first)):
            reachable += _rows(shown[at], columns)
            if reachable < rows and lines[at] != shown[at]:
                first, up = at, reachable
        old, new = self._styled(shown[first]), "\n".join(map(self._styled, lines[first:]))
        if first == len(shown) - 1 and new.startswith(old):
            text = new[len(old) :]
        else:
            text = "\r" + f"\x1b[{up}A" * (up > 0) + "\x1b[J" + new
        del lines[:-REACH]
        self._shown = lines.copy()
        return text

    def finish(self) -> str:
        return "\n" if self._shown[-1].text else ""

    def _styled(self, line: LogLine) -> str:
        if not (line.pens and self._colour):
            return line.text
        return "".join(
            text if pen == PLAIN else f"{code_for(pen)}{text}\x1b[m" for text, pen in line.runs()
        )


def _rows(line: LogLine, columns: int) -> int:
    return max(1, -(-cell_len(line.text) // columns))
