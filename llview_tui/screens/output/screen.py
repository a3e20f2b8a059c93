"""One job's output on the whole screen."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from llview_tui.base.units import format_size
from llview_tui.model.address import with_tasks
from llview_tui.model.elements import Job
from llview_tui.model.fields import Fields
from llview_tui.model.idset import IdSet
from llview_tui.model.outcome import is_over
from llview_tui.model.output import Excerpt, search_pattern
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.monitor.output.paths import row_of
from llview_tui.monitor.output.window import Window
from llview_tui.screens import keys
from llview_tui.screens.filter_bar import FilterBar
from llview_tui.screens.output.feed import Feed, Request
from llview_tui.screens.tab import drained
from llview_tui.widgets.bars import KeyHints, Notice
from llview_tui.widgets.log_header import LogHeader, LogHeading
from llview_tui.widgets.log_view import LogView

_LOOK_SECONDS = 0.5
_COLUMNS_A_STEP = 16
_WHILE_TYPING = ("submit", "back")

_key = partial(Binding, priority=True)


class OutputScreen(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS = [
        _key("j,down", "rows(1)", "Down"),
        _key("k,up", "rows(-1)", "Up"),
        _key("pagedown,space", "pages(1)", "A page down"),
        _key("pageup,b", "pages(-1)", "A page up"),
        _key("g,home", "start", "The start of the file"),
        _key("G,end", "end", "The end of the file, and follow it"),
        _key("slash", "search", "Search the whole file; a capital makes case count"),
        _key("n", "next(False)", "The next match"),
        _key("N", "next(True)", "The match before"),
        _key("e", "switch", "Standard output or standard error"),
        _key("w", "wrap", "Wrap long lines, or cut them"),
        _key("l,right", "columns(1)", "Scroll right"),
        _key("h,left", "columns(-1)", "Scroll left"),
        _key("r", "reload", "Read again now"),
        _key("t", "everywhere('toggle_theme')", "Theme: light or dark"),
        _key("ctrl+z", "everywhere('suspend_process')", "Suspend to the shell"),
        _key("question_mark", "help", "List the keys"),
        _key("ctrl+p", "palette", "Find a command"),
        _key("enter", "submit"),
        _key("escape", "back", "Stop or clear the search; go back"),
        _key("q", "dismiss", "Go back"),
    ]

    def __init__(self, monitor: BackgroundMonitor, job: Job, stderr: bool = False) -> None:
        super().__init__()
        if job.array:
            # Of waiting tasks, the first is the one that will have something to show.
            job = with_tasks(job, IdSet([next(iter(job.array.tasks))])) or job
        self._monitor, self._job = monitor, job
        self._jobs_seen: object = None
        #: Then it is that run which is meant, not a later job with its id.
        self._was_over = is_over(job)
        self._header, self._notice, self._hints = LogHeader(), Notice(), KeyHints()
        self._view = LogView()
        self._feed = Feed(self._view, self._changed)
        self._feed.stderr = stderr
        self._bar = FilterBar("text to find", lambda: Fields((), str))
        self._bar.display = False
        self._wanted = ""
        self._searching = False
        #: What the last search has to say, for as long as its text and the place stay the same.
        self._missed = ""
        self._missed_at: object = None

    def compose(self) -> ComposeResult:
        yield from (self._header, self._notice, self._view, self._bar, self._hints)

    def on_mount(self) -> None:
        self._look()
        self.set_interval(_LOOK_SECONDS, self._look)

    def on_unmount(self) -> None:
        self._jobs_seen = None  # A closed screen stays until garbage is collected.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in _WHILE_TYPING or not self._bar.display

    def action_rows(self, rows: int) -> None:
        self._view.scroll_rows(rows)

    def action_pages(self, pages: int) -> None:
        self._view.scroll_rows(pages * max(1, self._view.size.height - 1))

    def action_columns(self, steps: int) -> None:
        if steps > 0 and self._view.wrapping:
            self._view.set_wrapping(False)
        self._view.scroll_columns(steps * _COLUMNS_A_STEP)

    def action_wrap(self) -> None:
        self._view.set_wrapping(not self._view.wrapping)

    def action_start(self) -> None:
        async def go(window: Window) -> None:
            if self._view.excerpt.start:
                await self._feed.load(partial(window.around, 0))
            self._view.to_start()

        self._jump(go)

    def action_end(self) -> None:
        async def go(window: Window) -> None:
            await self._feed.load(window.tail)
            self._view.to_end()

        self._jump(go)

    def action_switch(self) -> None:
        self._feed.switch_stream()

    def action_reload(self) -> None:
        if self._monitor.state.problem:
            # Only that allows another login.
            self._monitor.refresh()
        self._feed.reload()

    def action_everywhere(self, action: str) -> None:
        """The application keeps its keys from any screen above its own, as from a dialog."""
        getattr(self.app, f"action_{action}")()

    def action_search(self) -> None:
        self._bar.input.value, self._bar.display = "", True
        self.set_focus(self._bar.input)
        self._changed()

    async def action_submit(self) -> None:
        if self._bar.display:
            await drained(self._bar.input)
            self._close_bar(self._bar.input.value.replace("\0", "") or self._wanted)
            self.action_next(backwards=None)

    def action_back(self) -> None:
        if self._bar.display:
            self._close_bar(self._wanted)
        elif self._searching and self._feed.requests:
            self._feed.give_up()
        elif self._wanted:
            self._close_bar("")
        else:
            self.dismiss()

    def action_next(self, backwards: bool | None) -> None:
        if self._wanted:
            self._searching = True
            self._feed.ask(partial(self._search, self._wanted, backwards))

    def action_help(self) -> None:
        from llview_tui.screens.dialogs import HelpDialog

        described = keys.describe_keys(OutputScreen, only=lambda binding: bool(binding.description))
        self.app.push_screen(HelpDialog({"Output": described}))

    async def action_palette(self) -> None:
        from llview_tui.screens import palette

        await palette.offer(self.app, keys.commands_of(self))

    def on_input_changed(self) -> None:
        if self._bar.display:
            self._highlight(self._bar.input.value)

    def _jump(self, go: Request) -> None:
        self._searching = False
        self._feed.give_up()
        self._feed.ask(go)

    def _close_bar(self, wanted: str) -> None:
        self._wanted, self._bar.display = wanted, False
        self.set_focus(None)
        self._highlight(wanted)
        self._changed()

    def _highlight(self, text: str) -> None:
        self._view.highlight(search_pattern(text) if text else None)

    def _from(self, backwards: bool) -> int:
        """The match that was found last if it still shows, or else the edge of the screen."""
        view = self._view
        if view.found is not None and view.top_offset <= view.found < view.bottom_offset:
            return view.found if backwards else view.offset_after(view.found)
        return view.bottom_offset if backwards else view.top_offset

    async def _search(self, text: str, backwards: bool | None, window: Window) -> None:
        """A new search, which has no direction, looks in both."""
        # At the end of a file, the match that is meant is the latest.
        at_end = self._view.following and self._view.top_offset > 0
        ways = [at_end, not at_end] if backwards is None else [backwards]
        found: int | None = None

        async def search(offset: int, backwards: bool) -> Excerpt:
            nonlocal found
            found = await window.search(text, offset, backwards)
            return window.excerpt

        for way in ways:
            await self._feed.load(partial(search, self._from(way), way))
            if found is not None:
                self._view.to_match(found)
                return
        self._feed.requests.clear()
        self._missed = "no match" + {True: " above", False: " below", None: ""}[backwards]
        self._missed_at = self._place

    @property
    def _place(self) -> object:
        view = self._view
        return self._wanted, view.found, view.following or view.top_offset

    def _look(self) -> None:
        jobs, job = self._monitor.state.snapshot.jobs, self._job
        if jobs is not self._jobs_seen:
            self._jobs_seen, same = jobs, jobs.get(job.key)
            # A run that is over may have a successor, which takes a search of the whole queue.
            rows = [same] if same and same.id == job.id and not is_over(same) else jobs.values()
            self._job = (same or job) if self._was_over else row_of(job, rows) or job
            self._feed.show(self._monitor, self._job)

    def _changed(self) -> None:
        feed, view = self._feed, self._view
        size = view.excerpt.size
        place = format_size(size) if size else ""
        if size and not view.following:
            place = f"{min(100, view.bottom_offset * 100 // size)}% of {place}"
        state, tone = feed.state, {"following": "good", "stale": "bad"}.get(feed.state, "dim")
        if self._missed and self._missed_at == self._place:
            state, tone = self._missed, "warn"
        else:
            self._missed = ""
        if feed.requests:
            state, tone = "searching…" if self._searching else "reading…", "warn"
        self._header.show(LogHeading(self._job, feed.stream, feed.path, place, state, tone))
        self._notice.show(feed.stale)
        self._hints.show(self._key_hints())

    def _key_hints(self) -> list[tuple[str, str]]:
        feed, view = self._feed, self._view
        if self._bar.display:
            return [("enter", "find"), ("esc", "cancel")]
        hints = [("/", "search")]
        if self._wanted:
            hints += [("n N", "next, previous"), ("esc", "stop" if feed.requests else "clear")]
        hints.append(("g", "start") if view.following else ("G", "follow" if feed.state else "end"))
        if feed.stream != "output":
            hints.append(("e", "stdout" if feed.stderr else "stderr"))
        hints += [("w", "cut lines")] if view.wrapping else [("w", "wrap"), ("← →", "sideways")]
        return [*hints, ("^p", "commands"), ("?", "help"), ("q", "back")]
