"""`stacks` and `debug` on processes of this host."""

import contextlib
import csv
import io

import pytest

from tests.support.command import failure, llview, rows, write_user_config
from tests.support.debugging import MPI_ENV, Running, build, line_of
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def waiting(tmp_path):
    with contextlib.closing(Running(build("shapes.c", tmp_path))) as running:
        yield running


def test_stacks_as_json_and_csv_with_a_warning_for_a_rank_that_has_gone(waiting, tmp_path):
    pids = ("--pid", "4194000", "--pid", str(waiting.pid))
    (stack,) = rows("stacks", *pids)
    assert stack | {"nodes": 0} == {
        **{"ranks": "1", "count": 1, "frames": ["main", "pause"], "nodes": 0},
        **{
            "files": [str(tmp_path / "shapes.c"), None],
            "lines": [line_of("shapes.c", "ready"), None],
        },
    }
    done = llview("stacks", *pids, "--format", "csv")
    assert done.stderr == "Warning: Rank 0: the process has ended\n"
    assert next(csv.DictReader(io.StringIO(done.stdout)))["frames"] == "main;pause"
    assert "the process has ended" in failure("stacks", *pids[:2])


def test_of_a_remote_default_cluster_only_read_only_mode_holds_here(waiting, home):
    pid, gdb = ("--pid", str(waiting.pid)), 'commands = { gdb = "/absent/gdb" }\n'

    def failure_here(*options):
        done = llview("stacks", *pid, *options)
        warning, error = done.stderr.splitlines()
        assert done.returncode == 1
        assert warning == "Warning: This works on this host. For work, add --cluster work."
        return error

    start = 'default_cluster = "work"\n[clusters.work]\n'
    remote = start + 'ssh = "work.invalid"\n'
    write_user_config(home, remote + gdb)
    assert rows("stacks", *pid)[0]["frames"] == ["main", "pause"]
    assert "Read-only" in failure_here("--read-only")
    write_user_config(home, remote + "limits = { read_only = true }")
    assert "Read-only" in failure_here()
    write_user_config(home, gdb + remote)
    assert "/absent/gdb" in failure_here()
    write_user_config(home, start + gdb)
    assert "/absent/gdb" in failure("stacks", *pid)


def test_a_job_without_a_batch_system(tmp_path):
    script = tmp_path / "job.sh"
    script.write_text(f"#!/bin/sh\nmpirun --oversubscribe -n 3 {build('deadlock.c', tmp_path)}\n")
    direct = ("--backend", "direct")
    job = llview("submit", script, *direct, cwd=tmp_path, env=MPI_ENV).stdout.strip()
    try:
        wait_for(lambda: llview("log", job, *direct).stdout.count("pid") == 3)
        found = [(one["ranks"], one["frames"][-1]) for one in rows("stacks", job, *direct)]
        assert found == [("1", "read"), ("0,2", "MPI_Barrier")]
    finally:
        llview("cancel", job, "--yes", *direct)


def test_commands_on_standard_input(tmp_path):
    commands = "\ufeff# as saved on Windows\r\nbreak share\r\ncontinue\r\nnext\r\nprint part\r\n"
    commands += "set odd 1\r\nfocus odd\r\nframe main\r\nprint rounds\r\n"
    argv = ("debug", "--tasks", "3", "--wait", "50", "--", build("ring.c", tmp_path), "7")
    done = llview(*argv, stdin=None, input=commands, env=MPI_ENV)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.partition("> next\n")[2].endswith(
        f"0-2: stopped in share at ring.c:{line_of('ring.c', 'product')}\n"
        "> print part\npart (double)\n  0-1: 1.5\n  2: nan\n"
        "  min 1.5, max 1.5, mean 1.5, without the NaN of rank 2\n"
        "> set odd 1\nodd: 1\n> focus odd\n> frame main\n> print rounds\nrounds (int)\n  1: 7\n"
    )
    assert "| rank 2 pid" in done.stdout


def test_an_attached_script_warns_and_stops_at_its_first_failure(waiting):
    orders = ("-x", "sheet table", "-x", "break main", "-x", "print absent", "-x", "status")
    done = llview("debug", "--pid", str(waiting.pid), *orders)
    assert "  0: 1  2  3\n  1: 4  5  6\n" in done.stdout and "> status" not in done.stdout
    warning, error = done.stderr.splitlines()
    assert "If gdb is then killed" in warning and 'No symbol "absent"' in error
    assert (done.returncode, waiting.process.poll()) == (1, None)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("stacks", "Give either a job's ID or --pid"),
        ("stacks 1 --pid 1", "Give either"),
        ("stacks --pid 1 --step 0", "go with a job's ID"),
        ("stacks --pid 1 --demo", "needs a real host"),
        ("stacks 1 --ranks 3-1", "is empty"),
        ("debug -n 2", "-- and a program"),
        ("debug --tasks 2 heat", "debug --tasks 2 -- heat"),
        ("debug --tasks=2 heat", "debug --tasks=2 -- heat"),
        ("debug --pid 1 -- true", "do not go with a program"),
        ("debug -- true", "give commands with -x"),
        ("debug -x jump -- true", "'jump' is not a command"),
        ("debug -x delete -- true", "Write: delete NUMBER"),
    ],
)
def test_wrong_calls(words, cause):
    done = llview(*words.split())
    assert done.returncode == 2 and cause in done.stderr
