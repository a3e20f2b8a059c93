"""What can be done to a job, and to which."""

import re
from enum import StrEnum
from typing import NamedTuple

from llview_tui.model.status import FINISHED, JobStatus

SIGNALS = (
    *("TERM", "INT", "HUP", "USR1", "USR2", "KILL", "STOP", "CONT"),
    *("QUIT", "ABRT", "ALRM", "URG", "TSTP", "TTIN", "TTOU", "XCPU"),
)
_HIGHEST_SIGNAL = 64


class Action(StrEnum):
    CANCEL = "cancel"
    HOLD = "hold"
    RELEASE = "release"
    SUSPEND = "suspend"
    RESUME = "resume"
    REQUEUE = "requeue"
    SIGNAL = "signal"
    #: Requeues what has failed, or submits it again.
    RERUN = "rerun"

    @property
    def done(self) -> str:
        return _RULES[self].done

    @property
    def effect(self) -> str:
        return _RULES[self].effect

    def objection(self, status: JobStatus) -> str:
        """Why it is not for a job of this status; empty if it is."""
        rule = _RULES[self]
        return "" if status in rule.statuses else f"only {rule.subject} can be {rule.done}"


class _Rule(NamedTuple):
    done: str
    subject: str
    statuses: set[JobStatus]
    effect: str


_STARTED = {JobStatus.RUNNING, JobStatus.SUSPENDED}
_WAITING = {JobStatus.PENDING}
_RULES = {
    Action.CANCEL: _Rule(
        "cancelled", "an unfinished job", {*JobStatus} - FINISHED, "End it, for good"
    ),
    Action.HOLD: _Rule("held", "a waiting job", _WAITING, "Keep it from starting"),
    Action.RELEASE: _Rule("released", "a waiting job", _WAITING, "Let a held job start"),
    Action.SUSPEND: _Rule("suspended", "a running job", {JobStatus.RUNNING}, "Pause it"),
    Action.RESUME: _Rule("resumed", "a suspended job", {JobStatus.SUSPENDED}, "Let it go on"),
    Action.REQUEUE: _Rule(
        "requeued", "a job that has started", _STARTED | FINISHED, "Run it again from the start"
    ),
    Action.SIGNAL: _Rule("signalled", "a started job", _STARTED, "Send it a signal"),
    Action.RERUN: _Rule("rerun", "a failed job", {JobStatus.EXIT}, "Run its failed tasks again"),
}


class Reach(StrEnum):
    """Which of a job's processes get a signal."""

    ALL = "all"
    SCRIPT = "script"
    STEPS = "steps"


class Request(NamedTuple):
    action: Action
    signal: str = "TERM"
    reach: Reach = Reach.ALL
    #: Otherwise, other users' jobs are left alone.
    all_users: bool = False


def parse_signal(text: str) -> str:
    """A name without SIG, or a number. A ValueError says what to write."""
    name = text.strip().upper().removeprefix("SIG")
    if name in SIGNALS or (re.fullmatch("[1-9][0-9]?", name) and int(name) <= _HIGHEST_SIGNAL):
        return name
    raise ValueError(f"write a number up to {_HIGHEST_SIGNAL}, or one of {', '.join(SIGNALS)}")
