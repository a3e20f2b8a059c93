"""`new`."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from llview_tui.base.text import visible
from llview_tui.cli.help import Command
from llview_tui.cli.options import FILE
from llview_tui.launch.projects import COMPILERS, Kind, Language, Project, create

_KINDS = {"plain": "", "mpi": " with MPI", "saleve": " with Saleve"}


@click.command(cls=Command)
@click.argument("name", type=FILE)
@click.option(
    "--lang",
    "language",
    type=click.Choice(["fortran", "c"], case_sensitive=False),
    required=True,
    help="The program's language.",
)
@click.option("--mpi", is_flag=True, help="A program of several MPI ranks.")
@click.option("--saleve", is_flag=True, help="A Saleve parameter study.")
@click.option(
    "--compiler",
    type=click.Choice(COMPILERS, case_sensitive=False),
    default="gnu",
    show_default=True,
    help="What the Makefile uses unless it is given COMPILER=...",
)
def new(name: Path, language: Language, mpi: bool, saleve: bool, compiler: str) -> None:
    """Make a folder NAME with a program, its Makefile and a launch configuration."""
    if mpi and saleve:
        raise click.UsageError("Give --mpi or --saleve, not both.")
    kind: Kind = "mpi" if mpi else "saleve" if saleve else "plain"
    project = Project(name, language, kind, compiler, _our_command())
    create(project)
    click.echo(_next_steps(project))


def _our_command() -> str:
    """From a virtual environment that is not active, make would not find us by name."""
    if shutil.which("llview-tui"):
        return "llview-tui"
    return shlex.join([sys.executable, "-m", "llview_tui"])


def _next_steps(project: Project) -> str:
    folder = str(project.folder)
    steps = (
        f"cd {shlex.quote('./' * folder.startswith('-') + folder)}",
        "make run",
        "llview-tui submit --config launch.toml",
        project.debug_command,
    )
    what = f"a {project.language.capitalize()} project{_KINDS[project.kind]}"
    lines = (f"Made {folder}, {what}. Next:", "", *(f"    {step}" for step in steps))
    return "\n".join(map(visible, lines))
