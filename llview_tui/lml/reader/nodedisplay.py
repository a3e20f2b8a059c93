"""Reads a nodedisplay's scheme and data, and the layout that goes with them."""

import re
from collections.abc import Iterator

from llview_tui.lml.limits import MAX_LEAVES, MAX_LEVELS
from llview_tui.lml.nodedisplay import DEFAULT_COLUMNS, Arrangement, Data, Notes, Scheme
from llview_tui.lml.owners import EMPTY
from llview_tui.lml.reader.attributes import Warn, fault, flag, hint, ids, whole
from llview_tui.lml.reader.markup import Tag, child, children, name_of
from llview_tui.model.idset import IdSet

_DEFAULT_MASK = "%d-"
#: The tag of the one element in a request that leaves the scheme to the server.
_PLACEHOLDER = "__empty__"
_ELEMENT = re.compile(r"el[0-9]+")
_MASK = re.compile(r"(?:[^%]|%%)*%[-+ #0]*[0-9]{0,2}[di](?:[^%]|%%)*")


def elements(parent: Tag | None, level: int) -> Iterator[Tag]:
    """The el1, el2 and so on directly below it. `level` is theirs."""
    for tag in () if parent is None else parent:
        if _ELEMENT.fullmatch(name_of(tag)):
            if level > MAX_LEVELS:
                raise fault(tag, f"is deeper than LML's limit of {MAX_LEVELS} levels")
            yield tag


def read_scheme(scheme: Tag | None, warn: Warn) -> tuple[Scheme, ...]:
    found = tuple(one for one in _schemes(scheme, 1, warn) if one.tag != _PLACEHOLDER)
    if scheme is not None and sum(len(one.ids) * one.size for one in found) > MAX_LEAVES:
        raise fault(scheme, "has more than the limit of 10^18 leaves")
    return found


def _schemes(parent: Tag | None, level: int, warn: Warn) -> Iterator[Scheme]:
    for tag in elements(parent, level):
        step = whole(tag, "step", 1)
        if step == 0:
            raise fault(tag, "has step=0")
        # A bare <el1/> is how a request asks for a scheme.
        if own := ids(tag, step):
            below = tuple(_schemes(tag, level + 1, warn))
            yield Scheme(tag.get("tagname") or "element", own, below, *_naming(tag, len(own), warn))


def _naming(tag: Tag, count: int, warn: Warn) -> tuple[str, list[str] | None]:
    """The mask, and the names that go before it."""
    mask, listed = tag.get("mask", _DEFAULT_MASK), tag.get("map")
    names = None if listed is None else [name.strip() for name in listed.split(",")]
    if names is not None and len(names) < count:
        warn(tag, f"has {count:,} ids but {len(names):,} names in its map")
    if _MASK.fullmatch(mask):
        return mask, names
    if "%" in mask:
        raise fault(tag, f"has the mask {mask[:40]!r}, which is not a format for one integer")
    return mask + "%d", [mask] if names is None and count == 1 else names


def _id_set(tag: Tag) -> IdSet | None:
    own = ids(tag)
    if isinstance(own, range):
        return IdSet.from_spans([(own.start, own.stop)])
    return None if own is None else IdSet(own)


def read_data(parent: Tag | None, warn: Warn, level: int = 1) -> list[Data]:
    found = []
    for tag in elements(parent, level):
        if (own := _id_set(tag)) is None:
            if tag.attrib or len(tag):
                warn(tag, "has neither min nor list, and is left out")
            continue
        notes = [tag.get(name, "") for name in ("status", "description", "name", "refid")]
        below = read_data(tag, warn, level + 1) if len(tag) else ()
        usage = child(tag, "usage") if len(tag) else None
        summary = None if usage is None else _summary(usage)
        found.append(
            Data(own, tag.get("oid") or None, below, summary, Notes(*notes) if any(notes) else None)
        )
    return found


def read_jobs(usage: Tag) -> dict[str, int]:
    """CPUs by oid in a `usage` or `usagebar`."""
    cpus: dict[str, int] = {}
    for job in children(usage, "job"):
        if not (oid := job.get("oid")):
            raise fault(job, "has no oid")
        parts = sum(whole(part, "cpucount") for part in children(job, "jobpart"))
        if count := whole(job, "cpucount", parts or None):
            cpus[oid] = cpus.get(oid, 0) + count
    return cpus


def _summary(usage: Tag) -> dict[str, int]:
    """`cpucount` is the whole or, from LML_da, the busy part. The expander adds what is missing."""
    cpus = read_jobs(usage)
    if (idle := whole(usage, "cpucount", 0) - sum(cpus.values())) > 0:
        cpus[EMPTY] = cpus.get(EMPTY, 0) + idle
    return cpus


def read_arrangement(tag: Tag, level: int = 0) -> Arrangement:
    columns, rows = hint(tag, "cols"), hint(tag, "rows") or 0
    return Arrangement(
        ids=_id_set(tag) if level else None,
        columns=columns if columns is not None else 0 if rows else DEFAULT_COLUMNS,
        rows=rows,
        deepest=hint(tag, "maxlevel"),
        titled=flag(tag, "showtitle", False),
        last_row_first=flag(tag, "highestrowfirst", False),
        last_column_first=flag(tag, "highestcolfirst", False),
        children=tuple(read_arrangement(one, level + 1) for one in elements(tag, level + 1)),
    )
