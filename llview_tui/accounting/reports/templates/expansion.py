"""Replaces parameters, conditions, loops and atoms by what they stand for."""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from llview_tui.accounting.questions import JOBS
from llview_tui.accounting.reports.templates import atoms, grammar, loops, selection, values
from llview_tui.accounting.reports.templates.asking import Jobs, Run
from llview_tui.accounting.reports.templates.part import Part
from llview_tui.accounting.reports.templates.spans import Span
from llview_tui.accounting.reports.templates.tree import Node
from llview_tui.accounting.reports.templates.values import Given, Kind
from llview_tui.base.errors import QueryError

Piece = Part | Given | str
#: It follows each record of a Format.
RECORD_END = Given(" ", Kind.TEXT, " ")
_SELECTING = ("per:Period", "fil:Filter", "tab:Date", "fmt:TimeBounds")
_UNSEEN = ("Comment", "par:ParameterDef", "par:PageTitle", "par:Text")
_REFERENCES = ("par:Parameter", "par:ParameterRef")
_MATCHES = {name: getattr(operator, name.lower()) for name in selection.SIGNS}


@dataclass(frozen=True)
class Scope:
    run: Run
    jobs: Jobs
    values: Mapping[str, Given]
    #: What ${...} is filled in from. None outside Format and FormatParameter.
    record: dict[str, Given] | None = None
    #: The enclosing element that is no condition or loop.
    host: str = "Report"
    #: Whether an enclosing element has a period of its own.
    dated: bool = False

    def having(self, name: str, value: Given) -> "Scope":
        return replace(self, values={**self.values, name: value})

    def value(self, name: str) -> Given:
        if name not in self.values:
            raise QueryError(f"{name!r} has no value here")
        return self.values[name]


def expand(node: Node, scope: Scope) -> Part:
    pieces, jobs = _content(node, replace(scope, host=node.name))
    return Part(node, pieces, jobs, scope.run)


def _content(node: Node, scope: Scope) -> tuple[list[Piece], Jobs]:
    """A Period or a Filter holds for all of its parent, wherever in it it stands."""
    with node.blamed():
        scope.run.spend("expanded elements")
        scope, rest = _selected(list(_chosen(node, scope)), scope)
        pieces: list[Piece] = []
        for one in rest:
            if isinstance(one, str):
                pieces += _filled(one, scope)
            elif one.name == "ato:Define":
                scope = scope.having(one.attributes["name"], _atom(one, scope))
            elif one.name not in _UNSEEN:
                with one.blamed():
                    pieces += _pieces(one, scope)
    return pieces, scope.jobs


def _filled(text: str, scope: Scope) -> list[Piece]:
    bits = [text] if scope.record is None else loops.FIELD.split(text)
    pieces = [loops.fact(scope.record, bit) if n % 2 else bit for n, bit in enumerate(bits)]
    scope.run.spend(
        "characters", sum(len(p if isinstance(p, str) else p.shown) + 8 for p in pieces)
    )
    return list(pieces)


def _chosen(node: Node, scope: Scope) -> Iterator[Node | str]:
    """Its content, with each condition replaced by the branch that applies."""
    for one in node.content:
        if isinstance(one, str):
            yield one
            continue
        with one.blamed():
            scope.run.spend("expanded elements")
            branches = _branches(one, scope)
        if branches is None:
            yield one
        for branch in branches or ():
            yield from _chosen(branch, scope)


def _branches(node: Node, scope: Scope) -> list[Node] | None:
    """None if it is no condition."""
    attributes = node.attributes
    if node.name in ("par:Include", "par:Content"):
        return [node]
    if node.name in ("par:IfSet", "par:IfNotSet"):
        holds = scope.value(attributes["name"]).is_set == (node.name == "par:IfSet")
        return node.children("par:Content" if holds else "par:Fallback")
    if node.name == "par:Optional":
        tested = node.children("par:Value")
        if len(tested) != 1:
            raise QueryError("It needs one <par:Value>")
        text = _parameter(tested[0], scope).shown
        options = node.children("par:Option")
        chosen = (o for o in options if text in (t.literal() for t in o.children("par:Target")))
        return [content for option in chosen for content in option.children("par:Content")]
    if node.name in loops.TESTS:
        return [node] if _holds(node, scope) else []
    return None


def _holds(node: Node, scope: Scope) -> bool:
    """Outside a Format it tests a parameter."""
    text = node.attributes[loops.TESTS[node.name]]
    one = scope.value(text) if scope.record is None else loops.fact(scope.record, text)
    if "value" not in node.attributes:
        return (one.value is not None) == node.name.endswith("IfDef")
    compare = values.one_of(_MATCHES, node.attributes.get("match", "EQ"))
    other = values.read_as(one.kind, node.attributes["value"], scope.run.books.zone)
    own = one.shown if isinstance(other, str) else one.value
    return one.value is not None and bool(compare(own, other))


