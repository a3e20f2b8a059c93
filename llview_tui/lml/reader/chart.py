"""Reads `chart` and `chartgroup`."""

from collections.abc import Iterator

from llview_tui.lml.chart import Axis, Mark, Plot, Series
from llview_tui.lml.reader.attributes import Warn, flag, hint, real
from llview_tui.lml.reader.markup import Tag, child, children, name_of


def read_plot(chart: Tag, layout: Tag | None, warn: Warn) -> Plot:
    axes = child(chart, "axes")
    x, y = (_axis(None if axes is None else child(axes, name)) for name in "xy")
    series = tuple(
        Series(data.get("name", ""), data.get("description", ""), tuple(_marks(data, warn)))
        for data in children(chart, "data")
    )
    legend = layout is None or flag(layout, "showlegend", True)
    return Plot(chart.get("title", ""), x, y, series, legend)


def _axis(tag: Tag | None) -> Axis:
    if tag is None:
        return Axis()
    labels = [(real(label, "pos"), label.get("text", "")) for label in tag.iter("{*}label")]
    count = hint(tag, "ticcount")
    return Axis(
        low=real(tag, "min"),
        high=real(tag, "max"),
        log=tag.get("type") == "log",
        label=tag.get("label") or tag.get("shortlabel", ""),
        unit=tag.get("unit", ""),
        ticks=tuple((position, text) for position, text in labels if position is not None),
        tick_count=Axis.tick_count if count is None else count,
    )


def _marks(data: Tag, warn: Warn) -> Iterator[Mark]:
    for tag in data.iterchildren("{*}p", "{*}r"):
        x, y, width, height = (real(tag, name) for name in "xywh")
        if name_of(tag) == "p":
            width = height = None
        if x is None or y is None or (name_of(tag) == "r" and None in (width, height)):
            warn(tag, "lacks a finite number, and is not drawn")
        else:
            yield Mark(x, y, width, height, tag.get("text", ""), tag.get("oid"))
