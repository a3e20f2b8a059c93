"""`submit`, `resubmit`, `shell`, `fetch` and `configs`."""

import asyncio
import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from llview_tui.backends.abilities.launch import Launcher
from llview_tui.backends.source import Cluster
from llview_tui.base import output
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import one_line, visible
from llview_tui.cli import terminal
from llview_tui.cli.listings import format_option
from llview_tui.cli.sources import F, source_options
from llview_tui.cli.targets import JobId, one_cluster, targets
from llview_tui.launch import pipeline, running, store
from llview_tui.launch import resubmit as again
from llview_tui.launch.places import available_modules, with_text
from llview_tui.model.address import Address
from llview_tui.model.launch import LaunchConfig
from llview_tui.model.status import JobStatus

#: The attributes that have a flag of their own.
_FLAGS = {
    "name": ("NAME", "What the job is called."),
    "queue": ("NAME", "Where it waits and runs."),
    "account": ("NAME", "Who is charged."),
    "nodes": ("N", "How many nodes."),
    "tasks": ("N", "How many processes in all."),
    "cpus_per_task": ("N", "CPUs for each task."),
    "memory": ("SIZE", "On each node, such as 4G."),
    "gpus": ("N", "How many GPUs in all."),
    "time_limit": ("TIME", "Such as 90m, 2h or 1-12:00:00."),
    "array": ("TASKS", "Such as 1-100 or 1-100%4."),
}


