"""Which file to read for a job, or why there is none."""

from collections.abc import Iterable

from llview_tui.base.errors import LlviewError
from llview_tui.model.address import with_tasks
from llview_tui.model.elements import Job, JobFiles
from llview_tui.model.status import JobStatus


def has_run(job: Job) -> bool:
    """Until then, a file of that name is another job's."""
    if job.status is JobStatus.PENDING or job.finished:
        return job.started is not None or job.restarts > 0
    return True


def not_run(job: Job) -> str:
    return f"Job {job.id} {'never started' if job.finished else 'has not started'}"


def path_of(job: Job, files: JobFiles, stderr: bool) -> str:
    if path := files.stderr if stderr else files.stdout:
        return path
    raise LlviewError(f"Job {job.id} is interactive, so its output goes to a terminal, not a file")


def row_of(job: Job, rows: Iterable[Job]) -> Job | None:
    """The latest run of that job or task. A requeue, or a task's start, gives it another key."""
    family = job.family
    related = (row for row in rows if row.id.startswith(family) and row.family == family)
    parts = (with_tasks(row, job.array.tasks) if job.array else row for row in related)
    runs = (row for row in parts if row and (row.id, row.user) == (job.id, job.user))
    return max(runs, key=lambda row: (row.submitted or 0, has_run(row)), default=None)
