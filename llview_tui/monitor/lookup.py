"""From the ids that a user gives to jobs, whether they are in the queue or long gone."""

from collections.abc import Sequence

from llview_tui.backends.abilities.output import Outputs
from llview_tui.backends.source import Cluster
from llview_tui.model.address import Address
from llview_tui.model.elements import Job, JobFiles


async def find_jobs(
    cluster: Cluster, addresses: Sequence[Address], fresh: bool = False
) -> list[list[Job]]:
    """For each address its rows, in the order of their ids. None is raised for an unknown one."""
    listing = await cluster.backend.find([one.family for one in addresses], fresh)
    jobs = sorted(listing.items, key=lambda job: job.serial)
    return [one.select(jobs, cluster.backend.alias) for one in addresses]


async def job_files(cluster: Cluster, job: Job) -> JobFiles:
    return await cluster.use(Outputs).files(job, None)
