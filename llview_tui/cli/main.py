"""The `llview-tui` command."""

import contextlib
import io
import os
import sys
from pathlib import Path
from typing import Any

import click

from llview_tui import __version__
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import visible
from llview_tui.cli.lazy import LazyGroup, refuse_early_options
from llview_tui.cli.options import FILE
from llview_tui.cli.sources import source_options
from llview_tui.cli.tui import run_interface

_PROGRAM = "llview-tui"


class _Commands(LazyGroup):
    package = "llview_tui.cli"
    modules = {
        "listings": ("jobs", "nodes", "queues"),
        "capacity": ("free", "gpus", "timeline"),
        "history": ("history",),
        "log": ("log",),
        "why": ("why",),
        "ps": ("ps",),
        "debug": ("stacks", "debug"),
        "wait": ("wait",),
        "launch": ("submit", "resubmit", "shell", "fetch", "configs"),
        "new": ("new",),
        "control": ("cancel", "hold", "release", "suspend", "resume", "requeue", "signal", "rerun"),
        "acct": ("acct",),
        "saleve": ("saleve",),
        "lml": ("lml",),
        "doctor": ("doctor",),
    }


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="[COMMAND [OPTIONS]]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@source_options
@click.option("--me", is_flag=True, help="Start with only my jobs showing.")
@click.option("--all-users", is_flag=True, help="Let actions hit other users' jobs.")
@click.option("--no-poll", is_flag=True, help="Ask the scheduler once, and again only on r.")
@click.option("--ascii", "plain", is_flag=True, help="Draw with ASCII characters only.")
@click.option("--theme", type=click.Choice(["dark", "light"]), help="The colours to start with.")
@click.option(
    "--db",
    type=FILE,
    metavar="FILE",
    help="Open on this accounting store.",
)
@click.version_option(__version__, prog_name=_PROGRAM, message="%(prog)s %(version)s")
@click.pass_context
def cli(context: click.Context, /, **options: Any) -> None:
    """Watch, launch and control an HPC cluster's jobs. With no command, opens the interface."""
    if context.invoked_subcommand is None:
        run_interface(**options)
    else:
        refuse_early_options(context)


@cli.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that lets a shell complete our commands."""
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(cli, {}, _PROGRAM, "_LLVIEW_TUI_COMPLETE").source())


def main() -> None:
    # It is None where it was closed, as some daemons and job starters leave it.
    sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Someone's job name must not crash a terminal that lacks its letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name=_PROGRAM)
    except LlviewError as error:
        sys.exit(f"Error: {visible(str(error))}")
    except OSError as error:
        # What could not be written is still in the buffer, and would fail again at exit.
        with contextlib.suppress(OSError):
            sys.stdout.close()
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(visible(f"Error: {where}{error.strerror or error}"))