def _selected(content: list[Node | str], scope: Scope) -> tuple[Scope, list[Node | str]]:
    """The scope that the periods and filters among the content give, and the rest of it."""
    rest: list[Node | str] = []
    jobs, span = scope.jobs, None
    for one in content:
        if isinstance(one, str):
            rest.append(one)
            continue
        with one.blamed():
            if found := _span(one, scope):
                if span:
                    raise QueryError("Its parent has a period already")
                span = found if scope.dated else found.moved(scope.run.period)
            elif one.name == "fil:Filter":
                jobs = selection.narrowed(jobs, expand(one, scope))
            elif one.name not in _SELECTING:
                rest.append(one)
    # A table's own Date prevails over a filter's TimeBounds, in either order.
    for one in content:
        if isinstance(one, Node) and one.name in ("tab:Date", "fmt:TimeBounds"):
            jobs = jobs._replace(bounds=selection.bounds_of(expand(one, scope)))
    if span:
        return replace(scope, jobs=jobs._replace(span=span), dated=True), rest
    return scope if jobs is scope.jobs else replace(scope, jobs=jobs), rest


def _span(node: Node, scope: Scope) -> Span | None:
    if node.name == "per:Period":
        return selection.span_of(expand(node, scope))
    if node.name in _REFERENCES and scope.host in grammar.WITH_PERIOD:
        known = node.attributes["name"] in scope.values
        if known and isinstance(span := _parameter(node, scope).value, Span):
            return span
    return None


def _parameter(node: Node, scope: Scope) -> Given:
    one, form = scope.value(node.attributes["name"]), node.attributes.get("format", "")
    if form.startswith(loops.OF_EXPRESSION):
        return loops.fact(dict(one.facts), form.removeprefix(loops.OF_EXPRESSION))
    return values.formatted(one, form, scope.run.books.zone) if form else one


def _atom(node: Node, scope: Scope) -> Given:
    with node.blamed():
        return atoms.evaluate(expand(node, scope))


def _pieces(node: Node, scope: Scope) -> Iterator[Piece]:
    if node.name in _REFERENCES or node.name in grammar.ATOMS:
        one = _parameter(node, scope) if node.name in _REFERENCES else _atom(node, scope)
        scope.run.spend("characters", len(one.shown))
        if one.is_set and not grammar.takes_values(scope.host):
            raise QueryError(f"Only a period can stand in <{scope.host}>")
        yield one
    elif node.name in _LOOPS:
        for body, inner in _LOOPS[node.name](node, scope):
            yield from _content(body, inner)[0]
            yield from [RECORD_END] * (node.name == "fmt:Format")
    else:
        yield expand(node, scope)


_Rounds = Iterator[tuple[Node, Scope]]


def _own_jobs(node: Node, scope: Scope) -> tuple[Node, Scope]:
    """A loop's own period and filters choose its rounds, and hold within them."""
    inner, rest = _selected(list(node.content), scope)
    return replace(node, content=rest), inner


def _repeat(node: Node, scope: Scope) -> _Rounds:
    whole = scope.value(node.attributes["name"])
    values.one_of({"Period": None}, node.attributes.get("split", "Period"))
    if whole.kind is not Kind.PERIOD:
        raise QueryError(f"It splits a period, which {node.attributes['name']!r} is not")
    for span in whole.value.splits() if whole.is_set else ():
        yield node, scope.having(node.attributes["var"], Given(span, Kind.PERIOD, str(span)))


def _for(node: Node, scope: Scope) -> _Rounds:
    tests = expand(replace(node.without("par:Content"), name="fil:Filter"), scope)
    jobs = selection.narrowed(scope.jobs._replace(order=None, descending=False), tests)
    body = replace(node, content=node.children("par:Content"))
    for member in loops.members(node, jobs, scope.run):
        yield body, scope.having(node.attributes["var"], member)


def _distinct(node: Node, scope: Scope) -> _Rounds:
    body, inner = _own_jobs(node, scope)
    for member in loops.members(node, inner.jobs, scope.run):
        yield body, inner.having(node.attributes["var"], member)


def _format(node: Node, scope: Scope) -> _Rounds:
    body, inner = _own_jobs(node.without("fmt:Limit"), scope)
    limit = expand(replace(node, content=node.children("fmt:Limit")), scope)
    for record in loops.records(body, inner.jobs, scope.run, limit.find("Limit")):
        yield body, replace(inner, record=record)


def _format_parameter(node: Node, scope: Scope) -> _Rounds:
    yield node, replace(scope, record=dict(scope.value(node.attributes["name"]).facts))


def _if_records(node: Node, scope: Scope) -> _Rounds:
    body, inner = _own_jobs(node, scope)
    if scope.run.totals(inner.jobs, [JOBS]):
        yield body, inner


_LOOPS = {
    **{"par:Repeat": _repeat, "par:For": _for, "par:Distinct": _distinct, "fmt:Format": _format},
    **{"par:FormatParameter": _format_parameter, "ato:IfRecords": _if_records},
}
