"""`history` and `wait` on the lab's Slurm, against what sacct and the jobs themselves say."""

import json
import re
import subprocess
import time
from datetime import datetime

import pytest

from tests.support.command import PROGRAM, by, llview, over_ssh, rows, write_user_config
from tests.support.slurm import HOSTILE_NAMES, accounted, forgetful_squeue, wrap
from tests.support.waiting import wait_for

MB = 1 << 20
TOUCHES_196_MB = (
    'srun python3 -c \'import time; kept = b"x" * (196 << 20); '
    "end = time.process_time() + 0.5\nwhile time.process_time() < end: pass\ntime.sleep(3)'"
)


def history(*arguments):
    """By id. Of a job that ran several times, the last run."""
    return {row["id"]: row for row in rows("history", *arguments)}


def test_causes_and_efficiency_of_jobs_that_ended_unseen(slurm, ssh_lab, job_folder, home):
    four = slurm.submit("-n4", "--mem=2000M", "--acctg-freq=task=1", script=TOUCHES_196_MB)
    failed, crashed = slurm.submit(script="exit 3"), slurm.submit(script="kill -SEGV $$")
    lost = slurm.submit("--no-requeue", "-w", "node05", "--exclusive")
    timed_out, never_ran = slurm.submit("-t", "10"), slurm.submit("-H")
    named = {slurm.submit("-J", name, script="true"): name for name in HOSTILE_NAMES[:12]}
    for job in (lost, timed_out):
        slurm.wait_for_state(job, "RUNNING")
    slurm.run("scancel", never_ran)
    slurm.run("scontrol", "update", "node=node05", "state=down", "reason=test")
    slurm.run("scontrol", "update", "node=node05", "state=resume")
    slurm.run("scontrol", "update", f"job={timed_out}", "EndTime=now+1")
    slurm.wait_for_state(timed_out, "TIMEOUT")
    for job in (four, failed, crashed, lost, timed_out, never_ran, *named):
        accounted(slurm, job)
    forgetful_squeue(job_folder, home).touch()
    found = history(*over_ssh(ssh_lab))

    def ending(job):
        return tuple(found[job][key] for key in ("status", "cause", "exit_code"))

    assert ending(four) == ("DONE", "COMPLETED", 0)
    assert (ending(failed), ending(crashed)) == (("EXIT", "FAILED", 3), ("EXIT", "FAILED", 139))
    assert (found[lost]["cause"], found[timed_out]["cause"]) == ("NODE_FAILURE", "TIME_LIMIT")
    assert ending(never_ran) == ("EXIT", "CANCELLED", None)
    assert (found[never_ran]["started"], found[never_ran]["cpu_efficiency"]) == (None, None)
    assert {job: found[job]["name"] for job in named} == {
        job: name or None for job, name in named.items()
    }
    # Each of the four holds 196 MB, and Python itself about ten more.
    assert 4 * 196 * MB < found[four]["peak_memory_bytes"] < 4 * 215 * MB
    assert found[four]["memory_efficiency"] == pytest.approx(0.41, abs=0.025)
    (clock, core_seconds), *_ = accounted(slurm, four, "TotalCPU", "CPUTimeRAW")
    cpu = float(clock.partition(":")[2])
    assert cpu >= 2
    assert found[four]["cpu_efficiency"] == pytest.approx(cpu / int(core_seconds), abs=0.001)
    assert four in history("--filter", "memory_efficiency>35% cause:comp", *over_ssh(ssh_lab))
    assert four not in history("--to", "yesterday", *over_ssh(ssh_lab))


def test_sacct_is_asked_in_short_windows_and_about_none_twice(slurm, tmp_path, home):
    log = tmp_path / "calls"
    sacct = wrap(tmp_path, "sacct", f'echo "$@" >> {log}; exec $real "$@"')
    write_user_config(home, f'[commands]\nsacct = "{sacct}"')

    def windows(*arguments):
        log.write_text("")
        history(*arguments)
        calls = log.read_text().splitlines()
        assert all("--jobs=" in call or "--endtime=" in call for call in calls)
        found = re.findall(r"--starttime=(\S+) --endtime=(\S+)", log.read_text())
        return sorted(tuple(map(epoch, pair)) for pair in found)

    def epoch(text):
        return time.time() if text == "now" else datetime.fromisoformat(text + "Z").timestamp()

    day, now = 86400, time.time()
    first = windows()
    assert all(end - start < 2 * day + 60 for start, end in first)
    assert sum(end - start for start, end in first) == pytest.approx(14 * day, abs=60)
    assert all(start > now - 700 for start, _ in windows())
    further = windows("--from", datetime.fromtimestamp(now - 20 * day).isoformat())
    assert all(end <= first[0][0] + 5 or start > now - 700 for start, end in further)
    assert further[0][0] == pytest.approx(now - 20 * day, abs=5)
    assert min(windows("--from", "2001-01-01"))[0] > now - 91 * day


