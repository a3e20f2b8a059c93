"""Lays out a part of the machine in the rows and columns that its document asks for.

Two levels become blocks that the cursor can reach, if there is room, or else one. Inside a block
the document's grid goes on, down to half a character.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from llview_tui.lml.expander import Element
from llview_tui.lml.nodedisplay import DEFAULT_COLUMNS, Arrangement
from llview_tui.widgets.map_layout import (
    CORES,
    LONGEST_LABEL,
    Block,
    Layout,
    Panel,
    Shape,
    Title,
    holds_blocks,
    is_cut,
    leaf_counts,
    shorten,
    tiles_for,
)

_WIDEST, _HIGHEST = 32, 12
_NARROWEST_BAR = 3


class Grid(NamedTuple):
    columns: int
    rows: int
    arrangement: Arrangement

    def cell(self, position: int) -> tuple[int, int]:
        """A child's column and row."""
        row, column = divmod(position, self.columns)
        if self.arrangement.last_column_first:
            column = self.columns - 1 - column
        return column, self.rows - 1 - row if self.arrangement.last_row_first else row


def grid_of(element: Element) -> Grid | None:
    """None where the document leaves it to us."""
    wanted, count = element.arrangement, element.child_count
    if not (wanted and count and (wanted.columns or wanted.rows)) or is_cut(element):
        return None
    return _grid(count, wanted)


