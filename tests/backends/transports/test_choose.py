"""Which client is chosen, and how the system's ssh deals with masters."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from llview_tui.backends.transports import remote
from llview_tui.backends.transports.base import Command
from llview_tui.backends.transports.choose import open_ssh
from llview_tui.backends.transports.destination import Destination
from llview_tui.base.errors import ConfigError, LlviewError, TransportError
from tests.support.needs import ROOT, program
from tests.support.waiting import wait_for

TRUE = Command(["true"])
LOOPBACK = "Host *\nHostName 127.0.0.1\nIdentityFile /nonexistent\n"


@pytest.fixture(autouse=True)
def ssh():
    return program("ssh")


@contextlib.contextmanager
def users_master(server, folder, alias="cluster"):
    """What an ssh in another terminal leaves: a master, and a configuration that names it."""
    socket = server.folder / "master"
    text = server.host_block(alias, ControlPath=socket)
    (folder / "users_config").write_text(text)
    with subprocess.Popen(["ssh", "-F", folder / "users_config", "-MN", alias]) as process:
        try:
            wait_for(socket.exists)
            yield text, process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("login", Destination("login")),
        ("ada@login.example.org:2222", Destination("login.example.org", "ada", 2222)),
        ("ssh://ada@uni.example@login", Destination("login", "ada@uni.example")),
        ("UNI\\ada@[::1]:22", Destination("::1", "UNI\\ada", 22)),
        ("::1", Destination("::1")),
    ],
)
def test_destinations_are_understood(text, expected):
    assert Destination.parse(text) == expected


@pytest.mark.parametrize(
    "text", ["", "-v", "ada@-v", "-l@host", "ada@", "@host", "a b", "a;b", "a\n", "a:0", "a:99999"]
)
async def test_a_malformed_destination_is_refused(text):
    with pytest.raises(LlviewError, match="is not an SSH destination"):
        await open_ssh(text, config_file=Path(os.devnull))


async def test_a_configuration_that_cannot_be_used_is_named(open_with, tmp_path):
    with pytest.raises(ConfigError, match="nowhere: No such file"):
        await open_ssh("cluster", config_file=tmp_path / "nowhere")
    with pytest.raises(ConfigError, match=r"line 1: Bad configuration option: prot"):
        await open_with("Prot 22\n")
    with pytest.raises(ConfigError, match="auto, asyncssh, system"):
        await open_with("", client="putty")
    for text in ("Port x\n", "ProxyJump gate\n", "RevokedHostKeys /nonexistent\n"):
        with pytest.raises(ConfigError, match="asyncssh cannot read"):
            await open_with(text, client="asyncssh")


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("", "asyncssh"),
        ("ControlMaster auto\nControlPath /nonexistent/%C\n", "asyncssh"),
        ("StrictHostKeyChecking no\nHost cluster\nProxyJump ada@127.0.0.1:2,gate\n", "asyncssh"),
        ("Port 22 # as usual\n", "asyncssh"),
        ("ConnectTimeout 1m\n", "system ssh (asyncssh cannot read"),
        ('Match exec "test %n = cluster"\nPort 2\n', "system ssh (asyncssh "),
        ('Match exec "echo %n | grep -q cluster"\nPort 2\n', "system ssh (asyncssh reads Port"),
        ("ProxyCommand false\n", "system ssh (the configuration uses ProxyCommand)"),
        (
            "Host cluster\nProxyJump gate\nHost gate\nPKCS11Provider /nonexistent\n",
            "system ssh (the configuration uses PKCS11Provider for gate)",
        ),
    ],
)
async def test_the_system_ssh_is_chosen_where_asyncssh_will_not_do(open_with, text, description):
    assert (await open_with(LOOPBACK + text)).description.startswith(description)


async def test_asyncssh_serves_where_there_is_no_ssh(serve, open_with, monkeypatch, home):
    server = serve()
    (home / ".ssh").mkdir()
    (home / ".ssh" / "config").write_text("Port must not be read\n")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "/nonexistent")
        assert (await (await open_with(server.host_block())).host()).user == server.user
        with pytest.raises(LlviewError, match="ssh is not installed"):
            await open_with("", client="system")


async def test_a_live_master_is_used_and_left_running(serve, open_with, tmp_path):
    server = serve()
    with users_master(server, tmp_path) as (text, master):
        transport = await open_with(text + "RemoteCommand tmux\nRequestTTY force\n")
        assert transport.description == "system ssh (a ControlMaster is live)"
        await transport.run(TRUE)
        await transport.close()
        assert master.poll() is None
        assert server.connections() == 1


async def test_a_live_master_of_the_jump_host_is_used(serve, open_with, tmp_path):
    gate, server = serve(), serve()
    with users_master(gate, tmp_path, "gate") as (text, _):
        await (await open_with(text + server.host_block(ProxyJump="gate"))).run(TRUE)
        assert gate.connections() == 1


async def test_a_command_never_logs_in_when_the_master_has_died(serve, open_with, tmp_path):
    server = serve()
    with users_master(server, tmp_path) as (text, _):
        transport = await open_with(text)
        await transport.host()
    with pytest.raises(TransportError, match="was lost"):
        await transport.run(TRUE)
    assert server.connections() == 1
    await transport.run(TRUE)
    assert server.logins() == 2


async def test_a_stalled_master_of_the_user_is_passed_over(serve, open_with, tmp_path, monkeypatch):
    server = serve()
    with users_master(server, tmp_path) as (text, master):
        transport = await open_with(text + "ServerAliveInterval 1\nServerAliveCountMax 1\n")
        await transport.host()
        server.stall()
        monkeypatch.setattr(remote, "GRACE_SECONDS", 0.1)
        with pytest.raises(TransportError):
            await transport.run(Command(["true"], timeout=0.1))
        await transport.run(TRUE)
        assert master.poll() is None


HOLDER = """
import asyncio, pathlib, sys, threading
from llview_tui.backends.transports.choose import open_ssh

