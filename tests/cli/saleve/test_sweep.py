import csv
import json
import os
import signal
import subprocess

import pytest

from tests.support.command import PROGRAM, failure, llview, over_ssh, rows, write_user_config
from tests.support.saleve import gate, names_in
from tests.support.saleve_server import client_env, serving
from tests.support.slurm import wrap

pytestmark = pytest.mark.slow

PRODUCT = ("sh", "-c", "echo product=$(({a} * {b}))")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


def sweep(*arguments, env=None):
    done = llview("saleve", "sweep", "--format", "json", *arguments, env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def model(folder):
    (folder / "model").write_text('#!/bin/sh\ncat "$1" >"$2"; echo "$SLURM_JOB_ID"\n')
    (folder / "model").chmod(0o755)
    (folder / "in").mkdir()
    for name in "ab":
        (folder / "in" / name).write_text(name.upper())
    return (
        "-p",
        "x=a,b",
        "--send",
        "in",
        "--fetch",
        "out/{x}",
        "--",
        "./model",
        "in/{x}",
        "out/{x}",
    )


def test_a_grid_and_a_csv_give_one_table(here):
    (here / "b.csv").write_text("b\n10\n-20\n")
    table = sweep("--local", "--csv", "b.csv", "-p", "a=1..2", "--", *PRODUCT)
    assert [(row["a"], row["b"], row["product"]) for row in table] == [
        *((1, 10, 10), (2, 10, 20), (1, -20, -20), (2, -20, -40))
    ]
    assert names_in(here) == ["b.csv"]


def test_the_command_runs_in_this_folder_and_no_shell_reads_it(here):
    value = "$(touch x); *"
    (row,) = sweep("--local", "--into", "logs", "-p", f"v={value}", "--", "touch", "--", "{v}")
    assert (row["status"], names_in(here)) == ("done", [value, "logs"])
    assert names_in(here / "logs") == ["touch.0.stderr", "touch.0.stdout", "touch.csv"]


def test_failures_are_listed_and_can_be_retried(here):
    script = "[ {x} = 1 ] || cat input"
    done = llview("saleve", "sweep", "--local", "-p", "x=1,2", "--", "sh", "-c", script)
    assert (done.returncode, done.stdout.count("failed")) == (1, 1)
    assert "1 of 2 instances failed; instance 1 exited with 1 (cat: input: No" in done.stderr
    assert [row["status"] for row in rows("saleve", "ps", "1")] == ["done", "failed"]
    assert [row["instance"] for row in rows("saleve", "ps", "1", "--filter", "status:failed")] == [
        1
    ]
    assert "No such file" in llview("saleve", "ps", "1", "1").stderr
    (here / "input").write_text("found")
    assert llview("saleve", "retry", "1").stdout == "1 instance will run again.\n"
    assert [row["output"] for row in rows("saleve", "attach", "1")] == ["", "found"]
    assert rows("saleve", "ps", "--filter", "failed>0") == []


def test_an_instance_as_json_and_csv_is_its_row_with_what_it_printed():
    script = "echo a; echo {x}; echo oops >&2; exit 3"
    llview("saleve", "sweep", "--local", "-p", "x=b", "--", "sh", "-c", script)
    (listed,) = rows("saleve", "ps", "1", "--filter", "elapsed<1m reason:exited")
    assert listed["node"] and listed["reason"] == "exited with 3"
    assert f"{listed['elapsed_seconds']:.2f}s" in llview("saleve", "ps", "1").stdout
    assert rows("saleve", "ps", "1", "0") == [
        listed | {"stdout_tail": "a\nb\n", "stderr_tail": "oops\n"}
    ]
    done = llview("saleve", "ps", "1", "0", "--format", "csv")
    (row,) = csv.DictReader(done.stdout.splitlines())
    assert (row["exit_code"], row["stdout_tail"], done.stderr) == ("3", r"a\nb\n", "")


def test_ctrl_c_only_detaches_and_a_kill_asks_first(tmp_path):
    argv = [PROGRAM, "saleve", "sweep", "--local", "-p", "x=1", "--", "sh", "-c"]
    argv.append(": {x}; " + gate(tmp_path / "go"))
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("Task 1: 1 instance on cores of ")
        process.send_signal(signal.SIGINT)
        assert "llview-tui saleve attach 1 --local" in process.stderr.read()
    assert llview("saleve", "kill", "1").returncode == 2
    assert "Read-only" in failure("saleve", "kill", "1", "--read-only")
    assert (
        "would stop and delete task 1 (sh on cores of "
        in llview("saleve", "kill", "1", "--dry-run").stdout
    )
    (task,) = rows("saleve", "ps")
    assert (task["id"], task["running"] + task["waiting"]) == (1, 1)
    assert llview("saleve", "kill", "1", "--yes").returncode == 0
    assert "no task 1" in failure("saleve", "attach", "1")


def test_an_instance_gets_only_its_own_files_and_may_work_among_them(here):
    for case in "ab":
        (here / case).mkdir()
        (here / case / "in").write_text(case)
        (here / case / "state").write_text("old ")
    (here / "mesh").write_text("mesh")
    files = ("--send", "{c}", "--send", "mesh", "--fetch", "{c}/state", "--fetch", "out/{c}/r")
    script = "cat {c}/in mesh | tee out/{c}/r >>{c}/state; echo * out/*"
    table = sweep("--local", "-p", "c=a,b", *files, "--", "sh", "-c", script)
    assert [row["output"] for row in table] == ["a mesh out out/a", "b mesh out out/b"]
    assert [(here / path).read_text() for path in ("b/state", "out/a/r")] == ["old bmesh", "amesh"]


def test_an_output_that_does_not_come_is_named_and_a_links_target_is_left_alone(here):
    (here / "data").write_text("precious")
    (here / "latest").symlink_to("data")
    done = llview("saleve", "sweep", "--local", "-p", "x=1", "--fetch", "latest", "--", "true")
    assert "1 output did not come: latest" in done.stderr
    assert "Older files here have those names" in done.stderr
    sweep("--local", "-p", "x=1", "--fetch", "latest", "--", "touch", "latest")
    assert [(here / name).read_text() for name in ("data", "latest")] == ["precious", ""]
    (here / "out").mkdir()
    arguments = ("--local", "-p", "x=1", "--fetch", "out", "--", "echo", "{x}")
    assert "is a folder" in failure("saleve", "sweep", *arguments)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["2", "3", "--", "echo", "{x}"], "Part the values with commas"),
        (["--", "echo", "{x}", ">", "out"], "write sh -c"),
        (["--", "echo {x} > out"], "write sh -c"),
        (["--fetch", "o{x}", "--", "cat", "notes"], "--send notes takes it along"),
        (["--time-limit", "1h", "--", "echo", "{x}"], "time_limit does not apply"),
    ],
)
def test_a_newcomers_mistake_gets_a_hint(here, arguments, hint):
    (here / "notes").touch()
    assert hint in llview("saleve", "sweep", "--local", "-p", "x=1", *arguments).stderr


