import contextlib
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from benchmarks.terminal import Terminal
from llview_tui.cli.tables import fitted
from llview_tui.model.fields import job_fields
from tests.support.command import PROGRAM, llview

FIELDS = [job_fields(0)[name] for name in ("id", "name", "state", "cpus", "reason")]
ROW = ["48213", "a-name-of-thirty-letters-in-all", "RUNNING", "1,024", ""]


@pytest.mark.parametrize(
    ("room", "cells"),
    [
        (62, ROW),
        (54, ROW[:4]),
        (43, ["48213", "a-name-of-thirty-...", "RUNNING", "1,024"]),
        (42, ["48213", "a-name-of-thirty-...", "1,024"]),
        (24, ["48213", "a-name-...", "1,024"]),
        (5, ["48213", "a-nam...", "1,024"]),
    ],
)
def test_blank_columns_go_first_and_ids_and_figures_are_never_cut(room, cells):
    assert fitted(FIELDS, [ROW], ["state"], room)[1] == [cells]


def test_a_name_that_any_table_cuts_takes_no_room_from_the_others():
    (row,) = fitted(FIELDS, [["1", "x" * 200, "RUNNING", "1", "y" * 100]], ["state"], 190)[1]
    assert list(map(len, row)) == [1, 64, 7, 1, 100]


@given(st.text(), st.text(), st.integers(40, 200))
def test_any_texts_fit(name, reason, room):
    _, (row,) = fitted(FIELDS, [["48213", name, "RUNNING", "1,024", reason]], ["state"], room)
    assert cell_len("  ".join(row)) <= room


@pytest.mark.parametrize("command", ["jobs --me", "nodes --filter name:r01*", "saleve ps"])
def test_a_terminal_gets_one_line_for_each_that_a_pipe_gets(command):
    arguments = [*command.split(), "--demo"]
    piped = llview(*arguments).stdout.splitlines()
    assert max(map(len, piped)) > 80
    argv = ["sh", "-c", '"$@"; echo END; read line', "sh", PROGRAM, *arguments]
    with contextlib.closing(Terminal(argv, dict(os.environ), (80, 200))) as terminal:
        assert terminal.wait(lambda: terminal.shows("END"), 30)
        shown = [line.split()[0] for line in terminal.lines() if line.strip()]
    assert shown == [*(line.split()[0] for line in piped), "END"]
