import time

import pytest

from llview_tui.accounting.loading import add_records
from llview_tui.base.errors import InputError, QueryError
from tests.accounting.reports.templates.support import (
    BY_RUN,
    COUNT,
    IDS,
    MARCH,
    SPRING,
    element,
    equals,
    period,
    run,
    said,
    texts,
    where,
)
from tests.support.accounting import LONDON, at, books_in_memory, record

WALL = "<ato:Sum>Wall</ato:Sum>"


def compare(name, left="Wall", **right):
    return element(f"fil:{name}", Property=left, **right)


@pytest.mark.parametrize(
    ("test", "ids"),
    [
        (compare("EQ", Value=3600), "1"),
        (compare("NE", Value=3600), "2, 3, 4"),
        (compare("LT", Value=3600), "3"),
        (compare("LE", Value=3600), "1, 3"),
        (compare("GT", Value=7200), "4"),
        (compare("GE", Value=7200), "2, 4"),
        (compare("LT", Property2="Time"), "1, 2"),
        (compare("GE", "StartedTimestamp", Value="20-03-2025 08:00:00"), "3, 4"),
        (compare("GT", "WallDuration", Value="01:30:00"), "2, 4"),
        (compare("Null", "Institute"), "4"),
        (compare("NotNull", "CPUTime"), "1, 2"),
        (equals("Project[Institute]", "\n  South "), "3"),
        (element("fil:Or", equals("Project", "art"), equals("UserName", "bob")), "2, 3, 4"),
        (element("fil:And", equals("Project", "physics"), equals("UserName", "bob")), "2"),
        (element("fil:Or", equals("Project", "")), "1, 2, 3, 4"),
    ],
)
def test_filters(books, test, ids):
    assert said(books, SPRING, where(test), IDS) == ids


def test_filters_add_up_inwards_and_the_nearest_period_wins(books):
    inner = element("Section", IDS, where(equals("Project", "physics")))
    april = element("Div", period("2025-04"), IDS)
    assert said(books, inner, april, IDS, where(equals("UserName", "bob")), SPRING) == "2|4|2, 4"


@pytest.mark.parametrize(
    ("bounds", "figures"),
    [
        ({"Property": "CompletedTimestamp"}, "3 12,600"),
        ({"Property": "StartedTimestamp"}, "4 27,000"),
        (BY_RUN, "4 16,200"),
        (BY_RUN | {"NoOverlap": ""}, "4 27,000"),
        ({"StartProperty": "SubmittedTimestamp", "EndProperty": "StartedTimestamp"}, "4 27,000"),
        ({"AllTimes": ""}, "4 27,000"),
    ],
)
def test_time_bounds(books, bounds, figures):
    assert (
        said(books, MARCH, where(element("fil:TimeBounds", **bounds)), COUNT, " ", WALL) == figures
    )


def test_any_two_dates_share_a_job_out(books):
    waiting = element("fil:TimeBounds", StartProperty="Submitted", EndProperty="Started")
    half_hour = period("2025-03-10 21:00", "2025-03-10 21:30")
    assert said(books, half_hour, where(waiting), "<ato:Sum>Wait</ato:Sum>") == "1,800"


def test_an_average_of_shared_jobs_is_over_time_only_if_the_template_says_so(books):
    day, cpus = period("2025-03-10 20:00", "2025-03-11 04:00"), "<ato:Average>CPUs</ato:Average>"
    assert said(books, day, where(element("fil:TimeBounds", **BY_RUN)), cpus) == "1"
    assert said(books, day, cpus, pro_rata=True) == "4"
    assert said(books, MARCH, WALL, pro_rata=True) == "16,200"


def test_producers_are_sources_and_clear_only_the_templates_filters(books):
    add_records(books, [record(5), record(6, user="bob")], "east")
    add_records(books, [record(7)], "west")
    of_ada = books.catalog.parse("user == 'ada'")

    def ids(producer, **options):
        inner = element("Div", where(element("fil:Producer", producer)), IDS)
        return said(books, MARCH, where(equals("Project", "art")), inner, **options)

    assert (ids("east"), ids("east, west"), ids("accounting")) == (
        "5, 6",
        "5, 6, 7",
        "1, 2, 3, 5, 6, 7",
    )
    assert ids("east", restriction=of_ada) == ids("east", filter="user=ada") == "5"
    with pytest.raises(InputError, match=r"'north', which is no source.*east, test, west"):
        ids("north")


@pytest.mark.parametrize(
    ("written", "dates"),
    [
        (period("31-01-2025"), "2025-01-31 2025-02-28"),
        (period("3-2025", "2025-03-02T06:30:15"), "2025-03-01 2025-03-02 06:30:15"),
        (period("2025", SplitUnit="Year"), "2025-01-01 2026-01-01"),
        (period("2025-03-24", SplitUnit="Week", NumberOfSplits=2), "2025-03-24 2025-04-07"),
        (period("2025-03-30", SplitUnit="Day"), "2025-03-30 2025-03-31"),
        (
            period("2025-03-30", SplitUnit="Hour", NumberOfSplitUnits=24),
            "2025-03-30 2025-03-31 01:00:00",
        ),
        (period("2025-03", SplitUnit="Minute", NumberOfSplits=3), "2025-03-01 2025-03-01 00:03:00"),
        (period("2025-03", SplitUnit="Second"), "2025-03-01 2025-03-01 00:00:01"),
    ],
)
def test_periods_follow_the_clocks_of_the_books(written, dates):
    with books_in_memory(zone=LONDON) as books:
        assert said(books, written, "<per:StartDate/> <per:EndDate/>") == dates


def test_without_a_period_it_is_this_month(books, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: at("2025-04-15"))
    report = run(books, IDS, " in <per:StartDate format=\"MMMM 'of' yyyy\"/>")
    assert (texts(report), report.subtitle) == (["4 in April of 2025"], "April 2025; times in UTC")


def test_a_requests_dates_replace_only_the_outermost_period(books):
    content = (MARCH, IDS, element("Div", period("2025-03-20"), IDS))
    assert said(books, *content, first="2025-03-11", last="2025-03-11") == "2|3, 4"
    assert said(books, *content, first="2025-03-12") == "3, 4|3, 4"
    assert said(books, *content, last="2025-03-12") == "1, 2|3, 4"
    assert said(books, IDS, first="2025-04") == "4"


@pytest.mark.parametrize(
    "option", [{"by": ["user"]}, {"show": ["charge"]}, {"top": 3}, {"jobs": True}]
)
def test_the_options_of_ad_hoc_reports_are_refused(books, option):
    with pytest.raises(QueryError, match=f"takes no --{next(iter(option))}"):
        run(books, **option)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (period("2025-03", "2025-02"), "must end after it starts"),
        (period("2025-02-30"), "Cannot use the date '2025-02-30'"),
        (period("2025", SplitUnit="Fortnight"), "'Fortnight' is not supported"),
        (MARCH + SPRING, "has a period already"),
        (where(compare("EQ", Value="long")), "Cannot use 'long': write a number"),
        (where(compare("EQ")), "needs a <Value>"),
        (where(element("fil:TimeBounds", Property="Wall")), "must be a date"),
    ],
)
def test_mistakes_have_their_line(books, content, message):
    with pytest.raises(InputError, match=f"t.xml, line 3: .*{message}"):
        run(books, "\n\n", content)
