"""The filter language: `relax user:ada,bob -status:pending cpus>64 name:"my run"`."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, Generic, Literal, Protocol, TypeVar

from llview_tui.base import units
from llview_tui.base.errors import QueryError
from llview_tui.base.pacing import paced
from llview_tui.model import hostlist
from llview_tui.model.address import Address, number_of, with_tasks
from llview_tui.model.attributes import DURATION, HOSTS, PROSE, TIME, WORDS, AttributeDefinition
from llview_tui.model.elements import ArrayPart, Job
from llview_tui.model.fields import JOB_ID, JOB_STATUS, JSON_UNITS, QUEUE_NAMES, Field, Fields
from llview_tui.model.idset import IdSet
from llview_tui.model.outcome import Cause, cause, has_failed
from llview_tui.model.status import JobStatus

#: A filter on one of these is a way to ask for finished jobs.
OUTCOME_FIELDS = ("status", "state", "ended", "exit_code")

T = TypeVar("T")
D = TypeVar("D", bound=AttributeDefinition, covariant=True)
Test = Callable[[Any], bool]

# A quote that is still open runs to the end, so that a filter works while it is being typed.
_TERM = re.compile(r'(?:"[^"]*"?|[^\s"])+')
_HEAD = re.compile(r"(-?)(?:([^\W\d][\w.-]*)(>=|<=|!=|[:=<>]))?(.*)", re.DOTALL)
_PLAIN_NAME = re.compile("[A-Za-z_]+")
_VALUE = re.compile(r'(?:"[^"]*"?|\[[0-9,:%-]*\]|[^,"])+')
_ARRAY_ID = re.compile(r"(\w+)_\[?([0-9,:-]+)(?:%\d+)?\]?")
_TASK_ID = re.compile(r"[0-9]+_[0-9]{1,9}")
_ORDER = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
#: Bounded, since accounting can put millions of different names to one test.
_remembering = lru_cache(maxsize=100_000)


class Vocabulary(Protocol[D]):
    def find(self, name: str) -> D | None: ...

    def __iter__(self) -> Iterator[D]: ...


@dataclass(frozen=True)
class Term(Generic[D]):
    """One word of a filter, as it was written."""

    word: str
    #: None for free text.
    field: D | None
    relation: str
    #: Any one of them will do.
    values: list[str]
    negated: bool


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
        terms = (_compiled(term, fields) for term in read_terms(text, fields))
        # Free text is the slowest to test, so it sees only what the other terms leave.
        self._terms = sorted(terms, key=lambda term: term.field is None)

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


def read_terms(text: str, fields: Vocabulary[D]) -> Iterator[Term[D]]:
    """Raises QueryError if the text names an unknown field."""
    for word in _TERM.findall(text):
        head = _HEAD.fullmatch(word)
        assert head is not None
        minus, name, relation, rest = head.groups()
        field = fields.find(name) if name else None
        if name and not field and not _PLAIN_NAME.fullmatch(name):
            # Only a document's column can have such a name, so h2o:opt is no slip of the pen.
            name, relation, rest = None, None, word.removeprefix(minus)
        values = [value.replace('"', "") for value in _VALUE.findall(rest)]
        if name and not field:
            known = ", ".join(field.name for field in fields)
            raise QueryError(f"There is no field {name!r}", f"Known fields: {known}.")
        if field and field.type in JSON_UNITS:
            values = [_with_unit(name, field, value) for value in values]
        if any(values):
            yield Term(word, field, relation or ":", values, bool(minus) != (relation == "!="))


def _with_unit(name: str, field: AttributeDefinition, value: str) -> str:
    """`memory>4000` would be bytes here, and megabytes to those who know a scheduler."""
    if value == "0" or not value.replace(".", "", 1).isdecimal():
        return value
    if name.lower().endswith(JSON_UNITS[field.type]):
        return value + "s" * (field.type is DURATION)
    if field.type is DURATION:
        return value
    raise QueryError(f"Cannot use {value} for {name!r}: write a size such as 500M or 4G")


def _compiled(term: Term[Field], fields: Fields) -> _Term:
    field, values = term.field, term.values
    if field is None:
        return _Term(_free_text(values, fields), term.negated, None, _named_tasks(values, _TASK_ID))
    try:
        tests = [_field_test(field, term.relation, value) for value in values]
    except ValueError as error:
        raise QueryError(f"Cannot use {term.word!r}: {error}") from None
    tasks = _named_tasks(values, _ARRAY_ID) if field.type is JOB_ID else {}
    return _Term(_any_of(tests), term.negated, field, tasks)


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
            matches = containing(part)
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
    if field.type is JOB_STATUS and relation not in _ORDER and (test := _ending_test(text)):
        return test
    get, accepts = field.get, value_test(field, relation, text)
    return lambda element: (value := get(element)) is not None and accepts(value)


def ending_named(text: str) -> Literal["failed", "cancelled"] | None:
    """The table tells apart these two kinds of EXIT. "c" alone is short for completed."""
    word = text.lower()
    if len(word) > 1 and ("cancelled".startswith(word) or word == "canceled"):
        return "cancelled"
    return "failed" if word and "failed".startswith(word) else None


def _ending_test(text: str) -> Test | None:
    if (ending := ending_named(text)) is None:
        return None
    if ending == "failed":
        return has_failed
    return lambda job: job.status is JobStatus.EXIT and cause(job) is Cause.CANCELLED


def value_test(field: AttributeDefinition, relation: str, text: str) -> Test:
    kind = field.type
    if kind.sort != "alpha":
        parse = units.parse_seconds if kind is DURATION else kind.parse
        first, last = units.parse_period(text) if kind is TIME else (parse(text),) * 2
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
        return _remembering(_wildcard(f"*{text}*" if relation == ":" and "*" not in text else text))
    matches = _name_test(text)
    if kind is HOSTS:
        return _remembering(lambda value: any(map(matches, hostlist.expand(value))))
    if kind in (WORDS, QUEUE_NAMES):
        return _remembering(lambda value: any(map(matches, value)))
    # A state may be several words, as in IDLE+DRAIN.
    return _remembering(lambda value: matches(value) or any(map(matches, value.split("+"))))


def _name_test(text: str) -> Callable[[str], bool]:
    """A whole name, a pattern with *, or a host list."""
    if "[" not in text:
        return _wildcard(text)
    names = set(hostlist.expand(text.casefold()))
    return lambda name: name.casefold() in names


def containing(part: str) -> Callable[[str], bool]:
    return _wildcard(f"*{part}*")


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
        return lambda job: (number := number_of(job.family)) is not None and compare(number, bound)
    if array := _ARRAY_ID.fullmatch(text):
        array_id, tasks = array[1], IdSet.parse(array[2])
        return lambda job: bool(job.array and job.family == array_id and job.array.tasks & tasks)
    matches = _wildcard(text)
    return lambda job: matches(job.id) or matches(job.family)


def written_id_test(relation: str, text: str) -> Callable[[str], bool]:
    """The same test of an id that is known only as text, such as `48_7`."""
    test = _id_test(relation, text)

    def accepts(job_id: str) -> bool:
        try:
            address = Address.parse(job_id)
        except ValueError:
            address = Address(job_id)
        array = address.tasks and ArrayPart(address.family, address.tasks, job_id)
        job: Any = SimpleNamespace(id=job_id, family=address.family, array=array)
        return test(job)

    return accepts