def _inner_grid(element: Element, deepest: int) -> Grid | None:
    """Within a block. Where the document leaves it to us, about square."""
    if len(element.path) >= deepest or not element.child_count or is_cut(element):
        return None
    columns = 1 << (element.child_count.bit_length() // 2)
    return grid_of(element) or _grid(element.child_count, Arrangement(columns=columns))


def _grid(count: int, wanted: Arrangement) -> Grid:
    columns = min(count, wanted.columns or -(-count // wanted.rows))
    return Grid(columns, -(-count // columns), wanted)


def deepest_level(focus: Element) -> int:
    """A limit that would leave nothing to zoom into does not count."""
    wanted = focus.arrangement.deepest if focus.arrangement else None
    return wanted if wanted is not None and wanted > len(focus.path) else 1000


class _Group(NamedTuple):
    title: str
    grid: Grid
    parts: list[Element]


def planned(focus: Element, width: int, height: int) -> Layout | None:
    outer = grid_of(focus)
    if outer is None or outer.columns * 2 > width or outer.rows > height:
        return None
    children = list(focus.children())
    if groups := _groups(children, deepest_level(focus), width * height):
        titled = _fit(focus, outer, groups, width, height)
        untitled = [group._replace(title="") for group in groups]
        if layout := titled or _fit(focus, outer, untitled, width, height):
            return layout
    return _fit(focus, Grid(1, 1, Arrangement()), [_Group("", outer, children)], width, height)


def _groups(children: list[Element], deepest: int, area: int) -> list[_Group]:
    if len(children[0].path) >= deepest or sum(one.child_count for one in children) > area // 3:
        return []
    groups = []
    for child in children:
        if not holds_blocks(child):
            return []
        grid = grid_of(child) or _grid(child.child_count, Arrangement(columns=DEFAULT_COLUMNS))
        groups.append(_Group(child.name * grid.arrangement.titled, grid, list(child.children())))
    return groups


def _fit(
    focus: Element, outer: Grid, groups: list[_Group], width: int, height: int
) -> Layout | None:
    across = max(group.grid.columns for group in groups)
    bands = [0] * outer.rows
    for position, group in enumerate(groups):
        row = outer.cell(position)[1]
        bands[row] = max(bands[row], group.grid.rows)
    heading = int(any(group.title for group in groups))
    room = (
        (width - outer.columns) // (outer.columns * across) - 1,
        (height - heading * outer.rows) // sum(bands),
    )
    parts = [part for group in groups for part in group.parts]
    labels = [_label(focus, group, part) for group in groups for part in group.parts]
    panel = Panel("", parts)
    panel.label_width = min(LONGEST_LABEL, max(map(cell_len, labels)))
    fitting = (s for s in _shapes(panel, deepest_level(focus), *room) if _within(panel, s, *room))
    if (shape := next(fitting, None)) is None:
        return None
    wide, high = panel.block_size(shape)
    step = min(room[0] + 1, wide + 1 + (shape.label == "left"))
    pitch = min(room[1], high + (shape.kind != "tile" and high > shape.height))
    spare = height - heading * outer.rows - pitch * sum(bands)
    air = int(len(groups) > 1 and spare >= outer.rows - 1 and (heading or max(bands) > 1))
    left = (width - outer.columns * (across * step + 1)) // 2 + 1
    top = (spare - air * (outer.rows - 1)) // 3
    label_room = wide if shape.label == "above" else panel.label_width
    layout, texts = Layout(), iter(shorten(labels, label_room))
    for position, group in enumerate(groups):
        column, row = outer.cell(position)
        x = left + column * (across * step + 1)
        y = top + sum(bands[:row]) * pitch + row * (heading + air)
        if group.title:
            layout.titles.append(Title(group.title, x, y, (group.grid.columns - 1) * step + wide))
        for index, part in enumerate(group.parts):
            column, row = group.grid.cell(index)
            place = (x + column * step, y + heading + row * pitch, wide, high)
            layout.blocks.append(Block(part, shape, *place, next(texts), label_room))
    return layout


def _label(focus: Element, group: _Group, part: Element) -> str:
    known = group.title or (focus.name if focus.path else "")
    return part.name.removeprefix(known).strip("-") or part.name


def _within(panel: Panel, shape: Shape, width: int, height: int) -> bool:
    wide, high = panel.block_size(shape)
    return shape.width > 0 and shape.height > 0 and wide <= width and high <= height


def _shapes(panel: Panel, deepest: int, width: int, height: int) -> Iterator[Shape]:
    """From the finest down."""
    first = panel.parts[0]
    assert isinstance(first, Element)
    if not any(part.child_count for part in panel.parts):
        yield from tiles_for(panel.parts)
        return
    if len(first.path) < deepest and all(leaf_counts(part)[0] for part in panel.parts):
        grid = grid_of(first)
        yield from (one._replace(across=grid.columns) for one in CORES if grid)
        for one in CORES:
            yield from (one, one._replace(across=one.across // 2))
    if height > 2 and width > 1:
        size = _snapped(first, deepest, min(width, _WIDEST), min(height - 1, _HIGHEST))
        yield Shape("plan", *size, "above")
    yield Shape("shares", min(width, _WIDEST) * (width > 1), 1, "above")
    if width - panel.label_width > _NARROWEST_BAR:
        yield Shape("shares", min(width - panel.label_width - 1, _WIDEST), 1, "left")
    yield Shape("shares", min(width, _WIDEST) * (width > 1), 1)


def _snapped(element: Element, deepest: int, width: int, height: int) -> tuple[int, int]:
    """The largest size in which the finest elements that fit are all equally large."""
    columns = rows = 1
    while grid := _inner_grid(element, deepest):
        if columns * grid.columns > width or rows * grid.rows > 2 * height:
            break
        columns, rows, element = columns * grid.columns, rows * grid.rows, element.child(0)
    even = (lines for lines in range(height, 0, -1) if 2 * lines % rows == 0)
    return width // columns * columns, next(even, height)


def pixels(
    element: Element,
    size: tuple[int, int],
    deepest: int,
    share_out: Callable[[Mapping[str, int], int], Sequence[str]],
) -> list[list[str | None]]:
    """The owner of each place in a block, row by row. None is where the grid has a gap."""
    rows: list[list[str | None]] = [[None] * size[0] for _ in range(size[1])]

    def fill(part: Element, xs: range, ys: range) -> None:
        usage, grid = part.usage(), _inner_grid(part, deepest)
        if len(usage) > 1 and grid and grid.columns <= len(xs) and grid.rows <= len(ys):
            for position, child in enumerate(part.children()):
                column, row = grid.cell(position)
                fill(child, _slice(xs, column, grid.columns), _slice(ys, row, grid.rows))
            return
        count = len(xs) * len(ys)
        owners = share_out(usage, count) if len(usage) > 1 else [*usage] * count
        for index, y in enumerate(ys):
            rows[y][xs.start : xs.stop] = owners[index :: len(ys)]

    fill(element, range(size[0]), range(size[1]))
    return rows


def _slice(whole: range, index: int, parts: int) -> range:
    return whole[index * len(whole) // parts : (index + 1) * len(whole) // parts]
