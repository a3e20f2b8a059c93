"""The usage records in a document, wherever they are in it and whatever their dialect."""

from collections.abc import Iterator
from typing import NamedTuple

from llview_tui.accounting.ogf import markup
from llview_tui.accounting.ogf.elements import Flat
from llview_tui.accounting.ogf.meaning import Meaning
from llview_tui.accounting.ogf.rules import Rules
from llview_tui.accounting.options import Options
from llview_tui.accounting.parsers.base import Log
from llview_tui.accounting.records import Record, check


class Read(NamedTuple):
    record_id: str
    #: That on which it starts.
    line: int
    #: None with no problem for a job that has not finished.
    record: Record | None
    problem: str


def read_records(log: Log, recover: bool = False) -> Iterator[Read]:
    """Malformed XML is an InputError; with `recover`, only a problem of the record it is in."""
    rules = _rules(log.options)
    for line, element, problem in markup.records_in(log, recover):
        log.line = line
        yield (
            Read("", log.line, None, problem)
            if element is None
            else _read(Flat(element), rules, log)
        )


def required_elements(options: Options) -> list[str]:
    return list(_rules(options).required_elements())


def _rules(options: Options) -> Rules:
    rules = Rules(options)
    options.finish()
    return rules


def _read(flat: Flat, rules: Rules, log: Log) -> Read:
    record_id = flat.elements.get("recordId", "")
    try:
        meaning = Meaning(flat, rules, log.zone)
        if meaning.unfinished:
            return Read(record_id, log.line, None, "")
        if problem := rules.lacking(flat, meaning.stated):
            return Read(record_id, log.line, None, problem)
        check(record := meaning.record())
    except (ValueError, OverflowError) as error:
        return Read(record_id, log.line, None, str(error))
    return Read(record_id, log.line, record, "")
