"""The pane of processes, over a source whose answers the test sets."""

import asyncio
import contextlib
import time
from types import SimpleNamespace

from textual.app import App

from llview_tui.backends.source import Cluster
from llview_tui.base.config import Config
from llview_tui.base.errors import SchedulerError
from llview_tui.model.status import JobStatus
from llview_tui.model.steps import Activity, JobProcess, Step
from llview_tui.screens.processes import ProcessesPane
from llview_tui.widgets.ascii import to_ascii
from tests.support.elements import job
from tests.support.tui import User


def process(pid, rank, node="n1", step="0", parent=1, command="/opt/bin/relax"):
    return JobProcess(
        **{"job_key": "1", "node": node, "pid": pid, "rank": rank, "step": step},
        **{"status": JobStatus.RUNNING, "state": "running", "parent_pid": parent},
        **{"cpu_percent": 50, "cpu_seconds": 61, "memory_bytes": 1 << 20, "command": command},
    )


class Monitor:
    user, abilities = "ada", {"processes": ""}

    def __init__(self, processes, notes=()):
        self.state = SimpleNamespace(abilities=set(self.abilities))
        self.found, self.notes, self.looks, self.failure = processes, notes, 0, None
        self.answering = asyncio.Event()
        self.answering.set()

    async def call(self, work):
        return await work(Cluster(self, Config()))

    def use(self, ability):
        return self

    async def processes(self, job):
        self.looks += 1
        await self.answering.wait()
        if self.failure:
            raise self.failure
        steps = [Step(id=id, name=name, state="RUNNING") for id, name in (("batch",) * 2, "0r")]
        return Activity(
            taken=time.time() - 130,
            steps=tuple(steps),
            processes=tuple(self.found),
            looked=True,
            notes=self.notes,
        )


@contextlib.asynccontextmanager
async def hosted(size):
    app, pane = App(), ProcessesPane()
    async with app.run_test(size=size) as pilot:
        await app.mount(pane)
        yield User(app, pilot), pane


async def test_only_a_reload_looks_and_each_job_keeps_its_answer():
    monitor = Monitor([process(4242, 0)])
    monitor.answering.clear()
    async with hosted((80, 8)) as (user, pane):
        pane.show(monitor, job(1))
        await user.sees("r asks for its processes")
        pane.reload()
        pane.reload()
        await user.sees("Looking into job 1")
        pane.show(monitor, job(2, "PENDING"))
        pane.reload()
        monitor.answering.set()
        await user.sees("Job 2 has not started")
        pane.show(monitor, job(1))
        await user.sees("4242")
        assert (monitor.looks, pane.note) == (1, "2m ago, r looks again")
        monitor.failure = SchedulerError("squeue failed: timed out")
        pane.reload()
        await user.sees("The last look failed: squeue failed: timed out", "4242")
        pane.show(monitor, job(3))
        pane.reload()
        await user.sees("Cannot look into job 3", "timed out")
        assert pane.note == ""


async def test_five_lines_show_the_ranks_first_and_scroll_to_the_rest():
    found = [process(100 + rank, rank, f"n{rank // 50}") for rank in range(100)]
    found += [process(7, None, step="batch", command="sh")]
    found += [process(8, None, step="batch", parent=7, command="[red]\x1b[2J")]
    monitor = Monitor(found, ("No answer from n2.",))
    async with hosted((80, 5)) as (user, pane):
        pane.show(monitor, job(1))
        pane.reload()
        await user.sees("No answer from n2.", "5000%", "↓101")
        assert " ".join(user.line("n0").split()) == "├ n0 0 100 running 50% 1m 1M /opt/bin/relax"
        assert "?" not in to_ascii(user.text())
        pane.scroll_lines(60)
        await user.sees("n1")
        pane.scroll_lines(1000)
        await user.sees("batch", "└ [red]\\e[2J")
