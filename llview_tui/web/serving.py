"""Listens until SIGTERM or SIGINT, and closes connections that only take up room."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
import ssl
import time
from collections.abc import Callable

from aiohttp import web
from aiohttp.http import HttpProcessingError

from llview_tui.base.errors import ConfigError
from llview_tui.web import loopback
from llview_tui.web.gate import Gate, log

_SWEEP_SECONDS = 0.25


def listen(host: str, port: int, secure: bool) -> socket.socket:
    """Port 0 is any free one."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (secure or loopback.address(str(address[0])).is_loopback):
            raise ConfigError(
                f"Passwords would reach {host} over the network in the clear",
                "Add --cert and --key, or stay on 127.0.0.1.",
            )
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise ConfigError(f"There is no address {host!r}") from None
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise ConfigError(f"Cannot listen on port {port} of {host}: {why}") from None


async def serve(
    application: web.Application,
    gate: Gate,
    listener: socket.socket,
    context: ssl.SSLContext | None,
    on_ready: Callable[[str], object],
) -> None:
    """`on_ready` gets the URL. A handler is cancelled when its client leaves."""
    loop, stop, limits = asyncio.get_running_loop(), asyncio.Event(), gate.limits
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    logging.getLogger("aiohttp.server").addFilter(_without_its_bytes)
    runner = web.AppRunner(
        application,
        handler_cancellation=True,
        # It waits that long for a handler to end, and again after cutting off its body.
        shutdown_timeout=limits.shutdown_seconds / 2,
        access_log=None,
        auto_decompress=False,
    )
    await runner.setup()
    assert runner.server
    handshake = limits.idle_seconds if context else None
    server = await loop.create_server(
        runner.server, sock=listener, ssl=context, ssl_handshake_timeout=handshake
    )
    try:
        on_ready(_url(listener, context is not None))
        while not stop.is_set():
            _sweep(runner.server.connections, gate)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), _SWEEP_SECONDS)
    finally:
        server.close()
        await runner.cleanup()


def _url(listener: socket.socket, secure: bool) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if loopback.address(host).is_unspecified else host
    return f"http{'s' * secure}://{f'[{host}]' if ':' in host else host}:{port}"


def _sweep(connections: list[web.RequestHandler], gate: Gate) -> None:
    now, limits = time.monotonic(), gate.limits
    gate.idle_since = {one: gate.idle_since.get(one, now) for one in connections}
    idle = [(since, one) for one, since in gate.idle_since.items() if since is not None]
    excess = len(connections) - limits.connections
    for rank, (since, one) in enumerate(sorted(idle, key=lambda pair: pair[0])):
        if one.transport and (rank < excess or now - since > limits.idle_seconds):
            one.transport.abort()


def _without_its_bytes(record: logging.LogRecord) -> bool:
    """aiohttp would log a malformed request's text, which can hold a password."""
    if record.exc_info and isinstance(record.exc_info[1], HttpProcessingError):
        log.info("A request was not valid HTTP")
        return False
    return True
