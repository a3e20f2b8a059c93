import csv

import pytest

from tests.support.accounting import LONDON, books_in, record
from tests.support.command import failure, llview, rows

JOBS = [
    # It runs for an hour of June and three of July, by London's clocks.
    record(1, "2025-06-30 22:00", 4 * 3600, cpus=2, cpu_seconds=7200),
    record(2, "2025-06-10 12:00", 1800, user="bob", project="=cmd()"),
    record(3, "2025-07-31 22:00", 600, user="bob", status="EXIT"),
]


@pytest.fixture
def report(tmp_path):
    with books_in(tmp_path, JOBS, zone=LONDON):
        return ("acct", "report", "--db", tmp_path / "acct.db")


def usage(jobs, wall, core, **keys):
    return {**keys, "jobs": jobs, "wall_seconds": wall, "core_seconds": core}


def test_no_groups_give_one_row_even_of_nothing(report):
    assert rows(*report) == [usage(3, 16800, 31200)]
    assert rows(*report, "--filter", "user:nobody") == [usage(0, 0, 0)]
    assert rows(*report, "--by", "user", "--to", "2020") == []


def test_a_job_counts_where_it_ends_or_else_pro_rata(report):
    assert rows(*report, "--by", "month") == [
        usage(1, 1800, 1800, month="2025-06"),
        usage(2, 15000, 29400, month="2025-07"),
    ]
    assert rows(*report, "--by", "month", "--pro-rata") == [
        usage(2, 5400, 9000, month="2025-06"),
        usage(2, 11400, 22200, month="2025-07"),
    ]
    assert rows(*report, "--to", "2025-06", "--pro-rata", "--timezone", "UTC") == [
        usage(2, 9000, 16200)
    ]


def test_to_includes_its_day(report):
    assert rows(*report, "--from", "2025-07-31", "--to", "2025-07-31") == [usage(1, 600, 600)]


def test_groups_are_ranked_by_the_first_further_metric_or_else_by_core_time(report):
    shown = ("failed", "cpu_efficiency", "median(wall)", "(EndTime-StartTime)*CPUs")
    found = rows(*report, "--by", "user", *(f"--show={one}" for one in shown))
    keys = ("user", "failed", "cpu_efficiency", "median_wall_seconds", shown[-1])
    assert [[row[key] for key in keys] for row in found] == [
        ["bob", 1, None, 1200, 2400],
        ["ada", 0, 0.25, 14400, 28800],
    ]
    assert [row["user"] for row in rows(*report, "--by", "user", "--top", "1")] == ["ada"]


def test_single_jobs(report):
    found = rows(*report, "--jobs", "--filter", "user:bob", "--show", "exit_code")
    assert [(row["id"], row["ended"], row["exit_code"]) for row in found] == [
        ("2", "2025-06-10T13:30:00+01:00", None),
        ("3", "2025-07-31T23:10:00+01:00", None),
    ]


def test_the_table_for_people_has_hours_and_a_total(report):
    lines = [line.split() for line in llview(*report, "--by", "user").stdout.splitlines()]
    assert ["ada", "1", "4.00", "8.00"] in lines
    assert ["Total", "3", "4.67", "8.67"] in lines


def test_a_files_ending_picks_the_format_and_no_cell_is_a_formula(report, tmp_path):
    assert llview(*report, "--by", "project", "-o", tmp_path / "out.csv").stdout == ""
    with (tmp_path / "out.csv").open() as file:
        assert [row["project"] for row in csv.DictReader(file)] == ["physics", "'=cmd()"]


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (["--by", "colour"], "Units of time: hour, day"),
        (["--by", "month,day"], "one unit of time"),
        (["--from", "next week"], "Cannot use the date"),
        (["--show", "user"], "distinct(user)"),
        (["-p", "a=b"], "for a template"),
    ],
)
def test_mistakes(report, options, why):
    assert why in failure(*report, *options)


def test_a_report_is_never_written_over_a_store(report):
    assert "is a database" in failure(*report, "-o", report[-1])
    assert rows(*report)[0]["jobs"] == 3


def test_a_name_that_promises_a_workbook_is_refused(report, tmp_path):
    done = llview(*report, "-o", tmp_path / "usage.xlsx")
    assert (done.returncode, (tmp_path / "usage.xlsx").exists()) == (2, False)
    assert ".csv" in done.stderr


def test_xml_heads_seconds_as_seconds(report):
    made = llview(*report, "--format", "xml").stdout
    assert '<column key="core_seconds">Core seconds</column>' in made
    assert '<cell key="core_seconds">31200</cell>' in made


def test_a_months_chart_in_a_pipe_has_a_row_for_each_day(report):
    lines = llview(*report, "project", "-p", "period=2025-06").stdout.splitlines()
    assert max(map(len, lines)) <= 120
    assert any(line.startswith("2025-06-10") and "0.50" in line for line in lines)
