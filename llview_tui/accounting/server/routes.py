"""Version 1 of the protocol, and the web page."""

import asyncio
import io
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import islice
from urllib.parse import quote

from aiohttp import web

from llview_tui.accounting.ogf import writing
from llview_tui.accounting.reports import formats
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.server import pages, protocol, soap, uploads
from llview_tui.accounting.server.protocol import MOST_LISTED, Order, Outcome, Right, Status
from llview_tui.accounting.server.site import Reader, Site, require
from llview_tui.accounting.server.uploads import Target
from llview_tui.accounting.store.listing import Selection
from llview_tui.base.errors import LlviewError, QueryError
from llview_tui.web.gate import USER, Gate, as_json, own_failure
from llview_tui.web.limits import Refusal

_CALL = web.RequestKey("call", soap.Call)
#: No form can send these, so a browser asks before it lets another site do so.
_XML, _JSON = ("application/xml", "text/xml", "application/soap+xml"), ("application/json",)
_LISTING_KEYS: dict[str, type] = {
    **{"filter": str, "from": str, "to": str, "timezone": str, "limit": int, "offset": int}
}
_TERMINAL_KEYS: dict[str, type] = {"width": int, "colour": bool, "plain": bool}
_USUALLY_LISTED, _WIDEST = 1000, 2000
_LARGEST_ORDER = 2 << 20

_Handler = Callable[[web.Request], Awaitable[web.Response]]


def explain(request: web.Request, refusal: Refusal) -> web.Response:
    if "text/html" in request.headers.get("Accept", ""):
        return _page(pages.failure(request.get(USER), refusal))
    return as_json(request, refusal)


class Routes:
    def __init__(self, site: Site, gate: Gate) -> None:
        self._site, self._gate = site, gate

    def application(self) -> web.Application:
        application = self._gate.application()
        for add, path, handler in (
            (web.post, protocol.RECORDS, self._upload),
            (web.get, protocol.RECORDS, self._records),
            (web.post, protocol.GRID_ENTRIES, self._upload_grid_entries),
            (web.get, protocol.REQUIRED_ELEMENTS, self._required_elements),
            (web.get, protocol.WSDL, self._wsdl),
            (web.get, protocol.REPORT, self._report),
            (web.post, protocol.REPORT, self._report),
            (web.get, protocol.TEMPLATES, self._templates),
            (web.get, protocol.PAGE, self._report_page),
            (web.get, "/", self._front_page),
        ):
            application.add_routes([add(path, self._explained(handler))])
        return application

    def _explained(self, handler: _Handler) -> _Handler:
        async def handle(request: web.Request) -> web.Response:
            try:
                return await handler(request)
            except LlviewError as error:
                call = request.get(_CALL)
                if not (call and call.envelope):
                    raise self._site.refusal(error) from None
                return _fault(call, self._site, error)

        return handle

    async def _body(self, request: web.Request, types: Sequence[str]) -> bytes:
        if request.content_type not in types:
            raise Refusal(415, f"The Content-Type must be {' or '.join(types)}")
        return await self._gate.body(request)

    async def _upload(self, request: web.Request) -> web.Response:
        require(user := request[USER], Right.UPLOAD)
        body = await self._body(request, _XML)
        request[_CALL] = call = await asyncio.to_thread(soap.read_call, body)
        target = Target.from_query(request.query.items())
        if call.fault:
            raise call.fault
        if call.operation == "listMandatoryElements":
            names = await self._site.settings(user, lambda b: uploads.required_elements(b, target))
            return web.Response(body=soap.required(call, names), content_type=call.mime)
        outcomes = await self._site.write(user, lambda b: uploads.insert_records(b, target, body))
        if not call.envelope and _JSON[0] in request.headers.get("Accept", ""):
            return _results(outcomes)
        answer = await asyncio.to_thread(soap.results, call, outcomes)
        return web.Response(body=answer, content_type=call.mime, charset="utf-8")

    async def _upload_grid_entries(self, request: web.Request) -> web.Response:
        require(user := request[USER], Right.UPLOAD)
        body, target = await self._body(request, _JSON), Target.from_query(request.query.items())
        return _results(
            await self._site.write(user, lambda b: uploads.insert_grid_entries(b, target, body))
        )

    async def _required_elements(self, request: web.Request) -> web.Response:
        user, target = request[USER], Target.from_query(request.query.items())
        names = await self._site.settings(user, lambda b: uploads.required_elements(b, target))
        most = {"body_bytes": self._gate.limits.body_bytes, "records": protocol.MOST_UPLOADED}
        return web.json_response({"elements": names, "limits": most})

    async def _wsdl(self, request: web.Request) -> web.Response:
        address = f"{request.scheme}://{request.host}{protocol.RECORDS}"
        return web.Response(body=soap.wsdl(address), content_type="text/xml")

    async def _records(self, request: web.Request) -> web.Response:
        get = protocol.read_query(request.query.items(), _LISTING_KEYS).get
        limit, offset = get("limit", _USUALLY_LISTED), get("offset", 0)
        if not 0 < limit <= MOST_LISTED:
            raise QueryError(f"'limit' must be from 1 to {MOST_LISTED:,}")
        asked = Request(filter=get("filter", ""), first=get("from", ""), last=get("to", ""))

        def work(reader: Reader) -> web.Response:
            books, out = reader.books, io.BytesIO()
            which = Selection(*asked.scope(books, reader.restriction), limit=offset + limit + 1)
            found = list(islice(books.records(which), offset, None))
            writing.write_records(found[:limit], out, books.settings.export)
            more = {protocol.MORE_HEADER: json.dumps(len(found) > limit)}
            return web.Response(body=out.getvalue(), content_type=_XML[0], headers=more)

        return await self._site.read(request[USER], protocol.zone_in(get("timezone", "")), work)

    async def _report(self, request: web.Request) -> web.Response:
        require(request[USER], Right.READ, Right.READ_OWN)
        if request.method != "POST":
            order = Order.from_query(request.query.items())
        elif request.query:
            raise QueryError("A POST has its keys in the body, not in the URL")
        elif len(body := await self._body(request, _JSON)) > _LARGEST_ORDER:
            raise Refusal(413, "A request for a report may have at most 2 MiB")
        else:
            order = Order.from_json(uploads.read_json(body))
        if order.form not in formats.FORMATS:
            known = f"Choose from: {', '.join(formats.FORMATS)}."
            raise QueryError(f"There is no format {order.form[:40]!r}", known)
        return await self._site.read(request[USER], order.zone, lambda one: _written(one, order))

    async def _templates(self, request: web.Request) -> web.Response:
        require(request[USER], Right.READ, Right.READ_OWN)
        keys = ("name", "label", "kind", "default", "required")
        return web.json_response(
            [
                {"name": name, "title": one.title, "description": one.description}
                | {"parameters": [{key: getattr(p, key) for key in keys} for p in one.parameters]}
                for name, one in self._site.templates.items()
            ]
        )

    async def _front_page(self, request: web.Request) -> web.Response:
        user = request[USER]
        return _page(await self._site.read(user, None, lambda reader: pages.front(user, reader)))

    async def _report_page(self, request: web.Request) -> web.Response:
        user, site = request[USER], self._site
        order = Order.from_query(request.query.items())
        if order.template_data is not None:
            raise QueryError("The page shows only the server's own templates")

        if order.request.jobs:
            # The form sends its groups even when they are not wanted.
            order = replace(order, request=replace(order.request, by=()))

        def work(reader: Reader) -> web.Response:
            if pages.is_incomplete(reader, order):
                return _page(pages.report(user, reader, order, None))
            try:
                return _page(pages.report(user, reader, order, reader.report(order)))
            except LlviewError as error:
                return _page(pages.report(user, reader, order, site.refusal(error)), 400)

        return await site.read(user, order.zone, work)


