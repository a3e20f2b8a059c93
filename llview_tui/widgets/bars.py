"""The one-line widgets around the tabs: header, notice, usage bar, rule and key hints."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.message import Message

from llview_tui.lml.shares import shares
from llview_tui.lml.usagebar import UsageBar
from llview_tui.model.status import JobStatus, Status
from llview_tui.widgets.lines import Line, Lines, fit, width_of
from llview_tui.widgets.remarks import Sentences

_STATUS_MARKS = {
    Status.OK: ("●", "good"),
    Status.ALLOCATED_OTHER: ("●", "warn"),
    Status.UNAVAILABLE: ("!", "bad"),
    Status.DOWN: ("×", "bad"),
    Status.UNKNOWN: ("?", "dim"),
}
#: For a header that is short of room.
_SHORT_TITLES = {"Accounting": "Acct"}
_PROGRAM = " llview "
#: With their gaps: "updated just now", and "off, just now".
_ROOMY_AGE_CELLS, _AGE_CELLS = 19, 16
#: Rather than cut names shorter than this, the other tabs show only their digits.
_LEAST_NAME_CELLS = 5


@dataclass(frozen=True)
class Heading:
    #: The host, if it is not this one, and the machine.
    places: tuple[tuple[str, Status], ...] = ()
    tabs: tuple[str, ...] = ()
    active: int = 0
    #: How current the rows are, from the fullest wording to the shortest.
    ages: tuple[str, ...] = ("",)
    tone: str = "dim"
    #: Where the places are several clusters, the one that the tabs are about.
    current: int | None = None
    #: Such as "read-only". It never gives way.
    mode: str = ""


class Header(Lines):
    DEFAULT_CSS = "Header { height: 1; }"
    BACKDROP = "band"

    @dataclass
    class TabClicked(Message):
        tab: int

    def __init__(self) -> None:
        super().__init__()
        self._heading = Heading()
        self._tab_edges: list[int] = []

    def show(self, heading: Heading) -> None:
        if heading != self._heading:
            self._heading = heading
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        mode = f" {self._heading.mode}" if self._heading.mode else ""
        whole, width = width, width - len(mode)
        heading = _without_system(self._heading, width)
        program, tabs = _titles(heading, width)
        left = [self.span(program, "accent", bold=True)]
        room = width - _AGE_CELLS - len(program) - sum(map(len, tabs)) - 3 * len(heading.places)
        widths = _shared_out([cell_len(name) for name, _ in heading.places], room)
        for index, (name, status) in enumerate(heading.places):
            mark, tone = _STATUS_MARKS[status]
            shown = self.span(fit(name, widths[index]), "" if heading.current is None else "dim")
            if index == heading.current:
                shown = Segment(shown.text, self.look.style(on="cursor", bold=True))
            left += [self.span(f" {mark} ", tone), shown]
        left.append(self.span("  " if program else " "))
        self._tab_edges = [width_of(left)]
        for index, text in enumerate(tabs):
            active = Segment(text, self.look.style(on="cursor", bold=True))
            left.append(active if index == heading.active else self.span(text, "dim"))
            self._tab_edges.append(width_of(left))
        room = width - width_of(left) - 2
        age = next((age for age in heading.ages if len(age) <= room), heading.ages[-1])
        right = [self.span(mode, "warn"), self.span(f" {age} ", heading.tone)]
        return [self.spread(left, right, whole)]

    def on_click(self, event: events.Click) -> None:
        passed = sum(event.x >= edge for edge in self._tab_edges)
        if 0 < passed < len(self._tab_edges):
            self.post_message(self.TabClicked(passed - 1))


def _without_system(heading: Heading, width: int) -> Heading:
    """Beside a host or a mode, a cluster drops its "(system)" before any name is cut."""
    crowded = len(heading.places) > (0 if heading.mode else 1)
    if heading.current is not None or not crowded or _titles(heading, width)[0]:
        return heading
    *hosts, (machine, status) = heading.places
    return replace(heading, places=(*hosts, (machine.partition(" (")[0], status)))


def _titles(heading: Heading, width: int) -> tuple[str, list[str]]:
    """The program's name and the tabs' titles, which give way before names and ages do.

    The age itself is not asked, or they would flicker.
    """
    names = [cell_len(name) for name, _ in heading.places]
    room = width - sum(names) - 3 * len(names)
    full = [f" {digit} {tab} " for digit, tab in enumerate(heading.tabs, 1)]
    short = [
        f" {digit} {_SHORT_TITLES.get(tab, tab)} " for digit, tab in enumerate(heading.tabs, 1)
    ]
    if len(_PROGRAM) + _ROOMY_AGE_CELLS + 1 + sum(map(len, full)) <= room:
        return _PROGRAM, full
    for program in (_PROGRAM, ""):
        if len(program) + _AGE_CELLS + sum(map(len, short)) <= room:
            return program, short
    cuttable = sum(max(0, one - _LEAST_NAME_CELLS) for one in names)
    if _AGE_CELLS + sum(map(len, short)) - len(short) + 1 <= room + cuttable:
        return "", _sharing_gaps(short, heading.active)
    digits = [one if at == heading.active else one[:3] for at, one in enumerate(short)]
    return "", digits


def _sharing_gaps(titles: Sequence[str], active: int) -> list[str]:
    """One space between titles. The active one has those on both its sides."""
    return [
        one.rstrip() if at < active else one.lstrip() if at > active else one
        for at, one in enumerate(titles)
    ]


def _shared_out(wanted: list[int], room: int) -> list[int]:
    """The longest are cut first."""
    most = max(wanted, default=0)
    while most > 3 and sum(min(one, most) for one in wanted) > room:
        most -= 1
    return [min(one, most) for one in wanted]


class Notice(Sentences):
    """Says what is wrong for as long as it is, and takes no room otherwise."""

    DEFAULT_CSS = "Notice { max-height: 3; display: none; }"
    text = ""

    def show(self, text: str) -> None:
        if text != self.text:
            self.text, self.display = text, bool(text)
            self.say([(text, "bad")])


class UsageLine(Lines):
    DEFAULT_CSS = "UsageLine { height: 1; }"
    #: Enough for the widest bar. Dividing 100,000 jobs among cells is too slow to do here.
    CELLS = 480

    def __init__(self) -> None:
        super().__init__()
        self._bar: UsageBar | None = None

    @classmethod
    def condensed(cls, bar: UsageBar | None) -> UsageBar | None:
        return bar and replace(bar, usage=Counter(shares(bar.usage, cls.CELLS)))

    def show(self, bar: UsageBar | None) -> None:
        self._bar = bar
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if self._bar is None:
            return []
        bar, look = self._bar, self.look
        figures = self._figures(bar, tight=False)
        if width_of(figures) > width - 24:
            figures = self._figures(bar, tight=True)
        cells = max(0, min(width - width_of(figures) - 2, self.CELLS))
        shades = [look.reduce(bar.group_of(owner).shade) for owner in shares(bar.usage, cells)]
        drawn = [Segment(*look.cell(shade, "plain", "▇")) for shade in shades]
        return [[self.span(" " * bool(drawn)), *drawn, *figures]]

    def _figures(self, bar: UsageBar, tight: bool) -> Line:
        gap, slash = (" ", "/") if tight else ("  ", " / ")

        def count(number: int) -> str:
            if number >= 10**10:
                return f"{number:.2g}".replace("+", "")
            return f"{number / 1000:.0f}k" if tight and number >= 100_000 else f"{number:,}"

        figures = []
        if bar.nodes or bar.cpus:
            busy = "?" if bar.cpus_used is None else count(bar.cpus_used)
            figures.append((busy + slash + count(bar.cpus), "CPUs", ""))
        if bar.gpus:
            used = "?" if bar.gpus_used is None else f"{bar.gpus_used:,}"
            figures.append((f"{used}{slash}{bar.gpus:,}", "GPUs", ""))
        for status, word in ((JobStatus.RUNNING, "run"), (JobStatus.PENDING, "pend")):
            if bar.tasks is not None:
                tasks = count(bar.tasks.get(status, 0))
                figures.append((tasks, word if tight else status.lower(), ""))
        if down := bar.nodes.get(Status.DOWN):
            figures.append((f"{down:,}", "down", "bad"))
        line = []
        for number, word, tone in figures:
            line += [self.span(f" {gap}{number}", tone, bold=True), self.span(f" {word}", "dim")]
        return line


class Rule(Lines):
    DEFAULT_CSS = "Rule { height: 1; }"

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self._shown = (title, "", True)

    def show(self, title: str, note: str = "", active: bool = True) -> None:
        """Among several panes, only the one that has the keys is `active`."""
        if (title, note, active) != self._shown:
            self._shown = (title, note, active)
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        title, note, active = self._shown
        return [self.rule([self.span(title, "accent" if active else "dim", active)], note, width)]


class KeyHints(Lines):
    DEFAULT_CSS = "KeyHints { height: 1; }"
    BACKDROP = "band"

    def __init__(self) -> None:
        super().__init__()
        self._hints: Sequence[tuple[str, str]] = ()

    def show(self, hints: Sequence[tuple[str, str]]) -> None:
        """The last two always show; the others as far as they fit."""
        if hints != self._hints:
            self._hints = hints
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        hints = [
            [self.span(f" {key}", "accent", bold=True), self.span(f" {words} ", "dim")]
            for key, words in self._hints
        ]
        while len(hints) > 2 and sum(map(width_of, hints)) > width:
            del hints[-3]
        return [[segment for hint in hints for segment in hint]]
