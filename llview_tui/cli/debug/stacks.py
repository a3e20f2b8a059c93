"""`stacks`."""

import asyncio
import os
import sys
from typing import Any

import click

from llview_tui.base import output
from llview_tui.cli import terminal
from llview_tui.cli.debug import printing
from llview_tui.cli.debug.options import check_target, running, target_options
from llview_tui.cli.help import Command
from llview_tui.cli.options import format_option
from llview_tui.cli.sources import source_options
from llview_tui.debugger.opening import take_stacks
from llview_tui.model.address import Address
from llview_tui.model.idset import IdSet
from llview_tui.model.stacks import Sample, Stack

_KEYS = ("ranks", "count", "frames", "files", "lines", "nodes")


@click.command(cls=Command)
@target_options
@click.option("--threads", is_flag=True, help="Every thread, not only each rank's main one.")
@click.option("--full", is_flag=True, help="Also the frames inside MPI.")
@click.option("--all", "everything", is_flag=True, help="Every stack, even beyond one screen.")
@format_option
@source_options
def stacks(
    address: Address | None,
    pids: tuple[int, ...],
    step: str | None,
    ranks: IdSet | None,
    threads: bool,
    full: bool,
    everything: bool,
    form: str,
    **options: Any,
) -> None:
    """Show where each rank of a running job is, as one call tree. The job runs on."""
    check_target(address, pids, step, ranks)

    async def take() -> Sample:
        async with running(address, pids, step, ranks, options) as (cluster, target):
            return await take_stacks(cluster, target, threads=threads, full=full)

    sample = asyncio.run(take())
    if form == "json":
        output.write_json((_record(sample, one) for one in sample.stacks), sys.stdout)
    elif form == "csv":
        output.write_csv(_KEYS, (_flat(_record(sample, one)) for one in sample.stacks), sys.stdout)
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        click.echo("\n".join(printing.tree(sample, everything, colour)))
    terminal.warn([*printing.problems(sample.problems), *sample.notes])


def _record(sample: Sample, stack: Stack) -> dict[str, Any]:
    return {
        "ranks": str(stack.ranks),
        "count": len(stack.ranks),
        "frames": [frame.function for frame in stack.frames],
        "files": [frame.file for frame in stack.frames],
        "lines": [frame.line for frame in stack.frames],
        "nodes": sample.nodes_of(stack.ranks),
    }


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Names and paths can hold blanks."""
    lists = ("frames", "files", "lines")
    return record | {key: ";".join(str(item or "") for item in record[key]) for key in lists}
