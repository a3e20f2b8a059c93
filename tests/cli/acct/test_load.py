"""Whatever happens to a load, the next one ends with the totals of one clean load."""

import json
import resource
import signal
import subprocess

import pytest

from benchmarks import sge_log
from tests.support.accounting import sge_line
from tests.support.command import PROGRAM, llview, rows
from tests.support.waiting import wait_for

COUNT = 45_000


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    """A log, and its core seconds by user as its maker counted them."""
    path = tmp_path_factory.mktemp("log") / "accounting"
    with path.open("w") as file:
        return path, sge_log.write(file, COUNT)


@pytest.fixture
def db(tmp_path):
    return ("--db", tmp_path / "acct.db")


def load(*arguments):
    (tally,) = rows("acct", "load", *arguments)
    return tally


def by_user(db):
    """From the sums, which must agree with the jobs themselves."""
    summed = rows("acct", "report", "--by", "user", *db)
    assert rows("acct", "report", "--by", "user", "--filter", "wall>=0", *db) == summed
    return {row["user"]: row["core_seconds"] for row in summed}


def test_twice_and_overlapping(year, db, tmp_path):
    lines = year[0].read_text().splitlines(keepends=True)
    (tmp_path / "early").write_text("".join(lines[:30_000]))
    (tmp_path / "late").write_text("".join(lines[20_000:]))
    tally = load(tmp_path / "late", tmp_path / "early", *db)
    assert (tally["added"], tally["known"]) == (COUNT, 10_000)
    assert load(year[0], *db)["added"] == 0
    assert by_user(db) == year[1]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_after_it_was_killed_while_writing(year, db, how):
    store, journal = db[1], db[1].with_name("acct.db-journal")
    with subprocess.Popen(
        [PROGRAM, "acct", "load", year[0], *db], stderr=subprocess.PIPE
    ) as loader:
        while not (journal.exists() and store.stat().st_size > 10**6):
            assert loader.poll() is None
        loader.send_signal(how)
        assert b"Traceback" not in loader.communicate()[1]
    assert 0 < sum(by_user(db).values()) < sum(year[1].values())
    load(year[0], *db)
    assert by_user(db) == year[1]


def test_after_it_ran_out_of_room(year, db):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

    done = llview("acct", "load", year[0], *db, preexec_fn=limit)
    assert done.returncode == 1
    assert "It is safe to load the same files again" in done.stderr
    assert "What was stored" in done.stderr
    assert 0 < load(year[0], *db)["added"] < COUNT
    assert by_user(db) == year[1]


def test_two_loads_at_once(year, db):
    argv = [PROGRAM, "acct", "load", year[0], *db, "--format", "json"]
    loaders = [subprocess.Popen(argv, stdout=subprocess.PIPE) for _ in range(2)]
    wait_for(lambda: all(one.poll() is not None for one in loaders))
    assert sum(json.loads(one.communicate()[0])[0]["added"] for one in loaders) == COUNT
    assert by_user(db) == year[1]


def test_bad_lines_and_files_are_named_and_the_rest_loads(db, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    (logs / "a").write_text(sge_line(1) + "\x1b[2Jbroken\n" * 30 + sge_line(2))
    (logs / "b.txt").write_text("Dear colleagues\n")
    (logs / "c").write_text(sge_line(3))
    done = llview("acct", "load", logs, "--bad-lines", tmp_path / "bad", *db)
    assert (done.returncode, done.stdout) == (1, "3 records added, 30 bad lines.\n")
    assert f"{logs}/a, line 2: " in done.stderr
    assert f"{logs}/b.txt is in no format that we know" in done.stderr
    assert len((tmp_path / "bad").read_text().splitlines()) == 30
    assert llview("acct", "load", logs / "a", *db).returncode == 0
    assert llview("acct", "load", logs / "a", "--strict", *db).returncode == 1


def test_archive_and_rebuild_leave_reports_as_they_were(year, db):
    load(year[0], *db, "--timezone", "UTC")
    months = rows("acct", "report", "--by", "month", "--timezone", "Asia/Tokyo", *db)
    early = sum(
        int(line.split(":")[10]) < 1_751_328_000 for line in year[0].read_text().splitlines()
    )
    assert (
        llview("acct", "archive", "--before", "2025-07", *db).stdout
        == f"Archived {early:,} records.\n"
    )
    assert "Asia/Tokyo" in llview("acct", "rebuild", "--timezone", "Asia/Tokyo", *db).stdout
    assert rows("acct", "report", "--by", "month", *db) == months
    assert by_user(db) == year[1]
    assert "45,000" in llview("acct", "info", *db).stdout
