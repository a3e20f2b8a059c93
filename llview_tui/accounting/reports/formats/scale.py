"""The axis of a chart's values."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from llview_tui.base.units import format_duration

_STEPS_OF_TIME = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)
_STEPS_OF_HOURS = (1, 2, 3, 6, 12, 24, 48, 120, 240, 480, 1200, 2400)
_MOST_STEPS = 6


def short_number(value: float) -> str:
    """Three digits, as in 1.25M."""
    value = float(f"{value:.3g}")
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < size * 1000:
            return f"{value / size:.3g}{letter}"
    return f"{value + 0:.3g}"


class Scale(NamedTuple):
    ticks: Sequence[float]

    @classmethod
    def around(cls, values: Sequence[float], show: Callable[[float], str]) -> "Scale":
        """It includes zero, and ends on round numbers."""
        low, high = min([0, *values]), max([0, *values])
        if high - low < 1e-100:
            return cls([0, 1])
        least = (high - low) / _MOST_STEPS
        if all(value == int(value) for value in values):
            least = max(1, least)
        power = 10.0 ** math.floor(math.log10(least))
        steps = [power * factor for factor in (1, 2, 5, 10, 20)]
        if show is format_duration:
            steps = [*_STEPS_OF_TIME, *(3600 * hours for hours in _STEPS_OF_HOURS), *steps]
        step = next(one for one in steps if one >= least)
        return cls([n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)])

    def place(self, value: float, start: float, end: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return start + (end - start) * (value - low) / (high - low)
