import io

from llview_tui.base.output import write_table


def test_no_value_shifts_a_column_of_the_table():
    out = io.StringIO()
    rows = [["1", "short", "end"], ["2" * 60, "x" * 300, "end"], ["3", "a\nb", "end"]]
    write_table(["Id", "Name", "end"], rows, (), out)
    assert {line.index("end") for line in out.getvalue().splitlines()} == {60 + 2 + 64 + 2}


def test_a_very_long_id_is_printed_whole_and_widens_no_other_row():
    out, long = io.StringIO(), "9" * 5000
    write_table(["Id", "Name"], [[long, "a"], ["1", "b"]], (), out)
    _, first, second = out.getvalue().splitlines()
    assert (first, second) == (f"{long}  a", f"{'1':64}  b")
