"""The filter language of jobs and nodes, as a condition on stored records."""

from llview_tui.accounting import endings
from llview_tui.accounting.expressions import Apply, Expression, all_of, call
from llview_tui.accounting.properties import Catalog, Property
from llview_tui.base import units
from llview_tui.base.errors import QueryError
from llview_tui.model import query
from llview_tui.model.attributes import DURATION, TIME

#: What free text is looked for in.
_SEARCHED = ("id", "name", "user", "project", "queue")
_ORDER = ("<", "<=", ">", ">=")


def condition(text: str, catalog: Catalog) -> Expression | None:
    """None if the filter is empty. Raises QueryError."""
    conditions = []
    for term in query.read_terms(text, catalog):
        try:
            tests = [_test(term, value, catalog) for value in term.values]
        except ValueError as error:
            raise QueryError(f"Cannot use {term.word!r}: {error}") from None
        holds = call("or", *tests)
        conditions.append(call("not", holds) if term.negated else holds)
    return all_of(*conditions)


def _test(term: query.Term[Property], text: str, catalog: Catalog) -> Expression:
    field = term.field
    if field is None:
        contains = query.containing(text)
        return call("or", *(Apply(contains, catalog[name].expression) for name in _SEARCHED))
    if field.name == "id":
        return Apply(query.written_id_test(term.relation, text), field.expression)
    if field.type.choices and term.relation not in _ORDER:
        if field.name == "status" and (ending := query.ending_named(text)):
            return endings.CANCELLED if ending == "cancelled" else endings.FAILED
        return call("=", field.expression, str(field.type.parse(text)))
    if field.type.sort == "alpha":
        return Apply(query.value_test(field, term.relation, text), field.expression)
    first: float
    last: float
    if field.type is TIME:
        first, last = units.parse_period(text, catalog.zone)
    else:
        first = last = _number(field, text)
    if term.relation in _ORDER:
        return call(
            term.relation, field.expression, last if term.relation in (">", "<=") else first
        )
    return call("and", call(">=", field.expression, first), call("<=", field.expression, last))


def _number(field: Property, text: str) -> float:
    value: float = units.parse_seconds(text) if field.type is DURATION else field.type.parse(text)
    if abs(value) >= 2**63:
        raise ValueError("the number is too large")
    return value
