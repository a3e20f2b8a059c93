"""Checks each nodedisplay, and what its data elements refer to."""

from collections.abc import Iterator
from functools import cache

from llview_tui.base.errors import DocumentError
from llview_tui.lml import names
from llview_tui.lml.check.data import DataChecker
from llview_tui.lml.check.findings import Findings, quoted
from llview_tui.lml.check.ids import is_stub
from llview_tui.lml.check.references import Objects, at, check_declared, check_unique
from llview_tui.lml.check.schemes import checked_scheme, elements
from llview_tui.lml.expander import Element
from llview_tui.lml.limits import MAX_LEAVES
from llview_tui.lml.nodedisplay import Data, Scheme
from llview_tui.lml.reader.attributes import flag
from llview_tui.lml.reader.markup import Tag, child, children
from llview_tui.lml.reader.nodedisplay import read_scheme
from llview_tui.model.idset import IdSet


def check_displays(root: Tag, objects: Objects, found: Findings) -> list[Element | None]:
    """Gives the machine of each ordinary display, or None where its faults leave that in doubt."""
    displays = list(children(root, "nodedisplay"))
    by_id = {tag.get("id"): tag for tag in reversed(displays)}
    named = cache(_named_machine)
    machines = []
    for display in displays:
        machine = _checked_tree(display, found)
        for tag in _data_elements(display):
            for job in at(tag, "usage/job") if len(tag) else ():
                check_declared(job, "oid", objects, found)
        if display.get("refto") is not None:
            base = _checked_base(display, by_id.get(display.get("refto")), found)
            _check_view(display, None if base is None else named(base), found)
            continue
        machines.append(machine)
        # A document that says it is only a layout need not say who owns what.
        _check_owners(display, objects, not flag(root, "layout", False), found)
    return machines


def _machine(scheme: tuple[Scheme, ...], data: list[Data] | None = None) -> Element:
    return Element(Scheme("machine", (0,), scheme), Data(IdSet((0,)), None, data or []))


def _checked_tree(display: Tag, found: Findings) -> Element | None:
    errors, scheme, data = found.error_count, None, None
    if (tag := child(display, "scheme")) is not None:
        scheme = checked_scheme(tag, found)
    if (tag := child(display, "data")) is not None:
        checker = DataChecker(found, is_view=display.get("refto") is not None)
        data = checker.checked(tag, [_machine(scheme).scheme] if scheme else [])
    machine = _machine(scheme, data) if scheme and data else None
    return (
        machine if machine and errors == found.error_count and machine.size <= MAX_LEAVES else None
    )


def _data_elements(display: Tag) -> Iterator[Tag]:
    def below(parent: Tag, level: int) -> Iterator[Tag]:
        for tag in elements(parent, level):
            if not is_stub(tag):
                yield tag
                if len(tag):
                    yield from below(tag, level + 1)

    for data in children(display, "data"):
        yield from below(data, 1)


def _check_owners(display: Tag, objects: Objects, needs_oids: bool, found: Findings) -> None:
    for tag in _data_elements(display):
        check_declared(tag, "oid", objects, found)
        check_declared(tag, "name", objects, found)
        oid, name = tag.get("oid"), tag.get("name")
        if oid is None and needs_oids:
            found.error(tag, "oid", "has no oid; each data element names a job, or 'empty'")
        elif oid is not None and (kind := objects.get(oid)) and kind != "job":
            wording = "has oid={}, an object of type {}; it must be a job"
            found.error(tag, "oid", wording, quoted(oid), quoted(kind))
        if name is not None and (kind := objects.get(name)) in ("job", "queue"):
            wording = "has name={}, which is a {}; it must be an object such as a node"
            found.error(tag, "name", wording, quoted(name), kind)
        if tag.get("refid") is not None:
            found.warning(tag, "refid", "has a refid, which means nothing without a refto")


def _checked_base(view: Tag, base: Tag | None, found: Findings) -> Tag | None:
    refto = quoted(view.get("refto"))
    if base is None:
        found.error(view, "refto", "has refto={}, but no <nodedisplay> has that id", refto)
    elif base.get("refto") is not None:
        found.error(view, "refto", "has refto={}, which is itself a view; name its base", refto)
    else:
        return base
    return None


def _named_machine(base: Tag) -> Element | None:
    """None where the scheme has faults, which are told as its own."""
    try:
        scheme = read_scheme(child(base, "scheme"), lambda tag, cause: None)
    except DocumentError:
        return None
    return _machine(scheme) if scheme else None


def _check_view(view: Tag, base: Element | None, found: Findings) -> None:
    check_unique(_data_elements(view), "refid", "element", found)
    for tag in _data_elements(view):
        for name in ("oid", "name", "status"):
            if (value := tag.get(name)) is not None:
                wording = "has {}={}, but a view with refto takes that from its base"
                found.error(tag, name, wording, name, quoted(value))
        if (refid := tag.get("refid")) is None:
            if not elements(tag):
                found.error(tag, "refid", "has no refid to name an element of the base")
        elif base is not None:
            _check_refid(tag, refid, base, found)


def _check_refid(tag: Tag, refid: str, base: Element, found: Findings) -> None:
    """`names.find` forgives what a user may mistype, but other readers do not."""
    if (target := names.find(base, refid)) is None:
        found.error(tag, "refid", "has refid={}, which names no element of the base", quoted(refid))
    elif target.name != refid:
        wording = "has refid={}, but the base calls that element {}"
        found.error(tag, "refid", wording, quoted(refid), quoted(target.name))
