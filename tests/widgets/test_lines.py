from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from llview_tui.base.text import visible
from llview_tui.widgets.ascii import to_ascii
from llview_tui.widgets.lines import fit, wrap

texts = st.text("ab \n\x1b計🙂é\u0301")


@given(texts, st.integers(0, 12), st.booleans())
def test_any_text_takes_exactly_its_column(text, width, right):
    assert cell_len(fit(text, width, right)) == width


@given(texts, st.integers(2, 12))
def test_wrapping_loses_nothing_but_spaces(text, width):
    lines = wrap(text, width, most=1000)
    assert all(cell_len(line) <= width for line in lines)
    assert "".join(lines).replace(" ", "") == visible(text).replace(" ", "")


@given(texts.map(visible))
def test_ascii_keeps_the_width(text):
    assert to_ascii(text).isascii()
    assert len(to_ascii(text)) == cell_len(text)
