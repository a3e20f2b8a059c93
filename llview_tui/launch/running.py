"""What follows a launch: a shell within a job, and its results."""

import contextlib
import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from llview_tui.backends.abilities.launch import Launcher, Submission
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError
from llview_tui.launch import journal, staging
from llview_tui.model.elements import Job
from llview_tui.model.status import JobStatus
from llview_tui.monitor.lookup import job_files


class Results(NamedTuple):
    #: On the cluster.
    folder: str
    #: Empty if no configuration names any.
    patterns: Sequence[str]
    #: On this host.
    place: Path

    async def fetch(
        self, cluster: Cluster, progress: Callable[[str], object]
    ) -> staging.Transferred:
        return await staging.fetch(
            cluster.transport, self.folder, self.patterns, self.place, progress
        )


async def configured_results(cluster: Cluster, job: Job) -> Results | None:
    """Asks the scheduler nothing unless the job's configuration names results."""
    entry = await journal.entry_of(cluster, job)
    return await results_of(cluster, job) if entry and entry.config.fetch else None


async def results_of(cluster: Cluster, job: Job) -> Results:
    entry = await journal.entry_of(cluster, job)
    if entry is None:
        return Results((await job_files(cluster, job)).folder, (), Path())
    folder = posixpath.join(entry.folder, entry.start) if entry.start else entry.folder
    # The job may have been moved since, and the scheduler may have forgotten it.
    with contextlib.suppress(LlviewError):
        folder = (await job_files(cluster, job)).folder or folder
    return Results(folder, entry.config.fetch, Path(entry.config.local_folder))


def shell_nodes(job: Job, user: str) -> list[str]:
    """Raises unless the user can have a shell in the job."""
    if job.user != user:
        raise LlviewError(f"Job {job.label} is {job.user}'s")
    if job.status is not JobStatus.RUNNING or not job.nodes:
        raise LlviewError(f"Job {job.label} is not running, but {job.state}")
    return job.node_names()


async def shell_command(
    cluster: Cluster, job: Job, node: str | None
) -> tuple[Submission, str | None]:
    """The command, and the job's folder if that is known and still there."""
    launcher = cluster.use(Launcher)
    nodes = shell_nodes(job, cluster.backend.user)
    if node is not None and node not in nodes:
        raise LlviewError(f"Job {job.label} runs on {job.nodes}, not on {node}")
    command = await launcher.shell(job, node or nodes[0])
    try:
        folder = (await job_files(cluster, job)).folder
        async with cluster.transport.files() as files:
            return command, folder if folder and await files.stat(folder) else None
    except (LlviewError, OSError):
        return command, None


async def attend(cluster: Cluster, command: Submission, folder: str | None) -> int:
    """Hands the terminal over until it ends."""
    return await cluster.transport.interact(command.argv, command.env, folder)
