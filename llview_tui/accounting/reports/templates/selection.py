"""Periods and filters: which jobs an element is about."""

from llview_tui.accounting.expressions import Constant, Expression, Stored, all_of, call
from llview_tui.accounting.periods import Period
from llview_tui.accounting.reports.templates import spans
from llview_tui.accounting.reports.templates.asking import Bounds, Jobs
from llview_tui.accounting.reports.templates.formulas import Formula, compare
from llview_tui.accounting.reports.templates.part import Part
from llview_tui.accounting.reports.templates.spans import MOST_SPLITS, Span
from llview_tui.accounting.reports.templates.values import Kind, one_of
from llview_tui.base.errors import QueryError

SIGNS = {"EQ": "=", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
#: Grid-SAFE's name for the producer of all usage.
_EVERY_SOURCE = "accounting"


def span_of(part: Part) -> Span:
    """Of a Period. Its EndTime is the first moment after it."""
    zone = part.run.books.zone
    start, stop = (_moment(part.find(name)) for name in ("StartTime", "EndTime"))
    if start is None:
        start = spans.named("this month", zone).start
    units = {name.capitalize(): name for name in spans.UNITS}
    if unit := part.get("SplitUnit", lambda text: str(one_of(units, text)), ""):
        if stop is not None:
            raise QueryError("Give an EndTime or a SplitUnit, not both")
        count = part.count("NumberOfSplitUnits", 1, 1, 10**6)
        stop = spans.shifted(
            start, unit, count * part.count("NumberOfSplits", 1, 1, MOST_SPLITS), zone
        )
    elif part.find("NumberOfSplitUnits"):
        raise QueryError("NumberOfSplitUnits needs a SplitUnit")
    else:
        count = part.count("NumberOfSplits", 4, 1, MOST_SPLITS)
        stop = spans.shifted(start, "month", 1, zone) if stop is None else stop
    if stop <= start:
        raise QueryError("The period must end after it starts")
    return Span(Period(start, stop), zone, unit, count)


def _moment(part: Part | None) -> int | None:
    value = part.value(Kind.DATE) if part else None
    return None if value is None else int(value)


def narrowed(jobs: Jobs, part: Part) -> Jobs:
    """By a Filter. As in Grid-SAFE, one with a Producer starts afresh."""
    if (producer := part.find("Producer")) and producer.text():
        jobs = Jobs(jobs.span, part.run.by_end, _sources(producer))
    if bounds := part.find("TimeBounds"):
        jobs = jobs._replace(bounds=bounds_of(bounds))
    if order := part.find("OrderBy"):
        by = order.need("Property").formula().expression
        jobs = jobs._replace(order=by, descending=order.flag("descending"))
    return jobs._replace(where=all_of(jobs.where, *_tests(part)))


def _sources(part: Part) -> Expression | None:
    known = part.run.sources()
    names = [part.text()] if part.text() in known else part.text().replace(",", " ").split()
    if names == [_EVERY_SOURCE] and _EVERY_SOURCE not in known:
        return None
    for name in names or [part.text()]:
        if name not in known:
            listed = ", ".join(sorted(known)) or "none yet"
            raise part.node.error(f"names {name!r}, which is no source", f"Sources: {listed}.")
    return call("or", *(call("=", Stored("source", True), name) for name in names))


def bounds_of(part: Part) -> Bounds:
    """Of a TimeBounds, or of a table's Date."""
    names = {one.name for one in part.children()}
    if names == {"AllTimes"}:
        return Bounds(None)
    if names == {"Property"}:
        return Bounds(date_of(part.need("Property")))
    if names - {"NoOverlap"} != {"StartProperty", "EndProperty"}:
        raise part.node.error(
            "needs a Property, or a StartProperty and an EndProperty, or AllTimes"
        )
    end, start = (date_of(part.need(name)) for name in ("EndProperty", "StartProperty"))
    return Bounds(end, start, shared="NoOverlap" not in names)


def date_of(part: Part) -> Expression:
    formula = part.formula()
    if formula.kind is not Kind.DATE:
        raise part.node.error(f"must be a date, which {part.prose()!r} is not")
    return formula.expression


def _tests(part: Part) -> list[Expression]:
    found = (_test(one) for one in part.children(*SIGNS, "And", "Or", "Null", "NotNull"))
    return [one for one in found if one is not None]


def _test(part: Part) -> Expression | None:
    """None if its Value is empty, which is how a parameter is left out of a filter."""
    with part.node.blamed():
        if part.name in ("And", "Or"):
            tests = _tests(part)
            return call(part.name.lower(), *tests) if tests else None
        left = part.need("Property").formula()
        if part.name not in SIGNS:
            missing = call("missing", left.expression)
            return missing if part.name == "Null" else call("not", missing)
        if other := part.find("Property2"):
            if part.find("Value"):
                raise QueryError("Give a Value or a Property2, not both")
            return compare(SIGNS[part.name], left, other.formula())
        value = part.need("Value").value(left.kind)
        if value is None:
            return None
        return compare(SIGNS[part.name], left, Formula(Constant(value), left.kind))
