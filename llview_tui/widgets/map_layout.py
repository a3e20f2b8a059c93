"""Fits one part of a machine into a rectangle, in the finest detail for which there is room.

The picture is panels (racks) of blocks (nodes). The shapes that a block can take are tried from
the largest down: every core, then a labelled bar, then a bare one. If even that is too large,
whole racks become the blocks, and at last spans of racks. So everything always fits.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal, NamedTuple

from rich.cells import cell_len

from llview_tui.base.pacing import make_way, paced
from llview_tui.base.text import plural
from llview_tui.lml.expander import Element, Part
from llview_tui.lml.owners import UNTOLD

LONGEST_LABEL = 16
#: More leaves than this in one element are never drawn one by one.
_MOST_CORES = 512
_FEWEST_SPANS, _MOST_SPANS = 20, 100


class Shape(NamedTuple):
    #: "shares" fills the block in proportion; "cores" draws each leaf; "tile" is one leaf;
    #: "plan" draws what is inside where its document puts it.
    kind: Literal["shares", "cores", "tile", "plan"]
    #: Of the block or, for "cores", of one core.
    width: int
    height: int
    label: Literal["left", "above", ""] = ""
    #: For "cores", how many to a row.
    across: int = 0


class Block(NamedTuple):
    part: Part
    shape: Shape
    #: The rectangle includes the label. The columns on both sides of it are free for the cursor.
    x: int
    y: int
    width: int
    height: int
    label: str
    label_width: int


class Title(NamedTuple):
    text: str
    x: int
    y: int
    width: int


@dataclass
class Layout:
    blocks: list[Block] = field(default_factory=list)
    titles: list[Title] = field(default_factory=list)

    @property
    def shows_cores(self) -> bool:
        return bool(self.blocks) and self.blocks[0].shape.kind in ("cores", "tile")


CORES = [
    Shape("cores", width, height, "left", across)
    for width, height in ((5, 2), (3, 1), (2, 1), (1, 1))
    for across in (16, 32, 64)
]
_BARS = [
    *(Shape("shares", width, 1, "left") for width in (32, 24, 16, 12, 8)),
    *(Shape("shares", width, 1) for width in (16, 12, 10, 8, 6, 5, 4, 3, 2)),
]
_MOSAIC_SIZES = ((32, 8), (24, 6), (20, 4), (16, 4), (12, 4), (12, 3), (10, 3), (8, 3), (10, 2))
_MOSAICS = [
    *(Shape("shares", width, height, "above") for width, height in _MOSAIC_SIZES),
    *(Shape("shares", w, h, "above") for w, h in ((8, 2), (7, 2), (6, 2), (8, 1), (6, 1), (5, 1))),
    *(Shape("shares", width, 1) for width in (8, 6, 5, 4, 3, 2)),
]
_TILES = [
    Shape("tile", width, height)
    for width, height in ((14, 5), (11, 4), (8, 3), (7, 3), (8, 2), (6, 2), (4, 2), (3, 1), (1, 1))
]


class Panel:
    def __init__(self, title: str, parts: Sequence[Part]) -> None:
        self.title = title
        self.parts = parts
        self.labels = [_label(part) for part in parts]
        self.label_width = min(LONGEST_LABEL, max(map(cell_len, self.labels)))
        kinds = {(id(p.scheme), p.owner): p for p in parts if isinstance(p, Element)}
        counts = [leaf_counts(part) for part in kinds.values()] or [(0, 0)]
        self.cores = max(cores for cores, _ in counts)
        self.extras = max(extras for _, extras in counts)

    def block_size(self, shape: Shape) -> tuple[int, int]:
        width, height = shape.width, shape.height
        if shape.kind == "cores":
            rows = -(-self.cores // shape.across)
            extras = -(-self.extras // rows)
            width = (min(self.cores, shape.across) + extras) * width + bool(extras)
            height *= rows
        if shape.label == "left":
            width += self.label_width + 1
        return width, height + (shape.label == "above")


class _Plan(NamedTuple):
    shape: Shape
    #: For each panel: x, y and how many blocks it has to a row.
    places: list[tuple[int, int, int]]
    width: int
    height: int
    #: Blank lines between bands of panels, and between blocks of several lines.
    air: int


def leaf_counts(part: Part) -> tuple[int, int]:
    """How many leaves of its first kind (cores) and of other kinds (GPUs) a node has."""
    kinds = part.scheme.children if isinstance(part, Element) and not is_cut(part) else ()
    if not kinds or any(kind.children for kind in kinds) or part.size > _MOST_CORES:
        return 0, 0
    cores = sum(len(kind.ids) for kind in takewhile(lambda one: one.tag == kinds[0].tag, kinds))
    return cores, part.size - cores


def is_cut(part: Part) -> bool:
    """Whether its document gives only a summary of it, so that there is nothing to zoom into."""
    return (
        isinstance(part, Element)
        and part.owner == UNTOLD
        and not (part.data and part.data.children)
    )


def _label(part: Part) -> str:
    """LML's labels have the dashes that join them into names."""
    return part.label.strip("-") or part.name


