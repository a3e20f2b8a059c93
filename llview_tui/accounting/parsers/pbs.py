"""The accounting logs of Torque, OpenPBS and PBS Pro."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

from llview_tui.accounting.parsers import fields
from llview_tui.accounting.parsers.base import Log, Parser
from llview_tui.accounting.records import Item, Record
from llview_tui.model.hostlist import fold

_LINE = re.compile(r"^ *\d\d/\d\d/\d{4} \d\d:\d\d:\d\d(?:\.\d+)?;([A-Za-z]);([^;\n]*);", re.M)
#: Torque does not quote a name with spaces, so a value reaches to the next key.
#: The last repeat must not be possessive: before 3.11.5, Python would keep its failed try.
_PAIR = re.compile(
    r"""(?<!\S)([\w.-]+)=(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S*+(?:\s++(?![\w.-]++=)\S++)*))"""
)
_DURATION = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+)(?:\.\d+)?")
_SLOTS = re.compile(r"(\d+)(?:-(\d+))?(?:\*(\d+))?")
_NO_PROJECT = "_pbs_project_default"


class Pbs(Parser):
    system = "pbs"

    def recognises(self, head: str) -> bool:
        return bool(_LINE.search(head))

    def parse(self, log: Log) -> Iterator[Item]:
        reruns = log.options.get("reruns", bool, False)
        cpus_from = log.options.get("cpus_from", str, "exec_host")
        if cpus_from not in ("exec_host", "ncpus"):
            log.options.fail("cpus_from", f'must be "exec_host" or "ncpus", not {cpus_from!r}')
        log.options.finish()
        return log.each(partial(_read, log, reruns, cpus_from == "ncpus"))


def _read(log: Log, reruns: bool, by_ncpus: bool, line: str) -> Record | None:
    start = _LINE.match(line)
    if not start:
        raise ValueError("it does not start with a date, a type and an id, parted by semicolons")
    kind, name = start.groups()
    rerun = kind == "R" and "resources_used." in line
    if kind != "E" and not (rerun and reruns):
        log.skip("run that was requeued" if rerun else "event other than a job's end")
        return None
    job = fields.pbs_id(name)
    if job is None:
        raise fields.wrong("the id", name, "a job id")
    if "[]" in name:
        # Its tasks have lines of their own.
        log.skip("summary of an array")
        return None
    pairs = {key: a or b or c for key, a, b, c in reversed(_PAIR.findall(line[start.end() :]))}
    if log.unfinished and not all(_is_whole(pairs.get(key, "")) for key in ("start", "end")):
        raise ValueError(fields.HALF_WRITTEN)
    return _record(job, pairs, rerun, by_ncpus)


def _is_whole(stamp: str) -> bool:
    return stamp == "0" or len(stamp) >= 10


def _record(job: str, pairs: Mapping[str, str], rerun: bool, by_ncpus: bool) -> Record:
    get = pairs.get
    if "end" not in pairs:
        raise ValueError("it has no end")
    submitted, started, ended = (
        fields.whole(key, get(key, "0")) or None for key in ("ctime", "start", "end")
    )
    wall = _seconds(pairs, "resources_used.walltime") if started else 0
    if wall is None:
        wall = max(0, ended - started) if started and ended else 0
    hosts = _hosts(get("exec_host", ""))
    ncpus = _count(get("Resource_List.ncpus", ""))
    placed = hosts.total() if hosts else _asked(pairs, "ppn", 1) or ncpus
    code = fields.whole("Exit_status", pairs["Exit_status"]) if "Exit_status" in pairs else None
    project = get("project", _NO_PROJECT)
    return Record(
        job,
        user=get("user", ""),
        group=get("group", ""),
        project=get("account", "") if project == _NO_PROJECT else project,
        account=get("account", ""),
        queue=get("queue", ""),
        status="EXIT" if code or rerun else "UNKNOWN" if code is None else "DONE",
        state="REQUEUED" * rerun,
        name=get("jobname", ""),
        nodes=fold(hosts),
        submitted=submitted,
        started=started,
        ended=ended or submitted,
        wall_seconds=wall,
        cpus=(by_ncpus and ncpus) or placed,
        gpus=_gpus(pairs),
        cpu_seconds=_seconds(pairs, "resources_used.cput"),
        node_count=len(hosts) or _count(get("Resource_List.nodect", "")) or None,
        memory_bytes=fields.size(get("Resource_List.mem", "")),
        peak_memory_bytes=fields.size(get("resources_used.mem", "")),
        time_limit_seconds=_seconds(pairs, "Resource_List.walltime"),
        exit_code=code,
    )


def _seconds(pairs: Mapping[str, str], key: str) -> int | None:
    if key not in pairs:
        return None
    if not (found := _DURATION.fullmatch(pairs[key])):
        raise fields.wrong(key, pairs[key], "a duration")
    hours, minutes, seconds = map(int, found.groups("0"))
    return (hours * 60 + minutes) * 60 + seconds


def _count(text: str) -> int:
    return int(text) if text.isdecimal() else 0


def _hosts(text: str) -> Counter[str]:
    """The CPUs on each, from n1/0+n1/1, n1/0-3,8 or n1/0*13."""
    hosts: Counter[str] = Counter()
    for chunk in filter(None, text.split("+")):
        host, _, slots = chunk.partition("/")
        for piece in (slots or "0").split(","):
            if not (found := _SLOTS.fullmatch(piece)):
                raise fields.wrong("a part of exec_host", chunk, "a host and its CPUs")
            first, last, times = found.groups()
            hosts[host] += (abs(int(last or first) - int(first)) + 1) * int(times or 1)
    return hosts


def _asked(pairs: Mapping[str, str], resource: str, default: int) -> int:
    """The sum over a request such as 2:ppn=8+node7:ppn=4:gpus=1."""
    request = pairs.get("Resource_List.nodes") or pairs.get("Resource_List.nodect", "")
    if "Resource_List.nodes" not in pairs and ":" not in request:
        return 0
    total = 0
    for chunk in request.split("+"):
        each = re.search(rf":{resource}=(\d+)", chunk)
        total += (_count(chunk.partition(":")[0]) or 1) * (int(each[1]) if each else default)
    return total


def _gpus(pairs: Mapping[str, str]) -> int:
    return (
        _count(pairs.get("Resource_List.ngpus", ""))
        or _hosts(pairs.get("exec_gpus", "")).total()
        or _asked(pairs, "gpus?", 0)
    )
