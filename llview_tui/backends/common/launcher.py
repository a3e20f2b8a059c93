"""A launcher for a system whose submit command takes options that beat a script's directives.

The script is passed on as it was written, so we never have to rewrite a directive.
"""

import os
import shlex
import time
from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from llview_tui.backends.abilities.launch import InDoubtError, Launcher, Submission
from llview_tui.backends.base import SchedulerBackend
from llview_tui.base.text import visible
from llview_tui.model.job_script import JobScript
from llview_tui.model.launch import LaunchConfig
from llview_tui.model.launch_check import check_values
from llview_tui.model.offer import Offer

_OFFER_SECONDS = 60
#: Between the clocks of a login node and the scheduler.
_SKEW_SECONDS = 3
#: So that the text, which is what a preview shows, says all that is run.
_NOTE = "# Submitted with: "


class Submitted(NamedTuple):
    """One of the user's jobs, as far as is needed to recognise it."""

    id: str
    name: str
    #: By the scheduler's clock.
    time: int
    #: That from which it was submitted, if the scheduler says.
    folder: str | None = None


class OptionLauncher(Launcher):
    #: Starts a directive, such as "#PBS".
    prefix: ClassVar[str]
    #: Whether a comment may follow a directive.
    trailing_comments: ClassVar[bool] = False

    def __init__(self, backend: SchedulerBackend) -> None:
        self.commands = backend.commands
        self._offer: tuple[float, Offer] | None = None

    @abstractmethod
    async def ask_offer(self) -> Offer: ...

    @abstractmethod
    def read_options(self, words: Sequence[str]) -> dict[str, str]:
        """The attributes that these options of the submit command set. It never raises."""

    @abstractmethod
    def command(self, config: LaunchConfig) -> Submission:
        """All but the script. The configuration has a `name`, and may have unreadable values."""

    @abstractmethod
    async def submitted_since(self, since: int) -> Iterable[Submitted]:
        """At least those. Raises InDoubtError if one may have run and been forgotten."""

    def own_problems(self, config: LaunchConfig) -> dict[str, str]:
        """By attribute, what this system refuses beyond the offer's limits."""
        return {}

    def finished_script(self, script: JobScript) -> JobScript:
        """A last change, such as entering the job's folder."""
        return script

    async def offer(self) -> Offer:
        if self._offer is None or time.monotonic() - self._offer[0] > _OFFER_SECONDS:
            self._offer = (time.monotonic(), await self.ask_offer())
        return self._offer[1]

    def directives(self, config: LaunchConfig) -> list[str]:
        """The words of the script's own."""
        head = JobScript.parse(config.commands).head
        lines = (line.removeprefix(self.prefix) for line in head if line.startswith(self.prefix))
        return [word for line in lines for word in words_of(line, self.trailing_comments)]

    def option_words(self, config: LaunchConfig) -> list[str]:
        """Those of the directives, and then of the further options."""
        return [*self.directives(config), *words_of(config.values.get("options", ""))]

    def declared(self, config: LaunchConfig) -> dict[str, str]:
        return {"name": self.usual_name(config), **self.read_options(self.option_words(config))}

    def usual_name(self, config: LaunchConfig) -> str:
        return usual_name(config)

    def check(self, offer: Offer, config: LaunchConfig) -> dict[str, str]:
        return self.own_problems(config) | check_values(offer, config.values, self.declared(config))

    def absorb(self, config: LaunchConfig) -> LaunchConfig:
        """The directives stay, as values beat them. But a rerun looks for the array in these."""
        array = config.values.get("array") or self.declared(config).get("array", "")
        return config.with_values({"array": array})

    def prepare(self, config: LaunchConfig) -> Submission:
        name = config.values.get("name") or self.declared(config)["name"]
        submission = self.command(config.with_values({"name": name}))
        script = self.finished_script(JobScript.parse(config.commands).set_up(config))
        head = [line for line in script.head if not line.startswith(_NOTE)]
        head.append(_NOTE + visible(shlex.join(submission.argv[1:])))
        return replace(submission, script=str(replace(script, head=tuple(head))), name=name)

    async def search(
        self, submission: Submission, folder: str, since: int, known: Collection[str]
    ) -> str | None:
        real = await self._real_folder(folder)
        alike = {
            job.id
            for job in await self.submitted_since(since - _SKEW_SECONDS)
            if job.name == submission.name
            and job.time >= since - _SKEW_SECONDS
            and job.id not in known
            and job.folder in (None, folder, real)
        }
        return the_only(sorted(alike))

    async def _real_folder(self, folder: str) -> str:
        """A submit command may record its folder without links."""
        result = await self.commands.run(
            ["/bin/sh", "-c", 'cd -- "$1" && pwd -P', "sh", folder], {}
        )
        return os.fsdecode(result.stdout).removesuffix("\n")


def usual_name(config: LaunchConfig) -> str:
    """A script that comes on standard input has none of its own."""
    return config.name or config.script.rpartition("/")[2] or "job"


def the_only(alike: Sequence[str]) -> str | None:
    """Of the jobs that a search cannot tell from the one it looks for."""
    if len(alike) > 1:
        raise InDoubtError(f"it may be any of the jobs {', '.join(alike)}")
    return next(iter(alike), None)


def words_of(line: str, comments: bool = False) -> list[str]:
    """Nothing if its quotes are not closed: the scheduler will say so."""
    try:
        return shlex.split(line, comments)
    except ValueError:
        return []
