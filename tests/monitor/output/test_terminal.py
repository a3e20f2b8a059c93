import re

import pyte
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.model.output import Pen
from llview_tui.monitor.output.printer import Printer
from llview_tui.monitor.output.terminal import WIDEST, Terminal

WORDS = ["ab", "longer text", "é", "\r", "\n", "\r\n", "\b", "\t", "\x1b]0;title\x07"]
CODES = ["K", "1K", "2K", "J", "A", "2A", "3C", "2D", "4G", "31m", "1;32m", "0m", "?25l"]
PIECES = st.lists(st.sampled_from([*WORDS, *(f"\x1b[{code}" for code in CODES)]), max_size=30)
NOISE = [*(b"\x1b", b"[", b"]", b"\x07", b"\xc2\x9b", b"\xe8\xa8\x88", b"\xcc\x81", b"\xff", b"38")]


def fed(*pieces):
    terminal = Terminal()
    for piece in pieces:
        terminal.feed(piece)
    return terminal.written()


def texts(*pieces):
    return [line.text for line in fed(*pieces)]


def on_a_terminal(text, columns=400, rows=40):
    screen = pyte.Screen(columns, rows)
    pyte.Stream(screen).feed(text.replace("\n", "\r\n"))
    lines = ("".join(screen.buffer[y][x].data for x in range(columns)) for y in range(rows))
    return trimmed(lines)


def trimmed(lines):
    return "\n".join(line.rstrip() for line in lines).rstrip()


@given(PIECES)
def test_lines_are_those_of_a_terminal_emulator(pieces):
    text = "".join(pieces)
    assert trimmed(texts(text.encode())) == on_a_terminal(text)


@given(PIECES, st.integers(1, 9))
def test_printing_piece_by_piece_leaves_the_same_screen(pieces, step):
    data, printer = "".join(pieces).encode(), Printer(colour=True)
    printed = "".join(printer.feed(data[i : i + step], 400, 40) for i in range(0, len(data), step))
    assert on_a_terminal(printed) == on_a_terminal(data.decode())
    assert "\x1b" not in re.sub(r"\x1b\[[0-9;]*[mAJ]", "", printed)


@given(st.lists(st.sampled_from(NOISE + [one.encode() for one in WORDS]) | st.binary(max_size=3)))
def test_no_control_survives_and_reads_may_end_anywhere(pieces):
    whole = fed(b"".join(pieces) + b"\n")
    assert not any(re.search("[\x00-\x1f\x7f-\x9f]", line.text) for line in whole)
    assert fed(*pieces, b"\n") == whole


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (b"caf\xe9\n\xff!", ["caf\ufffd", "\ufffd!"]),
        ("計算\rx".encode(), ["x 算"]),
        ("計\t|e\u0301\bE".encode(), ["計      |E"]),
        (b"a\x1b]52;c;" + b"A" * 9000 + b"\x1b\\b", ["ab"]),
        (b"\x1b]0;never ended\nnext", ["", "next"]),
        (b"a\x1b[2J\x1b[H\x1b[6n\x1bc\x1bPq\x1b\\\x07\0b\xe2\x80\xae", ["ab"]),
        (b"".join(b"\r%5d%%" % n for n in range(50_000)) + b"\ndone", ["49999%", "done"]),
        (b"\rtop 1\n\rlow 1\x1b[A\rtop 2\n\rlow 2\x1b[A", ["top 2", "low 2"]),
    ],
    ids=range(8),
)
def test_odd_output(data, lines):
    assert texts(data) == lines


def test_colours_last_until_they_are_reset():
    first, second = fed(b"a\x1b[1;31mb\nc\x1b[22;38;5;208;48:2::1:2:3md\x1b[me")
    assert first.runs() == [("a", Pen()), ("b", Pen(1, bold=True))]
    assert second.runs() == [("c", Pen(1, bold=True)), ("d", Pen(208, (1, 2, 3))), ("e", Pen())]


def test_a_very_long_line_goes_on_in_the_next_and_loses_nothing():
    text = "0123456789é" * 5000
    lines = fed(text.encode())
    assert "".join(line.text for line in lines) == text
    assert max(len(line.text) for line in lines) < 2 * WIDEST
