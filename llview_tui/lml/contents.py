"""A document's components in words and in rows, for the commands that print them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from llview_tui.base.text import plural
from llview_tui.lml import names
from llview_tui.lml.document import (
    Bar,
    Chart,
    Component,
    DisplayData,
    Document,
    InfoBox,
    TableData,
    Text,
)
from llview_tui.lml.expander import expand
from llview_tui.lml.raw.snapshot import read_snapshot
from llview_tui.lml.raw.system import read_system
from llview_tui.lml.writer.export import Omit, exported


class Rows(NamedTuple):
    keys: Sequence[str]
    rows: Iterable[Sequence[object]]


def overview(document: Document) -> Rows:
    rows = [
        (one.id, one.kind, one.title or None, _summary(document, one))
        for one in document.components
    ]
    for oid, relation in document.relations.items():
        rows.append((oid, "relation", relation.name, plural(len(relation.members), "member")))
    kinds = [entity.type for entity in document.objects.values()]
    counts = ", ".join(f"{kinds.count(kind):,} {kind}" for kind in list(dict.fromkeys(kinds))[:20])
    objects = [(None, "objects", None, counts)] if kinds else []
    return Rows(("id", "kind", "title", "content"), [*rows, *objects])


def _summary(document: Document, one: Component) -> str:
    match one:
        case TableData():
            return f"{plural(len(one.columns), 'column')}, {plural(len(one.rows), 'row')}"
        case DisplayData():
            root = expand(document.display(one))
            first, last = names.first_and_last(root)
            return f"{root.size:,} leaves, {first.name} to {last.name}"
        case Bar():
            return f"{plural(one.cpus, 'CPU')}, {plural(len(one.usage), 'job')}"
        case Chart():
            series = [series for plot in one.plots for series in plot.series]
            return f"{len(series):,} series, {plural(sum(len(s.marks) for s in series), 'mark')}"
        case Text():
            lines = len(one.text.splitlines())
            return plural(len(one.pairs), "pair") if one.pairs else plural(lines, "line")
        case InfoBox():
            return f"information of the type {one.type}"
    return ""


def content(document: Document, id: str) -> Rows | None:
    """Of a chart, text, infobox, usagebar, relation or object. An object's name will do."""
    match next((one for one in document.components if one.id == id), None):
        case Chart(plots=plots):
            marks = ((s.name, *mark) for plot in plots for s in plot.series for mark in s.marks)
            return Rows(("series", "x", "y", "w", "h", "text", "oid"), marks)
        case Text(text=text, pairs=pairs):
            lines = ((line,) for line in text.splitlines())
            return Rows(("key", "value"), pairs) if pairs else Rows(("text",), lines)
        case Bar(usage=usage):
            return Rows(("oid", "cpus"), usage.items())
        case InfoBox(type=wanted):
            infos = ((oid, info) for oid, own in document.information.items() for info in own)
            rows = (
                (oid, *pair) for oid, info in infos if info.type == wanted for pair in info.pairs()
            )
            return Rows(("oid", "key", "value"), rows)
    if relation := document.relations.get(id):
        return Rows(("oid", "name"), ((oid, document.label(oid)) for oid in relation.members))
    named = (oid for oid, entity in document.objects.items() if entity.name == id)
    known = id in document.objects or id in document.information
    if oid := id if known else next(named, None):
        return Rows(("key", "value"), document.facts(oid).items())
    return None


def with_display_of_nodes(document: Document) -> Document | None:
    """A raw document has no nodedisplay, so this gives its export, which has one."""
    snapshot = read_snapshot(document, read_system(document, "cluster"), 0)
    return exported(snapshot, 0, Omit()) if snapshot.nodes else None
