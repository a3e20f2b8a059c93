"""Where a configuration's folder and script are, and what modules the cluster has."""

import asyncio
import contextlib
import os
import posixpath
import re
import stat
import sys
from dataclasses import replace
from pathlib import Path

from llview_tui.backends.source import Cluster
from llview_tui.backends.transports.base import Command
from llview_tui.base.errors import InputError
from llview_tui.base.text import decode, decode_file, natural_key, one_line
from llview_tui.launch.store import local_folder
from llview_tui.model.job_script import FIND_MODULE
from llview_tui.model.launch import LaunchConfig, unexpanded

#: No scheduler takes a longer script as it comes.
_MOST_BYTES = 4 << 20
#: Of a process's own streams, which are other ones the next time.
_STREAMS = ("/dev/stdin", "/dev/fd/", "/proc/")
_READ = f"""
[ -f "$1" ] || [ ! -e "$1" ] || {{ echo "it is not a file" >&2; exit 1; }}
head -c {_MOST_BYTES + 1} "$1"
"""
_MODULE = re.compile(r"(?m)^([^\s/(:-][^\s(:]*?)/?(?:\([^)]*\))*(?: +<[^>]*>)* *$")


async def working_folder(cluster: Cluster, config: LaunchConfig) -> str:
    """A relative one starts at the local folder, or over SSH at the home."""
    home = await _home(cluster)
    start = home if cluster.source.ssh else str(local_folder(config))
    return _joined(start, config.folder, home)


async def folder_problem(cluster: Cluster, config: LaunchConfig, folder: str) -> str:
    """One that is named like `$SCRATCH` or `~bob` may be used, but is never made."""
    parts = folder.split("/")
    # A tilde means something only at the start of what was typed.
    typed = config.folder.partition("/")[0]
    for at, part in reversed(list(enumerate(parts, 1))):
        if found := unexpanded(part if part == typed else f"/{part}"):
            argv = ["/bin/sh", "-c", '[ -d "$1" ]', "sh", "/".join(parts[:at])]
            if (await cluster.transport.run(Command(argv))).exit_code:
                return f"{found[0]} is not expanded; write the path out, or start it with ~/"
            break
    return ""


async def _home(cluster: Cluster) -> str:
    return (await cluster.transport.host()).env.get("HOME") or "/"


def _joined(start: str, path: str, home: str) -> str:
    if path == "~" or path.startswith("~/"):
        path = home + path[1:]
    # normpath would be wrong about ".." after a link.
    parts = posixpath.join(start, path).split("/")
    return "/" + "/".join(part for part in parts if part not in ("", "."))


async def with_text(cluster: Cluster, config: LaunchConfig) -> LaunchConfig:
    """The configuration as a Launcher wants it, with its script's text as its commands."""
    if not config.script:
        return replace(config, commands=config.commands.replace("\r\n", "\n"))
    data = await asyncio.to_thread(_read_here, config)
    return _filled(config, await _read_there(cluster, config) if data is None else data)


def with_stream_read(config: LaunchConfig) -> LaunchConfig:
    """A script that comes from a pipe can be read only once, so it becomes the commands. Blocks."""
    if not config.script or config.commands.strip():
        return config
    if config.script == "-":
        config = replace(config, script="Standard input")
        data = sys.stdin.buffer.read(_MOST_BYTES + 1) if sys.stdin else b""
    elif is_stream(_file(config)):
        data = _read_here(config, streams=True) or b""
    else:
        return config
    return replace(_filled(config, data), script="")


def _filled(config: LaunchConfig, data: bytes) -> LaunchConfig:
    if len(data) > _MOST_BYTES:
        raise InputError(f"{config.script} is larger than 4 MiB, so it is not a job script")
    text = _as_text(data)
    if "\0" in text:
        raise InputError(f"{config.script} is not a script", "Run a program from the commands.")
    if not text.strip():
        raise InputError(f"{config.script} is empty")
    return replace(config, commands=text)


def _as_text(data: bytes) -> str:
    """Bytes that are not UTF-8 stay as they are: they may be in a file's name."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = decode_file(data)
    else:
        text = os.fsdecode(data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
    # With carriage returns alone, the whole script would be its #! line. Elsewhere they are data.
    return text if "\n" in text.rstrip() else text.replace("\r", "\n")


def _file(config: LaunchConfig) -> Path:
    return local_folder(config) / os.path.expanduser(config.script)  # noqa: PTH111 (never raises)


def is_stream(file: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return str(file).startswith(_STREAMS) or not (
            stat.S_ISREG(mode := file.stat().st_mode) or stat.S_ISDIR(mode)
        )
    return False


def _read_here(config: LaunchConfig, streams: bool = False) -> bytes | None:
    file = _file(config)
    if not streams and is_stream(file):
        raise InputError(f"Cannot read {config.script}: it is not a file")
    try:
        with file.open("rb") as stream:
            return stream.read(_MOST_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"Cannot read {config.script}: {error.strerror}") from None


async def _read_there(cluster: Cluster, config: LaunchConfig) -> bytes:
    path = _joined(await working_folder(cluster, config), config.script, await _home(cluster))
    argv = ["/bin/sh", "-c", _READ, "sh", path]
    result = await cluster.transport.run(Command(argv, {"LC_ALL": "C"}))
    if result.exit_code == 0:
        return result.stdout
    reason = one_line(decode(result.stderr).rpartition(": ")[2])
    if cluster.source.ssh:
        raise InputError(
            f"{config.script} is not on this host, and on {cluster.source.ssh} {path}: {reason}"
        )
    raise InputError(f"Cannot read {config.script}: {reason}")


async def available_modules(cluster: Cluster) -> list[str]:
    """Of Environment Modules or Lmod. Those that others would reveal are missing."""
    argv = ["bash", "--norc", "-c", f"{FIND_MODULE}; module -t avail 2>&1"]
    env = {"MODULES_PAGER": "cat", "LMOD_PAGER": "cat", "MODULES_COLOR": "never"}
    result = await cluster.transport.run(Command(argv, env))
    if result.exit_code:
        return []
    return sorted(set(_MODULE.findall(decode(result.stdout))), key=natural_key)
