"""`acct report --url`."""

import json
import re
from pathlib import Path
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.reports.formats import Terminal
from llview_tui.accounting.server import protocol
from llview_tui.accounting.server.protocol import MOST_TEMPLATE_BYTES, Order
from llview_tui.base.errors import InputError
from llview_tui.web.client import Client

#: Every control but line ends, tabs and colours.
_CONTROLS = re.compile(
    rb"\x1b(?!\[[0-9;]*m)|[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f]|\xc2[\x80-\x9f]"
)


def fetch_report(
    server: Client,
    template: str | None,
    request: Request,
    form: str,
    zone: ZoneInfo | None,
    screen: Terminal | None,
) -> tuple[bytes, list[str]]:
    """With the server's warnings."""
    terminal = screen._asdict() if screen else {}
    order = Order(request, form, zone, *_template(template or ""), terminal)
    answer = server.call(protocol.REPORT, body=json.dumps(order.to_json()).encode())
    # Whoever runs the server has no say over our terminal.
    data = _CONTROLS.sub(b"?", answer.body) if screen and form != "pdf" else answer.body
    return data, [unquote(one) for one in answer.headers.get_all(protocol.WARNING_HEADER, [])]


def _template(name: str) -> tuple[str, bytes | None]:
    """A file here is sent along. Any other name is one of the server's."""
    path = Path(name)
    if not ("/" in name or name.endswith(".xml") or (path.is_file() and not _is_ours(name))):
        return name, None
    try:
        with path.open("rb") as file:
            return path.stem, file.read(MOST_TEMPLATE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}") from None


def _is_ours(name: str) -> bool:
    from llview_tui.accounting.reports import templates

    return name in templates.available()
