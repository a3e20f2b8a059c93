"""The least that can be built on `web`, with small limits: echo.py USERS [CERT KEY]."""

import asyncio
import logging
import sys
from pathlib import Path

from aiohttp import web

from llview_tui.base.errors import StoreError
from llview_tui.web import serving, tls
from llview_tui.web.gate import USER, Gate
from llview_tui.web.limits import Limits
from llview_tui.web.login import Login
from llview_tui.web.users import UsersFile


async def echo(request):
    user = request[USER]
    size = len(await gate.body(request))
    return web.json_response({"name": user.name, "rights": sorted(user.rights), "size": size})


async def fail(request):
    raise StoreError("Cannot use /secret/place")


logging.basicConfig(level=logging.INFO, format="%(message)s")
users, *pair = map(Path, sys.argv[1:])
limits = Limits(body_bytes=1000, idle_seconds=2, transfer_seconds=2, connections=20)
gate = Gate(Login(UsersFile(users), "echo"), limits)
application = gate.application()
application.add_routes([web.route("*", "/", echo), web.get("/fail", fail)])
listener = serving.listen("127.0.0.1", 0, bool(pair))
context = tls.server_context(*pair) if pair else None
asyncio.run(serving.serve(application, gate, listener, context, lambda url: print(url, flush=True)))
