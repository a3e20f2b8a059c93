"""The system object: which machine a document is about, and at what time."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo

from llview_tui.lml.dates import parse_date
from llview_tui.lml.document import Document
from llview_tui.lml.raw.facts import exact, real
from llview_tui.model.elements import Machine

#: Its value is the version of our own keys. Keys may be added without a new one.
FORMAT_KEY, FORMAT = "llview_tui_format", 1

_OFFSET = re.compile("([-+])([01][0-9]):?([0-5][0-9])")
_LATEST = 32_503_680_000


@dataclass(frozen=True)
class System:
    machine: Machine
    #: When the cluster was like this, if the document says.
    time: float | None
    #: Of all its dates. Only our exports have one.
    zone: tzinfo | None
    #: Seconds until its writer means to replace it.
    interval: float | None
    #: It has our keys.
    exported: bool
    #: Its writer says that it has the whole queue, even if that is empty.
    lists_jobs: bool
    motd: str = ""


def zone_at(epoch: float) -> tzinfo:
    """One fixed offset, so that no date is ambiguous when the clocks go back."""
    return timezone(datetime.fromtimestamp(epoch).astimezone().utcoffset() or timedelta())


def system_values(
    machine: Machine, taken: float, interval: float | None, lists_jobs: bool
) -> dict[str, object]:
    moment = datetime.fromtimestamp(taken, zone_at(taken))
    return {
        "hostname": machine.name,
        "type": "Cluster",
        "system_time": moment.strftime("%m/%d/%y-%H:%M:%S"),
        "utc_offset": moment.strftime("%z"),
        "scheduler": machine.system,
        "scheduler_version": machine.version,
        "hides_jobs": 1 if machine.hides_jobs else None,
        "lists_jobs": int(lists_jobs),
        "interval": interval,
        FORMAT_KEY: FORMAT,
    }


def read_system(document: Document, fallback_name: str) -> System:
    oid = next((oid for oid, one in document.objects.items() if one.type == "system"), "")
    get = exact(document.facts(oid)).get
    zone = None
    if offset := _OFFSET.fullmatch(get("utc_offset", "")):
        minutes = int(offset[1] + "1") * (60 * int(offset[2]) + int(offset[3]))
        zone = timezone(timedelta(minutes=minutes))
    machine = Machine(
        name=get("hostname") or (oid and document.objects[oid].name) or fallback_name,
        system=get("scheduler") or "LML",
        version=get("scheduler_version"),
        hides_jobs=get("hides_jobs") == "1",
    )
    time = parse_date(get("system_time", ""), zone) or _adapter_time(document)
    interval = real(get("interval"))
    return System(
        machine,
        time,
        zone,
        interval,
        get(FORMAT_KEY) is not None,
        get("lists_jobs") == "1",
        get("motd", ""),
    )


def _adapter_time(document: Document) -> float | None:
    """LLview's adapters write no system object, but say when they ran."""
    stats = (oid for oid, one in document.objects.items() if one.type == "pstat")
    times = (real(document.facts(oid).get("datats")) for oid in stats)
    return max((time for time in times if time and 0 < time < _LATEST), default=None)
