"""Windows and bookmarks, against an accounting whose clock and failures the test decides."""

from dataclasses import replace
from itertools import pairwise

import pytest

from llview_tui.accounting.books import Location, open_books
from llview_tui.accounting.sync import can_sync, scheduler, sync
from llview_tui.backends.abilities.records import Extract, Present, Records
from llview_tui.backends.demo.backend import DemoBackend
from llview_tui.backends.source import Cluster
from llview_tui.base.config import combine
from llview_tui.base.errors import CommandTimeoutError, SchedulerError, StoreError
from tests.support.accounting import UTC, at, grand_totals, sge_line

DAY = 86400


class Ledger(Records):
    parser = "sge"

    def __init__(self, backend):
        self.now, self.backlog, self.running = at("2025-03-20 12:00"), 0, {}
        self.ends, self.asked, self.refuse = {}, [], lambda start, end: None

    async def present(self, everyone):
        return Present(self.now, self.running, self.backlog)

    async def ended(self, start, end, everyone):
        self.asked.append((start, end))
        if error := self.refuse(start, end):
            raise error
        return self.extract([job for job, moment in self.ends.items() if start <= moment <= end])

    async def of_runs(self, runs, now):
        return self.extract([job for job in runs if job in self.ends])

    def extract(self, jobs):
        starts = {job: self.ends[job] - 100 for job in jobs}
        return Extract("".join(map(sge_line, starts, starts.values())).encode(), starts, {})


@pytest.fixture
def cluster():
    backend = DemoBackend(4, 0)
    backend.abilities = {"records": ""}
    backend._in_use["records"] = Ledger(backend)
    return Cluster(backend, combine())


@pytest.fixture
def ledger(cluster):
    return cluster.use(Records)


@pytest.fixture
def location(tmp_path):
    return Location(tmp_path / "acct.db", zone=UTC)


def stored(location):
    with open_books(location) as books:
        return grand_totals(books)[0]


def covered(windows):
    """They must meet edge to edge."""
    windows = sorted(windows)
    assert all(one[1] == other[0] for one, other in pairwise(windows))
    return windows[0][0], windows[-1][1]


def test_the_demo_cannot_sync(cluster):
    assert can_sync(cluster.abilities)
    assert not can_sync(DemoBackend.abilities)


async def test_each_stretch_of_the_clusters_time_is_asked_once(cluster, ledger, location):
    ledger.ends = {"1": at("2025-01-31 23:59"), "2": at("2025-02-01 00:01"), "3": ledger.now - 5}
    assert (await sync(cluster, location)).added == 2
    assert covered(ledger.asked) == (at("2025-02-01"), ledger.now)
    assert max(end - start for start, end in ledger.asked) <= 16 * DAY
    ledger.asked, ledger.now = [], ledger.now + 3600
    assert (await sync(cluster, location, since=at("2025-01-30"))).added == 1
    assert ledger.asked == [(ledger.now - 4200, ledger.now), (at("2025-01-30"), at("2025-02-01"))]
    ledger.asked = []
    await sync(cluster, location, everyone=True)
    assert covered(ledger.asked) == (at("2025-02-01"), ledger.now)


async def test_windows_shrink_on_a_time_out_but_not_for_ever(cluster, ledger, location):
    ledger.refuse = lambda start, end: CommandTimeoutError("slow")
    with pytest.raises(CommandTimeoutError):
        await sync(cluster, location)
    assert [end - start for start, end in ledger.asked] == [2 * DAY, DAY // 2, DAY // 8]
    ledger.asked, ledger.refuse = [], lambda start, end: end - start > 3 * DAY and slow
    slow = CommandTimeoutError("slow")
    await sync(cluster, location)
    answered = [(start, end) for start, end in ledger.asked if end - start <= 3 * DAY]
    assert covered(answered) == (at("2025-02-01"), ledger.now)
    assert len(ledger.asked) == len(answered) + 1


async def test_windows_shrink_after_a_large_answer(cluster, ledger, location, monkeypatch):
    monkeypatch.setattr(scheduler, "_LARGE_BYTES", 1000)
    ledger.ends = {str(job): ledger.now - job for job in range(1, 30)}
    await sync(cluster, location)
    first, second = (end - start for start, end in ledger.asked[:2])
    assert second < first / 4


async def test_an_outage_is_an_error_and_the_next_sync_goes_on(cluster, ledger, location):
    ledger.ends = {str(day): ledger.now - day * DAY - 7 for day in range(1, 41)}
    ledger.refuse = lambda start, end: start < at("2025-03-01") and SchedulerError("down")
    with pytest.raises(SchedulerError, match="down"):
        await sync(cluster, location)
    assert 0 < stored(location) < 40
    ledger.refuse = lambda start, end: None
    assert ((await sync(cluster, location)).known, stored(location)) == (0, 40)


async def test_the_bookmark_stays_if_records_cannot_be_stored(
    cluster, ledger, location, monkeypatch
):
    def full(*arguments):
        raise StoreError("the disk is full")

    ledger.ends = {"1": ledger.now - DAY}
    with monkeypatch.context() as patched, pytest.raises(StoreError):
        patched.setattr(scheduler, "load_log", full)
        await sync(cluster, location)
    assert (await sync(cluster, location)).added == 1


async def test_late_records_are_not_lost(cluster, ledger, location):
    began, ledger.running = ledger.now, {"1": ledger.now - 9 * DAY}
    await sync(cluster, location)
    ledger.now, ledger.running = began + DAY, {}
    ledger.ends = {"1": began - 8 * DAY, "2": began - 300}
    ledger.backlog = 5000
    assert (await sync(cluster, location)).added == 2
    await sync(cluster, location)
    ledger.backlog, ledger.ends["3"] = 0, began + 60
    assert (await sync(cluster, location)).added == 1


async def test_a_sync_is_one_turn_of_the_sites_interval(cluster, ledger, location, tmp_path):
    cluster = replace(cluster, config=combine({"limits": {"min_interval_seconds": 600}}))
    await sync(cluster, location)
    ledger.asked, ledger.now = [], ledger.now + 60
    await sync(cluster, location)
    assert ledger.asked == []
    ledger.refuse = lambda start, end: SchedulerError("down")
    for _ in range(2):
        with pytest.raises(SchedulerError, match="down"):
            await sync(cluster, location._replace(path=tmp_path / "other.db"))
    assert len(ledger.asked) == 1
