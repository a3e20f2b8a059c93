"""Draws an LML nodedisplay, with a cursor and zoom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from rich.segment import Segment
from textual import events
from textual.binding import Binding
from textual.message import Message

from llview_tui.base import pacing
from llview_tui.lml import names
from llview_tui.lml.expander import Address, Element, Part, Span, expand
from llview_tui.lml.nodedisplay import NodeDisplay
from llview_tui.widgets.latest import Latest
from llview_tui.widgets.lines import Line, Lines, crop, fit
from llview_tui.widgets.look import Look
from llview_tui.widgets.map_layout import Block, is_cut
from llview_tui.widgets.map_picture import Picture


class Place(NamedTuple):
    """A part of the machine. The name tells whether the address still leads to it."""

    address: Address
    name: str

    @classmethod
    def of(cls, part: Part) -> "Place":
        return cls(part.address, part.name)


@dataclass(frozen=True)
class _Order:
    """All that a picture depends on."""

    display: NodeDisplay
    root: Element
    focus: Part
    size: tuple[int, int]
    look: Look
    lit: frozenset[str]
    dim_others: bool
    #: Whether the user is waiting for it.
    awaited: bool


class NodeMap(Lines, can_focus=True):
    BINDINGS = [
        Binding("right,l", "move(1, 0)", "Block to the right", priority=True),
        Binding("left,h", "move(-1, 0)", "Block to the left", priority=True),
        Binding("down,j", "move(0, 1)", "Block below", priority=True),
        Binding("up,k", "move(0, -1)", "Block above", priority=True),
        Binding("home,g", "jump(0)", "First block", priority=True),
        Binding("end,G", "jump(-1)", "Last block", priority=True),
        Binding("plus,equals_sign", "zoom_in", "Zoom in", priority=True),
        Binding("minus", "zoom_out", "Zoom out", priority=True),
    ]

    @dataclass
    class Changed(Message):
        """The picture or the cursor has changed; `moved` if the user did it."""

        moved: bool
        #: The user chose a block, rather than a new picture.
        selected: bool = False

    def __init__(self, id: str | None = None, cursor: bool = True) -> None:
        super().__init__(id)
        self.can_focus = self._cursor_shown = cursor
        self.picture: Picture | None = None
        self._tree: tuple[NodeDisplay, Element] | None = None
        #: What `go_to` led to, until the user moves on or the display changes.
        self.found: Part | None = None
        self._trail: list[Place] = []
        #: The pictures that were zoomed in from, to zoom out to without laying them out again.
        self._above: dict[Address, Picture] = {}
        self._selected: Place | None = None
        self._index = 0
        self._lit: frozenset[str] = frozenset()
        self._dim_others = True
        self._seeking = False
        self._sought: frozenset[str] = frozenset()
        self._lines: list[Line] = []
        self._messages: Sequence[str] = ()
        self._painter = Latest(self, self._painted)
        self._ordered_for: object = None

    @property
    def trail(self) -> list[str]:
        """The names of the parts that were zoomed into."""
        return [place.name for place in self._trail]

    @property
    def block(self) -> Block | None:
        blocks = self.picture.layout.blocks if self.picture else []
        return blocks[self._index] if blocks else None

    @property
    def spans(self) -> bool:
        """Whether each block stands for several elements."""
        return self.block is not None and isinstance(self.block.part, Span)

    @property
    def busy(self) -> bool:
        return self._painter.busy

    def show(self, display: NodeDisplay) -> None:
        root = expand(display)
        self._tree, self.found, self._above = (display, root), None, {}
        self._order()

    def clear(self) -> None:
        """The zoom and the cursor are kept for the next display."""
        self._tree = self.picture = self.found = None
        self._above = {}
        self.post_message(self.Changed(moved=False))

    def light_up(self, owners: frozenset[str], dim_others: bool = True) -> None:
        if (owners, dim_others) != (self._lit, self._dim_others):
            self._lit, self._dim_others = owners, dim_others
            self._order()

    def seek_lit(self) -> None:
        """Show the whole machine, with the cursor on the first block that is lit."""
        self._trail, self._seeking = [], True
        self._order(awaited=True)

    def seek_lit_once(self) -> None:
        """Unless it was done for these owners before, and the user has moved on since."""
        if self._lit and self._lit != self._sought:
            self._sought = self._lit
            self.seek_lit()

    def show_cursor(self, shown: bool) -> None:
        self._cursor_shown = shown
        self.redraw()

    def go_to(self, name: str) -> bool:
        """Zooms into the element of that name or, if it is a leaf, selects it."""
        if self._tree is None or (found := names.find(self._tree[1], name)) is None:
            return False
        part, self._trail = self._tree[1], []
        for position in found.path:
            part = part.child(position)
            if not part.child_count or is_cut(part):
                break
            self._trail.append(Place.of(part))
        self._show_place(Place.of(part))
        # Among millions of siblings, it may take several spans to get down to a leaf.
        while self.spans and self.trail[-1:] != [part.name] and self.action_zoom_in():
            self._show_place(Place.of(part))
        self.found = part
        return True

    def _show_place(self, place: Place) -> None:
        self._zoomed()
        if self.picture:
            self._select(_index_of(place, self.picture.layout.blocks))

    def set_messages(self, *messages: str) -> None:
        """What to say while there is nothing to draw."""
        if messages != self._messages:
            self._messages = messages
            self.redraw()

    def action_move(self, dx: int, dy: int) -> None:
        if self.picture and (here := self.block):
            blocks = self.picture.layout.blocks
            ahead = ((_distance(here, there, dx, dy), i) for i, there in enumerate(blocks))
            self._select(min((one for one in ahead if one[0] > 0), default=(0, self._index))[1])

    def action_jump(self, index: int) -> None:
        if self.picture and self.block:
            self._select(index % len(self.picture.layout.blocks))

    def action_zoom_in(self) -> bool:
        """One level at a time: from the machine to the block's rack, then to the block itself."""
        if not (self.picture and self.block and self._tree):
            return False
        target, focus = self.block.part, self.picture.focus
        path = target.address.path
        if len(path) > len(focus.address.path) + 1 and focus.child_count > 1:
            target = self._tree[1].resolve(Address(path[:-1])) or target
        if not target.child_count or is_cut(target):
            return False
        self._selected = Place.of(self.block.part)
        self._trail.append(Place.of(target))
        if self.picture.display is self._tree[0]:
            self._above[focus.address] = self.picture
        self._zoomed()
        return True

    def action_zoom_out(self) -> bool:
        if not self._trail:
            return False
        left = self._trail.pop()
        if not (self.block and self.block.part.child_count):
            self._selected = left
        self._zoomed()
        return True

    def on_show(self) -> None:
        """While hidden it has no size, and so paints nothing."""
        self._order(awaited=True)

    def on_click(self, event: events.Click) -> None:
        blocks = self.picture.layout.blocks if self.picture and self.can_focus else []
        for index, (_, _, x, y, width, height, *_) in enumerate(blocks):
            if x <= event.x < x + width and y <= event.y < y + height:
                self._select(index)
                if event.chain == 2:
                    self.action_zoom_in()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if self._ordered_for != ((width, height), self.look):
            self._order(awaited=True)
        if not (self.picture and self.block):
            return self.centred(self._messages, width, height)
        lines, block = list(self._lines), self.block
        for y in range(block.y, block.y + block.height) if self._cursor_shown else ():
            lines[y] = self._with_cursor(lines[y], block, y)
        return lines

    def _with_cursor(self, line: Line, block: Block, y: int) -> Line:
        style, right = self.look.style(bold=True), block.x + block.width
        opening, closing = "[]" if block.height == 1 else "┃┃"
        inside = crop(line, block.x, right)
        if block.shape.label and y == block.y:
            name = fit(block.label, block.label_width)
            marked = Segment(name, self.look.style(on="cursor", bold=True))
            inside = [marked, *crop(inside, block.label_width)]
        before, after = crop(line, 0, block.x - 1), crop(line, right + 1)
        return [*before, Segment(opening, style), *inside, Segment(closing, style), *after]

    def _select(self, index: int) -> None:
        self._index, self.found = index, None
        self._selected = Place.of(self.block.part) if self.block else None
        self.redraw()
        self.post_message(self.Changed(moved=True, selected=True))

    def _find(self, place: Place) -> Part | None:
        part = self._tree[1].resolve(place.address) if self._tree else None
        return part if part and part.name == place.name else None

    def _next_order(self, awaited: bool) -> _Order | None:
        size = (self.size.width, self.size.height)
        if self._tree is None or not self.size.area:
            return None
        self._ordered_for = (size, self.look)
        self._trail = [place for place in self._trail if self._find(place)]
        focus = (self._find(self._trail[-1]) if self._trail else None) or self._tree[1]
        return _Order(*self._tree, focus, size, self.look, self._lit, self._dim_others, awaited)

    def _order(self, awaited: bool = False) -> None:
        if order := self._next_order(awaited):
            self._painter.request(partial(_paint, order, self.picture))

    def _zoomed(self) -> None:
        """Painted at once, because the next key acts on the new picture."""
        self.found = None
        if order := self._next_order(awaited=True):
            self._painted(_paint(order, self._above.pop(order.focus.address, self.picture)))

    def _painted(self, result: tuple[_Order, Picture, list[Line]]) -> None:
        order, picture, lines = result
        wanted = self._trail[-1].address if self._trail else Address(())
        if picture.focus.address != wanted or self._tree is None:
            return self._order()
        earlier, self.picture, self._lines = self.picture, picture, lines
        if self._seeking and order.lit == self._lit:
            blocks = zip(picture.layout.blocks, picture.usages, strict=True)
            lit = (block for block, usage in blocks if not order.lit.isdisjoint(usage))
            self._selected = next((Place.of(block.part) for block in lit), self._selected)
            self._seeking, earlier = False, None
        if picture is not earlier:
            self._index = _index_of(self._selected, picture.layout.blocks)
        self.redraw()
        self.post_message(self.Changed(moved=order.awaited or earlier is None))
        return None


