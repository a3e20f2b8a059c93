import time

import pytest

from llview_tui.accounting import periods
from llview_tui.accounting.periods import Unit
from llview_tui.base.errors import QueryError
from tests.support.accounting import LONDON, at


@pytest.mark.parametrize(
    ("first", "last", "start", "stop", "words"),
    [
        ("2025-03", "2025-03", "2025-03-01", "2025-03-31 23:00", "March 2025"),
        ("2024", "2024", "2024-01-01", "2025-01-01", "2024"),
        ("2025-10-26", "2025-10-26", "2025-10-25 23:00", "2025-10-27", "2025-10-26"),
        ("2025-01-05", "2025-02", "2025-01-05", "2025-03-01", "2025-01-05 to 2025-02-28"),
    ],
)
def test_to_includes_the_day_or_month_that_it_names(first, last, start, stop, words):
    period = periods.between(first, last, LONDON)
    assert (period, periods.describe(period, LONDON)) == ((at(start), at(stop)), words)


@pytest.mark.parametrize(("first", "last"), [("2025-13", ""), ("1/2/2025", ""), ("2025", "2024")])
def test_bad_dates_are_refused(first, last):
    with pytest.raises(QueryError):
        periods.between(first, last, LONDON)


def test_the_hour_that_comes_twice_has_two_names():
    edges = periods.split(periods.between("2025-10-26", "2025-10-26", LONDON), Unit.HOUR, LONDON)
    names = [periods.label(edge, Unit.HOUR, LONDON) for edge in edges[:-1]]
    assert (len(set(names)), names[1:3]) == (
        25,
        ["2025-10-26T01:00+01:00", "2025-10-26T01:00+00:00"],
    )


def test_weeks_and_quarters():
    assert periods.label(at("2024-12-31"), Unit.WEEK, LONDON) == "2025-W01"
    assert periods.label(at("2025-06-30 23:30"), Unit.QUARTER, LONDON) == "2025-Q3"


def test_last_year_ends_where_this_one_starts():
    last, this = (periods.between(one, one, LONDON) for one in ("Last year", "this-year"))
    assert last.stop == this.start <= time.time() < this.stop
    assert (last.stop - last.start) / 86400 in (365, 366)
