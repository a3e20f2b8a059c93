"""Logs that grow, rotate and break, read in increments on a host with no batch system."""

import gzip
import os
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llview_tui.accounting.books import Location, open_books
from llview_tui.accounting.loading import Origin, Tally
from llview_tui.accounting.sync import logs
from llview_tui.accounting.sync.logs import LogSync, without_batch_system
from llview_tui.backends.source import Connection, Source
from llview_tui.monitor.output.file import LogFile
from tests.support.accounting import UTC, grand_totals, sge_line
from tests.support.command import failure, llview, over_ssh, rows


def lines(first, last):
    return "".join(map(sge_line, range(first, last + 1)))


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def of_jobs(count):
    """Each of sge_line's takes 100 s on 2 slots."""
    return count, 100 * count, 200 * count, 1


class Store:
    def __init__(self, path):
        self.location = Location(path, zone=UTC)

    async def sync(self, path):
        connection, tally, self.bad = Connection(without_batch_system(Source())), Tally(), []
        cluster = await connection.open()
        work = LogSync(cluster, self.location, Origin(), tally, on_bad_line=self.bad.append)
        self.failures = list(map(str, await work.run(str(path))))
        return tally.added, tally.known, tally.bad

    def totals(self):
        with open_books(self.location) as books:
            return grand_totals(books)

    def records(self):
        with open_books(self.location) as books:
            return list(books.records())


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "acct.db")