def test_runs_of_a_requeued_job_stay_apart(slurm):
    job = slurm.submit(script="exit 5", user=None)
    slurm.wait_for_state(job, "FAILED")
    before = history()[job]
    wait_for(lambda: time.time() > datetime.fromisoformat(before["ended"]).timestamp() + 3)
    slurm.run("scontrol", "requeue", job)
    slurm.wait_for_state(job, "PENDING")
    slurm.run("scancel", job)
    accounted(slurm, job)
    runs = rows("history", "--filter", f"id:{job}")
    assert [(run["state"], run["exit_code"]) for run in runs] == [
        ("FAILED", 5),
        ("CANCELLED", None),
    ]
    assert runs[0]["ended"] == before["ended"]


def test_what_was_stored_is_listed_through_an_outage(slurm):
    job = slurm.submit(script="exit 7", user=None)
    accounted(slurm, job)
    assert history()[job]["exit_code"] == 7
    with slurm.controller_stopped():
        done = llview("history", "--format", "json", "--timeout", "2")
    assert done.returncode == 1
    assert "Only jobs that were stored earlier are listed" in done.stderr
    assert by("id", [r for r in json.loads(done.stdout) if r["id"] == job])[job]["exit_code"] == 7


def test_without_accounting_what_was_seen_is_kept_and_the_rest_is_unknown(slurm, tmp_path, home):
    switch = forgetful_squeue(tmp_path, home)
    with slurm.reconfigured({}):
        seen, unseen = slurm.submit(script="exit 2", user=None), slurm.submit("-H", user=None)
        slurm.wait_for_state(seen, "FAILED")
        assert list(history()) == [seen]
        switch.touch()
        slurm.run("scancel", unseen)
        done = llview("history", "--format", "json")
        assert [llview("wait", job).returncode for job in (seen, unseen)] == [3, 4]
    assert (done.returncode, "keeps no accounts" in done.stderr) == (0, True)
    found = by("id", json.loads(done.stdout))
    assert (found[seen]["exit_code"], found[seen]["cpu_efficiency"]) == (2, None)
    assert (found[unseen]["status"], found[unseen]["ended"]) == ("UNKNOWN", None)


def test_wait_ends_with_the_jobs_and_tells_how_they_did(slurm, ssh_lab, job_folder, home):
    switch = forgetful_squeue(job_folder, home)
    good = slurm.submit("-H", script="true")
    array = slurm.submit("-H", "--array=1-3", script="exit $(( SLURM_ARRAY_TASK_ID == 2 ))")
    argv = [PROGRAM, "wait", good, array, "--format", "json", *over_ssh(ssh_lab)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as waiting:
        slurm.run("scontrol", "release", good)
        slurm.wait_for_state(good, "COMPLETED")
        assert waiting.poll() is None
        slurm.run("scontrol", "release", array)
        found = by("id", json.loads(waiting.communicate(timeout=90)[0]))
    assert waiting.returncode == 3
    assert {job: row["exit_code"] for job, row in found.items()} == {
        **{good: 0, f"{array}_1": 0, f"{array}_2": 1, f"{array}_3": 0}
    }
    switch.touch()
    accounted(slurm, array)
    expected = {good: 0, f"{array}_3": 0, f"{array}_[1-2]": 3, array: 3, "99999999": 4}
    assert {one: llview("wait", one, *over_ssh(ssh_lab)).returncode for one in expected} == expected


def test_wait_does_not_take_an_outage_for_the_end(slurm, tmp_path, home):
    broken, asked = tmp_path / "broken", tmp_path / "asked"
    script = f'touch {asked}; [ -e {broken} ] && echo "Socket timed out" >&2 && exit 1'
    squeue = wrap(tmp_path, "squeue", f'{script}\nexec $real "$@"')
    write_user_config(home, f'[commands]\nsqueue = "{squeue}"')
    job = slurm.submit("-H", script="true", user=None)
    with subprocess.Popen([PROGRAM, "wait", job], stderr=subprocess.PIPE, text=True) as waiting:
        wait_for(asked.exists)
        broken.touch()
        assert "Still waiting: squeue failed: Socket timed out" in waiting.stderr.readline()
        slurm.run("scontrol", "release", job)
        broken.unlink()
        assert waiting.wait(90) == 0


def test_under_a_sites_limit_wait_does_not_report_the_run_before(slurm, tmp_path):
    (tmp_path / "site.toml").write_text("[limits]\nmin_interval_seconds = 5")
    job = slurm.submit(script='[ "$SLURM_RESTART_COUNT" ]', user=None)
    slurm.wait_for_state(job, "FAILED")
    assert llview("wait", job).returncode == 3
    slurm.run("scontrol", "requeue", job)
    slurm.run("scontrol", "update", f"job={job}", "StartTime=now")
    assert llview("wait", job).returncode == 0
