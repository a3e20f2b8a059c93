"""Looking into a job as far as is allowed."""

from dataclasses import replace

from llview_tui.backends.abilities.processes import Processes
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError
from llview_tui.model.elements import Job
from llview_tui.model.status import JobStatus
from llview_tui.model.steps import Activity


def why_no_processes(job: Job) -> str:
    """Empty for a job that has some."""
    if job.status in (JobStatus.RUNNING, JobStatus.SUSPENDED):
        return ""
    state = "has not started" if job.status is JobStatus.PENDING else "is no longer running"
    return f"Job {job.id} {state}, so it has no processes"


async def look_into(cluster: Cluster, job: Job, only_steps: bool = False) -> Activity:
    """The job's steps and processes; or its steps alone, with a note that says why."""
    provider = cluster.use(Processes)
    if absent := why_no_processes(job):
        raise LlviewError(absent)
    if only_steps:
        return await provider.steps(job)
    if job.user != cluster.backend.user:
        obstacle = f"only {job.user} can look at this job's processes"
    elif job.status is JobStatus.SUSPENDED:
        obstacle = "nothing can be started in a suspended job to look at its processes"
    elif cluster.config.limits.read_only:
        obstacle = "read-only mode starts nothing in a job to look at its processes"
    else:
        return await provider.processes(job)
    activity = await provider.steps(job)
    return replace(activity, notes=(*activity.notes, f"Steps only: {obstacle}."))
