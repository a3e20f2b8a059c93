import pytest

from llview_tui.base.errors import InputError
from llview_tui.base.plot import Shape
from tests.accounting.reports.templates.support import cells, element, period, run, shown

MONTHS = period("2025-03", SplitUnit="Month", NumberOfSplits=2)
HEADINGS = ["2025-03-01 2025-04-01", "2025-04-01 2025-05-01"]


def chart(books, kind="TimeChart", *content, **settings):
    return run(books, MONTHS, element(f"cha:{kind}", *content, **settings)).blocks[0]


def drawn(block):
    return {name: list(values) for name, values in block.plot.series}


def test_a_time_chart_has_its_plot_and_its_table_from_one_question(books, questions):
    made = chart(books, Plot="Wall", GroupBy="User", Title="Use", Caption="by user", Quantity="s")
    assert cells(made) == [["User", *HEADINGS], ["bob", 7200, 14400], ["ada", 5400, 0]]
    assert drawn(made) == {"bob": [7200, 14400], "ada": [5400, 0]}
    assert (made.plot.shape, made.plot.labels) == (Shape.STACKED, ["2025-03", "2025-04"])
    assert (made.caption, made.plot.unit, len(questions)) == ("Use: by user", "s", 1)


@pytest.mark.parametrize(
    ("settings", "figures"),
    [
        ({"Cumulative": "true"}, [12600, 27000]),
        ({"Scale": 0.001}, [12.6, 14.4]),
        ({"Reduction": "AVG"}, [4200, 14400]),
        ({"Reduction": "MEDIAN"}, [3600, 14400]),
        ({"Reduction": "MIN"}, [1800, 14400]),
        ({"Reduction": "MAX"}, [7200, 14400]),
        ({"Reduction": "DISTINCT", "Plot": "User"}, [2, 1]),
        ({"StartProp": "Started", "EndProp": "Ended"}, [16200, 10800]),
        ({"StartProp": "Submitted", "EndProp": "Started"}, [27000, 0]),
        ({"EndProp": "Started"}, [27000, 0]),
        ({"Plot": "Time"}, [41400, 10800]),
        ({"Plot": "Time", "Overlap": "false"}, [37800, 14400]),
        ({"Norm": "<cha:Plot>JobCount</cha:Plot>"}, [4200, 14400]),
    ],
)
def test_what_is_plotted(books, settings, figures):
    made = chart(books, **{"Plot": "Wall", "Label": "All"} | settings)
    assert (cells(made)[1:], drawn(made)) == ([["All", *figures]], {"All": figures})


@pytest.mark.parametrize("settings", [{"Line": "true"}, {"Stacked": "false"}, {"Reduction": "MAX"}])
def test_lines(books, settings):
    assert chart(books, Plot="Wall", **settings).plot.shape is Shape.LINES


def test_blocks_and_rates_change_only_the_drawing(books):
    night = period("2025-03-10 22:00", "2025-03-11 02:00", NumberOfSplits=2)
    rate = {"RateScale": "true", "TimeScale": 1000, "RateScaleLabel": "Busy CPUs"}
    made = chart(books, "TimeChart", night, Plot="Time", NumberOfTimeBlocks=2, **rate)
    assert cells(made) == [["22:00:00 00:00:00", "00:00:00 02:00:00"], [14400, 14400]]
    assert drawn(made) == {"Time": pytest.approx([0, 4, 4, 0])}
    assert (made.plot.unit, made.plot.labels) == ("Busy CPUs", ["22:00", "23:00", "00:00", "01:00"])


def test_a_pie_merges_the_smaller_groups(books):
    made = chart(
        books, "PieTimeChart", Plot="Wall", PlotLabel="Seconds", GroupBy="Institute", NPlots=1
    )
    assert shown(made.table) == [["Unknown", "14,400", "53.3%"], ["(others)", "12,600", "46.7%"]]
    assert (made.plot.shape, drawn(made)) == (Shape.PIE, {"Seconds": [14400, 12600]})


def test_bars_without_a_limit_are_in_the_order_of_their_names(books):
    made = chart(books, "BarTimeChart", Plot="JobCount", GroupBy="Project", NPlots=0)
    assert cells(made)[1:] == [["art", 1], ["other", 1], ["physics", 2]]
    assert (made.plot.shape, made.plot.labels) == (Shape.BARS, ["art", "other", "physics"])


def test_attributes_choose_between_drawing_and_table(books):
    def kinds(tag, when=MONTHS):
        return [type(one).__name__ for one in run(books, when, element(tag, Plot="Wall")).blocks]

    assert kinds('cha:TimeChart table="true"') == ["Chart", "Table"]
    assert kinds('cha:BarTimeChart nographic="true"') == ["Table"]
    assert kinds("cha:TimeChart", period("2020")) == ["Paragraph"]
    assert kinds('cha:TimeChart quiet="true"', period("2020")) == []


def test_splits_are_limited(books):
    by_second = period("2025-03", SplitUnit="Second")
    with pytest.raises(InputError, match="more than 1,000 splits"):
        run(books, by_second, element("cha:TimeChart", Plot="Wall"), first="2025")
    with pytest.raises(InputError, match="may have 1,000 points"):
        chart(books, Plot="Wall", NumberOfTimeBlocks=501)
