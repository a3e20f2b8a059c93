"""Our servers as processes on free loopback ports, and curl as a client that is not ours."""

import contextlib
import email
import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from llview_tui.web.passwords import Hash
from llview_tui.web.users import User, UsersFile
from tests.support.needs import program


def password_of(name):
    return f"{name}'s pässword: 1"


def add_users(path, **rights):
    with UsersFile(path).editing() as users:
        for name, own in rights.items():
            users[name] = User(name, Hash.of(password_of(name)), frozenset(own))


def certificate(folder, name="server"):
    """The paths of a new one for 127.0.0.1, and of its key."""
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    command += f" -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *command.split(), "-out", cert, "-keyout", key],
        check=True,
        capture_output=True,
    )
    return cert, key


class Reply(NamedTuple):
    status: int
    headers: email.message.Message
    body: bytes

    def json(self):
        return json.loads(self.body)


class Server(NamedTuple):
    url: str
    process: subprocess.Popen
    log: Path
    ca_file: Path | None

    @property
    def address(self):
        return "127.0.0.1", int(self.url.rpartition(":")[2])

    def curl(self, path, *options, user=None, password=None, body=None):
        options = [*options, *["--cacert", self.ca_file] * bool(self.ca_file)]
        options += ["-u", f"{user}:{password or password_of(user)}"] if user else []
        options += ["--data-binary", "@-"] * (body is not None)
        with tempfile.NamedTemporaryFile() as head:
            done = subprocess.run(
                [
                    program("curl"),
                    "-qsSg",
                    "--noproxy",
                    "*",
                    "-D",
                    head.name,
                    *options,
                    self.url + path,
                ],
                input=body.encode() if isinstance(body, str) else body or b"",
                capture_output=True,
                timeout=60,
            )
            assert done.returncode == 0, done.stderr
            first, _, rest = head.read().strip().split(b"\r\n\r\n")[-1].partition(b"\r\n")
        return Reply(int(first.split()[1]), email.message_from_bytes(rest), done.stdout)


@contextlib.contextmanager
def running(command, folder, ca_file=None, **options):
    """The command prints its URL as the last word of its first line."""
    log = folder / "server.log"
    with (
        log.open("wb") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, **options) as process,
    ):
        try:
            line = process.stdout.readline().decode()
            assert line, log.read_text()
            yield Server(line.split()[-1], process, log, ca_file)
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()
    assert "Traceback" not in log.read_text(), log.read_text()
