"""From the ids that a user gives to jobs, whether they are in the queue or long gone."""

from collections.abc import Container, Iterable, Sequence

from llview_tui.backends.abilities.history import History
from llview_tui.backends.abilities.output import Outputs
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import SchedulerError
from llview_tui.base.pacing import paced
from llview_tui.model.address import Address, with_tasks
from llview_tui.model.elements import Job, JobFiles
from llview_tui.model.idset import IdSet
from llview_tui.model.status import JobStatus
from llview_tui.monitor.history.keeper import Keeper


class Index:
    """Finds many addresses among many jobs."""

    def __init__(self, cluster: Cluster, jobs: Iterable[Job], taken: float = 0) -> None:
        self.taken = taken
        self._alias = cluster.backend.alias
        self._rows: dict[str, list[Job]] = {}
        #: By array: its rows of one task, by that task; and its ranges.
        self._arrays: dict[str, tuple[dict[int, Job], list[Job]]] = {}
        for job in paced(sorted(jobs, key=lambda job: job.serial)):
            for name in {job.family, self._alias(job)}:
                self._rows.setdefault(name, []).append(job)
            if job.array:
                single, ranges = self._arrays.setdefault(job.family, ({}, []))
                if job.tasks == 1:
                    single[next(iter(job.array.tasks))] = job
                else:
                    ranges.append(job)

    def is_array(self, family: str) -> bool:
        return family in self._arrays

    def rows(self, address: Address) -> list[Job]:
        near = self._rows.get(address.family, [])
        if address.tasks and self.is_array(address.family) and len(address.tasks) < len(near):
            single, ranges = self._arrays[address.family]
            near = [*filter(None, map(single.get, address.tasks)), *ranges]
        return address.select(near, self._alias)


async def listed(cluster: Cluster, addresses: Iterable[Address], fresh: bool = False) -> Index:
    """What the queue itself has of these jobs."""
    listing = await cluster.backend.find([one.family for one in addresses], fresh)
    return Index(cluster, listing.items, listing.taken)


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
    families = {name: live.rows(Address(name)) for name in {one.family for one in addresses}}
    # An array whose waiting tasks were cancelled can show as a plain job that never started.
    doubtful = [
        Address(name)
        for name, rows in families.items()
        if not rows or any(job.array or job.started is None for job in rows)
    ]
    past = await past_runs(cluster, doubtful, False, {name for name in families if families[name]})
    jobs: dict[tuple[str, str], Job] = {}
    for name, rows in families.items():
        earlier = past.rows(Address(name))
        ranges = {job.run for job in earlier if job.array}
        rows = [job for job in rows if job.array or job.run not in ranges]
        jobs.update(((job.key, job.id), job) for job in _latest([*earlier, *rows], rows))
    return Index(cluster, jobs.values())


async def successors_of(cluster: Cluster, jobs: Iterable[Job]) -> dict[str, str]:
    """By a job's id, the job as which a rerun has submitted it again."""
    if History.name not in cluster.abilities:
        return {}
    failed = list(jobs)
    return await Keeper(cluster).with_store(lambda store: store.reruns(failed))


async def past_runs(
    cluster: Cluster, addresses: Sequence[Address], trust_store: bool, in_queue: Container[str] = ()
) -> Index:
    """The last run of each. With `trust_store`, one that is stored whole is not asked about."""
    if not addresses or History.name not in cluster.abilities:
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
        if not all(stored.rows(one) or one.family in in_queue for one in addresses):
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
    ordered = sorted(runs, key=lambda job: (id(job) in in_queue, job.submitted or 0, job.finished))[
        ::-1
    ]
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
    # One that is UNKNOWN may have left it, with its outcome still to come.
    if (job.finished or job.status is JobStatus.UNKNOWN) and History.name in cluster.abilities:
        kept = await Keeper(cluster).with_store(lambda store: store.files(job))
    return await outputs.files(job, kept)
