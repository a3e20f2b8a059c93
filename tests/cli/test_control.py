"""The actions on the lab's Slurm. Slurm's own listing says what they did."""

import json
import os
import pty
import subprocess
import time

import pytest

from tests.support.command import PROGRAM, llview, over_ssh, write_user_config
from tests.support.slurm import accounted, tasks_by_state, wrap
from tests.support.waiting import wait_for


def act(lab, *arguments, env=None):
    """As labuser, over SSH. Gives the exit status, and id -> (result, message)."""
    done = llview(*arguments, "--yes", "--format", "json", *over_ssh(lab), env=env)
    found = {row["id"]: (row["result"], row["message"]) for row in json.loads(done.stdout)}
    return done.returncode, found


@pytest.fixture
def array(slurm):
    job = slurm.submit("-J", "sweep", "--array=1-100%4")
    slurm.wait_for_state(job, "RUNNING", 4)
    return job


def test_a_range_of_tasks_is_cancelled_in_one_call(slurm, array, tmp_path, home):
    log = tmp_path / "calls"
    scancel = wrap(tmp_path, "scancel", f'echo "$@" >> {log}; exec $real "$@"')
    write_user_config(home, f'[commands]\nscancel = "{scancel}"')
    done = llview("cancel", f"{array}_[20-39]", "--yes", "--all-users")
    assert done.returncode == 0, done.stderr
    assert log.read_text() == f"--verbose {array}_[20-39]\n"
    assert tasks_by_state(slurm, array) == {
        "RUNNING": {1, 2, 3, 4},
        "PENDING": {*range(5, 20), *range(40, 101)},
    }


def test_a_filter_hits_only_the_tasks_that_it_names(slurm, ssh_lab, array):
    status, found = act(ssh_lab, "cancel", "--filter", f"id:{array}_[4-9]")
    assert (status, set(found)) == (0, {f"{array}_4", f"{array}_[5-9]"})
    wait_for(lambda: tasks_by_state(slurm, array)["RUNNING"] == {1, 2, 3, 10})
    assert act(ssh_lab, "cancel", "--filter", "sweep status:pending")[0] == 0
    assert tasks_by_state(slurm, array).keys() <= {"RUNNING", "CANCELLED"}
    assert tasks_by_state(slurm, array)["RUNNING"] == {1, 2, 3, 10}


def test_scancel_variables_neither_widen_nor_narrow(slurm):
    first, second = (slurm.submit("-H", "-J", name, user=None) for name in ("one", "two"))
    env = {"SCANCEL_NAME": "two", "SCANCEL_STATE": "RUNNING", "SCANCEL_INTERACTIVE": "true"}
    assert llview("cancel", first, "--yes", env=env).returncode == 0
    assert (slurm.states(first), slurm.states(second)) == (["CANCELLED"], ["PENDING"])


def test_refusals_come_in_slurms_words_job_by_job(slurm, ssh_lab):
    mine, theirs = slurm.submit("-H"), slurm.submit("-H", user="labuser2")
    tasks = slurm.submit("-H", "--array=1-5", user="labuser2")
    status, found = act(ssh_lab, "cancel", theirs, mine, f"{tasks}_[2-3]", "999999", "--all-users")
    assert status == 1
    assert found == {
        mine: ("done", None),
        theirs: ("refused", "Access/permission denied"),
        f"{tasks}_[2-3]": ("refused", "Access/permission denied"),
        "999999": ("skipped", "it is not in the queue"),
    }
    assert (slurm.states(mine), slurm.states(theirs)) == (["CANCELLED"], ["PENDING"])
    status, found = act(ssh_lab, "release", theirs, f"{tasks}_[2-3]", "--all-users")
    assert (status, set(found.values())) == (1, {("refused", "Invalid user id")})


