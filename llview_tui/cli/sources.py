"""The SOURCE options that every command shares."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from llview_tui.backends import registry
from llview_tui.backends.profiles import profile
from llview_tui.backends.source import DemoSize, Source
from llview_tui.base.config import ConfigFile, Settings, read_user_config
from llview_tui.base.errors import LlviewError
from llview_tui.base.units import parse_period
from llview_tui.cli.help import SourceOption
from llview_tui.cli.options import FILE, F, with_options

_option = partial(click.option, cls=SourceOption)


def _complete_cluster(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    try:
        profiles = read_user_config().settings.get("clusters", {})
    except LlviewError:
        return []
    return [name for name in profiles if name.startswith(start)]


def _complete_backend(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    return [name for name in registry.backend_names() if name.startswith(start)]


def _time(text: str) -> float:
    return parse_period(text)[1]


_OPTIONS = (
    _option(
        "--ssh", multiple=True, metavar="[USER@]HOST", help="Reach this host's cluster. Repeatable."
    ),
    _option("--ssh-config", type=FILE, metavar="FILE", help="Instead of ~/.ssh/config."),
    _option(
        "--ssh-client",
        type=click.Choice(["auto", "asyncssh", "system"]),
        help="Which SSH client to use.",
    ),
    _option(
        "--backend",
        metavar="NAME",
        shell_complete=_complete_backend,
        help="slurm, pbs, sge or lsf, instead of detecting it; direct for none.",
    ),
    _option(
        "--input",
        "inputs",
        multiple=True,
        type=FILE,
        metavar="FILE",
        help="Read the saved output of the scheduler's commands. Repeatable.",
    ),
    _option(
        "--lml",
        type=click.Path(readable=False),
        metavar="FILE",
        help="An LML file, a folder of them, or - for standard input.",
    ),
    _option("--at", type=_time, metavar="TIME", help="In an --lml folder, this moment."),
    _option("--no-lml", is_flag=True, help="Ask the scheduler, not the site's LML file."),
    _option("--demo", is_flag=True, help="A simulated cluster."),
    _option(
        "--demo-nodes",
        type=click.IntRange(1, 50_000),
        metavar="N",
        help="How many nodes the demo has.",
    ),
    _option(
        "--demo-jobs",
        type=click.IntRange(0, 500_000),
        metavar="N",
        help="How many jobs the demo has.",
    ),
    _option(
        "--cluster",
        "clusters",
        multiple=True,
        metavar="NAME",
        shell_complete=_complete_cluster,
        help="A profile in config.toml. Repeatable.",
    ),
    _option("--read-only", is_flag=True, help="Never launch or control a job."),
    _option(
        "--timeout",
        type=click.IntRange(1, 3600),
        metavar="SECONDS",
        help="How long a scheduler command may take.",
    ),
)


def source_options(command: F) -> F:
    return with_options(command, *_OPTIONS)


def names_the_demo(options: Mapping[str, Any]) -> bool:
    """Giving its size is enough."""
    return options["demo"] or (options["demo_nodes"], options["demo_jobs"]) != (None, None)


def names_a_source(options: Mapping[str, Any]) -> bool:
    real = ("ssh", "clusters", "backend", "inputs", "lml")
    return names_the_demo(options) or any(options[name] for name in real)


def choose_sources(
    user: ConfigFile,
    polling: Settings | None = None,
    *,
    ssh: tuple[str, ...],
    ssh_config: Path | None,
    ssh_client: str | None,
    backend: str | None,
    inputs: tuple[Path, ...],
    lml: str | None,
    at: float | None,
    no_lml: bool,
    demo: bool,
    demo_nodes: int | None,
    demo_jobs: int | None,
    clusters: tuple[str, ...],
    read_only: bool,
    timeout: int | None,
) -> list[Source]:
    """`polling` holds what a command's own flags say of that section."""
    demo = demo or demo_nodes is not None or demo_jobs is not None
    if demo and (ssh or inputs or backend or clusters or lml):
        raise click.UsageError("--demo goes with no other source.")
    if inputs and (ssh or clusters):
        raise click.UsageError("--input reads files on this host; leave out --ssh and --cluster.")
    if lml is not None and (inputs or backend or no_lml):
        raise click.UsageError("--lml goes with none of --input, --backend and --no-lml.")
    if lml == "" or (lml == "-" and (ssh or clusters)):
        raise click.UsageError("--lml needs a file's name, or - without --ssh and --cluster.")
    if backend:
        try:
            registry.backend_named(backend)
        except LlviewError as error:
            raise click.UsageError(str(error)) from None
    if not (ssh or inputs or demo or clusters or lml) and "default_cluster" in user.settings:
        clusters = (user.settings["default_cluster"],)
    here = Source(inputs=inputs, settings=(user.settings,))
    if demo:
        here = replace(here, demo=DemoSize(demo_nodes or DemoSize().nodes, demo_jobs))
    sources = [profile(user.settings, name) for name in dict.fromkeys(clusters)]
    sources += [replace(here, ssh=host) for host in dict.fromkeys(ssh)]
    if at and not all(lml or source.lml for source in sources or [here]):
        raise click.UsageError("--at needs a folder of LML files, given with --lml.")
    flags = {
        "polling": {**(polling or {}), **({"timeout_seconds": timeout} if timeout else {})},
        "limits": {"read_only": read_only},
        "published": {"enabled": False} if no_lml else {},
    }
    return [
        replace(
            source,
            ssh_config=ssh_config or source.ssh_config,
            ssh_client=ssh_client or source.ssh_client,
            backend=backend or source.backend,
            lml=lml or source.lml,
            at=at,
            settings=(*source.settings, flags),
        )
        for source in sources or [here]
    ]
