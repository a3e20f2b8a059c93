"""`wait`."""

import asyncio
import sys
from collections.abc import Sequence
from typing import Any

import click

from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.listings import Found, print_found
from llview_tui.cli.options import format_option
from llview_tui.cli.sources import source_options
from llview_tui.cli.targets import JobId, Target, targets
from llview_tui.model.address import Address, address_of, tasks_of
from llview_tui.model.elements import Job
from llview_tui.model.outcome import history_fields
from llview_tui.model.status import JobStatus
from llview_tui.monitor.waiting import wait_for

FAILED, NOT_KNOWN = 3, 4
_COLUMNS = ("id", "name", "status", "cause", "exit_code", "elapsed")


@click.command(cls=Command)
@click.argument("ids", nargs=-1, required=True, type=JobId(), metavar="ID...")
@format_option
@source_options
def wait(ids: tuple[Address, ...], form: str, **options: Any) -> None:
    """Wait until jobs have ended. Exits 3 if one failed, and 4 if an outcome is unknown."""
    found, unseen = asyncio.run(_wait(ids, options))
    print_found(found, history_fields(0), _COLUMNS, form, name_clusters=len(found) > 1)
    sys.stdout.flush()
    terminal.warn(f"Neither the queue nor the history has a job {address}." for address in unseen)
    statuses = {job.status for one in found for job in one.elements}
    if JobStatus.EXIT in statuses:
        sys.exit(FAILED)
    sys.exit(NOT_KNOWN if unseen or statuses - {JobStatus.DONE} else 0)


async def _wait(
    ids: Sequence[Address], options: dict[str, Any]
) -> tuple[list[Found], list[Address]]:
    unseen: list[Address] = []

    async def on_cluster(group: Sequence[Target]) -> Found:
        addresses = [target.address for target in group]
        rows = await wait_for(
            group[0].cluster, addresses, lambda cause: terminal.warn([f"Still waiting: {cause}"])
        )
        unseen.extend(filter(None, map(_not_among, addresses, rows)))
        jobs = {(job.key, job.id): job for some in rows for job in some}
        return Found(history_fields(0), list(jobs.values()), 0, group[0].name)

    async with targets(ids, options, deferred=True) as found:
        groups: dict[int, list[Target]] = {}
        for target in found:
            groups.setdefault(id(target.cluster), []).append(target)
        return await asyncio.gather(*map(on_cluster, groups.values())), unseen


def _not_among(address: Address, rows: Sequence[Job]) -> Address | None:
    if address.tasks:
        tasks = address.tasks - tasks_of(map(address_of, rows))
        return address._replace(tasks=tasks) if tasks else None
    return None if rows else address
