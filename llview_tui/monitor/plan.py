"""What an action will hit, exactly, and what it will leave alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from llview_tui.backends.abilities.control import Control
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import NotOfferedError
from llview_tui.base.pacing import paced
from llview_tui.model.actions import Action, Request
from llview_tui.model.address import Address, address_of, by_family, joined, tasks_of, with_tasks
from llview_tui.model.elements import Job
from llview_tui.model.outcome import has_failed
from llview_tui.model.status import JobStatus
from llview_tui.monitor.lookup import Index, listed, successors_of, with_past

GONE = "it is not in the queue"
_REVIVING = (Action.REQUEUE, Action.RERUN)


class Choice(NamedTuple):
    """What the user has picked."""

    address: Address
    #: The row as it was shown, if it was. Another job that has got its id is not meant.
    shown: Job | None = None
    #: It was picked for its status, and is left alone once it has another.
    strict: bool = False


class Result(StrEnum):
    PLANNED = "planned"
    DONE = "done"
    #: Left alone by us.
    SKIPPED = "skipped"
    REFUSED = "refused"
    #: No answer came.
    UNKNOWN = "unknown"


class Entry(NamedTuple):
    """A job, or those tasks of an array that share a status and a fate."""

    address: Address
    #: One of its rows; None if there is no such job.
    job: Job | None
    result: Result
    message: str = ""
    #: It cannot be requeued, though it could be submitted again.
    impossible: bool = False

    @property
    def tasks(self) -> int:
        return len(self.address.tasks) if self.address.tasks else 1


@dataclass
class Plan:
    request: Request
    hits: list[Entry] = field(default_factory=list)
    skipped: list[Entry] = field(default_factory=list)
    #: Unfinished tasks of the same arrays, which were not chosen.
    others: list[Entry] = field(default_factory=list)
    #: The choices of which nothing is hit.
    idle: list[Address] = field(default_factory=list)
    #: Families that are hit only while they have the status that the plan shows.
    guarded: set[str] = field(default_factory=set)
    #: Heterogeneous jobs of which every component is hit. Some actions take only the whole.
    whole: set[str] = field(default_factory=set)


def choice_of(job: Job, strict: bool = False) -> Choice:
    """A range of waiting tasks is always meant as such: those that have started live."""
    return Choice(address_of(job), job, strict or job.tasks > 1)


async def make_plan(cluster: Cluster, request: Request, choices: Sequence[Choice]) -> Plan:
    """It asks the scheduler first, since the rows that were picked may be a minute old."""
    action, addresses = request.action, [choice.address for choice in choices]
    cluster.use(Control)
    if action not in cluster.abilities:
        raise NotOfferedError(f"This source cannot {action} a job")
    index = await listed(cluster, addresses, fresh=True)
    again: Mapping[str, str] = {}
    if action is Action.RERUN:
        index = await with_past(cluster, addresses, index)
        again = await successors_of(cluster, (j for one in addresses for j in index.rows(one)))
    judge = _Judge(request, cluster.backend.user, index, again)
    plan, hit, skipped = Plan(request), list[tuple[Job, str]](), list[tuple[Job, str]]()
    for choice in paced(choices):
        judged = [(job, judge.objection(job, choice)) for job in _rows_meant(choice, index)]
        hit += (one for one in judged if not one[1])
        skipped += (one for one in judged if one[1])
        plan.skipped += _not_listed(choice, [job for job, _ in judged])
        if all(why for _, why in judged):
            plan.idle.append(choice.address)
        if choice.strict or (choice.address.tasks and _all_wait(job for job, _ in judged)):
            plan.guarded.add(choice.address.family)
    plan.hits = _entries(hit, Result.PLANNED)
    plan.skipped += _entries(skipped, Result.SKIPPED)
    _add_other_tasks(plan, index, addresses)
    _add_components(plan, index)
    return plan


def _rows_meant(choice: Choice, index: Index) -> list[Job]:
    rows = index.rows(choice.address)
    plain = choice.shown and not choice.shown.array
    return [job for job in rows if not job.array] if plain else rows


def stands_alone(job: Job) -> bool:
    """Tasks that ended without starting share one record, which is requeued only as a whole."""
    return not (job.array and job.finished and job.started is None)


class _Judge(NamedTuple):
    request: Request
    user: str
    rows: Index
    #: By a row's id, the job as which a rerun has submitted it again.
    again: Mapping[str, str]

    def objection(self, job: Job, choice: Choice) -> str:
        """Why the job is to be left alone; empty if it is to be hit."""
        shown, action = choice.shown, self.request.action
        if shown and shown.user and (shown.user, shown.name) != (job.user, job.name):
            return "this is no longer the job that was shown"
        if job.user != self.user and not self.request.all_users:
            return f"it is {job.user}'s, and --all-users was not given"
        if shown and choice.strict and shown.status is not job.status:
            return f"it is no longer {shown.status.lower()}"
        if why := action.objection(job.status):
            return "it has ended" if job.finished and action is not Action.RERUN else why
        if not job.array and self.rows.is_array(job.family):
            return "these are cancelled tasks, whose id now means the whole array"
        if action is Action.REQUEUE and not stands_alone(job):
            return "tasks that never started cannot be requeued; rerun them"
        return self._against_rerun(job, choice) if action is Action.RERUN else ""

    def _against_rerun(self, job: Job, choice: Choice) -> str:
        if successor := self.again.get(job.id):
            return f"it was already submitted again, as {successor}"
        named = choice.address.tasks is not None or not job.array
        if job.het_id and not all(one.finished for one in self.rows.rows(Address(job.family))):
            return "other components of it have not ended"
        return "" if named or has_failed(job) else "it did not fail; name its tasks to rerun them"


def _all_wait(jobs: Iterable[Job]) -> bool:
    return all(job.status is JobStatus.PENDING for job in jobs)


def _not_listed(choice: Choice, rows: Sequence[Job]) -> list[Entry]:
    address = choice.address
    if address.tasks:
        address = address._replace(tasks=address.tasks - tasks_of(map(address_of, rows)))
    if address.tasks or not rows:
        return [Entry(address, None, Result.SKIPPED, GONE)]
    return []


def _entries(judged: Iterable[tuple[Job, str]], result: Result) -> list[Entry]:
    groups: dict[tuple[str, bool, str, str], list[Job]] = {}
    for job, why in paced(judged):
        groups.setdefault((job.origin, bool(job.array), job.state, why), []).append(job)
    return [Entry(joined(jobs), jobs[0], result, key[-1]) for key, jobs in groups.items()]


def _add_other_tasks(plan: Plan, index: Index, chosen: Sequence[Address]) -> None:
    arrays = {one.address.family for one in plan.hits if one.address.tasks}
    for family, addresses in by_family(one for one in chosen if one.family in arrays).items():
        if Address(family) not in (one._replace(cluster=None) for one in addresses):
            tasks = tasks_of(addresses)
            going = (job for job in index.rows(Address(family)) if not job.finished)
            rest = (with_tasks(job, job.array.tasks - tasks) for job in going if job.array)
            plan.others += _entries(((job, "") for job in rest if job), Result.SKIPPED)


def _add_components(plan: Plan, index: Index) -> None:
    """Where an action on some components of a heterogeneous job reaches all, all are listed."""
    action, along = plan.request.action, list[Job]()
    for family, hit in by_family(one.address for one in plan.hits if one.address.component).items():
        rest = [job for job in index.rows(Address(family)) if address_of(job) not in hit]
        # The first component runs the script, and the others do not outlive it.
        ends_all = action is Action.CANCEL and Address(family, component="+0") in hit
        if ends_all or all(job.finished for job in rest):
            plan.whole.add(family)
            along += (job for job in rest if action in _REVIVING or not job.finished)
    addresses = set(map(address_of, along))
    plan.hits += _entries(((job, "it goes with the others") for job in along), Result.PLANNED)
    plan.skipped = [one for one in plan.skipped if one.address not in addresses]
