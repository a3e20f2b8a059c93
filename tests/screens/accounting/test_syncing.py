"""The tab fills the user's own store by itself, and tells what it could not fetch."""

import asyncio
import threading
import time
from datetime import datetime, timedelta

from llview_tui.backends.abilities.records import Extract, Present, Records
from llview_tui.backends.source import Source
from llview_tui.base.errors import SchedulerError
from llview_tui.model.elements import Machine
from tests.support.accounting import sge_line
from tests.support.tui import running, scripted
from tests.support.waiting import until, wait_for


class Ledger(Records):
    """Its jobs are (owner, end), and each took one core hour."""

    parser = "sge"

    def __init__(self, jobs):
        self.jobs, self.syncs, self.error, self.open = jobs, 0, None, threading.Event()
        self.open.set()

    async def present(self, everyone):
        self.syncs += 1
        while not self.open.is_set():
            await asyncio.sleep(0.01)
        if self.error:
            raise self.error
        return Present(int(time.time()), {})

    async def ended(self, start, end, everyone):
        lines = [
            sge_line(number + 1, ended - 3600, 3600, 1, f3=owner)
            for number, (owner, ended) in enumerate(self.jobs)
            if start <= ended <= end and (everyone or owner == "me")
        ]
        return Extract("".join(lines).encode(), {}, {})

    async def of_runs(self, runs, now):
        return Extract(b"", {}, {})


def cluster(*jobs, name="lab"):
    backend, ledger = scripted(), Ledger(list(jobs))

    async def machine():
        return Machine(name=name, system="scripted")

    backend.abilities, backend.machine, backend.user = {"records": ""}, machine, "me"
    backend._in_use["records"] = ledger
    return backend, ledger


def recently():
    return int(time.time()) - 1


async def test_mine_come_by_themselves_earlier_ones_and_others_on_request():
    day = datetime.now().replace(day=15)
    for _ in range(3):
        day = (day - timedelta(30)).replace(day=15)
    old = int(day.timestamp())
    backend, ledger = cluster(("me", recently()), ("bob", recently()), *[("me", old)] * 3)
    async with running(backend, (120, 30)) as user:
        await user.sees("4 Accounting")
        assert ledger.syncs == 0
        await user.press("4")
        await user.sees("1 job ", "Only your own jobs are synced")
        await user.press("1", "4", "b")
        await user.sees("by user")
        assert ledger.syncs == 1
        await user.press("left", "left", "left")
        await user.sees(day.strftime("%B %Y"), "3 jobs")
        await user.press("right", "right", "right", "E")
        await user.sees("2 jobs", "2 users", "bob")
        await user.misses("ync")
        await user.press("m")
        await user.sees("only mine", "1 job ")


async def test_an_outage_never_passes_for_no_usage():
    backend, ledger = cluster(("me", recently()))
    ledger.error = SchedulerError("The database is away")
    async with running(backend) as user:
        await user.press("4")
        await user.sees("The database is away", "The usage is not known")
        ledger.error = None
        await user.press("r")
        await user.sees("1 job ")
        await user.misses("away")
        ledger.error = SchedulerError("Away again")
        await user.press("r")
        await user.sees("jobs may be missing: Away again", "1 job ")


async def test_a_cluster_that_hangs_holds_up_no_other():
    (slow, stuck), (quick, _) = (cluster(("me", recently()), name=n) for n in ("slow", "quick"))
    stuck.open.clear()
    async with running({"slow": slow, "quick": quick}, (120, 30)) as user:
        await user.press("4")
        await user.sees("1 job ", "slow: Syncing")
        stuck.open.set()
        await user.sees("2 jobs", "2 machines")


async def test_a_source_without_accounts_says_so():
    async with running(scripted()) as user:
        await user.press("4")
        await user.sees("The store has no records", "Not synced")


async def test_the_first_visit_agrees_with_sacct(slurm):
    jobs = [slurm.submit("-n3", user=name, script="sleep 2") for name in (None, "labuser")]
    jobs.append(slurm.submit("--hold", user=None))
    slurm.run("scancel", jobs[-1])
    # Without states, sacct leaves out the jobs that were cancelled before they were eligible.
    month = ["-S", datetime.now().strftime("%Y-%m-01"), "-E", "now"]
    month += ["-s", "BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,TO"]

    def sacct(*options):
        argv = ["sacct", "-nPXD", "-o", "JobID,End,Partition,CPUTimeRAW,Start", *options]
        rows = (line.split("|") for line in slurm.run(*argv).splitlines())
        return [row for row in rows if row[1][0].isdigit()]

    wait_for(lambda: sum(bool(row[2]) for row in sacct("-a", "-j", ",".join(jobs))) == 3, 60)

    def shown():
        body = user.app.accounting.body
        keys = [one.key for one in body.answer.columns]
        rows = [dict(zip(keys, one.values, strict=True)) for one in body.table.entries]
        return sum(row["jobs"] for row in rows), sum(row["core_seconds"] for row in rows)

    async with running(Source(), (120, 30)) as user:
        for key, whose in (("4", "--user=root"), ("E", "--allusers")):
            await user.press(key)
            rows = sacct(whose, *month)
            # Other tests requeue and cancel a job in the second of its start: that is one run.
            runs = len({(row[0], row[4]) for row in rows})
            expected = runs, sum(int(row[3]) for row in rows)
            await user.sees(f" {runs:,} job")
            await until(lambda expected=expected: shown() == expected)
        await user.press("shift+tab")
        await user.sees("Fair share")
