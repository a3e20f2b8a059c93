"""Which jobs the table shows, in which order, and which are folded into one row."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, takewhile
from operator import attrgetter
from typing import Any, TypeVar

from llview_tui.base.pacing import paced, paced_sort
from llview_tui.base.piecemeal import PiecemealList
from llview_tui.model.address import number_of
from llview_tui.model.elements import ArrayPart, Job, JobDetail, Usage
from llview_tui.model.fields import JOB_ID, Field, Fields
from llview_tui.model.idset import IdSet
from llview_tui.model.outcome import outcome
from llview_tui.model.query import OUTCOME_FIELDS, Query
from llview_tui.model.status import JobStatus

T = TypeVar("T")

_RANK = {status: rank for rank, status in enumerate(JobStatus)}
#: Columns that show several fields sort by one of them.
_SORTS_AS = {"time": "elapsed", "where": "nodes"}


@dataclass(frozen=True)
class JobView:
    """The user's choices."""

    filter: str = ""
    #: A column's name; empty for running jobs first and then the queue in its order.
    sort: str = ""
    descending: bool = False
    only_mine: bool = False
    mine_first: bool = True
    #: Ids of arrays.
    unfolded: frozenset[str] = frozenset()
    #: Empty for as many of the usual ones as fit.
    columns: tuple[str, ...] = ()
    #: My finished jobs, in place of the queue.
    history: bool = False


@dataclass(frozen=True)
class JobRows:
    rows: list[Job]
    #: The tasks behind each row that stands for a whole array, by that row's key.
    folds: dict[str, list[Job]]
    #: How many tasks the rows stand for.
    tasks: int


def fold_key(array_id: str) -> str:
    return f"{array_id}_[*]"


def in_id_order(jobs: Iterable[Job]) -> list[Job]:
    listed = list(paced(jobs, 1000))
    return PiecemealList(paced_sort(listed, [job.serial for job in paced(listed, 1000)]))


def find_listed(jobs: Sequence[Job], job_id: str) -> Job | None:
    """By its id or its array's, among jobs that are in id order."""

    def number(text: str) -> int:
        return -1 if (found := number_of(text)) is None else found

    family = re.split("[_+]", job_id)[0]
    start = bisect_left(jobs, number(family), key=lambda job: number(job.family))
    related = takewhile(
        lambda job: job.family == family, map(jobs.__getitem__, range(start, len(jobs)))
    )
    first = None
    for job in related:
        if job_id in (job.id, family):
            return job
        first = first or job
    return first


def arrange(
    jobs: Sequence[Job], view: JobView, fields: Fields, user: str, everything: bool = False
) -> JobRows:
    """`jobs` are in id order. Others' finished jobs show only when asked for, or `everything`."""
    query = Query(view.filter, fields)
    if view.only_mine:
        jobs = [job for job in paced(jobs, 500) if job.user == user]
    elif not everything and not query.asks_for("id", *OUTCOME_FIELDS):
        jobs = _without_others_finished(jobs, user)
    rows, folds, tasks = _fold(query.select(jobs), filtered=bool(query))
    rows = _sorted(rows, view, fields)
    if view.mine_first:
        mine = [job for job in paced(rows, 500) if job.user == user]
        mine.extend(job for job in paced(rows, 500) if job.user != user)
        rows = mine
    if opened := {fold_key(array_id) for array_id in view.unfolded} & folds.keys():
        nested = {key: _sorted(folds[key], view, fields) for key in opened}
        rows = [job for row in paced(rows) for job in (row, *nested.get(row.key, ()))]
    return JobRows(PiecemealList(rows), folds, tasks)


def _without_others_finished(jobs: Sequence[Job], user: str) -> list[Job]:
    going = {job.array.array_id for job in paced(jobs, 500) if job.array and not job.finished}
    return [
        job for job in paced(jobs) if job.user == user or not job.finished or job.family in going
    ]


