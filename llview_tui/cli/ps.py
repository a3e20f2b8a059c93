"""`ps`."""

import asyncio
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import click

from llview_tui.backends.abilities.processes import Processes
from llview_tui.base import output
from llview_tui.base.errors import LlviewError
from llview_tui.base.units import format_duration, format_size
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.options import format_option
from llview_tui.cli.sources import source_options
from llview_tui.cli.targets import JobId, targets
from llview_tui.model import hostlist
from llview_tui.model.address import Address
from llview_tui.model.elements import Job
from llview_tui.model.steps import Activity
from llview_tui.monitor.processes import look_into, why_no_processes

#: Each costs the scheduler a step.
_MOST_JOBS = 16
_AT_ONCE = 4


class _Column(NamedTuple):
    key: str
    #: Empty for one that is only in JSON and CSV.
    title: str
    #: Numbers have one, and stand to the right.
    format: Callable[[Any], str] | None = None


_USE = (
    _Column("cpu_seconds", "CPU time", format_duration),
    _Column("memory_bytes", "Memory", format_size),
)
_PROCESS_COLUMNS = (
    *(_Column("node", "Node"), _Column("step", "Step"), _Column("rank", "Rank", str)),
    *(_Column("pid", "Pid", str), _Column("parent_pid", ""), _Column("state", "State")),
    *(_Column("cpu_percent", "CPU", "{:.0f}%".format), *_USE, _Column("command", "Command")),
)
_STEP_COLUMNS = (
    *(_Column("step", "Step"), _Column("name", "Name"), _Column("state", "State")),
    *(_Column("tasks", "Tasks", str), _Column("elapsed_seconds", "Elapsed", format_duration)),
    *(*_USE, _Column("nodes", "Nodes")),
)


@click.command(cls=Command)
@click.argument("address", metavar="ID", type=JobId())
@click.option("--steps", is_flag=True, help="List the job's steps instead, which starts nothing.")
@format_option
@source_options
def ps(address: Address, steps: bool, form: str, **options: Any) -> None:
    """List a running job's processes by node, with rank, state, CPU and memory."""
    cluster, seen = asyncio.run(_look(address, steps, options))
    looked = any(activity.looked for _, activity in seen)
    notes = [
        f"{job.id}: {note}" if len(seen) > 1 else note for job, one in seen for note in one.notes
    ]
    if not looked and any(activity.silent for _, activity in seen):
        raise LlviewError(notes[0], "--steps lists the job's steps.")
    terminal.warn(notes)
    # A script gets the keys that it asked for, whatever is known.
    steps = steps or (form == "table" and not looked)
    columns = _STEP_COLUMNS if steps else _PROCESS_COLUMNS
    records = [
        {"cluster": cluster, "id": job.id} | {column.key: row.get(column.key) for column in columns}
        for job, activity in seen
        for row in _rows(activity)
    ]
    if form == "json":
        output.write_json(records, sys.stdout)
    elif form == "csv":
        output.write_csv(["cluster", "id", *(one.key for one in columns)], records, sys.stdout)
    else:
        _write_table([*[_Column("id", "Id")] * (len(seen) > 1), *columns], records)


async def _look(
    address: Address, only_steps: bool, options: dict[str, Any]
) -> tuple[str, list[tuple[Job, Activity]]]:
    async with targets([address], options) as (target,):
        target.cluster.use(Processes)
        jobs = [job for job in target.jobs if not why_no_processes(job)]
        if not jobs:
            raise LlviewError(why_no_processes(target.jobs[-1]))
        if len(jobs) > _MOST_JOBS:
            raise LlviewError(
                f"{address} has {len(jobs):,} running tasks",
                f"Name at most {_MOST_JOBS} of them, as in {jobs[0].id}.",
            )
        turns = asyncio.Semaphore(_AT_ONCE)

        async def look(job: Job) -> tuple[Job, Activity]:
            async with turns:
                return job, await look_into(target.cluster, job, only_steps)

        return target.name, await asyncio.gather(*map(look, jobs))


def _rows(activity: Activity) -> list[Mapping[str, Any]]:
    if activity.looked:
        return [vars(process) for process in activity.processes]
    return [
        vars(step) | {"step": step.id, "nodes": hostlist.expand(step.nodes)}
        for step in activity.steps
    ]


def _write_table(columns: Sequence[_Column], records: Sequence[Mapping[str, Any]]) -> None:
    def cell(column: _Column, value: Any) -> str:
        if isinstance(value, list):
            return hostlist.fold(value)
        return "" if value is None else (column.format or str)(value)

    shown = [column for column in columns if column.title]
    rows = ([cell(column, record[column.key]) for column in shown] for record in records)
    right = {index for index, column in enumerate(shown) if column.format}
    output.write_table([column.title for column in shown], rows, right, sys.stdout)
