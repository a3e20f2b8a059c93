"""How a job was submitted, as far as the accounting and the script's file still tell."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from llview_tui.backends.slurm.backend import SlurmBackend
from llview_tui.backends.slurm.sacct import plain_outage
from llview_tui.base.errors import CommandTimeoutError, SchedulerError

_MARK = re.compile("\x1dx[0-9a-f]{8}\x1d")
_HEADING = re.compile(r"(?:\A|\n)Batch Script for \S+\n-{80}\n")
_WRAPPED = "# This script was created by sbatch --wrap.\n\n"
_READ = '[ -f "$1" ] && head -c 4194304 <"$1"'


class CommandLine(NamedTuple):
    program: str
    #: Split at every space, as Slurm keeps no quotes.
    words: list[str]
    #: Whether it gave the job's name, which is not among the words.
    named: bool


def command_line(line: str, name: str, script: str | None) -> CommandLine:
    """The texts that we know, and that may hold spaces, are taken out."""
    if script and _WRAPPED in script:
        wrapped = re.escape(script.partition(_WRAPPED)[2].rstrip("\n"))
        line = re.sub(rf" --wrap[= ]{wrapped}\n*(?= |\Z)", "", line, count=1)
    line, named = re.subn(rf" (?:-J ?|--job-name[= ]){re.escape(name)}(?= |\Z)", "", line, count=1)
    program, *words = line.split(" ")
    return CommandLine(program.rpartition("/")[2], words, bool(named))


def new_mark() -> str:
    """To end each field with, as any of them may hold a newline."""
    return f"\x1dx{os.urandom(4).hex()}\x1d"


def marked_rows(output: bytes, fields: Sequence[str]) -> list[dict[str, str]]:
    """The mark is read from the header, as a shared answer has another call's."""
    text = os.fsdecode(output)
    mark = _MARK.search(text)
    rows = [row.split(mark[0]) for row in text.split(f"{mark[0]}\n")[1:]] if mark else []
    return [dict(zip(fields, row, strict=True)) for row in rows if len(row) == len(fields)]


async def accounted(
    backend: SlurmBackend, job_id: str, fields: Sequence[str], *flags: str
) -> list[dict[str, str]]:
    argv = ["sacct", f"--jobs={job_id}", *flags, "--parsable", f"--format={','.join(fields)}"]
    try:
        with plain_outage():
            answer = await backend.ask(" ".join(argv), [*argv, f"--delimiter={new_mark()}"])
    except SchedulerError as error:
        if "accounting storage is disabled" not in error.cause:
            raise
        return []
    return marked_rows(answer.output, fields)


async def stored_script(backend: SlurmBackend, job_id: str) -> str | None:
    if "job_script" not in (await backend.settings()).get("AccountingStoreFlags", ""):
        return None
    argv = ["sacct", "--batch-script", f"--jobs={job_id}"]
    try:
        text = os.fsdecode((await backend.ask(f"script {job_id}", argv)).output)
    except (SchedulerError, CommandTimeoutError):
        return None
    # An array's script is printed again for each of its records.
    return next(
        (one.rstrip("\n") + "\n" for one in _HEADING.split(text) if one.startswith("#!")), None
    )


async def script_now(backend: SlurmBackend, path: str) -> str | None:
    """It may have been edited since."""
    text = await shell(backend, _READ, path)
    return text if text.startswith("#!") else None


async def shell(backend: SlurmBackend, script: str, *arguments: str) -> str:
    result = await backend.commands.run(["/bin/sh", "-c", script, "sh", *arguments], {})
    return os.fsdecode(result.stdout)
