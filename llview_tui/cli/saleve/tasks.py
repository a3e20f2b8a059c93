"""`saleve attach`, `retry` and `kill`."""

from pathlib import Path
from typing import Any

import click

from llview_tui.backends.transports.base import Question
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import plural, visible
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.listings import checked_filter
from llview_tui.cli.saleve.following import command_line, follow, result_options
from llview_tui.cli.saleve.options import NUMBER, Where, place_options, take_wishes, wish_options
from llview_tui.model.tasks import Cell, Task, task_fields
from llview_tui.saleve.places.base import Place


@click.command(cls=Command)
@click.argument("id", type=NUMBER)
@result_options
@place_options
def attach(id: int, into: Path | None, form: str, **options: Any) -> None:
    """Wait for a task and download its results. Instances whose job has gone are run again."""
    where = Where(options)
    where.run(lambda place: follow(place, where, id, into, form))


@click.command(cls=Command)
@click.argument("id", type=NUMBER)
@wish_options
@place_options
def retry(id: int, **options: Any) -> None:
    """Run again a task's instances that have failed, or whose job has gone.

    Resources that are given replace those of the task. Its inputs stay as they were sent.
    """
    wishes, where = take_wishes(options), Where(options)
    if count := where.run(lambda place: place.retry(id, wishes)):
        click.echo(f"{plural(count, 'instance')} will run again.")
        click.echo(f"For the results: {command_line(where, 'attach', id)}", err=True)
    else:
        click.echo(f"Task {id} has nothing to run again.")


@click.command(cls=Command)
@click.argument("ids", type=NUMBER, nargs=-1, metavar="ID...")
@click.option("--filter", "query", default="", metavar="QUERY", help="Instead: all that match.")
@click.option("--dry-run", is_flag=True, help="Only say what would be deleted.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@place_options
def kill(ids: tuple[int, ...], query: str, dry_run: bool, yes: bool, **options: Any) -> None:
    """Stop tasks, and delete them with all their results. Files that were downloaded stay."""
    if bool(ids) == bool(matching := checked_filter(query, task_fields())):
        raise click.UsageError("Give the ids of tasks, or else --filter.")
    ask = terminal.must_confirm(yes or dry_run or options["read_only"])
    where = Where(options)

    async def run(place: Place) -> None:
        # From the listing, which also has a task that is too damaged to open.
        shown = await where.as_shown(await place.tasks(), surely=not ids)
        listed = {task.id: task for task in shown}
        named = [listed.get(id) or await place.task(id) for id in dict.fromkeys(ids)]
        if not (doomed := named or matching.select(listed.values())):
            raise LlviewError("No task matches the filter")
        if dry_run:
            for task in doomed:
                click.echo(visible(f"This would stop and delete {_described(task)}."))
            return
        place.require_changes()
        details = "\n".join(f"This stops and deletes {_described(task)}." for task in doomed)
        if ask and not await terminal.ask(Question("", "Go on?", details, confirm=True)):
            raise LlviewError("Nothing was changed")
        for task in doomed:
            await place.kill(task.id)
            click.echo(f"Task {task.id} is killed, and its results are deleted.")

    where.run(run)


def _described(task: Task) -> str:
    results = plural(task.counts[Cell.DONE], "result")
    return f"task {task.id} ({task.name} on {task.where}), with its {results}"
