"""LSF's lsb.acct."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from llview_tui.accounting.parsers import fields
from llview_tui.accounting.parsers.base import Log, Parser
from llview_tui.accounting.records import Item, Record
from llview_tui.model.hostlist import fold

_LINE = re.compile(r'^ *"([A-Z][A-Z_0-9]+)"[ \t]+"[0-9][\w.]*"[ \t]+\d+\s', re.MULTILINE)
#: The last choice is a quote that is never closed.
_TOKEN = re.compile(r'"(?:[^"]++|"")*+"|[^\s"]+|"')
#: By the manual's names, counted from 0: before the two lists of hosts, and after them.
_BEFORE = {"eventTime": 2, "jobId": 3, "numProcessors": 6, "submitTime": 7, "startTime": 10}
_BEFORE |= {"userName": 11, "queue": 12}
_LISTS = 22
_AFTER = {"jStatus": 0, "jobName": 2, "ru_utime": 4, "ru_stime": 5, "projectName": 24}
_AFTER |= {"exitStatus": 25, "idx": 29, "maxRMem": 30}
_DONE, _EXITED = 64, 32


class Lsf(Parser):
    system = "lsf"

    def recognises(self, head: str) -> bool:
        return bool(_LINE.search(head))

    def parse(self, log: Log) -> Iterator[Item]:
        log.options.finish()
        return log.each(partial(_read, log))


def _read(log: Log, line: str) -> Record | None:
    if not (start := _LINE.match(line)):
        raise ValueError("it does not start with an event's type, a version and a time")
    if start[1] != "JOB_FINISH":
        log.skip("event other than a job's end")
        return None
    tokens = list(takewhile('"'.__ne__, _TOKEN.findall(line)))
    try:
        _, at = _list(tokens, _LISTS, "numAskedHosts")
        hosts, at = _list(tokens, at, "numExHosts")
        named = {name: tokens[place] for name, place in _BEFORE.items()}
        named |= {name: tokens[at + place] for name, place in _AFTER.items()}
    except IndexError:
        raise ValueError(f"it ends after {len(tokens)} fields, before maxRMem") from None
    return _record({name: _text(token) for name, token in named.items()}, hosts)


def _list(tokens: list[str], at: int, name: str) -> tuple[list[str], int]:
    """Its items, and where the next field is."""
    if not tokens[at].isdecimal():
        raise fields.wrong(name, tokens[at], "a count")
    end = at + 1 + int(tokens[at])
    return list(map(_text, tokens[at + 1 : end])), end


def _text(token: str) -> str:
    return token[1:-1].replace('""', '"') if token[0] == '"' else token


def _record(text: dict[str, str], hosts: list[str]) -> Record:
    def whole(name: str) -> int:
        """-1 means unknown."""
        return max(0, fields.whole(name, text[name]))

    job, task, started, ended = map(whole, ("jobId", "idx", "startTime", "eventTime"))
    cpu = [fields.number(name, text[name]) for name in ("ru_utime", "ru_stime")]
    nodes = dict.fromkeys(host.rpartition("*")[2] for host in hosts)
    status, wait = whole("jStatus"), whole("exitStatus")
    return Record(
        f"{job}_{task}" if task else str(job),
        user=text["userName"],
        project=text["projectName"],
        queue=text["queue"],
        status="DONE" if status & _DONE else "EXIT" if status & _EXITED else "UNKNOWN",
        name=text["jobName"],
        nodes=fold(nodes),
        submitted=whole("submitTime") or None,
        started=started or None,
        ended=ended or None,
        wall_seconds=max(0, ended - started) if started else 0,
        cpus=whole("numProcessors"),
        cpu_seconds=sum(cpu) if started and min(cpu) >= 0 else None,
        node_count=len(nodes) or None,
        peak_memory_bytes=whole("maxRMem") * 1024 or None,
        exit_code=(128 + (wait & 0x7F) if wait & 0x7F else wait >> 8) if started else None,
    )
