"""Finding the files to which a job writes."""

from abc import abstractmethod

from llview_tui.backends.abilities import Ability
from llview_tui.model.elements import Job, JobFiles


class Outputs(Ability):
    name = "output"
    purpose = "show a job's output"

    @abstractmethod
    async def patterns(self) -> dict[str, JobFiles]:
        """For the user's listed jobs, by `Job.origin`: the files as they were asked for.

        It is one call. The history keeps the answer, because the scheduler soon forgets it.
        """

    @abstractmethod
    async def files(self, job: Job, kept: JobFiles | None) -> JobFiles:
        """The full paths for one job or task. `kept` is what `patterns` once gave for it."""