def test_others_jobs_are_left_alone_even_by_root(slurm):
    theirs, mine = slurm.submit("-H", "-J", "same"), slurm.submit("-H", "-J", "same", user=None)
    done = llview("cancel", theirs, "--yes")
    assert done.returncode == 1
    assert "it is labuser's, and --all-users was not given" in done.stderr
    assert llview("cancel", "--filter", "name=same", "--yes").returncode == 0
    assert (slurm.states(theirs), slurm.states(mine)) == (["PENDING"], ["CANCELLED"])


def test_hold_release_suspend_resume_and_requeue(slurm, ssh_lab):
    def shown(field):
        return slurm.run("squeue", "-h", "-t", "all", "-j", job, "-O", field).strip()

    job = slurm.submit("--begin=now+1hour")
    assert act(ssh_lab, "hold", job) == (0, {job: ("done", None)})
    assert shown("Reason") == "JobHeldUser"
    assert act(ssh_lab, "release", job)[0] == 0
    assert shown("Reason") != "JobHeldUser"
    slurm.run("scontrol", "update", f"job={job}", "StartTime=now")
    slurm.wait_for_state(job, "RUNNING")
    assert act(ssh_lab, "hold", job) == (1, {job: ("skipped", "only a waiting job can be held")})
    assert act(ssh_lab, "suspend", job) == (1, {job: ("refused", "Access/permission denied")})
    for action, state in (("suspend", "SUSPENDED"), ("resume", "RUNNING")):
        assert llview(action, job, "--yes", "--all-users").returncode == 0
        assert slurm.states(job) == [state]
    assert act(ssh_lab, "requeue", job)[0] == 0
    wait_for(lambda: shown("RestartCnt") == "1")


def test_a_heterogeneous_job_goes_as_a_whole(slurm, ssh_lab):
    job = slurm.submit("-H", "-n1", ":", "-n1")
    status, found = act(ssh_lab, "cancel", f"{job}+1")
    assert (status, found[f"{job}+1"][0]) == (1, "refused")
    assert "individual component" in found[f"{job}+1"][1]
    assert act(ssh_lab, "cancel", job) == (0, {f"{job}+{n}": ("done", None) for n in (0, 1)})
    assert slurm.states(job) == ["CANCELLED"] * 2


def test_cancelling_the_first_component_lists_all_that_end_with_it(slurm, ssh_lab):
    job = slurm.submit("-H", "-n1", ":", "-n1")
    assert act(ssh_lab, "cancel", f"{job}+0", "--dry-run")[1] == {
        f"{job}+0": ("planned", None),
        f"{job}+1": ("planned", "it goes with the others"),
    }
    assert act(ssh_lab, "cancel", f"{job}+0") == (0, {f"{job}+{n}": ("done", None) for n in (0, 1)})
    assert slurm.states(job) == ["CANCELLED"] * 2


def test_a_requeue_lists_the_finished_component_that_it_revives(slurm, ssh_lab):
    job = slurm.submit("-n1", ":", "-n1")
    slurm.wait_for_state(job, "RUNNING", 2)
    slurm.run("scancel", f"{job}+1")
    slurm.wait_for_state(job, "CANCELLED")
    assert act(ssh_lab, "rerun", f"{job}+1")[1] == {
        f"{job}+1": ("skipped", "other components of it have not ended")
    }
    assert set(act(ssh_lab, "requeue", f"{job}+0", "--dry-run")[1]) == {f"{job}+0", f"{job}+1"}


def test_a_filter_on_the_reason_takes_only_the_held_tasks(slurm, ssh_lab, array):
    assert act(ssh_lab, "hold", f"{array}_[20-22]")[0] == 0
    assert act(ssh_lab, "cancel", "--filter", "reason:JobHeldUser")[0] == 0
    assert tasks_by_state(slurm, array)["PENDING"] == {*range(5, 20), *range(23, 101)}


def test_an_id_opens_the_profile_that_it_names(slurm, ssh_lab, home):
    job = slurm.submit("-H")
    write_user_config(home, f'[clusters.far]\nssh = "lab"\nssh_config = "{ssh_lab.ssh_config}"')
    done = llview("cancel", f"far:{job}", "--yes")
    assert done.returncode == 0, done.stderr
    assert slurm.states(job) == ["CANCELLED"]


