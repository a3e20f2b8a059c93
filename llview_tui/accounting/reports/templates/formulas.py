"""Grid-SAFE's expressions, translated to ours."""

import math
import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from llview_tui.accounting.expressions import (
    COMPARISONS,
    Apply,
    Constant,
    Expression,
    Stored,
    call,
    uses,
)
from llview_tui.accounting.properties import Catalog
from llview_tui.accounting.reports.templates.values import Given, Kind, one_of, read_number
from llview_tui.base.errors import QueryError
from llview_tui.model.attributes import TIME

MOST_TOKENS = 200
_TOKEN = re.compile(
    r"""(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)? | @?[A-Za-z]\w*(?::[A-Za-z]\w*)?
    | "[^"]*" | '[^']*' | [<>!=]= | \S""",
    re.VERBOSE,
)


class Formula(NamedTuple):
    expression: Expression
    kind: Kind = Kind.NUMBER

    @property
    def number(self) -> Expression:
        in_seconds = self.kind in (Kind.DATE, Kind.DURATION)
        return call("*", self.expression, 1000) if in_seconds else self.expression


#: Names that templates have beyond the catalog's.
_NAMES = {
    **dict.fromkeys(("jobcount", "count"), Formula(Constant(1))),
    "measuredtime": Formula(call("/", Stored("timed_core_ms"), 1000)),
}


def named(name: str, catalog: Catalog) -> Formula:
    """A qualifier, as in batch:Time, names one of Grid-SAFE's registries. We have only one."""
    name = name.rpartition(":")[2]
    if not catalog.find(name):
        if name.lower() in _NAMES:
            return _NAMES[name.lower()]
        name = {"person": "user", "unixgroup": "group"}.get(name.lower(), name)
    found = catalog[name]
    if name.lower() == "wallduration":
        return Formula(found.expression, Kind.DURATION)
    kind = Kind.TEXT if found.expression.text else Kind.DATE if found.type is TIME else Kind.NUMBER
    return Formula(found.expression, kind)


def translate(
    pieces: Sequence[str | Given], catalog: Catalog, of: Formula | None = None
) -> Formula:
    """With `of`, it is read as if it stood in that one's square brackets."""
    tokens: deque[str | Given] = deque()
    for piece in pieces:
        tokens += _TOKEN.findall(piece) if isinstance(piece, str) else [piece]
    text = "".join(one if isinstance(one, str) else one.shown for one in pieces).strip()
    try:
        if len(tokens) > MOST_TOKENS:
            raise QueryError(f"an expression may have {MOST_TOKENS} words and signs")
        if len(tokens) == 1 and isinstance(only := tokens[0], Given):
            if only.kind is Kind.CHOICE and only.is_set:
                return named(only.value, catalog)
            if only.kind is Kind.TEXT:
                raise QueryError("only a parameter of type List, Group or Plot can name a property")
        reader = _Reader(tokens, catalog)
        formula = reader.comparison(of)
        reader.expect("")
    except QueryError as error:
        raise QueryError(f"Cannot use {text[:80]!r}: {error.cause}", error.remedy) from None
    return formula


def compare(sign: str, left: Formula, right: Formula) -> Expression:
    if left.kind is right.kind:
        return call(sign, left.expression, right.expression)
    return call(sign, left.number, right.number)


