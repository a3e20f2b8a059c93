"""Variables, shells and wrappers that stand between us and squeue."""

import os
import shlex

import pytest

from tests.support.command import failure, rows
from tests.support.needs import program
from tests.support.slurm import wrap
from tests.support.sshd import SshServer

VARIABLES = {
    "SQUEUE_FORMAT": "%j",
    "SQUEUE_FORMAT2": "Name",
    "SQUEUE_PARTITION": "gpu",
    "SQUEUE_USERS": "root",
    "SQUEUE_STATES": "F",
    "SQUEUE_NAMES": "other",
    "SQUEUE_ACCOUNT": "other",
    "SQUEUE_ARRAY": "1",
    "SQUEUE_PRIORITY": "1",
    "SQUEUE_SORT": "-i",
    "SINFO_FORMAT": "%P",
    "SACCT_FORMAT": "jobid",
    "SCONTROL_FUTURE": "1",
    "SLURM_TIME_FORMAT": "relative",
    "SLURM_BITSTR_LEN": "4",
    "SLURM_CLUSTERS": "lab,other",
    "SLURM_JSON": "1",
    "LC_ALL": "de_DE.UTF-8",
    "LANGUAGE": "de",
}


@pytest.fixture
def listed(slurm):
    """Two held jobs, as we list them with nothing in the way."""
    slurm.submit("--hold", "-p", "batch,gpu")
    slurm.submit("--hold", "--array=1,2,4,8,16,32,64")
    jobs = rows("jobs")
    assert [job["tasks"] for job in jobs] == [1, 7]
    return jobs


@pytest.fixture
def wrap_squeue(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return lambda script: wrap(tmp_path, "squeue", script)


def test_squeue_variables_and_a_locale_change_nothing(listed):
    assert rows("jobs", env=VARIABLES) == listed
    assert rows("queues", env=VARIABLES) == rows("queues")


def reach(server, tmp_path, client):
    config = server.write_config(tmp_path / "ssh_config")
    return ("--ssh", "cluster", "--ssh-config", config, "--ssh-client", client)


def test_squeue_variables_and_a_locale_on_the_remote_host_change_nothing(listed, tmp_path):
    with SshServer(shell="bash", SetEnv=f"SLURM_CONF={os.environ['SLURM_CONF']}") as server:
        exports = [f"export {name}={shlex.quote(value)}\n" for name, value in VARIABLES.items()]
        (server.home / ".bashrc").write_text("".join(exports[::2]) + "export TZ=Asia/Tokyo\n")
        (server.home / ".bash_profile").write_text("".join(exports[1::2]))
        for client in ("asyncssh", "system"):
            assert rows("jobs", *reach(server, tmp_path, client)) == listed


def test_tcsh_with_a_banner_and_slurm_only_in_the_login_path(listed, tmp_path):
    with SshServer(shell="tcsh", SetEnv=f"SLURM_CONF={os.environ['SLURM_CONF']}") as server:
        folders = {"plain": "uname id env timeout true cat", "slurm": "squeue scontrol"}
        for folder, names in folders.items():
            (server.home / folder).mkdir()
            for name in names.split():
                (server.home / folder / name).symlink_to(program(name))
        (server.home / ".cshrc").write_text("echo 'JOBID Welcome'\nsetenv PATH ~/plain\n")
        (server.home / ".login").write_text("echo 'Quota: 98%'\nsetenv PATH ~/slurm:~/plain\n")
        for client in ("asyncssh", "system"):
            assert rows("jobs", *reach(server, tmp_path, client)) == listed


def test_the_cluster_line_of_squeue_m_is_passed_over(slurm, listed, wrap_squeue):
    assert slurm.run("squeue", "-M", "lab").startswith("CLUSTER: lab\n")
    assert rows("jobs", env={"SLURM_CLUSTERS": "lab"}) == listed
    wrap_squeue('$real -M lab "$@"; echo; $real -M lab "$@"')
    assert rows("jobs") == listed


def test_a_wrappers_own_lines_are_passed_over(listed, wrap_squeue):
    wrap_squeue('echo "Do not poll"; echo careful >&2; $real "$@"; echo "2 jobs"')
    assert rows("jobs") == listed


def test_a_state_never_seen_is_unknown_and_keeps_its_word(listed, wrap_squeue):
    wrap_squeue('$real "$@" | sed s/PENDING/HIBERNATING/')
    assert [(job["status"], job["state"]) for job in rows("jobs")] == [
        ("UNKNOWN", "HIBERNATING")
    ] * 2


def test_an_empty_queue_is_an_empty_listing(slurm):
    assert rows("jobs") == []


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("true", "it printed nothing"),
        ("$real", "it printed 'JOBID PARTITION"),
        ('$real "$@" | head -c -20', "stops in the middle of a job"),
        ('$real "$@"; exit 1', "squeue failed"),
    ],
)
def test_an_answer_that_is_not_the_whole_queue_is_a_failure(listed, wrap_squeue, script, said):
    wrap_squeue(script)
    assert said in failure("jobs")
