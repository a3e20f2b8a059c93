"""`Transport.interact`, in a process of its own on a real pseudo-terminal."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import termios

import psutil
import pytest

from tests.support.needs import ROOT
from tests.support.relay import Relay
from tests.support.transports import CLIENTS, WAYS
from tests.support.waiting import wait_for

# On a thread, as under the interface, with other commands going on meanwhile.
CALLER = """
import asyncio, json, sys, threading
from pathlib import Path
from llview_tui.backends.transports.base import Command
from llview_tui.base.errors import LlviewError
from tests.support.transports import reach
from tests.support.waiting import until

async def poll(transport, beat):
    while beat:
        await transport.run(Command(["touch", beat]))
        await asyncio.sleep(0.1)

async def main(way, config, host, argv, env={}, folder=None, beat=None, stop=None):
    async with reach(way, Path(config), host) as transport:
        polling = asyncio.create_task(poll(transport, beat))
        talk = asyncio.create_task(transport.interact(argv, env, folder))
        if stop:
            await until(Path(stop).exists)
            talk.cancel()
            await asyncio.wait([talk])
            print("cancelled")
            return await until(lambda: not Path(stop).exists())
        try:
            print("status", await talk)
        except LlviewError as error:
            print(type(error).__name__, error)
        polling.cancel()
        await asyncio.gather(polling, return_exceptions=True)

work = main(**json.loads(sys.argv[1]))
if sys.stdin.isatty():
    thread = threading.Thread(target=asyncio.run, args=[work])
    thread.start()
    thread.join()
    print("next", repr(input()))
else:
    asyncio.run(work)
"""
WORDS = ["a b", 'it\'s "x" !1', "$(id)`id`\\", "\n\r\x03\x04\x11\x13\x7f", "-n", "caf\udce9", ""]


def caller(way, config, argv, host="lab", **more):
    call = {"way": way, "config": str(config), "host": host, "argv": argv, **more}
    return [sys.executable, "-c", CALLER, json.dumps(call)]


class Window:
    def __init__(self, argv):
        self.master, self.slave = os.openpty()
        self.resize(30, 100)
        self.modes = termios.tcgetattr(self.slave)
        self.text = ""
        self.process = subprocess.Popen(
            argv,
            cwd=ROOT,
            env=os.environ | {"TERM": "vt220"},
            preexec_fn=lambda: os.login_tty(self.slave),
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        print(self.text)
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def resize(self, rows, columns):
        termios.tcsetwinsize(self.master, (rows, columns))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def shows(self, text):
        while select.select([self.master], [], [], 0)[0]:
            self.text += os.read(self.master, 1 << 16).decode(errors="replace")
        return text in self.text

    def expect(self, text):
        wait_for(lambda: self.shows(text) or self.shows("Traceback"))
        assert text in self.text

    def ends_with(self, text):
        """The terminal is as it was, and the next keys are the caller's."""
        self.expect(text)
        assert termios.tcgetattr(self.slave) == self.modes
        self.type("mine\n")
        self.expect("next 'mine'")
        assert self.process.wait(30) == 0
        assert "Traceback" not in self.text


