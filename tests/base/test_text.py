import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.base.text import decode, decode_file, natural_key, one_line, visible


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("yy[/data] a|b", "yy[/data] a|b"),
        ("two\nlines", r"two\nlines"),
        ("\x1b[31mred", r"\e[31mred"),
        ("\x9b31m\x7f", r"\x9b31m\x7f"),
        ("abc\u202edef", r"abc\u202edef"),
        ("Łukasz 計算", "Łukasz 計算"),
    ],
)
def test_controls_are_spelled_out_and_the_rest_stays(text, shown):
    assert visible(text) == shown


@given(st.binary())
def test_no_bytes_reach_the_terminal_as_controls(data):
    categories = {unicodedata.category(character) for character in visible(decode(data))}
    assert not categories & {"Cc", "Cs", "Zl", "Zp"}


def test_a_latin1_byte_reads_as_its_letter_beside_utf8():
    assert decode(b"caf\xe9 na\xc3\xafve") == "café naïve"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    assert decode_file("é = 1\r\nb = 2\r\n".encode(encoding)) == "é = 1\nb = 2\n"


def test_a_message_becomes_one_short_line():
    assert one_line("no  route\n\nno route\ngiving up\n") == "no route; giving up"
    assert len(one_line("x" * 1000)) == 300


def test_numbers_in_names_sort_by_value():
    assert sorted(["n10", "N9", "m100"], key=natural_key) == ["m100", "N9", "n10"]
