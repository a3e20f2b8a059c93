"""From a job in the table to its stacks, and on to a session."""

import asyncio
import contextlib

import psutil

from llview_tui import api
from llview_tui.backends.source import Source
from llview_tui.model.call_rows import call_rows
from llview_tui.model.folding import Group
from llview_tui.model.idset import IdSet
from llview_tui.model.stacks import Frame, merge
from llview_tui.screens.debug.newest import Newest
from llview_tui.screens.debug.stacks import markers_for
from tests.support.debugging import build, line_of, tracer_of
from tests.support.direct import end_all_in
from tests.support.tui import running
from tests.support.waiting import until


@contextlib.asynccontextmanager
async def ticking_job(folder, home):
    """Its one process."""
    path = build("ticker.c", folder, "-g", "-pthread")

    def started():
        found = psutil.process_iter(["exe"])
        return next((one.pid for one in found if one.info["exe"] == str(path)), None)

    try:
        async with api.connect(backend="direct") as cluster:
            await cluster.submit(f"exec {path}", folder=folder)
        yield await until(started)
    finally:
        end_all_in(folder, home)


async def test_one_key_shows_where_a_job_is_and_quitting_a_session_lets_it_go(tmp_path, home):
    async with ticking_job(tmp_path, home) as pid:
        async with running(Source(backend="direct")) as user:
            await user.sees(" running ", "■")
            await user.press("w")
            await user.sees("rank 0 is in", f"ticker.c:{line_of('ticker.c', 'loop')}", "← 0")
            user.type_ahead("ctrl+p", *"threads", "enter")
            await user.sees("2 distinct stacks", "main threads")
            await user.press("T")
            await user.sees("1 distinct stack", "all threads")
            assert not tracer_of(pid)

            await user.press("D")
            await user.sees("Pause the job?")
            await user.press("enter", "q", "D")
            await user.sees("Pause the job?")
            assert not tracer_of(pid)
            await user.press("y")
            await user.sees("JOB PAUSED")
            user.type_ahead("ctrl+p", *"output", "enter")
            await user.sees("ready")
            await user.press("ctrl+c")
        assert not tracer_of(pid)


async def test_read_only_mode_has_neither_key(tmp_path, home):
    source = Source(backend="direct", settings=({"limits": {"read_only": True}},))
    async with ticking_job(tmp_path, home), running(source, (80, 60)) as user:
        await user.sees(" running ", "■")
        await user.press("w", "D", "question_mark")
        await user.sees("Copy the job's id")
        assert "stuck" not in user.text() and len(user.app.screen_stack) == 2


def test_the_source_marks_all_ranks_on_a_line_whoever_called_it():
    calls = {"0": (1, 20), "1-2": (2, 20), "3": (3, 30), "4": (4, 30)}
    stacks = merge(
        Group(IdSet.parse(ranks), (Frame("main", "/a.c", caller), Frame("wait", "/a.c", line)))
        for ranks, (caller, line) in calls.items()
    )
    row = next(one for one in call_rows(stacks, 80, 40) if one.leaf and 0 in one.ranks)
    marked = {at: [str(m.ranks) for m in some] for at, some in markers_for(row, stacks).items()}
    assert marked == {20: ["0", "1-2"], 30: ["3-4"]}


async def test_a_slow_answer_is_dropped_and_only_the_newest_question_follows_it():
    class Owner:
        def run_worker(self, work, **options):
            self.task = asyncio.create_task(work())

    async def ask(number):
        asked.append(number)
        await gate.wait()
        return number

    asked, answers, gate, owner = [], [], asyncio.Event(), Owner()
    newest = Newest(owner)
    for number in range(3):
        newest.ask(lambda number=number: ask(number), answers.append)
        await asyncio.sleep(0)
    gate.set()
    await owner.task
    assert (asked, answers) == ([0, 2], [2])
