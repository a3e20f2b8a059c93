"""A chart's axes: where a value lies, and which ticks are worth a label.

A document may give any float, so ticks are worked out in decimals, which do not overflow.
"""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from llview_tui.lml.chart import Axis

_LARGEST, _SMALLEST = sys.float_info.max, math.ulp(0)
#: More could not be labelled on any terminal.
_MOST_TICKS = 100


class Tick(NamedTuple):
    #: The row or column.
    cell: int
    text: str
    #: The first cell of the label, and the one after the space that it needs.
    start: int
    end: int


#: Puts a label on the axis, given its share of the way along.
Placer = Callable[[float, str], Tick]


class Scale:
    def __init__(self, axis: Axis, low: float, high: float, whole: bool = False) -> None:
        """`whole` if the values are counts, between which a tick would mean nothing."""
        self.axis, self._whole = axis, whole
        self.low, self.high = _apart(min(low, high), max(low, high), axis.log)
        # From -1e308 to 1e308 is further than a float can say.
        self._factor = 0.5 if math.isinf(self.high - self.low) else 1.0
        self._start, end = (
            math.log10(value) if axis.log else value * self._factor
            for value in (self.low, self.high)
        )
        self._length = end - self._start

    @property
    def title(self) -> str:
        label, unit = self.axis.label, self.axis.unit
        return f"{label} ({unit})" if label and unit and label != unit else label or unit

    def share(self, value: float) -> float:
        """0 at the low end and 1 at the high end. Beyond them it may be infinite."""
        return self.shares([value])[0]

    def shares(self, values: Iterable[float]) -> list[float]:
        factor, start, length = self._factor, self._start, self._length
        if self.axis.log:
            return [(math.log10(v) - start) / length if v > 0 else -math.inf for v in values]
        return [(value * factor - start) / length for value in values]

    def ticks(self, place: Placer) -> list[Tick]:
        """The document's, or the finest round ones. Their labels never collide."""
        given = [(at, text) for at, text in self.axis.ticks if self.low <= at <= self.high]
        if given:
            chosen = sorted(given)[:: len(given) // (10 * _MOST_TICKS) + 1]
            return _spaced([place(self.share(at), text or exact(at)) for at, text in chosen])
        most = max(2, min(self.axis.tick_count, _MOST_TICKS)) + 1
        best: list[Tick] = []
        for values in self._round_values():
            if 2 <= len(values) <= most:
                pairs = zip(values, _labels(values), strict=True)
                best = _spaced([place(self.share(float(at)), text) for at, text in pairs])
                if len(best) == len(values):
                    break
        return best or _spaced([place(0, exact(self.low)), place(1, exact(self.high))])

    def _round_values(self) -> Iterator[list[Decimal]]:
        """Ever coarser sets of ticks."""
        low, high = Decimal(repr(self.low)), Decimal(repr(self.high))
        if not self.axis.log or high < 10 * low:
            finest = Decimal(self._whole and high - low >= 2)
            for step in _steps(max(finest, (high - low) / _MOST_TICKS)):
                yield [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
            return
        powers = range(low.adjusted(), high.adjusted() + 1)
        strides = (1, 2, 3, 5, 10, 20, 50, 100, 200)
        for digits, stride in [((1, 2, 5), 1), *(((1,), stride) for stride in strides)]:
            values = (Decimal(d).scaleb(p) for p in powers if p % stride == 0 for d in digits)
            yield [value for value in values if low <= value <= high]


def shared_scale(parts: Sequence[tuple[Axis, Sequence[float]]], heights: bool) -> Scale:
    """One scale for overlaid plots, each with its values. `heights` if bars stand on it."""
    axes = [axis for axis, _ in parts] or [Axis()]
    merged = Axis(
        log=axes[0].log,
        label=next((axis.label for axis in axes if axis.label), ""),
        unit=next((axis.unit for axis in axes if axis.unit), ""),
        ticks=next((axis.ticks for axis in axes if axis.ticks), ()),
        tick_count=axes[0].tick_count,
    )
    ends = [end for axis, values in parts for end in _ends(axis, values, merged.log, heights)]
    whole = all(value % 1 == 0 for _, values in parts for value in values)
    return Scale(merged, min(ends, default=1), max(ends, default=1), whole)


def _ends(axis: Axis, values: Sequence[float], log: bool, heights: bool) -> list[float]:
    """The document's limits or, where they are missing or impossible, the data's."""
    floor = 0 if log else -math.inf
    low, high = (
        end if end is not None and floor < end < math.inf else None for end in (axis.low, axis.high)
    )
    if None in (low, high) and (usable := [one for one in values if floor < one < math.inf]):
        least, most = min(usable), max(usable)
        if heights:
            least, most = _decades(least, most) if log else _rounded(min(0, least), max(0, most))
        if low is None:
            low = least if high is None else min(least, high)
        if high is None:
            high = max(most, low)
    return [end for end in (low, high) if end is not None]


def _decades(least: float, most: float) -> tuple[float, float]:
    """Starts below the least value, whose bar would otherwise have no height."""
    low, high = math.ceil(math.log10(least)) - 1, math.ceil(math.log10(most))
    return max(float(f"1e{low}"), _SMALLEST), min(max(float(f"1e{high}"), most), _LARGEST)


def _rounded(least: float, most: float) -> tuple[float, float]:
    low, high = Decimal(repr(least)), Decimal(repr(most))
    if low == high:
        return 0, 1
    step = next(step for step in _steps((high - low) / 100) if step * 6 >= high - low)
    low, high = math.floor(low / step) * step, math.ceil(high / step) * step
    return max(float(low), -_LARGEST), min(float(high), _LARGEST)


def _apart(low: float, high: float, log: bool) -> tuple[float, float]:
    """An axis needs a length."""
    if log and math.log10(low) == math.log10(high):
        return max(low / 10, _SMALLEST), min(high * 10, _LARGEST)
    if low == high:
        margin = max(1, abs(low) / 1000)
        return max(low - margin, -_LARGEST), min(high + margin, _LARGEST)
    return low, high


def _steps(least: Decimal) -> Iterator[Decimal]:
    """1, 2, 5, 10, 20... from about `least` to over a hundred times that."""
    for power in range(least.adjusted(), least.adjusted() + 3):
        yield from (Decimal(digit).scaleb(power) for digit in (1, 2, 5))


def _spaced(ticks: Sequence[Tick]) -> list[Tick]:
    kept: list[Tick] = []
    for tick in ticks:
        if not kept or kept[-1].end <= tick.start:
            kept.append(tick)
    return kept


def _labels(values: Sequence[Decimal]) -> list[str]:
    """With k, M, G and T where the numbers are long, and round enough for that to lose nothing."""
    brief = max(map(abs, values)) >= 10_000 and all(
        len(value.normalize().as_tuple().digits) <= 3 for value in values
    )
    return [_label(value.normalize(), brief) for value in values]


def _label(value: Decimal, brief: bool) -> str:
    power = value.adjusted()
    if not -5 < power < 15:
        return f"{value:e}".replace("e+", "e")
    if brief and power >= 3:
        return f"{value.scaleb(-(power // 3 * 3)):f}{'kMGT'[power // 3 - 1]}"
    return f"{value:,f}"


def exact(value: float) -> str:
    """With every digit that the document gave."""
    return f"{value + 0.0:,}".removesuffix(".0").replace("e+", "e")
