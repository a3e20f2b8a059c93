"""`why`."""

import asyncio
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

import click

from llview_tui.base import output, units
from llview_tui.base.text import visible
from llview_tui.cli.help import Command
from llview_tui.cli.options import format_option
from llview_tui.cli.sources import source_options
from llview_tui.cli.targets import JobId, Target, targets
from llview_tui.model.address import Address, address_of
from llview_tui.model.elements import Job
from llview_tui.model.status import JobStatus
from llview_tui.monitor.why import Explanation, explain_all

_KEYS = (
    *("cluster", "id", "name", "status", "reason", "sentence", "queue", "rank", "waiting"),
    "expected_start",
)


#: With its cluster's name.
_Explained = tuple[str, Job, Explanation]


@click.command(cls=Command)
@click.argument("addresses", metavar="ID...", type=JobId(), nargs=-1, required=True)
@format_option
@source_options
def why(addresses: Sequence[Address], form: str, **options: Any) -> None:
    """Say why jobs wait, their rank in the queue, and when they may start."""
    explained = asyncio.run(_explain(addresses, options))
    if form == "table":
        several = len({cluster for cluster, _, _ in explained}) > 1
        print("\n\n".join(_paragraph(*one, name_cluster=several) for one in explained))
    elif form == "json":
        output.write_json((_record(*one) for one in explained), sys.stdout)
    else:
        output.write_csv(_KEYS, (_record(*one) for one in explained), sys.stdout)


async def _explain(addresses: Sequence[Address], options: dict[str, Any]) -> list[_Explained]:
    """In the order of the ids, each row once. Each cluster's queue is listed once."""
    async with targets(addresses, options) as found:
        rows = {(id(t.cluster), job.key, job.id): (t, job) for t in found for job in _meant(t)}
        told: dict[object, Explanation] = {}
        for number, cluster in {id(one.cluster): one.cluster for one in found}.items():
            own = [key for key in rows if key[0] == number]
            explanations = await explain_all(cluster, [rows[key][1] for key in own])
            told.update(zip(own, explanations, strict=True))
        return [(target.name, job, told[key]) for key, (target, job) in rows.items()]


def _meant(target: Target) -> list[Job]:
    return [job for job in target.jobs if job.status is JobStatus.PENDING] or target.jobs


def _paragraph(cluster: str, job: Job, explanation: Explanation, name_cluster: bool) -> str:
    label = f"{cluster}:" * name_cluster + address_of(job).label
    texts = map(visible, filter(None, (explanation.sentence, explanation.outlook)))
    lines = (f"  {line}" for text in texts for line in _wrapped(text))
    return "\n".join([visible(f"{label} ({job.name})" if job.name else label), *lines])


def _wrapped(text: str) -> list[str]:
    """A terminal would break it in the middle of a word."""
    if not sys.stdout.isatty():
        return [text]
    room = max(1, shutil.get_terminal_size().columns - 2)
    return textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)


def _record(cluster: str, job: Job, explanation: Explanation) -> dict[str, object]:
    start = explanation.expected_start
    values = (
        *(cluster, job.id, job.name, str(job.status), job.reason, explanation.sentence),
        *(explanation.queue, explanation.rank, explanation.waiting),
        None if start is None else units.iso_time(start),
    )
    return dict(zip(_KEYS, values, strict=True))
