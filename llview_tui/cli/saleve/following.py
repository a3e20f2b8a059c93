"""Waiting for a task in a terminal, as `sweep` and `attach` do."""

import asyncio
import os
import shlex
import sys
import tempfile
from pathlib import Path

import click

from llview_tui.base.errors import LlviewError
from llview_tui.base.text import decode, one_line, plural, visible
from llview_tui.base.units import format_duration
from llview_tui.cli import terminal
from llview_tui.cli.options import FILE, F, format_option
from llview_tui.cli.progress import Progress
from llview_tui.cli.saleve.options import Where
from llview_tui.model.tasks import Cell, Task
from llview_tui.saleve.attach import Attached, attach
from llview_tui.saleve.places.base import Place

_BAR = 20
_INTERRUPTED = 130


def result_options(command: F) -> F:
    into = click.option(
        "--into", type=FILE, metavar="DIR", help="Keep all files there, each one's output too."
    )
    return into(format_option(command))


def command_line(where: Where, verb: str, id: int) -> str:
    return shlex.join(["llview-tui", "saleve", verb, str(id), *where.again])


async def follow(place: Place, where: Where, id: int, into: Path | None, form: str) -> None:
    """Prints a sweep's table. Raises if an instance has failed."""
    check_folder(into)
    try:
        with Progress() as progress:
            done = await attach(place, id, into or Path(), into is not None, _Teller(progress))
    except asyncio.CancelledError:
        back, stop = (command_line(where, verb, id) for verb in ("attach", "kill"))
        click.echo(f"\nThe task goes on.\n  To come back: {back}\n  To stop it: {stop}", err=True)
        raise SystemExit(_INTERRUPTED) from None
    _print(done, into, form)
    if done.task.failed:
        raise LlviewError(
            await _failures(place, done.task),
            f"To run them again as they were launched: {command_line(where, 'retry', id)}",
        )


def check_folder(into: Path | None) -> None:
    """Before anything is launched."""
    if into:
        into.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=into).close()


def _print(done: Attached, into: Path | None, form: str) -> None:
    task = done.task
    if done.table is None:
        where = f"in {into}" if into else "here"
        command = f"GCSALEVE_REMOTE=1 ./{task.name} --attach {task.id}"
        files = f"The files of {plural(task.instances, 'instance')} are {where}."
        click.echo(visible(f"{files} For the sum: {command}"), err=True)
        return
    done.table.write(form, sys.stdout)
    sys.stdout.flush()
    if into:
        with (into / f"{task.name}.csv").open("w", errors="backslashreplace") as file:
            done.table.write("csv", file)
    if done.missing:
        terminal.warn([_missing(done, into or Path())])


def _missing(done: Attached, folder: Path) -> str:
    some = ", ".join(done.missing[:3]) + ", ..." * (len(done.missing) > 3)
    rule = "Only plain files are taken" + ", and none of an instance that failed" * bool(
        done.task.failed
    )
    older = any(os.path.lexists(folder / path) for path in done.missing)
    stale = " Older files here have those names, and stay as they were." * older
    return f"{plural(len(done.missing), 'output')} did not come: {some}. {rule}.{stale}"


async def _failures(place: Place, task: Task) -> str:
    first = min(at for cell in (Cell.FAILED, Cell.LOST) if (at := task.cells.find(cell)) >= 0)
    look = await place.look(task.id, first)
    said = one_line(decode(look.stderr).strip().rpartition("\n")[2], 200)
    why = f"instance {first} {look.instance.why or 'failed'}" + f" ({said})" * bool(said)
    return f"{task.failed:,} of {plural(task.instances, 'instance')} failed; {why}"


class _Teller:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._problem: str | None = None

    def __call__(self, task: Task) -> None:
        if task.problem and task.problem != self._problem:
            self._progress.say(f"Warning: {task.problem}")
        self._problem = task.problem
        self._progress.update(progress_line(task))


def progress_line(task: Task) -> str:
    parts = [f"{task.over:,} of {task.instances:,} ended"]
    parts += [f"{task.failed:,} failed"] * bool(task.failed)
    parts += [
        f"{task.counts[one]:,} {one.word}"
        for one in (Cell.RUNNING, Cell.STOPPED)
        if task.counts[one]
    ]
    if task.time_left_seconds is not None:
        parts.append(f"{format_duration(task.time_left_seconds)} left")
    elif task.status == "waiting":
        parts.append("waiting to start")
    return f"[{'#' * (task.percent * _BAR // 100):.<{_BAR}}] {', '.join(parts)}"
