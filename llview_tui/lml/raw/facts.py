"""An object's information, as text by key, and the values in it."""

import json
import math
import re
from collections.abc import Mapping
from functools import lru_cache

from llview_tui.base.text import visible
from llview_tui.base.units import parse_size
from llview_tui.lml.document import NO_VALUE, Info

Facts = Mapping[str, str]

#: What XML 1.0 cannot hold, not even as a character reference.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

#: A value with such characters stands a second time, as a JSON string, under its key plus this.
_EXACT = ".json"
_NOTHING = NO_VALUE | {"Unknown", "None", "N/A", "(null)"}
_NOT_IN_HOST = re.compile(r"[,\[\]\s]")


def to_info(values: Mapping[str, object]) -> Info:
    """Missing values are left out."""
    facts = {key: str(value) for key, value in values.items() if value is not None and value != ""}
    if NOT_XML.search("".join(facts.values())):
        for key, text in list(facts.items()):
            if NOT_XML.search(text):
                facts[key], facts[key + _EXACT] = visible(text), json.dumps(text)
    return Info(tuple(facts), tuple(facts.values()))


def exact(facts: dict[str, str]) -> Facts:
    """What `to_info` was given."""
    if _EXACT in "".join(facts):
        for key in [key for key in facts if key.endswith(_EXACT) and facts[key].startswith('"')]:
            try:
                facts[key.removesuffix(_EXACT)] = json.loads(facts[key])
            except ValueError:
                continue
    return facts


def cleaned(facts: Facts) -> Facts:
    """Another writer's: without placeholders, and without the prefix that LML 1.0 gave to keys."""
    return {
        key.lower().removeprefix("job_").removeprefix("node_"): value
        for key, value in facts.items()
        if value.strip() not in _NOTHING
    }


@lru_cache(maxsize=4096)
def count(text: str | None, most: int = 10**18) -> int | None:
    if not text or len(text) > 20 or not text.strip().isdecimal():
        return None
    return number if (number := int(text)) <= most else None


def real(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if math.isfinite(number) else None


@lru_cache(maxsize=4096)
def size(text: str | None) -> int | None:
    """LML_da writes 16000000kb. A bare number is LLview's, in MiB."""
    try:
        return parse_size(text, bare_unit="M") if text else None
    except ValueError:
        return None


def size_text(size: int | None) -> str | None:
    return None if size is None else f"{size / 1024:.15g}kb"


@lru_cache(maxsize=4096)
def words(text: str | None) -> tuple[str, ...]:
    return tuple(filter(None, text.split(","))) if text else ()


def host_name(text: str) -> str:
    """Host lists give commas, brackets and spaces a meaning of their own."""
    return _NOT_IN_HOST.sub("_", text.strip())
