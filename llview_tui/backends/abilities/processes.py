"""Looking into a running job, by the scheduler's own means and only when the user asks."""

from abc import abstractmethod

from llview_tui.backends.abilities import Ability
from llview_tui.model.elements import Job
from llview_tui.model.steps import Activity


class Processes(Ability):
    """The job is one task or component, and runs or is suspended."""

    name = "processes"
    purpose = "show a job's processes"

    @abstractmethod
    async def steps(self, job: Job) -> Activity:
        """What the scheduler knows by itself. Nothing is started."""

    @abstractmethod
    async def processes(self, job: Job) -> Activity:
        """The steps and their processes. It may start something within the job.

        Reach it through `monitor.processes.look_into`, which knows when that is allowed.
        """