def running(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("way", WAYS)
def test_keys_size_and_ctrl_c_reach_the_program(way, ssh_lab, job_folder):
    script = """
        trap 'stty size' WINCH; trap 'echo caught; exit 255' INT
        echo "$TERM $PWD $X $(stty size </dev/tty)"; read -r line; echo "got $line"
        while :; do sleep 0.05; done
    """
    beat = job_folder / "beat"
    more = {"env": {"X": "x"}, "folder": str(job_folder), "beat": str(beat)}
    with Window(caller(way, ssh_lab.ssh_config, ["sh", "-c", script], **more)) as window:
        window.expect(f"vt220 {job_folder} x 30 100\r\n")
        window.type("~.éx\x7f\r")
        window.expect("got ~.é\r\n")
        window.resize(41, 133)
        window.expect("41 133")
        wait_for(beat.exists)
        beat.unlink()
        wait_for(beat.exists)
        window.type("\x03")
        window.ends_with("caught\r\nstatus 255")


@pytest.mark.parametrize("way", WAYS)
def test_ctrl_c_ends_only_the_program(way, ssh_lab):
    with Window(caller(way, ssh_lab.ssh_config, ["sh", "-c", "echo up; exec cat"])) as window:
        window.expect("up")
        window.type("\x03")
        window.ends_with("status 130")


@pytest.mark.parametrize("way", WAYS)
def test_cancelling_hangs_up_on_the_program(way, ssh_lab, tmp_path):
    argv, stop = ["sh", "-c", "echo $$ up; exec sleep 600"], tmp_path / "stop"
    with Window(caller(way, ssh_lab.ssh_config, argv, stop=str(stop))) as window:
        window.expect("up")
        stop.touch()
        wait_for(lambda: not running(window.text.split()[0]))
        stop.unlink()
        window.ends_with("cancelled")


@pytest.mark.parametrize("shell", ["tcsh", "fish", "zsh"])
def test_any_shell_passes_arguments_as_text(serve, client, shell, tmp_path):
    server = serve(shell=shell)
    (server.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    for name, text in {
        ".cshrc": "echo Welcome",
        ".login": "setenv SITE here",
        ".zshenv": "echo Welcome",
        ".zprofile": "export SITE=here",
        ".config/fish/config.fish": "echo Welcome; status is-login; and set -gx SITE here",
    }.items():
        (server.home / name).parent.mkdir(parents=True, exist_ok=True)
        (server.home / name).write_text(text + "\n")
    words = [*WORDS, "long" * 10_000]
    argv = ["sh", "-c", 'printf "%s\\0" "$SITE" "$@" >words', "sh", *words]
    with Window(caller(client, server.write_config(tmp_path / "c"), argv, "cluster")) as window:
        window.ends_with("status 0")
        assert window.text.startswith("status 0")
    assert os.fsdecode((server.home / "words").read_bytes()).split("\0") == ["here", *words, ""]
    assert server.logins() == 1


@pytest.mark.parametrize("way", CLIENTS)
def test_a_lost_connection(way, ssh_lab, tmp_path):
    argv = ["sh", "-c", "echo $$ up; exec sleep 600"]
    with Relay(ssh_lab, tmp_path) as relay, Window(caller(way, relay.config, argv)) as window:
        window.expect("up")
        relay.cut()
        window.ends_with("TransportError The connection to lab was lost")
        wait_for(lambda: not running(window.text.split()[0]))


def test_a_server_that_allows_no_terminal(serve, client, tmp_path):
    config = serve(PermitTTY="no").write_config(tmp_path / "c")
    with Window(caller(client, config, ["true"], "cluster")) as window:
        window.ends_with("does not allow a terminal")


@pytest.mark.parametrize("way", WAYS)
def test_without_a_terminal_there_are_plain_pipes(way, ssh_lab):
    data = bytes(range(256)) * 8000 + b"\x1e"
    argv = caller(way, ssh_lab.ssh_config, ["sh", "-c", "tty >&2; cat; exit 7"])
    done = subprocess.run(argv, input=data, capture_output=True, cwd=ROOT)
    assert (done.stderr, done.stdout) == (b"not a tty\n", data + b"status 7\n")


@pytest.mark.parametrize("way", WAYS)
def test_an_interrupted_caller_takes_the_program_along(way, ssh_lab):
    argv = caller(way, ssh_lab.ssh_config, ["sh", "-c", "echo $$; exec sleep 600"])
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, cwd=ROOT) as call:
        pid = call.stdout.readline()
        call.send_signal(signal.SIGINT)
    wait_for(lambda: not running(pid))


@pytest.mark.parametrize("way", WAYS)
def test_a_shell_on_a_node(way, slurm, ssh_lab):
    argv = ["srun", "--pty", "-t", "2", "bash", "--norc"]
    with Window(caller(way, ssh_lab.ssh_config, argv, env={"PS1": "> "}, folder="/tmp")) as window:
        window.type("echo job-$((SLURM_JOB_ID > 0)) $(stty size)\r")
        window.expect("job-1 30 100")
        window.resize(41, 133)
        window.type('until [ "$(stty size)" = "41 133" ]; do sleep 0.1; done; echo wide-$?; cat\r')
        window.expect("wide-0")
        # The terminal echoes a line, and cat repeats it once it runs.
        window.type("ping\r")
        window.expect("ping\r\nping\r\n")
        window.type("\x03")
        wait_for(lambda: window.shows("^C") and "> " in window.text.rpartition("^C")[2])
        window.type("exit 5\r")
        window.ends_with("status 5")
