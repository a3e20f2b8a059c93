"""What Slurm's sacct prints, with any of its columns in any order."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from llview_tui.accounting.parsers import fields
from llview_tui.accounting.parsers.base import Log, Parser
from llview_tui.accounting.parsers.sacct_rows import EXPORT, JOB_ID, header, headerless, rows
from llview_tui.accounting.records import Record, check
from llview_tui.backends.slurm import values
from llview_tui.base.errors import InputError
from llview_tui.model.status import FINISHED, JobStatus

_FIRST_LINES = 200
#: A row of columns that we cannot know.
_SOME_ROW = re.compile(
    r"^\d[^|\s]*\|(?:.*\|)?(?:COMPLETED|FAILED|TIMEOUT|CANCELLED)\b", re.MULTILINE
)
_DURATION = re.compile(r"(?:(?:(\d+)-)?(\d+):)?(\d\d):(\d\d(?:\.\d+)?)")
_TRES_COUNT = r"(?:^|,){}=([\d.]+[KM]?)(?:,|$)"
_PEAK = re.compile(r"(?:^|,)mem=([^,]+)")
#: The job goes on, but this run of it is over.
_RUN_OVER = ("REQUEUED", "RESIZING")


class Sacct(Parser):
    system = "slurm"

    def recognises(self, head: str) -> bool:
        start = head.split("\n", _FIRST_LINES)[:_FIRST_LINES]
        return _has_layout(start) or any(_SOME_ROW.match(line[:4000]) for line in start)

    def parse(self, log: Log) -> Iterator[Record]:
        names = log.options.texts("columns")
        log.options.finish()
        if not names and _SOME_ROW.search(log.head) and not _has_layout(log.head.split("\n")):
            raise InputError(
                f"{log.name} has no header, and its columns are not in XDMoD's order",
                f"Name them in the source's parser.columns. {EXPORT}",
            )
        run = None
        try:
            for line, row in rows(log, names):
                try:
                    job, step = _id(row)
                    if step:
                        if run and run.record.id == job:
                            run.add_step(step, row, log)
                        log.skip("job step")
                        continue
                    done, run = run, None
                    yield from [done.finished()] if done else ()
                    if record := _record(job, row, log):
                        check(record)
                        run = _Run(record)
                except (ValueError, OverflowError) as error:
                    log.reject(error, line)
        except InputError:
            yield from [run.finished()] if run else ()
            raise
        yield from [run.finished()] if run else ()


def _has_layout(lines: list[str]) -> bool:
    return any(header(line) or headerless(line) for line in lines)


@dataclass
class _Run:
    """A job waits here for its steps, which add no usage but tell its peak memory."""

    record: Record
    has_steps: bool = False
    peak: int = 0
    changes: list[tuple[int, int]] = field(default_factory=list)

    def add_step(self, step: str, row: Mapping[str, str], log: Log) -> None:
        self.has_steps = True
        size = _memory(row) if row.get("jobname") != values.AGENT_STEP else 0
        self.peak = max(self.peak, size)
        if size and step not in values.WHOLE_JOB_STEPS:
            _, start, end = _times(row, log, _elapsed(row))
            if start and end and end > start:
                self.changes += [(start, size), (end, -size)]

    def finished(self) -> Record:
        record = self.record
        peak = max(self.peak, record.peak_memory_bytes or 0, values.most_at_once(self.changes))
        # CPU time is gathered by step, so without one it is not known rather than zero.
        cpu = record.cpu_seconds if self.has_steps else record.cpu_seconds or None
        return record._replace(
            peak_memory_bytes=peak if 0 < peak < 2**62 else None, cpu_seconds=cpu
        )


def _memory(row: Mapping[str, str]) -> int:
    """MaxRSS is that of one task, so it serves only where nothing tells that of all."""
    if total := _PEAK.search(row.get("tresusageintot", "")):
        return fields.size(total[1]) or 0
    mean, tasks = fields.size(row.get("averss", "")), values.count(row.get("ntasks", ""))
    return max((mean or 0) * (tasks or 0), fields.size(row.get("maxrss", "")) or 0)


def _id(row: Mapping[str, str]) -> tuple[str, str | None]:
    text = row["jobid"] if "jobid" in row else row["jobidraw"]
    found = JOB_ID.fullmatch(text)
    if not found:
        raise fields.wrong("JobID", text, "a job id")
    job = found[1]
    if "[" in job:
        job = re.sub(r"\[(\d+)\]", r"\1", re.sub(r"%\d*", "", job))
    return job, found[2]


def outcome(state: str, ended: bool) -> str | None:
    """The status of a run that is over, else None."""
    status = values.job_status(state)
    if status is JobStatus.UNKNOWN:
        raise fields.wrong("the state", state, "one of Slurm's")
    if status in FINISHED:
        return status.name
    return "EXIT" if ended and state in _RUN_OVER else None


def _record(job: str, row: Mapping[str, str], log: Log) -> Record | None:
    get = row.get
    state = get("state", "").upper().partition(" ")[0]
    has_end = get("end", "").lower() not in fields.NO_TIME
    status = outcome(state, has_end) if "state" in row else "UNKNOWN" if has_end else None
    if status is None:
        log.skip("unfinished job")
        return None
    elapsed = _elapsed(row)
    submitted, start, end = _times(row, log, elapsed)
    if elapsed is None:
        elapsed = max(0, end - start) if start and end else 0
    elif start and not end:
        end = start + int(elapsed)
    elif end and "start" not in row:
        start = end - int(elapsed)
    if not (start or end or submitted):
        raise ValueError("it has no times")
    if elapsed and not start:
        raise ValueError("it has an elapsed time but no start")
    if start and end and (resize := values.resized_at(submitted, start)) and resize <= end:
        start, elapsed = resize, max(0, elapsed - (resize - start))
    ran = bool(start) and bool(elapsed or not _never_ran(state, row))
    tres = get("alloctres") or ("" if ran else get("reqtres", ""))
    return Record(
        job,
        machine=get("cluster", ""),
        user=get("user") or get("uid", ""),
        group=get("group") or get("gid", ""),
        project=get("account", ""),
        account=get("account", ""),
        queue=get("partition", ""),
        qos=get("qos", ""),
        status=status,
        state=state,
        name=get("jobname", ""),
        nodes=get("nodelist", "") if ran else "",
        submitted=submitted,
        started=start if ran else None,
        ended=end or submitted,
        wall_seconds=elapsed,
        cpus=_cpus(row, tres, ran),
        gpus=values.tres_gpus(tres) or values.gres_gpus(get("allocgres", "")),
        cpu_seconds=_seconds(get("totalcpu", "")) if ran else None,
        node_count=_count("NNodes", get("nnodes") or get("allocnodes") or _of(tres, "node")),
        memory_bytes=values.tres_memory(tres),
        peak_memory_bytes=_memory(row) or None,
        time_limit_seconds=_time_limit(row),
        exit_code=values.exit_code(get("exitcode", "")) if ran else None,
    )


def _never_ran(state: str, row: Mapping[str, str]) -> bool:
    """Slurm gives a job that was cancelled in the queue a start time all the same."""
    if "nodelist" in row:
        return row["nodelist"] in ("None assigned", "")
    return state in ("CANCELLED", "DEADLINE") and not row.get("alloctres")


def _times(row: Mapping[str, str], log: Log, elapsed: float | None) -> fields.Times:
    stamps = (
        fields.moments(name, row.get(name.lower(), ""), log.zone)
        for name in ("Submit", "Start", "End")
    )
    return fields.settle(*stamps, elapsed=elapsed)


def _elapsed(row: Mapping[str, str]) -> float | None:
    if "elapsedraw" in row:
        return fields.whole("ElapsedRaw", row["elapsedraw"])
    if "elapsed" not in row:
        return None
    seconds = _seconds(row["elapsed"])
    # It always has its hours, so what looks like minutes and seconds was cut or reformatted.
    if seconds is None or row["elapsed"].count(":") != 2:
        raise fields.wrong("Elapsed", row["elapsed"], "a duration such as 1-02:30:00")
    return seconds


def _seconds(text: str) -> float | None:
    if not (found := _DURATION.fullmatch(text)):
        return None
    days, hours, minutes, seconds = found.groups("0")
    return ((int(days) * 24 + int(hours)) * 60 + int(minutes)) * 60 + float(seconds)


def _time_limit(row: Mapping[str, str]) -> int | None:
    minutes = values.count(row.get("timelimitraw", ""))
    return minutes * 60 if minutes else int(_seconds(row.get("timelimit", "")) or 0) or None


def _cpus(row: Mapping[str, str], tres: str, ran: bool) -> int:
    text = row.get("ncpus") or row.get("alloccpus") or ""
    cpus = _count("NCPUS", text) if text.isdecimal() else None
    # Without --noconvert, sacct may round a large count, which AllocTRES has exactly.
    cpus = cpus or _count("NCPUS", _of(tres, "cpu") or text)
    if cpus is None and ran:
        raise ValueError("it has no number of CPUs")
    return cpus or 0


def _of(tres: str, name: str) -> str:
    found = re.search(_TRES_COUNT.format(name), tres)
    return found[1] if found else ""


def _count(name: str, text: str) -> int | None:
    if text[-1:] in ("K", "M") and (scaled := fields.size(text)):
        return scaled
    return fields.whole(name, text.removesuffix(".0")) if text else None