def _fold(jobs: Iterable[Job], filtered: bool) -> tuple[list[Job], dict[str, list[Job]], int]:
    rows: list[Job] = []
    arrays: dict[tuple[str, str], tuple[int, list[Job]]] = {}
    tasks = 0
    for job in paced(jobs, 200):
        if job.array is None:
            rows.append(job)
            tasks += 1
            continue
        tasks += job.tasks
        position, members = arrays.setdefault((job.array.array_id, job.user), (len(rows), []))
        members.append(job)
        if position == len(rows):
            rows.append(job)
    folds = {}
    for position, members in paced(arrays.values(), 5):
        if len(members) > 1:
            rows[position] = _summary(members, filtered)
            folds[rows[position].key] = members
    return rows, folds, tasks


def _summary(members: list[Job], filtered: bool) -> Job:
    """One job that stands for an array: its most active task, with what all running ones hold."""
    leader = min(paced(members), key=lambda job: _RANK[job.status])
    counted = [job for job in members if job.holds_cpus] or [leader]
    spans = (span for job in paced(members) if job.array for span in job.array.tasks.spans())
    tasks = IdSet.from_spans(spans)

    def total(name: str) -> int | None:
        values = list(map(attrgetter(name), counted))
        return None if None in values else sum(values)

    return replace(
        leader,
        key=fold_key(leader.family),
        id=f"{leader.family}_[{tasks}]" if filtered else leader.family,
        serial=members[0].serial,
        array=ArrayPart(leader.family, tasks, fold_key(leader.family)),
        cpus=total("cpus"),
        gpus=total("gpus"),
        memory_bytes=total("memory_bytes"),
        node_count=len({job.nodes for job in counted}) if leader.node_count == 1 else None,
        nodes="",
        exit_code=None,
        **(_when_all_ended(members) if leader.finished else {"detail": None}),
    )


def _when_all_ended(members: list[Job]) -> dict[str, Any]:
    """Its times are those of an average task, and its memory that of the largest."""
    used = [job.usage for job in members if job.usage and job.usage.cpu_seconds is not None]
    usage = used and Usage(
        sum(one.elapsed_seconds or 0 for one in used) // len(used),
        sum(one.cpu_seconds or 0 for one in used) / len(used),
        max(one.peak_memory_bytes or 0 for one in used) or None,
    )
    ended = max(job.ended or 0 for job in members) or None
    return {"ended": ended, "detail": JobDetail(usage=usage) if usage else None}


def sort_field(view: JobView, fields: Fields) -> Field | None:
    """None for the order of the queue."""
    field = fields.find(_SORTS_AS.get(view.sort, view.sort))
    if field is None and view.history:
        return replace(fields["priority"], get=lambda job: -(job.ended or job.submitted or 0))
    if field and view.sort == "where":
        return replace(field, get=outcome if view.history else _whereabouts)
    if field and field.type is JOB_ID:
        return replace(field, get=attrgetter("serial"))
    return field


def _whereabouts(job: Job) -> str:
    return job.nodes or job.reason or job.state


def _sorted(jobs: list[Job], view: JobView, fields: Fields) -> list[Job]:
    if field := sort_field(view, fields):
        return sort_by(jobs, field, view.descending)
    groups = _by_status(jobs, attrgetter("status"))
    priorities = [job.priority or 0 for job in paced(groups[JobStatus.PENDING], 1000)]
    groups[JobStatus.PENDING] = paced_sort(groups[JobStatus.PENDING], priorities, reverse=True)
    return list(chain(*groups.values()))


def in_status_order(rows: Iterable[T], status_of: Callable[[T], JobStatus]) -> list[T]:
    return list(chain(*_by_status(rows, status_of).values()))


def _by_status(rows: Iterable[T], status_of: Callable[[T], JobStatus]) -> dict[JobStatus, list[T]]:
    groups: dict[JobStatus, list[T]] = {status: [] for status in JobStatus}
    for row in paced(rows, 500):
        groups[status_of(row)].append(row)
    return groups


def sort_by(rows: Sequence[T], field: Field, descending: bool) -> list[T]:
    """Rows without a value come last in either direction. Ties keep their order."""
    get = field.get
    key = cache(field.type.sort_key) if field.type.sort_key else None
    known, keys, blank = [], [], []
    for row in paced(rows):
        value = get(row)
        if value is None or value == "":
            blank.append(row)
        else:
            known.append(row)
            keys.append(key(value) if key else value)
    return paced_sort(known, keys, descending) + blank
