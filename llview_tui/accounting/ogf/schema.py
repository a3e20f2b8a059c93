"""What version 1.0 of the schema allows: where each text goes, and which texts fit there."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from html import escape
from typing import NamedTuple

from llview_tui.accounting.ogf.elements import Element, unnumbered

FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_KEY = re.compile(r"(\w+)(?:\[([^\]]*)\])?")
_LABEL = "[a-zA-Z0-9][a-zA-Z0-9-]*[a-zA-Z0-9]"
_HOST = re.compile(rf"(?=.{{1,255}}$)({_LABEL}\.)*{_LABEL}")
_INSTANT = re.compile(
    r"[0-9]{4}-[0-9-]{5}T([01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[-+](0[0-9]|1[0-3]):[0-5][0-9])?"
)
_COUNT = re.compile("[1-9][0-9]{0,18}").fullmatch
_FLOAT = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?(e[-+]?[0-9]{1,3})?").fullmatch
_DURATION = re.compile(
    r"P(?=.*[0-9])(#D)?(T(?=.)(#H)?(#M)?([0-9]{1,14}(\.#)?S)?)?".replace("#", "[0-9]{1,9}")
).fullmatch

Test = Callable[[str], object]


def _anything(text: str) -> bool:
    return True


def _is_instant(text: str) -> bool:
    try:
        return bool(_INSTANT.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


class _Place(NamedTuple):
    fits: Test = _anything
    attributes: tuple[str, ...] = ("description",)
    repeats: bool = False
    #: The elements around it.
    within: tuple[str, ...] = ()


_VOLUME = ("description", "storageUnit", "metric", "phaseUnit")
#: In the order that the schema demands.
_PLACES = {
    "GlobalJobId": _Place(attributes=(), within=("JobIdentity",)),
    "LocalJobId": _Place(attributes=(), within=("JobIdentity",)),
    "ProcessId": _Place(attributes=(), repeats=True, within=("JobIdentity",)),
    "LocalUserId": _Place(attributes=(), within=("UserIdentity",)),
    "GlobalUserName": _Place(attributes=(), within=("UserIdentity",)),
    "X509SubjectName": _Place(attributes=(), within=("UserIdentity", "KeyInfo", "X509Data")),
    "JobName": _Place(),
    "Charge": _Place(_FLOAT, ("description", "unit", "formula")),
    "Status": _Place(),
    **dict.fromkeys(("Disk", "Memory", "Swap"), _Place(_COUNT, (*_VOLUME, "type"), True)),
    "Network": _Place(_COUNT, _VOLUME, True),
    "TimeDuration": _Place(_DURATION, ("type",), True),
    "TimeInstant": _Place(_is_instant, ("type",), True),
    "ServiceLevel": _Place(_anything, ("type",), True),
    **dict.fromkeys(("WallDuration", "CpuDuration"), _Place(_DURATION)),
    **dict.fromkeys(("NodeCount", "Processors"), _Place(_COUNT, ("description", "metric"))),
    **dict.fromkeys(("StartTime", "EndTime"), _Place(_is_instant)),
    **dict.fromkeys(("MachineName", "SubmitHost"), _Place(_HOST.fullmatch)),
    "Queue": _Place(),
    "ProjectName": _Place(repeats=True),
    "Host": _Place(_HOST.fullmatch, ("description", "primary"), True),
}
_ORDER = {name: n for n, name in enumerate(_PLACES)}
_ATTRIBUTES: dict[str, Test] = {
    "storageUnit": re.compile("[KMGPE]?[Bb]").fullmatch,
    "phaseUnit": _DURATION,
    "primary": re.compile("true|false|0|1").fullmatch,
}
_SIGNATURE = frozenset({"KeyInfo", "X509Data", "X509SubjectName"})
_SPACES = {9: "&#9;", 10: "&#10;", 13: "&#13;"}


def cleaned(text: str) -> str:
    return text if text.isprintable() else FORBIDDEN.sub("\ufffd", text)


def host_name(text: str) -> str:
    """The nearest that the schema takes, or nothing."""
    if _HOST.fullmatch(text):
        return text
    labels = (re.sub("[^a-zA-Z0-9]+", "-", one).strip("-") for one in text[:250].split("."))
    return ".".join(one for one in labels if len(one) > 1)


def fits(key: str, text: str) -> bool:
    """Whether the schema has an element of its own for that."""
    if key in ("recordId", "createTime"):
        return _is_instant(text) if key == "createTime" else bool(text.strip())
    found = _KEY.fullmatch(plain := unnumbered(key))
    if not (found and (place := _PLACES.get(found[1]))):
        return False
    typed = found[2] is None or "type" in place.attributes
    return typed and (place.repeats or plain == key) and bool(place.fits(text))


def knows(key: str) -> bool:
    return key == "recordId" or key.partition("[")[0] in _PLACES


def takes_attribute(key: str, attribute: str, text: str) -> bool:
    place = _PLACES.get(unnumbered(key).partition("[")[0])
    allowed = place and attribute in place.attributes and attribute != "type"
    return bool(allowed and _ATTRIBUTES.get(attribute, _anything)(text))


def resource(description: str, text: str) -> Element:
    return Element("Resource", cleaned(text), {"description": cleaned(description)}, [])


def record_of(texts: Mapping[str, str], attributes: Mapping[str, dict[str, str]]) -> Element:
    """Both are by key, and must fit."""
    identity = {key: cleaned(texts[key]) for key in ("recordId", "createTime") if key in texts}
    record = Element("UsageRecord", "", {}, [Element("RecordIdentity", "", identity, [])])
    parts = ((key, *unnumbered(key).partition("[")) for key in texts if key not in identity)
    for key, name, typed, kind in sorted(parts, key=lambda one: _ORDER[one[1]]):
        parent = record
        for around in _PLACES[name].within:
            if not parent.children or parent.children[-1].name != around:
                parent.children.append(Element(around, "", {}, []))
            parent = parent.children[-1]
        given = ({"type": kind[:-1]} if typed else {}) | attributes.get(key, {})
        given = {attribute: cleaned(text) for attribute, text in given.items()}
        parent.children.append(Element(name, cleaned(texts[key]), given, []))
    return record


def _escaped(text: str, quote: bool) -> str:
    text = escape(text, quote)
    return text if text.isprintable() else text.translate(_SPACES)


def markup(element: Element) -> str:
    name = f"ds:{element.name}" if element.name in _SIGNATURE else element.name
    given = (f' urf:{key}="{_escaped(text, True)}"' for key, text in element.attributes.items())
    content = _escaped(element.text, False) + "".join(map(markup, element.children))
    start = name + "".join(given)
    return f"<{start}>{content}</{name}>" if content else f"<{start}/>"


def record_markup(children: Iterable[Element]) -> str:
    lines = "".join(f"    {markup(one)}\n" for one in children)
    return f"  <UsageRecord>\n{lines}  </UsageRecord>\n"
