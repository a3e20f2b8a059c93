"""A plan and its results in words, alike in the interface and on the command line."""

from collections.abc import Sequence

from llview_tui.base.text import plural
from llview_tui.model.actions import Action, Reach, Request
from llview_tui.model.outcome import outcome
from llview_tui.monitor.plan import Entry, Result

_REACH = {
    Reach.ALL: "The script and all that it has started get it. What does not handle it may end.",
    Reach.SCRIPT: "The batch script alone gets it.",
    Reach.STEPS: "The job's steps get it, and the batch script does not.",
}
_REMARKS = {
    Action.REQUEUE: "It starts from the beginning, and may overwrite its output.",
    Action.RERUN: (
        "They are requeued, or else submitted again with your present environment. "
        "They may overwrite their output."
    ),
}


def amount(entries: Sequence[Entry]) -> str:
    """Such as "job 48", "20 tasks of array 9" or "3 jobs and 20 array tasks"."""
    tasks = sum(one.tasks for one in entries if one.address.tasks)
    arrays = {one.address.family for one in entries if one.address.tasks}
    jobs = [one.address for one in entries if not one.address.tasks]
    if len(entries) == 1 and entries[0].tasks == 1:
        return f"job {entries[0].address}"
    if len(arrays) == 1 and not jobs:
        return f"{plural(tasks, 'task')} of array {arrays.pop()}"
    counts = ((len(jobs), "job"), (tasks, "array task"))
    return " and ".join(plural(count, noun) for count, noun in counts if count) or "nothing"


def question(request: Request, hits: Sequence[Entry]) -> str:
    if request.action is Action.SIGNAL:
        return f"Send signal {request.signal} to {amount(hits)}?"
    return f"{request.action.capitalize()} {amount(hits)}?"


def remark(request: Request) -> str:
    """What the user might not expect."""
    if request.action is Action.SIGNAL:
        return _REACH[request.reach]
    return _REMARKS.get(request.action, "")


def state(entry: Entry) -> str:
    """Such as "running" or "20 pending"."""
    words = outcome(entry.job, exit_code=False) if entry.job else ""
    return f"{entry.tasks:,} {words}" if words and entry.tasks > 1 else words


def fate(request: Request, entry: Entry) -> str:
    match entry.result:
        case Result.DONE:
            return entry.message or request.action.done
        case Result.PLANNED:
            return f"would be {request.action.done}"
        case Result.UNKNOWN:
            return f"not known: {entry.message}"
    return ": ".join(filter(None, [entry.result, entry.message]))
