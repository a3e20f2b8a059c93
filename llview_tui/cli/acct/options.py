"""The options that the accounting commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from llview_tui.accounting.books import Location
from llview_tui.accounting.periods import zone_named
from llview_tui.base.errors import LlviewError
from llview_tui.cli.options import FILE, F

#: For the commands that tell how many records they took. They get it as `form`.
tally_format = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json"]),
    default="table",
    help="Default: table.",
)


def _zone(name: str) -> ZoneInfo:
    try:
        return zone_named(name)
    except LlviewError as error:
        raise ValueError(str(error)) from None


def store_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as `location`."""

    @click.option("--db", type=FILE, metavar="FILE", help="The store, instead of your own.")
    @click.option("--config", type=FILE, metavar="FILE", help="Sources, policies and allocations.")
    @click.option("--timezone", type=_zone, metavar="ZONE", help="Such as Europe/London.")
    @functools.wraps(command)
    def with_location(
        *arguments: Any,
        db: Path | None,
        config: Path | None,
        timezone: ZoneInfo | None,
        **rest: Any,
    ) -> None:
        command(*arguments, location=Location(db, config, timezone), **rest)

    return with_location


def selection_options(command: F) -> F:
    """The command gets them as `query`, `first` and `last`."""
    for flag, name, metavar, words in (
        ("--to", "last", "DATE", "Up to and including this day or month."),
        ("--from", "first", "DATE", "From the start of this day or month."),
        ("--filter", "query", "QUERY", "Such as 'user:ada cpus>64'."),
    ):
        command = click.option(flag, name, default="", metavar=metavar, help=words)(command)
    return command
