import asyncio
import contextlib
import sqlite3
import threading

import pytest

from llview_tui.accounting.books import Location
from llview_tui.accounting.questions import JOBS, Question
from llview_tui.accounting.server.work import Workers
from llview_tui.base.errors import QueryError
from llview_tui.web.limits import Refusal
from tests.support.accounting import books_in, record
from tests.support.waiting import until


@pytest.fixture
def location(tmp_path):
    with books_in(tmp_path, [record(1)]):
        return Location(tmp_path / "acct.db")


def one_endless_statement(books):
    with books.database.reading():
        books.database.value(
            "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT * FROM n) SELECT count(*) FROM n"
        )


def endless_short_ones(books):
    while True:
        books.totals(Question([JOBS]))


class Watched:
    def __init__(self, work):
        self.work, self.started, self.ended = work, False, False

    def __call__(self, books):
        self.started = True
        try:
            self.work(books)
        finally:
            self.ended = True


@pytest.mark.parametrize("work", [one_endless_statement, endless_short_ones])
async def test_work_stops_at_the_limit_or_when_nobody_waits(location, work):
    late, left = Watched(work), Watched(work)
    with pytest.raises(Refusal, match="stopped after 1 s"):
        await Workers(2, 1).run("ada", location, late)
    task = asyncio.create_task(Workers(2, 600).run("ada", location, left))
    await until(lambda: left.started)
    task.cancel()
    await until(lambda: late.ended == late.started and left.ended)


async def test_a_turn_is_held_until_its_thread_ends(location):
    workers, go = Workers(2, 600), threading.Event()
    stuck = Watched(lambda books: go.wait(60))
    task = asyncio.create_task(workers.run("ada", location, stuck))
    await until(lambda: stuck.started)
    task.cancel()
    assert await workers.run("bob", location, lambda books: books.zone.key) == "UTC"
    with pytest.raises(Refusal, match="in progress"):
        await workers.run("ada", location, lambda books: None)
    go.set()
    await until(lambda: stuck.ended)


async def test_a_failure_in_the_middle_of_a_listing_leaves_no_lock(location):
    def work(books):
        stream = books.records()
        raise QueryError(next(stream).id)

    with pytest.raises(QueryError) as kept:
        await Workers(2, 600).run("ada", location, work)
    with contextlib.closing(sqlite3.connect(location.path, timeout=0)) as other:
        other.execute("BEGIN EXCLUSIVE")
    assert kept.value.cause == "1"
