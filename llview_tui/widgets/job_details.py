"""All that is known about one job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len

from llview_tui.base.text import plural
from llview_tui.base.units import brief_time, format_duration, format_size
from llview_tui.lml.job_table import LOOKS, marker_shade, status_cell
from llview_tui.model.attributes import TIME
from llview_tui.model.elements import Job
from llview_tui.model.fields import Field, Fields
from llview_tui.model.outcome import cpu_efficiency, memory_efficiency, outcome
from llview_tui.widgets.lines import Line, Lines, fit, width_of, wrap
from llview_tui.widgets.table_view import MARKERS

_LABEL = 11
_COLUMN = 26
_MOST_PLACEMENTS = 12
_IN_GRID = (
    *("user", "account", "queue", "cpus", "gpus", "memory", "node_count", "elapsed"),
    *("time_limit", "submitted", "expected_start", "started", "ended", "priority", "qos"),
    "restarts",
)
_OF_ONE_TASK = ("elapsed", "started", "ended", "restarts", "reason")


@dataclass(frozen=True)
class Shown:
    job: Job
    fields: Fields
    #: For a row that stands for a whole array.
    tally: str = ""
    #: Said below the attributes, as when more of them are on their way.
    note: str = ""
    #: Long values are given whole.
    opened: bool = False
    #: Labelled paragraphs, which say more than its bare reason.
    texts: tuple[tuple[str, str], ...] = ()


class JobDetails(Lines):
    def __init__(self) -> None:
        super().__init__()
        self._shown: Shown | None = None
        self._top = 0

    def show(self, shown: Shown | None) -> None:
        if not (shown and self._shown and shown.job.key == self._shown.job.key):
            self._top = 0
        self._shown = shown
        self.redraw()

    def scroll_lines(self, lines: int) -> None:
        self._top += lines
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        shown = self._shown
        if shown is None:
            return []
        most = 40 if shown.opened else 3 if height >= 12 else 1
        lines = [self._title(shown, width)]
        for label, text in filter(all, (*shown.texts, ("Used", _used(shown.job)))):
            lines += self._paragraph(label, text, width, max(most, 3))
        for label, text in self._whereabouts(shown, width):
            lines += self._paragraph(label, text, width, most)
        lines += self._grid(shown, width)
        for label, text in _detail(shown.job):
            lines += self._paragraph(label, text, width, most)
        if shown.note:
            lines.append([self.span(" " + shown.note, "dim")])
        self._top = max(0, min(self._top, len(lines) - height))
        lines = lines[self._top :]
        if shown.opened and len(lines) > height > 1:
            lines[height - 1] = [self.span(" … J and K scroll", "dim")]
        return lines

    def _title(self, shown: Shown, width: int) -> Line:
        job = shown.job
        marker, tone = LOOKS[job.status][0], status_cell(job).tone
        state = outcome(job)
        mark = self.span(f" {MARKERS[marker]} ", self.look.colour_of(marker_shade(job)))
        words = self.span(f"  {shown.tally or state}", "" if shown.tally else tone)
        name = fit(f"{fit(job.label, 24).rstrip()}  {job.name}", width - width_of([mark, words]))
        return [mark, self.span(name.rstrip(), bold=True), words]

    def _whereabouts(self, shown: Shown, width: int) -> Iterator[tuple[str, str]]:
        job = shown.job
        if cell_len(job.name) > width - 50 or not job.name.isprintable():
            yield "Name", job.name
        if job.tasks > 1 and job.array:
            yield "Tasks", f"{plural(job.tasks, 'task')}: {job.array.tasks}"
        texts = {"Runs on": job.nodes, "Reason": job.reason, "Depends on": job.dependency}
        if (shown.texts or job.finished) and not shown.opened:
            texts.update({"Reason": _ending(job), "Depends on": None})
        for label, text in texts.items():
            if text and not shown.tally:
                yield "Ran on" if job.finished and label == "Runs on" else label, text

    def _paragraph(self, label: str, text: str, width: int, most: int) -> list[Line]:
        return [
            [self.span(" " + fit("" if index else label, _LABEL), "dim"), self.span(line)]
            for index, line in enumerate(wrap(text, width - _LABEL - 2, most))
        ]

    def _grid(self, shown: Shown, width: int) -> list[Line]:
        fields = [shown.fields[n] for n in _IN_GRID if not (shown.tally and n in _OF_ONE_TASK)]
        pairs = [(f.title, _brief(f, value)) for f in fields if (value := f.get(shown.job))]
        across = max(1, width // _COLUMN)
        room = width // across - _LABEL - 1
        cells = [
            [self.span(" " + fit(title, _LABEL), "dim"), self.span(fit(text, room))]
            for title, text in pairs
        ]
        rows = (cells[start : start + across] for start in range(0, len(cells), across))
        return [[segment for cell in row for segment in cell] for row in rows]


def _brief(field: Field, value: Any) -> str:
    return brief_time(value) if field.type is TIME else field.format(value)


def _ending(job: Job) -> str | None:
    """A finished job keeps the reason for which it once waited, and that would mislead."""
    return job.reason if job.finished and job.usage else None


def _used(job: Job) -> str:
    usage, parts = job.usage, []
    if usage and usage.cpu_seconds is not None and (share := cpu_efficiency(job)) is not None:
        cpus = plural(job.cpus or 0, "CPU")
        parts.append(f"{share:.0%} of {cpus} ({format_duration(usage.cpu_seconds)})")
    if usage and usage.peak_memory_bytes and (share := memory_efficiency(job)):
        held, peak = format_size(job.memory_bytes or 0), format_size(usage.peak_memory_bytes)
        parts.append(f"{share:.0%} of {held} memory ({peak} at most)")
    return ", ".join(parts)


def _detail(job: Job) -> Iterator[tuple[str, str]]:
    if job.detail is None:
        return
    if job.holds_cpus and job.detail.names_cores:
        texts = [
            f"{place.nodes}: {place.cpus}" + (f" and GPU {place.gpus}" if place.gpus else "")
            for place in job.detail.placements[:_MOST_PLACEMENTS]
        ]
        yield "Cores", "; ".join(texts) + "; …" * (len(job.detail.placements) > len(texts))
    for attribute in job.detail.attributes:
        yield attribute.definition.title, str(attribute)
