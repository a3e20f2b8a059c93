"""A file on the cluster, read and searched by byte offsets with the host's own tools.

Each call is one short command over a bounded part of the file. So nothing stays behind when the
connection is lost, and a search can be given up at any time.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

from llview_tui.backends.source import Cluster
from llview_tui.backends.transports.base import Command
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import decode, one_line
from llview_tui.model.output import ignores_case

MB = 1 << 20
#: grep holds a whole line, and a part may be all one line.
LARGEST_PART = 32 * MB
#: What was read last is read again, to see that the file is still the same one.
SEAM_BYTES = 1024
_MISSING, _NO_FILE, _UNREADABLE = 80, 81, 82
_ENVIRONMENT = {
    "LC_ALL": "C",
    **dict.fromkeys(("BLOCK_SIZE", "LS_BLOCK_SIZE", "BLOCKSIZE", "GREP_OPTIONS")),
}
# Opening a FIFO would block. Opening a file makes NFS fetch its present size.
_PART = f"""set -f; file=$1 start=$2 count=$3 pattern=$4
[ -e "$file" ] || {{ ls -Ld -- "$file" >/dev/null; exit {_MISSING}; }}
[ -f "$file" ] || exit {_NO_FILE}
true < "$file" || exit {_UNREADABLE}
set -- $(ls -Lnd -- "$file"); size=$5
[ -n "$size" ] || exit {_MISSING}
[ "$start" -ge 0 ] || start=$((size + start > 0 ? size + start : 0))
count=$((size - start < count ? size - start : count))
echo "$size $start $count"
[ "$count" -gt 0 ] || exit 0
tail -c "+$((start + 1))" < "$file" | head -c "$count" """


class MissingFileError(LlviewError):
    """It may yet appear."""


class RewrittenError(LlviewError):
    """What was read before is no longer in the file."""


class Piece(NamedTuple):
    start: int
    data: bytes
    #: Of the whole file.
    size: int

    @property
    def end(self) -> int:
        return self.start + len(self.data)


class Pace:
    """How long to wait for growth. Over SSH each look is a new session on a shared host."""

    def __init__(self, cluster: Cluster) -> None:
        self._shortest, self._longest = (1.0, 10.0) if cluster.source.ssh else (0.25, 2.0)
        self._grew = time.monotonic()

    def pause(self, grew: bool) -> float:
        self._grew = time.monotonic() if grew else self._grew
        return min(self._longest, max(self._shortest, self.quiet_seconds / 4))

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self._grew


class LogFile:
    def __init__(self, cluster: Cluster, path: str) -> None:
        self.path = path
        self._cluster = cluster

    async def read(self, start: int, count: int) -> Piece:
        """A negative start counts from the end."""
        piece, expected = await self._run(start, count)
        if len(piece.data) != expected:
            # It was cut meanwhile. If this happens twice, it is the reading that fails.
            piece, expected = await self._run(start, count, strict=True)
        return piece

    async def read_on(self, offset: int, seam: bytes, count: int) -> Piece:
        """What follows the seam, which is the last that was read before the offset."""
        piece = await self.read(offset - len(seam), len(seam) + count)
        # NFS can show bytes as zeros until another host has flushed them.
        if piece.size < offset or not (piece.data.startswith(seam) or b"\0" in seam):
            raise RewrittenError(f"{self.path} was truncated or replaced")
        return Piece(offset, piece.data[len(seam) :], piece.size)

    async def find(self, text: str, offset: int, backwards: bool) -> int | None:
        """Where the nearest match starts, from the offset on or before it."""
        overlap = 4 * len(text)
        pick = "| tail -n 1" if backwards else "-m 1 | head -n 1"
        return await self._nearest(offset, backwards, overlap, *_grep(text, f"-b -o {{}} {pick}"))

    async def line_start(self, offset: int, backwards: bool) -> int | None:
        """That of the nearest line which is not empty. The file's first is never found."""
        pick = "tail" if backwards else "head"
        script = f"| grep -a -b -o '^.' | grep -a -v '^0:' | {pick} -n 1"
        return await self._nearest(offset, backwards, 1, script, "")

    async def matching(self, text: str, start: int, count: int) -> bytes:
        """The lines of that part which hold the text."""
        return (await self._run(start, count, *_grep(text, "{}")))[0].data

    async def _nearest(
        self, offset: int, backwards: bool, overlap: int, script: str, pattern: str
    ) -> int | None:
        """The parts overlap, as a match may lie across the edge between two."""
        edge = offset
        for count in _growing():
            start = max(0, edge - count) if backwards else edge
            end = min(offset, edge + overlap) if backwards else start + count + overlap
            piece, _ = await self._run(start, end - start, script, pattern)
            if (found := piece.data.partition(b":")[0]).isdigit():
                return start + int(found)
            edge = start if backwards else start + count
            if edge == 0 or (end >= piece.size and not backwards):
                break
        return None

    async def _run(
        self, start: int, count: int, script: str = "", pattern: str = "", strict: bool = False
    ) -> tuple[Piece, int]:
        """What the script makes of that part, and the part's length."""
        if self.path == "/dev/null":
            raise LlviewError("The job throws this output away: it goes to /dev/null")
        argv = ["/bin/sh", "-c", _PART + script, "sh", self.path, str(start), str(count), pattern]
        timeout = self._cluster.config.polling.timeout_seconds
        result = await self._cluster.transport.run(Command(argv, _ENVIRONMENT, timeout=timeout))
        head, _, data = result.stdout.partition(b"\n")
        complaints = [one for one in decode(result.stderr).splitlines() if "Broken pipe" not in one]
        reason = one_line("".join(complaints[-1:]).rpartition(": ")[2])
        if result.exit_code == _MISSING and not reason.startswith("Permission"):
            raise MissingFileError(f"There is no file {self.path}")
        if result.exit_code == _NO_FILE:
            raise LlviewError(f"{self.path} is not a regular file, so it cannot be read")
        try:
            size, start, count = map(int, head.split())
            failed = (script and reason) or (strict and len(data) != max(0, count))
        except ValueError:
            failed = True
        if failed:
            raise LlviewError(f"Cannot read {self.path}: {reason or 'it ended early'}")
        return Piece(start, data, size), max(0, count)


def _growing() -> Iterator[int]:
    """A match is often near."""
    yield from (MB, 8 * MB)
    while True:
        yield LARGEST_PART


def _grep(text: str, options: str) -> tuple[str, str]:
    """A script and its pattern. In the C locale, grep knows the cases of ASCII letters only."""
    any_case = ignores_case(text)

    def spelled(letter: str) -> str:
        if any_case and not letter.isascii() and len(upper := letter.upper()) == 1:
            return letter if upper == letter else f"({letter}|{upper})"
        return "\\" + letter if letter in "\\.[()*+?{|^$" else letter

    chosen = f'-a -E {"-i " * any_case}-e "$pattern"'
    return "| grep " + options.format(chosen), "".join(map(spelled, text))
