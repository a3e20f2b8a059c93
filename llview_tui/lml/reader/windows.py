"""Reads `splitlayout` and `abslayout`, which share a window among components."""

from collections.abc import Iterator

from llview_tui.lml.document import Area
from llview_tui.lml.reader.attributes import real
from llview_tui.lml.reader.markup import Tag, child, children

_DEFAULT_PIXELS = 100


def read_windows(root: Tag) -> list[list[Area]]:
    whole = Area("", 0, 0, 1, 1)
    windows = [list(_split(tag, whole)) for tag in children(root, "splitlayout")]
    windows += map(_placed, children(root, "abslayout"))
    return [areas for areas in windows if areas]


def _split(pane: Tag | None, area: Area) -> Iterator[Area]:
    if pane is None:
        return
    if (gid := pane.get("gid")) is not None:
        yield area._replace(id=gid)
        return
    share = real(pane, "divpos")
    share = 0.5 if share is None else min(1, max(0, share))
    if child(pane, "left") is not None:
        edge = area.left + share * (area.right - area.left)
        yield from _split(child(pane, "left"), area._replace(right=edge))
        yield from _split(child(pane, "right"), area._replace(left=edge))
    else:
        edge = area.top + share * (area.bottom - area.top)
        yield from _split(child(pane, "top"), area._replace(bottom=edge))
        yield from _split(child(pane, "bottom"), area._replace(top=edge))


def _placed(layout: Tag) -> list[Area]:
    boxes = []
    for tag in children(layout, "comp"):
        x, y = (max(-1e9, min(1e9, real(tag, name) or 0)) for name in "xy")
        width, height = (max(1, min(1e9, real(tag, name) or _DEFAULT_PIXELS)) for name in "wh")
        boxes.append(Area(tag.get("gid", ""), x, y, x + width, y + height))
    if not boxes:
        return []
    left, top = min(box.left for box in boxes), min(box.top for box in boxes)
    width, height = max(box.right for box in boxes) - left, max(box.bottom for box in boxes) - top
    return [
        Area(id, (x - left) / width, (y - top) / height, (r - left) / width, (b - top) / height)
        for id, x, y, r, b in boxes
    ]
