"""What a template asks of whoever runs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

from llview_tui.accounting.properties import Catalog
from llview_tui.accounting.reports.templates import formulas, spans, values
from llview_tui.accounting.reports.templates.tree import Node
from llview_tui.accounting.reports.templates.values import Given, Kind
from llview_tui.base.errors import QueryError

LONGEST = 1000
_UTC = ZoneInfo("UTC")
_PERIODS = ("Period", "RegularSplitPeriod", "CalendarPeriod", "CalandarPeriod")
_TYPES = {
    **dict.fromkeys(("String", "ReadOnly", "Distinct"), Kind.TEXT),
    **dict.fromkeys(("Integer", "Long", "Float", "Double"), Kind.NUMBER),
    **dict.fromkeys(("Date", "Month", "TimeStamp"), Kind.DATE),
    **dict.fromkeys(("List", "Group", "Plot"), Kind.CHOICE),
    **dict.fromkeys((*_PERIODS, "DayCalandarPeriod", "MonthCalandarPeriod"), Kind.PERIOD),
    "Boolean": Kind.FLAG,
}
#: In Grid-SAFE these are tables. Here each stands for the values of a property.
_TABLES = ("Project", "Person", "Queue", "Machine", "Account", "UnixGroup")
_FOR_FORMS = {Kind.NUMBER: "number", Kind.DATE: "date", Kind.FLAG: "flag", Kind.CHOICE: "choice"}


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    #: text, number, date, flag or choice.
    kind: str
    default: str
    required: bool
    node: Node = field(repr=False, compare=False)

    @property
    def type(self) -> str:
        return self.node.attributes["type"]

    @property
    def holds(self) -> Kind:
        return _TYPES.get(self.type, Kind.TEXT)

    @property
    def lists(self) -> str:
        """The one whose values are its choices, if any."""
        return self.type if self.type in _TABLES else self.node.attributes.get("property", "")

    def listed(self, catalog: Catalog) -> list[str]:
        """Its choices, where they do not depend on the jobs."""
        if self.type in ("Group", "Plot"):
            kind = Kind.TEXT if self.type == "Group" else Kind.NUMBER
            return [one.name for one in catalog if formulas.named(one.name, catalog).kind is kind]
        return [one.literal() for one in self.node.children("par:Choice")]

    def read(self, text: str, catalog: Catalog) -> Given:
        """An empty text gives the default."""
        if self.type == "ReadOnly" and text not in ("", self.default):
            raise QueryError("it cannot be changed")
        text = text or self.default
        if not text and self.required:
            raise QueryError("it is required")
        value = self._value(text, catalog) if text else None
        if value is None and self.holds is Kind.FLAG:
            value = False
        return values.given(value, self.holds, catalog.zone)

    def _value(self, text: str, catalog: Catalog) -> Any:
        attributes, kind, zone = self.node.attributes, self.holds, catalog.zone
        longest = values.read_count(attributes.get("length", str(LONGEST)), 1, 10**9)
        if len(text) > min(longest, LONGEST):
            raise QueryError(f"it may have {min(longest, LONGEST):,} characters")
        if any("\ud800" <= one <= "\udfff" for one in text):
            raise QueryError("it is not valid Unicode")
        if kind is Kind.FLAG:
            return values.read_flag(text)
        if kind is Kind.PERIOD:
            return spans.parse_span(text, zone)
        if kind is Kind.CHOICE:
            found = None if self.type == "List" else catalog.find(text)
            if (found.name if found else text) not in self.listed(catalog):
                raise QueryError(f"{text[:40]!r} is none of {', '.join(self.listed(catalog))}")
            return text
        value = values.read_as(kind, text, zone)
        if self.type in ("Integer", "Long") and not isinstance(value, int):
            raise QueryError(f"{text!r} is not a whole number")
        if "min" in attributes and value < values.read_as(kind, attributes["min"], zone):
            raise QueryError(f"the least is {attributes['min']}")
        if "max" in attributes and value > values.read_as(kind, attributes["max"], zone):
            raise QueryError(f"the most is {attributes['max']}")
        return value


def defined_in(root: Node) -> list[Parameter]:
    found: dict[str, Parameter] = {}
    for node in root.walk():
        if node.name == "par:ParameterDef":
            with node.blamed():
                one = _defined(node)
            if found.setdefault(one.name, one) != one:
                raise node.error(f"defines {one.name!r} a second time")
    return list(found.values())


def _defined(node: Node) -> Parameter:
    attributes = node.attributes
    name, type_name, default = attributes["name"], attributes["type"], attributes.get("value", "")
    if type_name not in (*_TYPES, *_TABLES):
        known = ", ".join((*_TYPES, *_TABLES))
        raise QueryError(f"The type {type_name!r} is not supported", f"Types: {known}.")
    kind, of_jobs = _TYPES.get(type_name, Kind.TEXT), type_name in ("Distinct", *_TABLES)
    if (type_name == "Distinct") != ("property" in attributes):
        raise QueryError("The attribute 'property' goes with the type Distinct")
    if (type_name == "List") != bool(node.children("par:Choice")):
        raise QueryError("<par:Choice> goes with the type List")
    if node.children("fil:Filter") and not of_jobs:
        raise QueryError(f"The type {type_name} takes no filter")
    if {"min", "max"} & attributes.keys() and kind not in (Kind.NUMBER, Kind.DATE):
        raise QueryError(f"The type {type_name} has no min or max")
    optional = values.read_flag(attributes.get("optional", "false")) or kind is Kind.FLAG
    label = attributes.get("label") or attributes.get("title") or name
    form = "choice" if of_jobs else _FOR_FORMS.get(kind, "text")
    one = Parameter(name, label, form, default, not (optional or default), node)
    # What a policy adds is not known until the template is run.
    if default and type_name not in ("Group", "Plot"):
        one.read(default, Catalog(_UTC))
    return one


def read_all(
    parameters: Sequence[Parameter], given: Mapping[str, str], catalog: Catalog
) -> dict[str, Given]:
    listing = ", ".join(f"{one.name} ({_about(one)})" for one in parameters)
    remedy = f"Its parameters: {listing}." if parameters else "It has no parameters."
    for name in sorted(given.keys() - {one.name for one in parameters}):
        raise QueryError(f"The template has no parameter {name[:40]!r}", remedy)
    found = {}
    for one in parameters:
        try:
            found[one.name] = one.read(given.get(one.name, ""), catalog)
        except QueryError as error:
            raise QueryError(f"The parameter {one.name!r}: {error.cause}", remedy) from None
    return found


def _about(one: Parameter) -> str:
    kind = "period" if one.holds is Kind.PERIOD else one.kind
    return kind + (", required" if one.required else f", default {one.default}" * bool(one.default))
