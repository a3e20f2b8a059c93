"""Records as a document that is valid by version 1.0 of the schema, and from which none is lost.

Each record is first put into the schema's own elements, as well as they can hold it, and read
back. Whatever then differs from the record is added as a Resource named after the field.
"""

import json
import time
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO
from urllib.parse import quote
from zoneinfo import ZoneInfo

from llview_tui.accounting.ogf import meaning, schema, values
from llview_tui.accounting.ogf.elements import NAMESPACE, OURS, Element, Flat, unnumbered
from llview_tui.accounting.ogf.meaning import Meaning
from llview_tui.accounting.ogf.rules import KEYS, USUAL, Rules, texts_of
from llview_tui.accounting.options import Options
from llview_tui.accounting.records import Record

_OPENING = f"""<?xml version="1.0" encoding="UTF-8"?>
<UsageRecords xmlns="{NAMESPACE}"
    xmlns:urf="{NAMESPACE}"
    xmlns:ds="http://www.w3.org/2000/09/xmldsig#">
"""
_WORDS = {"DONE": "completed", "EXIT": "failed"}
_UTC = ZoneInfo("UTC")
_USUAL_RULES = Rules(Options())
_MOST_HOSTS = 10_000
_IN_BYTES = {
    KEYS["memory_bytes"][0]: {"storageUnit": "B"},
    KEYS["peak_memory_bytes"][0]: {"storageUnit": "B", "metric": "max"},
}
#: In `extra`, these may have elements that also stand for fields. Others would pass for the job's.
_SHARED = ("id", "dn", "project", *meaning.SIZES)


def write_records(
    records: Iterable[Record],
    out: BinaryIO,
    options: Options,
    left_out: Callable[[Record, str], object] | None = None,
) -> int:
    """Returns how many were written.

    One that lacks something required goes to `left_out`, with the reason. Without that, it is
    written below a comment that gives the reason.
    """
    exporter, count = _Exporter(options), 0
    out.write(_OPENING.encode())
    for record in records:
        elements, problem = exporter.elements(record)
        if problem and left_out:
            left_out(record, problem)
            continue
        note = f"  <!-- {schema.cleaned(problem).replace('-', '_')} -->\n" if problem else ""
        out.write((note + schema.record_markup(elements)).encode())
        count += 1
    out.write(b"</UsageRecords>\n")
    return count


class _Exporter:
    def __init__(self, options: Options) -> None:
        self._rules = rules = Rules(options)
        self._constants = texts_of(table := options.table("constants"))
        options.finish()
        for key in filter(_field_of, self._constants):
            table.fail(key, f"holds the field {_field_of(key)}, which `values` can change")
        for key in ("Status", "recordId"):
            if rules.fields.get(key) == "":
                options.fail(f"fields.{key}", "cannot be left out: the schema requires it")
        #: An element of the schema, such as ProjectName, is given another field or none.
        self._replaced = {k: field for k, field in rules.fields.items() if _field_of(k)}
        self._added = {k: field for k, field in rules.fields.items() if not _field_of(k)}
        # Otherwise two exports of the same records are the same, byte for byte.
        self._now = values.instant(time.time()) if "createTime" in rules.required else ""

    def elements(self, original: Record) -> tuple[list[Element], str]:
        """With what the record lacks."""
        record = self._prepared(original)
        texts = self._texts(record)
        attributes = {key: dict(given) for key, given in _IN_BYTES.items() if key in texts}
        resources = _place_extras(meaning.extras_of(record), texts, attributes)
        whole = schema.record_of(texts, attributes)
        whole.children.extend(resources)
        flat = Flat(whole)
        read = Meaning(flat, _USUAL_RULES, _UTC).record()
        whole.children.extend(
            schema.resource(OURS + field, _our_text(value))
            for field, value, other in zip(Record._fields, record, read, strict=True)
            if value != other and self._rules.keeps(OURS + field)
        )
        return whole.children, self._rules.lacking(flat, record._asdict())

    def _prepared(self, record: Record) -> Record:
        record = self._rules.renamed(meaning.with_kept_extras(record, self._rules))
        added = {key: _text(record, field) for key, field in self._added.items()}
        if added or self._constants:
            extras = self._constants | meaning.extras_of(record)
            extras |= {key: text for key, text in added.items() if text}
            extras = {key: one for key, one in extras.items() if self._added.get(key) != ""}
            return record._replace(extra=meaning.extra_text(extras))
        return record

    def _texts(self, record: Record) -> dict[str, str]:
        """By key, those that fit the schema."""
        wanted = {keys[0]: field for field, keys in KEYS.items()} | self._replaced
        texts = {key: _text(record, field) for key, field in wanted.items()}
        word = texts["Status"] or "unknown"
        texts["Status"] = self._rules.values.get("status", {}).get(word) or word
        texts["MachineName"] = schema.host_name(texts["MachineName"])
        hosts = texts.pop("Host").split(",")
        if len(hosts) <= _MOST_HOSTS and all(schema.fits("Host", one) for one in hosts):
            texts |= {f"Host#{n}" if n > 1 else "Host": one for n, one in enumerate(hosts, 1)}
        start = record.started or record.ended or record.submitted or 0
        parts = (
            quote(str(one), "", errors="replace") for one in (record.machine, record.id, start)
        )
        texts["recordId"] = texts.get("recordId") or meaning.OUR_ID + ":".join(parts)
        texts["createTime"] = self._now
        return {key: text for key, text in texts.items() if text and schema.fits(key, text)}


def _field_of(key: str) -> str:
    """Empty unless the key is one of the schema's own, and usually stands for a field."""
    plain = unnumbered(key)
    return USUAL.get(plain.lower(), (0, ""))[1] if schema.knows(plain) else ""


def _text(record: Record, field: str) -> str:
    value = getattr(record, field, None)
    if value is None:
        return ""
    if field == "status":
        own = meaning.STATUSES.get(record.state.lower()) == value and record.state.islower()
        return record.state if own else _WORDS.get(value, "unknown")
    if field in meaning.TIMES:
        return values.instant(value)
    return values.duration(value) if field in meaning.DURATIONS else str(value)


def _place_extras(
    extras: dict[str, Any], texts: dict[str, str], attributes: dict[str, dict[str, str]]
) -> list[Element]:
    """Those that the schema has a place for go there. The rest are returned."""
    rest = {}
    for key, value in extras.items():
        text = value if isinstance(value, str) else json.dumps(value)
        free = key not in texts or key in ("recordId", "createTime", "LocalJobId")
        if free and _field_of(key) in ("", *_SHARED) and schema.fits(key, text):
            texts[key] = text
        elif key and not key.startswith(OURS):
            rest[key] = text
    resources = []
    for key, text in rest.items():
        owner, _, attribute = key.rpartition("@")
        if owner in texts and schema.takes_attribute(owner, attribute, text):
            attributes.setdefault(owner, {})[attribute] = text
        else:
            resources.append(schema.resource(key, text))
    return resources


def _our_text(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    plain = value.isprintable() and value == value.strip() and not value.startswith('"')
    return value if plain and value not in ("", "null") else json.dumps(value)
