"""Checks that ids are unique, and that what refers to an object finds one."""

from collections.abc import Callable, Container, Iterable, Iterator

from llview_tui.base.text import one_line
from llview_tui.lml.check.findings import Finding, Findings, Severity, quoted
from llview_tui.lml.check.grammar import COMPONENTS
from llview_tui.lml.reader.markup import Tag, name_of

#: The type of each declared object, by its id.
Objects = dict[str, str]

_JOB_AND_MARK_PATHS = (
    "usagebar/job",
    *(f"{group}chart/data/{mark}" for group in ("", "chartgroup/") for mark in "pr"),
)


def at(parent: Tag, path: str) -> Iterator[Tag]:
    """The elements at a path such as table/row, in whichever namespace."""
    return parent.iterfind("/".join("{*}" + name for name in path.split("/")))


def components(root: Tag) -> Iterator[Tag]:
    for tag in root:
        if name_of(tag) in COMPONENTS:
            yield tag
        if name_of(tag) == "chartgroup":
            yield from at(tag, "chart")


def check_unique(
    tags: Iterable[Tag],
    name: str,
    what: str,
    found: Findings,
    read: Callable[[Tag, str], object] = lambda tag, name: tag.get(name),
) -> None:
    seen = set()
    for tag in tags:
        if (value := read(tag, name)) is not None and value in seen:
            wording = "has {}={}, as an earlier {} does; each needs its own"
            found.error(tag, name, wording, name, quoted(tag.get(name)), what)
        seen.add(value)


def check_declared(
    tag: Tag, name: str, declared: Container[str], found: Findings, severity: Severity = "error"
) -> None:
    if (oid := tag.get(name)) is not None and oid not in declared:
        wording = "has {}={}, which is not declared in <objects>"
        found.add(Finding(tag, name, severity, wording, (name, quoted(oid)), cure=("declare", oid)))


def check_references(root: Tag, found: Findings) -> Objects:
    check_unique(components(root), "id", "component", found)
    objects = _objects(root, found)
    for path in ("information/info", *_JOB_AND_MARK_PATHS):
        for tag in at(root, path):
            check_declared(tag, "oid", objects, found)
    for tag in at(root, "table/row"):
        check_declared(tag, "oid", objects, found, "warning")
    _check_relations(root, objects, found)
    return objects


def _objects(root: Tag, found: Findings) -> Objects:
    check_unique(at(root, "objects/object"), "id", "object", found)
    objects: Objects = {}
    for tag in at(root, "objects/object"):
        kind = tag.get("type", "")
        if (oid := tag.get("id")) is not None:
            objects.setdefault(oid, kind)
        if kind == "system" and tag.get("name") == "error":
            wording = "says that the program that wrote the file failed: {}"
            found.error(tag, "name", wording, _failure(root, oid))
    return objects


def _failure(root: Tag, oid: str | None) -> str:
    infos = (info for info in at(root, "information/info") if info.get("oid") == oid)
    causes = (one.get("value") for info in infos for one in info if one.get("key") == "errormsg")
    return one_line(next(causes, None) or "it gives no cause")


def _check_relations(root: Tag, objects: Objects, found: Findings) -> None:
    relations = list(at(root, "relations/rel"))
    check_unique(relations, "id", "relation", found)
    # A relation may hold other relations.
    declared = {*objects, *(tag.get("id", "") for tag in relations)}
    for tag in relations:
        check_declared(tag, "keyid", declared, found)
        for member in at(tag, "el"):
            check_declared(member, "refid", declared, found)
