"""The commands that find out about a remote account, and what their output means."""

import os
from collections.abc import Mapping

from llview_tui.backends.transports.base import Command, Host

_FACTS = r"""
limiter=$(command -v timeout) && "$limiter" -k 1 9.5 true 2>/dev/null || limiter=
printf '%s\0' "$(uname -n)" "$(id -un 2>/dev/null || id -u)" "$limiter"
env -0 2>/dev/null || printf '%s\0' "PATH=$PATH" "HOME=$HOME" "SHELL=$SHELL"
"""
_WHICH = r"""
try() { [ -f "$1" ] && [ -x "$1" ] && printf %s "$1" && exit; }
case $1 in */*) try "$1"; exit ;; esac
set -f; IFS=:
for folder in $PATH; do try "${folder:-.}/$1"; done
"""
_ENV_FOLLOWS = b"llview-environment-follows"
# These describe the shell that printed them.
_OWN_TO_A_SHELL = ("_", "SHLVL", "PWD", "OLDPWD")

FACTS = Command(["/bin/sh", "-c", _FACTS])


def parse_facts(output: bytes) -> tuple[Host, str | None]:
    """The account as a plain remote command finds it, and the path of a usable `timeout`."""
    name, user, limiter, variables = output.split(b"\0", 3)
    host = Host(os.fsdecode(name), os.fsdecode(user), _parse_env(variables))
    return host, os.fsdecode(limiter) or None


def login_shell(shell: str, timeout: float) -> Command:
    """tcsh takes -l only as its sole option, hence stdin. exec keeps logout files from running."""
    stdin = b"echo " + _ENV_FOLLOWS + b"; exec /usr/bin/env -0\n"
    return Command([shell, "-l"], stdin=stdin, timeout=timeout)


def parse_login_env(output: bytes, plain: Mapping[str, str]) -> Mapping[str, str]:
    """The login shell's environment, or the plain one if the shell did not get that far."""
    login = _parse_env(output.rpartition(_ENV_FOLLOWS + b"\n")[2])
    if "PATH" not in login:
        return plain
    folders = f"{login['PATH']}:{plain.get('PATH', '')}".split(":")
    return {**plain, **login, "PATH": ":".join(dict.fromkeys(filter(None, folders)))}


def _parse_env(output: bytes) -> dict[str, str]:
    entries = (os.fsdecode(entry).partition("=") for entry in output.split(b"\0")[:-1])
    return {name: value for name, _, value in entries if name and name not in _OWN_TO_A_SHELL}


def which(program: str) -> Command:
    """Unlike `command -v`, this never answers with a built-in."""
    return Command(["/bin/sh", "-c", _WHICH, "sh", program])


def read_file(path: str) -> Command:
    return Command(["cat", path if path.startswith("/") else f"./{path}"], env={"LC_ALL": "C"})
