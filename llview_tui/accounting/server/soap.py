"""SOAP 1.1 and 1.2 around an upload, and the XML of our answers."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import NamedTuple
from xml.sax.saxutils import escape

from lxml import etree

from llview_tui.accounting.server.protocol import Outcome, Status
from llview_tui.base.text import visible
from llview_tui.web.limits import Refusal

NAMESPACE = "urn:llview-tui:accounting:1"
_ENVELOPE_11 = "http://schemas.xmlsoap.org/soap/envelope/"
_ENVELOPE_12 = "http://www.w3.org/2003/05/soap-envelope"
_OUR_ROLES = (
    *("", "http://schemas.xmlsoap.org/soap/actor/next"),
    *(f"{_ENVELOPE_12}/role/next", f"{_ENVELOPE_12}/role/ultimateReceiver"),
)
_CHUNK, _LONGEST_HEADER = 4096, 1 << 20
_NOT_XML = {0xFFFE: "\ufffd", 0xFFFF: "\ufffd"}


class Fault(Refusal):
    """One for which SOAP has a code of its own."""

    def __init__(self, code: str, cause: str) -> None:
        super().__init__(500, cause)
        self.code = code


class Call(NamedTuple):
    #: The envelope's namespace. Empty for a bare document.
    envelope: str = ""
    #: The local name of the body's first element, or of a bare document's root.
    operation: str = ""
    fault: Fault | None = None

    @property
    def mime(self) -> str:
        mimes = {_ENVELOPE_11: "text/xml", _ENVELOPE_12: "application/soap+xml"}
        return mimes.get(self.envelope, "application/xml")


def read_call(body: bytes) -> Call:
    """From the start alone. Whoever reads the records reports a malformed document."""
    parser = etree.XMLPullParser(("start",), resolve_entities=False, no_network=True)
    envelope = ""
    for offset in range(0, min(len(body), _LONGEST_HEADER), _CHUNK):
        with contextlib.suppress(etree.XMLSyntaxError):
            parser.feed(body[offset : offset + _CHUNK])
        for _, element in parser.read_events():
            namespace, name = _name(element)
            parent = element.getparent()
            if parent is None:
                if name != "Envelope":
                    return Call("", name)
                if (envelope := namespace) not in (_ENVELOPE_11, _ENVELOPE_12):
                    fault = Fault("VersionMismatch", "The envelope is not of SOAP 1.1 or 1.2")
                    return Call(_ENVELOPE_11, "", fault)
            elif _name(parent) == (envelope, "Body"):
                return Call(envelope, name)
            elif _name(parent) == (envelope, "Header") and _must_understand(element, envelope):
                return Call(envelope, "", Fault("MustUnderstand", f"The header {name} is unknown"))
        if parser.feed_error_log.filter_from_fatals():
            break
    return Call(envelope)


def _name(element: etree._Element) -> tuple[str, str]:
    namespace, _, name = str(element.tag).rpartition("}")
    return namespace[1:], name


def _must_understand(element: etree._Element, envelope: str) -> bool:
    must, actor, role = (
        element.get(f"{{{envelope}}}{name}", "") for name in ("mustUnderstand", "actor", "role")
    )
    return must in ("1", "true") and (actor or role) in _OUR_ROLES


def _text(text: object) -> str:
    return escape(visible(str(text)).translate(_NOT_XML), {'"': "&quot;"})


def _attributes(values: Iterable[tuple[str, object]]) -> str:
    return "".join(f' {name}="{_text(value)}"' for name, value in values)


def _document(call: Call, content: str) -> bytes:
    if call.envelope:
        start = f'<soap:Envelope xmlns:soap="{call.envelope}"><soap:Body>'
        content = f"{start}\n{content}\n</soap:Body></soap:Envelope>"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{content}\n'.encode()


def results(call: Call, outcomes: Sequence[Outcome]) -> bytes:
    counts = Counter(one.status for one in outcomes)
    totals = _attributes((status, counts[status]) for status in Status)
    lines = "".join(f"<result{_attributes(one.to_json().items())}/>\n" for one in outcomes)
    name = "insertUsageRecordsResponse"
    return _document(call, f'<{name} xmlns="{NAMESPACE}"{totals}>\n{lines}</{name}>')


def required(call: Call, elements: Sequence[str]) -> bytes:
    name = "listMandatoryElementsResponse"
    lines = "".join(f"<element>{_text(one)}</element>\n" for one in elements)
    return _document(call, f'<{name} xmlns="{NAMESPACE}">\n{lines}</{name}>')


def fault(call: Call, refusal: Refusal) -> tuple[int, bytes]:
    """With its HTTP status, which SOAP prescribes. "Try again" keeps its own."""
    new, theirs = call.envelope == _ENVELOPE_12, refusal.status < 500
    codes = ("Receiver", "Sender") if new else ("Server", "Client")
    code = refusal.code if isinstance(refusal, Fault) else codes[theirs]
    if new:
        reason = f'<soap:Reason><soap:Text xml:lang="en">{_text(refusal)}</soap:Text></soap:Reason>'
        content = f"<soap:Code><soap:Value>soap:{code}</soap:Value></soap:Code>{reason}"
    else:
        content = f"<faultcode>soap:{code}</faultcode><faultstring>{_text(refusal)}</faultstring>"
    status = refusal.status if refusal.headers else 400 if new and theirs else 500
    return status, _document(call, f"<soap:Fault>{content}</soap:Fault>")


def wsdl(address: str) -> bytes:
    text = files(__package__).joinpath("service.wsdl").read_text(encoding="utf-8")
    return text.replace("@ADDRESS@", _text(address)).encode()