def _results(outcomes: Sequence[Outcome]) -> web.Response:
    counts = {status.value: sum(one.status is status for one in outcomes) for status in Status}
    return web.json_response({**counts, "results": [one.to_json() for one in outcomes]})


def _fault(call: soap.Call, site: Site, error: LlviewError) -> web.Response:
    try:
        refusal = site.refusal(error)
    except LlviewError:
        refusal = own_failure(error)
    status, body = soap.fault(call, refusal)
    return web.Response(body=body, status=status, content_type=call.mime, headers=refusal.headers)


def _written(reader: Reader, order: Order) -> web.Response:
    form, screen = formats.FORMATS[order.form], _terminal(order)
    data = formats.render(reader.report(order), order.form, screen)
    name = re.sub(r"[^\w-]+", "-", order.template[:60] or "usage", flags=re.ASCII)
    headers = [("Content-Type", form.mime)]
    headers += [("Content-Disposition", f'attachment; filename="{name}{form.suffix}"')]
    headers += [(protocol.WARNING_HEADER, quote(one, " ,`")) for one in reader.books.warnings()]
    return web.Response(body=data, headers=headers)


def _terminal(order: Order) -> formats.Terminal | None:
    screen = formats.Terminal(**protocol.checked(order.terminal, _TERMINAL_KEYS))
    if not 0 < screen.width <= _WIDEST:
        raise QueryError(f"A terminal's width must be from 1 to {_WIDEST:,}")
    return screen if order.terminal else None


def _page(text: str, status: int = 200) -> web.Response:
    headers = {"Content-Security-Policy": pages.POLICY}
    body = text.encode(errors="replace")
    return web.Response(
        body=body, status=status, content_type="text/html", charset="utf-8", headers=headers
    )