def test_several_tasks_are_killed_at_once():
    for program in ("true", "false", "true", "true"):
        llview("saleve", "sweep", "--local", "-p", "x=1", "--", program, "{x}")
    assert "no task 9" in failure("saleve", "kill", "--yes", "1", "9")
    llview("saleve", "kill", "--yes", "1", "3")
    llview("saleve", "kill", "--yes", "--filter", "status:done")
    assert [task["id"] for task in rows("saleve", "ps")] == [2]


def test_a_retry_may_ask_for_more(slurm, job_folder, home):
    write_user_config(home, f'[saleve]\nfolder = "{job_folder}/tasks"')
    script = "echo $SLURM_JOB_PARTITION; [ $SLURM_MEM_PER_NODE -ge {mb} ]"
    how = ("--memory", "100M", "--queue", "gpu")
    llview("saleve", "sweep", *how, "-p", "mb=100,200", "--", "sh", "-c", script)
    assert "no queue nowhere" in failure("saleve", "retry", "1", "--queue", "nowhere")
    llview("saleve", "retry", "1", "--memory", "200M")
    assert [(row["status"], row["output"]) for row in rows("saleve", "attach", "1")] == [
        ("done", "gpu")
    ] * 2


def test_a_cluster_has_its_profiles_name_while_it_answers(slurm, job_folder, home, tmp_path):
    profile = '[clusters.work]\nbackend = "slurm"'
    write_user_config(home, f'[saleve]\nfolder = "{job_folder}/tasks"\n{profile}')
    work = ("--cluster", "work")
    done = llview("saleve", "sweep", *work, "-p", "x=1", "--", "echo", "{x}")
    assert "Task 1: 1 instance on work" in done.stderr
    assert [task["where"] for task in rows("saleve", "ps", *work)] == ["work"]
    doomed = llview("saleve", "kill", "--dry-run", "--filter", "where:work", *work)
    assert "task 1 (echo on work)" in doomed.stdout
    wrap(tmp_path, "scontrol", "echo 'Unable to contact slurm controller' >&2; exit 1")
    down = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert [task["where"] for task in rows("saleve", "ps", *work, env=down)] == ["lab"]
    refused = llview("saleve", "kill", "--yes", "--filter=-where:work", *work, env=down)
    assert (refused.returncode, "Give the tasks' ids" in refused.stderr) == (1, True)
    assert "Task 1 is killed" in llview("saleve", "kill", "--yes", "1", *work, env=down).stdout


