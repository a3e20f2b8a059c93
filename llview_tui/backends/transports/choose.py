"""Which SSH client reaches a host."""

import asyncio
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from llview_tui.backends.transports.base import Ask, Transport, ask_nobody
from llview_tui.backends.transports.destination import Destination, parse_jumps
from llview_tui.backends.transports.system_client.needs import why_needed
from llview_tui.backends.transports.system_client.settings import Settings, read_settings
from llview_tui.backends.transports.system_client.transport import SystemSshTransport
from llview_tui.base.errors import ConfigError, LlviewError
from llview_tui.base.text import visible

if TYPE_CHECKING:
    from llview_tui.backends.transports.asyncssh_client.config import Hop

CLIENTS = ("auto", "asyncssh", "system")


async def open_ssh(
    destination: str,
    *,
    config_file: Path | None = None,
    ask: Ask = ask_nobody,
    client: str = "auto",
) -> Transport:
    """A transport to `[USER@]HOST[:PORT]`. It logs in when it is first used.

    With `config_file`, no other ssh configuration is read.
    """
    if client not in CLIENTS:
        raise ConfigError(
            f"There is no SSH client '{visible(client)}'", f"Choose one of: {', '.join(CLIENTS)}."
        )
    target = Destination.parse(destination)
    if config_file:
        config_file = _readable(config_file)
    ssh = shutil.which("ssh")
    if client == "system" and not ssh:
        raise LlviewError("ssh is not installed", "Install OpenSSH, or use the asyncssh client.")
    if client == "asyncssh" or not ssh:
        return _asyncssh_transport(await _read_route(target, config_file), ask)

    settings = await read_settings(ssh, target, config_file)
    reason = "as requested" if client == "system" else await why_needed(settings)
    if reason:
        return SystemSshTransport(settings, ask, reason)
    try:
        route = await _read_route(target, config_file)
    except ConfigError as error:
        return SystemSshTransport(settings, ask, error.cause)
    for hop in route:
        if reason := await _why_not_asyncssh(hop, settings):
            return SystemSshTransport(settings, ask, reason)
    return _asyncssh_transport(route, ask)


def _readable(config_file: Path) -> Path:
    try:
        path = config_file.expanduser().absolute()
        path.open("rb").close()
    except (OSError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise ConfigError(
            f"Cannot read the ssh configuration {visible(str(config_file))}: {reason}"
        ) from None
    return path


async def _read_route(target: Destination, config_file: Path | None) -> "list[Hop]":
    from llview_tui.backends.transports.asyncssh_client.config import read_route

    # "Match exec" runs programs.
    return await asyncio.to_thread(read_route, target, config_file)


def _asyncssh_transport(route: "list[Hop]", ask: Ask) -> Transport:
    from llview_tui.backends.transports.asyncssh_client.transport import AsyncsshTransport

    return AsyncsshTransport(route, ask)


async def _why_not_asyncssh(hop: "Hop", target: Settings) -> str | None:
    settings = target
    if hop.destination != target.destination:
        settings = await read_settings(target.ssh, hop.destination, target.config_file)
        if reason := await why_needed(settings):
            return f"{reason} for {hop.destination.host}"
    # The two parsers differ in corners, such as the order of included files.
    agreement = {
        "HostName": hop.hostname.lower() == settings.get("hostname").lower(),
        "Port": hop.port == settings.number("port"),
        "User": hop.user == settings.get("user"),
        "ProxyJump": hop.jumps == parse_jumps(settings.get("proxyjump")),
        "BatchMode": hop.batch_mode == settings.is_on("batchmode"),
        "StrictHostKeyChecking": hop.strictness == settings.get("stricthostkeychecking"),
    }
    for option, agrees in agreement.items():
        if not agrees:
            return f"asyncssh reads {option} differently"
    return None