class _Reader:
    def __init__(self, tokens: deque[str | Given], catalog: Catalog) -> None:
        self._tokens, self._catalog = tokens, catalog

    def _take(self, *signs: str) -> str:
        return str(self._tokens.popleft()) if self._tokens and self._tokens[0] in signs else ""

    def expect(self, sign: str) -> None:
        """An empty one is the end."""
        found = self._tokens.popleft() if self._tokens else ""
        if found != sign:
            raise _unexpected(found)

    def comparison(self, of: Formula | None) -> Formula:
        left = self._chain(of, ("+", "-"))
        if sign := self._take(*COMPARISONS, "=="):
            return Formula(compare(sign.replace("==", "="), left, self._chain(of, ("+", "-"))))
        return left

    def _chain(self, of: Formula | None, signs: tuple[str, ...]) -> Formula:
        def operand() -> Formula:
            return self._chain(of, ("*", "/")) if "+" in signs else self._term(of)

        left = operand()
        while sign := self._take(*signs):
            left = Formula(call(sign, left.number, operand().number))
        return left

    def _list(self, of: Formula | None, closing: str) -> list[Formula]:
        found = [self.comparison(of)]
        while self._take(","):
            found.append(self.comparison(of))
        self.expect(closing)
        return found

    def _term(self, of: Formula | None) -> Formula:
        token = self._tokens.popleft() if self._tokens else ""
        if isinstance(token, Given):
            return _constant(token)
        if token == "-":
            return Formula(call("*", -1, self._term(of).number))
        if token == "(":
            inner = self.comparison(of)
            self.expect(")")
            return inner
        if token == "{":
            return _alike("coalesce")(*self._list(of, "}"))
        if len(token) > 1 and token[0] in "\"'":
            return Formula(Constant(token[1:-1]), Kind.TEXT)
        if len(token) > 1 and token[0] == "@":
            count, function = one_of(_FUNCTIONS, token)
            self.expect("(")
            arguments = self._list(of, ")")
            if count not in (None, len(arguments)):
                raise QueryError(f"{token} takes {count} values, not {len(arguments)}")
            result: Formula = function(*arguments)
            return result
        if token[:1].isalpha():
            return self._property(token, of)
        if token.lstrip(".")[:1].isdecimal():
            return Formula(Constant(read_number(token)))
        raise _unexpected(token)

    def _property(self, name: str, of: Formula | None) -> Formula:
        is_itself = of is not None and name.rpartition(":")[2].lower() == "name"
        found = of if of and is_itself else named(name, self._catalog)
        # What a table says of a project is a property of its jobs. So is much else.
        if of and not uses(found.expression) <= {"source", *uses(of.expression)}:
            raise QueryError(f"{name} does not follow from what stands before the bracket")
        if self._take("["):
            found = self.comparison(found)
            self.expect("]")
        return found


def _unexpected(token: str | Given) -> QueryError:
    text = token if isinstance(token, str) else token.shown
    return QueryError(f"{text[:30]!r} is out of place" if token else "it ends too soon")


def _constant(one: Given) -> Formula:
    if one.kind is Kind.PERIOD:
        raise QueryError("a period is no value")
    if one.kind is Kind.CHOICE and re.fullmatch(r"-?\d+(\.\d+)?", one.shown):
        return Formula(Constant(read_number(one.shown)))
    kinds = {Kind.CHOICE: Kind.TEXT, Kind.FLAG: Kind.NUMBER}
    return Formula(Constant(one.value), kinds.get(one.kind, one.kind))


def _alike(function: str) -> Callable[..., Formula]:
    def make(first: Formula, *others: Formula) -> Formula:
        if not others:
            return first
        if all(one.kind is first.kind for one in others):
            values = (one.expression for one in others)
            return Formula(call(function, first.expression, *values), first.kind)
        return Formula(call(function, first.number, *(one.number for one in others)))

    return make


def _of_kind(kind: Kind, one: Formula) -> Expression:
    if one.kind is not kind:
        raise QueryError(f"a {kind.name.lower()} is needed, not a {one.kind.name.lower()}")
    return one.expression


def _truncated(value: float) -> float | None:
    return float(math.trunc(value)) if math.isfinite(value) else None


def _as_text(value: float) -> str:
    return str(value).removesuffix(".0")


def _whole(one: Formula) -> Formula:
    return Formula(Apply(_truncated, call("*", one.number, 1)))


def _duration(start: Formula, end: Formula) -> Formula:
    length = call("-", _of_kind(Kind.DATE, end), _of_kind(Kind.DATE, start))
    return Formula(length, Kind.DURATION)


def _string(one: Formula) -> Formula:
    text = one.kind is Kind.TEXT
    return one if text else Formula(Apply(_as_text, one.number, text=True), Kind.TEXT)


#: With the number of values that each takes.
_FUNCTIONS: dict[str, tuple[int | None, Callable[..., Formula]]] = {
    "@NAME": (1, lambda one: Formula(_of_kind(Kind.TEXT, one), Kind.TEXT)),
    "@STRING": (1, _string),
    "@INT": (1, _whole),
    "@LONG_CAST": (1, _whole),
    "@DOUBLE_CAST": (1, lambda one: Formula(call("*", one.number, 1))),
    "@FLOOR": (1, lambda one: Formula(call("floor", one.number))),
    "@CEILING": (1, lambda one: Formula(call("ceil", one.number))),
    "@GREATEST": (None, _alike("max")),
    "@LEAST": (None, _alike("min")),
    "@MILLIS": (1, lambda one: Formula(call("*", _of_kind(Kind.DATE, one), 1000))),
    "@DATE": (1, lambda one: Formula(call("/", one.number, 1000), Kind.DATE)),
    "@DURATION": (2, _duration),
    "@DURATION_CAST": (1, lambda one: Formula(call("/", one.number, 1000), Kind.DURATION)),
    "@DURATION_SECONDS": (1, lambda one: Formula(_of_kind(Kind.DURATION, one))),
}
