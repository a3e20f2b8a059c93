"""What a report can ask of the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from llview_tui.accounting.expressions import Constant, Expression
from llview_tui.accounting.periods import ALWAYS


class How(StrEnum):
    SUM = "sum"
    #: The jobs that have a value.
    COUNT = "count"
    AVERAGE = "average"
    MEDIAN = "median"
    MINIMUM = "minimum"
    MAXIMUM = "maximum"
    #: How many different values there are.
    DISTINCT = "distinct"


class Total(NamedTuple):
    """Jobs without a value are left out. If none has one, only the two counts are not None."""

    how: How
    of: Expression = Constant(1)


JOBS = Total(How.COUNT)


@dataclass(frozen=True)
class Question:
    totals: Sequence[Total]
    by: Sequence[Expression] = ()
    where: Expression | None = None
    #: The start of each period, in order, and the stop of the last. A Period will do.
    edges: Sequence[int] = ALWAYS
    #: A job belongs to every period in which it ran, and not just to the one in which it ended.
    #: It adds to each sum the share of its run that lies within. Other totals take it whole.
    pro_rata: bool = False


class Group(NamedTuple):
    """The jobs of one period that agree in what they are grouped by. There is at least one."""

    period: int
    keys: tuple[Any, ...]
    totals: tuple[Any, ...]
