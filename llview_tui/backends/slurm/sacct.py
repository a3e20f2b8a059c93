"""The format that we ask of sacct, and its parser.

A name can hold any byte, so fields are parted by a random mark, which the header line carries.
The first and last fields are numbers, so the newline between them is the one that ends a record.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from llview_tui.backends.common.answers import unexpected
from llview_tui.backends.slurm import values
from llview_tui.backends.slurm.jobs import Profile, make_job
from llview_tui.base.errors import SchedulerError
from llview_tui.base.pacing import paced
from llview_tui.base.text import decode
from llview_tui.base.units import parse_duration
from llview_tui.model.address import with_tasks
from llview_tui.model.elements import Job, JobDetail, Usage
from llview_tui.model.idset import IdSet
from llview_tui.model.outcome import OUT_OF_MEMORY, as_vanished
from llview_tui.model.status import FINISHED


class _Record(NamedTuple):
    """A job, or one of its steps. The names are sacct's."""

    JobIDRaw: str
    JobID: str
    JobName: str
    User: str
    UID: str
    Account: str
    Partition: str
    QOS: str
    State: str
    ExitCode: str
    Submit: str
    Start: str
    End: str
    TimelimitRaw: str
    NCPUS: str
    NNodes: str
    NodeList: str
    ReqTRES: str
    AllocTRES: str
    TRESUsageInTot: str
    TotalCPU: str
    ElapsedRaw: str


_HEADER = re.compile(r"^JobIDRaw(\x1f\w+?\x1f)JobID\1.*\n", re.MULTILINE)
_PEAK = re.compile(r"(?:^|,)mem=([0-9.]{1,20})([KMGTP]?)(?:,|$)")
_CPUS = re.compile(r"(?:^|,)cpu=([0-9]+)")
_NO_DATABASE = re.compile("persist_conn|PersistInit|Problem talking to the database")
_DATABASE_HOST = re.compile(r"connection to (?:host:)?(\S+:[0-9]+)")


def new_command() -> list[str]:
    mark = f"\x1f{os.urandom(4).hex()}\x1f"
    columns = f"--format={','.join(_Record._fields)}"
    return ["sacct", "--parsable2", "--duplicates", "--noconvert", f"--delimiter={mark}", columns]


@contextlib.contextmanager
def plain_outage() -> Iterator[None]:
    """Around a call. sacct tells of a slurmdbd that is down in three lines of its internals."""
    try:
        yield
    except SchedulerError as error:
        if not _NO_DATABASE.search(error.cause):
            raise
        host = _DATABASE_HOST.search(error.cause)
        where = f" at {host[1]}" if host else ""
        # Each line ends in the system's words for the cause. The last lines may be cut off.
        line = next(one for one in error.cause.split("; ") if _NO_DATABASE.search(one))
        raise SchedulerError(
            f"Slurm's accounting database (slurmdbd{where}) cannot be reached: "
            + line.rpartition(": ")[2],
            "Try again later.",
        ) from None


def parse(output: bytes) -> list[Job]:
    """Raises ValueError unless all of the output is understood.

    Jobs that wait are left out. A run whose end has not been reported is UNKNOWN.
    """
    runs: list[tuple[_Record, list[_Record]]] = []
    for record in paced(_records(decode(output))):
        number, dot, _ = record.JobIDRaw.partition(".")
        if not dot:
            runs.append((record, []))
        elif runs and runs[-1][0].JobIDRaw == number:
            runs[-1][1].append(record)
    jobs = _apart(list(_whole_runs(runs)))
    return [
        job if job.ended else replace(as_vanished(job), exit_code=None, detail=None)
        for job in jobs
        if job.ended or job.started
    ]


def _whole_runs(runs: Sequence[tuple[_Record, list[_Record]]]) -> Iterator[Job]:
    """A resize ends a record but not the run, whose first record has the real submission."""
    submissions = {
        (record.JobIDRaw, record.Start): record.Submit
        for record, _ in runs
        if record.State == "RESIZING" and not _was_resized(record)
    }
    for record, steps in paced(runs):
        if record.State != "RESIZING":
            submit = submissions.get((record.JobIDRaw, record.Start), record.Submit)
            yield _job(record, steps, submit)


def _apart(jobs: Sequence[Job]) -> Iterator[Job]:
    """A range of waiting tasks is brought up to date late, or never once it is cancelled.

    So it may still name tasks that have records of their own.
    """
    alone: dict[tuple[str, int | None], list[int]] = {}
    for job in paced(jobs, 1000):
        if job.array and job.tasks == 1:
            alone.setdefault((job.family, job.submitted), []).extend(job.array.tasks)
    for job in paced(jobs, 1000):
        if not job.array or job.tasks == 1:
            yield job
        elif rest := with_tasks(
            job, job.array.tasks - IdSet(alone.get((job.family, job.submitted), ()))
        ):
            yield rest


