import math
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llview_tui.accounting.reports.formats.layout import figures
from llview_tui.accounting.reports.formats.marks import WIDTH, Area, Dot, Label, Line, Rule
from llview_tui.accounting.reports.formats.scale import Scale, short_number
from llview_tui.base.plot import Plot, Series, Shape
from llview_tui.base.units import format_duration


def measure(text):
    return 7 * len(text)


def marks_of(kind, shape, *rows):
    labels = [f"L{n}" for n in range(len(rows[0]))]
    plot = Plot(shape, labels, [Series(f"S{n}", row) for n, row in enumerate(rows)])
    found = [mark for one in figures(plot, measure) for mark in one.marks if type(mark) is kind]
    return [mark for mark in found if getattr(mark, "tip", True)]


def extent(label):
    (x, y), width = label.place, measure(label.text)
    left = x - width * {"start": 0, "middle": 0.5, "end": 1}[label.anchor]
    return (left, y - 6), (left + width, y + 6)


def points_of(mark):
    if isinstance(mark, Label):
        return extent(mark)
    return mark[:2] if isinstance(mark, Rule) else [mark[0]] if isinstance(mark, Dot) else mark[0]


VALUES = st.sampled_from([None, 0, 1, -1, 0.004, 5e9, math.inf, math.nan]) | st.floats()


@settings(max_examples=150)
@given(
    st.sampled_from(Shape),
    st.sampled_from([0, 1, 2, 7, 31, 365]),
    st.sampled_from([0, 1, 1, 3, 20, 50]),
    st.lists(VALUES, min_size=1, max_size=5),
    st.sampled_from([0, 8, 300]),
)
def test_all_is_inside_its_figure_and_no_texts_overlap(shape, labels, series, values, length):
    def row(start):
        return [values[(start + n) % len(values)] for n in range(labels)]

    names = [f"{'x' * length}{n}" for n in range(365)]
    plot = Plot(shape, names[:labels], [Series(names[n], row(n)) for n in range(series)], names[0])
    for height, marks in figures(plot, measure):
        points = [point for mark in marks for point in points_of(mark)]
        assert all(-0.01 <= x <= WIDTH + 0.01 and 0 <= y <= height for x, y in points)
        boxes = [extent(one) for one in marks if isinstance(one, Label) and one.text]
        for (start, end), (other_start, other_end) in combinations(boxes, 2):
            assert any(end[n] <= other_start[n] or other_end[n] <= start[n] for n in (0, 1))


def test_parts_of_a_column_are_to_scale_and_negative_ones_hang_below_zero():
    (zero,) = (one.start[1] for one in marks_of(Rule, Shape.STACKED, [1], [-2], [3]) if one.strong)
    areas = marks_of(Area, Shape.STACKED, [1], [-2], [3])
    ends = [zero - area.points[n][1] for area in areas for n in (0, 2)]
    assert [end / ends[1] for end in ends] == pytest.approx([0, 1, 0, -2, 1, 4])


def test_a_missing_value_breaks_a_line():
    assert [len(one.points) for one in marks_of(Line, Shape.LINES, [1, 2, None, 0, 4, 5])] == [2, 3]


def test_a_pie_gathers_its_small_slices_and_cannot_be_negative():
    texts = [one.text for one in marks_of(Label, Shape.PIE, [1] * 100)]
    assert texts[-3:] == ["(89 others)", "89", "89.0%"]
    assert [len(one.points) for one in marks_of(Area, Shape.PIE, [1, -1])] == [4, 4]


def test_every_bar_is_drawn_however_many():
    assert len(marks_of(Area, Shape.BARS, [1] * 365)) == 365


def test_ticks_are_round():
    assert Scale.around([-120, 870], short_number).ticks == list(range(-200, 1001, 200))
    assert Scale.around([2], short_number).ticks == [0, 1, 2]
    assert Scale.around([3500], format_duration).ticks == list(range(0, 3601, 600))
    assert list(map(short_number, [999_999, -1250, 0.25])) == ["1M", "-1.25k", "0.25"]
