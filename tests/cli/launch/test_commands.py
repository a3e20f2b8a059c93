import contextlib
import os
import pty
import select
import subprocess
import sys
from functools import partial

import pytest

from benchmarks.terminal import Terminal
from tests.support.command import PROGRAM, by, failure, llview, over_ssh, rows
from tests.support.launching import AWKWARD, asked, queued, script_of
from tests.support.waiting import wait_for


@pytest.fixture
def project(home, monkeypatch):
    monkeypatch.chdir(home)
    (home / "job.sh").write_text('#!/bin/sh\n#SBATCH -t 5 -n 2\nprintf "%s|" "$@" "$A" >result\n')
    return home


def submitted(*arguments):
    done = llview(*arguments)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip().isdecimal()
    return done.stdout.strip()


def test_submit_fetch_and_resubmit_over_ssh(slurm, ssh_lab, project, job_folder):
    source = over_ssh(ssh_lab)
    flags = ("--folder", job_folder, "--tasks", "3", "--env", "A=$(b) c", "--fetch", "result")
    job = submitted("submit", *source, "job.sh", *flags, "--save", "mine", "--", *AWKWARD)
    assert asked(slurm, job, "Name", "TimeLimit", "NumTasks") == ["mine", "5:00", "3"]
    slurm.wait_for_state(job, "COMPLETED")
    assert llview("fetch", job, *source, cwd="/").returncode == 0
    assert (project / "result").read_text() == "|".join([*AWKWARD, "$(b) c", ""])
    assert "nothing matches absent" in failure("fetch", job, "absent", *source)

    again = submitted("resubmit", job, *source, "--time-limit", "1h", "--set", "options=-H")
    assert asked(slurm, again, "TimeLimit", "NumTasks") == ["1:00:00", "3"]
    saved = submitted("submit", "--config", "mine", *source, "--set", "options=-H", "other")
    assert "set -- other\n" in script_of(slurm, saved)
    assert [one["name"] for one in rows("configs")] == ["mine"]
    assert "already a configuration" in failure("submit", "job.sh", "--save", "mine")


def test_results_come_from_where_the_job_worked(slurm, project):
    (project / "there").mkdir()
    (project / "result").write_text("unrelated")
    (project / "job.sh").write_text("#!/bin/sh\n#SBATCH --chdir=there\necho made >result\n")
    job = submitted("submit", "job.sh", "--fetch", "result")
    slurm.wait_for_state(job, "COMPLETED")
    assert llview("fetch", job, "--into", "got").returncode == 0
    assert (project / "got" / "result").read_text() == "made\n"


