"""A ControlMaster of our own, which cannot outlive this process."""

import asyncio
import contextlib
import os
import shutil
import signal
import tempfile
from pathlib import Path

from llview_tui.backends.transports.login import Login
from llview_tui.backends.transports.remote import keepalive
from llview_tui.backends.transports.system_client.log import Log
from llview_tui.backends.transports.system_client.prompts import Relay, askpass_env, write_askpass
from llview_tui.backends.transports.system_client.settings import Settings
from llview_tui.base.errors import TransportError

# Standard input is a pipe that only we hold open, so it ends when we do, however we die. The
# watcher then ends its process group: ssh, the ssh of each jump host, and any askpass.
_WATCHED = """
folder=$1; shift
exec 3<&0 </dev/null
(trap '' TERM HUP; read -r _ <&3; kill 0; rm -rf -- "$folder") &
exec "$@" 3<&-
"""
_OPTIONS = (
    "ControlMaster=yes",
    "ControlPersist=no",
    "ClearAllForwardings=yes",
    "PermitLocalCommand=no",
    "Tunnel=no",
    "NumberOfPasswordPrompts=1",
    # ssh's own limit would run on while the user answers a jump host.
    "ConnectTimeout=0",
)
# An older ssh refuses options that it does not know.
_NEWER_OPTIONS = {"RemoteCommand": "none", "ForkAfterAuthentication": "no"}
# A socket's path holds 104 bytes on macOS, of which our names and ssh's suffix take 40.
_LONGEST_PARENT = 60


def _private_folder() -> Path:
    """A new folder of mode 0700, short enough for sockets, in which a program may run."""
    for parent in (os.environ.get("XDG_RUNTIME_DIR"), os.environ.get("TMPDIR"), "/tmp", "/var/tmp"):
        if not parent or not parent.startswith("/") or len(os.fsencode(parent)) > _LONGEST_PARENT:
            continue
        try:
            folder = Path(tempfile.mkdtemp(prefix="llview-", dir=parent))
        except OSError:
            continue
        with contextlib.suppress(OSError):
            if os.access(write_askpass(folder), os.X_OK):
                return folder
        shutil.rmtree(folder, ignore_errors=True)
    raise TransportError(
        "There is no temporary folder for ssh", "Set TMPDIR to a short path where programs may run."
    )


class Master:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = _private_folder()
        self._log = Log(
            self._folder / "log", settings.destination.host, settings.number("connecttimeout")
        )
        self._process: asyncio.subprocess.Process | None = None
        self._lifeline: int | None = None
        self.socket = str(self._folder / "ssh")

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def start(self, login: Login) -> None:
        """Return when it is logged in. The caller must call `stop`, even after a failure."""
        login.connecting(self._settings.number("connecttimeout"))
        # SessionType came with 8.7, by when ssh put the account before a server's prompts.
        modern = "sessiontype" in self._settings.options
        relay = Relay(self._folder, login, self._log, labels_prompts=modern)
        serving = asyncio.create_task(relay.serve())
        try:
            await self._spawn()
            while not Path(self.socket).exists():
                await asyncio.wait([serving], timeout=0.02)
                if serving.done():
                    serving.result()
                ended = not self.running
                self._log.follow(login)
                if ended:
                    raise self._log.failure()
            self._log.follow(login)
        finally:
            serving.cancel()
            await asyncio.gather(serving, return_exceptions=True)
            relay.close()

    def _argv(self) -> list[str]:
        settings = self._settings
        seconds, count = keepalive(
            settings.number("serveraliveinterval"), settings.number("serveralivecountmax")
        )
        options = [*_OPTIONS, f"ServerAliveInterval={seconds}", f"ServerAliveCountMax={count}"]
        options += [f"{k}={v}" for k, v in _NEWER_OPTIONS.items() if k.lower() in settings.options]
        # -v is the one option that ssh hands on to jump hosts, whose LogLevel may hide a refusal.
        flags = ["-v", "-N", "-T", "-a", "-x", "-S", self.socket.replace("%", "%%")]
        return settings.argv(*flags, *(f"-o{option}" for option in options))

    async def _spawn(self) -> None:
        watched, self._lifeline = os.pipe()
        try:
            with self._log.path.open("ab") as log:
                self._process = await asyncio.create_subprocess_exec(
                    *("/bin/sh", "-c", _WATCHED, "sh", str(self._folder), *self._argv()),
                    env=askpass_env(self._folder),
                    stdin=watched,
                    stdout=asyncio.subprocess.DEVNULL,
                    stderr=log,
                    start_new_session=True,
                )
        finally:
            os.close(watched)

    def trim_log(self) -> None:
        """ssh logs every session, for days on end."""
        with contextlib.suppress(OSError):
            os.truncate(self._log.path, 0)

    async def stop(self) -> None:
        if self._lifeline is not None:
            os.close(self._lifeline)
            self._lifeline = None
        if self._process:
            try:
                await asyncio.wait_for(self._process.wait(), 2)
            except TimeoutError:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGKILL)
        shutil.rmtree(self._folder, ignore_errors=True)
