"""What a user asks to launch, and the typed attributes in which a request is written."""

import math
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from llview_tui.base import units
from llview_tui.model.attributes import PROSE, AttributeDefinition, AttributeType
from llview_tui.model.idset import IdSet


@dataclass(frozen=True, kw_only=True)
class LaunchConfig:
    #: What it is saved as. Blank if it is not.
    name: str = ""
    #: By attribute, as typed. One that is absent is left to the script and the scheduler.
    values: Mapping[str, str] = field(default_factory=dict)
    #: Lines for bash, or a whole script if they start with `#!`.
    commands: str = ""
    #: Instead of commands: a file on this host, or else on the cluster.
    script: str = ""
    arguments: tuple[str, ...] = ()
    #: The job's working folder, on the cluster.
    folder: str = ""
    modules: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    stage: tuple[str, ...] = ()
    build: str = ""
    fetch: tuple[str, ...] = ()
    #: Where relative paths on this host start. Blank is the current folder.
    local_folder: str = ""

    def with_values(self, changes: Mapping[str, str]) -> "LaunchConfig":
        """A blank value takes the attribute away."""
        values = {name: text for name, text in {**self.values, **changes}.items() if text}
        return replace(self, values=values)

    def gist(self) -> str:
        """What it runs, in one line."""
        lines = [line for line in map(str.strip, self.commands.split("\n")) if line[:1] not in "#"]
        lines = [line for line in lines if line not in ("fi", "done", "esac", ";;", "}", "wait")]
        return shlex.join((self.script, *self.arguments)) if self.script else "".join(lines[-1:])


class Span(NamedTuple):
    least: int
    most: int

    def __str__(self) -> str:
        return str(self.least) if self.least == self.most else f"{self.least}-{self.most}"


class Tasks(NamedTuple):
    ids: IdSet
    #: How many may run at once. 0 is any number.
    throttle: int = 0

    def __str__(self) -> str:
        at_once = f", {self.throttle:,} at a time" if self.throttle else ""
        return f"{len(self.ids):,} task{'s' * (len(self.ids) != 1)}{at_once}"


def _whole(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("[0-9]{1,9}", text.strip()) or int(text) < least:
            raise ValueError(f"write a whole number from {least} up")
        return int(text)

    return parse


def _span(text: str) -> Span:
    found = re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", text.strip())
    if not found or not 0 < int(found[1]) <= int(found[2] or found[1]):
        raise ValueError("write a number such as 4, or a range such as 2-4")
    return Span(int(found[1]), int(found[2] or found[1]))


def _time_limit(text: str) -> float:
    """As batch systems read it: a bare number is minutes, and 0 is no limit."""
    text = text.strip().lower()
    if text in ("unlimited", "infinite"):
        return math.inf
    if found := re.fullmatch("([0-9]{1,5})-([0-9]{1,5})(?::([0-9]{1,5}))?", text):
        text = f"{found[1]}d{found[2]}h{found[3] or 0}m"
    elif re.fullmatch("[0-9]{1,9}", text):
        text += "m"
    return units.parse_duration(text) or math.inf


def _format_limit(seconds: float) -> str:
    return "no limit" if seconds == math.inf else units.format_duration(seconds)


def _tasks(text: str) -> Tasks:
    ids, mark, throttle = text.strip().partition("%")
    ids = ids.strip("[]")
    if not ids or (mark and not re.fullmatch("[0-9]{1,9}", throttle)):
        raise ValueError("write tasks such as 1-100, 1,5,9, 0-90:10 or 1-100%4")
    return Tasks(IdSet.parse(ids), int(throttle or 0))


def _word(text: str) -> str:
    if len(text.split()) != 1:
        raise ValueError("write it without spaces")
    return text.strip()


def split_words(text: str) -> tuple[str, ...]:
    """At spaces, except in quotes. Nothing is expanded."""
    try:
        return tuple(shlex.split(text))
    except ValueError:
        raise ValueError("a quote is not closed, or a backslash ends the line") from None


def unexpanded(path: str) -> re.Match[str] | None:
    """The first `~` or `$NAME` that a shell would have replaced."""
    return re.search(r"^~[^/]*|\$[A-Za-z_]\w*|\$\{[^/}]*\}?", path)


def _kind(
    name: str, parse: Callable[[str], object], format: Callable[..., str] = str
) -> AttributeType:
    return AttributeType(name, "alpha", parse, format)


_WORD = _kind("word", _word)
_COUNT = _kind("count", _whole(1))
_MEMORY = _kind("bytes", lambda text: units.parse_size(text, "M"), units.format_size)
_DURATION = _kind("duration", _time_limit, _format_limit)

#: Those that most batch systems have. A backend offers the ones it can pass on, and may add more.
ATTRIBUTES = tuple(
    AttributeDefinition(*row)
    for row in (
        ("name", "Name", "What the job is called", PROSE),
        ("queue", "Queue", "Where it waits and runs", _WORD),
        ("account", "Account", "Who is charged", _WORD),
        ("qos", "QoS", "The quality of service", _WORD),
        ("nodes", "Nodes", "How many, such as 4 or 2-4", _kind("range", _span)),
        ("tasks", "Tasks", "How many processes in all, such as MPI ranks", _COUNT),
        ("cpus_per_task", "CPUs a task", "For each task's threads", _COUNT),
        ("memory", "Memory", "On each node, such as 500M or 4G", _MEMORY),
        ("gpus", "GPUs", "How many in all", _kind("count", _whole(0))),
        ("gpu_kind", "GPU kind", "Blank takes any", _WORD),
        ("time_limit", "Time limit", "Such as 90m, 2h or 1-12:00:00", _DURATION),
        ("array", "Array", "Tasks such as 1-100; 1-100%4 runs 4 at once", _kind("tasks", _tasks)),
        ("dependency", "Dependency", "The jobs that it waits for", _WORD),
        ("options", "Options", "Further options of the scheduler", _kind("words", split_words)),
        ("stdout", "Output", "The file for standard output", PROSE),
        ("stderr", "Errors", "The file for standard error; blank is the same file", PROSE),
    )
)
BY_NAME = {one.name: one for one in ATTRIBUTES}
