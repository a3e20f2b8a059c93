"""Why a job waits, where it stands in its queue, and when it may start."""

from dataclasses import dataclass

from llview_tui.backends.source import Cluster
from llview_tui.model.elements import Job
from llview_tui.model.snapshot import Snapshot


@dataclass(frozen=True)
class Explanation:
    """The texts may hold users' words as they are, such as a job's name."""

    sentence: str
    #: The rank and the estimate in words. Empty for a job that does not wait.
    outlook: str = ""
    #: Of the row's first task, from 1. None where the job has no priority, as when it is held.
    rank: int | None = None
    #: How many tasks the rank is among.
    waiting: int | None = None
    #: Of several, the one where it is furthest ahead.
    queue: str | None = None
    expected_start: int | None = None


async def explain(cluster: Cluster, job: Job, snapshot: Snapshot | None = None) -> Explanation:
    return Explanation(job.reason or job.state)
