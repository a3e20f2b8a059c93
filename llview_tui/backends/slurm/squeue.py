"""The format that we ask of squeue, and its parser.

Slurm prints names raw, and a name can hold any byte, separators included. So can an account,
and the type in a request for no GPUs. These fields come last, and each ends with a random mark.
The header line carries that mark, and also proves that squeue itself answered.
"""

import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from llview_tui.backends.common.answers import unexpected
from llview_tui.backends.slurm import values
from llview_tui.backends.slurm.jobs import Profile, make_job
from llview_tui.base.pacing import paced
from llview_tui.base.piecemeal import PiecemealDict
from llview_tui.base.text import decode, one_line
from llview_tui.model.elements import Job

# Nothing here ticks, as elapsed time would: an unchanged record is not parsed again.
_OWN_FIELDS = (
    *("JobID", "JobArrayID", "NodeList", "SubmitTime", "StartTime", "EndTime", "PriorityLong"),
    "Dependency",
)
#: Slurm raises all waiting jobs' priorities every few minutes, so that alone is no new record.
_PRIORITY = _OWN_FIELDS.index("PriorityLong")
_PROFILE_FIELDS = (
    *("UserName", "Partition", "QOS", "State", "Reason", "NumCPUs", "NumNodes", "NumTasks"),
    *("TimeLimit", "exit_code", "RestartCnt", "tres-alloc"),
)
_FREE_FIELDS = ("tres-per-job", "tres-per-node", "tres-per-task", "Account")
_HEADER = re.compile(rb"^JOBID\x1f[^\n]*\x1d(\w+)NAME\x1e\1\n", re.MULTILINE)
_BLOCK_BYTES = 1 << 16


def new_format() -> str:
    """For one call only: other users can read the mark in `ps`, and put it in a name."""
    mark = "x" + os.urandom(4).hex()  # A digit at its start would be read as a width.
    fields = [f"{name}:\x1f" for name in (*_OWN_FIELDS, *_PROFILE_FIELDS)]
    fields += [f"{name}:\x1d{mark}" for name in _FREE_FIELDS]
    return ",".join([*fields, f"Name:\x1e{mark}"])


class SqueueParser:
    """Remembers the last listing, and gives the same Job object for a record that is the same."""

    def __init__(self) -> None:
        # By the record's 64-bit hash: the records themselves would double the memory.
        self._known: dict[int, Job] = {}

    def parse(self, output: bytes, whole_queue: bool = True) -> list[Job]:
        """Raises ValueError unless all of the output is understood."""
        header = _HEADER.search(output)
        if header is None:
            raise unexpected(output)
        mark = header[1]
        field_end = "\x1d" + mark.decode()
        jobs = PiecemealDict[int, Job]()
        for record in paced(_records(output, header.end(), b"\x1e" + mark + b"\n"), 50):
            parts = record.replace(mark, b"").split(b"\x1f", _PRIORITY + 1)
            priority = parts.pop(_PRIORITY) if len(parts) > _PRIORITY else b""
            digest = hash(tuple(parts))
            if job := self._known.get(digest):
                jobs[digest] = _with_priority(job, int(priority) if priority.isdigit() else None)
            elif job := _parse_record(decode(record), field_end):
                jobs[digest] = job
        if whole_queue:
            self._known = jobs
        else:
            self._known.update(jobs)
        return list(jobs.values())


def _with_priority(job: Job, priority: int | None) -> Job:
    """The copy shares the job's texts, which are half of its memory."""
    if job.priority != priority:
        job = job.copy()
        job.priority = priority
    return job


def _records(output: bytes, start: int, terminator: bytes) -> Iterator[bytes]:
    """Splits a block at a time, so that there is never a second copy of the whole output."""
    last = output.rfind(terminator)
    if b"\x1f" in output[last + len(terminator) :]:
        raise ValueError("its output stops in the middle of a job")
    while start < last:
        end = output.find(terminator, min(start + _BLOCK_BYTES, last))
        yield from output[start:end].split(terminator)
        start = end + len(terminator)


def _parse_record(record: str, field_end: str) -> Job | None:
    head, _, name = record.rpartition(field_end)
    try:
        number, label, nodes, submit, start, end, priority, dependency, rest = head.split("\x1f", 8)
        if number.endswith("JOBID"):  # With --clusters, each cluster has its own heading.
            return None
        return make_job(
            number,
            number if label == number else label,
            sys.intern(name),
            _parse_profile(rest, field_end),
            sys.intern(nodes),
            (values.moment(submit), values.moment(start), values.moment(end)),
            values.count(priority),
            values.word(dependency),
        )
    except ValueError as error:
        raise ValueError(f"a record is malformed ({error}): {one_line(record, 80)}") from None


@lru_cache(maxsize=8192)
def _parse_profile(text: str, field_end: str) -> Profile:
    *fields, free = text.split("\x1f", len(_PROFILE_FIELDS))
    user, queues, qos, state, reason, cpus, nodes, tasks, limit, code, restarts, tres = fields
    per_job, per_node, per_task, account = free.split(field_end)
    node_count = values.count(nodes)
    return Profile(
        user=sys.intern(user),
        account=values.word(account),
        queues=values.words(queues),
        qos=values.word(qos),
        state=sys.intern(state),
        reason=values.word(reason),
        cpus=values.count(cpus),
        gpus=values.job_gpus(tres, per_job, per_node, node_count, per_task, values.count(tasks)),
        memory_bytes=values.tres_memory(tres),
        node_count=node_count,
        time_limit_seconds=values.time_limit(limit),
        exit_code=values.exit_code(code),
        restarts=values.count(restarts) or 0,
    )
