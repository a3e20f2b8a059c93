"""Writes an export as XML, a line at a time: a tree of 100,000 jobs would take a gigabyte."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from xml.sax.saxutils import escape

from llview_tui.lml.document import NAMESPACE, Bar, DisplayData, Document, TableData
from llview_tui.lml.nodedisplay import Arrangement, Data, Scheme
from llview_tui.lml.raw.facts import NOT_XML
from llview_tui.model.idset import IdSet

_ESCAPES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
#: From this many ids in a row on, `min` and `max` are shorter than a list.
_RANGE_FROM = 12
_LONGEST_LIST = 200
#: Repeating more than this on every level would make the document grow exponentially.
_MOST_REPEATED_LINES, _LIST_AT_NEED = 50, 100_000
_MASK = re.compile(r"((?:[^%]|%%)*)%([-+ #0]*)([0-9]*)[di](.*)", re.DOTALL)
_NOT_IN_NAME = re.compile("[^A-Za-z0-9_.-]|^(?=[^A-Za-z_]|$)")
_NOT_IN_MAP = re.compile("[,\n\r]")


@lru_cache(maxsize=1 << 14)
def _text(value: str) -> str:
    return escape(NOT_XML.sub("\ufffd", value), _ESCAPES)


def _attributes(**values: object) -> str:
    given = ((name, value) for name, value in values.items() if value is not None and value != "")
    return "".join(f' {name}="{_text(str(value))}"' for name, value in given)


def _element(name: str, attributes: str, content: list[str]) -> Iterator[str]:
    if content:
        yield from (f"<{name}{attributes}>\n", *content, f"</{name}>\n")
    else:
        yield f"<{name}{attributes}/>\n"


def lines(document: Document) -> Iterator[str]:
    """For a document from `export.exported`, in which every oid is declared and well-formed."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield f'<lml:lgui xmlns:lml="{NAMESPACE}" version="1.1">\n<objects>\n'
    for oid, (kind, name, rgb) in document.objects.items():
        colour = rgb and "#{:02x}{:02x}{:02x}".format(*rgb)
        yield f'<object id="{oid}" type="{kind}"{_attributes(name=name, color=colour)}/>\n'
    yield "</objects>\n<information>\n"
    for oid, infos in document.information.items():
        for info in infos:
            data = "".join(f'<data key="{k}" value="{_text(value)}"/>' for k, value in info.pairs())
            yield f'<info oid="{oid}" type="{info.type}">{data}</info>\n'
    yield "</information>\n"
    for one in document.components:
        heading = _attributes(id=one.id, title=one.title)
        if isinstance(one, TableData):
            yield from _table(one, heading)
        elif isinstance(one, DisplayData):
            yield from _display(one, heading + _attributes(description=one.description))
        elif isinstance(one, Bar):
            yield from _element("usagebar", f'{heading} cpucount="{one.cpus}"', _jobs(one.usage))
    yield "</lml:lgui>\n"


def _table(table: TableData, heading: str) -> Iterator[str]:
    yield f'<table{heading} contenttype="{table.content}">\n'
    for cid, (name, sort, description) in enumerate(table.columns, 1):
        yield f"<column{_attributes(id=cid, name=name, sort=sort, description=description)}/>\n"
    for *values, oid in table.rows:
        texts = (_text(value) or "?" for value in values)
        cells = "".join(f'<cell value="{text}"/>' for text in texts)
        yield f'<row oid="{oid}">{cells}</row>\n'
    yield "</table>\n"


def _jobs(usage: Mapping[str, int]) -> list[str]:
    return [f'<job oid="{oid}" cpucount="{cpus}"/>\n' for oid, cpus in usage.items()]


