"""`debug`."""

import asyncio
import re
import shlex
import sys
from dataclasses import replace
from itertools import pairwise
from typing import Any

import click

from llview_tui.backends.source import Connection, Source
from llview_tui.base.text import decode_file, visible
from llview_tui.cli.debug import script
from llview_tui.cli.debug.options import (
    check_target,
    hint_at_step,
    host_source,
    running,
    target_options,
)
from llview_tui.cli.help import Command
from llview_tui.cli.sources import source_options
from llview_tui.cli.targets import sources_meant, target_on, targets
from llview_tui.debugger.opening import session_on
from llview_tui.debugger.targets import JobRanks, Pids, Program, Target, the_one_running
from llview_tui.model.address import Address
from llview_tui.model.idset import IdSet
from llview_tui.screens.loading import import_textual

_PROGRAM = "llview_tui.program"
_MOST_SCRIPT_BYTES = 1 << 20


def _takes_value(param: click.Parameter) -> bool:
    return isinstance(param, click.Option) and not param.is_flag


class _WithProgram(Command):
    """All that follows `--` is the program, which tells it from a job's id."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_PROGRAM] = tuple(args[end + 1 :])
        if end == len(args) and not ctx.resilient_parsing:
            self._refuse_bare_program(ctx, args)
        return super().parse_args(ctx, args[:end])

    def _refuse_bare_program(self, ctx: click.Context, args: list[str]) -> None:
        """Before its path is refused as an id, or its options as ours."""
        takes_value = {name for one in self.params if _takes_value(one) for name in one.opts}
        for at, (before, word) in enumerate(pairwise(["", *args])):
            if not word.startswith("-") and before not in takes_value:
                counted = any(one.partition("=")[0] in ("-n", "--tasks") for one in args[:at])
                starts = counted and not re.match(r"([^:]+:)?[0-9]", word)
                if "/" in word or starts:
                    mended = shlex.join([*args[:at], "--", *args[at:]])
                    raise click.UsageError(f"A program goes after --: debug {visible(mended)}", ctx)
                return

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- PROGRAM [ARG]...]"]


@click.command(cls=_WithProgram)
@target_options
@click.option(
    "--tasks", "-n", "count", type=click.IntRange(1), metavar="RANKS", help="Start so many ranks."
)
@click.option("--launcher", type=shlex.split, metavar="COMMAND", help="Instead of mpirun.")
@click.option("--folder", metavar="PATH", help="Where to start the program.")
@click.option(
    "-x",
    "commands",
    multiple=True,
    metavar="COMMAND",
    help="Do this, without a screen. Repeatable. Else commands can be piped in.",
)
@click.option(
    "--wait",
    type=click.FloatRange(0, 1e6),
    default=10,
    metavar="SECONDS",
    help="How long such a command waits for ranks to stop. Default: 10.",
)
@click.option("--ascii", "plain", is_flag=True, help="Draw with ASCII characters only.")
@click.option("--theme", type=click.Choice(["dark", "light"]), help="The colours to start with.")
@source_options
@click.pass_context
def debug(
    context: click.Context,
    /,
    address: Address | None,
    pids: tuple[int, ...],
    step: str | None,
    ranks: IdSet | None,
    count: int | None,
    launcher: list[str] | None,
    folder: str | None,
    commands: tuple[str, ...],
    wait: float,
    plain: bool,
    theme: str | None,
    **options: Any,
) -> None:
    """Debug a running job or processes, or start a program under the debugger.

    With both an ID and a program, the program is started within that job.
    """
    argv = context.meta[_PROGRAM]
    program = Program(argv, count, None, tuple(launcher or ()), folder) if argv else None
    if program and (pids or step or ranks):
        raise click.UsageError("--pid, --step and --ranks do not go with a program to start.")
    if not program and (count or launcher or folder or not (address or pids)):
        raise click.UsageError("Give a job's ID, or --pid, or -- and a program to start.")
    if not program:
        check_target(address, pids, step, ranks)

    def aimed_at(found: JobRanks | Pids) -> Target:
        job = found.job if isinstance(found, JobRanks) else None
        return replace(program, job=job) if program else found

    async def follow(orders: list[script.Order]) -> None:
        async with (
            running(address, pids, step, ranks, options) as (cluster, found),
            session_on(cluster, aimed_at(found)) as session,
        ):
            await script.Script(session, wait).run(orders)

    if commands or not sys.stdin.isatty():
        asyncio.run(follow(script.parse(commands) or _piped_in()))
        return
    if not sys.stdout.isatty():
        raise click.UsageError("The debugger's screen needs a terminal. In a script, use -x.")
    import_textual()
    from llview_tui.screens.debug.app import run_debugger

    async def find(connection: Connection) -> Target:
        """On the screen's own connection, so that nobody has to log in twice."""
        if address is None:
            return aimed_at(Pids(pids))
        with hint_at_step(address):
            found = await target_on(connection, address)
        return aimed_at(JobRanks(the_one_running(address, found.jobs), step, ranks))

    source = _source_of(address, options) if address else host_source(options)
    run_debugger(source, find, plain=plain, theme=theme)


def _source_of(address: Address, options: dict[str, Any]) -> Source:
    async def search() -> Source:
        async with targets([address], options) as (found,):
            return found.cluster.source

    source, *others = sources_meant(options, [address])
    with hint_at_step(address):
        return asyncio.run(search()) if others else source


def _piped_in() -> list[script.Order]:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_MOST_SCRIPT_BYTES + 1)
    if len(data) > _MOST_SCRIPT_BYTES:
        raise click.UsageError("The commands are longer than 1 MiB.")
    if not (orders := script.parse(decode_file(data).splitlines())):
        raise click.UsageError("Without a terminal, give commands with -x or on standard input.")
    return orders
