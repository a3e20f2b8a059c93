"""What For, Distinct and Format go through. Each asks one question for all its rounds."""

import re
from collections.abc import Iterator
from dataclasses import replace

from llview_tui.accounting.questions import JOBS
from llview_tui.accounting.reports.document import MOST_COLUMNS
from llview_tui.accounting.reports.templates import formulas, values
from llview_tui.accounting.reports.templates.asking import LIMITS, Jobs, Run
from llview_tui.accounting.reports.templates.formulas import Formula
from llview_tui.accounting.reports.templates.part import Part
from llview_tui.accounting.reports.templates.tree import Node
from llview_tui.accounting.reports.templates.values import Given
from llview_tui.base.errors import QueryError

FIELD = re.compile(r"\$\{([^{}]*)\}")
OF_EXPRESSION = "expression:"
#: Conditions on a record, with the attribute that holds the expression.
TESTS = {
    **dict.fromkeys(("par:IfDef", "par:IfNDef", "fmt:IfDef", "fmt:IfNDef"), "required"),
    **{"par:If": "expr", "fmt:If": "property"},
}


def records(node: Node, jobs: Jobs, run: Run, limit: Part | None) -> Iterator[dict[str, Given]]:
    """For each job, the values that the body of a Format asks for."""
    wanted = _translated(dict(_fields(node)), run, None)
    skip = limit.count("Start", 0, 0, LIMITS["rows"]) if limit else 0
    most = limit.count("Count", LIMITS["rows"], 0, LIMITS["rows"]) if limit else None
    for row in run.rows(jobs, [one.expression for one in wanted.values()], skip, most):
        yield _facts(wanted, row, run)


def members(node: Node, jobs: Jobs, run: Run) -> list[Given]:
    """The projects, users or the like that have jobs, with what the body asks of each."""
    text = node.attributes["source" if node.name == "par:For" else "expr"]
    member = formulas.translate([text], run.books.catalog)
    wanted = _translated(dict(_asked_of(node.attributes["var"], node)), run, member)
    by = [jobs.order or member.expression, member.expression]
    by += (one.expression for one in wanted.values())
    keys = (one.keys for one in run.totals(jobs, [JOBS], by) if one.keys[1] is not None)
    found: dict[object, Given] = {}
    for _, value, *facts in sorted(
        keys, key=lambda row: list(map(values.order_key, row[:2])), reverse=jobs.descending
    ):
        one = values.given(value, member.kind, run.books.zone)
        found.setdefault(value, replace(one, facts=_facts(wanted, tuple(facts), run)))
    return list(found.values())


def fact(facts: dict[str, Given] | None, text: str) -> Given:
    if facts is None or text not in facts:
        raise QueryError(f"{text!r} can be asked only of a job in Format, or of a loop's variable")
    return facts[text]


def _facts(wanted: dict[str, Formula], row: tuple[object, ...], run: Run) -> dict[str, Given]:
    pairs = zip(wanted.items(), row, strict=True)
    return {text: values.given(value, one.kind, run.books.zone) for (text, one), value in pairs}


def _translated(texts: dict[str, Node], run: Run, of: Formula | None) -> dict[str, Formula]:
    if len(texts) > MOST_COLUMNS:
        raise QueryError(f"A loop may ask for {MOST_COLUMNS} different values")
    found = {}
    for text, node in texts.items():
        with node.blamed():
            found[text] = formulas.translate([text], run.books.catalog, of)
    return found


def _fields(node: Node) -> Iterator[tuple[str, Node]]:
    if node.name in TESTS:
        yield node.attributes[TESTS[node.name]], node
    for one in node.content:
        if isinstance(one, str):
            yield from ((text, node) for text in FIELD.findall(one))
        elif one.name not in ("fmt:Format", "par:FormatParameter"):
            yield from _fields(one)
        elif one.name == "fmt:Format":
            # An inner Format may select its jobs by this one's.
            for setting in one.children("fil:Filter", "per:Period", "fmt:Limit"):
                yield from _fields(setting)


def _asked_of(variable: str, loop: Node) -> Iterator[tuple[str, Node]]:
    for node in loop.walk():
        if node.attributes.get("name") == variable:
            form = node.attributes.get("format", "")
            if node.name == "par:FormatParameter":
                yield from _fields(node)
            elif form.startswith(OF_EXPRESSION):
                yield form.removeprefix(OF_EXPRESSION), node
