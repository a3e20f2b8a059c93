"""Where a job's ranks are, from one sample of their stacks."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical

from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import plural
from llview_tui.base.units import format_duration
from llview_tui.debugger import opening
from llview_tui.debugger.targets import JobRanks
from llview_tui.model.call_rows import Row
from llview_tui.model.folding import named, union
from llview_tui.model.idset import IdSet
from llview_tui.model.stacks import Sample, Stack, own_frame
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.screens.debug import words
from llview_tui.screens.debug.base import DebuggerScreen, key
from llview_tui.screens.debug.holder import relay
from llview_tui.screens.debug.newest import Newest
from llview_tui.screens.debug.sources import Sources, read_from_host
from llview_tui.screens.tab import Hints
from llview_tui.widgets.call_tree import CallTree
from llview_tui.widgets.pane_rule import PaneRule
from llview_tui.widgets.remarks import Sentences
from llview_tui.widgets.source_view import Marker

_MOST_PROBLEMS = 3
_SIDE_BY_SIDE_WIDTH = 160


class StacksScreen(DebuggerScreen):
    DEFAULT_CSS = """
    StacksScreen #panes { height: 1fr; }
    StacksScreen #source { height: 1fr; }
    StacksScreen #panes.wide { layout: horizontal; }
    StacksScreen #panes.wide > * { width: 1fr; }
    StacksScreen #panes.wide > #source { margin-left: 1; }
    """
    BINDINGS = [
        key("r", "sample", "Take the stacks again"),
        key("T", "toggle_threads", "All threads, or the main ones"),
        key("f", "toggle_full", "Full stacks, or down to the call into MPI"),
        key("l,right", "sideways(1)", "Into the call; unfold"),
        key("h,left", "sideways(-1)", "Out to the caller"),
        key("J", "scroll_source(3)", "Scroll the source down"),
        key("K", "scroll_source(-3)", "Scroll the source up"),
        key("s", "ask_step", "Another step, if the job runs several programs"),
        key("D", "debug", "Pause the job and debug it"),
        key("q", "leave", "Go back"),
    ]

    def __init__(
        self, monitor: BackgroundMonitor, target: JobRanks, debug: Callable[[JobRanks], object]
    ) -> None:
        super().__init__("Stacks")
        self._monitor, self._target, self._debug = monitor, target, debug
        self._headline, self._tree = Sentences(), CallTree()
        self._rules = PaneRule("Calls"), PaneRule("Source")
        self._sources = Sources(
            self, lambda path: monitor.call(partial(read_from_host, path=path)), self._mark
        )
        self._sources.view.active = False
        self._tree.on_move, self._tree.on_open = self._follow, self.go_in
        self._sampling = Newest(self)
        self._threads = self._full = False
        self._sample, self._taken = Sample(), 0.0
        #: What the sample under way is waiting for.
        self._progress = ""
        self._shared_for: object = None
        self._where: tuple[object, list[str]] = (None, [])

    def compose(self) -> ComposeResult:
        tree = Vertical(self._rules[0], self._tree, id="tree")
        source = Vertical(self._rules[1], self._sources.view, id="source")
        yield from (self.band, self._headline, Vertical(tree, source, id="panes"), *self.foot())

    def on_mount(self) -> None:
        self.action_sample()
        self._follow()
        self.set_interval(1, self._renew_band)

    def on_resize(self) -> None:
        self._share_room()

    def _share_room(self) -> None:
        """Above the source, the tree takes the rows that it needs, up to two thirds."""
        wide = self.size.width >= _SIDE_BY_SIDE_WIDTH
        self.query_one("#panes").set_class(wide, "wide")
        wanted = (self._sample.stacks, self._tree.unfolded, self.size)
        if wanted != self._shared_for:
            self._shared_for, height = wanted, None
            if self._tree.row and not wide:
                room = (
                    self.size.height - 4 - self._headline.get_content_height(0, 0, self.size.width)
                )
                height = 1 + self._tree.rows_needed(max(2, room * 2 // 3))
            self.query_one("#tree").styles.height = height

    def hints(self) -> Hints:
        row = self._tree.row
        return [
            *[("enter", "unfold")] * bool(row and row.fold),
            *[("esc", "fold")] * self._tree.unfolded,
            ("r", "again"),
            ("D", "debug"),
            ("T", "main threads" if self._threads else "all threads"),
            *[("s", "step")] * bool(self._sample.notes or self._target.step),
            ("f", "short stacks" if self._full else "full stacks"),
            *[("J K", "scroll source")] * bool(self._sources.view.listing),
            *(("^p", "commands"), ("?", "help"), ("q", "back")),
        ]

    def go_in(self) -> None:
        self._tree.unfold()

    def go_back(self) -> None:
        if self._tree.unfolded:
            self._tree.fold_all()
        else:
            self.action_leave()

    def action_rows(self, rows: int) -> None:
        self._tree.action_move(rows)

    def action_pages(self, pages: int) -> None:
        self._tree.action_page(pages)

    def action_sideways(self, steps: int) -> None:
        self._tree.sideways(steps)

    def action_scroll_source(self, lines: int) -> None:
        view = self._sources.view
        view.top += lines
        view.action_move(lines)

    def action_toggle_threads(self) -> None:
        self._threads = not self._threads
        self.action_sample()

    def action_toggle_full(self) -> None:
        self._full = not self._full
        self.action_sample()

    def action_ask_step(self) -> None:
        def accept(step: str) -> None:
            self._target, self._sample = replace(self._target, step=step or None), Sample()
            self._headline.say(())
            self.action_sample()
            self._follow()

        self.prompt("Step", "its name; nothing for the one with the most ranks", accept)

    def action_debug(self) -> None:
        if self._progress:
            # A process takes only one debugger at a time.
            self.notify("Wait until the stacks have been taken.")
        else:
            self._debug(self._target)

    def action_sample(self) -> None:
        if self._monitor.state.problem:
            # Only that allows another login.
            self._monitor.refresh()
        self._sampling.ask(self._take, self._show)
        self.notice.show("")
        self._progress = self._progress or "Starting"
        self._note(self._progress)
        self.renew_hints()

    async def _take(self) -> tuple[Sample, list[str]]:
        threads, full, tell = self._threads, self._full, relay(self._note)

        async def take(cluster: Cluster) -> Sample:
            return await opening.take_stacks(
                cluster, self._target, threads=threads, full=full, tell=tell
            )

        sample = await self._monitor.call(take)
        return sample, await asyncio.to_thread(sample.summary)

    def _note(self, progress: str) -> None:
        if self._progress and self.is_attached:
            self._progress = progress
            if not self._sample.stacks:
                title = f"Taking the stacks of {words.title_of(self._target)}…"
                self._tree.show((), [title, progress, "Each rank stops for a moment, and runs on."])
            self._renew_band()

    def _show(self, answer: tuple[Sample, list[str]] | LlviewError) -> None:
        self._progress = ""
        if not isinstance(answer, LlviewError):
            (self._sample, summary), self._taken = answer, time.time()
            self._headline.say([*((line, "") for line in summary), *self._remarks()])
            self._sources.forget()
            self._tree.show(self._sample.stacks)
        elif self._sample.stacks:
            self.notice.show(f"These stacks are old. {answer}")
        else:
            self._tree.show((), words.failed("No stacks", answer, "r tries again"))
        self._follow()
        self._renew_band()

    def _remarks(self) -> list[tuple[str, str]]:
        problems = self._sample.problems
        said = [f"No stack of {named(one.ranks)}: {one.value}" for one in problems[:_MOST_PROBLEMS]]
        if rest := problems[_MOST_PROBLEMS:]:
            said.append(f"No stack of {plural(sum(len(one.ranks) for one in rest), 'more rank')}")
        return [*((text, "bad") for text in said), *((note, "dim") for note in self._sample.notes)]

    def _follow(self) -> None:
        row = self._tree.row
        self._rules[0].display = self.query_one("#source").display = row is not None
        self._share_room()
        if row and (frame := row.own_frame):
            self._sources.show(frame.file or "", frame.line or 1, centre=True)
        else:
            self._sources.show_none("No source for this frame")

    def _mark(self) -> None:
        if row := self._tree.row:
            if self._where[0] != row.ranks:
                self._where = (row.ranks, words.where(row.ranks, self._sample.nodes))
            self._rules[0].show(["Calls"], self._where[1], True)
            if (frame := row.own_frame) and frame.line:
                self._sources.view.mark(markers_for(row, self._sample.stacks), {}, frame.line)
            self._rules[1].show(["Source"], [str(frame), frame.place] if frame else [], False)
        self.renew_hints()

    def _renew_band(self) -> None:
        title = [(words.title_of(self._target), "")]
        if self._progress:
            self.band.show(title, [f"{self._progress}…", "sampling…"], "warn")
        elif self._sample.stacks:
            age = f"{format_duration(max(0, time.time() - self._taken))} ago"
            stacks = plural(len(self._sample.stacks), "distinct stack")
            self.band.show(title, [f"{stacks}, taken {age}", age], "dim")
        else:
            # "failed" would be read as the job's status.
            self.band.show(title, ["not taken"], "bad")


def markers_for(row: Row, stacks: Sequence[Stack]) -> dict[int, list[Marker]]:
    """The row's ranks on its line, and where in that file all stacks end, whoever called them."""
    if not ((here := row.own_frame) and here.line):
        return {}
    ends: dict[int, list[IdSet]] = {}
    for stack in stacks:
        if (frame := own_frame(stack.frames)) and frame.file == here.file and frame.line:
            ends.setdefault(frame.line, []).append(stack.ranks)
    others = union(ends.pop(here.line, ())) - row.ranks
    markers = {line: [Marker(union(sets), "accent")] for line, sets in ends.items()}
    markers[here.line] = [Marker(row.ranks, "warn"), *[Marker(others, "accent")] * bool(others)]
    return markers
