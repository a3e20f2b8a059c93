"""Calls one of our servers. It follows no redirect, and uses no proxy.

The standard library is enough for that, starts quickly, and lets us see who is at the other end
of a connection before anything is sent on it.
"""

import base64
import contextlib
import http.client
import json
import os
import pwd
import socket
import ssl
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from llview_tui.base.errors import ConfigError, LlviewError, LoginError, TransportError
from llview_tui.base.text import one_line
from llview_tui.web import credentials, loopback, tls

_CONNECT_SECONDS = 15
#: Longer than a server works on a request, so that its own explanation arrives.
_ANSWER_SECONDS = 3700
#: In all, for a server that says when to try again.
_PATIENCE_SECONDS = 30


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class RefusedError(LlviewError):
    """The server answered, and not with a success."""

    status = 0


class Client:
    def __init__(
        self, url: str, variables: str, ca_file: Path | None = None, account: str | None = None
    ) -> None:
        """`variables` starts the names in the environment. A bad URL is a ValueError."""
        if "@" in url:
            raise ValueError(
                "a URL must hold no name or password, since others can see a command line. "
                f"Use {variables}_USER and {variables}_PASSWORD, ~/.netrc or the prompt."
            )
        parts = urlsplit(url)
        if not (parts.scheme in ("http", "https") and parts.hostname and url.isprintable()):
            raise ValueError("write it as https://HOST:PORT")
        if parts.query or " " in url:
            raise ValueError("it must end with the port or a path")
        self.url, self._path = url.rstrip("/"), quote(parts.path.rstrip("/"), "/%")
        self._host, self._port = parts.hostname.encode("idna").decode(), parts.port
        self._tls = tls.client_context(ca_file) if parts.scheme == "https" else None
        self._variables = variables
        self._account = account or os.environ.get(f"{variables}_SERVER_ACCOUNT")
        self._authorization = ""

    def call(
        self,
        path: str,
        query: Mapping[str, str] | None = None,
        body: bytes | None = None,
        content_type: str = "application/json",
    ) -> Answer:
        """A POST if there is a body. It is repeated while the server says that it is busy."""
        target = self._path + path + (f"?{urlencode(query, errors='replace')}" if query else "")
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (answer := self._exchange(target, body, content_type)).status >= 300:
            pause = answer.headers.get("Retry-After", "")
            if not pause.isdecimal() or time.monotonic() + int(pause[:9]) > deadline:
                raise self._failure(answer)
            time.sleep(max(int(pause), 1))
        return answer

    def _exchange(self, target: str, body: bytes | None, content_type: str) -> Answer:
        try:
            if not self._authorization:
                # Nobody should type a password for a server that it cannot be sent to.
                self._connect().close()
                pair = ":".join(credentials.find(self._host, self._variables))
                token = base64.b64encode(pair.encode(errors="surrogateescape")).decode()
                self._authorization = f"Basic {token}"
            headers = {"Authorization": self._authorization, "Accept": "application/json"}
            headers |= {} if body is None else {"Content-Type": content_type}
            with contextlib.closing(self._connect()) as connection:
                # A server that refuses early may hang up on the rest of the body.
                with contextlib.suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
                    connection.request("GET" if body is None else "POST", target, body, headers)
                response = connection.getresponse()
                return Answer(response.status, response.headers, response.read())
        except ssl.SSLCertVerificationError as error:
            raise TransportError(
                f"The certificate of {self.url} is not trusted: {error.verify_message}",
                "--ca-file names the one to trust.",
            ) from None
        except (OSError, http.client.HTTPException) as error:
            why = one_line(str(getattr(error, "strerror", None) or error))
            other = "http" if self._tls else "https"
            mixed = isinstance(error, ssl.SSLError | ConnectionResetError)
            raise TransportError(
                f"No answer from {self.url}: {why}", f"Is it running, and is it {other}?" * mixed
            ) from None

    def _connect(self) -> http.client.HTTPConnection:
        connection: http.client.HTTPConnection
        if self._tls:
            connection = http.client.HTTPSConnection(
                self._host, self._port or 443, timeout=_CONNECT_SECONDS, context=self._tls
            )
        else:
            self._require_loopback(self._host)
            connection = http.client.HTTPConnection(self._host, self._port or 80, _CONNECT_SECONDS)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(connection.close)
            connection.connect()
            if not self._tls:
                self._check_holder(connection.sock)
            connection.sock.settimeout(_ANSWER_SECONDS)
            on_failure.pop_all()
        return connection

    def _require_loopback(self, host: str) -> None:
        with contextlib.suppress(ValueError):
            if host == "localhost" or loopback.address(host).is_loopback:
                return
        raise LoginError(f"No password is sent to {host} without TLS", "Use an https URL.")

    def _check_holder(self, connection: socket.socket) -> None:
        """Of this very connection, so that nobody can take the port between check and use."""
        far, near = connection.getpeername(), connection.getsockname()
        self._require_loopback(far[0])
        deadline = time.monotonic() + _CONNECT_SECONDS * loopback.can_tell()
        while (uid := loopback.holder(far, near)) is None:
            if time.monotonic() >= deadline:
                raise LoginError(
                    f"Cannot tell who holds port {far[1]}, so no password was sent", "Use TLS."
                )
            time.sleep(0.01)
        if uid != os.geteuid() and not (self._account and uid == _uid_of(self._account)):
            raise LoginError(
                f"Port {far[1]} is held by {_name_of(uid)}, so no password was sent",
                "If that is who should run the server, name them with --server-account.",
            )

    def _failure(self, answer: Answer) -> LlviewError:
        if answer.status < 400:
            place = one_line(answer.headers.get("Location", "nowhere"))
            return TransportError(
                f"{self.url} redirects to {place}", "A password does not follow a redirect."
            )
        try:
            data = json.loads(answer.body)
            cause, remedy = (one_line(data[key], 2000) for key in ("error", "remedy"))
        except (ValueError, TypeError, KeyError, AttributeError):
            cause, remedy = f"{self.url} answered with status {answer.status}", "Check the URL."
        error = RefusedError(cause, remedy)
        error.status = answer.status
        return error


def _uid_of(account: str) -> int:
    try:
        return int(account) if account.isdecimal() else pwd.getpwnam(account).pw_uid
    except KeyError:
        raise ConfigError(f"There is no account {account!r} on this host") from None


def _name_of(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
