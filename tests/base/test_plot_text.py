"""Plots as text."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llview_tui.base.plot import Plot, Series, Shape
from llview_tui.base.plot_text import draw, short_number
from llview_tui.base.units import format_duration

COLOURS = ["#ff0000", "#00ff00"]


def plain(plot, width=40, height=13, **options):
    return [line.plain for line in draw(plot, width, height, colours=None, plain=True, **options)]


def test_columns_are_as_high_as_their_values_and_stack_in_order():
    plot = Plot(Shape.STACKED, ["a", "b"], [Series("x", [6, 2]), Series("y", [4, None])], "Hours")
    title, *body, axis, labels, legend = plain(plot, height=14)
    first, second = ("".join(row[labels.index(name)] for row in body) for name in "ab")
    assert (first, second) == ("++++######", "        ##")
    assert (title, body[0].split()[0], axis.split()[0]) == ("Hours", "10", "0")
    assert legend.split() == ["#", "x", "+", "y"]


def test_negative_values_hang_below_zero():
    _, *body, axis, labels = plain(Plot(Shape.STACKED, ["a", "b"], [Series("x", [6, -4])]))
    up, down = ("".join(row[labels.index(name)] for row in body) for name in "ab")
    assert (up, down, axis.split()[0]) == ("######    ", "      ####", "-4")


def test_bars_are_in_proportion_and_a_pie_tells_shares():
    series = [Series("x", [30, 10])]
    long, short = plain(Plot(Shape.BARS, ["ada", "bob"], series), width=38)
    assert (long, short) == (f"ada |{'#' * 30} 30", f"bob |{'#' * 10} 10")
    long, short = plain(Plot(Shape.PIE, ["ada", "bob"], series))
    assert long.endswith("30 (75%)") and short.endswith("10 (25%)")


@pytest.mark.parametrize(("shares", "lengths"), [([0.1, 0.5], [3, 15]), ([0.5, 1.5], [10, 30])])
def test_a_share_fills_only_its_part_of_a_bar_unless_one_is_beyond_the_whole(shares, lengths):
    plot = Plot(Shape.BARS, ["a", "b"], [Series("x", shares)], show="{:.1f}".format, whole=1)
    assert [line.count("#") for line in plain(plot, width=37)] == lengths


def test_bars_that_do_not_fit_are_counted():
    plot = Plot(Shape.BARS, list("abcdefgh"), [Series("x", [1] * 8)])
    assert plain(plot, height=3)[-1] == "and 6 more"


def test_a_gap_breaks_a_line():
    plot = Plot(Shape.LINES, list("abcde"), [Series("x", [1, 1, math.nan, 1, 1])])
    (row,) = (line for line in plain(plot) if "*" in line)
    assert len([part for part in row.split() if "*" in part]) == 2


def test_more_values_than_columns_are_averaged_and_it_says_so():
    plot = Plot(Shape.STACKED, list(map(str, range(3000))), [Series("x", [0, 20] * 1500)], "Jobs")
    title, top, *_ = plain(plot, width=35)
    assert (title, top.split()[0]) == ("Jobs (means of 100)", "10")


def test_durations_have_ticks_of_the_clock():
    plot = Plot(Shape.LINES, ["a", "b"], [Series("x", [0, 18000])], show=format_duration)
    assert [line.split()[0] for line in plain(plot) if " +" in line] == [
        *("5h", "4h", "3h", "2h", "1h", "0s")
    ]


def test_each_series_has_its_colour_and_threads_do_not_mix_their_plots():
    def colours(series):
        values = [Series(str(n), [int(n == series)]) for n in range(2)]
        lines = draw(Plot(Shape.STACKED, ["a"], values), 30, 9, colours=COLOURS, legend=False)
        return {span.style.color.name for line in lines for span in line.spans if span.style.color}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(colours, [0, 1] * 10)) == [{one} for one in COLOURS] * 10


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (0.25, "0.25"), (999_999, "1M"), (-1234, "-1.23k")]
)
def test_short_numbers(value, text):
    assert short_number(value) == text


WORDS = st.text(max_size=30) | st.sampled_from(["\x1b[31m", "[bold]", "計算" * 20, "\0", "a\nb"])
VALUES = st.lists(st.none() | st.floats() | st.integers() | st.just(10**400), max_size=40)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.builds(
        Plot,
        st.sampled_from(Shape),
        st.lists(WORDS, max_size=40),
        st.lists(st.builds(Series, WORDS, VALUES), max_size=4),
        WORDS,
        st.sampled_from([None, format_duration]),
    ),
    *(st.integers(0, 90), st.integers(0, 30), st.sampled_from([None, COLOURS])),
    *(st.booleans(), st.booleans()),
)
def test_any_plot_fits_and_is_harmless(plot, width, height, colours, ascii, roomy):
    lines = draw(plot, width, height, colours=colours, plain=ascii, roomy=roomy)
    assert len(lines) <= height
    for line in lines:
        assert line.cell_len <= width
        assert not set(line.plain) & set("\x1b\0\n\r")
        assert line.plain.isascii() or not ascii
        assert colours or not line.spans
