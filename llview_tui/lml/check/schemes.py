"""Checks a nodedisplay's scheme, or a layout's schemehint."""

from collections.abc import Sequence

from llview_tui.base.text import plural
from llview_tui.lml.check.findings import Findings
from llview_tui.lml.check.grammar import LEVEL
from llview_tui.lml.check.ids import Siblings, checked_ids, is_stub
from llview_tui.lml.limits import MAX_LEVELS
from llview_tui.lml.nodedisplay import Scheme
from llview_tui.lml.reader.markup import Tag, name_of


def elements(parent: Tag, level: int = 1) -> list[Tag]:
    """Like the reader's, but it stops where that one refuses to go deeper."""
    return [tag for tag in parent if level <= MAX_LEVELS and LEVEL.fullmatch(name_of(tag))]


def checked_scheme(parent: Tag, found: Findings, level: int = 1) -> tuple[Scheme, ...] | None:
    """Its shape, without names. None if some ids are unknown, so that data cannot be judged."""
    tags: list[Tag] = []
    schemes: list[Scheme] = []
    whole = True
    for tag in elements(parent, level):
        stub = level == 1 and is_stub(tag)
        own = checked_ids(tag, found, required=not stub, in_scheme=True)
        _check_naming(tag, own or (), found)
        below = checked_scheme(tag, found, level + 1)
        whole = whole and own is not None and below is not None
        if own is not None:
            tags.append(tag)
            schemes.append(Scheme(tag.get("tagname", ""), own, below or ()))
    if len(schemes) > 1:
        for place, shared in Siblings([scheme.ids for scheme in schemes]).overlaps():
            wording = "has the id {}, as an earlier sibling does; a scheme has each id once"
            found.error(tags[place], "(overlap)", wording, shared)
    return tuple(schemes) if whole else None


def _check_naming(tag: Tag, own: Sequence[int], found: Findings) -> None:
    if (names := tag.get("map")) is None:
        return
    if tag.get("mask") is not None:
        found.error(tag, "mask", "has both mask and map; give one or the other")
    if (count := names.count(",") + 1) < len(own):
        wording = "has {:,} ids but {} in its map; give a name for each id"
        found.error(tag, "map", wording, len(own), plural(count, "name"))
