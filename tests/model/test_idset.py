import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.model.idset import IdSet

ids = st.sets(st.integers(0, 40))


@pytest.mark.parametrize(
    ("text", "folded", "size"),
    [
        ("", "", 0),
        ("5,0-2,1", "0-2,5", 4),
        ("7-16:3", "7,10,13,16", 4),
        ("0-999999999999", "0-999999999999", 10**12),
    ],
)
def test_reading_and_printing(text, folded, size):
    assert (str(IdSet.parse(text)), len(IdSet.parse(text))) == (folded, size)


@pytest.mark.parametrize("piece", ["x", "5-1", "1-9:0", "-3", "1-99999999999:2"])
def test_an_error_names_the_bad_piece(piece):
    with pytest.raises(ValueError, match=piece):
        IdSet.parse(f"1,{piece}")


@given(ids, ids)
def test_it_behaves_as_a_set(a, b):
    left, right = IdSet(a), IdSet(b)
    assert list(left | right) == sorted(a | b)
    assert list(left & right) == sorted(a & b)
    assert list(left - right) == sorted(a - b)
    assert {n for n in range(42) if n in left} == a
    assert IdSet.parse(str(left)) == left


@given(ids)
def test_its_pieces_read_as_the_same_set(numbers):
    assert set(IdSet.parse(",".join(IdSet(numbers).pieces()))) == numbers
