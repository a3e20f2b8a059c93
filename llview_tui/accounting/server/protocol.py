"""What the server and its clients agree on. Within version 1 it can only grow."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from llview_tui.accounting.periods import zone_named
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.base.errors import ConfigError, QueryError

RECORDS = "/v1/records"
GRID_ENTRIES = "/v1/grid-entries"
REQUIRED_ELEMENTS = "/v1/required-elements"
REPORT = "/v1/report"
TEMPLATES = "/v1/templates"
WSDL = "/v1/wsdl"
PAGE = "/v1/page"

WARNING_HEADER, MORE_HEADER = "Llview-Warning", "Llview-More"
#: Starts the name of a template's parameter in a query string.
PARAMETER = "p."
MOST_UPLOADED, MOST_LISTED = 20_000, 10_000
MOST_TEMPLATE_BYTES = 1 << 20


class Right(StrEnum):
    UPLOAD = "upload"
    READ = "read"
    #: Only the records whose user is the one who logged in.
    READ_OWN = "read-own"


class Status(StrEnum):
    STORED = "stored"
    DUPLICATE = "duplicate"
    #: It is no record of a job that could have run.
    INVALID = "invalid"
    #: It is in order, and the server does not take it.
    REFUSED = "refused"


class Outcome(NamedTuple):
    record_id: str
    #: In the request's body; for a grid entry, its place in the list.
    line: int
    status: Status
    cause: str = ""

    def to_json(self) -> dict[str, str | int]:
        return dict(zip(("recordId", "line", "status", "cause"), self, strict=True))


_REPORT_KEYS: dict[str, type] = {
    **{"by": list, "filter": str, "from": str, "to": str, "pro_rata": bool, "show": list},
    **{"top": int, "jobs": bool, "parameters": dict, "template": str, "template_base64": str},
    **{"format": str, "timezone": str, "terminal": dict},
}
_FLAGS = {"": False, "0": False, "false": False, "1": True, "true": True}
_WANTED = {
    **{str: "text", list: "a list of texts", bool: "true or false", dict: "an object"},
    int: "a whole number from 0 to 10^12",
}


@dataclass(frozen=True)
class Order:
    """A report, and how it is to be written."""

    request: Request
    form: str = "json"
    zone: ZoneInfo | None = None
    #: One of the server's; with `template_data`, what errors call the client's own.
    template: str = ""
    template_data: bytes | None = None
    #: The fields of `formats.Terminal`.
    terminal: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        request, data = self.request, self.template_data
        values = {
            **{"by": list(request.by), "filter": request.filter, "show": list(request.show)},
            **{"from": request.first, "to": request.last, "pro_rata": request.pro_rata},
            **{"top": request.top, "jobs": request.jobs, "parameters": dict(request.parameters)},
            **{"format": self.form, "timezone": self.zone and self.zone.key},
            **{"template": self.template, "terminal": dict(self.terminal)},
        }
        own = {} if data is None else {"template_base64": base64.b64encode(data).decode()}
        return {key: value for key, value in values.items() if value} | own

    def to_query(self) -> list[tuple[str, str]]:
        """Without its format."""
        pairs = [(PARAMETER + name, value) for name, value in self.request.parameters.items()]
        for key, value in self.to_json().items():
            if key != "format" and not isinstance(value, dict):
                values = value if isinstance(value, list) else [1 if value is True else value]
                pairs += ((key, str(one)) for one in values)
        return pairs

    @classmethod
    def from_json(cls, data: Any) -> "Order":
        """Raises QueryError."""
        get = checked(data, _REPORT_KEYS).get
        parameters = get("parameters", {})
        if not all(map(is_text, [*parameters, *parameters.values()])):
            raise QueryError("Each of the parameters must be text")
        request = Request(
            *(tuple(get("by", ())), get("filter", ""), get("from", ""), get("to", "")),
            *(get("pro_rata", False), tuple(get("show", ())), get("top", 0), get("jobs", False)),
            parameters,
        )
        template = get("template", ""), _template_data(get("template_base64"))
        form, zone = get("format") or "json", zone_in(get("timezone", ""))
        return cls(request, form, zone, *template, get("terminal", {}))

    @classmethod
    def from_query(cls, pairs: Iterable[tuple[str, str]]) -> "Order":
        pairs = list(pairs)
        own = {key: value for key, value in pairs if key.startswith(PARAMETER)}
        kinds = {key: kind for key, kind in _REPORT_KEYS.items() if kind is not dict}
        data = read_query((pair for pair in pairs if pair[0] not in own), kinds)
        parameters = {key.removeprefix(PARAMETER): value for key, value in own.items()}
        return cls.from_json(data | {"parameters": parameters})


def read_query(pairs: Iterable[tuple[str, str]], kinds: Mapping[str, type]) -> dict[str, Any]:
    """A query string's values, as JSON would have them. A form's empty field says nothing."""
    data: dict[str, Any] = {}
    for key, text in pairs:
        kind = kinds.get(key)
        if kind is list:
            data[key] = [*data.get(key, ()), *filter(None, [text.strip()])]
        elif key in data:
            raise QueryError(f"{key!r} is given twice")
        elif kind is int:
            data[key] = int(text) if text.isdecimal() and len(text) < 20 else text or None
        else:
            data[key] = _FLAGS.get(text.lower(), text) if kind is bool else text
    return checked(data, kinds)


def checked(data: Any, kinds: Mapping[str, type]) -> dict[str, Any]:
    """Without its nulls. A mistyped key must not pass unnoticed: it would change the figures."""
    if not isinstance(data, dict):
        raise QueryError("A JSON object was expected")
    for key, value in data.items():
        if key not in kinds:
            raise QueryError(f"There is no key {key!r}", f"The keys are: {', '.join(kinds)}.")
        if value is not None and not _fits(value, kinds[key]):
            raise QueryError(f"{key!r} must be {_WANTED[kinds[key]]}")
    return {key: value for key, value in data.items() if value is not None}


def _fits(value: Any, kind: type) -> bool:
    if type(value) is not kind:
        return False
    if isinstance(value, list | str):
        return all(map(is_text, value if kind is list else [value]))
    return not isinstance(value, int) or 0 <= value <= 10**12


def is_text(value: Any) -> bool:
    """JSON can spell half a character, which nothing can store or print."""
    return isinstance(value, str) and value.encode(errors="replace").decode() == value


def zone_in(name: str) -> ZoneInfo | None:
    try:
        return zone_named(name) if name else None
    except ConfigError as error:
        raise QueryError(error.cause, error.remedy) from None


def _template_data(text: str | None) -> bytes | None:
    try:
        data = None if text is None else base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise QueryError("'template_base64' is not Base64") from None
    if data and len(data) > MOST_TEMPLATE_BYTES:
        raise QueryError("A template may have at most 1 MiB")
    return data
