import contextlib
import http.server
import json
import os
import pwd
import socket
import threading

import pytest

from llview_tui.base.errors import ConfigError, LoginError, TransportError
from llview_tui.web import credentials
from llview_tui.web.client import Client, RefusedError
from tests.support.needs import missing
from tests.support.servers import certificate, password_of


@pytest.fixture(autouse=True)
def as_ada(monkeypatch):
    monkeypatch.setenv("ECHO_USER", "ada")
    monkeypatch.setenv("ECHO_PASSWORD", password_of("ada"))


@contextlib.contextmanager
def stand_in(*answers):
    """Gives its URL, and the paths that it is asked for. An answer is a status and headers."""
    asked, remaining = [], list(answers)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, headers = remaining.pop(0)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def test_only_the_named_certificate_is_trusted(secure, tmp_path):
    assert json.loads(Client(secure.url, "ECHO", secure.ca_file).call("/").body)["name"] == "ada"
    for other in (None, certificate(tmp_path, "other")[0]):
        with pytest.raises(TransportError, match="not trusted"):
            Client(secure.url, "ECHO", other).call("/")
    with pytest.raises(TransportError, match="mismatch"):
        Client(secure.url.replace("127.0.0.1", "localhost"), "ECHO", secure.ca_file).call("/")


def test_a_refusal_has_the_servers_words(plain):
    with pytest.raises(RefusedError, match="at most 1,000 bytes"):
        Client(plain.url, "ECHO").call("/", body=bytes(5_000_000))


@pytest.mark.parametrize(
    "url",
    ["https://ada:secret@host", "host:80", "ftp://host", "http://", "http://h:x", "http://h?a"],
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(ValueError) as caught:
        Client(url, "ECHO")
    assert "secret" not in str(caught.value)


def test_no_other_host_is_even_called_without_tls(monkeypatch):
    monkeypatch.setattr(socket, "create_connection", lambda *_: pytest.fail("it connected"))
    with pytest.raises(LoginError, match="without TLS"):
        Client("http://server.invalid", "ECHO").call("/")


def test_a_port_held_by_another_account_gets_nothing_unless_named():
    if os.geteuid():
        missing("only root can listen as another account")
    with stand_in((200, {})) as (url, asked):
        nobody = pwd.getpwnam("nobody").pw_uid
        # A socket belongs to the account that accepts it.
        os.seteuid(nobody)
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(os, "geteuid", lambda: 0)
                for account in (None, "root"):
                    with pytest.raises(LoginError, match="held by nobody"):
                        Client(url, "ECHO", account=account).call("/")
                assert asked == []
                assert Client(url, "ECHO", account="nobody").call("/").status == 200
        finally:
            os.seteuid(0)


def test_a_redirect_is_not_followed():
    with stand_in((307, {"Location": "/elsewhere"})) as (url, asked):
        with pytest.raises(TransportError, match="redirects to /elsewhere"):
            Client(url, "ECHO").call("/")
        assert asked == ["/"]


def test_a_busy_server_is_asked_again_but_not_for_long():
    answers = (503, {"Retry-After": "1"}), (200, {}), (429, {"Retry-After": "60"})
    with stand_in(*answers) as (url, asked):
        client = Client(f"{url}/under/", "ECHO")
        assert client.call("/a", {"b": "c d"}).status == 200
        assert asked == ["/under/a?b=c+d"] * 2
        with pytest.raises(RefusedError, match="429"):
            client.call("/")


def test_the_environment_comes_before_netrc(home, monkeypatch):
    netrc = home / ".netrc"
    netrc.write_text('machine here login bob password "a b"\ndefault login eve password any\n')
    netrc.chmod(0o600)
    assert credentials.find("here", "ECHO") == ("ada", password_of("ada"))
    assert credentials.find("here", "OTHER") == ("bob", "a b")
    monkeypatch.delenv("ECHO_PASSWORD")
    for host, variables in (("here", "ECHO"), ("there", "OTHER")):
        with pytest.raises(LoginError, match=f"{variables}_PASSWORD"):
            credentials.find(host, variables)
    netrc.chmod(0o644)
    with pytest.raises(ConfigError, match="others can read"):
        credentials.find("here", "OTHER")