def test_a_dry_run_prints_the_commands():
    done = llview("saleve", "sweep", "--dry-run", "-p", "x=1,a b", "--", "run", "{x}", "-o", "{#}")
    assert done.stdout == "run 1 -o 0\nrun 'a b' -o 1\n"
    assert rows("saleve", "ps") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--", "echo", "{X}"], "{X} is none of the parameters: x"),
        (["--fetch", "out", "--", "echo", "{x}"], "Instances 0 and 1 would both bring back 'out'"),
        (["--fetch", "../{x}", "--", "echo"], "Cannot register '../1'"),
        (["--send", "in{x}", "--", "echo"], "Cannot read the input 'in1'"),
        (["--folder", "absent", "--", "echo", "{x}"], "Cannot enter the folder absent"),
        (["--fetch", "r{x}/", "--", "echo"], "it must name one file"),
        (["--", "echo", "{x:.2f}"], "cannot be formatted"),
        (["--into", "/dev/null/x", "--", "echo", "{x}"], "Not a directory"),
        (["--dry-run", "--send", "absent", "--", "echo", "{x}"], "Cannot read the input"),
        (["--read-only", "--", "echo", "{x}"], "Read-only"),
        (["--csv", "absent.csv", "--", "echo", "{x}"], "absent.csv: No such file"),
    ],
)
def test_a_sweep_that_cannot_be_right_runs_nothing(arguments, cause):
    assert cause in failure("saleve", "sweep", "--local", "-p", "x=1,2", *arguments)
    assert rows("saleve", "ps") == []


@pytest.mark.parametrize("where", ['backend = "direct"', 'ssh = "far.invalid"'])
def test_a_read_only_default_cluster_makes_this_hosts_cores_so_too(home, where):
    profile = f"[clusters.big]\n{where}\nlimits.read_only = true\n"
    write_user_config(home, f'default_cluster = "big"\n{profile}')
    assert "Read-only" in failure("saleve", "sweep", "--local", "-p", "x=1", "--", "echo", "{x}")


def test_a_host_without_a_cluster_uses_its_cores_and_one_whose_cluster_is_down_does_not(tmp_path):
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    wrap(tmp_path, "scontrol", "echo 'fatal: Could not establish a configuration source'; exit 1")
    assert sweep("-p", "a=2", "-p", "b=3", "--", *PRODUCT, env=env)[0]["product"] == 6
    wrap(tmp_path, "scontrol", "echo 'Unable to contact slurm controller' >&2; exit 1")
    cause = failure("saleve", "sweep", "-p", "x=1", "--", "echo", "{x}", env=env)
    assert "Unable to contact" in cause
    assert "--local" in cause


def test_through_a_server_with_tls(here, tmp_path):
    with serving(tmp_path / "state", "--local", tls=True) as server:
        env, url = client_env(server), ("--url", server.url)
        assert len(sweep(*url, *model(here), env=env)) == 2
        assert [task["name"] for task in rows("saleve", "ps", *url, env=env)] == ["model"]
        assert "not trusted" in failure("saleve", "ps", *url, env=env | {"GCSALEVE_CA_FILE": ""})
    assert [(here / "out" / name).read_text() for name in "ab"] == ["A", "B"]


def test_from_a_laptop_to_the_cluster_and_attached_from_another(
    slurm, ssh_lab, here, home, job_folder, tmp_path
):
    (other := tmp_path / "other").mkdir()
    for folder in (home, other):
        write_user_config(folder, f'[saleve]\nfolder = "{job_folder}/tasks"')
    id = llview("saleve", "sweep", "--detach", *over_ssh(ssh_lab), *model(here)).stdout.strip()
    arguments = ("saleve", "attach", id, "--into", other / "results", *over_ssh(ssh_lab))
    jobs = [row["output"] for row in rows(*arguments, env={"HOME": str(other)})]
    assert [
        slurm.run("squeue", "-ht", "all", "-j", job, "-o", "%u").split()[0] for job in jobs
    ] == ["labuser"] * 2
    assert (other / "results" / "out" / "b").read_text() == "B"
