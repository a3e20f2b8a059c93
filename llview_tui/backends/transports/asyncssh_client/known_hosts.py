"""Whether a host's key is the right one, by the same files and rules as ssh."""

import base64
import contextlib
import hmac
import os
import shlex
from fnmatch import fnmatchcase
from pathlib import Path

from asyncssh import SSHKey, SSHKnownHosts
from asyncssh.public_key import get_default_certificate_algs, get_default_public_key_algs

from llview_tui.backends.transports.asyncssh_client.config import Hop
from llview_tui.backends.transports.login import Login
from llview_tui.backends.transports.refusals import changed_host_key, unknown_host_key


def _read(path: Path) -> SSHKnownHosts:
    """ssh passes over missing files, broken lines and comments in any encoding; asyncssh not."""
    entries = SSHKnownHosts()
    with contextlib.suppress(OSError):
        for line in path.read_bytes().splitlines():
            fields = line.split()[: 4 if line.lstrip().startswith(b"@") else 3]
            with contextlib.suppress(ValueError):
                entries.load(b" ".join(fields).decode("ascii"))
    return entries


def _hashed(name: str) -> str:
    salt = os.urandom(20)
    digest = hmac.digest(salt, name.encode(), "sha1")
    return f"|1|{base64.b64encode(salt).decode()}|{base64.b64encode(digest).decode()}"


def _allowed(algorithm: str, configured: str) -> bool:
    if not configured or configured[0] in "+^":
        return True
    patterns = configured.removeprefix("-").split(",")
    return any(fnmatchcase(algorithm, pattern) for pattern in patterns) != (configured[0] == "-")


class KnownHost:
    """All that the known_hosts files say about one host."""

    def __init__(self, hop: Hop) -> None:
        self._hop = hop
        host = (hop.host_key_alias or hop.hostname).lower()
        self.name = host if hop.host_key_alias or hop.port == 22 else f"[{host}]:{hop.port}"
        self.keys: list[SSHKey] = []
        self.authorities: list[SSHKey] = []
        self.revoked: list[SSHKey] = []
        self._listed_in: Path | None = None

        files = {path: _read(path) for path in hop.user_known_hosts + hop.global_known_hosts}
        # An entry without the port vouches for a key, but says nothing against another.
        for name in dict.fromkeys([self.name, host]):
            for path, entries in files.items():
                keys, authorities, revoked, *_ = entries.match(name, "", None)
                self.revoked += revoked
                self.authorities += authorities
                if name == self.name or not self._listed_in:
                    self.keys += keys
                if keys and name == self.name:
                    self._listed_in = self._listed_in or path

    def algorithms(self) -> list[str]:
        """Known kinds of key first; then as ssh, so that both show the same fingerprint."""
        known = {algorithm for key in self.keys for algorithm in key.sig_algorithms}
        plain = sorted(
            get_default_public_key_algs(),
            key=lambda name: (name not in known, name != b"ssh-ed25519", b"ecdsa" not in name),
        )
        certified = get_default_certificate_algs() if self.authorities else []
        names = (name.decode() for name in [*certified, *plain])
        return [name for name in names if _allowed(name, self._hop.host_key_algorithms)]

    async def admit(self, key: SSHKey, login: Login) -> None:
        """Trust a key that is not listed, or raise LoginError."""
        hop = self._hop
        if self._listed_in:
            removal = ["ssh-keygen", "-f", str(self._listed_in), "-R", self.name]
            raise changed_host_key(self.name, shlex.join(removal))
        if hop.strictness == "true" or (hop.strictness == "ask" and hop.batch_mode):
            raise unknown_host_key(self.name)
        if hop.strictness == "ask":
            await login.confirm_host_key(
                self.name,
                f"Its {key.get_algorithm()} key has the fingerprint\n{key.get_fingerprint()}\n"
                "Compare it with the one that the site publishes.",
            )
        self.keys.append(key)
        # As with ssh, a full or read-only home costs the question again, but not the login.
        self._listed_in = hop.user_known_hosts[0] if hop.user_known_hosts else Path(os.devnull)
        with contextlib.suppress(OSError):
            self._save(key, self._listed_in)

    def _save(self, key: SSHKey, path: Path) -> None:
        name = _hashed(self.name) if self._hop.hash_known_hosts else self.name
        line = f"{name} {key.get_algorithm()} {base64.b64encode(key.public_data).decode()}\n"
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            gap = "" if file.read(1) in (b"", b"\n") else "\n"
            file.write((gap + line).encode())