def _records(text: str) -> Iterator[_Record]:
    header = _HEADER.search(text)
    if header is None:
        raise unexpected(text)
    mark, fields = header[1], list[str]()
    *parts, rest = text[header.end() :].split(mark)
    for part in [*parts, rest] if parts else ():
        if len(fields) < len(_Record._fields) - 1:
            fields.append(part)
            continue
        last, newline, first = part.partition("\n")
        if not newline:
            break
        yield _Record._make([*fields, last])
        fields = [first]
    if len(fields) > 1 or (fields or [rest])[0][:1].isdigit():
        raise ValueError("its output stops in the middle of a job")


def _job(record: _Record, steps: Sequence[_Record], submit: str) -> Job:
    state, _, canceller = record.State.partition(" by ")
    minutes = values.count(record.TimelimitRaw)
    ran = record.NodeList != "None assigned" and values.moment(record.Start) is not None
    # A job that never started may be said to have held a part of what it asked for.
    tres = (ran and record.AllocTRES) or record.ReqTRES
    profile = Profile(
        user=record.User,
        account=values.word(record.Account),
        queues=values.words(record.Partition),
        qos=values.word(record.QOS),
        # A run that was requeued has ended, although in the queue that word means "waiting".
        state=state if values.job_status(state) in FINISHED else "FAILED",
        reason=_reason(record, canceller, steps),
        cpus=values.count(record.NCPUS) or _asked_cpus(record),
        gpus=values.tres_gpus(tres),
        memory_bytes=values.tres_memory(tres),
        node_count=values.count(record.NNodes),
        time_limit_seconds=minutes and minutes * 60,
        exit_code=_exit_code(record, steps),
        restarts=0,
    )
    times = (values.moment(submit), values.moment(record.Start), values.moment(record.End))
    detail = JobDetail(usage=_usage(record, steps) if ran else Usage())
    nodes = record.NodeList if ran else ""
    job = make_job(
        record.JobIDRaw, record.JobID, record.JobName, profile, nodes, times, None, None, detail
    )
    job.state = state
    return job


def _exit_code(record: _Record, steps: Sequence[_Record]) -> int | None:
    """A job that Slurm ended has 0:0, and its script's step has the code that the queue showed."""
    scripts = (step for step in steps if step.JobIDRaw.endswith(".batch"))
    code = values.exit_code(record.ExitCode)
    if code == 0:
        code = values.exit_code(next(scripts, record).ExitCode)
    # That is how 128 comes.
    return None if code == 0 and record.State == "FAILED" else code


def _asked_cpus(record: _Record) -> int | None:
    """NCPUS can be 0 for a job that never started."""
    found = _CPUS.search(record.ReqTRES)
    return values.count(found[1]) if found else None


def _reason(record: _Record, canceller: str, steps: Sequence[_Record]) -> str | None:
    if any(step.State == "OUT_OF_MEMORY" for step in steps):
        return OUT_OF_MEMORY
    if canceller in ("", record.UID):
        return None
    return "cancelled by root" if canceller == "0" else f"cancelled by user {canceller}"


def _usage(record: _Record, steps: Sequence[_Record]) -> Usage:
    # CPU time is gathered by step, so without one it is not known rather than zero.
    cpu = _cpu_seconds(record.TotalCPU) if steps and not _was_resized(record) else None
    return Usage(values.count(record.ElapsedRaw), cpu, _peak_memory(steps))


def _was_resized(record: _Record) -> bool:
    """It then has only the steps since the last resize."""
    return bool(values.resized_at(values.moment(record.Submit), values.moment(record.Start)))


def _cpu_seconds(text: str) -> float | None:
    """From `[D-][HH:]MM:SS[.mmm]`."""
    clock, _, fraction = text.partition(".")
    try:
        return parse_duration(clock) + float(f"0.{fraction}")
    except ValueError:
        return None


def _peak_memory(steps: Sequence[_Record]) -> int | None:
    """MaxRSS is that of one task; the total is of all. Steps that ran side by side add up."""
    peaks: list[int] = []
    changes: list[tuple[float, int]] = []
    for step in steps:
        found = _PEAK.search(step.TRESUsageInTot)
        size = round(float(found[1]) * 1024 ** " KMGTP".index(found[2] or " ")) if found else 0
        start, end = values.moment(step.Start), values.moment(step.End)
        size *= step.JobName != values.AGENT_STEP
        peaks.append(size)
        if start and end and end > start and not step.JobID.endswith(values.WHOLE_JOB_STEPS):
            changes += [(start, size), (end, -size)]
    return max([*peaks, values.most_at_once(changes)]) or None
