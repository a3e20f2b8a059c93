from pathlib import Path

import pytest
from lxml import etree

from llview_tui.accounting.reports import templates
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.reports.templates.tree import SHIPPED
from llview_tui.accounting.store.totals import usable_tiers
from tests.accounting.reports.templates.support import cells, shown, tables, texts
from tests.support.accounting import books_in_memory
from tests.support.command import failure, llview
from tests.support.needs import sample

NAMES = ["efficiency", "project", "site", "sizes", "user", "waits"]


def of_march(books, name, **parameters):
    report = templates.find(name).run(
        books, Request(parameters={"period": "2025-03", **parameters})
    )
    assert report.subtitle.startswith("March 2025")
    return report.title, [shown(getattr(one, "table", one)) for one in tables(report)]


def test_site(books):
    _, (headline, days, projects, queues, users) = of_march(books, "site", top="1")
    assert headline == [["3", "2", "10.5", "2.0", "70%", "40m", "33%"]]
    assert (len(days[0]), days[0][:2], days[0][11], days[1][20]) == (
        32,
        ["physics", "2"],
        "8",
        "0.5",
    )
    assert projects == [
        ["physics", "2", "2", "10.0", "95.2%"],
        ["Total of all", "3", "", "10.5", ""],
    ]
    assert queues == [["gpu", "8", "76.2%"], ["batch", "2.5", "23.8%"]]
    assert users[0] == ["bob", "1", "8.0", "76.2%"]


def test_user(books):
    title, (*_, projects, queues, jobs) = of_march(books, "user", user="ada")
    assert (title, of_march(books, "user")[0]) == ("Statement for ada", "Statement for all users")
    assert projects[0] == ["physics", "1", "1.50", "2.0", "80.0%"]
    assert queues[0] == ["batch", "2", "2.5", "100.0%"]
    assert jobs == [
        ["1", "first", "2025-03-01 11:00", "2", "1h", "2.0"],
        ["3", "", "2025-03-20 08:30", "1", "30m", "0.5"],
    ]


def test_project(books):
    title, (_, so_far, members, _) = of_march(books, "project", project="physics")
    assert title == "Statement for project physics"
    assert [(row[0], row[1], row[-1]) for row in so_far] == [("bob", "0", "8"), ("ada", "2", "2")]
    assert members == [
        *(["bob", "1", "6.00", "8.0", "80.0%"], ["ada", "1", "1.50", "2.0", "20.0%"]),
        ["Total", "2", "7.50", "10.0", ""],
    ]


def test_waits(books):
    _, (days, groups, sizes) = of_march(books, "waits", by="project")
    assert (days[0][0], days[0][1], days[0][2], days[0][11]) == ("physics", "1", "", "120")
    assert groups[1] == ["physics", "2", "1h", "1h", "2h", "50%", "50%"]
    assert sizes[2] == ["3-4", "1", "2h", "2h", "2h", "0%", "0%"]


def test_efficiency(books):
    _, (days, users, sizes) = of_march(books, "efficiency")
    assert (days[0][1], days[0][11], days[0][20]) == ("50", "75", "")
    assert users == [
        *(["bob", "1", "8.0", "6.0", "2.0", "75%"], ["ada", "2", "2.0", "1.0", "1.0", "50%"]),
        ["Total of all", "3", "10.0", "7.0", "3.0", "70%"],
    ]
    assert sizes[0] == ["1", "1", "0.0", "0.0", "0.0", ""]


def test_sizes(books):
    _, (bars, table, _) = of_march(books, "sizes")
    assert bars == [["1", "0.5"], ["2", "2"], ["3-4", "8"]]
    assert table[2] == ["3-4", "1", "33.3%", "8.0", "76.2%", "2h"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("asked", [Request(), Request(first="2025"), Request(last="2025")])
def test_each_says_so_on_an_empty_store(name, asked):
    with books_in_memory() as books:
        (text,) = texts(templates.find(name).run(books, asked))
    assert text.startswith("No jobs")


@pytest.mark.parametrize("name", sorted({*NAMES} - {"waits"}))
def test_the_sums_answer_all_but_medians_of_waits(books, questions, name):
    of_march(books, name)
    assert 0 < len(questions) < 15
    assert all(usable_tiers(books.database, one) for one in questions)


def test_they_are_valid_by_grid_safes_schemas():
    schema = etree.XMLSchema(etree.parse(sample("accounting/gridsafe-reports/schema/report.xsd")))
    assert list(templates.available()) == NAMES
    for path in SHIPPED.rglob("*.xml"):
        schema.assertValid(etree.parse(path))


def test_the_command_runs_them_and_lists_their_parameters(books, tmp_path):
    command = ("acct", "report", "user", "--db", tmp_path / "acct.db", "--from", "2025-04")
    assert "other,1,0,4,100.0%" in llview(*command, "-p", "user=bob", "--format", "csv").stdout
    assert "user (choice), period (period, default this month)" in failure(
        *command, "-p", "who=bob"
    )


def test_the_example_in_the_manual_runs(books):
    manual = (Path(__file__).parents[4] / "docs/accounting/templates.md").read_text()
    example = manual.partition("```xml\n")[2].partition("```")[0].encode()
    report = templates.parse(example, "t").run(books, Request(parameters={"when": "2025-03"}))
    assert texts(report) == ["There were 3 jobs."]
    assert cells(report.blocks[1]) == [["User", "Hours"], ["bob", 8], ["ada", 2.5]]
