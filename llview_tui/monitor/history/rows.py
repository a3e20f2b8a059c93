"""A job as a row of the store, and back."""

import sqlite3
import sys
from typing import Any

from llview_tui.model.elements import ArrayPart, Job, JobDetail, Usage
from llview_tui.model.idset import IdSet
from llview_tui.model.status import JobStatus

_AS_THEY_ARE = (
    *("key", "id", "serial", "name", "user", "account", "qos", "state", "reason", "cpus", "gpus"),
    *("memory_bytes", "node_count", "nodes", "time_limit_seconds", "submitted", "started"),
    *("ended", "exit_code", "restarts", "het_id"),
)
#: Most jobs have these in common with many others.
_SHARED = ("name", "user", "account", "qos", "state", "reason", "nodes")
COLUMNS = (
    *_AS_THEY_ARE,
    *("run", "family", "label", "array_id", "tasks", "status", "queues", "accounted"),
    *Usage._fields,
)


def to_row(job: Job) -> tuple[Any, ...]:
    array = job.array
    return (
        *(getattr(job, name) for name in _AS_THEY_ARE),
        *(job.run, job.family, job.label),
        *((array.array_id, str(array.tasks)) if array else (None, None)),
        *(job.status.value, ",".join(job.queues), job.usage is not None),
        *(job.usage or Usage()),
    )


def to_job(row: sqlite3.Row) -> Job:
    plain = {name: row[name] for name in _AS_THEY_ARE}
    plain.update((name, sys.intern(plain[name])) for name in _SHARED if plain[name])
    job = Job(
        **plain,
        status=JobStatus(row["status"]),
        queues=tuple(filter(None, row["queues"].split(","))),
    )
    if row["array_id"]:
        job.array = ArrayPart(row["array_id"], IdSet.parse(row["tasks"]), row["label"])
    if row["accounted"]:
        job.detail = JobDetail(usage=Usage(*(row[name] for name in Usage._fields)))
    return job
