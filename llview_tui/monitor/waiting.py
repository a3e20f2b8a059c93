"""Waiting for jobs to end."""

import asyncio
import time
from collections.abc import Callable, Sequence

from llview_tui.backends.abilities.history import History
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LoginError, SchedulerError, TransportError
from llview_tui.model.address import Address, address_of, tasks_of, with_tasks
from llview_tui.model.elements import Job
from llview_tui.model.outcome import as_vanished, is_over
from llview_tui.monitor.history.keeper import Keeper
from llview_tui.monitor.lookup import Index, listed, with_past
from llview_tui.monitor.schedule import REST_FACTOR

_FIRST_PAUSE_SECONDS = 2
_GROWTH = 1.6


async def wait_for(
    cluster: Cluster,
    addresses: Sequence[Address],
    on_outage: Callable[[str], object] = lambda cause: None,
) -> list[list[Job]]:
    """For each address, its rows once they are all over. An outage is waited out."""
    config, pause, failing = cluster.config, float(_FIRST_PAUSE_SECONDS), False
    longest, called = config.polling.mine_seconds, time.time()
    seen: dict[Address, dict[str, Job]] = {address: {} for address in addresses}
    while True:
        began = time.monotonic()
        try:
            index = await listed(cluster, addresses)
        except (SchedulerError, TransportError) as error:
            if isinstance(error, LoginError):
                raise
            if not failing:
                on_outage(str(error))
            failing = True
        else:
            failing = False
            for address, rows in seen.items():
                rows.update((job.key, job) for job in index.rows(address))
            # An answer that a site's limit has kept may be from before a requeue.
            current = index.taken >= called or not config.limits.min_interval_seconds
            over = all(is_over(job) for address in seen for job in index.rows(address))
            if not cluster.backend.live or (over and current):
                break
        await asyncio.sleep(max(min(pause, longest), (time.monotonic() - began) * REST_FACTOR))
        pause = min(pause * _GROWTH, longest)
    try:
        if History.name in cluster.abilities:
            await Keeper(cluster).keep(
                [j for rows in seen.values() for j in rows.values()], index.taken
            )
        index = await with_past(cluster, addresses, index)
    except (SchedulerError, TransportError) as error:
        on_outage(str(error))
    return [_outcomes(address, index, list(seen[address].values())) for address in addresses]


def _outcomes(address: Address, final: Index, seen: Sequence[Job]) -> list[Job]:
    """What is known at the end, and then what was seen on the way and is not among it."""
    rows = final.rows(address)
    ids, tasks = {job.id for job in rows}, tasks_of(map(address_of, rows))
    # Ended ones first, and of those the newest run.
    for job in sorted(seen, key=lambda job: (job.finished, job.submitted or 0), reverse=True):
        rest = with_tasks(job, job.array.tasks - tasks) if job.array else job
        if rest and rest.id not in ids:
            rows.append(rest if rest.finished else as_vanished(rest))
            ids.add(rest.id)
            tasks = tasks | rest.array.tasks if rest.array else tasks
    return sorted(rows, key=lambda job: job.serial)
