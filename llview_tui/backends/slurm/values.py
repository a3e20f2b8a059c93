"""Slurm's words and numbers, as squeue, scontrol and the JSON output all use them."""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from itertools import accumulate

from llview_tui.base import units
from llview_tui.model.elements import GpuSet
from llview_tui.model.idset import IdSet
from llview_tui.model.status import JobStatus, Status

#: The name of the step with which we look at a job's processes.
AGENT_STEP = "llview-ps"
#: These last as long as the job, and their peaks may come at any time.
WHOLE_JOB_STEPS = ("batch", "extern", "interactive")

_NOTHING = frozenset({"", "(null)", "N/A", "n/a", "None", "Unknown"})

_JOB_STATES = {
    JobStatus.PENDING: "PENDING REQUEUED REQUEUE_HOLD REQUEUE_FED RESV_DEL_HOLD SPECIAL_EXIT "
    "EXPEDITING",
    JobStatus.RUNNING: "RUNNING CONFIGURING COMPLETING RESIZING SIGNALING STAGE_OUT POWER_UP_NODE",
    JobStatus.SUSPENDED: "SUSPENDED STOPPED",
    JobStatus.DONE: "COMPLETED",
    JobStatus.EXIT: "FAILED CANCELLED TIMEOUT NODE_FAIL PREEMPTED BOOT_FAIL DEADLINE "
    "OUT_OF_MEMORY LAUNCH_FAILED REVOKED",
}
_JOB_STATUS = {word: status for status, words in _JOB_STATES.items() for word in words.split()}

_NODE_IN_SERVICE = {"IDLE", "MIXED", "ALLOCATED", "COMPLETING", "RESERVED", "PLANNED"}
_NODE_TAKES_NO_JOBS = {
    *("DRAIN", "DRAINED", "DRAINING", "FAIL", "FAILING", "FUTURE", "INVAL", "INVALID_REG"),
    *("MAINT", "MAINTENANCE", "NOT_RESPONDING", "POWERING_DOWN", "REBOOT_ISSUED"),
}
_QUEUE_STATUS = {
    "UP": Status.OK,
    "DOWN": Status.DOWN,
    "DRAIN": Status.UNAVAILABLE,
    "INACTIVE": Status.UNAVAILABLE,
}

# gpu:a100:2(IDX:0-1), gres:gpu:2, gres/gpu:a100=2; but not gres/gpumem or gres/shard.
_GPU = re.compile(r"(?:^|,)(?:gres[:/])?gpu(?=[:=(,]|$)([^,(]*)(?:\(([^)]*)\))?")
_SHARE = re.compile(r"(?:^|,)(?:shard|mps)(?::([^,(:]+))?:([0-9]{1,18})(?:\(([^)]*)\))?(?=,|$)")
_HIGHEST_SIGNAL = 64
#: Longer numbers are Slurm's 64-bit marks for "not set", or damage.
_MOST_DIGITS = 18
#: From here on, a time is one of Slurm's marks for "not set" and "infinite".
_NEVER = 0xFFFFFFFE


def word(text: str | None) -> str | None:
    return None if text is None or text in _NOTHING else sys.intern(text)


@lru_cache(maxsize=1024)
def words(text: str) -> tuple[str, ...]:
    return tuple(text.split(",")) if word(text) else ()


def count(text: str) -> int | None:
    """A number; of a range such as `2-4`, the least."""
    digits = text.partition("-")[0]
    return int(digits) if digits.isdecimal() and len(digits) <= _MOST_DIGITS else None


def resized_at(submitted: int | None, started: int | None) -> int | None:
    """In sacct, each later size of a job repeats the first start, and its resize is its Submit."""
    return submitted if submitted and started and submitted > started else None


@lru_cache(maxsize=4096)
def moment(text: str) -> int | None:
    """Seconds since the epoch, from those or from Slurm's default format in local time."""
    try:
        epoch = int(text if text.isdecimal() else datetime.fromisoformat(text).timestamp())
    except (ValueError, OverflowError):
        return None
    return epoch if 0 < epoch < _NEVER else None


def time_limit(text: str) -> int | None:
    """None for UNLIMITED, NOT_SET and the like."""
    return units.parse_duration(text) if text[:1].isdigit() else None


def exit_code(text: str) -> int | None:
    """From `CODE:SIGNAL`, or from the raw wait status that older releases print."""
    code, colon, signal = text.partition(":")
    if not code.isdecimal():
        return None
    status, number = (int(code), count(signal)) if colon else (int(code) >> 8, int(code) & 0x7F)
    if not number:
        return status
    # Beyond the real signals are Slurm's own marks, such as the one for out of memory.
    return 128 + number if number <= _HIGHEST_SIGNAL else None


def job_status(state: str) -> JobStatus:
    return _JOB_STATUS.get(state, JobStatus.UNKNOWN)


