"""Holds each element against the grammar: its attributes, its children and their order."""

from llview_tui.lml.check.findings import CONTENT, PLACE, XMLNS, Findings, quoted
from llview_tui.lml.check.grammar import LEVEL, NAMES, ROOTS, Kind
from llview_tui.lml.check.root import namespace_of
from llview_tui.lml.check.values import Value
from llview_tui.lml.limits import MAX_LEVELS
from llview_tui.lml.reader.markup import Tag, name_of


def check_structure(root: Tag, found: Findings) -> None:
    _check(root, ROOTS[name_of(root)], found)


def _check(tag: Tag, kind: Kind, found: Findings) -> None:
    for name in kind.required:
        if tag.get(name) is None:
            found.error(tag, name, "has no {}, which is required", name)
        elif not kind.required[name].holds(tag, name):
            _wrong_value(tag, name, kind.required[name], found)
    for name in kind.optional:
        if tag.get(name) is not None and not kind.optional[name].holds(tag, name):
            _wrong_value(tag, name, kind.optional[name], found)
    if kind.needs or kind.first:
        _check_order(tag, kind, found)
    if len(tag):
        for one in tag:
            if below := kind.children.get(str(one.tag)) or _unexpected(one, tag, kind, found):
                _check(one, below, found)


def _wrong_value(tag: Tag, name: str, value: Value, found: Findings) -> None:
    report = found.warning if value.tolerated else found.error
    report(tag, name, "has {}={}, which is not {}", name, quoted(tag.get(name)), value.right)


def _check_order(tag: Tag, kind: Kind, found: Findings) -> None:
    seen: set[str] = set()
    for one in tag:
        name = name_of(one)
        if name in seen and name in kind.single:
            found.error(one, PLACE, "occurs again, but <{}> takes only one", name_of(tag))
        elif name == kind.first and (earlier := (seen & kind.children.keys()) - {name}):
            found.error(one, PLACE, "must come before <{}>", min(earlier))
        # An element of the wrong level is told as that, and not also as a missing one.
        seen.add(_level_in(kind) or name if LEVEL.fullmatch(name) else name)
    if missing := [f"<{name}>" for name in kind.needs if name not in seen]:
        found.error(tag, CONTENT, "has no {}, which it needs", " and no ".join(missing))


def _level_in(kind: Kind) -> str | None:
    return next(filter(LEVEL.fullmatch, kind.children), None)


def _unexpected(tag: Tag, parent: Tag, kind: Kind, found: Findings) -> Kind | None:
    """Says what is wrong, and gives the kind that the reader takes it for, if any."""
    name, level = name_of(tag), _level_in(kind)
    if name in kind.children:
        if tag.prefix or namespace_of(tag) != namespace_of(parent):
            found.error(tag, XMLNS, "is in a namespace, but only the root may be")
        return kind.children[name]
    if LEVEL.fullmatch(name) and level:
        found.error(tag, PLACE, "is inside <{}>, where <{}> belongs", name_of(parent), level)
        return kind.children[level]
    if LEVEL.fullmatch(name) and LEVEL.fullmatch(name_of(parent)):
        found.error(tag, PLACE, "is deeper than LML's limit of {} levels", MAX_LEVELS)
    elif name in NAMES:
        found.error(tag, PLACE, "does not belong inside <{}>", name_of(parent))
    else:
        found.warning(tag, PLACE, "is not an element of LML, and is ignored")
    return None
