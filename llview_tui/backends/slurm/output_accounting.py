"""The files of a job that only the accounting remembers."""

import os
import posixpath
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from llview_tui.backends.slurm import output_names as names
from llview_tui.backends.slurm.backend import SlurmBackend
from llview_tui.backends.slurm.jobs import job_number
from llview_tui.backends.slurm.output_options import Options, from_command, from_script
from llview_tui.backends.transports.base import Command
from llview_tui.base.errors import SchedulerError
from llview_tui.model import hostlist
from llview_tui.model.elements import Job, JobFiles

_FIELDS = ("JobIDRaw", "Submit", "NodeList", "JobName", "WorkDir", "SubmitLine")
_PATHS_SINCE = (24, 5)
_MARK = re.compile("\x1dx[0-9a-f]{8}\x1d")
_WRAPPED = "created by sbatch --wrap.\n\n"
_FIRST_THERE = 'for f; do [ -f "$f" ] && { printf %s "$f"; break; }; done'
_START_OF = '[ -f "$1" ] && head -c 65536 < "$1"'

Fill = Callable[[JobFiles], Awaitable[JobFiles]]


@dataclass(frozen=True)
class AccountedJob:
    backend: SlurmBackend
    job: Job
    #: What sacct calls the job that ran the script.
    id: str
    #: Where the script ran.
    node: str
    name: str
    folder: str
    command: str
    stdout: str = ""
    stderr: str = ""

    async def files(self, fill: Fill) -> JobFiles:
        if posixpath.basename(self.command.partition(" ")[0]) in ("srun", "salloc"):
            return JobFiles(self.folder, "", "")
        if self.stdout:
            return await fill(JobFiles(self.folder, self.stdout, self.stderr or self.stdout))
        script = await self._stored_script()
        line = from_command(self.command, [self.name, script.partition(_WRAPPED)[2][:-1]])
        asked = from_script(script).files | line.files
        # The script may have been edited since, so what it says now is only a candidate.
        now = Options() if script else from_script(await self._script_now(line.script))

        async def path(stream: str, otherwise: str) -> str:
            others = [*line.doubtful.get(stream, ()), *now.doubtful.get(stream, ())]
            likely = await self._path(asked[stream], fill) if stream in asked else otherwise
            # A doubtful name is believed only if it holds the job's id, and the file is there.
            others = [one for one in others if names.uses(JobFiles("", one, ""), "AjJ")]
            paths = dict.fromkeys([likely, *[await self._path(one, fill) for one in others]])
            ordered = [*paths] if stream in asked else [*paths][::-1]
            return (len(paths) > 1 and await self._shell(_FIRST_THERE, *ordered)) or likely

        default = await self._path(names.default_name(self.job.array is not None), fill)
        stdout = await path("output", default)
        return JobFiles(self.folder, stdout, await path("error", stdout))

    async def _path(self, pattern: str, fill: Fill) -> str:
        return (await fill(JobFiles(self.folder, pattern, pattern))).stdout

    async def _stored_script(self) -> str:
        if "job_script" not in (await self.backend.settings()).get("AccountingStoreFlags", ""):
            return ""
        argv = ["sacct", "--batch-script", f"--jobs={self.id}"]
        try:
            text = os.fsdecode((await self.backend.ask(f"script {self.id}", argv)).output)
        except SchedulerError:
            return ""
        script = text.partition("-\n")[2].partition("\nBatch Script for ")[0]
        return script.rstrip("\n") + "\n" if script.startswith("#!") else ""

    async def _script_now(self, name: str) -> str:
        return await self._shell(_START_OF, posixpath.join(self.folder, name)) if name else ""

    async def _shell(self, script: str, *arguments: str) -> str:
        commands = self.backend.commands
        command = Command(["/bin/sh", "-c", script, "sh", *arguments], timeout=commands.timeout)
        return os.fsdecode((await commands.transport.run(command)).stdout)


async def accounted_job(
    backend: SlurmBackend, job: Job, release: tuple[int, ...]
) -> AccountedJob | None:
    number = job.het_id or job_number(job)
    wanted = job.id if job.array and job.tasks == 1 and job.started is not None else number
    fields = [*_FIELDS, *["StdOut", "StdErr"] * (release >= _PATHS_SINCE)]
    argv = [
        *("sacct", f"--jobs={wanted}", "--duplicates", "--parsable"),
        *(f"--delimiter=\x1dx{os.urandom(4).hex()}\x1d", f"--format={','.join(fields)}"),
    ]
    try:
        text = os.fsdecode((await backend.ask(f"accounted files {wanted}", argv)).output)
    except SchedulerError as error:
        if "accounting storage is disabled" not in error.cause:
            raise
        return None
    mark = _MARK.search(text)
    values = text.split(mark[0])[len(fields) :] if mark else []
    rows = list(zip(*[iter(values)] * len(fields), strict=False))
    runs = [at for at, row in enumerate(rows) if row[0].strip() == number]
    if not runs:
        return None
    # An id may have been used before, and a job's steps follow each of its runs.
    at = min(runs, key=lambda at: abs(_number(rows[at][1]) - (job.submitted or 2**62)))
    _, _, nodes, *rest = rows[at]
    if rows[at + 1 :] and rows[at + 1][0].strip() == f"{number}.batch":
        nodes = rows[at + 1][2]
    node = "" if " " in nodes or not nodes else hostlist.expand(nodes)[0]
    return AccountedJob(backend, job, wanted, node, *rest)


def _number(text: str) -> int:
    return int(text) if text.isdecimal() else 0
