"""A job's output as bytes, for the command line and for other programs."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import TypeVar

from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError, LoginError, SchedulerError, TransportError
from llview_tui.model.elements import Job
from llview_tui.model.outcome import is_over
from llview_tui.model.output import search_pattern
from llview_tui.model.status import JobStatus
from llview_tui.monitor.lookup import job_files
from llview_tui.monitor.output.file import (
    MB,
    SEAM_BYTES,
    LogFile,
    MissingFileError,
    Pace,
    RewrittenError,
)
from llview_tui.monitor.output.paths import has_run, not_run, path_of, row_of

T = TypeVar("T")

#: Between two questions about the job; the last repeats. With the calls that find the job and
#: its file, no minute has more than eight.
ASKING_SECONDS = (3.0, 7.0, 12.0, 18.0, 20.0, 10.0)
#: A job's last lines may reach this host a little after the news of its end.
_SETTLING_SECONDS = 1.0
_LONGEST_RETRY_SECONDS = 30.0
_SMALLEST_READ, _LARGEST_READ = 1 << 16, 4 * MB
_SEARCHED_AT_ONCE = 16 * MB


async def stream(
    cluster: Cluster,
    job: Job,
    *,
    stderr: bool = False,
    follow: bool = False,
    last_lines: int | None = None,
    matching: str = "",
    tell: Callable[[str], object] = len,
) -> AsyncIterator[bytes]:
    """All of the file, or its last lines. With `matching`, only the lines that hold that text.

    With `follow` it waits for the job to start, outlasts outages, and ends when the job has.
    `tell` is given a sentence about each such wait, and about a file that starts again.
    """
    if job.tasks > 1:
        raise LlviewError(f"{job.id} stands for {job.tasks:,} tasks", "Choose one of them.")
    watch = _Watch(cluster, job, follow, tell)
    await watch.until_started()
    reader = _Reader(await watch.file(stderr), last_lines, matching)
    pace, run, last_look = Pace(cluster), watch.job.key, watch.ended
    while True:
        before = reader.offset
        try:
            if data := await watch.patiently(partial(reader.step, follow)):
                yield data
        except MissingFileError:
            if last_look or not follow:
                raise
            watch.say(f"Waiting for {reader.file.path} to appear")
        except RewrittenError as error:
            if not follow:
                raise
            tell(f"{error}, so it is read from its start")
            reader = _Reader(reader.file, None, matching)
        if reader.behind:
            continue
        if last_look or not follow:
            break
        grew = reader.offset != before
        last_look = not grew and await watch.look()
        if watch.job.key != run and watch.job.started is not None:
            run, file = watch.job.key, await watch.file(stderr)
            reader = reader if file.path == reader.file.path else _Reader(file, None, matching)
        await asyncio.sleep(_SETTLING_SECONDS if last_look else pace.pause(grew))
    if rest := reader.rest():
        yield rest


class _Watch:
    """Keeps up with the job, asking the scheduler seldom."""

    def __init__(
        self, cluster: Cluster, job: Job, follow: bool, tell: Callable[[str], object]
    ) -> None:
        self.job, self.ended = job, is_over(job)
        self._cluster, self._follow, self._tell = cluster, follow, tell
        self._gaps = itertools.chain(ASKING_SECONDS, itertools.repeat(ASKING_SECONDS[-1]))
        self._due = time.monotonic() + next(self._gaps)
        self._said = ""

    def say(self, sentence: str) -> None:
        if sentence != self._said:
            self._said = sentence
            self._tell(sentence)

    async def until_started(self) -> None:
        while not has_run(self.job) or (self._follow and self.job.status is JobStatus.PENDING):
            if self.job.finished or not self._follow:
                raise LlviewError(not_run(self.job), "" if self.ended else "Follow it, to wait.")
            if self.ended:
                raise LlviewError(f"Job {self.job.id} has left the queue", "Ask again.")
            if not self._said:
                self.say(f"Waiting for job {self.job.id} to start")
            await asyncio.sleep(self._due - time.monotonic())
            await self.look()

    async def file(self, stderr: bool) -> LogFile:
        files = await self.patiently(partial(job_files, self._cluster, self.job))
        return LogFile(self._cluster, path_of(self.job, files, stderr))

    async def look(self) -> bool:
        """Whether the job has ended. A scheduler that is down does not stop the reading."""
        if not self.ended and time.monotonic() >= self._due:
            try:
                rows = (await self._cluster.backend.find([self.job.family])).items
                row = row_of(self.job, rows)
                self.job, self.ended = row or self.job, row is None or row.finished
            except LoginError:
                raise
            except (TransportError, SchedulerError) as error:
                self.say(f"{error.cause}; trying again")
            self._due = time.monotonic() + next(self._gaps)
        return self.ended

    async def patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        pause = 1.0
        while True:
            try:
                result = await attempt()
            except (TransportError, SchedulerError) as error:
                if isinstance(error, LoginError) or not self._follow:
                    raise
                self.say(f"{error.cause}; trying again")
                await asyncio.sleep(max(pause, 10 * isinstance(error, SchedulerError)))
                pause = min(2 * pause, _LONGEST_RETRY_SECONDS)
            else:
                self._said = "" if pause > 1 else self._said
                return result


class _Reader:
    """A step that fails changes nothing, so it can be repeated."""

    def __init__(self, file: LogFile, last_lines: int | None, matching: str) -> None:
        self.file = file
        self.offset = 0
        self.behind = True
        self._last_lines, self._matching = last_lines, matching
        self._end: int | None = None
        self._seam = self._open_line = b""
        self._count = _SMALLEST_READ

    async def step(self, follow: bool) -> bytes:
        self.behind = False
        try:
            data = await self._next()
        except MissingFileError:
            # All that it will hold is new.
            self._last_lines = None
            raise
        self.behind = self.offset < (self._end or 0)
        if follow and not self.behind:
            self._end = None
        return data

    def rest(self) -> bytes:
        return self._select(b"\n") if self._open_line else b""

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
