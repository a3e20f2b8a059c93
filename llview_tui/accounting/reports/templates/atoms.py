"""Single figures in a text."""

import math
from dataclasses import replace
from typing import Any

from llview_tui.accounting.questions import JOBS, How, Total
from llview_tui.accounting.reports.templates import values
from llview_tui.accounting.reports.templates.formulas import Formula
from llview_tui.accounting.reports.templates.part import Part
from llview_tui.accounting.reports.templates.values import Digits, Given, Kind
from llview_tui.base.errors import QueryError

#: An average of no jobs, or a share of nothing.
NO_FIGURE = "n/a"
_REDUCTIONS = {how.capitalize(): how for how in How if how is not How.COUNT}
_OF_TWO = ("Sub", "Div", "Percentage")


def reduction(how: How, formula: Formula) -> tuple[Total, Kind]:
    """With the kind of its result."""
    if how is How.DISTINCT:
        return Total(how, formula.expression), Kind.NUMBER
    if how is How.SUM and formula.kind is Kind.DATE:
        return Total(how, formula.number), Kind.NUMBER
    if formula.kind is Kind.TEXT and how not in (How.MINIMUM, How.MAXIMUM):
        raise QueryError(f"There is no {how} of a text")
    return Total(how, formula.expression), formula.kind


def combine(operator: str, operands: list[Any]) -> float | None:
    """None if an operand is missing, or if there is no such number."""
    if not all(isinstance(one, int | float) for one in operands):
        return None
    first, *others = map(float, operands)
    match operator:
        case "Add":
            result = first + sum(others)
        case "Sub":
            result = first - sum(others)
        case "Mul":
            result = first * math.prod(others)
        case "Div":
            result = first / others[0] if others[0] else math.nan
        case _:
            result = (min if operator == "Min" else max)([first, *others])
    if not abs(result) < 1e100:
        return None
    rounded = float(f"{result:.15g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded


def evaluate(part: Part) -> Given:
    zone, attributes = part.run.books.zone, part.node.attributes
    if part.name in ("StartDate", "EndDate"):
        moment = part.jobs.span.period[part.name == "EndDate"]
        return Given(
            moment, Kind.DATE, values.write_date(moment, attributes.get("format", ""), zone)
        )
    if part.name == "Property":
        return _listed(part)
    value, kind = _figure(part)
    digits = part.digits(Digits(0, 0, percent=True) if part.name == "Percentage" else Digits())
    one = values.given(value, kind, zone)
    if value is None:
        return replace(one, shown=NO_FIGURE)
    if "format" in attributes:
        return values.formatted(one, attributes["format"], zone)
    bare = part.name == "AtomValue" and not attributes
    return replace(one, shown=digits(value)) if kind is Kind.NUMBER and not bare else one


def _listed(part: Part) -> Given:
    formula, zone = part.formula(), part.run.books.zone
    keys = (one.keys[0] for one in part.run.totals(part.jobs, [JOBS], [formula.expression]))
    found = sorted((key for key in keys if key is not None), key=values.order_key)
    text = ", ".join(values.given(key, formula.kind, zone).shown for key in found)
    return Given(text, Kind.TEXT, text)


def _figure(part: Part) -> tuple[Any, Kind]:
    name, (start, stop) = part.name, part.jobs.span.period
    if name == "PeriodDuration":
        return stop - start, Kind.DURATION
    if name == "Number":
        return part.value(Kind.NUMBER), Kind.NUMBER
    if name == "Count" or name in _REDUCTIONS:
        counts = name == "Count"
        total, kind = (
            (JOBS, Kind.NUMBER) if counts else reduction(_REDUCTIONS[name], part.formula())
        )
        value = next((one.totals[0] for one in part.run.totals(part.jobs, [total])), None)
        return (value or 0) if name in ("Count", "Sum", "Distinct") else value, kind
    operands = [one for one in part.pieces if isinstance(one, Given)]
    wanted = 2 if name in _OF_TWO else max(len(operands), 1) if name in ("Add", "Mul") else 1
    if len(operands) != wanted:
        raise QueryError(f"It takes {wanted} figure{'s' * (wanted > 1)}, not {len(operands)}")
    if name in ("Atom", "AtomValue", "Define"):
        return operands[0].value, operands[0].kind
    return combine(
        "Div" if name == "Percentage" else name, list(map(_number, operands))
    ), Kind.NUMBER


def _number(one: Given) -> Any:
    if one.kind is Kind.TEXT:
        raise QueryError(f"{one.shown[:40]!r} is no number")
    in_seconds = one.kind in (Kind.DATE, Kind.DURATION) and one.value is not None
    return one.value * 1000 if in_seconds else one.value
