"""Which jobs the table shows, in which order, and which are folded into one row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter
from typing import TypeVar

from llview_tui.base.pacing import paced, paced_sort
from llview_tui.model.elements import ArrayPart, Job
from llview_tui.model.fields import JOB_ID, Field, Fields
from llview_tui.model.idset import IdSet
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
    listed = list(jobs)
    return paced_sort(listed, [job.serial for job in paced(listed, 1000)])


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
        rows = mine + [job for job in paced(rows, 500) if job.user != user]
    if opened := {fold_key(array_id) for array_id in view.unfolded} & folds.keys():
        nested = {key: _sorted(folds[key], view, fields) for key in opened}
        rows = [job for row in paced(rows) for job in (row, *nested.get(row.key, ()))]
    return JobRows(rows, folds, tasks)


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
    )


def _sorted(jobs: list[Job], view: JobView, fields: Fields) -> list[Job]:
    field = fields.find(_SORTS_AS.get(view.sort, view.sort))
    if field is None:
        return _in_queue_order(jobs)
    if view.sort == "where":
        field = replace(field, get=lambda job: job.nodes or job.reason or job.state)
    return sort_by(jobs, field, view.descending)


def _in_queue_order(jobs: list[Job]) -> list[Job]:
    by_status: dict[JobStatus, list[Job]] = {status: [] for status in JobStatus}
    for job in paced(jobs, 500):
        by_status[job.status].append(job)
    waiting = by_status[JobStatus.PENDING]
    priorities = [job.priority or 0 for job in paced(waiting, 1000)]
    by_status[JobStatus.PENDING] = paced_sort(waiting, priorities, reverse=True)
    ordered: list[Job] = []
    for group in by_status.values():
        ordered += group
    return ordered


def sort_by(rows: Sequence[T], field: Field, descending: bool) -> list[T]:
    """Rows without a value come last in either direction. Ties keep their order."""
    get = attrgetter("serial") if field.type is JOB_ID else field.get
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
