"""A job's script and request, from the controller or, once it has forgotten, the accounting."""

import asyncio
import contextlib
import os
import posixpath
import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from llview_tui.backends.abilities.launch import Recalled
from llview_tui.backends.slurm import options, submitted, values
from llview_tui.backends.slurm.backend import UNKNOWN_JOB, SlurmBackend
from llview_tui.backends.slurm.launch.request import Request, displaced, values_of, without
from llview_tui.backends.slurm.options import Option
from llview_tui.base.errors import CommandTimeoutError, SchedulerError
from llview_tui.base.text import decode, one_line
from llview_tui.model.elements import Job
from llview_tui.model.launch import LaunchConfig

#: squeue's names for what a job asked for. Unlike scontrol, it leaves %j in a file's name.
_REQUESTED = {
    **{"NumTasks": "ntasks", "cpus-per-task": "cpus-per-task", "Feature": "constraint"},
    **{"tres-per-job": "gpus", "tres-per-node": "gres", "tres-per-task": "gpus-per-task"},
    **{"Reservation": "reservation", "Licenses": "licenses", "StdOut": "output", "StdErr": "error"},
}
_FIELDS = ("Name", "WorkDir", "Command", "ArrayTaskID", *_REQUESTED)
_USES_ARGUMENTS = re.compile(r"\$\{?[1-9@*]|argv|argparse|getopts")
_NOT_AGAIN = {"parsable", "wrap", "chdir", "verbose", "uid", "gid"}
#: Those to which a command line adds, where it overrides any other.
_ADDED_UP = {"mail-type"}
#: Before each further look for a job that the controller has yet to tell the accounting of.
_PAUSES = (1.0, 1.0, 2.0, 3.0)
_NEW_SECONDS = 60


class _Asked(NamedTuple):
    folder: str
    options: list[Option]
    #: The script's path and its arguments. Slurm keeps them joined by spaces.
    command: list[str]
    #: False if there may have been arguments that are not given.
    whole: bool = True
    #: False if the options are worked out from what the controller holds.
    as_typed: bool = True


async def recall(backend: SlurmBackend, job: Job) -> Recalled:
    if job.user != backend.user:
        raise SchedulerError(f"Job {job.label} is {job.user}'s, and so is its script")
    listed = await _listed(backend, job)
    script = await batch_script(backend, job.family) if listed else None
    if listed and not _is_called(job, listed["Name"]) and not job.het_id:
        listed = script = None  # The id has been used again.
    accounted = await _accounted(backend, job)
    if listed and not accounted:
        accounted = await _accounted_soon(backend, job)
    if accounted and script is None:
        script = await submitted.stored_script(backend, job.family)
    asked = _from_line(accounted, job, script) if accounted else None
    if asked is None and listed:
        asked = await _from_listing(backend, job, listed)
    if asked is None or (script is None and not asked.command):
        raise SchedulerError(
            f"The script of job {job.label} is lost: "
            + ("it was not a batch job" if listed else "the scheduler no longer has it"),
            "Submit it anew.",
        )
    return await _recalled(backend, job, asked, script)


async def _recalled(backend: SlurmBackend, job: Job, asked: _Asked, script: str | None) -> Recalled:
    doubts = {}
    path, *arguments = asked.command or [""]
    found = None
    if path and not path.startswith("/dev/"):
        found = await submitted.script_now(backend, posixpath.join(asked.folder, path))
    if script is None:
        if found is None:
            raise SchedulerError(
                f"The script of job {job.label} is lost, and {path} is gone or no script"
            )
        script = found
        doubts["commands"] = f"The script of job {job.label} was not kept, and {path} may differ"
    sure = not path or found is not None or posixpath.basename(path) in (job.name, "stdin")
    request = Request(LaunchConfig(commands=script))
    noted = request.noted()
    if noted and path in ("", "/dev/stdin"):
        arguments = list(noted.arguments)
    elif len(arguments) > 1 or (not sure and (arguments or asked.options)):
        doubts["arguments"] = (
            f"Slurm does not keep the quotes in the command line of job {job.label}, "
            f"which ends in: {' '.join(asked.command)}"
        )
    elif path and not (asked.whole or arguments) and _USES_ARGUMENTS.search(script):
        doubts["arguments"] = f"Slurm does not say whether job {job.label} had arguments"
    if not asked.as_typed:
        doubts["options"] = (
            f"The command line of job {job.family} is not on record, or not yet, so options "
            f"from it{', and tasks that ended long ago,' * bool(job.array)} may be missing"
        )
    own = {one.name for one in request.own}
    # These may have come from SBATCH_ variables, which are not recorded.
    known = {"job-name": job.name, "partition": ",".join(job.queues), "account": job.account}
    known["time"] = _exact(job.time_limit_seconds or 0)
    if job.het_id:
        known.clear()
        if not any(map(options.SEPARATOR.search, request.script.head)):
            doubts["options"] = f"Only the first component of job {job.family} can be recalled"
    merged = [Option(name, text) for name, text in known.items() if text and name not in own]
    merged += [*without(request.own, displaced(asked.options) - _ADDED_UP), *asked.options]
    config = LaunchConfig(
        values=values_of(without(merged, _NOT_AGAIN)),
        commands=str(request.bare()),
        arguments=tuple(arguments),
        folder=asked.folder,
        environment=noted.environment if noted else {},
    )
    return Recalled(config, doubts)


