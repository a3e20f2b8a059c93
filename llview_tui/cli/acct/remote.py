"""The accounting commands' way to a server."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from llview_tui.accounting.reports.adhoc import Request
from llview_tui.cli import terminal
from llview_tui.cli.remote import client_of, server_options

if TYPE_CHECKING:
    from llview_tui.accounting.reports.formats import Terminal
    from llview_tui.web.client import Client

#: Starts the names of the environment variables for the user, password and server's account.
_VARIABLES = "LLVIEW_TUI"


def remote_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as `server`, which is None without --url."""

    @functools.wraps(command)
    def with_server(
        *arguments: Any,
        url: str | None,
        ca_file: Path | None,
        server_account: str | None,
        **rest: Any,
    ) -> None:
        server = client_of(url, _VARIABLES, ca_file, server_account)
        command(*arguments, server=server, **rest)

    return server_options(with_server, "That of an `acct serve`.")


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
