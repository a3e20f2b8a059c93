"""`saleve sweep`."""

import asyncio
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from llview_tui.base.errors import InputError
from llview_tui.base.text import plural, visible
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.options import FILE
from llview_tui.cli.saleve.following import check_folder, follow, result_options
from llview_tui.cli.saleve.options import Where, place_options, take_wishes, wish_options
from llview_tui.model.tasks import Task
from llview_tui.saleve.places.base import Place
from llview_tui.saleve.rounds import Wishes
from llview_tui.saleve.study import command_of
from llview_tui.saleve.sweep import parameters
from llview_tui.saleve.sweep.plan import Sweep, launch_sweep
from llview_tui.saleve.where import is_on_cores


@click.command(context_settings={"allow_interspersed_args": False}, cls=Command)
@click.option(
    "--parameter",
    "-p",
    "given",
    multiple=True,
    metavar="NAME=VALUES",
    help="Such as a,b,c or 1..10 or 0..1..0.25. Repeatable.",
)
@click.option("--csv", "table", type=FILE, metavar="FILE", help="A row for each instance, or -.")
@click.option("--name", default="", metavar="NAME", help="Default: the command's.")
@click.option("--folder", default="", metavar="PATH", help="Where the command runs.")
@click.option("--send", multiple=True, metavar="PATH", help="An input file or folder. Repeatable.")
@click.option("--fetch", multiple=True, metavar="PATH", help="An output file. Repeatable.")
@click.option("--detach", is_flag=True, help="Print the task's id, and do not wait.")
@click.option("--dry-run", is_flag=True, help="Print the commands, and run nothing.")
@result_options
@wish_options
@place_options
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND {NAME}...")
def sweep(
    command: tuple[str, ...],
    given: tuple[str, ...],
    table: Path | None,
    name: str,
    folder: str,
    send: tuple[str, ...],
    fetch: tuple[str, ...],
    detach: bool,
    dry_run: bool,
    into: Path | None,
    form: str,
    **options: Any,
) -> None:
    """Run a command for every combination of parameters, and gather the results in a table.

    It runs on the host's batch system, or on its cores if it has none. No shell reads the command.
    """
    wishes = take_wishes(options)
    if "--" in command and sys.argv.count("--") == command.count("--"):
        raise click.UsageError(f"{command[0]!r} stands before the --. Part the values with commas.")
    if options["url"] and (wishes.changes or folder):
        raise click.UsageError("With --url, the server decides where and how instances run.")
    if folder and (send or fetch):
        raise click.UsageError("With --send or --fetch each instance has its own folder.")
    plan = Sweep(
        command=command,
        parameters=_parameters(given, table),
        name=name,
        folder=folder,
        send=send,
        fetch=fetch,
    )
    terminal.warn(plan.warnings())
    if dry_run:
        plan.study(shared="", elsewhere=False)
        for number, row in enumerate(plan.parameters.rows):
            click.echo(
                visible(shlex.join(command_of(command, plan.parameters.columns, number, row)))
            )
        return
    where = Where(options)
    check_folder(None if detach else into)

    async def run() -> None:
        async with where.opened(wishes) as place:
            id = await launch_sweep(place, plan, lambda text: terminal.warn([text]))
            if detach:
                click.echo(id)
                return
            (task,) = await where.as_shown([await place.task(id)])
            size = plural(task.instances, "instance")
            click.echo(visible(f"Task {id}: {size} on {_where(task, place, wishes)}"), err=True)
            await follow(place, where, id, into, form)

    asyncio.run(run())


def _where(task: Task, place: Place, wishes: Wishes) -> str:
    if task.jobs:
        return f"{task.where}, as job {', '.join(task.jobs)}"
    by_itself = not (wishes.runner or place.elsewhere) and is_on_cores(task)
    return (task.where or place.label) + ", where no batch system is set up" * by_itself


def _parameters(given: Sequence[str], table: Path | None) -> parameters.Rows:
    if not (given or table):
        raise click.UsageError("Give parameters with -p NAME=VALUES or --csv FILE.")
    try:
        grid = list(map(parameters.parse_parameter, given))
    except InputError as error:
        raise click.BadParameter(visible(str(error)), param_hint="-p") from None
    if table is None:
        return parameters.combined(grid)
    if str(table) == "-":
        rows = parameters.read_csv(sys.stdin.buffer, "Standard input")
    else:
        with table.open("rb") as file:
            rows = parameters.read_csv(file, str(table))
    return parameters.combined([rows, *grid])
