"""The balances of accounting.toml's allocations, and of the scheduler's own limits."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate

from llview_tui.accounting import periods
from llview_tui.accounting.balances import Balance
from llview_tui.accounting.books import Books, Location
from llview_tui.accounting.periods import Period, Unit
from llview_tui.accounting.questions import How, Question, Total
from llview_tui.accounting.records import LATEST
from llview_tui.accounting.settings import Allocation
from llview_tui.accounting.sync.notes import with_books
from llview_tui.backends.abilities.budgets import Budget, Budgets, Spent
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError
from llview_tui.base.units import format_duration
from llview_tui.model.attributes import DURATION

_DAY = 86400
_RECENT_SECONDS = 30 * _DAY
_UNITS = {"core_hours": "core hours", "gpu_hours": "GPU hours"}


async def balances(
    cluster: Cluster | None,
    location: Location,
    now: float,
    warn: Callable[[str], object] | None = None,
) -> list[Balance]:
    """What the scheduler does not tell goes to `warn`, or else into a last balance's remark."""
    found = await with_books(location, lambda books: of_allocations(books, int(now)))
    limits, problems = await of_scheduler(cluster, int(now)) if cluster else ([], [])
    found += limits
    if warn:
        for problem in problems:
            warn(problem)
    elif problems:
        found.append(Balance("Not known", "", None, 0, remark=". ".join(problems)))
    return found


async def of_scheduler(cluster: Cluster, now: int) -> tuple[list[Balance], list[str]]:
    """Its limits and fair shares, and what it did not tell."""
    if Budgets.name not in cluster.abilities:
        return [], []
    try:
        budgets, problems = await cluster.use(Budgets).statement(now)
    except LlviewError as error:
        return [], [f"The scheduler's limits are not known: {error.cause}"]
    return [of_budget(budget, now) for budget in budgets], problems


def of_allocations(books: Books, now: int) -> list[Balance]:
    with books.database.reading():
        return [_of_allocation(books, one, now) for one in books.settings.allocations]


def _of_allocation(books: Books, allocation: Allocation, now: int) -> Balance:
    period, amount, measure = allocation.period, allocation.amount, allocation.measure

    def sums(edges: Sequence[int]) -> list[float]:
        question = Question([Total(How.SUM, measure.expression)], (), allocation.where, edges)
        found = {group.period: group.totals[0] for group in books.totals(question)}
        return [found.get(index) or 0 for index in range(len(edges) - 1)]

    (used,) = sums(period)
    history, runs_out = [], None
    extent = books.database.extent() or Period(now, now)
    past = Period(period.start if period.start > 1 else extent.start, min(period.stop, now + 1))
    if past.start < past.stop:
        edges = periods.split(past, Unit.DAY, books.zone)
        days = sums(edges)
        # Records without an end belong to no day.
        before = sums((0, past.start))[0] if period.start == 0 else 0
        moments = (min(edge, now) for edge in edges)
        history = list(zip(moments, accumulate(days, initial=before), strict=True))
    if used >= amount:
        # A day's sum is dated at the midnight after it.
        over = (at - (history[0][0] < at < now) for at, total in history if total >= amount)
        runs_out = next(over, now)
    elif period.start <= now < period.stop:
        start = max(period.start, now - _RECENT_SECONDS)
        rate = sums((start, now + 1))[0] / max(now - start, _DAY)
        runs_out = _when_reached(amount, used, rate, None, now, period.stop)
    unit = _UNITS.get(measure.name) or (measure.key if measure.type is DURATION else measure.name)
    return Balance(
        *(allocation.name, unit.replace("_", " "), amount, used, history, runs_out),
        expires=period.stop if period.stop <= LATEST else None,
        remark="It has not begun. " * (now < period.start)
        + "Counts the finished jobs that are in this store.",
    )


def of_budget(budget: Budget, now: int) -> Balance:
    amount, (last_reset, next_reset) = budget.amount, budget.cycle or (None, None)
    recent, runs_out = budget.recent, None
    if not recent and last_reset is not None and not budget.half_life:
        recent = [Spent(last_reset, max(now, last_reset + 1), budget.used)]
    if amount is not None and budget.used >= amount:
        runs_out = now
    elif amount is not None and recent:
        rate = sum(one.amount for one in recent) / max(recent[-1].stop - recent[0].start, _DAY)
        runs_out = _when_reached(amount, budget.used, rate, budget.half_life, now, next_reset)
    return Balance(
        *(budget.name, budget.unit, amount, budget.used),
        _history(budget, recent, now) if amount is not None else (),
        *(runs_out, next_reset, budget.fair_share, _remark(budget, bool(recent or runs_out))),
    )


def _when_reached(
    amount: float, used: float, rate: float, half_life: int | None, now: int, stop: int | None
) -> int | None:
    """Usage that fades levels off where as much fades as is spent, perhaps below the amount."""
    if rate <= 0:
        return None
    if half_life:
        lifetime = half_life / math.log(2)
        if (level := rate * lifetime) <= amount:
            return None
        seconds = lifetime * math.log((level - used) / (level - amount))
    else:
        seconds = (amount - used) / rate
    return now + round(seconds) if now + seconds < min(stop or LATEST, LATEST) else None


def _history(budget: Budget, recent: Sequence[Spent], now: int) -> list[tuple[int, float]]:
    """Schedulers keep only the present count. This is the recent usage, fitted to end in it."""
    reset = budget.cycle[0] if budget.cycle else 0
    if not (recent := [one for one in recent if one.stop > reset]):
        return []
    points = [(max(recent[0].start, reset), 0.0)]
    for start, stop, amount in recent:
        seconds = stop - max(start, reset)
        kept, added = 1.0, amount * seconds / (stop - start)
        if budget.half_life:
            fading = seconds * math.log(2) / budget.half_life
            kept = math.exp(-fading)
            added *= (1 - kept) / fading
        points.append((stop, points[-1][1] * kept + added))
    scale, base = 1.0, budget.used - points[-1][1]
    if base < 0:
        scale, base = budget.used / points[-1][1], 0
    elif points[0][0] == reset:
        base = 0
    return [*((at, base + total * scale) for at, total in points if at < now), (now, budget.used)]


def _remark(budget: Budget, can_tell: bool) -> str:
    whose = "everyone's jobs" if budget.shared else "your jobs"
    parts = [f"The scheduler's count of {whose}"]
    if budget.half_life:
        parts[0] += f", which halves every {format_duration(budget.half_life)}"
    if budget.amount is not None:
        if not budget.enforced:
            parts.append("The limit is not enforced, so nothing is counted against it")
        parts += ["No date can be told without the recent rate"] * (not can_tell)
    return ". ".join(parts) + "."