def _pairs(context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    if wrong := [one for one in given if "=" not in one[1:]]:
        raise click.BadParameter(f"{one_line(wrong[0], 60)!r} is not NAME=VALUE")
    return {name: value for name, _, value in (one.partition("=") for one in given)}


def _repeated(flag: str, name: str, metavar: str, words: str) -> Callable[[F], F]:
    callback = _pairs if "=" in metavar else None
    return click.option(
        flag, name, multiple=True, metavar=metavar, callback=callback, help=f"{words} Repeatable."
    )


_CHANGES: tuple[Callable[[Any], Any], ...] = (
    *(
        click.option(f"--{name.replace('_', '-')}", metavar=metavar, help=words)
        for name, (metavar, words) in _FLAGS.items()
    ),
    _repeated("--set", "values", "NAME=VALUE", "Any that `configs --attributes` lists."),
    _repeated("--module", "modules", "NAME", "Load this module."),
    _repeated("--env", "environment", "NAME=VALUE", "Set this variable."),
    click.option("--folder", metavar="PATH", help="The working folder, on the cluster."),
    _repeated("--stage", "stage", "PATTERN", "Copy these files there first."),
    click.option("--build", metavar="COMMAND", help="Run this there; submit only if it works."),
    _repeated("--fetch", "fetch", "PATTERN", "The results that `fetch` brings back."),
    click.option("--save", metavar="NAME", help="Also save the configuration."),
    click.option("--dry-run", is_flag=True, help="Print the script, and change nothing."),
    click.option("--interactive", is_flag=True, help="Run it, or else a shell, in this terminal."),
)


def _change_options(command: F) -> F:
    command = source_options(command)
    for option in reversed(_CHANGES):
        command = option(command)
    return command


class _Changes:
    """Takes its own from a command's options, which leaves those of the source."""

    def __init__(self, options: dict[str, Any]) -> None:
        flags = {name: options.pop(name) for name in _FLAGS}
        self.values = options.pop("values") | {n: v for n, v in flags.items() if v is not None}
        self._lists = {name: options.pop(name) for name in ("modules", "stage", "fetch")}
        self._texts = {name: options.pop(name) for name in ("folder", "build")}
        self._environment = options.pop("environment")
        self.save, self.dry_run = options.pop("save"), options.pop("dry_run")
        self.interactive = options.pop("interactive")
        if self.save is not None:
            store.saved_file(self.save)

    def apply(self, config: LaunchConfig, arguments: Sequence[str]) -> LaunchConfig:
        changes: dict[str, Any] = {n: text for n, text in self._texts.items() if text is not None}
        for name, added in self._lists.items():
            changes[name] = tuple(dict.fromkeys((*getattr(config, name), *added)))
        changes["environment"] = {**config.environment, **self._environment}
        changes["arguments"] = tuple(arguments) or config.arguments
        return replace(config, **changes).with_values(self.values)


def _tell(step: pipeline.Step, text: str) -> None:
    if text:
        click.echo(visible(text) if step == "build" else f"{step}: {visible(text)}", err=True)


async def _launch(cluster: Cluster, config: LaunchConfig, changes: _Changes) -> int:
    saved_as, config = config.name, replace(config, name=changes.save or config.name)
    plan = await pipeline.make_plan(cluster, config, _tell, changes.interactive)
    if changes.dry_run:
        _print_script(plan)
        return 0
    if changes.save:
        _save(config, overwrite=changes.save == saved_as)
    try:
        if not changes.interactive:
            click.echo(await pipeline.carry_out(cluster, plan, _tell))
            return 0
        await pipeline.get_ready(cluster, plan, _tell)
    except pipeline.BuildError as error:
        errors = [one for one in error.built.problems if one.severity == "error"]
        click.echo("".join(f"\n{one}" for one in errors[:20]), err=True, nl=bool(errors))
        raise
    return await running.attend(cluster, plan.submission, plan.folder)


def _print_script(plan: pipeline.Plan) -> None:
    text = plan.submission.script or shlex.join(plan.submission.argv) + "\n"
    if sys.stdout.isatty():
        text = "\n".join(visible(line.expandtabs()) for line in text.split("\n"))
    click.echo(os.fsencode(text), nl=False)


def _save(config: LaunchConfig, overwrite: bool) -> None:
    try:
        store.save(config, config.name, overwrite)
    except store.NameTakenError as error:
        # The same command again, as after a failed build, overwrites nothing.
        if store.load(config.name) != store.as_saved(config, config.name):
            remedy = "Choose another name, or change that one with --config NAME --save NAME."
            raise LlviewError(error.cause, remedy) from None


def _complete_config(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    try:
        return [name for name in store.saved_names() if name.startswith(start)]
    except LlviewError:
        return []


@click.command()
@click.argument("words", nargs=-1, metavar="SCRIPT [ARG]...", type=click.Path(readable=False))
@click.option(
    "--config",
    metavar="NAME|FILE",
    shell_complete=_complete_config,
    help="A launch configuration instead of SCRIPT. The other options change it.",
)
@_change_options
def submit(words: tuple[str, ...], config: str | None, **options: Any) -> None:
    """Submit a script, and print the job's id.

    SCRIPT is a file on this host, or else on the cluster. Put -- before an ARG with a leading dash.
    """
    changes = _Changes(options)
    if config is not None:
        chosen = changes.apply(store.load(config), words)
    elif words and words[0]:
        chosen = changes.apply(LaunchConfig(script=words[0]), words[1:])
    elif changes.interactive:
        chosen = changes.apply(LaunchConfig(), ())
    else:
        raise click.UsageError("Give a SCRIPT, --config or --interactive.")

    async def run() -> int:
        async with one_cluster(options) as cluster:
            return await _launch(cluster, chosen, changes)

    sys.exit(asyncio.run(run()))


@click.command()
@click.argument("address", type=JobId(), metavar="ID")
@click.argument("arguments", nargs=-1, metavar="[ARG]...")
@click.option("--as-recalled", is_flag=True, help="Even if it may not be quite as it was.")
@_change_options
def resubmit(
    address: Address, arguments: tuple[str, ...], as_recalled: bool, **options: Any
) -> None:
    """Submit a job again, with changes, and print the new id."""
    changes = _Changes(options)

    async def run() -> int:
        async with targets([address], options) as (target,):
            cluster = target.cluster
            config, found = await again.recall(cluster, target.jobs[0])
            doubts = [text for name, text in found.items() if name != "arguments" or not arguments]
            if doubts and not (as_recalled or changes.dry_run):
                remedy = "See what would be submitted with --dry-run; then add --as-recalled."
                raise LlviewError(". ".join(doubts), remedy)
            terminal.warn(doubts)
            if address.tasks is not None:
                declared = cluster.use(Launcher).declared(await with_text(cluster, config))
                array = {**declared, **config.values}.get("array", "")
                config = again.with_tasks(config, address.tasks, array)
            return await _launch(cluster, changes.apply(config, arguments), changes)

    sys.exit(asyncio.run(run()))


@click.command()
@click.argument("address", type=JobId(), metavar="ID")
@click.option("--node", metavar="NAME", help="Default: the job's first.")
@source_options
def shell(address: Address, node: str | None, **options: Any) -> None:
    """Open a shell on a node of a running job."""

    async def run() -> int:
        async with targets([address], options) as (target,):
            jobs = [job for job in target.jobs if job.status is JobStatus.RUNNING] or target.jobs
            jobs = [job for job in jobs if node in job.node_names()] or jobs
            if len(jobs) > 1 and jobs[0].array and jobs[0].status is JobStatus.RUNNING:
                raise LlviewError(
                    f"Several tasks of {address} run", f"Name one, such as {jobs[0].id}."
                )
            command = await running.shell_command(target.cluster, jobs[0], node)
            return await running.attend(target.cluster, *command)

    sys.exit(asyncio.run(run()))


@click.command()
@click.argument("address", type=JobId(), metavar="ID")
@click.argument("patterns", nargs=-1, metavar="[PATTERN]...")
@click.option("--to", "place", type=click.Path(path_type=Path), help="The folder on this host.")
@source_options
def fetch(address: Address, patterns: tuple[str, ...], place: Path | None, **options: Any) -> None:
    """Copy a job's results from its folder.

    Without a PATTERN, those that its configuration names, to where it was launched from.
    """

    async def run() -> None:
        async with targets([address], options) as (target,):
            results = await running.results_of(target.cluster, target.jobs[0])
            if patterns:
                results = results._replace(patterns=patterns, place=Path())
            if not results.patterns:
                raise LlviewError(
                    f"Job {address} names no results", "Give a PATTERN, such as '*.out'."
                )
            results = results._replace(place=place or results.place)
            done = await results.fetch(target.cluster, lambda text: click.echo(text, err=True))
            said = f"{pipeline.summary(done)} (from {results.folder} to {results.place.absolute()})"
            if done.unmatched:
                raise LlviewError(said)
            click.echo(visible(said), err=True)

    asyncio.run(run())


@click.command()
@click.option("--attributes", is_flag=True, help="Instead, what the cluster lets a job ask for.")
@format_option
@source_options
def configs(attributes: bool, form: str, **options: Any) -> None:
    """List the saved launch configurations."""
    if attributes:
        keys = ("name", "type", "default", "choices", "description")
        _print(keys, asyncio.run(_attributes(options)), form)
        return
    rows = []
    for name in store.saved_names():
        try:
            config = store.load(name)
        except LlviewError as error:
            terminal.warn([str(error)])
            continue
        row = {"name": name, "runs": config.gist(), "folder": config.folder or None}
        rows.append(row | {"file": str(store.saved_file(name))})
    _print(("name", "runs", "folder", "file"), rows, form)


async def _attributes(options: dict[str, Any]) -> list[dict[str, Any]]:
    async with one_cluster(options) as cluster:
        offer = await cluster.use(Launcher).offer()
        modules = await available_modules(cluster)
    terminal.warn(offer.remarks)
    defaults = offer.implied({})
    rows: list[dict[str, Any]] = [
        {
            "name": one.name,
            "type": one.type.name,
            "default": defaults.get(one.name),
            "choices": list(offer.choices(one.name, {})),
            "description": one.description,
        }
        for one in offer.definitions
    ]
    row = {"name": "modules", "type": "words", "default": None, "choices": modules}
    return rows + [row | {"description": "What --module can load"}] * bool(modules)


def _print(keys: Sequence[str], rows: Sequence[Mapping[str, Any]], form: str) -> None:
    if form == "json":
        output.write_json(rows, sys.stdout)
    elif form == "csv":
        output.write_csv(keys, rows, sys.stdout)
    else:
        cells = ([row[key] or "" for key in keys] for row in rows)
        texts = ([" ".join(one) if isinstance(one, list) else one for one in row] for row in cells)
        output.write_table([key.capitalize() for key in keys], texts, (), sys.stdout)
