"""Which attributes and children each LML element has."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from llview_tui.lml.check.values import (
    COLOUR,
    FLAG,
    FRACTION,
    LIST,
    MASK,
    NAME,
    NUMBER,
    POSITIVE,
    TEXT,
    WHOLE,
    Value,
    one_of,
)
from llview_tui.lml.limits import MAX_LEVELS

#: The name of an element of a scheme or of data, on any level.
LEVEL = re.compile(r"el[0-9]+")


@dataclass(frozen=True)
class Kind:
    """An element in one place: a `column` of a table is another kind than that of a layout."""

    required: Mapping[str, Value] = field(default_factory=dict)
    #: Free text is not listed.
    optional: Mapping[str, Value] = field(default_factory=dict)
    children: Mapping[str, "Kind"] = field(default_factory=dict)
    #: The children that it must have.
    needs: tuple[str, ...] = ()
    #: The children that it may have only once.
    single: tuple[str, ...] = ()
    #: The child that goes before all others.
    first: str = ""


def _each(names: str, value: Value) -> dict[str, Value]:
    return dict.fromkeys(names.split(), value)


def _levels(kind: Kind) -> dict[str, Kind]:
    """An el1 of that kind, which holds el2 of that kind, and so on."""
    below: dict[str, Kind] = {}
    for level in range(MAX_LEVELS, 0, -1):
        below = {f"el{level}": replace(kind, children={**kind.children, **below})}
    return below


_ID = {"id": TEXT}
_CONTENT = one_of("jobs nodes users groups classes queues other")
_SORTED = one_of("asc desc false")
_OBJECT_TYPE = one_of(
    "job node system queue scheduler class partition partmap smallpartition reservation"
)._replace(tolerated=True)

_PAIR = Kind({"key": TEXT})
_OBJECT = Kind({"id": NAME, "type": _OBJECT_TYPE}, {"color": COLOUR})
_INFO = Kind({"oid": NAME}, {"type": NAME}, {"data": _PAIR})
_RELATION = Kind({"id": NAME}, {"keyid": NAME}, {"el": Kind(optional={"refid": NAME})})

_COLUMN = Kind(
    {"id": POSITIVE, "name": NAME},
    {"sort": one_of("numeric alpha date"), "type": one_of("optional mandatory")},
)
_ROW = Kind(optional={"oid": NAME}, children={"cell": Kind(optional={"cid": POSITIVE})})
_TABLE = Kind(
    _ID,
    {"contenttype": _CONTENT, "form": one_of("sparse regular")},
    {"column": _COLUMN, "row": _ROW},
    first="column",
)

_CPUS = Kind({"cpucount": WHOLE}, {"cpupernode": POSITIVE})
_JOB = replace(_CPUS, required={"oid": NAME, **_CPUS.required}, children={"jobpart": _CPUS})
_USAGE = replace(_CPUS, children={"job": _JOB})

_IDS = {"min": WHOLE, "max": WHOLE, "list": LIST}
_SCHEME_ELEMENT = Kind(optional={**_IDS, "step": POSITIVE, "mask": MASK, "tagname": NAME})
_SCHEME = Kind(children=_levels(_SCHEME_ELEMENT), needs=("el1",))
_DATA_ELEMENT = Kind(
    optional={**_IDS, "oid": NAME, "name": NAME},
    children={"usage": _USAGE},
    single=("usage",),
    first="usage",
)
_DISPLAY = Kind(
    _ID,
    children={"scheme": _SCHEME, "data": Kind(children=_levels(_DATA_ELEMENT), needs=("el1",))},
    needs=("scheme", "data"),
    single=("scheme", "data"),
    first="scheme",
)

_AXIS = Kind(
    _each("min max", NUMBER),
    {"type": one_of("linear log"), "ticcount": WHOLE},
    {"ticlabels": Kind(children={"label": Kind({"pos": NUMBER})})},
)
_AXES = Kind(children={"x": _AXIS, "y": _AXIS}, needs=("x", "y"), single=("x", "y"))
_MARKS = {
    "p": Kind(_each("x y", NUMBER), {"oid": NAME}),
    "r": Kind(_each("x y w h", NUMBER), {"oid": NAME}),
}
_CHART = Kind(
    _ID, children={"axes": _AXES, "data": Kind(children=_MARKS)}, single=("axes",), first="axes"
)

COMPONENTS = {
    "table": _TABLE,
    "nodedisplay": _DISPLAY,
    "usagebar": replace(_USAGE, required={**_ID, **_USAGE.required}),
    "chart": _CHART,
    "chartgroup": Kind(_ID, children={"chart": _CHART}, needs=("chart",)),
    "text": Kind(_ID, children={"text": Kind(), "info": Kind(children={"data": _PAIR})}),
    "infobox": Kind(_ID, {"type": NAME}),
}


def _layout(optional: Mapping[str, Value], children: Mapping[str, Kind]) -> Kind:
    return Kind({"gid": TEXT}, {"active": FLAG, **optional}, children)


_SELECT = Kind({"value": TEXT}, {"rel": one_of("= != lt le gt ge =~ !~")})
_COLUMN_LAYOUT = Kind(
    {"cid": POSITIVE},
    {"pos": WHOLE, "width": FRACTION, "sorted": _SORTED, "active": FLAG},
    {"pattern": Kind(children={"include": Kind(), "exclude": Kind(), "select": _SELECT})},
)
_ELEMENT_LAYOUT = Kind(
    optional={
        **_IDS,
        **_each("rows cols maxlevel hgap vgap fontsize border mouseborder", WHOLE),
        **_each("showtitle showfulltitle highestrowfirst highestcolfirst transparent", FLAG),
        **_each("background titlebackground bordercolor", COLOUR),
    },
    children={"img": Kind({"src": TEXT})},
)
_MACHINE_LAYOUT = replace(
    _ELEMENT_LAYOUT, children={**_ELEMENT_LAYOUT.children, **_levels(_ELEMENT_LAYOUT)}
)
_PAIR_COLUMN = Kind(optional={"pos": one_of("0 1"), "width": FRACTION, "sorted": _SORTED})
_PAIR_LAYOUT = _layout({}, {"typecol": _PAIR_COLUMN, "infocol": _PAIR_COLUMN})
_CHART_COLOURS = "backgroundcolor innerbackgroundcolor axescolor bordercolor gridcolor"

#: By the name of the component that each is for, followed by "layout".
COMPONENT_LAYOUTS = {
    "tablelayout": _layout({"contenthint": _CONTENT}, {"column": _COLUMN_LAYOUT}),
    "nodedisplaylayout": replace(
        _layout({}, {"schemehint": _SCHEME, "el0": _MACHINE_LAYOUT}),
        single=("schemehint", "el0"),
        first="schemehint",
    ),
    "usagebarlayout": _layout({"scale": one_of("nodes cpus"), "interval": POSITIVE}, {}),
    "chartlayout": _layout({"showlegend": FLAG, **_each(_CHART_COLOURS, COLOUR)}, {}),
    "infoboxlayout": _PAIR_LAYOUT,
    "textlayout": _PAIR_LAYOUT,
}

SIDES = ("left", "right", "top", "bottom")
# A pane holds panes.
_PANES: dict[str, Kind] = {}
_PANES.update(dict.fromkeys(SIDES, Kind(optional={"divpos": FRACTION}, children=_PANES)))
_PLACED = Kind({"gid": TEXT, **_each("x y", NUMBER)}, _each("w h", WHOLE))

_DRIVER = Kind(
    {"name": TEXT},
    children={"command": Kind(_each("name exec", TEXT)), "arg": Kind({"attribute": TEXT})},
)
_REQUEST_AND_LAYOUTS = {
    "request": Kind(children={"driver": _DRIVER, "layoutManagement": Kind()}),
    "splitlayout": Kind(_ID, {"divpos": FRACTION}, _PANES),
    "abslayout": Kind(_ID, children={"comp": _PLACED}),
    **COMPONENT_LAYOUTS,
}
_RECORDS = {
    "objects": Kind(children={"object": _OBJECT}),
    "information": Kind(children={"info": _INFO}),
    "relations": Kind(children={"rel": _RELATION}),
}
_LAYOUT_ROOT = Kind(children=_REQUEST_AND_LAYOUTS, single=("request",), first="request")

ROOTS = {
    "layout": _LAYOUT_ROOT,
    "lgui": replace(
        _LAYOUT_ROOT,
        optional={"layout": FLAG},
        children={**_RECORDS, **COMPONENTS, **_REQUEST_AND_LAYOUTS},
    ),
}


def _names() -> frozenset[str]:
    names: set[str] = set()
    seen, waiting = set(), [*ROOTS.values()]
    while waiting:
        if id(kind := waiting.pop()) not in seen:
            seen.add(id(kind))
            names.update(kind.children)
            waiting += kind.children.values()
    return frozenset(names)


#: Of every element that LML has anywhere.
NAMES = _names()
