"""Dependencies as squeue prints them: `afterok:48(unfulfilled),singleton(unfulfilled)`."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from llview_tui.backends.abilities.reasons import Find
from llview_tui.base.pacing import paced
from llview_tui.base.prose import listed
from llview_tui.base.text import plural
from llview_tui.base.units import format_duration
from llview_tui.model.elements import Job
from llview_tui.model.status import JobStatus

_TERM = re.compile(
    r"([a-z]+)(?::([0-9]{1,18})(?:_([0-9]{1,18}|\*))?(?:\+([0-9]{1,9}))?)?(?:\((\w+)\))?"
)
_EVENTS = {
    "after": "start",
    "afterany": "end",
    "afterok": "succeed",
    "afternotok": "fail",
    "aftercorr": "succeed",
    "afterburstbuffer": "end and stage out its burst buffer",
    "expand": "run, so as to expand it",
}
_MOST_NAMED = 4


class Term(NamedTuple):
    kind: str
    #: Empty for a singleton.
    family: str
    #: A task's index, "*" for all of them, or "" where the job is no array.
    task: str
    delay_minutes: int
    failed: bool

    @property
    def id(self) -> str:
        return f"{self.family}_{self.task}" if self.task.isdecimal() else self.family


def parse(text: str | None) -> tuple[list[Term], bool]:
    """The terms still open, and whether any one is enough. None unless all are understood."""
    terms = []
    for piece in re.split("[,?]", text or ""):
        found = _TERM.fullmatch(piece)
        if not found or not (found[1] in _EVENTS if found[2] else found[1] == "singleton"):
            return [], False
        kind, family, task, delay, state = found.groups("")
        if state != "fulfilled":
            terms.append(Term(kind, family, task, int(delay or 0), state == "failed"))
    return terms, "?" in (text or "")


def _decisive(job: Job) -> tuple[list[Term], bool, bool]:
    """The terms that matter, whether any one is enough, and whether it is too late."""
    terms, either = parse(job.dependency)
    failed = [term for term in terms if term.failed]
    if failed and (not either or failed == terms):
        return failed, either, True
    hopeless = job.reason == "DependencyNeverSatisfied"
    return [term for term in terms if not term.failed], either, hopeless


def _label(term: Term, other: Job | None) -> str:
    name = f" ({other.name})" if other and other.name else ""
    return f"{'array' if term.task == '*' else 'job'} {term.id}{name}"


def brief(job: Job, find: Find) -> str:
    terms, either, hopeless = _decisive(job)
    if not terms:
        return ""
    first = terms[0]
    other = (find(first.id) or find(first.family)) if first.family else None
    what = _label(first, other) if first.family else "jobs of the same name"
    if hopeless:
        return f"never: depends on {what}"
    more = f" {'or' if either else 'and'} {len(terms) - 1} more" if terms[1:] else ""
    return f"waits for {what}{more}"


def sentence(job: Job, jobs: Collection[Job]) -> str:
    terms, either, hopeless = _decisive(job)
    if not terms:
        return ""
    named = terms[:_MOST_NAMED]
    rows: dict[str, list[Job]] = {term.family: [] for term in named}
    for other in paced(jobs, 1000):
        if (family := other.family) in rows:
            rows[family].append(other)
    parts = []
    for term in named:
        own = [one for one in rows[term.family] if _is_meant(term, one, job)]
        clause = _clause(term, own) if term.family else _namesakes(job, jobs)
        parts.append(f"{clause}, but {_mishap(term, own)}" if term.failed else clause)
    if more := len(terms) - len(named):
        parts.append(f"{more:,} more")
    if hopeless:
        needs = ("; or " if either else "; and ").join(parts)
        return (
            f"It will never start: it needs {needs}. "
            "Cancel it, or change its dependency with scontrol update"
        )
    return f"It waits {listed([f'for {part}' for part in parts], 'or' if either else 'and')}"


def _is_meant(term: Term, other: Job, job: Job) -> bool:
    if other.array and term.task.isdecimal():
        return int(term.task) in other.array.tasks
    if other.array and job.array and term.kind == "aftercorr":
        return bool(other.array.tasks & job.array.tasks)
    return True


def _clause(term: Term, rows: Sequence[Job]) -> str:
    what = _label(term, rows[0] if rows else None)
    if term.task == "*":
        which = {"aftercorr": "the matching task", "afternotok": "a task"}
        what = f"{which.get(term.kind, 'all tasks')} of {what}"
    if term.delay_minutes:
        return f"{format_duration(term.delay_minutes * 60)} to pass after the start of {what}"
    return f"{what} to {_EVENTS[term.kind]}"


def _mishap(term: Term, rows: Sequence[Job]) -> str:
    wrong = JobStatus.DONE if term.kind == "afternotok" else JobStatus.EXIT
    culprits = [row for row in rows if row.status is wrong]
    if not culprits:
        return "that can no longer happen"
    if wrong is JobStatus.DONE:
        return "all succeeded" if term.task == "*" else "it succeeded"
    first = min(culprits, key=lambda row: row.serial)
    words = {"FAILED": "failed", "CANCELLED": "was cancelled", "TIMEOUT": "ran out of time"}
    outcome = words.get(first.state) or f"ended as {first.state}"
    code = (
        f" with exit code {first.exit_code}" if first.state == "FAILED" and first.exit_code else ""
    )
    return f"{first.id if term.task == '*' else 'it'} {outcome}{code}"


def _namesakes(job: Job, jobs: Collection[Job]) -> str:
    """A singleton yields to those that have started, and to those submitted before it."""
    earlier = [
        other
        for other in paced(jobs, 1000)
        if other.name == job.name
        and other.user == job.user
        and not other.finished
        and (other.status is not JobStatus.PENDING or other.serial < job.serial)
        and other.key != job.key
    ]
    ids = [other.id for other in sorted(earlier, key=lambda other: other.serial)]
    if len(ids) > _MOST_NAMED:
        ids[_MOST_NAMED:] = [plural(len(ids) - _MOST_NAMED, "other")]
    if not ids:
        return f"earlier jobs named {job.name} to end"
    return f"job{'s' * (len(ids) > 1)} {listed(ids)}, also named {job.name}, to end"
