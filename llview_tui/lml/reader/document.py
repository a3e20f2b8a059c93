"""Puts a Document together from its elements."""

from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, TypedDict

from llview_tui.base.errors import DocumentError, at_line
from llview_tui.base.text import one_line
from llview_tui.lml.chart import Plot
from llview_tui.lml.document import (
    Bar,
    Chart,
    Component,
    DisplayData,
    Document,
    InfoBox,
    PairLayout,
    Relation,
    TableData,
    TableLayout,
    Text,
)
from llview_tui.lml.owners import EMPTY
from llview_tui.lml.reader import nodedisplay, references, table
from llview_tui.lml.reader.attributes import flag, hint, whole
from llview_tui.lml.reader.chart import read_plot
from llview_tui.lml.reader.markup import Tag, child, children, line_of, name_of, parse
from llview_tui.lml.reader.records import Records
from llview_tui.lml.reader.windows import read_windows

_MOST_WARNINGS = 5


class _Heading(TypedDict):
    id: str
    title: str
    description: str


def read_document(file: BinaryIO, skip: str | None = None) -> Document:
    """Raises DocumentError where the file is no LML, or where its meaning would be a guess.

    Components whose id starts with `skip` are left out.
    """
    records = Records(skip)
    document = _Reader(parse(file, records.takers).root, records).read()
    for oid, entity in document.objects.items():
        if entity.type == "system" and entity.name == "error":
            message = one_line(document.facts(oid).get("errormsg", "it gives no cause"))
            raise DocumentError(f"the program that wrote it reports a failure: {message}")
    return document


