from lxml import etree

from tests.support.accounting import books_in, record
from tests.support.command import failure, llview, rows

JOBS = [
    record(1, "2025-06-10 12:00", cpus=2),
    record(2, "2025-07-10 12:00", user="bob", project=""),
    record(3, "2025-07-11 12:00"),
]


def store(folder, config=None):
    with books_in(folder, JOBS, config):
        return "--db", folder / "acct.db"


def ids(text):
    return [one.text for one in etree.fromstring(text.encode()).iter("{*}LocalJobId")]


def test_a_filter_and_dates_choose_the_jobs(tmp_path):
    export = ("acct", "export", *store(tmp_path))
    assert ids(llview(*export, "--filter", "user:ada", "--from", "2025-07").stdout) == ["3"]
    assert ids(llview(*export, "--to", "2020").stdout) == []


def test_an_export_loads_into_another_store_and_adds_nothing_to_its_own(tmp_path):
    own, other, file = store(tmp_path), ("--db", tmp_path / "other.db"), tmp_path / "out.xml"
    assert "3 records written" in llview("acct", "export", *own, "-o", file).stderr
    assert [rows("acct", "load", *db, file)[0]["added"] for db in (own, other)] == [0, 3]
    assert rows("acct", "report", *other) == [
        {"jobs": 3, "wall_seconds": 10800, "core_seconds": 14400}
    ]


def test_a_job_that_lacks_something_is_named_and_the_rest_is_written(tmp_path):
    done = llview("acct", "export", *store(tmp_path, '[export]\nrequired = ["project"]'))
    assert (done.returncode, ids(done.stdout)) == (1, ["1", "3"])
    assert "job 2 on test is left out: it lacks project" in done.stderr


def test_a_wrong_setting_leaves_the_old_file(tmp_path):
    (file := tmp_path / "out.xml").write_text("old")
    line = failure("acct", "export", *store(tmp_path, "[export]\nfeilds = 1"), "-o", file)
    assert "export.feilds is not a setting" in line and file.read_text() == "old"
