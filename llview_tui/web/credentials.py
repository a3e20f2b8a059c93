"""Where names and passwords come from. It is never the command line, which others can see."""

import getpass
import netrc
import os
import sys
from typing import NamedTuple

from llview_tui.base.errors import ConfigError, LlviewError, LoginError
from llview_tui.base.text import decode

_LONGEST = 1024


class Credentials(NamedTuple):
    name: str
    password: str

    def __repr__(self) -> str:
        return f"Credentials({self.name!r})"


def find(host: str, variables: str) -> Credentials:
    """From VARIABLES_USER and VARIABLES_PASSWORD, or else ~/.netrc, or else a prompt."""
    if known := without_asking(host, variables):
        return known
    name = os.environ.get(f"{variables}_USER", "")
    if not _on_terminal():
        raise LoginError(
            f"{host} needs a name and a password",
            f"Set {variables}_USER and {variables}_PASSWORD, or put them in ~/.netrc.",
        )
    if not name:
        print(f"Name at {host} [{getpass.getuser()}]: ", end="", file=sys.stderr, flush=True)
        name = input().strip() or getpass.getuser()
    return Credentials(name, getpass.getpass(f"Password for {name} at {host}: "))


def without_asking(host: str, variables: str) -> Credentials | None:
    name = os.environ.get(f"{variables}_USER", "")
    if password := os.environ.get(f"{variables}_PASSWORD"):
        return Credentials(name or getpass.getuser(), password)
    saved = _saved(host)
    return saved if saved and name in ("", saved.name) else None


def drop_password(variables: str) -> None:
    """From the environment, because a job inherits that and the scheduler stores it."""
    os.environ.pop(f"{variables}_PASSWORD", None)


def _saved(host: str) -> Credentials | None:
    """A `default` entry is not used: it was not written with this server in mind."""
    try:
        name, _, password = netrc.netrc().hosts.get(host, ("", "", ""))
    except FileNotFoundError:
        return None
    except netrc.NetrcParseError as error:
        # Its own message can quote a password.
        why = "others can read it" if "~/.netrc" in error.msg else f"line {error.lineno} is wrong"
        raise ConfigError(f"Cannot use ~/.netrc: {why}") from None
    except (OSError, UnicodeError) as error:
        raise ConfigError(
            f"Cannot read ~/.netrc: {getattr(error, 'strerror', 'not text')}"
        ) from None
    return Credentials(name or getpass.getuser(), password) if password else None


def _on_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def new_password(name: str) -> str:
    """Typed twice, or else the first line of standard input."""
    if sys.stdin.isatty():
        password = getpass.getpass(f"New password for {name}: ")
        if password != getpass.getpass("Once more: "):
            raise LlviewError("The two passwords differ", "Nothing was changed.")
    else:
        line = decode(sys.stdin.buffer.readline(8 * _LONGEST))
        password = line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")
    if not 0 < len(password.encode(errors="surrogateescape")) <= _LONGEST:
        why = f"longer than {_LONGEST:,} bytes" if password else "empty"
        raise LlviewError(f"The password is {why}", "Nothing was changed.")
    return password