def _exact(seconds: int) -> str:
    parts = (seconds // 86400, seconds // 3600 % 24, seconds // 60 % 60, seconds % 60)
    return "".join(f"{count}{unit}" for count, unit in zip(parts, "dhms", strict=True) if count)


async def batch_script(backend: SlurmBackend, number: str) -> str | None:
    argv = ["scontrol", "write", "batch_script", number, "-"]
    result = await backend.commands.run(argv, backend.env)
    # It exits with 0 whatever happens.
    if result.stdout.startswith(b"#!"):
        return os.fsdecode(result.stdout)
    said = one_line(decode(result.stderr))
    if UNKNOWN_JOB in said or "script not specified" in said:
        return None
    raise SchedulerError(f"scontrol failed: {said or 'it printed no script'}")


async def listing(
    backend: SlurmBackend, selection: str, fields: Sequence[str]
) -> list[dict[str, str]]:
    mark = submitted.new_mark()
    columns = ",".join(f"{name}:{mark}" for name in fields)
    argv = ["squeue", "--all", "--states=all", selection, f"--Format={columns}"]
    return submitted.marked_rows((await backend.commands.ask_now(argv, backend.env)).output, fields)


async def _listed(backend: SlurmBackend, job: Job) -> dict[str, str] | None:
    try:
        rows = await listing(backend, f"--jobs={job.family}", _FIELDS)
    except SchedulerError as error:
        if UNKNOWN_JOB not in error.cause:
            raise
        return None
    if not rows:
        return None
    tasks = dict.fromkeys(row["ArrayTaskID"].partition("%")[0] for row in rows)
    return rows[0] | {"ArrayTaskID": ",".join(filter(values.word, tasks))}


async def _from_listing(backend: SlurmBackend, job: Job, row: dict[str, str]) -> _Asked:
    """What the controller holds: less than the command line said, but all that most jobs use."""
    argv = ["scontrol", "show", "job", job.family]
    record = decode((await backend.commands.ask_now(argv, backend.env)).output)
    found = {option: row[name] for name, option in _REQUESTED.items() if values.word(row[name])}
    for option in ("gpus", "gres", "gpus-per-task"):
        parts = [re.sub("^gres[:/]", "", one) for one in found.pop(option, "").split(",")]
        if option != "gres":
            parts = [one[4:] or "1" for one in parts if re.match("gpu(?:[:=]|$)", one)]
        found[option] = ",".join(parts).replace("=", ":")
    for key, option in (("MinMemoryNode", "mem"), ("MinMemoryCPU", "mem-per-cpu")):
        found[option] = _last(rf"\n +MinCPUsNode=\S+ {key}=(\S+)", record)
    if found["mem-per-cpu"] == f"{(await backend.settings()).get('DefMemPerCPU')}M":
        del found["mem-per-cpu"]
    found["ntasks-per-node"] = _last(r" NtasksPerN:B:S:C=([1-9][0-9]*):", record)
    found["nodes"] = _last(r"\n +NumNodes=([0-9-]+) ", record)
    if row["ArrayTaskID"]:
        throttle = _last(r" ArrayTaskThrottle=([1-9][0-9]*) ", record)
        found["array"] = row["ArrayTaskID"] + f"%{throttle}" * bool(throttle)
    if found.get("error") == found.get("output"):
        found.pop("error", None)
    if re.fullmatch(r".*/slurm-(?:%A_%a|%j|[0-9_]+)\.out", found.get("output", "")):
        del found["output"]
    if job.qos and job.qos != "normal":
        found["qos"] = job.qos
    for count in ("ntasks", "cpus-per-task", "nodes"):
        # For a count that was never asked for, squeue can print -2 or its unsigned twin.
        if found.get(count) in ("1", "-2", "4294967294", "65534"):
            del found[count]
    asked = [Option(*one) for one in found.items() if one[1]]
    line = {"SubmitLine": _last(r"\n +SubmitLine=(.*)", record), "WorkDir": row["WorkDir"]}
    if from_line := _from_line(line, job, None):
        return from_line
    command = row["Command"].split(" ") if values.word(row["Command"]) else []
    # Later releases may leave the arguments out of the command.
    version = (await backend.settings()).get("SLURM_VERSION", "")
    whole = version.startswith(("21.", "22."))
    return _Asked(row["WorkDir"], asked, command, whole, as_typed=False)


def _last(pattern: str, record: str) -> str:
    """A name comes before the real keys, and may imitate them."""
    return str(found[-1]) if (found := re.findall(pattern, record)) else ""


def _is_called(job: Job, name: str) -> bool:
    return decode(os.fsencode(name)) == job.name


async def _accounted(backend: SlurmBackend, job: Job) -> dict[str, str] | None:
    fields = ("User", "JobName", "WorkDir", "SubmitLine")
    # One task spares the database, but has no record of its own unless it has started.
    task = [f"{job.family}_{next(iter(job.array.tasks))}"] if job.array else []
    with contextlib.suppress(SchedulerError, CommandTimeoutError):
        for one in (*task, job.family):
            for row in await submitted.accounted(backend, one, fields, "--allocations"):
                if row["User"] == job.user and _is_called(job, row["JobName"]):
                    return row
    return None


async def _accounted_soon(backend: SlurmBackend, job: Job) -> dict[str, str] | None:
    new = time.time() - (job.submitted or 0) < _NEW_SECONDS
    if new and "slurmdbd" in (await backend.settings()).get("AccountingStorageType", ""):
        for pause in _PAUSES:
            await asyncio.sleep(pause)
            if row := await _accounted(backend, job):
                return row
    return None


def _from_line(row: dict[str, str], job: Job, script: str | None) -> _Asked | None:
    line = submitted.command_line(row["SubmitLine"], job.name, script)
    try:
        given, command = options.parse(line.words)
    except ValueError:
        return None
    if not line.program.endswith("sbatch") or any(one.name == "wrap" for one in given):
        return None
    return _Asked(row["WorkDir"], given + [Option("job-name", job.name)] * line.named, command)