@pytest.mark.parametrize(
    ("reach", "expected"),
    [("all", {"script", "step"}), ("script", {"script"}), ("steps", {"step"})],
)
def test_a_signal_reaches_what_was_asked_for(slurm, ssh_lab, job_folder, reach, expected):
    def listener(name):
        return f'trap "touch {name}" USR1; touch {name}-ready; while :; do sleep 0.1; done'

    script = f"srun sh -c '{listener('step')}' & {listener('script')}"
    job = slurm.submit("-D", job_folder, script=script)
    wait_for(lambda: len(list(job_folder.glob("*-ready"))) == 2)
    assert act(ssh_lab, "signal", job, "-s", "sigusr1", "--to", reach)[0] == 0
    wait_for(lambda: all((job_folder / name).exists() for name in expected))
    assert {path.name for path in job_folder.iterdir() if "-" not in path.name} == expected


@pytest.mark.parametrize("requeue", ["--requeue", "--no-requeue"])
def test_rerun_takes_the_failed_tasks_alone(slurm, ssh_lab, job_folder, requeue):
    script = "exit $(( SLURM_ARRAY_TASK_ID % 2 ))"
    job = slurm.submit("-J", "odd", "-D", job_folder, "--array=1-5", requeue, script=script)
    slurm.wait_for_state(job, "FAILED", 3)
    slurm.wait_for_state(job, "COMPLETED", 2)
    status, found = act(ssh_lab, "rerun", job)
    result, message = found[f"{job}_[1,3,5]"]
    assert (status, result) == (0, "done")
    if requeue == "--requeue":
        assert tasks_by_state(slurm, job) == {"PENDING": {1, 3, 5}, "COMPLETED": {2, 4}}
    else:
        new = message.removeprefix("submitted again as ").partition("_")[0]
        wait_for(lambda: tasks_by_state(slurm, new) == {"FAILED": {1, 3, 5}})


def test_nothing_changes_without_a_yes(slurm, tmp_path):
    job = slurm.submit("-H", "-J", "yy[/data]\n\x1b[31m", user=None)
    assert llview("cancel", job).returncode == 2
    looked = llview("cancel", job, "--dry-run")
    assert looked.returncode == 0
    assert r"yy[/data]\n\e[31m  root  pending  would be cancelled" in looked.stdout
    assert llview("cancel", "--filter", " ", "--yes").returncode == 2
    refused = llview("cancel", job, "--yes", "--read-only")
    assert (refused.returncode, "Read-only" in refused.stderr) == (1, True)
    (tmp_path / "site.toml").write_text("[limits]\nread_only = true")
    assert "Read-only" in llview("cancel", job, "--yes").stderr
    assert slurm.states(job) == ["PENDING"]


