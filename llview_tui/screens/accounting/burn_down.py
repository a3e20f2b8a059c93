"""The Allocations view: what is left of each, when that runs out, and the fair shares."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from llview_tui.accounting.allocations import of_allocations
from llview_tui.accounting.balances import Balance
from llview_tui.accounting.books import Books
from llview_tui.accounting.metrics import number
from llview_tui.accounting.reports.document import Column
from llview_tui.base.plot import Plot, Series, Shape
from llview_tui.lml import owners
from llview_tui.screens.accounting.answers import Answer, Entry
from llview_tui.screens.accounting.choices import Subject
from llview_tui.widgets.plot_view import Drawing

_POINTS = 90
_DAY = 86400
_COLUMNS = (
    Column("name", "Allocation"),
    Column("share", "Used", "{:.0%}".format, numeric=True),
    Column("used", "Spent", number, numeric=True),
    Column("amount", "Of", number, numeric=True),
    Column("left", "Left", number, numeric=True),
    Column("unit", "Unit"),
    Column("runs_out", "Runs out"),
    Column("expires", "Ends"),
    Column("fair_share", "Fair share", "{:.2f}".format, numeric=True),
)
_OPTIONAL = {"unit": 1, "amount": 2, "expires": 3, "used": 4}
#: Without limits these are blank, and must not crowd out what was spent.
_OPTIONAL_IN_SHARES = {"share": 1, "left": 2, "amount": 3, "runs_out": 4, "expires": 5}


def of_balances(books: Books, limits: Sequence[Balance], now: int) -> Answer:
    """`limits` are the schedulers'."""
    balances, zone = [*of_allocations(books, now), *limits], books.zone
    subjects = [Subject(one.name, one.where, one.period) for one in books.settings.allocations]
    shares = _bars(balances, [one.fair_share for one in balances], "Fair share (1 is best)", ".2f")
    used = _bars(balances, list(map(_share, balances)), "Used", ".0%")
    entries = [
        Entry(
            repr((n, one.name)),
            (
                *(one.name, _share(one), *map(_amount, (one.used, one.amount, one.left)), one.unit),
                *(_date(one.runs_out, zone), _date(one.expires and one.expires - 1, zone)),
                one.fair_share,
            ),
            shade=n,
            subject=subjects[n] if n < len(subjects) else None,
            drawings=[*_burn_down(one, n, now, zone), *used] if one.amount else [*shares, *used],
            remark=one.remark,
            alarm="runs_out",
        )
        for n, one in enumerate(balances)
    ]
    urgency = {e.oid: _urgency(one, now) for e, one in zip(entries, balances, strict=True)}
    entries.sort(key=lambda entry: urgency[entry.oid])
    optional = _OPTIONAL if any(one.amount is not None for one in balances) else _OPTIONAL_IN_SHARES
    return Answer("Allocations", _headline(balances, now, zone), _COLUMNS, entries, (), optional)


def _urgency(balance: Balance, now: int) -> tuple[bool, bool, bool, int]:
    """What is about to run out comes first, then what has, and bare fair shares last."""
    out = balance.runs_out
    return balance.amount is None, out is None, (out or 0) <= now, out or 0


def _amount(value: float | None) -> float | None:
    return None if value is None else round(float(value), 6)


def _share(balance: Balance) -> float | None:
    return round(balance.used / balance.amount, 6) if balance.amount else None


def _date(moment: int | None, zone: ZoneInfo) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment, zone).date().isoformat()


def _headline(balances: Sequence[Balance], now: int, zone: ZoneInfo) -> list[tuple[str, str]]:
    limited = [one for one in balances if one.amount is not None]
    spent = sum(one.used >= (one.amount or 0) for one in limited)
    figures = [(f"{len(limited)}", "allocation" + "s" * (len(limited) != 1))] * bool(limited)
    if shares := len(balances) - len(limited):
        figures.append((f"{shares}", "fair share" + "s" * (shares != 1)))
    figures += [(f"{spent}", "used up")] * bool(spent)
    if ending := [(one.runs_out, one.name) for one in limited if (one.runs_out or 0) > now]:
        moment, name = min(ending)
        figures.append((name, f"is the next to run out, on {_date(moment, zone)}"))
    return figures


def _bars(
    balances: Sequence[Balance], values: Sequence[float | None], title: str, form: str
) -> list[Drawing]:
    kept = [n for n, value in enumerate(values) if value is not None]
    series = [Series(title, [values[n] for n in kept])]
    labels = [balances[n].name for n in kept]
    plot = Plot(Shape.BARS, labels, series, title, lambda value: format(value, form), whole=1)
    return [Drawing(plot, kept, by_label=True)] * bool(kept)


def _burn_down(balance: Balance, shade: int, now: int, zone: ZoneInfo) -> list[Drawing]:
    amount, history, out = balance.amount or 0, balance.history, balance.runs_out
    if len(history) < 2:
        return []
    start, last = history[0][0], history[-1][0]
    ahead = out is not None and out > now
    # A date that is years away would leave no room for the past.
    stop = min(out or 0, now + 3 * max(now - start, 30 * _DAY)) if ahead else last
    moments = [start + (stop - start) * n / _POINTS for n in range(_POINTS + 1)]
    series = [Series("left", [amount - _at(history, m) if m <= last else None for m in moments])]
    if ahead and out:
        line, step = [(now, amount - balance.used), (out, 0.0)], moments[1] - moments[0]
        forecast = [_at(line, m) if m > now - step else None for m in moments]
        series.append(Series("at the recent rate", forecast))
    form = (
        "%H:%M" if stop - start < 2 * _DAY else "%b %d" if stop - start < 330 * _DAY else "%Y-%m-%d"
    )
    labels = [datetime.fromtimestamp(moment, zone).strftime(form) for moment in moments]
    outlook = f"{'runs' if ahead else 'ran'} out on {_date(out, zone)}" if out else ""
    title = "; ".join(filter(None, [f"{balance.name}: {balance.unit} left", outlook]))
    return [Drawing(Plot(Shape.LINES, labels, series, title), [shade, owners.OTHERS], legend=True)]


def _at(points: Sequence[tuple[int, float]], moment: float) -> float:
    """On the straight line between the points on either side."""
    after = bisect_right(points, moment, key=lambda point: point[0])
    if after in (0, len(points)):
        return points[-1 if after else 0][1]
    (start, first), (stop, second) = points[after - 1 : after + 1]
    return first + (second - first) * (moment - start) / (stop - start)
