"""What the commands' options are made of."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from llview_tui.base.text import one_line

F = TypeVar("F", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]

FILE = click.Path(path_type=Path, readable=False)


def with_options(command: F, *options: Decorator) -> F:
    """`--help` lists them in this order."""
    for option in reversed(options):
        command = option(command)
    return command


def format_option(command: F) -> F:
    formats = click.Choice(["table", "json", "csv"])
    return click.option("--format", "form", type=formats, default="table", help="Default: table.")(
        command
    )


def attribute_options(flags: Mapping[str, tuple[str, str]]) -> list[Decorator]:
    """`flags` has a metavar and the help, by a launch attribute's name."""
    return [
        click.option(f"--{name.replace('_', '-')}", metavar=metavar, help=words)
        for name, (metavar, words) in flags.items()
    ]


def repeated(flag: str, name: str, metavar: str, words: str) -> Decorator:
    """The command gets a dict if the metavar has a `=`, and else a tuple."""
    callback = _pairs if "=" in metavar else None
    return click.option(
        flag, name, multiple=True, metavar=metavar, callback=callback, help=f"{words} Repeatable."
    )


def _pairs(context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    if wrong := [one for one in given if "=" not in one[1:]]:
        raise click.BadParameter(f"{one_line(wrong[0], 60)!r} is not NAME=VALUE")
    return {name: value for name, _, value in (one.partition("=") for one in given)}