async def wait(question=None):
    print("asyncssh" in sys.modules, flush=True)
    await asyncio.Event().wait()

async def main():
    config = pathlib.Path(sys.argv[1])
    await (await open_ssh("cluster", config_file=config, ask=wait, client=sys.argv[2])).host()
    await wait()

threading.Thread(target=asyncio.run, args=[main()]).start()
threading.Event().wait()
"""


def gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(("method", "death"), [("key", "SIGHUP"), ("password", "SIGKILL")])
def test_our_master_dies_with_us_even_in_a_dialog(serve, tmp_path, monkeypatch, method, death):
    gate, server = serve(), serve(method)
    config = tmp_path / "config"
    config.write_text(server.host_block(ProxyJump="gate") + gate.host_block("gate"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(server.home))
    argv = [sys.executable, "-c", HOLDER, config, "system"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, cwd=ROOT) as holder:
        try:
            assert holder.stdout.readline() == b"False\n", "asyncssh was imported"
            children = psutil.Process(holder.pid).children(recursive=True)
            (folder,) = server.home.glob("llview-*")
            assert folder.stat().st_mode & 0o777 == 0o700
        finally:
            holder.send_signal(getattr(signal, death))
    wait_for(lambda: all(map(gone, children)) and not folder.exists() and not server.processes())
    assert server.failures() == 0


def test_asyncssh_prints_nothing_and_works_off_the_main_thread(serve, tmp_path):
    argv = [sys.executable, "-c", HOLDER, serve().write_config(tmp_path / "config"), "auto"]
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=ROOT
    ) as child:
        try:
            assert child.stdout.readline() == b"True\n"
        finally:
            child.kill()


async def test_closing_ends_running_commands_and_the_connection(serve, connect):
    server = serve()
    transport = await connect(server)
    await transport.host()
    running = asyncio.create_task(transport.run(Command(["sh", "-c", ":>on; sleep 3"])))
    await asyncio.to_thread(wait_for, (server.home / "on").exists)
    async with asyncio.timeout(1.5):
        await transport.close()
        with pytest.raises(TransportError):
            await running
    assert [child.pid for child in psutil.Process().children() if child.name() == "ssh"] == []


async def test_asyncssh_finds_the_usual_files_in_the_home_folder(serve, home, user):
    server = serve()
    (home / ".ssh").mkdir()
    server.key.rename(home / ".ssh" / "id_ed25519")
    server.write_config(home / ".ssh" / "config", IdentityFile=None, UserKnownHostsFile=None)
    # Unlike ssh, asyncssh goes by $HOME, which is the test's own.
    transport = await open_ssh("cluster", ask=user, client="asyncssh")
    try:
        await transport.run(TRUE)
    finally:
        await transport.close()
    assert server.host_key.split()[1] in (home / ".ssh" / "known_hosts").read_text()
