"""The filter language: `relax user:ada,bob -status:pending cpus>64 name:"my run"`."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from llview_tui.base import units
from llview_tui.base.errors import QueryError
from llview_tui.base.pacing import paced
from llview_tui.model import hostlist
from llview_tui.model.address import with_tasks
from llview_tui.model.attributes import HOSTS, PROSE, TIME, WORDS
from llview_tui.model.elements import Job
from llview_tui.model.fields import JOB_ID, QUEUE_NAMES, Field, Fields
from llview_tui.model.idset import IdSet

#: A filter on one of these is a way to ask for finished jobs.
OUTCOME_FIELDS = ("status", "state", "ended", "exit_code")

T = TypeVar("T")
Test = Callable[[Any], bool]

# A quote that is still open runs to the end, so that a filter works while it is being typed.
_TERM = re.compile(r'(?:"[^"]*"?|[^\s"])+')
_HEAD = re.compile(r"(-?)(?:([^\W\d][\w.-]*)(>=|<=|!=|[:=<>]))?(.*)", re.DOTALL)
_PLAIN_NAME = re.compile("[A-Za-z_]+")
_VALUE = re.compile(r'(?:"[^"]*"?|\[[0-9,:%-]*\]|[^,"])+')
_ARRAY_ID = re.compile(r"(\w+)_\[?([0-9,:-]+)(?:%\d+)?\]?")
_TASK_ID = re.compile(r"[0-9]+_[0-9]{1,9}")
_ORDER = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


@dataclass(frozen=True)
class _Term:
    test: Test
    negated: bool
    field: Field | None
    #: Where it names tasks of arrays: those, by the array's id.
    tasks: Mapping[str, IdSet]


class Query:
    """A parsed filter. Raises QueryError if the text names an unknown field or a bad value."""

    def __init__(self, text: str, fields: Fields) -> None:
        terms = (_parse_term(word, fields) for word in _TERM.findall(text))
        # Free text is the slowest to test, so it sees only what the other terms leave.
        self._terms = sorted(filter(None, terms), key=lambda term: term.field is None)

    def __bool__(self) -> bool:
        return bool(self._terms)

    def asks_for(self, *names: str) -> bool:
        """Whether a term that is not negated tests one of these fields."""
        return any(t.field and t.field.name in names and not t.negated for t in self._terms)

    def select(self, elements: Iterable[T]) -> list[T]:
        for term in self._terms:
            test, negated = term.test, term.negated
            elements = [element for element in paced(elements) if test(element) != negated]
        return list(elements)

    def narrow(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """A range of tasks matches if any of them does. This leaves only those, to act on."""
        for job in jobs:
            part: Job | None = job
            for term in self._terms:
                if part and not term.negated and job.family in term.tasks:
                    part = with_tasks(part, term.tasks[job.family])
            if part:
                yield part


def _parse_term(word: str, fields: Fields) -> _Term | None:
    head = _HEAD.fullmatch(word)
    assert head is not None
    minus, name, relation, rest = head.groups()
    field = fields.find(name) if name else None
    if name and not field and not _PLAIN_NAME.fullmatch(name):
        # Only a document's column can have such a name, so h2o:opt is no slip of the pen.
        name, rest = None, word.removeprefix(minus)
    values = [value.replace('"', "") for value in _VALUE.findall(rest)]
    if name and not field:
        known = ", ".join(field.name for field in fields)
        raise QueryError(f"There is no field {name!r}", f"Known fields: {known}.")
    if not any(values):
        return None
    if field is None:
        return _Term(_free_text(values, fields), bool(minus), None, _named_tasks(values, _TASK_ID))
    try:
        tests = [_field_test(field, relation, value) for value in values]
    except ValueError as error:
        raise QueryError(f"Cannot use {word!r}: {error}") from None
    tasks = _named_tasks(values, _ARRAY_ID) if field.type is JOB_ID else {}
    return _Term(_any_of(tests), bool(minus) != (relation == "!="), field, tasks)


def _named_tasks(values: list[str], form: re.Pattern[str]) -> dict[str, IdSet]:
    named: dict[str, IdSet] = {}
    for value in values:
        if form.fullmatch(value) and (array := _ARRAY_ID.fullmatch(value)):
            named[array[1]] = named.get(array[1], IdSet()) | IdSet.parse(array[2])
    return {array_id: tasks for array_id, tasks in named.items() if array_id not in values}


def _any_of(tests: list[Test]) -> Test:
    return tests[0] if len(tests) == 1 else lambda element: any(test(element) for test in tests)


def _free_text(values: list[str], fields: Fields) -> Test:
    def contains(part: str) -> Test:
        if "*" in part:
            matches = _wildcard(f"*{part}*")
            return lambda element: matches(fields.text(element))
        return lambda element: part in fields.text(element).casefold()

    tests = [contains(value.casefold()) for value in values]
    if (field := fields.find("id")) and field.type is JOB_ID:
        # A waiting task's id is not in the text of the range that holds it.
        tests += [_id_test(":", value) for value in values if _TASK_ID.fullmatch(value)]
    return _any_of(tests)


def _field_test(field: Field, relation: str, text: str) -> Test:
    if field.type is JOB_ID:
        return _id_test(relation, text)
    get, accepts = field.get, _value_test(field, relation, text)
    return lambda element: (value := get(element)) is not None and accepts(value)


def _value_test(field: Field, relation: str, text: str) -> Test:
    kind = field.type
    if kind.sort != "alpha":
        first, last = units.parse_period(text) if kind is TIME else (kind.parse(text),) * 2
        if relation not in _ORDER:
            return lambda value: first <= value <= last
        bound = last if relation in (">", "<=") else first
        return lambda value: _ORDER[relation](value, bound)
    if relation in _ORDER:
        meant = f"node_count{relation}{text}" if kind is HOSTS else f"{field.name}:{text}"
        raise ValueError(f"{relation} works on numbers and times; write {meant}")
    if kind.choices:
        wanted = kind.parse(text)
        return lambda value: value is wanted
    if kind is PROSE:
        return cache(_wildcard(f"*{text}*" if relation == ":" and "*" not in text else text))
    matches = _name_test(text)
    if kind is HOSTS:
        return cache(lambda value: any(map(matches, hostlist.expand(value))))
    if kind in (WORDS, QUEUE_NAMES):
        return cache(lambda value: any(map(matches, value)))
    # A state may be several words, as in IDLE+DRAIN.
    return cache(lambda value: matches(value) or any(map(matches, value.split("+"))))


def _name_test(text: str) -> Callable[[str], bool]:
    """A whole name, a pattern with *, or a host list."""
    if "[" not in text:
        return _wildcard(text)
    names = set(hostlist.expand(text.casefold()))
    return lambda name: name.casefold() in names


def _wildcard(pattern: str) -> Callable[[str], bool]:
    """Only * is special. A regular expression could take exponential time over many of them."""
    first, *others = pattern.casefold().split("*")

    def matches(text: str) -> bool:
        text = text.casefold()
        if not others or not text.startswith(first):
            return text == first
        position = len(first)
        for part in others[:-1]:
            position = text.find(part, position)
            if position < 0:
                return False
            position += len(part)
        return text[position:].endswith(others[-1])

    return matches


def _id_test(relation: str, text: str) -> Callable[[Job], bool]:
    if relation in _ORDER:
        if not text.isdecimal():
            raise ValueError("write a whole number")
        compare, bound = _ORDER[relation], int(text)
        return lambda job: job.family.isdecimal() and compare(int(job.family), bound)
    if array := _ARRAY_ID.fullmatch(text):
        array_id, tasks = array[1], IdSet.parse(array[2])
        return lambda job: bool(job.array and job.family == array_id and job.array.tasks & tasks)
    matches = _wildcard(text)
    return lambda job: matches(job.id) or matches(job.family)