@pytest.fixture
def log(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs" / "accounting"


@pytest.fixture
def reads(monkeypatch):
    sizes, read = [], LogFile.read

    async def counted(self, start, count):
        piece = await read(self, start, count)
        sizes.append(len(piece.data))
        return piece

    monkeypatch.setattr(LogFile, "read", counted)
    return sizes


async def test_only_what_is_new_is_read_and_in_pieces(store, log, reads, monkeypatch):
    monkeypatch.setattr(logs, "PIECE_BYTES", 100_000)
    log.write_text(lines(1, 5000))
    assert await store.sync(log) == (5000, 0, 0)
    assert max(reads) == 100_000
    reads.clear()
    assert (await store.sync(log), reads) == ((0, 0, 0), [])
    append(log, lines(5001, 5002))
    assert await store.sync(log) == (2, 0, 0)
    assert sum(reads) < 16_000 < log.stat().st_size / 40
    assert store.totals() == of_jobs(5002)


async def test_a_half_written_line_waits_and_bad_lines_keep_their_numbers(store, log):
    log.write_text("# a comment\n" + lines(1, 2) + "rubbish\n" + sge_line(3)[:70])
    assert await store.sync(log) == (2, 0, 1)
    assert [bad.line for bad in store.bad] == [4]
    append(log, sge_line(3)[70:] + "more rubbish\n" + sge_line(4))
    assert await store.sync(log) == (2, 0, 1)
    assert [(bad.file, bad.line) for bad in store.bad] == [(str(log), 6)]


async def test_a_last_line_without_its_end_is_read_once_the_file_is_quiet(store, log):
    log.write_text(lines(1, 2).rstrip("\n"))
    assert await store.sync(log) == (1, 0, 0)
    os.utime(log, (1e9, 1e9))
    assert await store.sync(log) == (1, 0, 0)
    append(log, "\n" + sge_line(3))
    await store.sync(log)
    assert (store.totals(), store.bad) == (of_jobs(3), [])


async def test_rotation_packing_and_truncation_lose_nothing(store, log):
    log.write_text(lines(1, 100))
    log.with_name("accounting-notes").write_text("not a log\n")
    await store.sync(log)
    append(log, lines(101, 110))
    log.rename(log.with_name("accounting.0"))
    log.write_text(lines(111, 200))
    assert await store.sync(log) == (100, 0, 0)
    log.with_name("accounting.1.gz").write_bytes(gzip.compress(lines(111, 205).encode()))
    log.write_text(lines(206, 400))
    assert await store.sync(log) == (200, 90, 0)
    log.write_text(lines(401, 401))
    assert await store.sync(log) == (1, 0, 0)
    assert (store.totals(), store.failures) == (of_jobs(401), [])


async def test_one_unreadable_file_keeps_no_other_out_of_a_folder(store, log):
    log.write_text("dear diary\n")
    (log.parent / "2024").mkdir()
    (log.parent / "2024" / "loop").symlink_to(log.parent)
    with zipfile.ZipFile(log.parent / "2024" / "old.zip", "w") as packed:
        packed.writestr("a", lines(1, 3))
        packed.writestr("b", lines(4, 5))
    (log.parent / "wide").write_text(lines(6, 7), encoding="utf-16")
    assert await store.sync(log.parent) == (7, 0, 0)
    (why,) = store.failures
    assert f"{log} is in no format that we know" in why


SWF = "{} 10 5 100 2 -1 -1 2 200 -1 1 7 3 -1 1 -1 -1 -1\n"
SACCT = "{}|ada|COMPLETED|2025-03-10T12:00:00|2025-03-10T12:01:40|2\n"


@pytest.mark.parametrize(
    ("header", "row"),
    [("; UnixStartTime: 1700000000\n", SWF), ("JobID|User|State|Start|End|NCPUS\n", SACCT)],
)
async def test_a_header_holds_for_what_comes_later(store, log, header, row):
    log.write_text(header + row.format(1) + "9|9\n")
    assert await store.sync(log) == (1, 0, 1)
    append(log, "8|8\n" + row.format(2))
    added, _, bad = await store.sync(log)
    assert (added, bad, [one.line for one in store.bad]) == (1, 1, [4])
    assert store.totals() == of_jobs(2)


async def test_a_submission_whose_lines_straddle_two_syncs(store, log):
    line = "JMA 2025/03/10 12:00:00 GATEKEEPER_JM_ID 2025-03-10.12:00:00.01.0 {}\n"
    log.write_text(line.format("for /C=UK/CN=Ada on 10.0.0.1"))
    assert await store.sync(log) == (0, 0, 0)
    append(log, line.format("has GRAM_SCRIPT_JOB_ID 7|/out manager type sge"))
    assert await store.sync(log) == (1, 0, 0)


async def test_a_document_on_one_line_is_read_when_it_is_whole(store, log):
    text = """<UsageRecords><UsageRecord><RecordIdentity recordId="r1"/><JobIdentity>
        <LocalJobId>1</LocalJobId></JobIdentity><Status>completed</Status>
        <WallDuration>PT100S</WallDuration><EndTime>2025-03-10T12:00:00Z</EndTime>
        </UsageRecord></UsageRecords>""".replace("\n", "")
    log.write_text(text[:-60])
    await store.sync(log)
    assert store.failures
    log.write_text(text)
    await store.sync(log)
    assert (store.totals()[:2], store.failures) == ((1, 100), [])


@settings(max_examples=8)
@given(cuts=st.lists(st.integers(0, 7000), max_size=4))
async def test_any_way_of_growing_gives_the_same_totals(tmp_path_factory, cuts):
    folder = tmp_path_factory.mktemp("growing")
    store, log, text = Store(folder / "acct.db"), folder / "log", lines(1, 45)
    for cut in [*sorted(cuts), len(text)]:
        log.write_text(text[:cut])
        assert (await store.sync(log))[1:] == (0, 0)
    assert store.totals() == of_jobs(45)


@pytest.mark.parametrize("client", ["asyncssh", "system"])
def test_the_settings_logs_over_ssh(ssh_lab, job_folder, tmp_path, client):
    day = "03/10/2025 12:00:00;E;{}.pbs;user=ada start=1741600000 end=1741600100 "
    day += "exec_host=n1/0+n1/1 resources_used.walltime=00:01:40 Exit_status=0\n"
    (job_folder / "20250310").write_text(day.format(1))
    config = tmp_path / "accounting.toml"
    config.write_text(f'[sources.old]\nlog = "{job_folder}"\n')
    store = Store(tmp_path / "acct.db")
    call = ("acct", "sync", "--source", "old", "--db", store.location.path, "--config", config)
    call += over_ssh(ssh_lab, client=client)
    assert rows(*call)[0]["added"] == 1
    append(job_folder / "20250310", day.format(2))
    (job_folder / "20250311").write_text(day.format(3))
    assert [(one["added"], one["known"]) for one in rows(*call)] == [(2, 0)]
    assert (store.totals(), {one.machine for one in store.records()}) == (of_jobs(3), {"old"})
    (job_folder / "secret").touch(0o600)
    assert "secret: Permission denied" in llview(*call).stderr


def test_a_missing_log_is_an_error(tmp_path):
    assert "There is no file or folder" in failure("acct", "sync", "--log", tmp_path / "none")


async def test_a_forgotten_log_is_fetched_again(tmp_path):
    (log := tmp_path / "log").write_text(lines(1, 5))
    store = Store(tmp_path / "acct.db")
    await store.sync(log)
    llview(
        "acct", "forget", "--source", "sge", "--machine", "sge", "-y", "--db", store.location.path
    )
    assert await store.sync(log) == (5, 0, 0)
    assert store.totals() == of_jobs(5)
