"""`history` and `wait` on the lab's Slurm, against what sacct and the jobs themselves say."""

import json
import re
import socket
import subprocess
import time
from datetime import datetime

import pytest

from llview_tui.cli.listings import Found, print_found
from llview_tui.model.outcome import history_fields
from tests.support import elements
from tests.support.command import PROGRAM, by, llview, over_ssh, rows, write_user_config
from tests.support.slurm import (
    HOSTILE_NAMES,
    accounted,
    forgetful_squeue,
    table,
    tasks_by_state,
    wrap,
)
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


def test_an_exit_code_that_sacct_cuts_stays_as_the_queue_showed_it(slurm, ssh_lab):
    codes = {slurm.submit(script=f"exit {code}"): code for code in (11, 128, 139, 255)}
    said = [accounted(slurm, job, "ExitCode")[0][0] for job in codes]
    assert said == ["11:0", "0:0", "11:0", "127:0"]
    for _ in range(2):
        found = history(*over_ssh(ssh_lab))
        assert {job: found[job]["exit_code"] for job in codes} == codes
        assert all(found[job]["cpu_time_seconds"] is not None for job in codes)


def test_a_cancelled_job_has_the_exit_code_that_the_queue_shows(slurm, ssh_lab, job_folder):
    traps = {"-": 143, "'exit 0'": 0, "'exit 5'": 5}
    codes = {
        slurm.submit(script=f"trap {trap} TERM; touch {job_folder}/{code}; sleep 3000 & wait"): code
        for trap, code in traps.items()
    }
    wait_for(lambda: all((job_folder / str(code)).exists() for code in traps.values()))
    slurm.run("scancel", *codes)
    for job in codes:
        slurm.wait_for_state(job, "CANCELLED")
    queue = by("id", rows("jobs", "--all"))
    assert queue[next(iter(codes))]["exit_code"] == 143

    def stored():
        found = history(*over_ssh(ssh_lab))
        settled = all(found[job]["cpu_time_seconds"] is not None for job in codes)
        return settled and {job: found[job]["exit_code"] for job in codes}

    wait_for(lambda: stored() == {job: queue[job]["exit_code"] for job in codes})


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


def test_what_keep_jobs_cut_off_is_asked_for_again_once_there_is_room(slurm, tmp_path, home):
    jobs = []
    for _ in range(3):
        jobs.append(slurm.submit(script="true", user=None))
        (ended,), *_ = accounted(slurm, jobs[-1], "End")
        wait_for(lambda end=ended: time.time() > datetime.fromisoformat(end).timestamp() + 1)
    log, blind = tmp_path / "calls", tmp_path / "blind"
    # The minutes that every call asks about again would bring the jobs back by themselves.
    script = f'echo "$@" >> {log}; case "$*" in *endtime=now*) [ -e {blind} ] && '
    sacct = wrap(tmp_path, "sacct", script + 'set -- "$@" --name=none;; esac; exec $real "$@"')
    squeue = wrap(tmp_path, "squeue", 'exec $real "$@" --name=none')

    def kept(most, *arguments):
        commands = f'[commands]\nsacct = "{sacct}"\nsqueue = "{squeue}"'
        write_user_config(home, f"{commands}\n[history]\nkeep_jobs = {most}")
        log.write_text("")
        done = llview("history", "--format", "json", *arguments)
        return [row["id"] for row in json.loads(done.stdout)], done.stderr

    assert kept(1)[0] == jobs[2:]
    blind.touch()
    listed, said = kept(1, "--from", "yesterday")
    assert (listed, "keeps 1 job; see keep_jobs" in said) == (jobs[2:], True)
    assert not re.search("--endtime=[0-9]", log.read_text())
    assert kept(3)[0] == jobs


def test_a_task_that_left_a_cancelled_range_counts_once(slurm):
    array = slurm.submit("-H", "--array=1-12", script="true", user=None)
    wait_for(lambda: table(slurm, "sacct", "-j", array))
    slurm.run("scontrol", "release", f"{array}_5")
    wait_for(lambda: tasks_by_state(slurm, array).get("COMPLETED"))
    slurm.run("scancel", array)
    accounted(slurm, array)
    found = {job: row["cause"] for job, row in history().items() if job.startswith(f"{array}_")}
    assert found == {f"{array}_5": "COMPLETED", f"{array}_[1-4,6-12]": "CANCELLED"}


def test_a_database_that_is_down_is_told_plainly(slurm, tmp_path, home):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port, settings = closed.getsockname()[1], tmp_path / "slurm.conf"
        real = (slurm.folder / "slurm" / "slurm.conf").read_text()
        settings.write_text(re.sub("(?<=AccountingStoragePort=).*", str(port), real))
        sacct = wrap(tmp_path, "sacct", f'SLURM_CONF={settings} exec $real "$@"')
        write_user_config(home, f'[commands]\nsacct = "{sacct}"')
        said = [llview(*call).stderr for call in (["history"], ["why", "99999999"])]
    plain = f": Slurm's accounting database (slurmdbd at 127.0.0.1:{port}) cannot be reached"
    assert all(one.endswith(f"{plain}: Connection refused. Try again later.\n") for one in said)


def test_an_account_that_has_only_the_end_so_far_keeps_the_jobs_name(slurm, tmp_path, home):
    job = slurm.submit("-J", "brief", script="exit 4", user=None)
    accounted(slurm, job)
    # For up to five seconds after a short job, sacct prints it so.
    early = "sed 's/brief/allocation/; s/\\x1fbatch\\x1f/\\x1f\\x1f/'"
    sacct = wrap(tmp_path, "sacct", f'$real "$@" | {early}')
    write_user_config(home, f'[commands]\nsacct = "{sacct}"')
    row = history()[job]
    assert (row["name"], row["exit_code"], row["cpu_time_seconds"] is None) == ("brief", 4, False)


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
    # Slurm kills a job that starts again within the second in which it ended.
    ((ended,),) = table(slurm, "squeue", "-t", "all", "-j", job, "-o", "%e")
    wait_for(lambda: time.time() > datetime.fromisoformat(ended).timestamp() + 1)
    slurm.run("scontrol", "requeue", job)
    slurm.run("scontrol", "update", f"job={job}", "StartTime=now")
    assert llview("wait", job).returncode == 0


def test_only_the_table_has_plain_words_for_exit(capsys):
    fields = history_fields(0)
    ended = [elements.job(1, "EXIT", state="TIMEOUT"), elements.job(2, "EXIT", state="CANCELLED")]
    printed = {}
    for form in ("table", "csv", "json"):
        print_found([Found(fields, ended, 0)], fields, ("id", "status"), form, name_clusters=False)
        printed[form] = capsys.readouterr().out
    assert printed["table"].split()[-4:] == ["1", "failed", "2", "cancelled"]
    assert (printed["csv"].count(",EXIT,"), printed["json"].count('"EXIT"')) == (2, 2)
