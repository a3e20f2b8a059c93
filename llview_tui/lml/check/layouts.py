"""Checks layouts against themselves, and against the components that they are for."""

from llview_tui.lml.check.findings import CONTENT, Findings, quoted
from llview_tui.lml.check.grammar import COMPONENT_LAYOUTS, SIDES
from llview_tui.lml.check.ids import checked_ids
from llview_tui.lml.check.references import check_unique, components
from llview_tui.lml.check.schemes import checked_scheme, elements
from llview_tui.lml.reader.attributes import flag, hint
from llview_tui.lml.reader.markup import Tag, children, name_of

_SPLITS = (["left", "right"], ["bottom", "top"])


def check_layouts(root: Tag, found: Findings) -> None:
    for layout in root:
        match name_of(layout):
            case "tablelayout":
                check_unique(children(layout, "column"), "cid", "column", found, hint)
                check_unique(children(layout, "column"), "pos", "column", found, hint)
                _check_sorting(layout, found)
            case "infoboxlayout" | "textlayout":
                _check_sorting(layout, found)
            case "nodedisplaylayout":
                _check_display_layout(layout, found)
            case "splitlayout":
                _check_split(layout, found)
    # The other root holds no components, so its gids are all for another document.
    if name_of(root) == "lgui":
        _check_gids(root, found)


def _check_sorting(layout: Tag, found: Findings) -> None:
    for tag in [tag for tag in layout if tag.get("sorted") in ("asc", "desc")][1:]:
        wording = "has sorted={}, but an earlier column is sorted, and only one may be"
        found.error(tag, "sorted", wording, quoted(tag.get("sorted")))


def _check_display_layout(layout: Tag, found: Findings) -> None:
    for scheme in children(layout, "schemehint"):
        checked_scheme(scheme, found)
    waiting = [tag for top in children(layout, "el0") for tag in elements(top)]
    for tag in waiting:
        checked_ids(tag, found, required=False)
        waiting += elements(tag)


def _check_split(pane: Tag, found: Findings) -> None:
    parts = [tag for tag in pane if name_of(tag) in SIDES]
    if parts and pane.get("gid") is not None:
        found.error(pane, "gid", "has a gid and is split too; a pane takes one or the other")
    elif (parts or name_of(pane) == "splitlayout") and sorted(map(name_of, parts)) not in _SPLITS:
        found.error(pane, CONTENT, "needs <left> and <right>, or <top> and <bottom>")
    for part in parts:
        _check_split(part, found)


def _check_gids(root: Tag, found: Findings) -> None:
    known = {(name_of(tag), tag.get("id")): tag for tag in components(root)}
    ids = {own for _, own in known}
    for layout in root:
        if name_of(layout) in ("splitlayout", "abslayout"):
            for tag in layout.iterdescendants():
                if tag.get("gid") not in ids:
                    _names_nothing(tag, "component", found)
        elif name_of(layout) in COMPONENT_LAYOUTS:
            kind = name_of(layout).removesuffix("layout")
            if (component := known.get((kind, layout.get("gid")))) is None:
                _names_nothing(layout, f"<{kind}>", found)
            elif kind == "table":
                _check_cids(layout, component, found)


def _names_nothing(tag: Tag, what: str, found: Findings) -> None:
    if (gid := tag.get("gid")) is not None:
        found.warning(tag, "gid", "has gid={}, but no {} has that id", quoted(gid), what)


def _check_cids(layout: Tag, table: Tag, found: Findings) -> None:
    """A stub has no columns yet, and what is inactive was not asked for."""
    cids = {hint(tag, "id") for tag in children(table, "column")}
    if cids and flag(layout, "active", True):
        for tag in children(layout, "column"):
            if (cid := hint(tag, "cid")) and cid not in cids and flag(tag, "active", True):
                found.warning(tag, "cid", "is active, but the table has no column {}", cid)
