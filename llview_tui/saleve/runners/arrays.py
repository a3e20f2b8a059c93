"""Runs rounds as job arrays, with one pack in each array task."""

import math
import posixpath
import shlex
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence

from llview_tui.backends.abilities.control import Control
from llview_tui.backends.abilities.launch import Launcher
from llview_tui.backends.base import Listing
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError, SchedulerError
from llview_tui.launch import pipeline
from llview_tui.model.actions import Action, Request
from llview_tui.model.address import Address, address_of, tasks_of
from llview_tui.model.elements import Job
from llview_tui.model.launch import BY_NAME, LaunchConfig
from llview_tui.model.offer import Offer
from llview_tui.model.outcome import is_over
from llview_tui.saleve.rounds import JOB_OUTPUT, Round, Spec
from llview_tui.saleve.runners.base import Alive, Runner, Shape

#: Gives the user's jobs as someone else has listed them, or None if they have not yet.
Listed = Callable[[], Awaitable[Listing[Job] | None]]

#: Where nothing else binds, a task is packed into this many array tasks.
USUAL_PACKS = 200
#: A shorter job costs the scheduler more than it is worth.
_SHORTEST_JOB_SECONDS = 120
#: Added to a job's time limit, for the worker's own work.
_MARGIN_SECONDS = 60
#: For a submission that has left no id to show up in the queue.
_DOUBT_SECONDS = 30
#: A job with the round's id but another name was renamed, unless it came much later or earlier.
_SAME_JOB_SECONDS = 600


def pack_size(instances: int, packs: int, each: float | None, longest: float) -> int:
    """`each` is an instance's time limit, and `longest` that of a job."""
    size = math.ceil(instances / packs)
    if each:
        size = max(size, int(_SHORTEST_JOB_SECONDS // each))
        if longest < math.inf:
            size = min(size, int((longest - _MARGIN_SECONDS) // each))
    return max(1, size)


class Arrays(Runner):
    def __init__(self, cluster: Cluster, site: str, listed: Listed | None = None) -> None:
        self._cluster, self.site, self._listed = cluster, site, listed
        self._listing: Listing[Job] | None = None
        self._failure: LlviewError | None = None
        self._asked = -math.inf

    async def shape(self, spec: Spec, instances: int) -> Shape:
        offer = await self._cluster.use(Launcher).offer()
        site_limit = self._cluster.config.limits.array_tasks or None
        limits = [
            one for one in (offer.highest_task, offer.most_tasks, site_limit) if one is not None
        ]
        most = max(1, min(limits, default=instances))
        each, longest = _time_of_one(spec), _longest_job(offer, spec.values)
        usual, largest = (
            pack_size(instances, n, each, longest) for n in (min(most, USUAL_PACKS), 1)
        )
        return Shape(spec.pack or usual, most, spec.pack or largest)

    async def start(self, spec: Spec, folder: str, round: Round) -> str:
        launcher, packs = self._cluster.use(Launcher), len(round.packs)
        values = {**spec.values, "name": round.name, "stdout": JOB_OUTPUT}
        if "tasks" in values and "mpirun" in (d.name for d in (await launcher.offer()).definitions):
            # Each rank would run the whole pack. An instance that wants ranks starts them itself.
            values["mpirun"] = "no"
        if packs > 1:
            values["array"] = f"1-{packs}" + f"%{spec.processes}" * bool(spec.processes)
        if each := _time_of_one(spec):
            longest = max(each, _longest_job(await launcher.offer(), spec.values))
            seconds = min(each * len(round.of_pack(1)) + _MARGIN_SECONDS, longest)
            values["time_limit"] = f"{seconds:.0f}s"
        worker = shlex.join(["/bin/sh", f"{posixpath.dirname(folder)}/worker.sh", folder])
        index = f'"${launcher.task_variable}"' if packs > 1 else "1"
        config = LaunchConfig(
            values=values,
            commands=f"exec {worker} {index}\n",
            folder=folder,
            modules=tuple(spec.modules),
        )
        return await pipeline.launch(self._cluster, config)

    async def alive(self, folder: str, round: Round, now: float) -> Alive:
        listing = await self._recent_listing()
        jobs = _jobs_of(round, listing.items) if listing else []
        if listing is None or listing.taken <= round.sent + _DOUBT_SECONDS * (not round.job):
            return Alive(round.packs, (round.job,) if round.job else ())
        families = tuple({job.family: None for job in jobs})
        if all(job.array for job in jobs):
            return Alive(tasks_of(map(address_of, jobs)), families)
        return Alive(round.packs, families)

    async def stop(self, rounds: Sequence[tuple[str, Round]]) -> None:
        control, backend = self._cluster.use(Control), self._cluster.backend
        jobs = (await backend.find([one.job for _, one in rounds if one.job], fresh=True)).items
        if not all(one.job for _, one in rounds):
            jobs += (await backend.jobs(mine=True)).items
        mine = [job for job in jobs if job.user == backend.user]
        families = {job.family for _, one in rounds for job in _jobs_of(one, mine)}
        if not families:
            return
        refusals = await control.act(Request(Action.CANCEL), [Address(one) for one in families])
        # A job that has ended meanwhile is refused too, which does no harm.
        refused = [one.address.family for one in refusals]
        left = (await backend.find(refused, fresh=True)).items if refusals else []
        if any(one.doubtful for one in refusals) or not all(job.finished for job in left):
            raise SchedulerError(f"Job {refused[0]} was not cancelled: {refusals[0].message}")

    async def _recent_listing(self) -> Listing[Job] | None:
        """One serves every task. A failure stands until it is time to ask again."""
        if self._listed:
            return await self._listed()
        if time.monotonic() - self._asked >= self._cluster.config.polling.mine_seconds:
            self._asked, self._failure = time.monotonic(), None
            try:
                self._listing = await self._cluster.backend.jobs(mine=True)
            except LlviewError as error:
                self._failure = error
        if self._failure:
            raise self._failure.with_traceback(None)
        return self._listing


def _jobs_of(round: Round, jobs: Sequence[Job]) -> list[Job]:
    def renamed(job: Job) -> bool:
        near = abs((job.submitted or round.sent) - round.sent) < _SAME_JOB_SECONDS
        return job.family == round.job and near

    return [job for job in jobs if not is_over(job) and (job.name == round.name or renamed(job))]


def _time_of_one(spec: Spec) -> float | None:
    """None also for no limit, and for a value that the launch will refuse."""
    try:
        seconds: float = BY_NAME["time_limit"].type.parse(spec.values.get("time_limit", "0"))
    except ValueError:
        return None
    return seconds if seconds < math.inf else None


def _longest_job(offer: Offer, values: Mapping[str, str]) -> float:
    chosen = {**offer.implied(values), **values}
    queue, qos = offer.queues.get(chosen.get("queue", "")), offer.qos.get(chosen.get("qos", ""))
    account = offer.account_for(chosen.get("account", ""), chosen.get("queue", ""))
    tables = [one.limits for one in (queue, qos, account) if one] + (
        [queue.policy] if queue else []
    )
    return min((one["time_limit"].value for one in tables if "time_limit" in one), default=math.inf)
