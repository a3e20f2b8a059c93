"""Stores what is uploaded, in batches, and says what became of each record."""

import io
import json
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from llview_tui.accounting.books import Books
from llview_tui.accounting.ogf import reading
from llview_tui.accounting.ogf.rules import Rules
from llview_tui.accounting.options import Options
from llview_tui.accounting.parsers import Log, parser_named
from llview_tui.accounting.records import GridEntry, Record, check
from llview_tui.accounting.server import protocol
from llview_tui.accounting.server.protocol import MOST_UPLOADED, Outcome, Status
from llview_tui.accounting.settings import SourceSettings
from llview_tui.base.errors import ConfigError, InputError, QueryError
from llview_tui.base.text import visible
from llview_tui.web.gate import log
from llview_tui.web.limits import Refusal

_FORMAT = "ogf-ur"
_BATCH = 5000
#: Each costs transactions to find. After that many, the rest of an upload is refused untried.
_MOST_REFUSALS = 20
_UNFINISHED = Status.REFUSED, "the job has not finished"
_NAME = re.compile(r"[^\x00-\x1f\x7f]{0,255}")
_ENTRY_KEYS = dict(GridEntry.__annotations__)


class Target(NamedTuple):
    """What the query string says of an upload."""

    source: str = ""
    #: For records that name none.
    machine: str = ""
    #: They come from a line that may be half written, and yield to a later version.
    provisional: bool = False

    @classmethod
    def from_query(cls, pairs: Iterable[tuple[str, str]]) -> "Target":
        target = cls(**protocol.read_query(pairs, cls.__annotations__))
        if not (_NAME.fullmatch(target.source) and _NAME.fullmatch(target.machine)):
            raise QueryError("A source or machine has up to 255 printable characters")
        return target

    def settings(self, books: Books) -> SourceSettings:
        return books.settings.source(self.source or parser_named(_FORMAT).system)


def _parser_options(source: SourceSettings) -> Options:
    """Those of another format were for the uploader's parser. A source need not name its format."""
    has_ours = not Rules.OPTIONS.isdisjoint(source.parser.names())
    applies = source.format == _FORMAT if source.format else has_ours
    return source.parser if applies else Options()


def required_elements(books: Books, target: Target) -> list[str]:
    return reading.required_elements(_parser_options(target.settings(books)))


def insert_records(books: Books, target: Target, body: bytes) -> list[Outcome]:
    """Of a malformed document, nothing is stored."""
    source = target.settings(books)
    document = Log("The upload", io.BytesIO(body).read)
    document.zone, document.options = source.zone or books.zone, _parser_options(source)
    found = list(islice(reading.read_records(document), MOST_UPLOADED + 1))
    _check_count(len(found), "usage record")
    stored = iter(_Storing(books, source, target).all([one.record for one in found if one.record]))

    def verdict(one: reading.Read) -> tuple[Status, str]:
        if one.record:
            return next(stored)
        return (Status.INVALID, one.problem) if one.problem else _UNFINISHED

    return [Outcome(one.record_id, one.line, *verdict(one)) for one in found]


def _check_count(count: int, noun: str) -> None:
    if not count:
        raise InputError(f"The upload holds no {noun}")
    if count > MOST_UPLOADED:
        raise Refusal(413, f"An upload may hold {MOST_UPLOADED:,} {noun}s", "Send it in pieces.")


class _Storing:
    def __init__(self, books: Books, source: SourceSettings, target: Target) -> None:
        self._writer, self._refusals = books.writer, 0
        self._where = source.name, target.machine or source.machine, target.provisional

    def all(self, records: Sequence[Record]) -> list[tuple[Status, str]]:
        batches = (records[n : n + _BATCH] for n in range(0, len(records), _BATCH))
        return [verdict for batch in batches for verdict in self._batch(batch)]

    def _batch(self, records: Sequence[Record]) -> list[tuple[Status, str]]:
        """One that a policy refuses is halved until the records to blame are found."""
        if self._refusals >= _MOST_REFUSALS:
            return [(Status.REFUSED, "not tried, after so many refusals")] * len(records)
        try:
            news = self._writer.add_each(records, *self._where)
        except ConfigError as error:
            if half := len(records) // 2:
                return self._batch(records[:half]) + self._batch(records[half:])
            self._refusals += 1
            log.warning("%s", visible(f"Job {records[0].id[:100]} was refused: {error}"))
            return [(Status.REFUSED, "a policy cannot be applied to it; the server's log says why")]
        return [(Status.STORED if new else Status.DUPLICATE, "") for new in news]


def insert_grid_entries(books: Books, target: Target, body: bytes) -> list[Outcome]:
    listed = read_json(body)
    if not isinstance(listed, list):
        raise InputError("A JSON list was expected")
    _check_count(len(listed), "grid entry")
    outcomes, entries = [], []
    with books.database.writing():
        known = "SELECT 1 FROM grid WHERE (grid_id, batch_id, time) = (?, ?, ?)"
        seen = set()
        for place, data in enumerate(listed, 1):
            try:
                entry = _entry(data)
            except (QueryError, ValueError) as error:
                outcomes.append(Outcome("", place, Status.INVALID, str(error)))
                continue
            old = entry[:3] in seen or books.database.value(known, entry[:3])
            outcomes.append(Outcome(entry[0], place, Status.DUPLICATE if old else Status.STORED))
            seen.add(entry[:3])
            entries.append(entry)
        books.writer.add_grid(entries, target.settings(books).name, target.provisional)
    return outcomes


def _entry(data: Any) -> GridEntry:
    given = protocol.checked(data, _ENTRY_KEYS)
    if absent := [key for key in GridEntry._fields[:3] if key not in given]:
        raise ValueError(f"it lacks {absent[0]}")
    check(entry := GridEntry(**given))
    return entry


def read_json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON: {error}") from None
