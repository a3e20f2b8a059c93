"""Single jobs, as a stream."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from llview_tui.accounting.expressions import Expression, Stored, call
from llview_tui.accounting.periods import ALWAYS, Period
from llview_tui.accounting.records import LABELS, Record
from llview_tui.accounting.store.database import Database
from llview_tui.accounting.store.totals import RAN_FROM, condition, running_anchors, tidy


@dataclass(frozen=True)
class Selection:
    where: Expression | None = None
    period: Period = ALWAYS
    #: All that ran in the period, and not only those that ended in it.
    pro_rata: bool = False
    #: Without it they come in the order of their starts, an archive at a time.
    order: Expression | None = None
    descending: bool = False
    limit: int | None = None


def rows(
    database: Database, columns: Sequence[Expression], selection: Selection
) -> Iterator[tuple[Any, ...]]:
    """No load can commit until the stream has ended or is closed."""
    sql, (start, stop) = database.statement(), selection.period
    wanted = f"j.ended >= {start:d} AND j.ended < {stop:d}"
    if selection.pro_rata:
        wanted = f"{RAN_FROM} < {stop:d} AND (j.ended > {start:d} OR {RAN_FROM} = {start:d})"
    wanted += f" AND {condition(selection.where, sql)}"
    values = ", ".join(map(sql.of, [selection.order or Stored("anchor"), *columns]))
    order = " ORDER BY 1" + " DESC" * selection.descending if selection.order else ""
    limit = "" if selection.limit is None else f" LIMIT {selection.limit:d}"
    with database.reading():
        bounds = running_anchors if selection.pro_rata else Database.anchors
        selects = [
            f"""SELECT {values} FROM {one.table} j CROSS JOIN kinds k ON k.kind = j.kind
            WHERE {one.condition} AND {wanted}"""
            for one in database.stretches(*bounds(database, selection.period))
        ]
        if selects:
            for _, *row in database.run(" UNION ALL ".join(selects) + order + limit, sql.values):
                yield tuple(tidy(one) if type(one) is float else one for one in row)


_FIELDS: dict[str, Expression] = {
    **{name: Stored(name, name in LABELS) for name in Record._fields},
    "ended": call("nullif", Stored("ended"), 0),
    "wall_seconds": call("/", Stored("wall_ms"), 1000),
    "cpu_seconds": call("/", Stored("cpu_ms"), 1000),
    # None stays None, unless a policy has charged the job.
    "charge": call(
        "coalesce",
        call("/", call("nullif", Stored("charge_millionths"), 0), 10**6),
        call("*", Stored("stated_charge"), 0),
    ),
}


def records(database: Database, selection: Selection) -> Iterator[Record]:
    """As the policies have left them."""
    return map(Record._make, rows(database, list(_FIELDS.values()), selection))
