"""The options that name one of our servers. The client is loaded only when one is named."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from llview_tui.cli.options import FILE, F, with_options

if TYPE_CHECKING:
    from llview_tui.web.client import Client


def server_options(command: F, url_help: str) -> F:
    return with_options(
        command,
        click.option("--url", metavar="URL", help=url_help),
        click.option("--ca-file", type=FILE, metavar="FILE", help="The certificates to trust."),
        click.option("--server-account", metavar="NAME", help="Who runs a server without TLS."),
    )


def client_of(
    url: str | None, variables: str, ca_file: Path | None, account: str | None
) -> "Client | None":
    """None without a URL. `variables` starts the names of the environment variables."""
    if url is None:
        if ca_file or account:
            raise click.UsageError("--ca-file and --server-account go with --url.")
        return None
    from llview_tui.web.client import Client

    try:
        return Client(url, variables, ca_file, account)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--url") from None
