"""`acct` and its commands. Each is loaded only when it is called."""

from typing import Any

import click

from llview_tui.accounting.books import Location
from llview_tui.cli.acct.options import store_options
from llview_tui.cli.lazy import LazyGroup, refuse_early_options
from llview_tui.cli.options import format_option
from llview_tui.cli.sources import source_options


class _Commands(LazyGroup):
    package = __name__
    modules = {
        "load": ("load",),
        "sync": ("sync",),
        "report": ("report",),
        "export": ("export",),
        "upkeep": ("info", "rebuild", "archive", "forget"),
        "serve": ("serve", "add-user", "upload"),
    }


@click.group(cls=_Commands, invoke_without_command=True, subcommand_metavar="[COMMAND [OPTIONS]]")
@format_option
@source_options
@store_options
def acct(location: Location, form: str, **options: Any) -> None:
    """Show what you have used this month and what is left, or load and report on logs."""
    context = click.get_current_context()
    if context.invoked_subcommand:
        refuse_early_options(context)
    else:
        from llview_tui.cli.acct.mine import show_mine

        show_mine(location, form, options)
