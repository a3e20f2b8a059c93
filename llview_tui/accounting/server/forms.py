"""The page's forms. Every value passes through `tag`, which escapes it."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import zip_longest

from llview_tui.accounting import metrics
from llview_tui.accounting.periods import Unit
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.reports.templates import Parameter, Template
from llview_tui.accounting.reports.templates.values import Kind
from llview_tui.accounting.server.protocol import PAGE, PARAMETER, Order
from llview_tui.accounting.server.site import Reader
from llview_tui.base.text import visible

_EMPTY_ELEMENTS = ("input", "meta")
#: With more, a list is no help, and the value is typed.
_MOST_CHOICES = 2000
_TOO_FINE_TO_GROUP_BY = ("id", "nodes")
_LONG_LABEL = 28
_DATES = "2026, 2026-03 or 2026-03-14"


class Markup(str):
    """Text that is HTML already."""


def tag(element: str, /, *children: str, **attributes: str | bool) -> Markup:
    """`class_` stands for `class`, and `aria_label` for `aria-label`."""
    written = "".join(
        f" {name.rstrip('_').replace('_', '-')}" + ("" if value is True else f'="{escape(value)}"')
        for name, value in attributes.items()
        if value is not False
    )
    inside = "".join(one if isinstance(one, Markup) else escape(visible(one)) for one in children)
    end = "" if element in _EMPTY_ELEMENTS else f"{inside}</{element}>"
    return Markup(f"<{element}{written}>{end}")


def _field(label: str, control: Markup, wide: bool = False) -> Markup:
    return tag(
        "label", tag("span", label), control, class_=(wide or len(label) > _LONG_LABEL) and "wide"
    )


def _input(name: str, value: str, hint: str = "", **more: str | bool) -> Markup:
    return tag("input", name=name, value=value, placeholder=hint or False, **more)


def _select(
    name: str, chosen: str, options: Iterable[tuple[str, str]], required: bool = False
) -> Markup:
    """What was asked for in the URL is kept, even if it is not on offer."""
    offered = dict(options)
    offered.setdefault(chosen, chosen)
    listed = (
        tag("option", text, value=key, selected=key == chosen) for key, text in offered.items()
    )
    return tag("select", *listed, name=name, required=required)


def _check(label: str, name: str, on: bool) -> Markup:
    return tag("label", _input(name, "1", type="checkbox", checked=on), label, class_="check")


def _selection(request: Request) -> list[Markup]:
    return [
        _field("From", _input("from", request.first, "YYYY-MM-DD", title=_DATES)),
        _field("To", _input("to", request.last, "YYYY-MM-DD", title=f"Including it: {_DATES}")),
        _field("Filter", _input("filter", request.filter, "queue:gpu cpus>64"), wide=True),
    ]


def _form(order: Order, fields: Sequence[Markup], *checks: Markup) -> Markup:
    kept = {"template": order.template, "timezone": order.zone.key if order.zone else ""}
    hidden = (_input(name, value, type="hidden") for name, value in kept.items() if value)
    pro_rata = _check("Share each job out over the time it ran", "pro_rata", order.request.pro_rata)
    last = tag("div", tag("button", "Show report"), pro_rata, *checks, class_="actions")
    return tag("form", *hidden, *fields, last, action=PAGE, class_="card")


def adhoc(reader: Reader, order: Order) -> Markup:
    request = order.request
    groups = [("", "nothing")] + [
        (one.name, one.name.replace("_", " "))
        for one in reader.books.catalog
        if one.expression.text and one.name not in _TOO_FINE_TO_GROUP_BY
    ]
    groups += ((unit.value, unit.value) for unit in Unit)
    fields = [
        _field(label or "And by", _select("by", name, groups))
        for label, name in zip_longest(("Group by", "Then by"), request.by, fillvalue="")
    ]
    shown = [("", "Core hours")]
    shown += ((key, one.title) for key, one in metrics.NAMED.items() if key != "core_seconds")
    fields += (_field("Measure", _select("show", one, shown)) for one in request.show or [""])
    top = _input("top", str(request.top or ""), "all", type="number", min="1")
    fields += [_field("Only the largest", top), *_selection(request)]
    return _form(order, fields, _check("List the jobs, ungrouped", "jobs", request.jobs))


def of_template(reader: Reader, template: Template, order: Order) -> Markup:
    given = order.request.parameters
    fields = [
        _field(one.label, _control(reader, template, one, given.get(one.name) or one.default))
        for one in template.parameters
    ]
    *dates, query = _selection(order.request)
    has_period = any(one.holds is Kind.PERIOD for one in template.parameters)
    if order.request.first or order.request.last or not has_period:
        fields += dates
    return _form(order, [*fields, query])


def _control(reader: Reader, template: Template, parameter: Parameter, value: str) -> Markup:
    name, required = PARAMETER + parameter.name, parameter.required
    if parameter.kind == "flag":
        # A box that is not ticked sends nothing, and so could not turn off a default.
        on = value.lower() in ("true", "yes", "on", "1")
        return _select(name, str(on).lower(), [("true", "yes"), ("false", "no")])
    if parameter.kind == "choice":
        choices = template.choices(reader.books, parameter, reader.restriction)
        if len(choices) <= _MOST_CHOICES:
            blank = [] if parameter.default else [("", "choose one" if required else "any")]
            return _select(name, value, [*blank, *((one, one) for one in choices)], required)
    if parameter.kind == "number":
        return _input(name, value, type="number", step="any", required=required)
    return _input(name, value, "YYYY-MM-DD" * (parameter.kind == "date"), required=required)