def test_resubmit_tells_of_an_edited_script_and_keeps_one_that_was_piped(slurm, project):
    job = submitted("submit", "job.sh", "--set", "options=-H")
    assert not llview("resubmit", job, "--dry-run").stderr
    (project / "job.sh").write_text("#!/bin/sh\n: mended\n")
    done = llview("resubmit", job)
    assert f"job.sh has changed since job {job}" in done.stderr
    assert ": mended" in script_of(slurm, done.stdout.strip())

    argv = [PROGRAM, "submit", "/dev/stdin"]
    job = subprocess.check_output(argv, input="#SBATCH -H\n: piped\n", text=True).strip()
    with subprocess.Popen(
        [PROGRAM, "resubmit", job], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as again:
        assert again.wait(30) == 0
        assert ": piped" in script_of(slurm, again.stdout.read().strip())


def test_a_dry_run_prints_the_script_and_changes_nothing(slurm, project):
    flags = ("job.sh", "--folder", "new", "--build", "touch built", "--set", "options=--hold")
    shown = llview("submit", *flags, "--save", "x", "--dry-run").stdout
    assert (os.listdir(project), queued(slurm)) == (["job.sh"], [])  # noqa: PTH208
    assert script_of(slurm, submitted("submit", *flags, "--save", "x")) == shown


def test_a_wrong_account_or_qos_is_doubted_though_slurm_takes_it(slurm, ssh_lab, project):
    def warnings(*options):
        done = llview("submit", "job.sh", "--dry-run", *options, *over_ssh(ssh_lab))
        assert done.returncode == 0
        return done.stderr

    assert "You have no account phisics, only " in warnings("--account", "phisics")
    assert "You have no QoS fast, only normal" in warnings("--set", "qos=fast")
    assert "You have no" not in warnings("--account", "Physics", "--set", "qos=normal")


def test_what_cannot_be_launched_fails_in_one_line(slurm, project):
    assert "gpu allows at most 12h" in failure("submit", "job.sh", "--queue=gpu", "--time-limit=1d")
    assert "no such attribute" in failure("submit", "job.sh", "--set", "colour=red")
    assert "No such file" in failure("submit", "absent.sh")
    assert "not a script" in failure("submit", "/bin/true")
    assert "no saved configuration" in failure("submit", "--config", "absent")
    assert "Not a directory" in failure("submit", "job.sh", "--folder", "job.sh/x")
    assert "Read-only" in failure("submit", "job.sh", "--read-only", "--build", "touch built")
    assert llview("submit").returncode == llview("submit", "job.sh", "--env", "A").returncode == 2
    assert not queued(slurm)


def test_the_clusters_attributes_are_listed(slurm, ssh_lab):
    listed = by("name", rows("configs", "--attributes", *over_ssh(ssh_lab)))
    assert (listed["queue"]["default"], listed["queue"]["choices"]) == ("batch", ["batch", "gpu"])
    assert sorted(listed["account"]["choices"]) == ["chemistry", "physics"]
    assert listed["gpu_kind"]["choices"] == ["a100"]


def in_terminal(*arguments):
    """Types into the shell that the command opens; returns its status and all that was shown."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    shown = bytearray()

    def shows(*parts):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 4096))
        return any(part in shown for part in parts)

    with subprocess.Popen([PROGRAM, *arguments], start_new_session=True, **streams) as process:
        try:
            wait_for(lambda: shows(b"$ ", b"# ") or process.poll() is not None)
            os.write(ours, b'echo "<$SLURMD_NODENAME $CUDA_VISIBLE_DEVICES $A $PWD>"; exit 3\n')
            wait_for(lambda: shows() or process.poll() is not None)
            shows()
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    return process.returncode, shown.decode()


@pytest.mark.parametrize("remote", [False, True])
def test_a_shell_opens_in_a_new_job_and_in_a_running_one(slurm, ssh_lab, job_folder, remote):
    source = over_ssh(ssh_lab) if remote else ()
    options = "options=-wnode02 --signal=B:USR1@60"
    flags = ("--folder", job_folder, "--env", "A=$(b)", "--tasks", "2", "--set", options)
    status, shown = in_terminal("submit", "--interactive", *flags, *source)
    assert (status, f"<node02  $(b) {job_folder}>" in shown) == (3, True), shown

    options = ("-D", job_folder, "-pgpu", "-N2", "-G8", "--mem=1G")
    job = slurm.submit(*options, user="labuser" if remote else None, script="srun sleep 300")
    slurm.wait_for_state(job, "RUNNING")
    status, shown = in_terminal("shell", job, "--node", "gpu02", *source)
    assert (status, f"<gpu02 0,1,2,3  {job_folder}>" in shown) == (3, True), shown
    assert "not on node01" in failure("shell", job, "--node", "node01", *source)


def test_the_interface_lends_its_terminal_to_a_shell_and_comes_back(slurm, job_folder):
    job = slurm.submit("-J", "my-run", "-w", "node02", "-D", job_folder, user=None)
    slurm.wait_for_state(job, "RUNNING")
    env = {**os.environ, "TERM": "xterm-256color", "SHELL": "/bin/sh"}
    terminal = Terminal([sys.executable, "-m", "llview_tui"], env, (100, 30))

    def sees(pattern):
        shown = terminal.shows(pattern) or terminal.wait(lambda: terminal.shows(pattern), 30)
        assert shown, "\n".join(terminal.lines())

    with contextlib.closing(terminal):
        sees("my-run")
        terminal.send(b"!")
        sees(f"(?s)A shell in job {job} on node02.*[#$] ")
        terminal.send(b'echo "<$SLURM_JOB_ID $SLURMD_NODENAME>"\r')
        sees(f"<{job} node02>")
        terminal.send(b"exit\r")
        assert terminal.wait(lambda: terminal.shows("my-run") and not terminal.shows(f"<{job}"), 30)
        terminal.send(b"2")
        sees("node06")
        terminal.send(b"q")
        assert terminal.process.wait(30) == 0


def test_a_dash_is_standard_input(slurm, project):
    job = subprocess.check_output([PROGRAM, "submit", "-", "a"], input=b"#SBATCH -H\r\n: piped\r\n")
    assert script_of(slurm, job.decode().strip()).endswith("set -- a\n\n: piped\n")
    assert "Standard input is empty" in failure("submit", "-")


def test_an_interactive_job_is_no_array(slurm, project):
    assert "cannot be an array" in failure("submit", "--interactive", "--array=1-3")
    (project / "job.sh").write_text("#SBATCH -a 1-3\ntrue\n")
    assert "runs once" in llview("submit", "job.sh", "--interactive", "--dry-run").stderr


def test_ctrl_c_after_an_interactive_launch_goes_back_to_the_form(slurm, project):
    (project / "launch.toml").write_text('format = 1\ncommands = "echo my-run"\n')
    env = {**os.environ, "TERM": "xterm-256color"}
    terminal = Terminal([sys.executable, "-m", "llview_tui"], env, (100, 30))
    steps = (("batch|Jobs", b"n"), ("launch.toml", b"j\r"), ("Commands", b"\x14"))
    with contextlib.closing(terminal):
        for pattern, keys in (*steps, ("Press Enter", b"\x03"), ("Commands +echo my-run", b"")):
            shown = terminal.shows(pattern) or terminal.wait(partial(terminal.shows, pattern), 30)
            assert shown, "\n".join(terminal.lines())
            terminal.send(keys)
        assert terminal.process.poll() is None
