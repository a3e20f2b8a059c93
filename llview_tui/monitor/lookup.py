"""From the ids that a user gives to jobs, whether they are in the queue or long gone."""

from collections.abc import Iterable, Sequence

from llview_tui.backends.abilities.history import Accounting
from llview_tui.backends.abilities.output import Outputs
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import SchedulerError
from llview_tui.base.pacing import paced
from llview_tui.model.address import Address, with_tasks
from llview_tui.model.elements import Job, JobFiles
from llview_tui.model.idset import IdSet
from llview_tui.model.outcome import is_over
from llview_tui.monitor.history.keeper import Keeper


class Index:
    """Finds many addresses among many jobs."""

    def __init__(self, cluster: Cluster, jobs: Iterable[Job]) -> None:
        self._alias = cluster.backend.alias
        self._rows: dict[str, list[Job]] = {}
        for job in paced(sorted(jobs, key=lambda job: job.serial)):
            for name in {job.family, self._alias(job)}:
                self._rows.setdefault(name, []).append(job)

    def rows(self, address: Address) -> list[Job]:
        return address.select(self._rows.get(address.family, ()), self._alias)


async def listed(cluster: Cluster, addresses: Iterable[Address], fresh: bool = False) -> Index:
    """What the queue itself has of these jobs."""
    listing = await cluster.backend.find([one.family for one in addresses], fresh)
    return Index(cluster, listing.items)


async def find_jobs(
    cluster: Cluster, addresses: Sequence[Address], fresh: bool = False
) -> list[list[Job]]:
    """For each address its rows, in the order of their ids; none for an unknown one."""
    index = await listed(cluster, addresses, fresh)
    found = [index.rows(address) for address in addresses]
    lacking = [one for one, rows in zip(addresses, found, strict=True) if not rows]
    past = await past_runs(cluster, lacking, trust_store=True)
    return [rows or past.rows(one) for one, rows in zip(addresses, found, strict=True)]


async def with_past(cluster: Cluster, addresses: Sequence[Address], live: Index) -> Index:
    """Adds the jobs, and the tasks of arrays, that have ended and that the queue has forgotten."""
    families = {one.family: live.rows(Address(one.family)) for one in addresses}
    # An array whose waiting tasks were cancelled can show as a plain job.
    doubtful = [
        one for one in addresses if not live.rows(one) or any(j.array for j in families[one.family])
    ]
    past = await past_runs(cluster, doubtful, trust_store=False)
    jobs = (
        _latest([*past.rows(Address(family)), *rows], rows) for family, rows in families.items()
    )
    return Index(cluster, {job.key: job for rows in jobs for job in rows}.values())


async def past_runs(cluster: Cluster, addresses: Sequence[Address], trust_store: bool) -> Index:
    """The last run of each. With `trust_store`, one that is stored whole is not asked about."""
    if not addresses or Accounting.name not in cluster.abilities:
        return Index(cluster, ())
    keeper, families = Keeper(cluster), list(dict.fromkeys(one.family for one in addresses))
    runs = await keeper.with_store(lambda store: [j for one in families for j in store.family(one)])
    stored = Index(cluster, runs)
    wanted = [
        one.family for one in addresses if not (trust_store and _is_whole(one, stored.rows(one)))
    ]
    try:
        runs += await keeper.account_for(list(dict.fromkeys(wanted)))
    except SchedulerError as error:
        if not all(map(stored.rows, addresses)):
            raise SchedulerError(
                f"The job is not in the queue, and the accounting does not answer: {error}"
            ) from None
    by_family: dict[str, list[Job]] = {}
    for job in runs:
        by_family.setdefault(job.family, []).append(job)
    return Index(cluster, (job for rows in by_family.values() for job in _latest(rows, ())))


def _is_whole(address: Address, rows: Sequence[Job]) -> bool:
    one_job = len(address.tasks) == 1 if address.tasks else not any(job.array for job in rows)
    return bool(rows) and one_job and all(job.finished for job in rows)


def _latest(runs: Sequence[Job], live: Sequence[Job]) -> list[Job]:
    """Of one family, each task's newest run. Later ones in the list win over their equals."""
    in_queue = set(map(id, live))
    ordered = sorted(runs, key=lambda job: (id(job) in in_queue, job.submitted or 0))[::-1]
    kept: list[Job] = []
    ids, tasks = set[str](), set[int]()
    for job in paced(ordered):
        # An id that was used again long after belongs to another job.
        same = id(job) in in_queue or (job.user, job.name) == (ordered[0].user, ordered[0].name)
        if not (same or job.het_id) or job.id in ids:
            continue
        part: Job | None = job
        if job.array:
            part = with_tasks(job, IdSet(set(job.array.tasks) - tasks))
            tasks.update(job.array.tasks)
        ids.add(job.id)
        kept += filter(None, [part])
    return kept


async def job_files(cluster: Cluster, job: Job) -> JobFiles:
    outputs, kept = cluster.use(Outputs), None
    # While it is in the queue its files can still be changed, so the scheduler has the last word.
    if is_over(job) and Accounting.name in cluster.abilities:
        kept = await Keeper(cluster).with_store(lambda store: store.files(job))
    return await outputs.files(job, kept)
