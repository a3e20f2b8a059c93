"""`cancel`, `hold`, `release`, `suspend`, `resume`, `requeue`, `signal` and `rerun`."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple

import click

from llview_tui.backends.abilities.control import Control
from llview_tui.backends.source import Cluster
from llview_tui.backends.transports.base import Question
from llview_tui.base import output
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import one_line
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.listings import checked_filter
from llview_tui.cli.options import format_option
from llview_tui.cli.sources import source_options
from llview_tui.cli.targets import JobId, connections, sources_of, targets
from llview_tui.launch.rerun import perform
from llview_tui.model.actions import SIGNALS, Action, Reach, Request, parse_signal
from llview_tui.model.address import Address
from llview_tui.model.fields import job_fields
from llview_tui.model.query import OUTCOME_FIELDS, Query
from llview_tui.monitor import wording
from llview_tui.monitor.plan import Choice, Entry, Plan, Result, choice_of, make_plan

_KEYS = ("cluster", "id", "name", "user", "status", "state", "tasks", "result", "message")
_HELP = {
    Action.CANCEL: "End jobs, or take them out of the queue.",
    Action.HOLD: "Keep waiting jobs from starting.",
    Action.RELEASE: "Let held jobs start.",
    Action.SUSPEND: "Pause running jobs. Most sites keep this for administrators.",
    Action.RESUME: "Let suspended jobs go on.",
    Action.REQUEUE: "Put jobs back in the queue, to run from the start.",
    Action.SIGNAL: "Send a signal to running jobs.",
    Action.RERUN: "Run an array's failed tasks, or a failed job, again.",
}


class _Part(NamedTuple):
    """What is to be done on one cluster."""

    cluster: Cluster
    name: str
    plan: Plan


def _command(action: Action) -> click.Command:
    @click.command(action.value, help=_HELP[action], cls=Command)
    @click.argument("ids", nargs=-1, type=JobId(), metavar="[ID]...")
    @click.option("--filter", "query", metavar="QUERY", help="Instead of ids: all that match.")
    @click.option("--all-users", is_flag=True, help="Do not leave other users' jobs alone.")
    @click.option("--dry-run", is_flag=True, help="Only say what would be hit.")
    @click.option("--yes", "-y", is_flag=True, help="Do not ask.")
    @format_option
    @source_options
    def command(
        ids: tuple[Address, ...],
        query: str | None,
        all_users: bool,
        dry_run: bool,
        yes: bool,
        form: str,
        signal: str = "TERM",
        reach: str = "all",
        **options: Any,
    ) -> None:
        if action is Action.SIGNAL:
            _refuse_signal_among(ids)
        if bool(ids) == (query is not None):
            raise click.UsageError("Give the ids of jobs, or else --filter.")
        if query is not None and not checked_filter(query, job_fields(0)):
            raise click.UsageError("The filter is empty. For all your jobs, write user:YOURNAME.")
        ask = terminal.must_confirm(yes or dry_run or options["read_only"])
        request = Request(action, signal, Reach(reach), all_users)
        asyncio.run(_run(request, ids, query, options, form, dry_run, ask))

    return command


def _refuse_signal_among(ids: Sequence[Address]) -> None:
    """A number could be either, and is taken as an id."""
    for address in ids:
        if (name := str(address).upper().removeprefix("SIG")) in SIGNALS:
            raise click.UsageError(f"A signal's name goes after -s: signal -s {name} ID")


async def _run(
    request: Request,
    ids: Sequence[Address],
    query: str | None,
    options: dict[str, Any],
    form: str,
    dry_run: bool,
    ask: bool,
) -> None:
    choosing = _by_id(ids, options) if query is None else _by_filter(query, request, options)
    async with choosing as chosen:
        parts = [
            _Part(cluster, await cluster.name(), await make_plan(cluster, request, choices))
            for cluster, choices in chosen
        ]
        hits = [entry for part in parts for entry in part.plan.hits]
        if hits and ask and not await _agreed(request, parts, hits):
            raise LlviewError("Nothing was changed")
        rows = []
        for cluster, name, plan in parts:
            entries = plan.hits if dry_run or not plan.hits else await perform(cluster, plan)
            rows += [(name, entry) for entry in (*entries, *plan.skipped)]
    _print(request, rows, form, name_clusters=len(parts) > 1)
    if query is not None and not hits:
        terminal.warn([f"No job that matches can be {request.action.done}."])
    _fail_unless_done(request, parts, [entry for _, entry in rows], named=query is None)


Chosen = list[tuple[Cluster, list[Choice]]]


@contextlib.asynccontextmanager
async def _by_id(ids: Sequence[Address], options: dict[str, Any]) -> AsyncIterator[Chosen]:
    async with targets(ids, options, deferred=True) as found:
        chosen: dict[int, tuple[Cluster, list[Choice]]] = {}
        for cluster, _, address, *_ in found:
            choice = Choice(address._replace(cluster=None))
            chosen.setdefault(id(cluster), (cluster, []))[1].append(choice)
        yield list(chosen.values())


@contextlib.asynccontextmanager
async def _by_filter(text: str, request: Request, options: dict[str, Any]) -> AsyncIterator[Chosen]:
    async with connections(sources_of(options)) as opened:
        chosen = []
        for connection in opened:
            try:
                cluster = await connection.open()
                chosen.append((cluster, await _matching(cluster, text, request)))
            except LlviewError as error:
                if len(opened) == 1:
                    raise
                raise LlviewError(f"{connection.source.label}: {error}") from None
        yield chosen


async def _matching(cluster: Cluster, text: str, request: Request) -> list[Choice]:
    cluster.use(Control)
    listing = await cluster.backend.jobs(mine=not request.all_users)
    if listing.problem:
        raise listing.problem
    query = Query(text, job_fields(listing.taken))
    # As in `jobs`, so that the same filter there shows what is hit here.
    ended_too = request.action is Action.RERUN or query.asks_for(*OUTCOME_FIELDS)
    jobs = query.select(job for job in listing.items if ended_too or not job.finished)
    return [choice_of(job, strict=True) for job in query.narrow(jobs)]


async def _agreed(request: Request, parts: Sequence[_Part], hits: Sequence[Entry]) -> bool:
    rows = [(part.name, entry) for part in parts for entry in part.plan.hits]
    rows += [(part.name, one) for part in parts for one in (*part.plan.skipped, *part.plan.others)]
    _table(request, rows, len(parts) > 1, sys.stderr)
    title = wording.remark(request)
    return bool(await terminal.ask(Question(title, wording.question(request, hits), confirm=True)))


Rows = Sequence[tuple[str, Entry]]


def _table(request: Request, rows: Rows, name_clusters: bool, out: Any) -> None:
    cells = [
        [
            f"{name}:" * name_clusters + entry.address.label,
            *((entry.job.name, entry.job.user) if entry.job else ("", "")),
            *(wording.state(entry), wording.fate(request, entry)),
        ]
        for name, entry in rows
    ]
    output.write_table(("Id", "Name", "User", "Was", "Result"), cells, (), out)


def _print(request: Request, rows: Rows, form: str, name_clusters: bool) -> None:
    records = [dict(zip(_KEYS, _values(name, entry), strict=True)) for name, entry in rows]
    if form == "json":
        output.write_json(records, sys.stdout)
    elif form == "csv":
        output.write_csv(_KEYS, records, sys.stdout)
    elif rows:
        _table(request, rows, name_clusters, sys.stdout)
    sys.stdout.flush()


def _values(cluster: str, entry: Entry) -> tuple[object, ...]:
    job = entry.job
    about = (job.name, job.user, job.status, job.state) if job else (None,) * 4
    return (cluster, str(entry.address), *about, entry.tasks, entry.result, entry.message or None)


def _fail_unless_done(
    request: Request, parts: Sequence[_Part], entries: Sequence[Entry], named: bool
) -> None:
    """What merely came along, such as an array's finished tasks, may be skipped."""
    idle = {address.family for part in parts for address in part.plan.idle if named}
    planned = {id(entry) for part in parts for entry in part.plan.skipped}
    failed = [
        entry
        for entry in entries
        if entry.result not in (Result.DONE, Result.PLANNED)
        and (id(entry) not in planned or entry.address.family in idle)
    ]
    if failed:
        causes = "; ".join(f"{entry.address.label}: {entry.message}" for entry in failed[:20])
        doubt = "perhaps " * any(entry.result is Result.UNKNOWN for entry in failed)
        raise LlviewError(
            f"{doubt}not {request.action.done}: ".capitalize() + one_line(causes, 600)
        )


cancel, hold, release, suspend, resume, requeue, signal, rerun = map(_command, Action)
signal.params[1:1] = [
    click.Option(
        ["--signal", "-s"],
        type=parse_signal,
        default="TERM",
        metavar="NAME",
        help="Such as USR1 or 10. Default: TERM.",
    ),
    click.Option(
        ["--to", "reach"],
        type=click.Choice([one.value for one in Reach]),
        default="all",
        help="The batch script, the steps, or all of them, which is the default.",
    ),
]
