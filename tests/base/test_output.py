import io

from llview_tui.base.output import write_table


def test_no_value_shifts_a_column_of_the_table():
    out = io.StringIO()
    rows = [["1", "short", "end"], ["2" * 70, "x" * 300, "end"], ["3", "a\nb", "end"]]
    write_table(["Id", "Name", "end"], rows, (), out)
    assert {line.index("end") for line in out.getvalue().splitlines()} == {70 + 2 + 64 + 2}
