"""The history and `acct sync`, which both read lsb.acct."""

import json
import shutil
import time

import pytest

from llview_tui.backends.abilities.history import History
from llview_tui.backends.abilities.records import Records
from llview_tui.backends.lsf import account_log
from llview_tui.base.errors import NotOfferedError, SchedulerError
from llview_tui.monitor.history.keeper import Keeper
from tests.support import lsf
from tests.support.command import llview

FIRST = int(time.time()) - 400_000


def ended(number):
    return FIRST + 20 * number


def lines(numbers, **changes):
    """The even jobs are ours."""
    usual = {"index": None, "cpus": 1, "queue": "q", "folder": '/a "b"', "node": "n1", "exit": 0}
    usual |= {"name": "x", "cancelled": None, "submitted": FIRST, "started": FIRST}
    usual |= {"options": {"-P": ["GEN014"]}}
    return "".join(
        lsf.finish_record(
            usual | {"number": n, "ended": ended(n)} | changes, (lsf.USER, "x")[n % 2]
        )
        for n in numbers
    )


@pytest.mark.parametrize("time", ["submitted", "started", "ended"])
def test_a_line_whose_time_is_no_time_gives_no_job(time):
    text, damaged = lines([2]) + (bad := lines([4], **{time: 10**17})), []
    assert [job.id for job in account_log.parse(text.encode(), damaged.append)] == ["2"]
    assert damaged == [bad.rstrip().encode()]


@pytest.mark.parametrize(
    "bad", [lines([4])[:150] + "\n", *(lines([4], ended=time) for time in (10**17, "17x"))]
)
async def test_a_damaged_line_is_told_of_and_hides_no_other(cluster, site, bad):
    lsf.account_log(site).write_text(lines([2]) + bad + lines([6]) + lines([8])[:-2])
    history = cluster.inner.use(History)
    assert [job.id for job in await history.ended(ended(6), None)] == ["6"]
    assert history.remarks() == []
    assert [job.id for job in await history.ended(FIRST, None)] == ["2", "6"]
    (remark,) = history.remarks()
    assert remark.startswith("Jobs may be missing: 1 line of lsb.acct cannot be read")
    assert bad in (await cluster.inner.use(Records).ended(FIRST, ended(9), False)).text.decode()


def test_the_history_command_warns_of_a_damaged_line(site):
    lsf.account_log(site).write_text(lines([2]) + lines([4], ended="17x") + lines([6]))
    done = llview("history", "--backend", "lsf", "--format", "json")
    assert done.returncode == 0, done.stderr
    assert {row["id"] for row in json.loads(done.stdout)} == {"2", "6"}
    assert "Jobs may be missing: 1 line of lsb.acct cannot be read" in done.stderr


async def test_a_forgotten_job_is_the_same_run_in_the_accounts(cluster, site, tmp_path):
    id = await cluster.api.submit("echo hello; exit 3", folder=tmp_path, memory="4M", array="2")
    (listed,) = await cluster.api.wait(id)
    await Keeper(cluster.inner).keep([listed], time.time())
    lsf.forget_finished(site)
    (job,) = (await Keeper(cluster.inner).finished(None, None)).jobs
    assert (job.run, job.id, job.name, job.exit_code) == (listed.run, "101_2", "job", 3)
    assert (job.usage.peak_memory_bytes, job.memory_bytes) == (2 << 20, 4 << 20)
    assert [piece async for piece in cluster.api.output("101_2")] == [b"hello\n"]


async def test_a_window_is_cut_out_of_long_logs_and_their_archives(cluster, site):
    log = lsf.account_log(site)
    log.with_suffix(".acct.2").write_text(lines(range(1, 100)))
    log.with_suffix(".acct.1").write_text(lines(range(100, 10_000)))
    log.write_text(lines(range(10_000, 20_000)) + lines([20_000])[:90])
    history, since, until = cluster.inner.use(History), ended(9000), ended(11_000)
    assert [int(job.id) for job in await history.ended(since, until)] == [*range(9000, 11_001, 2)]
    assert [job.id for job in await history.runs(["5", "19999", "20000"], 0)] == ["5", "19999"]
    extract = await cluster.inner.use(Records).ended(since, until, everyone=True)
    assert extract.text.decode() == lines(range(9000, 11_001))


async def test_a_project_in_capitals_is_not_taken_for_the_start_of_a_record(cluster, site):
    text = lines(range(1, 2000))
    # The first probe lands just before `"GEN014" 0 1`.
    middle = text.index(' "GEN014"', len(text) // 2 + 1000) + 1
    lsf.account_log(site).write_text(text.rstrip().ljust(2 * middle - 1) + "\n")
    extract = await cluster.inner.use(Records).ended(ended(10), ended(20), everyone=True)
    assert extract.text.decode() == lines(range(10, 21))


async def test_a_half_written_time_hides_no_record(cluster, site):
    lsf.account_log(site).write_text(lines([2, 4]) + '"JOB_FINISH" "10.1" 17')
    assert [job.id for job in await cluster.inner.use(History).ended(FIRST, None)] == ["2", "4"]


async def test_archiving_in_the_middle_of_a_question_loses_no_record(cluster, site):
    (log := lsf.account_log(site)).write_text(lines([2]))
    archive = f"[ -e {log}.1 ] || {{ mv {log} {log}.1; : >{log}; }}"
    (site / "bin/wc").write_text(f'#!/bin/sh\n{archive}\nexec {shutil.which("wc")} "$@"\n')
    (site / "bin/wc").chmod(0o755)
    history = cluster.inner.use(History)
    with pytest.raises(SchedulerError, match="archived"):
        await history.ended(FIRST, None)
    assert [job.id for job in await history.ended(FIRST, None)] == ["2"]


def test_a_sync_counts_each_run_once(site):
    now, log = int(time.time()), lsf.account_log(site)
    requeued = lines([2], started=now - 90, ended=now - 60) + lines(
        [2], started=now - 50, ended=now - 9
    )
    elements = lines([4], index=1, ended=now - 9) + lines([4], index=2, ended=now - 9)
    log.write_text(requeued + elements)
    assert "4 records" in llview("acct", "sync", "--backend", "lsf").stdout
    log.rename(log.with_suffix(".acct.1"))
    log.write_text(lines([6], ended=now - 5))
    assert "1 record" in llview("acct", "sync", "--backend", "lsf").stdout


async def test_without_the_log_there_is_no_accounting(cluster, site):
    lsf.account_log(site).unlink()
    assert not await cluster.inner.use(History).available()
    with pytest.raises(NotOfferedError, match=r"lsb\.acct"):
        await cluster.inner.use(Records).present(False)
