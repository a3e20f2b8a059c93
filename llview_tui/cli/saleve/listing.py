"""`saleve ps`."""

import shlex
import sys
from collections.abc import Sequence
from typing import Any

import click

from llview_tui.base import output
from llview_tui.base.text import decode, visible
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.listings import checked_filter
from llview_tui.cli.options import format_option
from llview_tui.cli.saleve.options import NUMBER, Where, place_options
from llview_tui.cli.tables import print_table
from llview_tui.model.attributes import COUNT, DURATION, PROSE, WORD
from llview_tui.model.fields import Field, Fields
from llview_tui.model.tasks import Instance, Look, Task, task_fields
from llview_tui.saleve.places.base import Place
from llview_tui.saleve.study import command_of

_TASK_COLUMNS = (
    *("id", "name", "status", "percent", "instances", "failed", "running", "rate", "time_left"),
    *("created", "where"),
)
_SPARE = ("rate", "created", "running", "node")


@click.command(cls=Command)
@click.argument("id", type=NUMBER, required=False)
@click.argument("instance", type=NUMBER, required=False)
@click.option("--filter", "query", default="", metavar="QUERY", help="Such as status:failed.")
@format_option
@place_options
def ps(id: int | None, instance: int | None, query: str, form: str, **options: Any) -> None:
    """List my tasks; with an ID, its instances; with an INSTANCE too, what that has printed."""
    if query and instance is not None:
        raise click.UsageError("--filter picks among tasks or instances. Leave out INSTANCE.")
    where = Where(options)

    async def show(place: Place) -> None:
        if id is None:
            matching = checked_filter(query, task_fields())
            tasks = matching.select(await where.as_shown(await place.tasks()))
            _print(task_fields(), _TASK_COLUMNS, tasks, form)
            terminal.warn(f"Task {task.id}: {task.problem}" for task in tasks if task.problem)
        elif instance is None:
            fields = _instance_fields(task := await place.task(id))
            instances = checked_filter(query, fields).select(await place.instances(id))
            _print(fields, [one.name for one in fields], instances, form)
            terminal.warn(filter(None, [task.problem]))
        elif form == "table":
            _print_streams(await place.look(id, instance))
        else:
            look = await place.look(id, instance)
            fields = _with_streams(_instance_fields(await place.task(id)), look)
            _print(fields, (), [look.instance], form)

    where.run(show)


def _instance_fields(task: Task) -> Fields:
    def command(one: Instance) -> str:
        return shlex.join(command_of(task.command, task.columns, one.number, one.words))

    fields = [
        Field("instance", "Instance", "Its number", COUNT, get=lambda one: one.number),
        Field("status", "Status", "Such as done or failed", WORD, get=lambda one: one.cell.word),
        Field("exit_code", "Exit", "What it exited with", COUNT, get=lambda one: one.exit_code),
        Field("elapsed", "Elapsed", "How long it ran", DURATION, get=lambda one: one.seconds),
        Field("node", "Node", "Where it ran", WORD, get=lambda one: one.host),
        Field("reason", "Reason", "What went wrong", PROSE, get=lambda one: one.why),
        Field("command", "Command", "With its parameters filled in", PROSE, get=command),
    ]
    return Fields(fields, lambda one: f"{one.cell.word}\0{one.why or ''}\0{command(one)}")


def _with_streams(fields: Fields, look: Look) -> Fields:
    streams = (
        Field("stdout_tail", "Output", "Its end", PROSE, get=lambda _: decode(look.stdout)),
        Field("stderr_tail", "Errors", "Its end", PROSE, get=lambda _: decode(look.stderr)),
    )
    return Fields([*fields, *streams], fields.text)


def _cell(field: Field, row: object) -> str:
    if field.name == "elapsed" and (seconds := field.get(row)) is not None and seconds < 60:
        return f"{seconds:.2f}s"
    text = str(field.of(row))
    return f"{text}%" if text and field.name == "percent" else text


def _print(fields: Fields, columns: Sequence[str], rows: Sequence[object], form: str) -> None:
    records = ({one.json_key: one.json_value(row) for one in fields} for row in rows)
    if form == "json":
        output.write_json(records, sys.stdout)
    elif form == "csv":
        output.write_csv([one.json_key for one in fields], records, sys.stdout)
    else:
        shown = [fields[name] for name in columns]
        cells = ([_cell(one, row) for one in shown] for row in rows)
        print_table(shown, cells, _SPARE)
    sys.stdout.flush()


def _print_streams(look: Look) -> None:
    """Each on our own stream of that name."""
    sys.stdout.writelines(f"{visible(line)}\n" for line in decode(look.stdout).splitlines())
    sys.stdout.flush()
    label = "stderr: " * sys.stderr.isatty()
    sys.stderr.writelines(f"{label}{visible(line)}\n" for line in decode(look.stderr).splitlines())
