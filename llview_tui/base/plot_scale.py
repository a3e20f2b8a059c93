"""Fits a plot's values to a grid of cells: round ticks upwards, and bins sideways."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from llview_tui.base.plot import Plot, Series, Shape
from llview_tui.base.units import format_duration

_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)
_DAY = 86400


class Scale(NamedTuple):
    low: float
    step: float
    #: From one tick to the next.
    rows: int

    def height_of(self, value: float) -> float:
        return (value - self.low) / self.step * self.rows


def _scale(low: float, high: float, rows: int, clock: bool, whole: bool) -> Scale:
    """Round ticks that fall on whole rows, and of those the ones that waste the least height."""
    span = (high - low) or 1
    power = math.floor(math.log10(span / (_DAY if clock else 1)))
    steps = [n * 10.0**p for p in range(power - 2, power + 3) for n in (1, 2, 2.5, 5)]
    if clock:
        steps = [*_CLOCK_STEPS, *(step * _DAY for step in steps if step.is_integer())]
    elif whole:
        steps = [step for step in steps if step.is_integer()]
    scales = [
        Scale(math.floor(low / step) * step, step, apart)
        for step in steps
        for apart in range(min(max(2, rows // 8), rows), max(min(5, rows), rows // 4) + 1)
    ]
    fitting = [one for one in scales if one.height_of(low + span) <= rows]
    return min(fitting, key=lambda one: one.step / one.rows, default=Scale(low, span, rows))


def binned(plot: Plot, most: int) -> Plot:
    """By means, so that the axis keeps its unit. In a stack, a gap counts as nothing."""
    size = math.ceil(len(plot.labels) / most)
    if size == 1:
        return plot

    def mean(values: Sequence[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return sum(known) / len(known if plot.shape is Shape.LINES else values) if known else None

    series = [
        Series(name, [mean(values[n : n + size]) for n in range(0, len(values), size)])
        for name, values in plot.series
    ]
    unit = f"{plot.unit} (means of {size:,})".strip()
    return replace(plot, labels=plot.labels[::size], series=series, unit=unit)


def scale_of(plot: Plot, rows: int) -> Scale:
    stacks = [[v or 0 for v in s] for s in zip(*(one.values for one in plot.series), strict=True)]
    ends = [value for stack in stacks for value in stack]
    whole = all(isinstance(value, int) for value in ends)
    if plot.shape is Shape.STACKED:
        ends = [sum(side(v, 0) for v in stack) for stack in stacks for side in (min, max)]
    return _scale(min(0, *ends), max(0, *ends), rows, plot.show is format_duration, whole)
