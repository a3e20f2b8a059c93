import pytest

from llview_tui.lml.table import Column
from llview_tui.widgets.table_layout import lay_out

COLUMNS = [
    Column("id", "Id", "alpha"),
    Column("name", "Name", "alpha", least=9),
    Column("where", "Where", "alpha", least=14),
]


@pytest.mark.parametrize(
    ("room", "widths"),
    [(64, [10, 20, 30]), (37, [10, 9, 14]), (34, [10, 9, 11]), (31, [10, 9, 8]), (30, [10, 9, 14])],
)
def test_the_last_column_gives_way_further_only_if_the_table_then_fits(room, widths):
    slots = lay_out(COLUMNS, {"id": 10, "name": 20, "where": 30}, room)
    assert [slot.width for slot in slots] == widths
