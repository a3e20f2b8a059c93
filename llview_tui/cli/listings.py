"""`jobs`, `nodes` and `queues`."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import click

from llview_tui.backends.base import Backend, Listing
from llview_tui.backends.source import Connection, Source
from llview_tui.base.config import read_user_config
from llview_tui.base.errors import LlviewError, QueryError, SchedulerError
from llview_tui.base.text import visible
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.options import F, format_option
from llview_tui.cli.sources import choose_sources, source_options
from llview_tui.model.attributes import WORD
from llview_tui.model.elements import Job, Node
from llview_tui.model.fields import (
    JOB_ID,
    JOB_STATUS,
    Field,
    Fields,
    job_fields,
    node_fields,
    queue_fields,
)
from llview_tui.model.outcome import has_failed, outcome
from llview_tui.model.query import OUTCOME_FIELDS, Query
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.model.status import JobStatus

_JOB_COLUMNS = (
    *("id", "name", "user", "queue", "status", "state", "cpus", "gpus", "elapsed"),
    *("time_limit", "nodes", "reason"),
)
_NODE_COLUMNS = (
    *("name", "status", "state", "cpus", "cpus_used", "gpus", "gpus_used", "load", "queues"),
    *("reason", "jobs"),
)
_QUEUE_COLUMNS = (
    *("name", "status", "state", "nodes", "cpus", "cpus_used", "running", "pending"),
    "time_limit",
)
_SPARE_OF_JOBS = ("state", "gpus", "time_limit", "queue", "cpus")
_SPARE_OF_NODES = ("status", "load", "queues", "gpus_used", "gpus")
_CLUSTER = Field("cluster", "Cluster", "The cluster's name", WORD, get=str)
_WORTH_MENTIONING_SECONDS = 5


@dataclass(frozen=True)
class Found:
    fields: Fields
    elements: Sequence[Any]
    taken: float
    cluster: str = ""
    #: Whether other users' jobs would change it.
    needs_all_jobs: bool = True


def listing_options(example: str) -> Callable[[F], F]:
    """`example` is a filter in the command's own fields."""
    query = click.option(
        "--filter", "query", default="", metavar="QUERY", help=f"Such as '{example}'."
    )
    return lambda command: source_options(query(format_option(command)))


@click.command(cls=Command)
@click.option("--me", is_flag=True, help="Only my jobs.")
@click.option("--all", "finished", is_flag=True, help="Also those that ended in the last minutes.")
@listing_options("user:ada cpus>64")
def jobs(me: bool, finished: bool, **options: Any) -> None:
    """List everyone's unfinished jobs."""

    async def find(backend: Backend) -> Found:
        listing = await list_jobs(backend, me)
        warn_if_lacking(backend, "jobs")
        query = Query(options["query"], job_fields(0))
        if query.asks_for("user") and not all(job.user for job in listing.items):
            terminal.warn(["The source leaves out user names, so the filter misses those jobs."])
        everything = finished or query.asks_for(*OUTCOME_FIELDS) or not backend.live
        listed = [job for job in by_key(listing.items).values() if everything or not job.finished]
        listed.sort(key=lambda job: job.serial)
        return Found(job_fields(listing.taken), listed, listing.taken, needs_all_jobs=not me)

    run_listing(find, job_fields(0), _JOB_COLUMNS, spare=_SPARE_OF_JOBS, **options)


@click.command(cls=Command)
@click.option("--me", is_flag=True, help="Only nodes that run a job of mine.")
@listing_options("status:ok gpus>0")
def nodes(me: bool, **options: Any) -> None:
    """List the nodes, with their load and their jobs."""

    async def find(backend: Backend) -> Found:
        all_jobs, all_nodes = await list_jobs(backend), await backend.nodes()
        warn_if_lacking(backend, "nodes")
        snapshot = _snapshot(all_jobs.items, all_nodes.items)
        listed = [
            node
            for node in snapshot.nodes.values()
            if not me or any(job.user == backend.user for job in snapshot.jobs_on(node))
        ]
        return Found(node_fields(snapshot), listed, all_jobs.taken)

    run_listing(find, node_fields(Snapshot()), _NODE_COLUMNS, spare=_SPARE_OF_NODES, **options)


@click.command(cls=Command)
@click.option("--me", is_flag=True, help="Only queues that hold an unfinished job of mine.")
@listing_options("status:ok time_limit>=1d")
def queues(me: bool, **options: Any) -> None:
    """List the queues, or partitions."""

    async def find(backend: Backend) -> Found:
        all_jobs, all_queues = await list_jobs(backend), await backend.queues()
        warn_if_lacking(backend, "queues")
        snapshot = _snapshot(all_jobs.items, await _nodes_if_allowed(backend))
        own = [job for job in snapshot.jobs.values() if job.user == backend.user]
        used = {name for job in own if not job.finished for name in job.queues}
        listed = [q for q in by_key(all_queues.items).values() if not me or q.name in used]
        fields = queue_fields(snapshot)
        if backend.lacks("jobs"):
            fields = _blanked(fields, "running", "pending")
        return Found(fields, listed, all_jobs.taken)

    run_listing(find, queue_fields(Snapshot()), _QUEUE_COLUMNS, **options)


