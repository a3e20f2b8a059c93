"""What the Jobs tab says beside its rows, or in their place."""

import re
from collections.abc import Sequence

from llview_tui.base.text import plural
from llview_tui.lml.job_rows import JobView
from llview_tui.model.elements import Job
from llview_tui.model.status import JobStatus
from llview_tui.monitor.state import State


def no_rows(states: Sequence[State], view: JobView) -> tuple[str, ...]:
    state = states[0]
    if len(states) > 1 and any(one.problem or one.jobs_taken is None for one in states):
        return ("Nothing to show from the clusters that have answered",)
    if state.problem and state.file:
        return ("Nothing to show from the last version that could be read",)
    if state.problem:
        return ("Nothing to show from the last listing", "The scheduler is not answering now.")
    if view.filter:
        return ("No job matches the filter", "Esc clears it.")
    if view.only_mine:
        return (f"{state.user} has no jobs", "m shows everyone's.")
    if any("published" in one.problems for one in states):
        return ("You have no jobs", "Whether others have is not known now.")
    if state.edition and not state.edition.lists_jobs:
        return ("The document describes no jobs",)
    if not state.live:
        return ("The saved files hold no jobs", "2 shows their nodes.")
    if _hides_jobs(states):
        return ("You have no jobs", "This cluster does not show other users' jobs.")
    launch = "n launches a job. " * ("launch" in state.abilities)
    return ("The queue is empty", f"{launch}2 shows the nodes.")


def summary(states: Sequence[State], view: JobView, tasks: int, marked: int) -> list[str]:
    parts = [f"{marked:,} marked"] * bool(marked)
    if view.history:
        return [*parts, plural(tasks, "finished job")]
    parts.append(plural(tasks, "job") + (" of mine" if view.only_mine else ""))
    if _hides_jobs(states) and not view.only_mine:
        parts.append("the site hides others'")
    if not view.mine_first:
        parts.append("mine not first")
    if all(state.config.limits.read_only for state in states):
        parts.append("read-only")
    return parts


def details_note(state: State, job: Job, opened: bool) -> str:
    if job.detail is not None:
        return ""
    if not opened:
        return "Enter shows more."
    if problem := state.problems.get("details"):
        return str(problem)
    limit = state.config.limits.min_interval_seconds
    return f"The site allows asking for more every {limit:g} s." if limit else ""


def _hides_jobs(states: Sequence[State]) -> bool:
    return any((machine := state.snapshot.machine) and machine.hides_jobs for state in states)


def saleve_note(job: Job) -> str:
    """Such a job succeeds even if each of its instances fails. Its name tells the task."""
    named = job.status is JobStatus.DONE and re.fullmatch(r"saleve(\d+)-.*-[0-9a-f]{6}", job.name)
    if not named:
        return ""
    return f"The Saleve tab (5) says how the instances of task {named[1]} fared."
