import pytest

from llview_tui.accounting.reports import adhoc
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.base.errors import QueryError
from tests.support.accounting import books_in_memory, record

#: In core hours 2, 64, 80 and 0.5. The first runs for an hour in March and one in April.
JOBS = [
    record(1, "2025-03-31 23:00", 7200, cpus=1),
    record(2, "2025-03-05 10:00", 3600, cpus=64, user="bob"),
    record(3, "2025-04-05 10:00", 36000, cpus=8, user="bob"),
    record(4, "2025-04-05 10:00", 900, cpus=2, user="cy"),
]


def report(**request):
    with books_in_memory(JOBS) as books:
        return adhoc.report(books, Request(**request))


def column(made, key):
    keys = [one.key for one in made.plain_rows.columns]
    return [row[keys.index(key)] for row in made.plain_rows.rows]


@pytest.mark.parametrize("by", ["cpus", "size"])
def test_the_top_job_sizes_are_those_that_used_most(by):
    made = report(by=[by], top=2)
    assert column(made, "core_seconds") == [80 * 3600, 64 * 3600]
    assert made.blocks[0].plot.series[0].values == [80, 64, 2.5]
    assert column(report(by=[by]), "core_seconds") == [7200, 1800, 80 * 3600, 64 * 3600]


@pytest.mark.parametrize("metric", ["max(wall)", "median(wall)", "mean(wall)"])
def test_groups_over_time_are_ranked_by_their_figure_for_the_whole_period(metric):
    assert column(report(by=["month", "user"], show=[metric], top=1), "user") == ["bob", "bob"]
    chart = report(by=["month", "user"], show=[metric]).blocks[0]
    assert [one.name for one in chart.plot.series] == ["bob", "ada", "cy"]


def test_the_top_periods_stay_in_the_order_of_time():
    made = report(by=["day"], top=2)
    assert column(made, "day") == ["2025-03-05", "2025-04-05"]
    assert made.plain_rows.total == ["Total, with others", 4, 47700, 146.5 * 3600]


def test_no_total_counts_a_job_once_for_each_period():
    made = report(by=["month"], show=["count(wait)"], pro_rata=True)
    assert column(made, "jobs") == [2, 3]
    assert made.plain_rows.total == ["Total", None, 47700, 146.5 * 3600, None]


def test_a_list_of_jobs_does_not_claim_to_share_them_out():
    made = report(jobs=True, pro_rata=True, first="2025-03", last="2025-03")
    assert column(made, "wall_seconds") == [3600, 7200]
    assert made.subtitle == "March 2025; jobs that ran then, each in full (UTC)"


def test_too_many_columns_are_the_requests_fault_and_not_the_stores():
    with pytest.raises(QueryError, match="100 columns"):
        report(show=[f"cpus + {n}" for n in range(2500)])


@pytest.mark.parametrize("pro_rata", [False, True])
@pytest.mark.parametrize("by", [["month"], ["user"], ["month", "user"], []])
def test_jobs_that_each_waited_a_minute_have_that_mean_wait(by, pro_rata):
    made = report(by=by, show=["mean_wait"], pro_rata=pro_rata, first="2025-04")
    assert set(column(made, "mean_wait_seconds")) == {60}


def test_the_mean_wait_of_all_groups_weighs_each_by_its_jobs():
    late = record(5, user="dee")
    with books_in_memory([*JOBS, late._replace(submitted=late.started - 560)]) as books:
        made = adhoc.report(books, Request(by=["user"], show=["mean_wait"]))
    assert made.plain_rows.total[-1] == (4 * 60 + 560) / 5
