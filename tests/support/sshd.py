"""A real OpenSSH server on a loopback port, with a user and a PAM service of its own.

with SshServer("two-factor") as server:
    config = server.write_config(tmp_path / "ssh_config")  # for the alias "cluster"
    ...  # answer "Password:" with server.password, and the next prompt with server.code()
    assert (server.logins(), server.failures()) == (1, 0)
"""

import contextlib
import hmac
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.needs import missing, program
from tests.support.waiting import wait_for

METHODS = {
    "key": "publickey",
    "password": "password",
    # As many sites have it: PAM asks for the password, and ssh may fall back on the plain method.
    "pam-password": "keyboard-interactive password",
    "two-factor": "keyboard-interactive",
    "key-and-code": "publickey,keyboard-interactive",
}


def make_key(path, *options, passphrase=""):
    """Write a key pair, and return the public half as a line for authorized_keys."""
    kind = options or ("-t", "ed25519")
    run(program("ssh-keygen"), "-q", *kind, "-N", passphrase, "-C", "test", "-f", path)
    return Path(f"{path}.pub").read_text()


def run(*argv, stdin=None):
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class SshServer:
    """`login` is a key of METHODS; further keywords are sshd_config options."""

    def __init__(self, login="key", shell="sh", **options):
        if os.geteuid() != 0:
            missing("a test server needs root, to add its user")
        needs_code = login in ("two-factor", "key-and-code")
        if needs_code and not any(Path("/usr/lib").glob("*/security/pam_oath.so")):
            missing("libpam-oath is not installed")
        self._login, self._needs_code, self._options = login, needs_code, options
        self._sshd, self._shell = program("sshd"), program(shell)
        self._secret = os.urandom(20)
        self._last_step = 0
        self._process = None
        self._cleanup = contextlib.ExitStack()
        self.user = f"llview-{os.urandom(4).hex()}"
        self.password = os.urandom(12).hex()
        self.port = free_port()

    def __enter__(self):
        with self._cleanup:
            # Not under pytest's folder, which the user could not enter.
            self.folder = Path(tempfile.mkdtemp(prefix="llview-sshd-", dir="/tmp"))
            self._cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.folder.chmod(0o755)
            self.home = self.folder / "home"
            self.key = self.folder / "user_key"
            self.authorized_keys = self.folder / "authorized_keys"
            self.known_hosts = self.folder / "known_hosts"
            self._add_user()
            self._add_pam_service()
            self._configure()
            self._cleanup.callback(self.stop)
            self.start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *exception):
        self._cleanup.close()

    def _add_user(self):
        self.home.mkdir()
        run(program("useradd"), "-MN", "-d", self.home, "-s", self._shell, "-p", "*", self.user)
        self._cleanup.callback(run, program("userdel"), "--force", self.user)
        shutil.chown(self.home, self.user)
        if self._login != "key":
            self.set_password(self.password)

    def set_password(self, password):
        run(program("chpasswd"), "--crypt-method", "SHA512", stdin=f"{self.user}:{password}")
        self.password = password

    def _add_pam_service(self):
        rules = [] if self._login == "key-and-code" else ["auth requisite pam_unix.so nodelay"]
        if self._needs_code:
            tokens = self.folder / "tokens"
            tokens.write_text(f"HOTP/T30/6 {self.user} - {self._secret.hex()}\n")
            rules.append(f"auth required pam_oath.so usersfile={tokens} window=20 digits=6")
        rules += ["account required pam_permit.so", "session required pam_permit.so"]
        service = Path("/etc/pam.d") / self.user
        self._cleanup.callback(service.unlink, missing_ok=True)
        service.write_text("\n".join(rules) + "\n")
        # sshd takes the name of its PAM service from the name it is started by.
        (self.folder / self.user).symlink_to(self._sshd)

    def _configure(self):
        self.authorized_keys.write_text(make_key(self.key))
        self.host_key = make_key(self.folder / "host_key")
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {self.host_key}")
        options = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": self.folder / "host_key",
            "PidFile": "none",
            "LogLevel": "VERBOSE",
            "AllowUsers": self.user,
            "AuthorizedKeysFile": self.authorized_keys,
            "StrictModes": "no",
            "UsePAM": "yes",
            "AuthenticationMethods": METHODS[self._login],
            "PermitOpen": "127.0.0.1:*",
            # The default takes a third of a second.
            "KexAlgorithms": "curve25519-sha256",
            **self._options,
        }
        (self.folder / "sshd_config").write_text(_lines(options))
        Path("/run/sshd").mkdir(exist_ok=True)

    def start(self):
        started = self.log().count("Server listening")
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                [self.folder / self.user, "-D", "-e", "-f", self.folder / "sshd_config"],
                stdin=subprocess.DEVNULL,
                stderr=log,
                env={},
            )
        wait_for(lambda: self.log().count("Server listening") > started or self._process.poll())
        assert self._process.poll() is None, self.log()

    def stop(self):
        if self._process:
            self.cut()
            self._process.kill()
            self._process.wait()
            self._process = None

    def processes(self):
        """All that serves the connections, and all that runs in them."""
        return psutil.Process(self._process.pid).children(recursive=True)

    def cut(self):
        """End every connection without a goodbye."""
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def stall(self):
        """Leave the connections open and silent, as after a change of network. New ones work."""
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()

    def code(self):
        """The next TOTP code (RFC 6238). The server takes each only once."""
        self._last_step = max(self._last_step + 1, int(time.time()) // 30)
        digest = hmac.digest(self._secret, self._last_step.to_bytes(8), "sha1")
        start = digest[-1] % 16
        return f"{int.from_bytes(digest[start : start + 4]) % 2**31 % 10**6:06}"

    def log(self):
        path = self.folder / "log"
        return path.read_text() if path.exists() else ""

    def connections(self):
        return self.log().count("Connection from ")

    def logins(self):
        return len(re.findall(r"^Accepted \S+ for ", self.log(), re.MULTILINE))

    def failures(self):
        """Passwords and codes that were sent and refused."""
        return len(re.findall(r"^Failed (password|keyboard-inter)", self.log(), re.MULTILINE))

    def host_block(self, alias="cluster", **options):
        """An ssh_config entry that reads nothing under ~/.ssh. None leaves an option out."""
        defaults = {
            "HostName": "127.0.0.1",
            "Port": self.port,
            "User": self.user,
            "IdentityFile": self.key,
            "UserKnownHostsFile": self.known_hosts,
            "GlobalKnownHostsFile": os.devnull,
        }
        return f"Host {alias}\n" + _lines(defaults | options)

    def write_config(self, path, alias="cluster", **options):
        path.write_text(self.host_block(alias, **options))
        return path


def _lines(options):
    """A list stands for an option that is given several times."""
    return "".join(
        f"{name} {value}\n"
        for name, values in options.items()
        for value in (values if isinstance(values, list) else [values])
        if value is not None
    )
