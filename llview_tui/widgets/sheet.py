"""Text to read: headings, paragraphs, and keys with values. It scrolls where it does not fit."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len
from textual.binding import Binding

from llview_tui.lml.owners import Shade
from llview_tui.widgets.lines import Line, fit, wrap
from llview_tui.widgets.map_panels import Panel


class Heading(NamedTuple):
    text: str
    note: str = ""
    shade: Shade | None = None


class Pair(NamedTuple):
    key: str
    value: str


class Share(NamedTuple):
    """An owner of some of a block."""

    label: str
    amount: str
    shade: Shade


#: A string is a paragraph.
Item = Heading | Pair | Share | str

_LONGEST_KEY = 22
_WIDEST_IN_GRID = 26
#: A value or line may have megabytes, as a large job's `nodelist` does.
_MOST_LINES_EACH = 40
_MOST_ITEMS = 5000


class Sheet(Panel, can_focus=True):
    BINDINGS = [
        Binding("down,j", "scroll(1)", "Scroll down", priority=True),
        Binding("up,k", "scroll(-1)", "Scroll up", priority=True),
        Binding("pagedown", "page(1)", "Next page", priority=True),
        Binding("pageup", "page(-1)", "Previous page", priority=True),
        Binding("home,g", "page(-1000000)", "To the top", priority=True),
        Binding("end,G", "page(1000000)", "To the end", priority=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._items: Sequence[Item] = ()
        self._top = 0
        self._laid_out: tuple[object, list[Line]] = (None, [])

    def show(self, items: Sequence[Item]) -> None:
        if (more := len(items) - _MOST_ITEMS) > 0:
            items = [*items[:_MOST_ITEMS], f"… and {more:,} more, which `lml show` prints"]
        if items != self._items:
            self._top *= items[:1] == self._items[:1]
            self._items, self._laid_out = items, (None, [])
            self.redraw()

    def action_scroll(self, lines: int) -> None:
        self._top += lines
        self.redraw()

    def action_page(self, pages: int) -> None:
        self.action_scroll(pages * max(1, self.size.height - 1))

    def on_mouse_scroll_down(self) -> None:
        self.action_scroll(3)

    def on_mouse_scroll_up(self) -> None:
        self.action_scroll(-3)

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if self._laid_out[0] != (width, height, self.look):
            lines = list(self._lines(width, across=False))
            if len(lines) > height:
                lines = list(self._lines(width, across=True))
            self._laid_out = ((width, height, self.look), lines)
        lines = self._laid_out[1]
        self._top = max(0, min(self._top, len(lines) - height))
        shown, more = lines[self._top : self._top + height], len(lines) - self._top - height
        if more > 0:
            shown[-1] = self.spread(shown[-1], [self.span(f" ↓{more:,} ", "accent")], width)
        return shown

    def _lines(self, width: int, across: bool) -> Iterator[Line]:
        """`across` sets short pairs side by side."""
        for kind, group in groupby(self._items, type):
            items = list(group)
            if kind is Pair:
                yield from self._pairs(
                    [one for one in items if isinstance(one, Pair)], width, across
                )
            elif kind is Share:
                entries = [self._share(one) for one in items if isinstance(one, Share)]
                yield from self.flow(entries, width, len(entries))
            else:
                for item in items:
                    yield from self._text(item, width)

    def _share(self, share: Share) -> Line:
        label = fit(share.label, 24).rstrip()
        return [self.swatch(share.shade), self.span(label), self.span(f" {share.amount} ", "dim")]

    def _text(self, item: Item, width: int) -> list[Line]:
        if isinstance(item, Heading):
            mark = self.span(" ") if item.shade is None else self.swatch(item.shade)
            return [
                [
                    mark,
                    self.span(item.text[:500], bold=True),
                    self.span(f"  {item.note[:500]}", "dim"),
                ]
            ]
        return [[self.span(f" {line}")] for line in _wrapped(str(item).expandtabs(4), width - 2)]

    def _pairs(self, pairs: list[Pair], width: int, across: bool) -> Iterator[Line]:
        keys = min(max(cell_len(pair.key[:100]) for pair in pairs), _LONGEST_KEY, width // 2) + 2
        short = [pair for pair in pairs if len(pair.value) <= _WIDEST_IN_GRID] * across
        values = max((cell_len(pair.value) for pair in short), default=0) + 1
        columns = width // (keys + values + 1)
        if columns > 1 and short:
            for start in range(0, len(short), columns):
                yield [
                    segment
                    for key, value in short[start : start + columns]
                    for segment in (
                        self.span(f" {fit(key, keys)}", "dim"),
                        self.span(fit(value, values)),
                    )
                ]
            pairs = [pair for pair in pairs if len(pair.value) > _WIDEST_IN_GRID]
        for key, value in pairs:
            for index, line in enumerate(_wrapped(value, width - keys - 2)):
                name = fit("" if index else key, keys - 1)
                yield [self.span(f" {name} ", "dim"), self.span(line)]


def _wrapped(text: str, width: int) -> list[str]:
    return wrap(text[: (max(2, width) + 1) * _MOST_LINES_EACH], width, _MOST_LINES_EACH)
