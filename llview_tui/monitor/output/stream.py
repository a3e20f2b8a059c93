"""A job's output as bytes, for the command line and for other programs."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import TypeVar

from llview_tui.backends.abilities.output import Outputs
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError, LoginError, SchedulerError, TransportError
from llview_tui.model.elements import Job
from llview_tui.model.outcome import is_over
from llview_tui.model.status import JobStatus
from llview_tui.monitor.lookup import job_files
from llview_tui.monitor.output.file import (
    LogFile,
    MissingFileError,
    Pace,
    RewrittenError,
)
from llview_tui.monitor.output.paths import has_run, not_run, path_of, row_of
from llview_tui.monitor.output.reader import Reader

T = TypeVar("T")

#: Between two questions about the job; the last repeats. With the calls that find the job and
#: its file, no minute has more than eight.
ASKING_SECONDS = (3.0, 7.0, 12.0, 18.0, 20.0, 10.0)
#: A job's last lines may reach this host a little after the news of its end.
_SETTLING_SECONDS = 1.0
_LONGEST_RETRY_SECONDS = 30.0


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
    """The file's lines, or those that hold `matching`: all, or only the last of them.

    With `follow` it waits for the job to start, outlasts outages, and ends when the job has.
    `tell` is given a sentence about each such wait, and about a file that starts again.
    """
    if (last_lines or 0) < 0 or "\n" in matching or "\0" in matching:
        raise ValueError("last_lines cannot be negative, and matching must be one line of text")
    cluster.use(Outputs)
    if job.tasks > 1:
        raise LlviewError(f"{job.id} stands for {job.tasks:,} tasks", "Choose one of them.")
    watch = _Watch(cluster, job, follow, tell)
    await watch.until_started()
    reader = Reader(await watch.file(stderr), last_lines, matching)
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
            reader = Reader(reader.file, None, matching)
        if reader.behind:
            continue
        if last_look or not follow:
            break
        grew = reader.offset != before
        last_look = not grew and await watch.look()
        if watch.job.key != run and watch.job.started is not None:
            run, file = watch.job.key, await watch.file(stderr)
            reader = reader if file.path == reader.file.path else Reader(file, None, matching)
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
                raise LlviewError(
                    not_run(self.job), "" if self.ended else "To wait, follow it (--follow)."
                )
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
