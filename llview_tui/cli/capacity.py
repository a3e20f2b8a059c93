"""`free`, `gpus` and `timeline`."""

from typing import Any

import click

from llview_tui.backends.abilities.reservations import Reservations
from llview_tui.backends.base import Backend
from llview_tui.backends.source import DIRECT
from llview_tui.base.errors import SchedulerError
from llview_tui.base.text import plural
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.listings import Found, list_jobs, listing_options, run_listing, warn_if_lacking
from llview_tui.model.capacity import capacities
from llview_tui.model.capacity_fields import (
    ALL,
    QueueSupply,
    entry_fields,
    holder_fields,
    supply_fields,
)
from llview_tui.model.forecast import extent, forecast, reservations_in
from llview_tui.model.gpu_holders import gpu_holders
from llview_tui.model.reservations import Calendar, Reservation
from llview_tui.model.snapshot import Snapshot, by_key

_FREE_COLUMNS = (
    *("queue", "resource", "gpu_kind", "free", "total", "idle_nodes"),
    *("node", "node_cpus", "node_memory", "node_gpus"),
)
_GPU_COLUMNS = ("user", "gpu_kind", "gpus", "first_end", "last_end", "nodes", "jobs")
_TIMELINE_COLUMNS = ("kind", "id", "name", "user", "queue", "start", "end", "cpus", "gpus", "nodes")
_SPARE_OF_TIMELINE = ("nodes", "gpus", "queue", "cpus", "user")


@click.command(cls=Command)
@listing_options("resource:gpus free>0")
def free(**options: Any) -> None:
    """Show what is free right now: CPUs, memory and GPUs, by queue."""

    async def find(backend: Backend) -> Found:
        nodes, queues = await backend.nodes(), await backend.queues()
        warn_if_lacking(backend, "nodes", "queues")
        rows = [
            QueueSupply(one.queue.name if one.queue else ALL, supply)
            for one in capacities(Snapshot(nodes=by_key(nodes.items), queues=by_key(queues.items)))
            for supply in one.supplies
        ]
        return Found(supply_fields(), rows, nodes.taken, needs_all_jobs=False)

    run_listing(find, supply_fields(), _FREE_COLUMNS, **options)


@click.command(cls=Command)
@listing_options("user:ada gpus>1")
def gpus(**options: Any) -> None:
    """Show who holds the GPUs, and until when."""

    async def find(backend: Backend) -> Found:
        jobs = await list_jobs(backend)
        try:
            nodes = (await backend.nodes()).items
        except SchedulerError as error:
            terminal.warn([f"The kinds of GPU are not known: {error}"])
            nodes = []
        warn_if_lacking(backend, "jobs", "nodes")
        holders = gpu_holders(Snapshot(jobs=by_key(jobs.items), nodes=by_key(nodes)))
        return Found(holder_fields(), holders, jobs.taken)

    run_listing(find, holder_fields(), _GPU_COLUMNS, **options)


@click.command(cls=Command)
@listing_options("user:ada kind:predicted")
def timeline(**options: Any) -> None:
    """List running jobs, predicted starts and reservations."""

    async def find(backend: Backend) -> Found:
        jobs, calendar = await list_jobs(backend), await _calendar(backend)
        warn_if_lacking(backend, "jobs")
        now = jobs.taken
        ahead = forecast(by_key(jobs.items).values(), calendar.reservations, now)
        untold = f"No start is estimated for {plural(ahead.unestimated, 'waiting job')}."
        terminal.warn(filter(None, [calendar.caveat, untold if ahead.unestimated else ""]))
        queues: dict[Reservation, tuple[str, ...]] = dict.fromkeys(ahead.reservations, ())
        for queue in (await backend.queues()).items if queues else ():
            for reservation in reservations_in(ahead.reservations, queue, now):
                queues[reservation] += (queue.name,)
        entries = sorted(ahead.entries, key=lambda entry: extent(entry, now)[0] or 0)
        return Found(entry_fields(now, queues), entries, now)

    run_listing(find, entry_fields(0, {}), _TIMELINE_COLUMNS, spare=_SPARE_OF_TIMELINE, **options)


async def _calendar(backend: Backend) -> Calendar:
    if Reservations.name not in backend.abilities:
        can_have = (await backend.machine()).system != DIRECT
        return Calendar(caveat="This source does not tell of reservations." * can_have)
    return await backend.use(Reservations).calendar()
