import pytest

from llview_tui.base.errors import InputError
from tests.accounting.reports.templates.support import (
    BY_RUN,
    COUNT,
    MARCH,
    SPRING,
    cells,
    column,
    element,
    period,
    run,
    shown,
    where,
)

PROJECT, WALL = column("Index", "Project"), column("SumColumn", "Wall")
ART, OTHER, PHYSICS = ["art", 1800], ["other", 14400], ["physics", 10800]


def summary(books, *content):
    return run(books, SPRING, element("tab:SummaryTable", *content)).blocks[0]


def do(operation, *content, **settings):
    return element(f"tab:{operation}", *content, **settings)


TOTAL = do("TotalColumn", Name="All", Column="Wall")


def test_every_kind_of_column_comes_from_one_question(books, questions):
    kinds = ("Sum", "Average", "Median", "Min", "Max", "CountDistinct")
    figures = (column(f"{kind}Column", kind, "Wall") for kind in kinds)
    table = summary(books, PROJECT, column("Column", "Institute"), *figures)
    assert cells(table) == [
        ["Project", "Institute", *kinds],
        ["art", "South", 1800, 1800, 1800, 1800, 1800, 1],
        ["other", None, 14400, 14400, 14400, 14400, 14400, 1],
        ["physics", "North", 10800, 5400, 5400, 3600, 7200, 2],
    ]
    assert len(questions) == 1


@pytest.mark.parametrize(
    ("operations", "rows"),
    [
        (
            TOTAL + do("SortBy", Columns="Wall", Reverse="true"),
            [OTHER, PHYSICS, ART, ["All", 27000]],
        ),
        (do("SortBy", Columns="Wall") + do("SortRows"), [ART, OTHER, PHYSICS]),
        (TOTAL + do("SkipRows", "1") + do("MaxRows", "1"), [OTHER, ["All", 27000]]),
        (TOTAL + do("SetRowAt", Row="All", At=0), [["All", 27000], ART, OTHER, PHYSICS]),
        (do("SetRowAfter", Row="art", After="other"), [OTHER, ART, PHYSICS]),
        (do("SetRowLast", Row="art"), [OTHER, PHYSICS, ART]),
        (do("FooterRow", "art") + do("SortRows"), [OTHER, PHYSICS, ART]),
        (do("Remove", Row="other") + do("Remove", Column="Wall"), [["art"], ["physics"]]),
        (do("ThresholdRows", Column="Wall", Minimum=1801, Maximum=10800), [PHYSICS]),
        (do("Set", Row="art", Column="Wall", Value="free"), [["art", "free"], OTHER, PHYSICS]),
    ],
)
def test_operations_on_rows(books, operations, rows):
    assert cells(summary(books, PROJECT, WALL, operations))[1:] == rows


@pytest.mark.parametrize(
    ("operation", "titles"),
    [
        (do("SetColumnAt", Column="CPUs", At=0), "CPUs Project Wall"),
        (do("SetColumnAfter", Column="Project", After="Wall"), "Wall Project CPUs"),
        (do("SetColumnLast", Column="Project"), "Wall CPUs Project"),
        (do("SetColumnName", Column="Wall", Name="Seconds"), "Project Seconds CPUs"),
        (do("SortColumns"), "CPUs Project Wall"),
        (do("KeyName", Name="Key"), "Key Project Wall CPUs"),
    ],
)
def test_operations_on_columns(books, operation, titles):
    table = summary(books, PROJECT, WALL, column("SumColumn", "CPUs"), operation)
    assert cells(table)[0] == titles.split()