def _display(display: DisplayData, heading: str) -> Iterator[str]:
    yield f"<nodedisplay{heading}>\n<scheme>\n"
    yield from _schemes(display.scheme, 1)
    yield "</scheme>\n<data>\n"
    yield from _data(display.data, 1)
    yield "</data>\n</nodedisplay>\n"
    if display.arrangement:
        names = _attributes(id=f"{display.id}.layout", gid=display.id)
        yield from _element("nodedisplaylayout", names, [*_arrangement(display.arrangement, 0)])


def _schemes(siblings: Sequence[Scheme], level: int) -> Iterator[str]:
    for scheme in (part for one in siblings for part in _named_alike(one)):
        ids = scheme.ids
        if isinstance(ids, range):
            chosen = _attributes(min=ids[0], max=ids[-1], step=ids.step if ids.step > 1 else None)
        else:
            chosen = _attributes(list=",".join(map(str, ids)))
        if scheme.names is None:
            naming = _attributes(mask=_valid_mask(scheme.mask))
        else:
            names = ",".join(_NOT_IN_MAP.sub("_", name) for name in scheme.names)
            naming = f' map="{_text(names)}"'
        tag = _attributes(tagname=_NOT_IN_NAME.sub("_", scheme.tag))
        yield from _element(
            f"el{level}", tag + chosen + naming, [*_schemes(scheme.children, level + 1)]
        )


def _named_alike(scheme: Scheme) -> Iterator[Scheme]:
    """An element has a map or a mask, so one whose map is too short becomes two."""
    named = min(len(scheme.names or ()), len(scheme.ids))
    if scheme.names and named:
        yield replace(scheme, ids=scheme.ids[:named], names=scheme.names[:named])
    if named < len(scheme.ids):
        yield replace(scheme, ids=scheme.ids[named:], names=None)


def _valid_mask(mask: str) -> str:
    """The schema refuses n%d, and takes n%01d, which prints the same. It has no blank padding."""
    parts = _MASK.fullmatch(mask)
    assert parts is not None
    before, flags, width, after = (part.replace("%%", "_") for part in parts.groups())
    padded = "0" in flags and "-" not in flags and width
    return f"{before}%{flags.replace('0', '').replace('-', '')}0{padded or 1}d{after}"


def _choices(ids: IdSet, content: list[str]) -> Iterator[str]:
    """The attributes of the elements that name these ids. Each one will repeat the content."""
    spans = list(ids.spans())
    if len(spans) > 1 and len(content) > _MOST_REPEATED_LINES and len(ids) <= _LIST_AT_NEED:
        yield _attributes(list=",".join(map(str, ids)))
        return
    ranges = spans if len(spans) == 1 else [(a, b) for a, b in spans if b - a >= _RANGE_FROM]
    for start, stop in ranges:
        yield _attributes(min=start, max=stop - 1 if stop > start + 1 else None)
    rest = list(ids - IdSet.from_spans(ranges))
    for start in range(0, len(rest), _LONGEST_LIST):
        yield _attributes(list=",".join(map(str, rest[start : start + _LONGEST_LIST])))


def _data(siblings: Sequence[Data], level: int) -> Iterator[str]:
    for data in siblings:
        assert not callable(data.children)
        content = [*_data(data.children, level + 1)]
        if data.usage is not None:
            total = f' cpucount="{sum(data.usage.values())}"'
            content[:0] = _element("usage", total, _jobs(data.usage))
        about = _attributes(oid=data.owner, status=data.notes and data.notes.status)
        for chosen in _choices(data.ids, content):
            yield from _element(f"el{level}", chosen + about, content)


def _arrangement(one: Arrangement, level: int) -> Iterator[str]:
    settings = _attributes(
        cols=one.columns,
        rows=one.rows or None,
        maxlevel=one.deepest,
        showtitle="true" * one.titled,
        highestrowfirst="true" * one.last_row_first,
        highestcolfirst="true" * one.last_column_first,
    )
    content = [line for below in one.children for line in _arrangement(below, level + 1)]
    for chosen in [""] if one.ids is None else _choices(one.ids, content):
        yield from _element(f"el{level}", chosen + settings, content)
