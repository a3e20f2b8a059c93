"""The log of Slurm's jobcomp/filetxt plug-in."""

import re
from collections.abc import Iterator

from llview_tui.accounting.parsers import fields
from llview_tui.accounting.parsers.base import Log, Parser
from llview_tui.accounting.parsers.sacct import outcome
from llview_tui.accounting.records import Record, check
from llview_tui.backends.slurm import values

_START = re.compile(r"^\s*JobId=(\d+) UserId=([^(\n]*)\(\d+\) GroupId=([^(\n]*)\(\d+\) Name=", re.M)
#: A name and a folder can hold anything, so fields are found by their fixed order.
_MIDDLE = re.compile(
    r" JobState=(\S+) Partition=(\S*) TimeLimit=(\S*) StartTime=(\S*) EndTime=(\S*)"
    r" NodeList=(\S*) NodeCnt=(\S*) ProcCnt=(\S*) "
)
_PAIR = re.compile(r" (\w+)=(\S*)")
#: Slurm's marks for "not set" start here.
_UNSET = 0xFFFFFFFE
_LONGEST_NAME = 4096


class JobCompletion(Parser):
    system = "slurm"

    def recognises(self, head: str) -> bool:
        return "JobId=" in head and any(map(_START.match, head.split("\n")))

    def parse(self, log: Log) -> Iterator[Record]:
        log.options.finish()
        for number, text in _entries(log):
            try:
                if record := _record(text, log):
                    check(record)
                    yield record
            except (ValueError, OverflowError) as error:
                log.reject(error, number)


def _entries(log: Log) -> Iterator[tuple[int, str]]:
    """An entry whose name holds newlines spans several lines."""
    begun, first = "", 0
    for line in log.lines():
        if begun and (_START.match(line) or len(begun) > _LONGEST_NAME):
            yield first, begun
            begun = ""
        text, first = (f"{begun}\n{line}", first) if begun else (line.lstrip(), log.line)
        begun = text if " JobState=" not in text and _START.match(text) else ""
        if text and not begun and text[0] != "#":
            yield first, text
    if begun:
        yield first, begun


def _record(text: str, log: Log) -> Record | None:
    start, middles = _START.match(text), list(_MIDDLE.finditer(text))
    if not (start and middles):
        raise ValueError("it lacks some of the fields from JobId to ProcCnt")
    if len(middles) > 1:
        raise ValueError("it has the fields from JobState to ProcCnt twice")
    middle = middles[0]
    state, queue, limit, began, finished, nodes, node_count, cpus = middle.groups()
    _, modern, tail = text[middle.end() :].rpartition(" ReservationName=")
    rest = dict(_PAIR.findall(tail)) if modern else {}
    # The cluster and the array task come late in the line.
    if (log.unfinished or modern) and "ExitCode" not in rest:
        raise ValueError(fields.HALF_WRITTEN if log.unfinished else "it ends before ExitCode")
    submitted, started, ended = fields.settle(
        fields.moments("SubmitTime", rest.get("SubmitTime", ""), log.zone),
        fields.moments("StartTime", began, log.zone),
        fields.moments("EndTime", finished, log.zone),
    )
    ran = bool(started) and values.word(nodes) is not None
    # A run that is requeued may be logged in the state that the job goes back to.
    state = "REQUEUED" if state == "PENDING" and ran else state
    status = outcome(state, bool(ended))
    if not (status and ended):
        log.skip("unfinished job")
        return None
    if state == "RESIZING" and started == ended:
        # It does not say when that size began, and would pass for the size that begins now.
        log.skip("resize")
        return None
    tres, account = rest.get("Tres", ""), _known(rest, "Account")
    return Record(
        _id(start[1], rest),
        machine=_known(rest, "Cluster"),
        user=start[2],
        group=start[3],
        project=account,
        account=account,
        queue=queue,
        qos=_known(rest, "QOS"),
        status=status,
        state=state,
        name=text[start.end() : middle.start()],
        nodes=nodes if ran else "",
        submitted=submitted,
        started=started if ran else None,
        ended=ended,
        wall_seconds=max(0, ended - started) if ran and started else 0,
        cpus=fields.whole("ProcCnt", cpus),
        gpus=values.tres_gpus(tres) or values.gres_gpus(rest.get("Gres", "")),
        node_count=fields.whole("NodeCnt", node_count),
        memory_bytes=values.tres_memory(tres),
        time_limit_seconds=int(limit) * 60 if limit.isdecimal() and int(limit) < _UNSET else None,
        exit_code=values.exit_code(rest.get("ExitCode", "")) if ran else None,
    )


def _known(rest: dict[str, str], name: str) -> str:
    return "" if rest.get(name) in (None, "unknown", "(null)") else rest[name]


def _id(number: str, rest: dict[str, str]) -> str:
    """As sacct writes it."""
    for first, mark, second in (
        ("ArrayJobId", "_", "ArrayTaskId"),
        ("HetJobId", "+", "HetJobOffset"),
        ("PackJobId", "+", "PackJobOffset"),
    ):
        if first in rest and (part := fields.whole(second, rest.get(second, ""))) < _UNSET:
            return f"{fields.whole(first, rest[first])}{mark}{part}"
    return number
