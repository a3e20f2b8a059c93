"""Answers a question from the sums where they are exact, and from the jobs elsewhere."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from llview_tui.accounting.expressions import Call, Constant, Expression, Stored, all_of, uses
from llview_tui.accounting.periods import ALWAYS, Period
from llview_tui.accounting.questions import Group, How, Question, Total
from llview_tui.accounting.store.cover import JOBS, Piece, cover, merged
from llview_tui.accounting.store.database import Database, Stretch
from llview_tui.accounting.store.sql import OF_A_KIND, Statement
from llview_tui.accounting.store.sums import MEASURES, TIERS, Tier
from llview_tui.base.errors import QueryError

#: An answer is held in memory. Single jobs are listed, not grouped.
MOST_GROUPS = 1_000_000
_OVER_VALUES = {
    **{How.MEDIAN: "median({})", How.DISTINCT: "count(DISTINCT {})"},
    **{How.MINIMUM: "min({})", How.MAXIMUM: "max({})"},
}
_KIND = "CROSS JOIN kinds k ON k.kind = j.kind"
#: A job that has no start, or that ends before it, is an instant at its end.
RAN_FROM = "min(coalesce(j.started, j.ended), j.ended) * (j.ended > 0)"
_OVERLAP = f"(min(j.ended, p.stop) - max({RAN_FROM}, p.start))"
_SHARE = f"coalesce({_OVERLAP} * 1.0 / (j.ended - {RAN_FROM}), 1)"
_RAN_IN_IT = f"({_OVERLAP} > 0 OR {RAN_FROM} = j.ended AND j.ended < p.stop)"
_ENDED_IN_IT = "(j.ended < p.stop)"

_Ranges = Iterable[tuple[int, int]]


def totals(database: Database, question: Question, use_sums: bool = True) -> list[Group]:
    """In the order of the periods."""
    for total in question.totals:
        if total.of.text and total.how in (How.SUM, How.AVERAGE, How.MEDIAN):
            raise QueryError(f"There is no {total.how} of a text")
    edges = [min(max(edge, 0), ALWAYS.stop) for edge in question.edges]
    with database.reading():
        zone = database.zone()
        if zone is None or len(edges) < 2:
            return []
        tiers = usable_tiers(database, question) if use_sums else []
        query = _Query(database, question)
        if question.pro_rata and not tiers:
            selects = list(query.shares(edges))
        else:
            selects = list(query.by_end(list(cover(edges, tiers, zone)), tiers))
            selects += query.corrections(edges) if question.pro_rata else ()
        return query.answer(selects) if selects else []


def usable_tiers(database: Database, question: Question) -> list[Tier]:
    def serves(tier: Tier, total: Total) -> bool:
        if total.how in (How.SUM, How.COUNT, How.AVERAGE):
            return tier.adds_up(total.of)
        # Shares are corrections to sums, and a correction cannot take back a minimum.
        return total.how is not How.MEDIAN and tier.knows(total.of) and not question.pro_rata

    sql = database.statement()
    of_kinds, _ = _divided(question.where)
    unsummed = "k.source IN (SELECT source FROM sources WHERE NOT aggregated)"
    wanted = sql.of(of_kinds) if of_kinds else "1"
    if database.value(f"SELECT 1 FROM kinds k WHERE {unsummed} AND {wanted}", sql.values):
        return []
    selectors = [*question.by, question.where or Constant(1)]
    return [
        tier
        for tier in TIERS
        if all(map(tier.knows, selectors)) and all(serves(tier, one) for one in question.totals)
    ]


def condition(where: Expression | None, sql: Statement) -> str:
    """What concerns only the kind is worked out once for each kind, and not for each job."""
    of_kinds, of_jobs = _divided(where)
    tests = [f"+j.kind IN (SELECT kind FROM kinds k WHERE {sql.of(of_kinds)})"] if of_kinds else []
    return " AND ".join([*tests, sql.of(of_jobs) if of_jobs else "1"])


def _divided(where: Expression | None) -> tuple[Expression | None, Expression | None]:
    def terms(expression: Expression) -> Iterator[Expression]:
        if isinstance(expression, Call) and expression.function == "and":
            return (term for one in expression.arguments for term in terms(one))
        return iter([expression])

    found = [(one, uses(one) <= OF_A_KIND.keys()) for one in (terms(where) if where else ())]
    return all_of(*(t for t, kind in found if kind)), all_of(*(t for t, kind in found if not kind))


class _Query:
    """Each SELECT gives the period, a count of jobs, the keys, and two values for each total."""

    def __init__(self, database: Database, question: Question) -> None:
        self._database, self._question = database, question
        self._sql = database.statement()
        self._where = condition(question.where, self._sql)
        self._keys = [self._sql.of(one) for one in question.by]
        self._totals = [_undivided(total) for total in question.totals]

    def by_end(self, pieces: Sequence[Piece], tiers: Sequence[Tier]) -> Iterator[str]:
        self._fill("pieces", pieces)
        for tier in tiers:
            if any(piece.table == tier.table for piece in pieces):
                rows = f"pieces p CROSS JOIN {tier.table} j ON j.start >= p.start"
                rows += f" AND j.start < p.stop {_KIND} WHERE p.source = '{tier.table}'"
                yield self._select(rows, "j.jobs", list(self._of_sums(tier)))
        loose = (Period(one.start, one.stop) for one in pieces if one.table == JOBS)
        piece = "(SELECT max(start) FROM pieces WHERE start <= j.ended)"
        for stretch in self._stretches(map(self._database.anchors, loose)):
            rows = f"{stretch.table} j CROSS JOIN pieces p ON p.start = {piece} {_KIND}"
            rows += f" WHERE {stretch.condition} AND j.ended < p.stop AND p.source = '{JOBS}'"
            yield self._select(rows, "1", list(self._of_jobs("1", "1")))

    def shares(self, edges: Sequence[int]) -> Iterator[str]:
        anchors = [running_anchors(self._database, Period(edges[0], edges[-1]))]
        return self._overlapping(edges, anchors, _RAN_IN_IT, "1", _SHARE)

    def corrections(self, edges: Sequence[int]) -> Iterator[str]:
        """What turns totals by end into shares. It takes only the jobs that ran across an edge."""
        across = f"({RAN_FROM} < p.start OR NOT {_ENDED_IN_IT})"
        anchors = (self._across(edge) for edge in edges)
        count, share = f"({_RAN_IN_IT} - {_ENDED_IN_IT})", f"({_SHARE} - {_ENDED_IN_IT})"
        return self._overlapping(edges, anchors, across, count, share)

    def _across(self, edge: int) -> tuple[int, int]:
        first, last = self._database.anchors(Period(edge, ALWAYS.stop))
        return first, min(last, edge - 1)

    def _overlapping(
        self, edges: Sequence[int], anchors: _Ranges, wanted: str, count: str, share: str
    ) -> Iterator[str]:
        spans = [Piece("", *span, n) for n, span in enumerate(pairwise(edges)) if span[0] < span[1]]
        self._fill("periods", spans)
        first = f"coalesce((SELECT max(start) FROM periods WHERE start <= {RAN_FROM}), 0)"
        for stretch in self._stretches(anchors):
            rows = f"{stretch.table} j CROSS JOIN periods p ON p.start BETWEEN {first} AND j.ended"
            rows += f" {_KIND} WHERE {stretch.condition} AND p.stop > {RAN_FROM} AND {wanted}"
            yield self._select(rows, count, list(self._of_jobs(count, share)))

    def _stretches(self, anchors: _Ranges) -> list[Stretch]:
        return [one for span in merged(anchors) for one in self._database.stretches(*span)]

    def _fill(self, table: str, pieces: Sequence[Piece]) -> None:
        columns = "source, start INTEGER PRIMARY KEY, stop INTEGER, period INTEGER"
        self._database.run(f"CREATE TEMP TABLE IF NOT EXISTS {table} ({columns})")
        self._database.run(f"DELETE FROM {table}")
        self._database.run_many(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", pieces)

    def _of_sums(self, tier: Tier) -> Iterator[tuple[str, str]]:
        for (how, value), _ in self._totals:
            if how in _OVER_VALUES:
                yield self._sql.of(value), "0"
            else:
                total = "0" if how is How.COUNT else tier.sum(value, self._sql)
                yield total, "0" if how is How.SUM else tier.known(value, self._sql)

    def _of_jobs(self, count: str, share: str) -> Iterator[tuple[str, str]]:
        for (how, value), _ in self._totals:
            text = self._sql.of(value)
            if how in _OVER_VALUES:
                yield text, "0"
            elif how is How.SUM:
                yield f"{text} * {share}", "0"
            else:
                total = f"{text} * {count}" if how is How.AVERAGE else "0"
                yield total, f"({text} IS NOT NULL) * {count}"

    def _select(self, rows: str, count: str, values: Sequence[tuple[str, str]]) -> str:
        columns = [f"p.period AS period, {count} AS jobs"]
        columns += (f"{key} AS k{n}" for n, key in enumerate(self._keys))
        columns += (f"{value} AS v{n}, {known} AS c{n}" for n, (value, known) in enumerate(values))
        return f"SELECT {', '.join(columns)} FROM {rows} AND {self._where}"

    def answer(self, selects: Sequence[str]) -> list[Group]:
        if any(total.how is How.MEDIAN for total in self._question.totals):
            self._database.add_aggregate("median", _Median)
        keys = ", ".join(["period", *(f"k{n}" for n in range(len(self._keys)))])
        results = "".join(f", {_result(n, one)}" for n, (one, _) in enumerate(self._totals))
        rows = self._database.run(
            f"""SELECT {keys}{results} FROM ({" UNION ALL ".join(selects)})
            GROUP BY {keys} HAVING sum(jobs) > 0 LIMIT {MOST_GROUPS + 1}""",
            self._sql.values,
        ).fetchall()
        if len(rows) > MOST_GROUPS:
            raise QueryError(f"The answer has more than {MOST_GROUPS:,} rows", "Narrow it down.")
        split, divisors = 1 + len(self._keys), [divisor for _, divisor in self._totals]
        return [
            Group(row[0], tuple(map(tidy, row[1:split])), tuple(map(tidy, row[split:], divisors)))
            for row in sorted(rows, key=lambda row: row[0])
        ]


def running_anchors(database: Database, period: Period) -> tuple[int, int]:
    """Bounds on the anchors of the jobs that ran, or ended, in the period."""
    first, last = database.anchors(Period(period.start, ALWAYS.stop))
    return first, max(min(last, period.stop - 1), database.anchors(period)[1])


def _undivided(total: Total) -> tuple[Total, float]:
    """Milliseconds are added up as the integers that they are, and divided at the end."""
    if total.how in (How.SUM, How.AVERAGE) and isinstance(total.of, Call):
        value, *rest = total.of.arguments
        divisor = rest[0].value if rest and isinstance(rest[0], Constant) else None
        if total.of.function == "/" and isinstance(divisor, int) and divisor:
            inner, further = _undivided(total._replace(of=value))
            return inner, divisor * further
    return total, 1


def _result(number: int, total: Total) -> str:
    if total.how in _OVER_VALUES:
        return _OVER_VALUES[total.how].format(f"v{number}")
    # Other sums could overflow as integers.
    exact = isinstance(total.of, Stored) and total.of.name in MEASURES
    added, count = f"sum(v{number}{'' if exact else ' * 1.0'})", f"sum(c{number})"
    return {How.SUM: added, How.COUNT: count}.get(total.how, f"{added} * 1.0 / {count}")


def tidy(value: Any, divisor: float = 1) -> Any:
    """A whole number is an int, and the noise of floating point is dropped."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int) and value % divisor == 0:
        return int(value // divisor)
    if not math.isfinite(value):
        return None
    rounded = float(f"{round(value / divisor, 9):.15g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 2**63 else rounded


class _Median:
    """Its memory grows with the different values, and not with the jobs."""

    def __init__(self) -> None:
        self._counts: Counter[float] = Counter()

    def step(self, value: float | None) -> None:
        if value is not None:
            self._counts[value] += 1

    def finalize(self) -> float | None:
        count, seen, lower = self._counts.total(), 0, None
        for value in sorted(self._counts):
            seen += self._counts[value]
            if lower is None and 2 * seen >= count:
                lower = value
            if lower is not None and 2 * seen > count:
                return (lower + value) / 2
        return None
