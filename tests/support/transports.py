"""The three ways to reach the lab."""

import contextlib

from llview_tui.backends.transports.choose import open_ssh
from llview_tui.backends.transports.local import LocalTransport

CLIENTS = ["asyncssh", "system"]
WAYS = ["local", *CLIENTS]


@contextlib.asynccontextmanager
async def reach(way, config=None, destination="lab"):
    if way == "local":
        yield LocalTransport()
        return
    transport = await open_ssh(destination, config_file=config, client=way)
    try:
        yield transport
    finally:
        await transport.close()