def lay_out(focus: Part, width: int, height: int) -> Layout:
    if focus.child_count == 0:
        return Layout()
    for panels, shapes in _candidates(focus, width * height):
        for shape in shapes:
            make_way()
            if plan := _best_plan(panels, shape, width, height):
                return _place(panels, plan, width, height)
    return _spans(focus, width, height)


def _candidates(focus: Part, area: int) -> Iterator[tuple[list[Panel], list[Shape]]]:
    if focus.child_count > area // 2:
        return
    children = list(paced(focus.children()))
    if not any(child.child_count for child in children):
        tags = dict.fromkeys(child.scheme.tag for child in children)
        kinds = [[child for child in children if child.scheme.tag == tag] for tag in tags]
        names = [plural(len(kind), tag) for tag, kind in zip(tags, kinds, strict=True)]
        panels = [Panel(name, kind) for name, kind in zip(names, kinds, strict=True)]
        yield panels, tiles_for(children)
        return
    below = sum(child.child_count for child in children)
    if below <= area // 3 and all(map(holds_blocks, children)):
        panels = [Panel(_label(child), list(child.children())) for child in paced(children, 4)]
        widest = max(panel.label_width for panel in panels)
        for panel in panels:  # So that cores line up from rack to rack.
            panel.label_width = widest
        yield panels, _shapes_for(panels)
    flat = [Panel("", children)]
    yield flat, _shapes_for(flat) if flat[0].cores else _MOSAICS


def tile_label(leaf: Part) -> str:
    return leaf.label.strip("- ").rpartition(" ")[2]


def tiles_for(leaves: Sequence[Part]) -> list[Shape]:
    """A small tile has nothing but its label, so if that would be cut, a dot says as much."""
    longest = cell_len(max(map(tile_label, leaves), key=len))
    return [one for one in _TILES if one.height > 1 or one.width == 1 or one.width >= longest]


def holds_blocks(child: Element) -> bool:
    return bool(child.child_count) and not leaf_counts(child)[0] and not is_cut(child)


def _shapes_for(panels: list[Panel]) -> list[Shape]:
    first = panels[0].parts[0]
    if isinstance(first, Element) and any(kind.children for kind in first.scheme.children):
        return _MOSAICS
    every_core = all(leaf_counts(part)[0] for panel in panels for part in panel.parts)
    return [*CORES, *_BARS] if every_core else _BARS