class _Reader:
    def __init__(self, root: Tag, records: Records) -> None:
        self._root, self._records = root, records
        self._warnings: list[str] = []
        self._ids: set[str] = set()
        #: By element name and gid: the first active layout, or else the first.
        self._layouts: dict[tuple[str, str], Tag] = {}
        layouts = [tag for tag in root if name_of(tag).endswith("layout") and tag.get("gid")]
        for tag in sorted(layouts, key=lambda tag: not flag(tag, "active", True)):
            self._layouts.setdefault((name_of(tag), tag.get("gid", "")), tag)

    def read(self) -> Document:
        tags = [
            (tag, one)
            for tag in filter(self._records.wants, self._root)
            for one in self._components(tag)
        ]
        displays = {one.id: one for _, one in tags if isinstance(one, DisplayData)}
        components = [self._resolved(tag, one, displays) for tag, one in tags]
        components += self._hinted_displays()
        more = len(self._warnings) - _MOST_WARNINGS
        return Document(
            self._records.objects,
            self._records.information,
            dict(self._relations()),
            components,
            read_windows(self._root),
            (*self._warnings[:_MOST_WARNINGS], *[f"and {more:,} more"] * (more > 0)),
        )

    def _warn(self, tag: Tag, cause: str) -> None:
        self._warnings.append(f"{at_line(line_of(tag))}: <{name_of(tag)}> {cause}")

    def _layout(self, tag: Tag) -> Tag | None:
        return self._layouts.get((name_of(tag) + "layout", tag.get("id", "")))

    def _heading(self, tag: Tag) -> _Heading:
        own = tag.get("id") or name_of(tag)
        if own in self._ids:
            own += f"-{len(self._ids) + 1}"
        self._ids.add(own)
        return {"id": own, "title": tag.get("title", ""), "description": tag.get("description", "")}

    def _components(self, tag: Tag) -> Iterator[Component]:
        match name_of(tag):
            case "table":
                yield self._table(tag)
            case "nodedisplay" if display := self._display(tag):
                yield display
            case "usagebar":
                yield self._bar(tag)
            case "chart" | "chartgroup":
                yield from self._charts(tag)
            case "text":
                yield self._text(tag)
            case "infobox":
                layout = _pair_layout(self._layout(tag))
                yield InfoBox(**self._heading(tag), type=tag.get("type", "notype"), layout=layout)

    def _charts(self, tag: Tag) -> Iterator[Chart]:
        """Charts in different units cannot share axes, so such a group is taken apart."""
        alike: dict[object, list[Plot]] = {}
        for one in tag.iter("{*}chart"):
            plot = read_plot(one, self._layout(one), self._warn)
            scales = tuple((axis.unit or axis.label, axis.log) for axis in (plot.x, plot.y))
            alike.setdefault(scales, []).append(plot)
        for plots in alike.values():
            heading = self._heading(tag)
            if len(alike) > 1:
                heading["title"] = ": ".join(filter(None, (heading["title"], plots[0].title)))
            yield Chart(**heading, plots=tuple(plots))

    def _table(self, tag: Tag) -> TableData:
        columns, layout = table.read_columns(tag, self._warn), self._layout(tag)
        cids, (shapes, rows) = tuple(columns), self._records.rows.get(tag, ([], []))
        content = tag.get("contenttype") or (layout is not None and layout.get("contenthint"))
        return TableData(
            **self._heading(tag),
            columns=tuple(columns.values()),
            rows=table.aligned(tag, cids, shapes, rows, self._warn),
            content=content or "other",
            layout=TableLayout() if layout is None else table.read_layout(layout, cids, self._warn),
        )

    def _display(self, tag: Tag) -> DisplayData | None:
        scheme = nodedisplay.read_scheme(child(tag, "scheme"), self._warn)
        if not scheme:
            return None
        layout = self._layout(tag)
        # LML_da calls its display nd_1, whichever id the layout asks for.
        if layout is None and tag.get("id") == "nd_1":
            layout = next(children(self._root, "nodedisplaylayout"), None)
        top = None if layout is None else child(layout, "el0")
        return DisplayData(
            **self._heading(tag),
            scheme=scheme,
            data=nodedisplay.read_data(child(tag, "data"), self._warn),
            arrangement=None if top is None else nodedisplay.read_arrangement(top),
            refers_to=tag.get("refto"),
        )

    def _resolved(self, tag: Tag, one: Component, displays: dict[str, DisplayData]) -> Component:
        if not isinstance(one, DisplayData) or one.refers_to is None:
            return one
        base = displays.get(one.refers_to)
        if base is None or base.refers_to is not None:
            self._warn(tag, f"refers to {one.refers_to[:40]!r}, which is no ordinary nodedisplay")
            return replace(one, data=())
        view, missing = references.resolved(one, base)
        if missing:
            self._warn(tag, f"refers to elements that do not exist, such as {missing[0][:40]!r}")
        return view

    def _hinted_displays(self) -> Iterator[DisplayData]:
        """A request's `schemehint` describes a machine, though not who is on it."""
        for (name, gid), layout in self._layouts.items():
            wanted = name == "nodedisplaylayout" and not self._ids & {gid, "nd_1"}
            if wanted and (
                scheme := nodedisplay.read_scheme(child(layout, "schemehint"), self._warn)
            ):
                top = child(layout, "el0")
                arrangement = None if top is None else nodedisplay.read_arrangement(top)
                yield DisplayData(
                    id=gid, title="Scheme hint", scheme=scheme, data=(), arrangement=arrangement
                )

    def _bar(self, tag: Tag) -> Bar:
        usage, layout = nodedisplay.read_jobs(tag), self._layout(tag)
        busy = sum(usage.values())
        cpus = whole(tag, "cpucount", busy)
        if cpus > busy:
            usage[EMPTY] = usage.get(EMPTY, 0) + cpus - busy
        elif cpus < busy:
            self._warn(tag, f"has cpucount={cpus}, but its jobs have {busy}")
        per_node = hint(tag, "cpupernode") or 1
        in_nodes = per_node > 1 and (layout is None or layout.get("scale") != "cpus")
        return Bar(
            **self._heading(tag),
            cpus=max(cpus, busy),
            usage=usage,
            cpus_per_unit=per_node if in_nodes else 1,
            unit="nodes" if in_nodes else "CPUs",
            interval=(layout is not None and hint(layout, "interval")) or Bar.interval,
        )

    def _text(self, tag: Tag) -> Text:
        inner = child(tag, "text")
        return Text(
            **self._heading(tag),
            text=((tag if inner is None else inner).text or "").strip("\n").rstrip(),
            pairs=tuple((one.get("key", ""), one.get("value", "")) for one in tag.iter("{*}data")),
            layout=_pair_layout(self._layout(tag)),
        )

    def _relations(self) -> Iterator[tuple[str, Relation]]:
        for group in children(self._root, "relations"):
            for tag in children(group, "rel"):
                members = filter(None, (one.get("refid") for one in children(tag, "el")))
                own = tag.get("id") or f"relation at line {line_of(tag)}"
                yield own, Relation(tag.get("name") or own, tuple(members), tag.get("keyid"))


def _pair_layout(layout: Tag | None) -> PairLayout:
    if layout is None:
        return PairLayout()
    columns = [child(layout, name) for name in ("typecol", "infocol")]
    ways = [None if column is None else column.get("sorted") for column in columns]
    keys, values = (None if column is None else hint(column, "pos") for column in columns)
    return PairLayout(
        next(((at, way == "desc") for at, way in enumerate(ways) if way in ("asc", "desc")), None),
        values_first=keys == 1 or (keys is None and values == 0),
    )
