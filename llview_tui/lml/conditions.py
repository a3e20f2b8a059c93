"""The filters in a table's layout."""

import math
import operator
import re
import time
from collections.abc import Callable, Sequence
from functools import cache

from llview_tui.base.pacing import paced
from llview_tui.lml.dates import parse_date
from llview_tui.lml.document import Condition, Document, Record, TableData
from llview_tui.lml.raw.facts import real

_ORDER = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
#: A regular expression comes from the document, and may take for ever to compile or to match.
_SECONDS = 1.0
_LONGEST_PATTERN, _MOST_REPEATS = 2000, 10_000


def passing(document: Document, table: TableData) -> tuple[Sequence[Record], list[str]]:
    """The rows that meet every condition, and a warning for each one that cannot be used."""
    rows, warnings, deadline = table.rows, [], time.monotonic() + _SECONDS
    for condition in table.layout.conditions:
        try:
            rows = _meeting(document, rows, condition, cache(_test(condition, deadline)))
        except (ValueError, TimeoutError) as error:
            cause = "it takes too long" if isinstance(error, TimeoutError) else error
            warnings.append(f"The layout's filter {condition.value[:40]!r} is ignored: {cause}")
    return rows, warnings


def _meeting(
    document: Document, rows: Sequence[Record], condition: Condition, test: Callable[[str], bool]
) -> list[Record]:
    place, key = condition.place, condition.key

    def value(row: Record) -> str:
        return document.facts(row[-1]).get(key, "") if place is None else row[place]

    return [row for row in paced(rows) if (text := value(row)) not in ("", "?") and test(text)]


def _ordered(text: str) -> float | None:
    return number if (number := real(text)) is not None else parse_date(text)


def _test(condition: Condition, deadline: float) -> Callable[[str], bool]:
    relation, wanted, bound = condition.relation, condition.value, _ordered(condition.value)
    if relation in _ORDER:
        if bound is None:
            raise ValueError(f"{relation} needs a number or a date")
        return lambda text: (own := _ordered(text)) is not None and _ORDER[relation](own, bound)
    if relation in ("=", "!="):
        equal = relation == "="
        return lambda text: (text == wanted or (_ordered(text) == bound is not None)) == equal
    matches = _searcher(wanted, deadline)
    return lambda text: matches(text) == (relation == "=~")


def _searcher(pattern: str, deadline: float) -> Callable[[str], bool]:
    # Unlike `re`, it takes a time-out. But it unrolls a{1000} as it compiles.
    import regex

    braces = re.findall(r"\{([^{}]*)\}", pattern[:_LONGEST_PATTERN])
    repeats = (int(re.sub("[^0-9]", "", one.partition(",")[0]) or 1) or 1 for one in braces)
    if len(pattern) > _LONGEST_PATTERN or math.prod(repeats) > _MOST_REPEATS:
        raise ValueError("it is too large")
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError, KeyError, OverflowError) as error:
        raise ValueError(f"it is no regular expression ({error})") from None

    def matches(text: str) -> bool:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return compiled.search(text, timeout=left) is not None

    return matches
