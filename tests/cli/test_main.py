"""Exit codes and messages that need no cluster."""

import os
from pathlib import Path

import pytest

from tests.support.command import failure, llview, rows, write_user_config

SAVED = Path(__file__).parents[1] / "fixtures" / "slurm" / "22.05"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["jobs", "--filter", "colour:red"], "Known fields: id, name, user"),
        (["nodes", "--filter", "cpus>many"], "write a number"),
        (["submit", "job.sh", "--partition", "gpu"], "is called --queue"),
        (["log", "1", "--tail", "3"], "is called --lines"),
        (["jobs", "--format", "xml"], "'xml' is not one of"),
        (["jobs", "--backend", "Torque"], "The backend pbs covers it"),
        (["jobs", "--backend", "cron"], "Choose from: slurm"),
        (["jobs", "--demo", "--input", "file"], "--demo goes with no other source"),
        (["saleve", "retry", "1", "--demo", "--set", "memory"], "is not NAME=VALUE"),
        (["saleve", "ps", "1", "0", "--filter", "status:failed"], "Leave out INSTANCE"),
        (["saleve", "ps", "--local", "--demo-jobs", "0"], "--local goes with no other source"),
        (["--demo", "jobs"], "Options go after the command"),
        (["--demo"], "needs a terminal"),
    ],
)
def test_a_wrong_call_exits_2(arguments, said):
    done = llview(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("--demo", "needs a terminal"),
        ("cancel 48001 --demo", "no terminal to ask"),
        ("saleve kill 1 --demo", "no terminal to ask"),
        ("saleve sweep --local --csv - -- true", "Standard input"),
        ("acct load -", "it is closed"),
        ("saleve add-user ada", "password is empty"),
    ],
)
def test_a_closed_standard_input_gives_no_traceback(call, said):
    done = llview(*call.split(), preexec_fn=lambda: os.close(0))
    assert done.returncode
    assert said in done.stderr


def test_a_host_without_a_batch_system_offers_other_sources(tmp_path):
    assert "--ssh HOST" in failure("jobs", env={"PATH": str(tmp_path)})


def test_a_missing_command_names_the_setting_for_its_path(tmp_path):
    assert "[commands]" in failure("jobs", "--backend", "slurm", env={"PATH": str(tmp_path)})


def test_doctor_exits_1_and_marks_what_failed(tmp_path):
    done = llview("doctor", "--backend", "slurm", env={"PATH": str(tmp_path)})
    assert done.returncode == 1
    assert "FAIL  squeue       not found" in done.stdout


def test_a_site_configuration_that_is_broken_stops_everything(tmp_path):
    (tmp_path / "site.toml").write_text('[limits]\nmin_interval_seconds = "2m"\n')
    assert "site.toml: limits.min_interval_seconds must be a number" in failure("jobs")


def test_a_profile_names_the_cluster(home):
    write_user_config(home, f'[clusters.then]\ninput = ["{SAVED}/partitions.txt"]\n')
    assert {queue["cluster"] for queue in rows("queues", "--cluster", "then")} == {"then"}
    assert "It has: then" in failure("queues", "--cluster", "now")


def test_a_reader_that_leaves_early_causes_no_message():
    reading, writing = os.pipe()
    os.close(reading)
    done = llview("queues", "--demo", stdout=writing)
    os.close(writing)
    assert done.stderr == ""


def test_a_full_disk_is_a_failure_in_one_line():
    with Path("/dev/full").open("w") as full:
        done = llview("queues", "--demo", stdout=full)
    assert done.returncode == 1
    assert done.stderr.splitlines() == ["Error: No space left on device"]
