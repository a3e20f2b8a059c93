"""What the two servers' commands share. aiohttp is loaded only to serve."""

import functools
import importlib.util
import logging
import socket
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from llview_tui.base.errors import LlviewError
from llview_tui.cli.options import FILE
from llview_tui.web import tls

if TYPE_CHECKING:
    from aiohttp import web

    from llview_tui.web.gate import Gate

Command = Callable[..., None]


class Listening(NamedTuple):
    host: str
    port: int
    cert: Path | None
    key: Path | None

    def tls_context(self) -> ssl.SSLContext | None:
        return tls.server_context(self.cert, self.key) if self.cert else None

    def listen(self, context: ssl.SSLContext | None) -> socket.socket:
        from llview_tui.web import serving

        return serving.listen(self.host, self.port, context is not None)


def listening_options(usual_port: int) -> Callable[[Command], Command]:
    """The command gets them as `listening`."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--host", default="127.0.0.1", metavar="ADDRESS", help="Any but loopback needs TLS."
        )
        @click.option(
            "--port",
            type=click.IntRange(0, 65535),
            default=usual_port,
            metavar="N",
            help=f"Default: {usual_port}. 0 picks a free one.",
        )
        @click.option(
            "--cert", type=FILE, metavar="FILE", help="For TLS: the certificate chain, in PEM."
        )
        @click.option(
            "--key", type=FILE, metavar="FILE", help="Its key, unless that file holds it."
        )
        @functools.wraps(command)
        def with_listening(*arguments: Any, **options: Any) -> None:
            listening = Listening(*map(options.pop, Listening._fields))
            if listening.key and not listening.cert:
                raise click.UsageError("--key goes with --cert.")
            if not importlib.util.find_spec("aiohttp"):
                raise LlviewError(
                    "The server needs aiohttp", "Install llview-tui with its extra [server]."
                )
            command(*arguments, listening=listening, **options)

        return with_listening

    return decorate


async def serve(
    application: "web.Application",
    gate: "Gate",
    listener: socket.socket,
    context: ssl.SSLContext | None,
) -> None:
    from llview_tui.web import serving
    from llview_tui.web.gate import log

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    log.setLevel(logging.INFO)
    await serving.serve(
        application, gate, listener, context, lambda url: click.echo(f"Listening on {url}")
    )