@lru_cache(maxsize=256)
def node_status(state: str) -> Status:
    base, *flags = (part.rstrip("*~#%!$@^-") for part in state.upper().split("+"))
    if base in ("DOWN", "ERROR"):
        return Status.DOWN
    if "*" in state or "$" in state or _NODE_TAKES_NO_JOBS.intersection([base, *flags]):
        return Status.UNAVAILABLE
    if base not in _NODE_IN_SERVICE:
        return Status.UNKNOWN
    return Status.ALLOCATED_OTHER if {base, *flags} & {"ALLOCATED", "RESERVED"} else Status.OK


def queue_status(state: str) -> Status:
    return _QUEUE_STATUS.get(state, Status.UNKNOWN)


def _gpu_entries(text: str) -> list[tuple[str, int]]:
    """The kind ("" for any) and the number of each GPU entry in a GRES or TRES list."""
    entries = []
    for rest, _ in _GPU.findall(text):
        parts = [part for part in re.split("[:=]", rest) if part]
        number = int(parts.pop()) if parts and parts[-1].isdecimal() else 1
        entries.append((parts[0] if parts else "", number))
    return entries


@lru_cache(maxsize=4096)
def gres_gpus(text: str) -> int:
    # 21.08 prints an untyped GPU as gpu:(null):2.
    return sum(number for _, number in _gpu_entries(text.replace(":(null)", "")))


@lru_cache(maxsize=256)
def gpu_kind(gres: str) -> str | None:
    return "+".join(dict.fromkeys(kind for kind, _ in _gpu_entries(gres) if kind)) or None


@lru_cache(maxsize=1024)
def gpu_sets(gres: str, used: str | None, tres: str = "") -> tuple[GpuSet, ...]:
    """Empty for GPUs of one kind that nobody shares. Without GresUsed, AllocTRES may tell."""
    totals, shared = _by_kind(gres), _shared_gpus(used or "")
    if len(totals) < 2 and not (totals and shared):
        return ()
    busy, everything = _by_kind(used or tres), gres_gpus(used) if used else tres_gpus(tres)
    if len(totals) == 1:
        ((kind, total),) = totals.items()
        return (GpuSet(kind or None, total, everything, shared.total()),)
    told = bool(used or tres) and sum(busy[kind] for kind in totals) == everything
    told = told and shared.keys() <= totals.keys()
    return tuple(
        GpuSet(kind or None, total, busy[kind] if told else None, shared[kind])
        for kind, total in totals.items()
    )


def _by_kind(text: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for kind, number in _gpu_entries(text.replace(":(null)", "")):
        counts[kind] += number
    return counts


def _shared_gpus(used: str) -> Counter[str]:
    """22.05 prints shard:a100:1(IDX:0), and later releases shard:a100:3(3/4,0/4)."""
    counts: Counter[str] = Counter()
    for kind, number, note in _SHARE.findall(used.replace(":(null)", "")):
        if int(number) and re.fullmatch(r"IDX:[0-9,-]+", note):
            counts[kind] += len(IdSet.parse(note[4:]))
        elif int(number):
            counts[kind] += max(1, len(re.findall(r"(?:^|,)[1-9][0-9]*/", note)))
    return counts


def names(text: str) -> tuple[str, ...]:
    """A list of who is allowed; empty if all are."""
    return () if text == "ALL" else words(text)


def gpu_indexes(gres: str) -> IdSet:
    notes = (note for _, note in _GPU.findall(gres.replace(":(null)", "")))
    return IdSet.parse(",".join(n[4:] for n in notes if re.fullmatch(r"IDX:[0-9,-]+", n)))


def tres_gpus(tres: str) -> int:
    """`gres/gpu=3,gres/gpu:a100=3` names the same three GPUs twice."""
    entries = _gpu_entries(tres)
    return sum(n for kind, n in entries if not kind) or sum(n for _, n in entries)


def tres_memory(tres: str) -> int | None:
    found = re.search(r"(?:^|,)mem=([0-9.]{1,18}[KMGTP]?)(?:,|$)", tres)
    return units.parse_size(found[1], bare_unit="M") if found else None


def job_gpus(
    tres: str, per_job: str, per_node: str, nodes: int | None, per_task: str, tasks: int | None
) -> int:
    """A site that does not account for GPUs has none in TRES, so the request is the fallback."""
    return (
        tres_gpus(tres)
        or gres_gpus(per_job)
        or gres_gpus(per_node) * (nodes or 1)
        or gres_gpus(per_task) * (tasks or 1)
    )


def most_at_once(changes: Iterable[tuple[float, int]]) -> int:
    """The memory of steps that ran side by side. Each adds its peak, and later takes it back."""
    return max(accumulate(change for _, change in sorted(changes)), default=0)
