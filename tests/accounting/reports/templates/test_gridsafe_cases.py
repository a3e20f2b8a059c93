"""Grid-SAFE's own templates, on its own jobs, against the CSV that its tests expect."""

import csv
import io
from datetime import datetime

import pytest

from tests.support.accounting import LONDON
from tests.support.command import llview
from tests.support.needs import sample

FOLDER = "accounting/gridsafe-reports"


def _cells(text):
    rows = ([cell.strip() for cell in row] for row in csv.reader(io.StringIO(text)))
    return [row for row in rows if any(row)]


@pytest.fixture
def case(tmp_path):
    """Gives our rows and theirs. Their files start at different places, and ours with theirs."""
    folder, store, config = sample(FOLDER), tmp_path / "eddie.db", tmp_path / "accounting.toml"
    classify = f"{{use = 'classify', by = 'project', table = '{folder}/project-institute.csv'}}"
    config.write_text(f"policies = [{classify}, {{use = 'aggregate'}}]")
    options = ("--db", store, "--config", config, "--timezone", "Europe/London")
    assert llview("acct", "load", folder / "eddie-2008.acct", *options).returncode == 0

    def both(name):
        done = llview("acct", "report", folder / f"cases/{name}.xml", "--format", "csv", *options)
        assert done.returncode == 0, done.stderr
        ours, theirs = (
            _cells(done.stdout),
            _cells((folder / f"cases/{name}.expected.csv").read_text()),
        )
        return ours[ours.index(theirs[0]) :], theirs

    return both


def _jobs():
    """The user, project, end and wall time of each, straight from the file."""
    lines = sample(f"{FOLDER}/eddie-2008.acct").read_text().splitlines()
    fields = (line.split(":") for line in lines)
    return [(f[3], f[31], datetime.fromtimestamp(int(f[10]), LONDON), int(f[13])) for f in fields]


@pytest.mark.parametrize(
    "name",
    [
        *("testDateTableWithOverlap", "testEQFilters", "testOrFilters", "testTimeCharts"),
        *("testOverlapTimeCharts", "testSummaryTableWithDerivedProperty"),
    ],
)
def test_every_cell_is_as_expected(case, name):
    ours, theirs = case(name)
    assert ours == theirs


def test_the_pie_differs_only_in_a_label_from_their_site_settings(case):
    ours, theirs = case("testPieTimeCharts")
    assert theirs[1][1].startswith("Wall ")
    theirs[1][1] = "Wall"
    assert ours == theirs


def test_the_total_has_no_share_where_grid_safe_prints_0_percent(case):
    """The shares are worked out before there is a total. Grid-SAFE writes the empty cell as 0%,
    although the total is all of the time."""
    ours, theirs = case("testSummaryTable")
    assert theirs[-1] == ["Total", str(sum(wall for *_, wall in _jobs())), "0%"]
    theirs[-1][-1] = ""
    assert ours == theirs


def test_distinct_users_include_those_of_no_institute(case):
    """Their file ends before the row Unknown, which the same index has in the case of the derived
    property. Without that row, two thirds of the time would be missing."""
    ours, theirs = case("testSummaryTableWithDistinctOverlap")
    table = _cells(sample(f"{FOLDER}/project-institute.csv").read_text())
    rest = [job for job in _jobs() if [job[1], ""] in table]
    unknown = ["Unknown", str(len({job[0] for job in rest})), str(sum(job[3] for job in rest))]
    assert ours == [*theirs, unknown]


def test_a_year_in_quarters_has_their_headings_and_the_figures_of_the_file(case):
    ours, theirs = case("testYearInQuartersPeriod")
    quarters = [heading.split() for heading in theirs[-1]]
    sums = [sum(wall for *_, end, wall in _jobs() if a <= str(end) < b) for a, b in quarters]
    assert sums[0] > 0
    assert ours == [*theirs, list(map(str, sums))]
