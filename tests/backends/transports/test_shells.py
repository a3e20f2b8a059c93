"""Accounts whose shell or start-up files get in the way."""

import asyncio
import subprocess

import pytest

from llview_tui.backends.transports import remote
from llview_tui.backends.transports.base import Command, Result
from llview_tui.backends.transports.choose import open_ssh
from llview_tui.backends.transports.script import Exchange
from llview_tui.base.errors import TransportError

NOISE = "printf 'Welcome!'; sh -c 'echo quota exceeded >&2'\n"
START_UP_FILES = {
    "tcsh": {
        ".cshrc": NOISE,
        ".login": NOISE + "setenv PATH ~/slurm:/usr/bin\nsetenv SITE 'a b'\n",
        ".logout": "touch ~/logged-out\n",
    },
    "bash": {
        ".bashrc": NOISE + "trap 'echo Goodbye' EXIT\n",
        ".bash_profile": NOISE + "export PATH=~/slurm:/usr/bin SITE='a b'\n",
        ".bash_logout": "touch ~/logged-out\n",
    },
    "fish": {
        ".config/fish/config.fish": NOISE
        + "if status is-login; set -gx PATH ~/slurm /usr/bin; set -gx SITE 'a b'; end\n"
    },
}


def furnish(server, files):
    for name, text in files.items():
        path = server.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)


@pytest.mark.parametrize("shell", START_UP_FILES)
async def test_a_banner_is_dropped_and_the_login_path_is_used(serve, connect, shell):
    server = serve(shell=shell)
    # Without this folder fish spends seconds on making completions.
    furnish(server, {".local/share/fish/generated_completions/none": ""})
    furnish(server, START_UP_FILES[shell] | {"slurm/squeue": '#!/bin/sh\necho "$SITE" "$1"\n'})
    transport = await connect(server)

    assert await transport.run(Command(["squeue", "it's !1\n"])) == Result(
        0, b"a b it's !1\n\n", b""
    )
    assert await transport.which("squeue") == f"{server.home}/slurm/squeue"
    folders = (await transport.host()).env["PATH"].split(":")
    assert folders[:2] == [f"{server.home}/slurm", "/usr/bin"]
    assert "/bin" in folders
    assert not (server.home / "logged-out").exists()


@pytest.mark.parametrize("profile", ["sleep 600", "exit 1"])
async def test_a_login_shell_that_hangs_or_fails_leaves_the_plain_environment(
    serve, open_with, monkeypatch, profile
):
    monkeypatch.setattr(remote, "LOGIN_SHELL_SECONDS", 0.3)
    server = serve()
    furnish(server, {".profile": profile})
    transport = await open_with(server.host_block(), "asyncssh")
    assert (await transport.run(Command(["printenv", "HOME"]))).stdout == b"%b\n" % bytes(
        server.home
    )


async def test_a_profile_may_export_functions_and_leave_a_process_behind(serve, connect):
    server = serve(shell="bash")
    profile = "module() { echo loaded $1; }; export -f module\nsleep 6 &\n"
    furnish(server, {".bash_profile": profile})
    transport = await connect(server)
    async with asyncio.timeout(4):
        result = await transport.run(Command(["bash", "-c", "module gcc"]))
    assert result.stdout == b"loaded gcc\n"


async def test_an_account_that_runs_no_commands_says_why(serve, connect):
    transport = await connect(serve(shell="nologin"))
    with pytest.raises(TransportError, match=r"does not run commands: .*not available"):
        await transport.host()


async def test_a_session_that_is_killed_gives_no_short_result(serve, connect):
    server = serve()
    transport = await connect(server)
    kill_the_script = "echo half; kill -9 $(cut -d' ' -f4 /proc/$PPID/stat)"
    with pytest.raises(TransportError, match="ended before sh did"):
        await transport.run(Command(["sh", "-c", kill_the_script]))
    assert (await transport.run(Command(["true"]))).exit_code == 0
    assert server.logins() == 1


async def test_commands_take_turns_where_the_server_allows_one_session(serve, connect):
    server = serve(MaxSessions=1)
    transport = await connect(server)
    results = await asyncio.gather(*(transport.run(Command(["echo", f"{n}"])) for n in range(4)))
    assert [int(result.stdout) for result in results] == [0, 1, 2, 3]
    assert server.connections() == 1


async def test_settings_for_interactive_use_do_no_harm(serve, connect, tmp_path):
    server = serve(AcceptEnv="PROJECT")
    transport = await connect(
        server,
        RemoteCommand="tmux attach",
        RequestTTY="force",
        LocalForward=f"127.0.0.1:{server.port} 127.0.0.1:{server.port}",
        ExitOnForwardFailure="yes",
        ForwardAgent="yes",
        PermitLocalCommand="yes",
        LocalCommand=f"touch {tmp_path}/ran",
        ForkAfterAuthentication="yes",
        ControlMaster="auto",
        ControlPath=f"{server.folder}/master",
        ControlPersist="yes",
        SetEnv='PROJECT="a b"',
    )
    result = await transport.run(Command(["sh", "-c", 'echo "$PROJECT$SSH_TTY$SSH_AUTH_SOCK"']))
    assert result == Result(0, b"a b\n", b"")
    assert not (tmp_path / "ran").exists()
    assert not (server.folder / "master").exists()


async def test_the_lab_is_reached_through_its_jump_host(ssh_lab, client):
    transport = await open_ssh("lab-jump", config_file=ssh_lab.ssh_config, client=client)
    try:
        assert (await transport.host()).user == "labuser"
    finally:
        await transport.close()


@pytest.mark.parametrize("shell", [["dash"], ["bash", "--posix"]])
async def test_the_script_works_in_either_sh_and_without_timeout(shell):
    exchange = Exchange(Command(["cat"], env={"UID": "1", "EUID": None}, stdin=b"\0\\c\xe9'"))
    done = subprocess.run([*shell, "-s"], input=exchange.script, capture_output=True)
    for byte in b"banner" + done.stdout + b"goodbye":
        exchange.add_stdout(bytes([byte]))
    assert not exchange.complete
    exchange.add_stderr(done.stderr)
    assert exchange.complete
    assert exchange.result() == Result(0, b"\0\\c\xe9'", b"")


def test_a_script_that_is_cut_runs_nothing(tmp_path):
    script = Exchange(Command(["touch", "job-1234"])).script
    for length in range(script.index(b"job-"), len(script) - 2, 3):
        subprocess.run(["sh", "-s"], input=script[:length], cwd=tmp_path, capture_output=True)
    assert not list(tmp_path.glob("job*"))