def answered(*arguments, answer, meanwhile=lambda: None):
    """On a terminal. Gives the exit status and all that was shown."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen([PROGRAM, *arguments], stdin=theirs, stdout=theirs, stderr=theirs)
    shown = b""
    while b"(yes/no)" not in shown:
        shown += os.read(ours, 4096)
    meanwhile()
    os.write(ours, answer)
    status = process.wait(60)
    shown += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return status, shown.decode()


def test_the_question_names_the_tasks_and_spares_one_that_starts_meanwhile(slurm, ssh_lab, array):
    arguments = ("cancel", f"{array}_[5-100]", *over_ssh(ssh_lab))
    status, shown = answered(*arguments, answer=b"\n")
    assert status == 1
    assert f"Cancel 96 tasks of array {array}?" in shown
    assert f"{array}_[1-4]" in shown
    assert len(tasks_by_state(slurm, array)["PENDING"]) == 96

    def start_the_next():
        slurm.run("scancel", f"{array}_1")
        wait_for(lambda: 5 in tasks_by_state(slurm, array)["RUNNING"])

    status, shown = answered(*arguments, answer=b"y\n", meanwhile=start_the_next)
    assert (status, f"{array}_5: it is no longer pending" in shown) == (1, True)
    assert tasks_by_state(slurm, array)["RUNNING"] == {2, 3, 4, 5}
    assert "PENDING" not in tasks_by_state(slurm, array)


def test_a_command_that_hangs_leaves_the_result_unknown(slurm, tmp_path, home):
    job = slurm.submit("-H", user=None)
    write_user_config(home, f'[commands]\nscancel = "{wrap(tmp_path, "scancel", "sleep 60")}"')
    done = llview("cancel", job, "--yes", "--timeout", "2", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)[0]["result"]) == (1, "unknown")


def test_an_id_on_two_clusters_is_refused_until_one_is_named(slurm, ssh_lab):
    job = slurm.submit("-H")
    both = (*over_ssh(ssh_lab), "--ssh", "lab2", "--yes")
    done = llview("cancel", job, *both)
    assert (done.returncode, f"Write lab:{job} or lab2:{job}" in done.stderr) == (1, True)
    assert slurm.states(job) == ["PENDING"]
    assert llview("cancel", f"lab:{job}", *both).returncode == 0
    assert slurm.states(job) == ["CANCELLED"]


def restarts(lab, array):
    return set(lab.run("squeue", "-h", "-t", "all", "-j", array, "-O", "RestartCnt").split())


def test_cancelled_tasks_under_the_arrays_bare_id_never_drag_the_rest_along(slurm, ssh_lab, array):
    slurm.run("scancel", f"{array}_[5-100]")
    wait_for(lambda: array in slurm.run("squeue", "-h", "-t", "CA", "-o", "%i").split())
    assert act(ssh_lab, "rerun", array)[0] == 1
    status, found = act(ssh_lab, "requeue", "--filter", f"id:{array} state:cancelled")
    assert (status, list(found), found[array][0]) == (0, [array], "skipped")
    assert tasks_by_state(slurm, array)["RUNNING"] == {1, 2, 3, 4}
    assert restarts(slurm, array) == {"0"}


def test_some_of_a_cancelled_range_are_submitted_anew_and_only_once(slurm, ssh_lab, job_folder):
    job = slurm.submit("-D", job_folder, "--array=0-9%1")
    slurm.wait_for_state(job, "RUNNING")
    slurm.run("scancel", job)
    accounted(slurm, job)
    result, message = act(ssh_lab, "rerun", f"{job}_[2-3]")[1][f"{job}_[2-3]"]
    new = message.removeprefix("submitted again as ").partition("_")[0]
    assert (result, set().union(*tasks_by_state(slurm, new).values())) == ("done", {2, 3})
    assert restarts(slurm, job) == {"0"}
    again = {f"{job}_[2-3]": ("skipped", f"it was already submitted again, as {new}")}
    assert act(ssh_lab, "rerun", f"{job}_[2-3]") == (1, again)


def test_a_rerun_spares_a_job_that_was_requeued_meanwhile(slurm, ssh_lab):
    job = slurm.submit(script='[ "$SLURM_RESTART_COUNT" ] && sleep 600')
    slurm.wait_for_state(job, "FAILED")
    ended = time.time()

    def requeue():
        # Slurm kills a run that starts within the second in which the last one ended.
        wait_for(lambda: time.time() > ended + 2)
        slurm.run("scontrol", "requeue", job)
        slurm.run("scontrol", "update", f"job={job}", "StartTime=now")
        slurm.wait_for_state(job, "RUNNING")

    status, _ = answered("rerun", job, *over_ssh(ssh_lab), answer=b"y\n", meanwhile=requeue)
    assert (status, slurm.states(job), restarts(slurm, job)) == (1, ["RUNNING"], {"1"})


def test_a_held_job_has_no_expected_start(slurm, ssh_lab):
    job = slurm.submit("--begin=now+1hour")

    def expected():
        (row,) = json.loads(llview("jobs", "--format", "json").stdout)
        return row["expected_start"]

    assert expected() is not None
    assert act(ssh_lab, "hold", job)[0] == 0
    assert expected() is None
