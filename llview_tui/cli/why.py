"""`why`."""

import asyncio
import sys
from typing import Any

import click

from llview_tui.base import output, units
from llview_tui.base.text import visible
from llview_tui.cli.listings import format_option
from llview_tui.cli.sources import source_options
from llview_tui.cli.targets import JobId, targets
from llview_tui.model.address import Address
from llview_tui.model.elements import Job
from llview_tui.model.status import JobStatus
from llview_tui.monitor.why import Explanation, explain_all

_KEYS = (
    *("cluster", "id", "name", "status", "reason", "sentence", "queue", "rank", "waiting"),
    "expected_start",
)


@click.command()
@click.argument("address", metavar="ID", type=JobId())
@format_option
@source_options
def why(address: Address, form: str, **options: Any) -> None:
    """Say why a job waits, its rank in the queue, and when it may start."""
    cluster, explained = asyncio.run(_explain(address, options))
    if form == "table":
        print("\n\n".join(_paragraph(*one) for one in explained))
    elif form == "json":
        output.write_json((_record(cluster, *one) for one in explained), sys.stdout)
    else:
        output.write_csv(_KEYS, (_record(cluster, *one) for one in explained), sys.stdout)


async def _explain(
    address: Address, options: dict[str, Any]
) -> tuple[str, list[tuple[Job, Explanation]]]:
    async with targets([address], options) as (target,):
        waiting = [job for job in target.jobs if job.status is JobStatus.PENDING]
        jobs = waiting or target.jobs
        return target.name, list(zip(jobs, await explain_all(target.cluster, jobs), strict=True))


def _paragraph(job: Job, explanation: Explanation) -> str:
    texts = (f"  {text}" for text in (explanation.sentence, explanation.outlook) if text)
    return "\n".join(map(visible, [f"{job.id} ({job.name})" if job.name else job.id, *texts]))


def _record(cluster: str, job: Job, explanation: Explanation) -> dict[str, object]:
    start = explanation.expected_start
    values = (
        *(cluster, job.id, job.name, str(job.status), job.reason, explanation.sentence),
        *(explanation.queue, explanation.rank, explanation.waiting),
        None if start is None else units.iso_time(start),
    )
    return dict(zip(_KEYS, values, strict=True))
