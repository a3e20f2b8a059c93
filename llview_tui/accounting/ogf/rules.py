"""Which element is which field, and what accounting.toml changes about that."""

import fnmatch
import re
from collections.abc import Iterator
from typing import Any

from llview_tui.accounting.ogf.elements import Flat, unnumbered
from llview_tui.accounting.options import Options
from llview_tui.accounting.records import Record

#: For each field its keys, the best first. That one is also the one that we write.
KEYS = {
    "id": ("LocalJobId", "GlobalJobId", "recordId"),
    "machine": ("MachineName",),
    "user": ("LocalUserId",),
    "group": ("LocalGroup",),
    "project": ("ProjectName",),
    "queue": ("Queue",),
    "qos": ("ServiceLevel[QOS]",),
    "status": ("Status",),
    "dn": ("X509SubjectName", "GlobalUserName"),
    "vo": ("Group",),
    "fqan": ("GroupAttribute[FQAN]",),
    "name": ("JobName",),
    "nodes": ("Host",),
    "submitted": (
        *("TimeInstant[submit]", "TimeInstant[submitted]", "TimeInstant[SubmitTime]"),
        *("TimeInstant[BatchSubmittedTimestamp]", "TimeInstant[Ctime]", "TimeInstant[Qtime]"),
        "SubmitTime",
    ),
    "started": ("StartTime",),
    "ended": ("EndTime",),
    "wall_seconds": ("WallDuration",),
    "cpus": ("Processors",),
    "cpu_seconds": ("CpuDuration", "CpuDuration[all]"),
    "node_count": ("NodeCount",),
    "memory_bytes": ("Memory[allocated]", "Memory[dedicated]", "Memory[requested]"),
    "peak_memory_bytes": ("Memory[physical]", "Memory[memoryUsed]", "Memory[used]", "Memory"),
    "time_limit_seconds": ("TimeDuration[requested]",),
    "exit_code": ("ExitStatus",),
    "charge": ("Charge",),
}
#: By a key in lower case: its rank and its field.
USUAL = {key.lower(): (n, field) for field, keys in KEYS.items() for n, key in enumerate(keys)}
FIELDS = tuple(name for name in Record._fields if name != "extra")
TEXTS = frozenset(name for name in FIELDS if Record.__annotations__[name] is str)


class Rules:
    """The keys that parser and exporter share. The caller finishes the options."""

    OPTIONS = frozenset({"required", "fields", "values", "extensions"})

    def __init__(self, options: Options) -> None:
        listed = options.texts("required")
        #: Elements, keys or fields. The schema itself asks for just these two.
        self.required = listed if "required" in options.names() else ["RecordIdentity", "Status"]
        #: By key. An empty field means none.
        self.fields = texts_of(table := options.table("fields"))
        for key, field in self.fields.items():
            if field and field not in FIELDS:
                table.fail(key, f"names no field: {field!r} (known: {', '.join(FIELDS)})")
        self.mapped = {key.lower(): (-1, field) for key, field in self.fields.items()}
        values = options.table("values")
        self.values = {field: texts_of(values.table(field)) for field in values.names()}
        for field in self.values.keys() - TEXTS:
            values.fail(field, f"is no field of text (known: {', '.join(sorted(TEXTS))})")
        patterns = options.texts("extensions")
        #: Whether every extension is kept.
        self.keeps_all = "extensions" not in options.names()
        # A bracket is part of a key, and no set of characters.
        either = "|".join(fnmatch.translate(one.replace("[", "[[]")) for one in patterns)
        self._kept = re.compile(either or "(?!)", re.IGNORECASE)

    def keeps(self, key: str) -> bool:
        return self.keeps_all or bool(self._kept.match(key) or self._kept.match(unnumbered(key)))

    def renamed(self, record: Record) -> Record:
        """The status is apart: it is the element's word that is mapped."""
        changes: dict[str, Any] = {
            field: names[old]
            for field, names in self.values.items()
            if field != "status" and (old := getattr(record, field)) in names
        }
        return record._replace(**changes) if changes else record

    def lacking(self, flat: Flat, stated: dict[str, Any]) -> str:
        """Empty if nothing is. `stated` has the fields that the record itself gives."""
        absent = [name for name in self.required if not _has(name, flat, stated)]
        return f"it lacks {', '.join(absent)}" if absent else ""

    def required_elements(self) -> Iterator[str]:
        own = {field: key for key, field in self.fields.items()}
        for name in self.required:
            usual = KEYS[name][0] if name in KEYS else f"llview:{name}"
            yield own.get(name, usual) if name in FIELDS else name


def _has(name: str, flat: Flat, stated: dict[str, Any]) -> bool:
    if name in FIELDS:
        return stated.get(name) not in (None, "")
    return bool(name in flat.names or flat.elements.get(name) or flat.resources.get(name))


def texts_of(table: Options) -> dict[str, str]:
    return {key: table.get(key, str) for key in table.names()}
