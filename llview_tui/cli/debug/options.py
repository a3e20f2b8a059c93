"""What both commands are pointed at."""

import contextlib
import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import Any

import click

from llview_tui.backends.source import DIRECT, Cluster, Source
from llview_tui.base.errors import NoSuchJobError
from llview_tui.cli import terminal
from llview_tui.cli.options import F, with_options
from llview_tui.cli.sources import names_the_demo
from llview_tui.cli.targets import JobId, connections, sources_of, targets
from llview_tui.debugger.targets import JobRanks, Pids, the_one_running
from llview_tui.model.address import Address
from llview_tui.model.idset import IdSet

_WITH_STEP = re.compile(r"([0-9]+(?:[_+][0-9]+)?)\.([0-9]+|batch|extern)")


def _ranks(text: str) -> IdSet:
    if not (ranks := IdSet.parse(text)):
        raise ValueError("it names no rank")
    return ranks


_OPTIONS = (
    click.argument("address", metavar="[ID]", type=JobId(), required=False),
    click.option(
        "--pid",
        "pids",
        multiple=True,
        type=click.IntRange(1, 2**31 - 1),
        metavar="PID",
        help="A process of this host, or of the SSH host, instead of a job. Repeatable.",
    ),
    click.option("--step", metavar="STEP", help="Which of the job's programs, such as 0."),
    click.option("--ranks", type=_ranks, metavar="RANKS", help="Only these, as in 0-3,17."),
)


def target_options(command: F) -> F:
    return with_options(command, *_OPTIONS)


def check_target(
    address: Address | None, pids: tuple[int, ...], step: str | None, ranks: IdSet | None
) -> None:
    if (address is None) == (not pids):
        raise click.UsageError("Give either a job's ID or --pid.")
    if pids and (step or ranks):
        raise click.UsageError("--step and --ranks go with a job's ID.")


def host_source(options: dict[str, Any]) -> Source:
    """For work on one host, whatever batch system it has or lacks."""
    if options["inputs"] or options["lml"] or names_the_demo(options):
        raise click.UsageError("The debugger needs a real host, not a file or the demo.")
    source, *others = sources_of(options)
    if others:
        raise click.UsageError("This command works on one host at a time.")
    if not (options["ssh"] or options["clusters"]):
        # A process id or a path is this host's, even where the default cluster is far away.
        if source.ssh:
            terminal.warn(
                [f"This works on this host. For {source.label}, add --cluster {source.label}."]
            )
        source = source.this_host() if source.ssh else Source(settings=source.settings)
    return replace(source, backend=DIRECT, lml=None)


@contextlib.asynccontextmanager
async def on_host(options: dict[str, Any]) -> AsyncIterator[Cluster]:
    async with connections([host_source(options)]) as (connection,):
        cluster = await connection.open()
        terminal.warn(cluster.warnings)
        yield cluster


@contextlib.contextmanager
def hint_at_step(address: Address | None) -> Iterator[None]:
    """Slurm writes a step as 48.0. It is tried as an id first, since PBS's ids have dots."""
    try:
        yield
    except NoSuchJobError as error:
        if not (address and (found := _WITH_STEP.fullmatch(str(address)))):
            raise
        job = f"{address.cluster}:{found[1]}" if address.cluster else found[1]
        raise NoSuchJobError(error.cause, f"For a step, write {job} --step {found[2]}.") from None


@contextlib.asynccontextmanager
async def running(
    address: Address | None,
    pids: tuple[int, ...],
    step: str | None,
    ranks: IdSet | None,
    options: dict[str, Any],
) -> AsyncIterator[tuple[Cluster, JobRanks | Pids]]:
    if address is None:
        async with on_host(options) as cluster:
            yield cluster, Pids(pids)
    else:
        with hint_at_step(address):
            async with targets([address], options) as (found,):
                yield found.cluster, JobRanks(the_one_running(address, found.jobs), step, ranks)
