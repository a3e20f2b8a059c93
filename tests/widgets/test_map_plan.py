from hypothesis import given
from hypothesis import strategies as st

from llview_tui.lml import names
from llview_tui.lml.document import DisplayData
from llview_tui.lml.expander import expand
from llview_tui.lml.shares import shares
from llview_tui.widgets.lines import width_of
from llview_tui.widgets.look import Look
from llview_tui.widgets.map_picture import Picture
from llview_tui.widgets.map_plan import pixels, planned
from tests.support.lml import TOUR, display, document, random_displays, tree


def with_layout(content, layout):
    return f'{content}<nodedisplaylayout gid="d">{layout}</nodedisplaylayout>'


def grid(layout):
    rows = {}
    for block in sorted(layout.blocks, key=lambda block: (block.y, block.x)):
        rows.setdefault(block.y, []).append(block.part.name)
    return [" ".join(row) for row in rows.values()]


def test_blocks_stand_where_the_document_wants_them():
    assert grid(planned(tree(TOUR.read_bytes()), 80, 16)) == [
        "A1 A2 A3 A4",
        "B1 B2 B3 B4",
        "C1 C2 C3 C4",
    ]
    six = display('<el1 min="0" max="5" mask="%01d"/>')
    flipped = '<el0 rows="2" highestrowfirst="true" highestcolfirst="true"/>'
    assert grid(planned(tree(with_layout(six, flipped)), 80, 16)) == ["5 4 3", "2 1 0"]
    assert grid(planned(tree(with_layout(six, '<el0 rows="1" cols="4"/>')), 80, 16)) == [
        "0 1 2 3",
        "4 5",
    ]


def test_a_grid_that_does_not_fit_or_says_nothing_is_left_to_us():
    many = display('<el1 min="0" max="99"/>')
    for layout in ('<el0 cols="1"/>', '<el0 rows="0" cols="0"/>'):
        assert planned(tree(with_layout(many, layout)), 80, 16) is None


def test_the_grid_goes_on_inside_a_block_down_to_maxlevel():
    rack = names.find(tree(TOUR.read_bytes()), "B4")

    def drawn(deepest):
        return ["".join(owner[0] for owner in row) for row in pixels(rack, (8, 4), deepest, shares)]

    assert [row[:7] for row in drawn(4)] == ["dededed", "eeeeeee", "wwwweee", "wwwwwww"]
    assert drawn(3)[0] == "dddddeee"


settings = st.builds(
    'cols="{}" rows="{}" maxlevel="{}" showtitle="{}" highestrowfirst="{}"'.format,
    *[st.integers(0, 4)] * 3,
    *[st.integers(0, 1)] * 2,
)


@given(random_displays, settings, settings, st.integers(0, 120), st.integers(0, 40), st.booleans())
def test_any_plan_fits_and_its_blocks_never_overlap(content, outer, inner, width, height, colour):
    read = document(with_layout(content, f"<el0 {outer}><el1 {inner}/></el0>"))
    shown = read.display(read.all(DisplayData)[0])
    picture = Picture(shown, expand(shown), (width, height), Look(True, colour))
    cells = [
        (x, y)
        for block in picture.layout.blocks
        for x in range(block.x, block.x + block.width + 1)
        for y in range(block.y, block.y + block.height)
    ]
    assert len(set(cells)) == len(cells)
    assert all(0 < x < width and 0 <= y < height for x, y in cells)
    assert all(width_of(line) <= width for line in picture.paint(frozenset("a")))
