"""A site that allows one squeue in 120 s. A wrapper counts the calls that reach Slurm."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from llview_tui.monitor.monitor import Monitor
from tests.support.command import failure, llview, rows, write_user_config
from tests.support.slurm import connected, wrap
from tests.support.sshd import SshServer
from tests.support.waiting import wait_for


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "calls"
        self.log.touch()
        self.limit(120)

    def limit(self, seconds, squeue='exec $real "$@"'):
        scripts = {"squeue": squeue, "scontrol": 'exec $real "$@"'}
        lines = ["[limits]", f"min_interval_seconds = {seconds}", "[commands]"]
        for name, script in scripts.items():
            path = wrap(self.folder, name, f'echo {name} "$@" >>{self.log}\n{script}')
            lines.append(f'{name} = "{path}"')
        (self.folder / "site.toml").write_text("\n".join(lines))

    def calls(self, words="squeue"):
        return self.log.read_text().count(words)


@pytest.fixture
def site(slurm, tmp_path):
    slurm.submit("--hold")
    return Site(tmp_path)


def test_repeated_commands_share_one_call(site, slurm):
    first = rows("jobs")
    slurm.submit("--hold")
    assert rows("jobs") == first
    assert rows("jobs", "--me") == []
    for command in ("nodes", "queues", "doctor"):
        assert llview(command).returncode == 0
    asked = ("squeue", "show nodes", "show partitions", "show config")
    assert [site.calls(words) for words in asked] == [1, 1, 1, 1]


def test_parallel_instances_share_one_call(site):
    with ThreadPoolExecutor(6) as pool:
        listings = list(pool.map(rows, ["jobs"] * 6))
    assert [len(listing) for listing in listings] == [1] * 6
    assert site.calls() == 1


def test_local_and_ssh_routes_share_one_call(site, tmp_path):
    names = ("SLURM_CONF", "LLVIEW_TUI_SITE_CONFIG", "HOME")
    variables = " ".join(f"{name}={os.environ[name]}" for name in names)
    with SshServer(AllowUsers="root", PermitRootLogin="yes", SetEnv=variables) as server:
        config = server.write_config(tmp_path / "ssh_config", User="root")
        # The limit is the cluster's. The laptop has none of its own.
        laptop = {"LLVIEW_TUI_SITE_CONFIG": str(tmp_path / "absent")}
        for client in ("asyncssh", "system"):
            source = ("--ssh", "cluster", "--ssh-config", config, "--ssh-client", client)
            assert len(rows("jobs", *source, env=laptop)) == 1
    assert len(rows("jobs")) == 1
    assert site.calls() == 1


def test_a_call_that_failed_has_used_its_turn(site):
    site.limit(120, squeue="echo 'Socket timed out' >&2; exit 1")
    assert "Socket timed out" in failure("jobs")
    again = failure("jobs")
    assert "Socket timed out" in again
    assert "allows the next call in" in again
    assert site.calls() == 1


def test_a_user_cannot_loosen_the_limit(site, home):
    loose = "limits.min_interval_seconds = 0\n"
    write_user_config(home, f"{loose}[clusters.fast]\n{loose}")
    for source in ((), (), ("--cluster", "fast")):
        rows("jobs", *source)
    assert site.calls() == 1


def test_the_limit_holds_when_home_cannot_be_written(site, home):
    # Permissions would not stop root.
    (home / ".local").write_text("in the way")
    assert rows("jobs") == rows("jobs")
    assert site.calls() == 1


def test_the_next_call_is_made_once_the_interval_has_passed(site, slurm):
    site.limit(1.5)
    began = time.time()
    rows("jobs")
    slurm.submit("--hold")
    wait_for(lambda: len(rows("jobs")) == 2)
    assert time.time() - began >= 1.5
    assert site.calls() == 2


async def test_manual_refreshes_and_a_second_monitor_wait_for_the_interval(site):
    for _ in range(2):
        async with connected() as connection:
            monitor = Monitor(connection)
            await monitor.poll()
            monitor.refresh()
            assert await monitor.step() > 0
            assert monitor.schedule.next_poll(time.time())[1] > time.time() + 60
            await monitor.poll()
            assert not monitor.state.problems
    assert (site.calls(), site.calls("show nodes")) == (1, 1)