def test_shares_and_formats(books):
    table = summary(
        books,
        *(PROJECT, WALL, column("SumColumn", "CPUs"), TOTAL, do("Caption", "Of ", COUNT)),
        do("PercentColumn", Name="Share", Column="Wall"),
        do(
            "PercentColumn",
            Name="Of a day",
            Column="Wall",
            TotalOver=86400,
            MinimumFractionDigits=2,
        ),
        do("CombineColumn", Dest="Each", Arg1="Wall", Arg2="CPUs", Operator="DIV"),
        do("NumberFormat", Column="Each", MinimumFractionDigits=1),
        do("PercentFormat", Column="CPUs"),
        do("Format", Column="Wall", Type="Duration"),
    )
    assert shown(table)[2:] == [
        ["physics", "3h", "600%", "40%", "12.50%", "1,800.0"],
        ["All", "7h30m", "", "100%", "31.25%", ""],
    ]
    assert [one.shown_in_csv for one in table.columns] == [False, False, True, True, True, False]
    assert table.caption == "Of 4"


def test_rows_are_merged_and_given_subtotals(books):
    user = column("Index", "User")
    merged = summary(books, PROJECT, user, WALL, do("MergeRows", NewKey="User"))
    assert cells(merged)[1:] == [["", "ada", 5400], ["", "bob", 21600]]
    subtotals = do("CategoryTotals", Category="User", Column="Wall", Label="User")
    assert cells(summary(books, user, PROJECT, WALL, subtotals, TOTAL))[1:] == [
        *(["ada", "art", 1800], ["ada", "physics", 3600], ["ada Total", None, 5400]),
        *(["bob", "other", 14400], ["bob", "physics", 7200], ["bob Total", None, 21600]),
        ["All", None, 27000],
    ]


def test_a_compound_table_sets_periods_side_by_side(books):
    def month(name):
        columns = column("Index", "User"), column("SumColumn", name, "Wall"), WALL
        return element("tab:SummaryTable", period(name), *columns)

    (table,) = run(books, do("CompoundTable", month("2025-03"), month("2025-04"), TOTAL)).blocks
    assert cells(table) == [
        ["User", "2025-03", "Wall", "2025-04"],
        *(["ada", 5400, 5400, None], ["bob", 7200, 21600, 14400], ["All", None, 27000, None]),
    ]


def test_a_tables_date_shares_jobs_out_and_a_missing_index_is_unknown(books):
    table = summary(books, MARCH, do("Date", **BY_RUN), column("Index", "Institute"), WALL)
    assert cells(table)[1:] == [["North", 10800], ["South", 1800], ["Unknown", 3600]]


def test_a_table_of_jobs(books):
    columns = (column("Column", name) for name in ("JobID", "Started", "Ended"))
    order = where(element('fil:OrderBy descending="true"', Property="Wall"))
    dates = do("DateFormat", Column="Ended", Format="d MMM HH:mm", Timezone="Asia/Tokyo")
    content = (order, *columns, do("MaxRows", "2"), do("SkipRows", "1"), dates)
    (table,) = run(books, SPRING, do("Table", *content)).blocks
    assert cells(table)[1:] == [
        ["2", "2025-03-10T23:00:00+00:00", "11 Mar 10:00"],
        ["1", "2025-03-01T10:00:00+00:00", "1 Mar 20:00"],
    ]
    assert shown(table)[0] == ["2", "2025-03-10 23:00", "11 Mar 10:00"]


def test_a_table_that_is_written_out(books):
    rows = "<tr><th>What</th><th>Jobs</th></tr>", f"<tr><td>All</td><td>{COUNT}</td></tr>"
    (table,) = run(books, MARCH, element("table", *rows)).blocks
    assert cells(table) == [["What", "Jobs"], ["All", "3"]]
    assert [one.numeric for one in table.columns] == [False, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (do("SortBy", Columns="Wall, Walk"), "no column 'Walk'. Columns: Project, Wall"),
        (do("TotalColumn", Name="All", Column="Project"), "holds no numbers"),
        (WALL, "a column 'Wall' already"),
        (column("SumColumn", "Queue"), "no sum of a text"),
        (
            column("Index", "User")
            + column("MedianColumn", "CPUs")
            + do("MergeRows", NewKey="User"),
            "cannot be added up",
        ),
    ],
)
def test_mistakes_have_their_line(books, content, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        summary(books, PROJECT, WALL, "\n", content)