def _paint(order: _Order, earlier: Picture | None) -> tuple[_Order, Picture, list[Line]]:
    if order.awaited:
        with pacing.awaited():
            return order, *_paint(replace(order, awaited=False), earlier)[1:]
    picture = earlier
    if not (
        picture
        and picture.display is order.display
        and picture.focus.address == order.focus.address
        and (picture.size, picture.look) == (order.size, order.look)
    ):
        picture = Picture(order.display, order.focus, order.size, order.look)
    return order, picture, picture.paint(order.lit, order.dim_others)


def _index_of(place: Place | None, blocks: Sequence[Block]) -> int:
    """The block with that name or, at another level of detail, the one around it or first in it."""
    if place is None:
        return 0
    path, around = place.address.path, 0
    if place.address.window:
        path += (place.address.window.start,)
    for index, block in enumerate(blocks):
        own, window = block.part.address
        if block.part.name == place.name or (len(own) > len(path) and own[: len(path)] == path):
            return index
        inside = len(path) > len(own) and path[: len(own)] == own
        if inside and (window is None or path[len(own)] in window):
            around = index
    return around


def _distance(here: Block, there: Block, dx: int, dy: int) -> float:
    """0 if `there` is not in that direction. Being in line counts for more than being near."""
    across, down = there.x - here.x, there.y - here.y
    if dx:
        return abs(across) + 200 * abs(down) if across * dx > 0 else 0
    return 4 * abs(down) + abs(across) if down * dy > 0 else 0