def _snapshot(all_jobs: list[Job], all_nodes: list[Node]) -> Snapshot:
    ordered = sorted(all_jobs, key=lambda job: job.serial)
    return Snapshot(jobs=by_key(ordered), nodes=by_key(all_nodes))


async def _nodes_if_allowed(backend: Backend) -> list[Node]:
    """A site may hide its nodes and still show its queues."""
    try:
        return (await backend.nodes()).items
    except SchedulerError as error:
        terminal.warn([f"The CPUs in use are not known: {error}"])
        return []


async def list_jobs(backend: Backend, mine: bool = False) -> Listing[Job]:
    listing = await backend.jobs(mine)
    if listing.problem and listing.others_taken is None:
        raise listing.problem
    terminal.warn([str(listing.problem)] if listing.problem else [])
    return listing


def warn_if_lacking(backend: Backend, *topics: str) -> None:
    """An empty table would pass for an empty cluster, when the wrong file was given."""
    terminal.warn(filter(None, map(backend.lacks, topics)))


def _blanked(fields: Fields, *names: str) -> Fields:
    kept = (replace(one, get=lambda _: None) if one.name in names else one for one in fields)
    return Fields(kept, fields.text)


Finder = Callable[[Backend], Awaitable[Found]]


async def _ask_source(source: Source, find: Finder) -> Found | LlviewError:
    connection = Connection(source, terminal.ask)
    try:
        cluster = await connection.open()
        terminal.warn(cluster.warnings)
        began = time.time()
        found = await find(cluster.backend)
        machine = await cluster.backend.machine()
    except LlviewError as error:
        return error
    finally:
        await connection.close()
    if machine.hides_jobs and found.needs_all_jobs:
        terminal.warn([f"{machine.name} may hide other users' jobs."])
    terminal.warn(cluster.backend.remarks())
    limit, age = cluster.config.limits.min_interval_seconds, time.time() - found.taken
    asked = cluster.backend.live and source.lml is None
    if limit and asked and found.taken < began - _WORTH_MENTIONING_SECONDS:
        terminal.warn([f"This listing is {age:.0f} s old: one call is allowed every {limit:g} s."])
    return replace(found, cluster=source.name or machine.name)


def checked_filter(text: str, fields: Fields) -> Query:
    try:
        return Query(text, fields)
    except QueryError as error:
        raise click.UsageError(visible(str(error))) from None


def run_listing(
    find: Finder,
    fields: Fields,
    columns: Sequence[str],
    form: str,
    query: str,
    spare: Sequence[str] = (),
    **options: Any,
) -> None:
    checked_filter(query, fields)
    user = read_user_config()
    terminal.warn(user.warnings)
    sources = choose_sources(user, **options)

    async def ask_all() -> list[Found | LlviewError]:
        return await asyncio.gather(*(_ask_source(source, find) for source in sources))

    answers = asyncio.run(ask_all())
    found = [
        replace(answer, elements=Query(query, answer.fields).select(answer.elements))
        for answer in answers
        if isinstance(answer, Found)
    ]
    if found:
        print_found(found, fields, columns, form, name_clusters=len(sources) > 1, spare=spare)
        # At exit it would be too late to report a closed pipe or a full disk.
        sys.stdout.flush()
    failures = [
        f"{source.label}: {answer}" if len(sources) > 1 else str(answer)
        for source, answer in zip(sources, answers, strict=True)
        if isinstance(answer, LlviewError)
    ]
    if failures:
        raise LlviewError("; ".join(failures))


def _cell(field: Field, element: Any) -> str:
    """For people: an id as the scheduler prints it, and a status in the interface's word."""
    if field.type is JOB_STATUS and element.status is JobStatus.EXIT:
        return "failed" if has_failed(element) else outcome(element)
    return str(element.label if field.type is JOB_ID else field.of(element))


def print_found(
    found: list[Found],
    fields: Fields,
    columns: Sequence[str],
    form: str,
    name_clusters: bool,
    spare: Sequence[str] = (),
) -> None:
    from llview_tui.base import output
    from llview_tui.cli.tables import print_table

    rows = ((one, element) for one in found for element in one.elements)
    records = (
        {"cluster": one.cluster, **{f.json_key: f.json_value(element) for f in one.fields}}
        for one, element in rows
    )
    if form == "json":
        output.write_json(records, sys.stdout)
    elif form == "csv":
        output.write_csv(["cluster", *(field.json_key for field in fields)], records, sys.stdout)
    else:
        cells = (
            [one.cluster] * name_clusters + [_cell(one.fields[name], element) for name in columns]
            for one, element in rows
        )
        print_table([_CLUSTER] * name_clusters + [fields[name] for name in columns], cells, spare)
