"""The logs in which grid middleware notes who is behind a batch job."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from llview_tui.accounting.parsers import fields
from llview_tui.accounting.parsers.base import Log, Parser
from llview_tui.accounting.records import GridEntry, Item

_EGEE = re.compile(r'^(?=.*"timestamp=).*"lrmsID=', re.MULTILINE | re.IGNORECASE)
_PAIR = re.compile(r'"(\w+)=(.*?)"(?=[\s,;]+"\w+=|[\s,;]+"\w*$|[\s,;]*$)')
_GLOBUS = re.compile(r"^ *JMA (\S+ \S+) GATEKEEPER_JM_ID (\S+) (.*)", re.MULTILINE)
_IDENTITY = re.compile(r"for (.+) on \S+")
_BATCH_JOB = re.compile(r"has GRAM_SCRIPT_JOB_ID ([^|\s]+).* manager type")
#: The gatekeeper's own messages may share the file.
_GATEKEEPER = ("TIME:", "PID:", "Notice:")
_MOST_OPEN = 100_000
_INCOMPLETE = "submission without a DN or a batch job"


def _batch_id(text: str) -> str:
    """As the batch parsers write it. BLAH may put the system and the day in front."""
    last = text.rpartition("/")[2]
    return fields.pbs_id(last) or last


def _time(text: str, log: Log) -> int:
    if not (times := fields.moments("the time", text, log.zone)):
        raise ValueError("it has no time")
    return times[0]


class Egee(Parser):
    system = "grid"

    def recognises(self, head: str) -> bool:
        return bool(_EGEE.search(head))

    def parse(self, log: Log) -> Iterator[Item]:
        log.options.finish()
        return log.each(partial(_egee_entry, log))


def _egee_entry(log: Log, line: str) -> GridEntry | None:
    # Of several FQANs, the first is the primary one.
    pairs = {key.lower(): value for key, value in reversed(_PAIR.findall(line))}
    for name in ("timestamp", "userDN", "jobID", "lrmsID"):
        if name.lower() not in pairs:
            raise ValueError(f"it has no {name}")
    time, fqan = _time(pairs["timestamp"], log), pairs.get("userfqan", "")
    batch_id = _batch_id(pairs["lrmsid"])
    if not batch_id:
        log.skip(_INCOMPLETE)
        return None
    vo = fqan.lstrip("/").partition("/")[0]
    return GridEntry(pairs["jobid"] or pairs["lrmsid"], batch_id, time, pairs["userdn"], vo, fqan)


@dataclass
class _Submission:
    dn: str = ""
    batch_id: str = ""
    time: int = 0


class Globus(Parser):
    system = "grid"

    def recognises(self, head: str) -> bool:
        return bool(_GLOBUS.search(head))

    def parse(self, log: Log) -> Iterator[Item]:
        log.options.finish()
        begun: dict[str, _Submission] = {}
        yield from log.each(partial(_globus_message, log, begun))
        if begun:
            log.skip(_INCOMPLETE, len(begun))


def _globus_message(log: Log, begun: dict[str, _Submission], line: str) -> GridEntry | None:
    """The messages of many submissions are mixed. Two of each make its entry."""
    if line.startswith(_GATEKEEPER):
        return None
    if not (found := _GLOBUS.match(line)):
        raise ValueError("it does not start with JMA, a time and a GATEKEEPER_JM_ID")
    time, key, message = _time(found[1], log), found[2], found[3]
    submission = begun.get(key, _Submission())
    if identity := _IDENTITY.fullmatch(message):
        submission.dn = identity[1]
    elif job := _BATCH_JOB.match(message):
        submission.batch_id, submission.time = _batch_id(job[1]), time
    elif message.startswith(("for ", "has GRAM_SCRIPT_JOB_ID")):
        raise ValueError("its message is cut short")
    else:
        if message == "JM exiting" and begun.pop(key, None):
            log.skip(_INCOMPLETE)
        return None
    if submission.dn and submission.batch_id:
        begun.pop(key, None)
        return GridEntry(key, submission.batch_id, submission.time, submission.dn)
    begun[key] = submission
    if len(begun) > _MOST_OPEN:
        del begun[next(iter(begun))]
        log.skip(_INCOMPLETE)
    return None
