"""A job's steps, their nodes and their processes, with a line for each step and each process."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from llview_tui.base.pacing import paced
from llview_tui.base.text import plural
from llview_tui.base.units import format_duration, format_size
from llview_tui.model.steps import Activity, JobProcess, Step
from llview_tui.widgets.lines import Line, Lines, fit, wrap

_BAR = 5
#: The width of each column of figures, and the least width of the pane that has room for it.
_FIGURES = {
    **{"Rank": (5, 0), "Pid": (8, 60), "State": (11, 50), "bar": (_BAR + 1, 96), "CPU": (6, 0)},
    **{"Time": (7, 76), "Memory": (8, 0)},
}
_TONES = {
    "running": "good",
    "disk wait": "warn",
    "stopped": "warn",
    "traced": "warn",
    "zombie": "bad",
}
_DEEPEST = 6


class StepRow(NamedTuple):
    step: Step
    #: Of the processes that were found.
    cpu_percent: float | None


class ProcessRow(NamedTuple):
    process: JobProcess
    #: Below the topmost process of its step and node.
    depth: int
    opens_node: bool
    on_last_node: bool


class Tree(NamedTuple):
    rows: Sequence[StepRow | ProcessRow]
    activity: Activity
    #: In cells: the longest of the steps' and the nodes' names.
    widest: int


def make_tree(activity: Activity) -> Tree:
    """Steps with ranks come first, since they are the work, and a pane may be five lines high."""
    members: dict[str, dict[str, list[JobProcess]]] = defaultdict(lambda: defaultdict(list))
    for process in paced(activity.processes):
        members[process.step or ""][process.node].append(process)
    steps = {step.id: step for step in activity.steps}
    steps |= {one: Step(id=one, name="", state="") for one in members if one not in steps}
    ranked = {process.step for process in activity.processes if process.rank is not None}
    rows: list[StepRow | ProcessRow] = []
    for step in sorted(steps.values(), key=lambda s: (s.id not in ranked, not s.id.isdecimal())):
        nodes = members.get(step.id, {})
        shares = [p.cpu_percent for on in nodes.values() for p in on if p.cpu_percent is not None]
        rows.append(StepRow(step, sum(shares) if shares else None))
        for place, processes in enumerate(paced(nodes.values(), 1), 1):
            rows += (
                ProcessRow(process, depth, index == 0, place == len(nodes))
                for index, (process, depth) in enumerate(_by_descent(processes))
            )
    names = [*map(_title, steps.values()), *{f"  {p.node}" for p in activity.processes}]
    return Tree(rows, activity, max(map(cell_len, names), default=0))


def _by_descent(processes: Sequence[JobProcess]) -> Iterator[tuple[JobProcess, int]]:
    pids, children = {process.pid for process in processes}, defaultdict(list)
    for process in reversed(processes):
        children[process.parent_pid if process.parent_pid in pids else None].append(process)
    stack = [(process, 0) for process in children[None]]
    while stack:
        process, depth = stack.pop()
        yield process, depth
        stack += ((child, depth + 1) for child in children.pop(process.pid, ()))


def _title(step: Step) -> str:
    return f"{step.id} {step.name}".rstrip() if step.name != step.id else step.id or "other"


class ProcessTree(Lines):
    def __init__(self) -> None:
        super().__init__()
        self._tree: Tree | None = None
        self._messages: Sequence[str] = ()
        self._top = 0

    def show(
        self, tree: Tree | None, messages: Sequence[str] = (), keep_place: bool = True
    ) -> None:
        """The messages stand above a tree as warnings, or in place of one."""
        self._tree, self._messages = tree, messages
        self._top *= keep_place
        self.redraw()

    def scroll_lines(self, lines: int) -> None:
        self._top += lines
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(3)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-3)

    def draw(self, width: int, height: int) -> Sequence[Line]:
        tree = self._tree
        if tree is None:
            return self.centred(self._messages, width, height)
        notes = [*self._messages, *tree.activity.notes]
        if not tree.rows:
            return self.centred(["It runs no steps", *notes], width, height)
        warnings = wrap(" ".join(notes), width - 2, max(1, height // 4)) if notes else []
        lines: list[Line] = [[self.span(f" {text}", "warn")] for text in warnings]
        first = min(max(tree.widest, 11), max(11, width // 6))
        columns = [name for name, (_, least) in _FIGURES.items() if width >= least]
        if not tree.activity.looked:
            measured = any(step.memory_bytes is not None for step in tree.activity.steps)
            columns = ["State", "Time", "Memory"] if measured else ["State"]
        last = "Command" if tree.activity.looked else ""
        titles = {name: (name, "dim") for name in columns if name != "bar"}
        heading = [self.span(" " + fit("Step, node" if last else "Step", first), "dim")]
        lines.append([*heading, *self._figures(titles, columns), self.span(f"  {last}", "dim")])
        room = max(1, height - len(lines))
        self._top = max(0, min(self._top, len(tree.rows) - room))
        rest = width - first - 4 - sum(_FIGURES[name][0] for name in columns)
        for index, row in enumerate(tree.rows[self._top : self._top + room]):
            if isinstance(row, StepRow):
                lines.append(self._step(row, columns, first, rest))
            else:
                lines.append(self._process(row, columns, first, rest, at_top=index == 0))
        if (more := len(tree.rows) - self._top - room) > 0:
            lines[-1] = self.spread(lines[-1], [self.span(f" ↓{more:,} ", "accent")], width)
        return lines

    def _step(self, row: StepRow, columns: Sequence[str], first: int, rest: int) -> Line:
        step = row.step
        cells = {
            "State": step.state.lower(),
            **_use(row.cpu_percent, step.cpu_seconds, step.memory_bytes),
        }
        tasks = plural(step.tasks, "task") if step.tasks and step.id.isdecimal() else ""
        elapsed = (
            "" if step.elapsed_seconds is None else f"for {format_duration(step.elapsed_seconds)}"
        )
        about = " ".join(filter(None, [tasks, step.nodes and f"on {step.nodes}", elapsed]))
        if len(about) > rest:
            about = " ".join(filter(None, [tasks, elapsed]))
        return [
            self.span(" " + fit(_title(step), first), "accent", bold=True),
            *self._figures({name: (text, "") for name, text in cells.items()}, columns, bold=True),
            self.span("  " + fit(about, rest), "dim"),
        ]

    def _process(
        self, row: ProcessRow, columns: Sequence[str], first: int, rest: int, at_top: bool
    ) -> Line:
        process = row.process
        tone = "dim" if process.rank is None and not process.cpu_percent else ""
        use = _use(process.cpu_percent, process.cpu_seconds, process.memory_bytes)
        busy = min(_BAR, round((process.cpu_percent or 0) * _BAR / 100))
        cells = {name: (text, tone) for name, text in use.items()} | {
            "Rank": ("" if process.rank is None else str(process.rank), ""),
            "Pid": (str(process.pid), "dim"),
            "State": (process.state, _TONES.get(process.state, "dim")),
            "bar": (("▇" * busy).ljust(_BAR, "▁"), "good" if busy else "idle"),
        }
        branch = (" │", " ├", "  ", " └")[2 * row.on_last_node + row.opens_node]
        indent = "  " * (min(row.depth, _DEEPEST) - 1) + "└ " if row.depth else ""
        room = rest - len(indent)
        return [
            self.span(branch + " ", "rule"),
            self.span(fit(process.node if row.opens_node or at_top else "", first - 2)),
            *self._figures(cells, columns),
            self.span("  " + indent, "rule"),
            self.span(fit(_command(process.command, room), room), tone),
        ]

    def _figures(
        self, cells: dict[str, tuple[str, str]], columns: Sequence[str], bold: bool = False
    ) -> Line:
        spans = []
        for name in columns:
            (text, tone), width = cells.get(name, ("", "")), _FIGURES[name][0]
            text = {"State": f"  {text}", "bar": f" {text}"}.get(name, text)
            spans.append(self.span(fit(text, width, name not in ("State", "bar")), tone, bold))
        return spans


def _use(percent: float | None, seconds: float | None, size: int | None) -> dict[str, str]:
    many = percent is not None and percent >= 9999.5
    return {
        "CPU": "" if percent is None else f"{percent / 1000:.0f}k%" if many else f"{percent:.0f}%",
        "Time": "" if seconds is None else format_duration(seconds),
        "Memory": "" if size is None else format_size(size),
    }


def _command(command: str, room: int) -> str:
    """Where it does not fit, folders are the first to go."""
    if cell_len(command) <= room:
        return command
    program, space, arguments = command.partition(" ")
    arguments = re.sub(r"(?<!\S)/\S+/(?=[^\s/])", "…/", arguments)
    return (program.rpartition("/")[2] if program.startswith("/") else program) + space + arguments
