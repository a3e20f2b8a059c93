"""Why a job waits."""

from llview_tui.backends.abilities.reasons import Find, Reasons
from llview_tui.backends.slurm.backend import SlurmBackend
from llview_tui.model.elements import Job
from llview_tui.model.snapshot import Snapshot


class SlurmReasons(Reasons):
    def __init__(self, backend: SlurmBackend) -> None:
        self._backend = backend

    def brief(self, job: Job, find: Find) -> str:
        return ""

    def can_start(self, job: Job) -> bool:
        return bool(job.priority)

    async def sentence(self, job: Job, snapshot: Snapshot) -> str:
        return ""
