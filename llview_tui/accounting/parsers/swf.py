"""The Standard Workload Format of the Parallel Workloads Archive."""

import re
from collections.abc import Iterator

from llview_tui.accounting.parsers import fields
from llview_tui.accounting.parsers.base import Log, Parser
from llview_tui.accounting.records import Item, Record
from llview_tui.base.errors import InputError

_COLUMNS = (
    *("job", "submit time", "wait", "run time", "processors", "CPU time", "memory"),
    *("asked processors", "asked time", "asked memory", "status", "user", "group"),
    *("application", "queue", "partition", "preceding job", "think time"),
)
_START = re.compile(
    r"^[ \t]*(?:; *UnixStartTime *:|\d+(?:[ \t,;]+-?\d+(?:\.\d*)?){17}[ \t]*$)", re.M | re.I
)
_HEADER = re.compile(r";\s*(\w+)\s*:\s*(.*)")
_STATUS = {0: "EXIT", 1: "DONE", 3: "DONE", 4: "EXIT", 5: "EXIT"}
_PARTS = (2, 3, 4)


class Workload(Parser):
    system = "swf"

    def recognises(self, head: str) -> bool:
        return bool(_START.search(head))

    def parse(self, log: Log) -> Iterator[Item]:
        trace = _Trace(log, log.options.get("unix_start_time", int, 0))
        log.options.finish()
        return log.each(trace.read)


class _Trace:
    def __init__(self, log: Log, origin: int) -> None:
        self._log, self._origin = log, origin
        self._machine, self._only_parts = "", False
        self._queues: dict[str, str] = {}

    def read(self, line: str) -> Record | None:
        if line[0] == ";":
            if header := _HEADER.match(line):
                self._note(header[1].lower(), header[2])
            return None
        texts = line.split()
        if len(texts) < len(_COLUMNS):
            texts = re.split(r"\s*[,;]\s*|\s+", line)
        if len(texts) < len(_COLUMNS):
            raise ValueError(f"it has {len(texts)} of {len(_COLUMNS)} fields")
        # The last two are of no use to us, and the line may be cut in them.
        pairs = zip(_COLUMNS[:-2], texts, strict=False)
        numbers = {name: fields.number(name, text) for name, text in pairs}
        known = {name: value for name, value in numbers.items() if not value < 0}
        if known.get("status") in _PARTS and not self._only_parts:
            self._log.skip("part of a job that has a summary")
            return None
        return self._record(str(fields.whole("job", texts[0])), known)

    def _note(self, name: str, text: str) -> None:
        if name == "unixstarttime":
            self._origin = fields.whole("UnixStartTime", text) or self._origin
        elif name == "computer":
            self._machine = text
        elif name == "preemption":
            self._only_parts = text.lower() == "yes"
        elif name == "queue" and len(words := text.split()) > 1:
            self._queues[words[0]] = words[1]

    def _record(self, job: str, known: dict[str, float]) -> Record:
        def label(name: str) -> str:
            return str(int(known[name])) if name in known else ""

        def times_cpus(name: str, unit: int) -> int | None:
            return round(known[name] * unit * cpus) if name in known and cpus else None

        if not self._origin:
            raise InputError(
                f"{self._log.name} does not say when it starts",
                "Add the line '; UnixStartTime: SECONDS', or set parser.unix_start_time.",
            )
        if "submit time" not in known:
            raise ValueError("it has no submit time")
        submitted = self._origin + known["submit time"]
        start, wall = submitted + known.get("wait", 0), known.get("run time", 0)
        cpus = int(known.get("processors", 0))
        return Record(
            job,
            machine=self._machine,
            user=label("user"),
            group=label("group"),
            project=label("group"),
            queue=self._queues.get(label("queue"), label("queue")),
            status=_STATUS.get(int(known.get("status", -1)), "UNKNOWN"),
            name=label("application"),
            # Where the wait is not known, it must not read as none.
            submitted=int(submitted) if "wait" in known else None,
            started=int(start) if "run time" in known else None,
            ended=int(start + wall),
            wall_seconds=wall,
            cpus=cpus,
            cpu_seconds=known["CPU time"] * cpus if "CPU time" in known and cpus else None,
            memory_bytes=times_cpus("asked memory", 1024),
            peak_memory_bytes=times_cpus("memory", 1024),
            time_limit_seconds=int(known.get("asked time", 0)) or None,
        )
