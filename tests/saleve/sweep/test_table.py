import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.model.tasks import Cell, Instance
from llview_tui.saleve.results import Taken
from llview_tui.saleve.sweep.printed import read_output
from llview_tui.saleve.sweep.table import Table


def written(form, name, *rows, cell=Cell.DONE):
    """Each row has a parameter's value, and what was printed for it."""
    table = Table([name])
    table.instances = [Instance(n, cell, [value], 0, 1.5) for n, (value, _) in enumerate(rows)]
    for number, (_, printed) in enumerate(rows):
        table.add(Taken(number, cell, stdout=printed))
    table.write(form, out := io.StringIO())
    return out.getvalue()


@pytest.mark.parametrize(
    ("printed", "last", "named"),
    [
        (b"", "", {}),
        (b"starting\n42\n\n", "42", {}),
        (b"10%\r50%\r100%\r\n", "100%", {}),
        (b"e=1 t=2.5\nlog line\ne = -3 eV\n", "e = -3 eV", {"e": "-3 eV", "t": "2.5"}),
        (b'log\n{"e": 1.5, "s": "x", "v": [1]}\n', None, {"e": "1.5", "s": "x", "v": "[1]"}),
        (b'{\n "e": 1\n}\n', "}", {"e": "1"}),
        (b"a=1, b = 2 K; c=x y\n", None, {"a": "1", "b": "2 K", "c": "x y"}),
        (b" T=  300.0  P=  1.0\n", None, {"T": "300.0", "P": "1.0"}),
        (b"total energy = -3.2\nE(RHF) = -5.5", None, {"total energy": "-3.2", "E(RHF)": "-5.5"}),
        (b"Energy: -76.4\nWarning: 3 steps failed\nif a == b", None, {"Energy": "-76.4"}),
        (b"caf\xe9\n", "café", {}),
    ],
)
def test_what_was_printed_gives_a_last_line_and_named_results(printed, last, named):
    found = read_output(printed)
    assert found[:2] == (found[0] if last is None else last, named)


def test_json_has_numbers_where_a_whole_column_has():
    rows = json.loads(written("json", "x", ("1", b"e=-1.50 s=a"), ("2.5", b"e=2e3 s=1")))
    assert [(row["x"], row["e"], row["s"]) for row in rows] == [(1, -1.5, "a"), (2.5, 2000, "1")]


def test_a_parameter_that_is_no_plain_number_stays_as_written():
    rows = json.loads(written("json", "x", ("007", b"e=nan"), ("1.10", b"e=1e999")))
    assert [(row["x"], row["e"]) for row in rows] == [("007", "nan"), ("1.10", "1e999")]


def test_one_nan_leaves_the_others_numbers_and_padding_is_kept():
    rows = json.loads(written("json", "x", ("1", b"e=NaN id=007"), ("2", b"e=1.5 id=010")))
    assert [(row["e"], row["id"]) for row in rows] == [("NaN", "007"), (1.5, "010")]


def test_people_see_a_last_line_only_if_it_says_more():
    assert "output" not in written("table", "x", ("1", b"e=1"))
    assert "not converged" in written("table", "x", ("1", b"e=1"), ("2", b"e=2\nnot converged"))


def test_csv_keeps_negative_numbers_and_disarms_formulas():
    (row,) = csv.DictReader(io.StringIO(written("csv", "x", ("-1.5", b"=cmd()"))))
    assert (row["x"], row["output"]) == ("-1.5", "'=cmd()")


def test_no_column_hides_another():
    printed = b"status=b elapsed_seconds=9 reason=r output=c"
    (row,) = json.loads(written("json", "status", ("a", printed)))
    assert (row["status"], row["status_"], row["status__"]) == ("a", "done", "b")
    assert (row["elapsed_seconds"], row["elapsed_seconds_"], row["output_"]) == (1.5, 9, "c")
    assert (row["reason"], row["reason_"]) == (None, "r")


def test_a_failed_instance_has_no_named_results():
    (row,) = json.loads(written("json", "x", ("1", b"e=12"), cell=Cell.FAILED))
    assert "e" not in row


@given(st.binary(), st.text(), st.sampled_from(["table", "csv", "json"]))
def test_nothing_that_is_printed_reaches_a_terminal_as_a_control(printed, value, form):
    text = written(form, "x", (value, printed + b"\nk=\x1b[31m"))
    assert "\x1b" not in text
    assert text.count("\n") == (3 if form == "json" else 2)
