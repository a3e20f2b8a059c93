"""The options that name an accounting server. Its client is loaded only when one is named."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import click

from llview_tui.accounting.reports.adhoc import Request
from llview_tui.cli import terminal
from llview_tui.cli.acct.options import FILE

if TYPE_CHECKING:
    from llview_tui.accounting.reports.formats import Terminal
    from llview_tui.web.client import Client

#: Starts the names of the environment variables for the user, password and server's account.
_VARIABLES = "LLVIEW_TUI"


def remote_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as `server`, which is None without --url."""

    @click.option("--url", metavar="URL", help="That of an `acct serve`.")
    @click.option("--ca-file", type=FILE, metavar="FILE", help="The certificates to trust.")
    @click.option("--server-account", metavar="NAME", help="Who runs a server that has no TLS.")
    @functools.wraps(command)
    def with_server(
        *arguments: Any,
        url: str | None,
        ca_file: Path | None,
        server_account: str | None,
        **rest: Any,
    ) -> None:
        if url is None and (ca_file or server_account):
            raise click.UsageError("--ca-file and --server-account go with --url.")
        server = None if url is None else _client(url, ca_file, server_account)
        command(*arguments, server=server, **rest)

    return with_server


def _client(url: str, ca_file: Path | None, account: str | None) -> "Client":
    from llview_tui.web.client import Client

    try:
        return Client(url, _VARIABLES, ca_file, account)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--url") from None


def remote_report(
    server: "Client",
    template: str | None,
    request: Request,
    form: str,
    zone: ZoneInfo | None,
    screen: "Terminal | None" = None,
) -> bytes:
    from llview_tui.accounting.server.client import fetch_report

    data, warnings = fetch_report(server, template, request, form, zone, screen)
    terminal.warn(warnings)
    return data
