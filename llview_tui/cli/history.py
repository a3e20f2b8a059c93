"""`history`."""

import asyncio
import sys
from typing import Any

import click

from llview_tui.backends.source import Connection, Source
from llview_tui.base.errors import LlviewError, NotOfferedError
from llview_tui.base.units import parse_period
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.listings import Found, checked_filter, listing_options, print_found
from llview_tui.cli.targets import connections, sources_of
from llview_tui.model.outcome import history_fields
from llview_tui.model.query import Query
from llview_tui.monitor.history.keeper import Past, finished_jobs

COLUMNS = (
    *("id", "name", "queue", "ended", "elapsed", "status", "cause", "exit_code", "cpus"),
    *("cpu_efficiency", "peak_memory", "memory_efficiency"),
)
_SPARE = ("queue", "peak_memory", "cpus", "status", "memory_efficiency", "cpu_efficiency")


@click.command(cls=Command)
@click.option(
    "--from",
    "start",
    type=parse_period,
    metavar="TIME",
    help="Ended since then, such as 2026-03-01.",
)
@click.option("--to", "end", type=parse_period, metavar="TIME", help="Up to and including then.")
@click.option(
    "--me", is_flag=True, expose_value=False, help="Changes nothing: these are always mine."
)
@listing_options("cause:failed cpu_efficiency<25%")
def history(
    start: tuple[int, int] | None,
    end: tuple[int, int] | None,
    form: str,
    query: str,
    **options: Any,
) -> None:
    """List my finished jobs, with their cause and efficiency."""
    fields = history_fields(0)
    checked_filter(query, fields)
    if start and end and start[0] > end[1]:
        raise click.UsageError("--from is after --to.")
    sources = sources_of(options)

    async def ask(connection: Connection) -> Past | LlviewError:
        period = (start[0] if start else None, end[1] if end else None)
        try:
            return await finished_jobs(connection.source, connection.open, *period)
        except NotOfferedError:
            return _no_history(connection.source)
        except LlviewError as error:
            return error

    async def ask_all() -> list[Past | LlviewError]:
        async with connections(sources) as opened:
            return await asyncio.gather(*map(ask, opened))

    found, failures = [], []
    for source, answer in zip(sources, asyncio.run(ask_all()), strict=True):
        label = f"{source.label}: " * (len(sources) > 1)
        if isinstance(answer, LlviewError):
            failures.append(f"{label}{answer}")
            continue
        terminal.warn(label + remark for remark in answer.remarks)
        if answer.problem:
            failures.append(
                f"{label}Only jobs that were stored earlier are listed: {answer.problem}"
            )
        jobs = Query(query, fields).select(answer.jobs)
        found.append(Found(fields, sorted(jobs, key=lambda job: job.ended or 0), 0, answer.name))
    if found:
        print_found(found, fields, COLUMNS, form, name_clusters=len(sources) > 1, spare=_SPARE)
        sys.stdout.flush()
    if failures:
        raise LlviewError("; ".join(failures))


def _no_history(source: Source) -> LlviewError:
    what = "Saved listings have" if source.inputs else "This source has"
    logs = " `acct load` reads accounting logs." * bool(source.inputs)
    return NotOfferedError(
        f"{what} no history",
        f"`jobs --filter status:done,failed` lists the finished jobs that are there.{logs}",
    )
