"""How bare `acct` prints: for 80 columns, or as JSON or CSV."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TextIO
from zoneinfo import ZoneInfo

from rich.cells import cell_len

from llview_tui.accounting import periods
from llview_tui.accounting.balances import Balance
from llview_tui.accounting.metrics import hours, number
from llview_tui.accounting.periods import Unit
from llview_tui.base import output
from llview_tui.base.config import combine, read_user_config
from llview_tui.base.text import visible
from llview_tui.base.units import iso_time

FIGURES = ("jobs", "wall_seconds", "core_seconds", "gpu_seconds")
_KEYS = (
    *("kind", "cluster", "user", "month", "project", *FIGURES),
    *("name", "unit", "amount", "used", "left", "runs_out", "expires", "fair_share", "remark"),
)
_WIDTH, _BAR, _LONGEST_NAME = 80, 10, 24


class Standing(NamedTuple):
    """The user's, on one cluster."""

    #: Empty where the records may be of any.
    cluster: str
    user: str
    #: This month's, as a project and its FIGURES.
    usage: list[dict[str, Any]]
    limits: list[Balance]
    #: The cluster did not answer.
    behind: bool = False


def write(
    standings: Sequence[Standing],
    allocations: Sequence[Balance],
    now: int,
    zone: ZoneInfo,
    form: str,
    out: TextIO,
) -> None:
    if form == "table":
        _Page(now, zone, out).write(standings, allocations)
        return
    rows = [dict.fromkeys(_KEYS) | row for row in _rows(standings, allocations, now, zone)]
    if form == "json":
        output.write_json(rows, out)
    else:
        output.write_csv(_KEYS, rows, out)


def _rows(
    standings: Sequence[Standing], allocations: Sequence[Balance], now: int, zone: ZoneInfo
) -> Iterator[dict[str, Any]]:
    def of(balance: Balance) -> dict[str, Any]:
        row = {key: getattr(balance, key) for key in _KEYS[_KEYS.index("name") :]}
        return row | {key: row[key] and iso_time(row[key], zone) for key in ("runs_out", "expires")}

    month = periods.label(now, Unit.MONTH, zone)
    for one in standings:
        whose = {"cluster": one.cluster or None, "user": one.user}
        yield from ({"kind": "usage", **whose, "month": month, **row} for row in one.usage)
        for limit in one.limits:
            yield {"kind": "share" if limit.amount is None else "limit", **whose, **of(limit)}
    yield from ({"kind": "allocation", **of(one)} for one in allocations)


class _Page:
    def __init__(self, now: int, zone: ZoneInfo, out: TextIO) -> None:
        self._now, self._zone, self._out = now, zone, out
        wide = (out.encoding or "").lower().replace("-", "") == "utf8"
        self._glyphs = "█░" if wide and not combine(read_user_config().settings).ui.ascii else "#."

    def write(self, standings: Sequence[Standing], allocations: Sequence[Balance]) -> None:
        month = periods.describe(periods.around(self._now, Unit.MONTH, self._zone), self._zone)
        for index, one in enumerate(standings):
            place = f" on {one.cluster}" * bool(one.cluster)
            self._out.write("\n" * bool(index))
            self._say(f"{one.user}{place}, {month}" + " (as stored earlier)" * one.behind)
            self._usage(one.usage)
            self._balances("Limit", [limit for limit in one.limits if limit.amount is not None])
            shares = {
                limit.name.removeprefix(f"{one.user} in "): f"{limit.fair_share:.2f}"
                for limit in one.limits
                if limit.fair_share is not None
            }
            if shares:
                self._out.write("\n")
                listed = ", ".join(f"{name} {share}" for name, share in shares.items())
                self._say(f"Fair share (1 goes first, 0 last): {listed}")
        self._balances("Allocation", allocations)

    def _usage(self, usage: list[dict[str, Any]]) -> None:
        self._out.write("\n")
        if not usage:
            self._say("No job of yours is recorded as having ended this month.")
            return
        total = {key: sum(row[key] or 0 for row in usage) for key in FIGURES}
        timed = {"core_seconds": "Core hours", "gpu_seconds": "GPU hours"}
        timed = timed if total["gpu_seconds"] else {"core_seconds": "Core hours"}

        def cells(name: str, row: dict[str, Any]) -> list[str]:
            return [
                output.cut(name, _LONGEST_NAME),
                f"{row['jobs']:,}",
                *(hours(row[key] or 0) for key in timed),
            ]

        rows = []
        for row in usage:
            share = row["core_seconds"] / (total["core_seconds"] or 1)
            rows.append(
                [*cells(row["project"] or "(none)", row), f"{self._bar(share)} {share:4.0%}"]
            )
        rows += [[*cells("Total", total), ""]] * (len(usage) > 1)
        titles = ["Project", "Jobs", *timed.values(), "Share"]
        output.write_table(titles, rows, range(1, len(titles) - 1), self._out)

    def _balances(self, title: str, balances: Sequence[Balance]) -> None:
        if not balances:
            return
        rows, remarks = [], dict[str, dict[str, None]]()
        for one in balances:
            amount = one.amount or 0
            left = amount - one.used
            figures = [number(float(left)), number(float(amount)), one.unit]
            bar = self._bar(max(left, 0) / amount if amount else 0)
            rows.append([output.cut(one.name, _LONGEST_NAME), bar, *figures, self._outlook(one)])
            for sentence in filter(None, one.remark.removesuffix(".").split(". ")):
                remarks.setdefault(sentence, {})[one.name] = None
        titles = [title, "Left", "", "of", "", "Runs out"]
        # Where room is short, the names give way.
        _, *columns = zip(titles, *rows, strict=True)
        rest = sum(max(map(cell_len, cells)) + 2 for cells in columns)
        rows = [[output.cut(name, max(_WIDTH - rest, len(title))), *cells] for name, *cells in rows]
        self._out.write("\n")
        output.write_table(titles, rows, {2, 3}, self._out)
        for remark, names in remarks.items():
            of_all = len(names) == len({one.name for one in balances})
            self._say(f"{remark}." if of_all else f"{remark} ({', '.join(names)}).", "  ")

    def _outlook(self, balance: Balance) -> str:
        def day(moment: int) -> str:
            return periods.label(moment, Unit.DAY, self._zone)

        if balance.used >= (balance.amount or 0):
            known = balance.runs_out and balance.runs_out < self._now
            return f"ran out {day(balance.runs_out or 0)}" if known else "used up"
        if balance.runs_out:
            return day(balance.runs_out)
        if balance.expires:
            verb = "ended" if balance.expires <= self._now else "lasts to"
            return f"{verb} {day(balance.expires - 1)}"
        return "not in sight" if balance.history else ""

    def _bar(self, share: float) -> str:
        """Only nothing is empty, and only all is full."""
        filled = min(max(round(share * _BAR), share > 0), _BAR - (share < 1))
        return self._glyphs[0] * filled + self._glyphs[1] * (_BAR - filled)

    def _say(self, text: str, indent: str = "") -> None:
        lines = textwrap.wrap(
            visible(text), _WIDTH, initial_indent=indent, subsequent_indent=indent
        )
        self._out.writelines(f"{line}\n" for line in lines)
