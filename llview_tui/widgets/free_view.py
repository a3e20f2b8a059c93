"""What could start now: for each resource, the total, the idle nodes and the largest piece."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from llview_tui.base.text import plural
from llview_tui.base.units import format_size
from llview_tui.model.capacity import CPUS, GPUS, MEMORY, Capacity, Supply
from llview_tui.widgets.lines import Line, fit, wrap
from llview_tui.widgets.row_list import RowList

_LONGEST_LABEL = 22
_IDLE = "Idle nodes"
#: What the largest piece needs before the bars get any room.
_PIECE_WIDTH = 33


def amount(supply: Supply, number: int | None) -> str:
    if number is None:
        return ""
    return format_size(number) if supply.resource == MEMORY and number else f"{number:,}"


def label(supply: Supply) -> str:
    names = {CPUS: "CPUs", MEMORY: "memory"}
    return names.get(supply.resource) or f"{supply.gpu_kind or ''} GPUs".lstrip()


class FreeView(RowList):
    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Sequence[Capacity], Sequence[tuple[str, str]], Sequence[str]]
        self._shown = ((), (), ())

    def show(
        self,
        capacities: Sequence[Capacity],
        notes: Sequence[tuple[str, str]] = (),
        messages: Sequence[str] = (),
    ) -> None:
        """`notes` are sentences with their tones. `messages` stand in for everything else."""
        self._shown = (capacities, notes, messages)
        self.redraw()

    def lines_wanted(self, width: int) -> int:
        capacities, _, messages = self._shown
        if messages:
            return len(self.centred(messages, width, 0))
        return sum(len(one.supplies) + 1 for one in capacities) + len(self._notes(width))

    def draw(self, width: int, height: int) -> Sequence[Line]:
        capacities, _, messages = self._shown
        if messages:
            return self.centred(messages, width, height)
        lines = [*self._table(capacities, width), *self._notes(width)]
        # It has no cursor, so that of the base class is the top line.
        self.rows_in_view(len(lines) - height + 1, height)
        shown, more = lines[self.cursor :][:height], len(lines) - self.cursor - height
        if more > 0:
            shown[-1] = self.spread(shown[-1], [self.span(f" ↓{more:,} ", "accent")], width)
        return shown

    def _notes(self, width: int) -> list[Line]:
        notes = self._shown[1]
        return [
            [self.span(f" {one}", tone)] for text, tone in notes for one in wrap(text, width - 2, 3)
        ]

    def _table(self, capacities: Sequence[Capacity], width: int) -> Iterator[Line]:
        supplies = [supply for capacity in capacities for supply in capacity.supplies]
        names = min(_LONGEST_LABEL, max([12, *(cell_len(label(one)) + 1 for one in supplies)]))
        free = max([4, *(len(amount(one, one.free)) for one in supplies)])
        total = max([3, *(len(amount(one, one.total)) for one in supplies)]) + 4
        spare = width - names - free - total - len(_IDLE) - _PIECE_WIDTH - 4
        idle = _IDLE if spare >= 6 else "Idle"
        bar = min(24, spare + len(_IDLE) - len(idle))
        bar *= bar >= 4
        titles = f"{'Free':>{free + bar + 1}}{'':{total}} {idle}  Most on one node"
        for index, capacity in enumerate(capacities):
            name = capacity.queue.name if capacity.queue else "all queues"
            if index:
                yield [self.span(f" {name}", bold=True)]
            else:
                yield [self.span(f" {fit(name, names)}", bold=True), self.span(titles, "dim", True)]
            for one in capacity.supplies:
                nodes = "" if one.idle_nodes is None else f"{one.idle_nodes:,}"
                of = "" if one.total is None else f" of {amount(one, one.total)}"
                yield [
                    self.span(f"  {fit(label(one), names - 1)}"),
                    *self._bar(one, bar),
                    self.span(
                        f" {amount(one, one.free):>{free}}",
                        "good" if one.free else "dim",
                        bool(one.free),
                    ),
                    self.span(f"{of:{total}} ", "dim"),
                    self.span(f"{nodes:>{len(idle)}}  ", "" if one.idle_nodes else "dim"),
                    *self._piece(one),
                ]

    def _bar(self, supply: Supply, width: int) -> Line:
        if supply.free is None or not supply.total or not width:
            return [self.span(" " * width)]
        filled = max(supply.free > 0, round(width * supply.free / supply.total))
        rest = "·" if self.look.textured else "▇"
        return [self.span("▇" * filled, "good"), self.span(rest * (width - filled), "idle")]

    def _piece(self, supply: Supply) -> Line:
        if (piece := supply.largest) is None:
            return []
        parts = {
            GPUS: plural(piece.gpus, "GPU") if piece.gpus and supply.resource == GPUS else "",
            CPUS: plural(piece.cpus, "CPU") if piece.cpus else "",
            MEMORY: format_size(piece.memory_bytes) if piece.memory_bytes else "",
        }
        first = parts.pop(supply.resource)
        others = "".join(f", {part}" for part in parts.values() if part)
        return [self.span(first), self.span(f"{others} on {piece.node}", "dim")]
