"""What the texts of a usage record say of a job. A ValueError names the one that is wrong."""

import json
import re
from collections.abc import Mapping
from typing import Any
from zoneinfo import ZoneInfo

from llview_tui.accounting.ogf import values
from llview_tui.accounting.ogf.elements import OURS, Flat, unnumbered
from llview_tui.accounting.ogf.rules import FIELDS, TEXTS, USUAL, Rules
from llview_tui.accounting.parsers import fields
from llview_tui.accounting.records import Record

#: A recordId that starts so says nothing that the fields do not.
OUR_ID = "urn:llview:"
STATUSES = {
    **dict.fromkeys(("completed", "complete", "done", "finished", "success", "succeeded"), "DONE"),
    **dict.fromkeys(("failed", "aborted", "cancelled", "canceled", "killed", "exit"), "EXIT"),
    **dict.fromkeys(("timeout", "error"), "EXIT"),
}
UNFINISHED = frozenset({"queued", "held", "started", "suspended", "running", "pending"})
TIMES = ("submitted", "started", "ended")
DURATIONS = ("wall_seconds", "cpu_seconds", "time_limit_seconds")
SIZES = ("memory_bytes", "peak_memory_bytes")

_FRACTIONAL = frozenset({"wall_seconds", "cpu_seconds", "charge"})
_WITH_SERVER = re.compile(r"[0-9][-0-9\[\]]*\.[A-Za-z]\S*")
_EXIT_CODE = re.compile(r"-?[0-9]{1,9}")


class Meaning:
    def __init__(self, flat: Flat, rules: Rules, zone: ZoneInfo) -> None:
        self._flat, self._rules, self._zone = flat, rules, zone
        self._texts = flat.elements | flat.resources
        #: What no field has taken. Two can take the same: an attribute may be a field of its own.
        self._rest = dict(self._texts)
        #: The fields that the record gives.
        self.stated: dict[str, Any] = {}
        self.unfinished = False
        chosen = self._chosen()
        for field, (_, key) in chosen.items():
            self._take(field, key)
        self._complete()
        mapped = {field for field, (rank, _) in chosen.items() if rank < 0}
        for field, text in flat.ours.items():
            if field not in Record._fields:
                self._rest[OURS + field] = text
            elif field not in mapped:
                self.stated[field] = _our_value(field, text)

    def _chosen(self) -> dict[str, tuple[int, str]]:
        """For each field, the rank and the key of its best text."""
        chosen: dict[str, tuple[int, str]] = {}
        for key, text in self._texts.items():
            name = unnumbered(key).lower()
            usual = USUAL.get(name) if key in self._flat.elements else None
            rank, field = self._rules.mapped.get(name) or usual or (0, "")
            if not field or (field in SIZES and self._size(key, rank) is None):
                continue
            if not text:
                del self._rest[key]
            elif field not in chosen or rank < chosen[field][0]:
                chosen[field] = rank, key
        return chosen

    def _size(self, key: str, rank: int = -1) -> int | None:
        """Without its unit, an amount of memory could be anything."""
        texts = self._texts
        if rank >= 0 and texts.get(f"{key}@metric", "").lower() in ("average", "min"):
            return None
        return values.size(texts[key], texts.get(f"{key}@storageUnit") or "B" * (rank < 0))

    def _take(self, field: str, key: str) -> None:
        text = self._texts[key]
        value: Any = text
        if field == "id":
            self.stated["id"] = (_WITH_SERVER.fullmatch(text) and fields.pbs_id(text)) or text
            if self.stated["id"] == text and key not in ("GlobalJobId", "recordId"):
                self._rest.pop(key, None)
            return
        if field == "status":
            value = self._status(self._rules.values.get("status", {}).get(text, text))
        elif field == "nodes":
            keys = [one for one in self._rest if unnumbered(one) == unnumbered(key) and one != key]
            value = ",".join(dict.fromkeys([text, *map(self._rest.pop, keys)]))
        elif field in TIMES:
            value = values.moments(key, text, self._zone)
        elif field in DURATIONS:
            value = values.seconds(key, text)
            value = value if field in _FRACTIONAL else round(value)
        elif field in SIZES:
            value = self._size(key)
            self._rest.pop(f"{key}@storageUnit", None)
            if field == "peak_memory_bytes" and self._rest.get(f"{key}@metric") == "max":
                del self._rest[f"{key}@metric"]
        elif field not in TEXTS:
            value = (fields.number if field in _FRACTIONAL else fields.whole)(key, text)
        self.stated[field] = value
        self._rest.pop(key, None)

    def _status(self, word: str) -> str:
        if _EXIT_CODE.fullmatch(word):
            self.stated.setdefault("exit_code", int(word))
            return "EXIT" if int(word) else "DONE"
        self.stated.setdefault("state", word)
        self.unfinished = word.lower() in UNFINISHED
        return STATUSES.get(word.lower(), "UNKNOWN")

    def _complete(self) -> None:
        stated, rest = self.stated, self._rest
        meanings = (stated.get(name, ()) for name in TIMES)
        times = fields.settle(*meanings, elapsed=stated.get("wall_seconds"))
        stated.update(zip(TIMES, times, strict=True))
        parts = [key for key in ("CpuDuration[user]", "CpuDuration[system]") if rest.get(key)]
        parts = [key for key in parts if key in self._flat.elements]
        if parts and "cpu_seconds" not in stated:
            stated["cpu_seconds"] = sum(values.seconds(key, rest[key]) for key in parts)
        if rest.get("recordId", "").startswith(OUR_ID):
            del rest["recordId"]
            rest.pop("createTime", None)

    def record(self) -> Record:
        """A job for which no processors are stated had one."""
        usual: dict[str, Any] = {"id": "", "cpus": 1, "extra": extra_text(self._rest)}
        record = Record(**(usual | self.stated))
        return self._rules.renamed(with_kept_extras(record, self._rules))


def extra_text(extras: Mapping[str, Any]) -> str | None:
    if not extras:
        return None
    text = json.dumps(extras, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    # Half a character is kept as JSON's escape.
    return text.encode(errors="backslashreplace").decode()


def extras_of(record: Record) -> dict[str, Any]:
    try:
        extras = json.loads(record.extra or "{}")
    except (ValueError, RecursionError):
        return {}
    return extras if isinstance(extras, dict) else {}


def with_kept_extras(record: Record, rules: Rules) -> Record:
    extras = {} if rules.keeps_all else extras_of(record)
    kept = {key: value for key, value in extras.items() if rules.keeps(key)}
    return record if len(kept) == len(extras) else record._replace(extra=extra_text(kept))


def _our_value(field: str, text: str) -> Any:
    """A text stands as it is, unless it is in JSON's quotes. All else is JSON."""
    is_text = field in TEXTS or field not in FIELDS
    kinds: list[type] = [str] if is_text else [int, float] if field in _FRACTIONAL else [int]
    kinds += [type(None)] * (Record._field_defaults.get(field, "") is None)
    value: Any = text
    if not is_text or text.startswith('"') or (field, text) == ("extra", "null"):
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            kinds = []
    if type(value) not in kinds or (field == "status" and value not in ("DONE", "EXIT", "UNKNOWN")):
        raise fields.wrong(OURS + field, text, "a value of that field")
    return value