def _best_plan(panels: list[Panel], shape: Shape, width: int, height: int) -> _Plan | None:
    sizes = [panel.block_size(shape) for panel in panels]
    counts = [len(panel.parts) for panel in panels]
    if sum((w + 1) * h * n for (w, h), n in zip(sizes, counts, strict=True)) > width * height:
        return None
    most = max(counts)

    def merit(choice: tuple[int, _Plan]) -> float:
        across, plan = choice
        # The screen's own proportions, full rows, and room to breathe.
        balance = min(plan.width / width, plan.height / height)
        return balance + 0.5 * (most % across == 0) + 0.3 * plan.air

    plans = (
        (across, _flow(panels, sizes, shape, across, air, width, height))
        for across in paced(range(1, min(most, width // 2) + 1), 4)
        for air in (1, 0)
        # Cores come in sockets, which show only if rows are of a round length.
        if shape.kind != "tile" or most % across == 0 or across % 8 == 0
    )
    fitting = [(across, plan) for across, plan in plans if plan]
    return max(fitting, key=merit)[1] if fitting else None


def _pitch(shape: Shape, block_height: int, air: int) -> int:
    return block_height + air * (shape.kind != "tile" and block_height > shape.height)


def _flow(
    panels: list[Panel],
    sizes: list[tuple[int, int]],
    shape: Shape,
    across: int,
    air: int,
    width: int,
    height: int,
) -> _Plan | None:
    """Panels from left to right in bands, as words are set in lines."""
    places, x, y, bottom, right = [], 0, 0, 0, 0
    for panel, (block_width, block_height) in zip(panels, sizes, strict=True):
        columns = min(across, len(panel.parts))
        rows, pitch = -(-len(panel.parts) // columns), _pitch(shape, block_height, air)
        if shape.label == "left":
            columns = -(-len(panel.parts) // rows)
        wide = columns * (block_width + 1 + (shape.label == "left")) + 1
        if x and (x + wide > width or shape.kind == "tile"):
            x, y = 0, bottom + air
        places.append((x, y, columns))
        bottom = max(bottom, y + bool(panel.title) + (rows - 1) * pitch + block_height)
        right = max(right, x + wide)
        if right > width or bottom > height:
            return None
        x += wide + air
    return _Plan(shape, places, right, bottom, air)


def _place(panels: list[Panel], plan: _Plan, width: int, height: int) -> Layout:
    layout, shape = Layout(), plan.shape
    left, top = (width - plan.width) // 2, (height - plan.height) // 3
    for panel, (x, y, columns) in zip(paced(panels, 4), plan.places, strict=True):
        x, y = x + left + 1, y + top
        wide, high = panel.block_size(shape)
        step, pitch = wide + 1 + (shape.label == "left"), _pitch(shape, high, plan.air)
        rows = -(-len(panel.parts) // columns)
        if panel.title:
            layout.titles.append(Title(panel.title, x, y, (columns - 1) * step + wide))
            y += 1
        room = wide if shape.label == "above" else panel.label_width
        labels = shorten(panel.labels, room) if shape.label else panel.labels
        for index, (part, label) in enumerate(zip(panel.parts, labels, strict=True)):
            # Labelled nodes read downwards, like a list.
            row, column = (
                divmod(index, rows)[::-1] if shape.label == "left" else divmod(index, columns)
            )
            place = (x + column * step, y + row * pitch, wide, high)
            layout.blocks.append(Block(part, shape, *place, label, room))
    room = min((title.width for title in layout.titles), default=0)
    texts = shorten([title.text for title in layout.titles], room)
    layout.titles = [
        title if cell_len(title.text) <= title.width else title._replace(text=text)
        for title, text in zip(layout.titles, texts, strict=True)
    ]
    return layout


def _spans(focus: Part, width: int, height: int) -> Layout:
    """Labelled, and of a round number of elements each, if there is room for that."""
    most = min(_MOST_SPANS, width // 12 * (height // 2))
    if most >= _FEWEST_SPANS:
        rounds = (unit * 10**power for power in range(20) for unit in (1, 2, 5))
        each = next(each for each in rounds if each > 1 and each * most >= focus.child_count)
        panels = [_spanned(focus, each)]
        shapes = (one for one in _MOSAICS if one.width >= min(10, panels[0].label_width))
        for shape in shapes:
            if plan := _best_plan(panels, shape, width, height):
                return _place(panels, plan, width, height)
    return _bare_spans(focus, width, height)


def _spanned(focus: Part, each: int) -> Panel:
    starts = range(0, focus.child_count, each)
    return Panel("", [focus.span(start, start + each) for start in paced(starts)])


def _bare_spans(focus: Part, width: int, height: int) -> Layout:
    shape = Shape("shares", min(3, width - 2), 1)
    room = (width - 1) // (shape.width + 1) * height if shape.width > 0 else 0
    if room == 0:
        return Layout()
    panels = [_spanned(focus, -(-focus.child_count // room))]
    across = (width - 1) // (shape.width + 1)
    plan = _flow(panels, [(shape.width, 1)], shape, across, 0, width, height)
    return _place(panels, plan, width, height) if plan else Layout()


def shorten(labels: list[str], width: int) -> list[str]:
    """Where labels are too long, drops what they have in common: node[033-064] becomes 033."""
    if all(cell_len(label) <= width for label in labels):
        return labels
    shared = os.path.commonprefix(labels) if len(labels) > 1 else ""  # noqa: RUF071 (not paths)
    common = len(shared.rstrip("0123456789"))
    short = [label[common:].strip("[]") or label for label in labels]
    return [
        text.replace("[", "").partition("-")[0] if len(text) > width and "[" in label else text
        for label, text in zip(labels, short, strict=True)
    ]
