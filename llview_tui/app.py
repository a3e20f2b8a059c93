"""Tabs and global keys."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.driver import Driver
from textual.message import Message

from llview_tui.backends.source import Source
from llview_tui.base import pacing
from llview_tui.base.config import Appearance
from llview_tui.base.errors import NoSchedulerError
from llview_tui.base.garbage import collect_in_pauses
from llview_tui.model.snapshot import Snapshot
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.monitor.state import State
from llview_tui.screens import keys, pages, status
from llview_tui.screens.announcer import Announcer
from llview_tui.screens.base_app import BaseApp
from llview_tui.screens.jobs import JobsTab
from llview_tui.screens.session import Session
from llview_tui.screens.tab import Tab, drained
from llview_tui.widgets.bars import Header, KeyHints, Notice, UsageLine
from llview_tui.widgets.latest import Latest

if TYPE_CHECKING:
    from llview_tui.screens.accounting import AccountingTab
    from llview_tui.screens.document.tab import DocumentTab
    from llview_tui.screens.nodes import NodesTab
    from llview_tui.screens.queues import QueuesTab
    from llview_tui.screens.replay import ReplayBar
    from llview_tui.screens.saleve.tab import SaleveTab

_PRESSES = (events.Key, events.MouseDown, events.MouseScrollDown, events.MouseScrollUp)
_TICK_SECONDS = 2.5
_FIRST_ANSWER_SECONDS = 0.25


class LlviewApp(BaseApp):
    CSS = BaseApp.CSS + "Tab { height: 1fr; }"
    BINDINGS = [
        Binding("1", "show_tab(0)", "Jobs", priority=True),
        Binding("2", "show_tab(1)", "Nodes", priority=True),
        Binding("3", "show_tab(2)", "Queues", priority=True),
        Binding("4", "show_tab(3)", "Accounting", priority=True),
        Binding("5", "show_tab(4)", "Saleve", priority=True),
        Binding("0", "next_cluster", "The next cluster", priority=True),
        Binding("r", "refresh_now", "Refresh now", priority=True),
        Binding("p", "toggle_polling", "Polling off or on", priority=True),
        Binding("t", "toggle_theme", "Theme: light or dark", priority=True),
        Binding(
            "left_square_bracket", "replay('step', -1)", "One step back in time", priority=True
        ),
        Binding("right_square_bracket", "replay('step', 1)", "One step forward", priority=True),
        Binding(
            "left_curly_bracket", "replay('leap', -1)", "A tenth of the way back", priority=True
        ),
        Binding("right_curly_bracket", "replay('leap', 1)", "A tenth forward", priority=True),
        Binding("less_than_sign", "replay('speed', -1)", "Play slower", priority=True),
        Binding("greater_than_sign", "replay('speed', 1)", "Play faster", priority=True),
        Binding("T", "replay('time', 0)", "Go to a time", priority=True),
        Binding("question_mark", "help", "Help: list the keys", priority=True),
        Binding("ctrl+p", "palette", "Find a command", priority=True),
        Binding("ctrl+z", "suspend_process", "Suspend to the shell", priority=True),
        Binding("q", "leave", "Quit", priority=True),
        Binding("ctrl+c", "quit", "Quit; in the launch form, go back", priority=True),
    ]

    def __init__(
        self,
        monitors: Sequence[BackgroundMonitor],
        appearance: Appearance | None = None,
        only_mine: bool = False,
        warnings: Sequence[str] = (),
        all_users: bool = False,
        store: Path | None = None,
    ) -> None:
        super().__init__(appearance or Appearance())
        self.session = Session(
            list(monitors), self._warn, self.preferences, all_users=all_users, store=store
        )
        self._announcer = Announcer(self, self.session)
        self._warnings = (*warnings, self.session.preferences.problem)
        self._header, self._notice = Header(), Notice()
        self._usage, self._hints = UsageLine(), KeyHints()
        self.jobs = JobsTab(self.session, only_mine)
        self.nodes: NodesTab | None = None
        self.queues: QueuesTab | None = None
        self.accounting: AccountingTab | None = None
        self.saleve: SaleveTab | None = None
        self.document: DocumentTab | None = None
        self.tab: Tab = self.jobs
        self._pages: Sequence[pages.Page] = pages.OF_A_CLUSTER
        self._page = 0
        self._has_document = False
        self._timeline: ReplayBar | None = None
        self._summariser = Latest(self._usage, self._usage.show)
        self._summarised: Snapshot | None = None
        self._offered: object = None
        self._trying_source = False
        self._shortcut = ""

    def get_driver_class(self) -> type[Driver]:
        class Announcing(super().get_driver_class()):  # type: ignore[misc]
            def process_message(self, message: Message) -> None:
                # On the thread that reads the terminal, so that work makes way a little sooner.
                if isinstance(message, _PRESSES):
                    pacing.key_pressed()
                super().process_message(message)

        return Announcing

    def post_display_hook(self) -> None:
        pacing.frame_drawn()

    def compose(self) -> ComposeResult:
        # Drawing "loading" just before the rows would flicker, and delay them.
        self.session.monitors[0].wait_for_answer(_FIRST_ANSWER_SECONDS)
        yield from (self._header, self._notice, self._usage, self.jobs, self._hints)

    async def on_mount(self) -> None:
        self.jobs.take_focus()
        for monitor in self.session.monitors:
            monitor.attach(partial(self.call_later, self._update), self.ask)
        self.set_interval(_TICK_SECONDS, partial(self.call_later, self._update))
        collect_in_pauses()
        if self.session.store:
            await self._show_page(self._pages.index(pages.ACCOUNTING))
        await self._update()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, _PRESSES) and not event.is_forwarded:
            for monitor in self.session.monitors:
                monitor.key_pressed(time.time())
            if not self.tab.typing:
                await self.tab.catch_up()
        await super().on_event(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While a dialog is open, the keys are its own."""
        ours = {binding.action.partition("(")[0] for binding in keys.own_bindings(LlviewApp)}
        return len(self.screen_stack) == 1 or action not in ours or action == "quit"

    def commands(self) -> Iterator[keys.Command]:
        for node in (self.tab, self):
            for binding in keys.own_bindings(type(node)):
                obvious = binding.action in ("enter", "back", "palette", "quit")
                if not obvious and self._applies(binding) and self.tab.fits(binding.action):
                    run = partial(self.run_action, binding.action, node)
                    yield keys.Command(self._meaning(binding), keys.key_names(binding)[0], run)
        if self.tab.enlarged:
            yield keys.Command("Quit", "ctrl+c", self.exit)
        for title, command in self.tab.commands():
            yield keys.Command(title, "", command)

    def _meaning(self, binding: Binding) -> str:
        if binding.action.startswith("show_tab"):
            return f"The {self._pages[int(binding.key) - 1].title} tab"
        if binding.action == "toggle_polling" and self.session.monitor.state.replay:
            return "Play or stop the recording"
        if binding.action == "leave" and self.tab.enlarged:
            return "Go back"
        return binding.description

    def _applies(self, binding: Binding) -> bool:
        if binding.action.startswith("replay"):
            return self.session.monitor.state.replay is not None
        if binding.action.startswith("show_tab"):
            return int(binding.key) <= len(self._pages)
        if binding.action == "next_cluster":
            return self.session.several
        return self.tab.offers(binding.action.partition("(")[0])

    async def action_next_cluster(self) -> None:
        session = self.session
        if session.several:
            session.current, session.selection = (session.current + 1) % len(session.monitors), None
            await self._update()
            self.tab.shown()

    async def action_show_tab(self, index: int) -> None:
        if index < len(self._pages):
            # A move of the cursor just before this key may not have been noted yet.
            await drained(self.tab.main)
            await drained(self.tab)
            await self._show_page(index)
            await self._update()

    async def _show_page(self, index: int) -> None:
        self._page, page = index, self._pages[index]
        self.tab.display = False
        self.tab = await self._tab_for(page)
        self.tab.display = True
        if self.document and page.view:
            self.document.update(self.session.monitor.state)
            await self.document.open(page.view)
        self.tab.take_focus()
        self.tab.shown()

    async def _tab_for(self, page: pages.Page) -> Tab:
        """The code of each is loaded only when it is first shown."""
        if page.view:
            if self.document is None:
                from llview_tui.screens.document.tab import DocumentTab

                self.document = DocumentTab(self.session)
                await self.mount(self.document, after=self.jobs)
            return self.document
        if page == pages.NODES:
            if self.nodes is None:
                from llview_tui.screens.nodes import NodesTab

                self.nodes = NodesTab(self.session)
                await self.mount(self.nodes, after=self.jobs)
            return self.nodes
        if page == pages.QUEUES:
            if self.queues is None:
                from llview_tui.screens.queues import QueuesTab

                self.queues = QueuesTab(self.session)
                await self.mount(self.queues, after=self.jobs)
            return self.queues
        if page == pages.ACCOUNTING:
            if self.accounting is None:
                from llview_tui.screens.accounting import AccountingTab

                self.accounting = AccountingTab(self.session)
                await self.mount(self.accounting, after=self.jobs)
            return self.accounting
        if page == pages.SALEVE:
            if self.saleve is None:
                from llview_tui.screens.saleve.tab import SaleveTab

                self.saleve = SaleveTab(self.session)
                await self.mount(self.saleve, after=self.jobs)
            return self.saleve
        return self.jobs

    def action_replay(self, move: str, amount: int) -> None:
        if self._timeline and self._timeline.display:
            self._timeline.steer(move, amount)

    def action_refresh_now(self) -> None:
        turns = [monitor.refresh() for monitor in self.session.monitors]
        wait, state = turns[self.session.current] - time.time(), self.session.monitor.state
        self.tab.reload()
        if (limit := state.config.limits.min_interval_seconds) and wait > 2:
            self.notify(
                f"The site allows a refresh every {limit:g} s. The next is in {wait:.0f} s."
            )

    def action_toggle_polling(self) -> None:
        if self.session.monitor.state.replay:
            self.action_replay("play", 0)
        else:
            paused = not self.session.monitor.state.paused
            for monitor in self.session.monitors:
                monitor.set_paused(paused)

    def action_help(self) -> None:
        from llview_tui.screens.dialogs import HelpDialog

        bindings = filter(self._applies, keys.own_bindings(LlviewApp))
        everywhere = {keys.key_names(one)[0]: self._meaning(one) for one in bindings}
        ways_out = [(key, everywhere.pop(key)) for key in ("q", "ctrl+p")]
        own = keys.describe_keys(*self.tab.key_owners(), only=self._applies)
        sections = {
            "This tab": [*ways_out, *keys.hinted_first(own, self.tab.hints())],
            "Marks": self.tab.LEGEND,
            "Everywhere": list(everywhere.items()),
            "Filters": [*keys.FILTER_HELP, ("Fields", " ".join(f.name for f in self.tab.fields()))],
        }
        self.push_screen(HelpDialog(sections))

    async def action_palette(self) -> None:
        from llview_tui.screens import elsewhere, palette

        async def show(index: int) -> Tab:
            await self.action_show_tab(index)
            return self.tab

        others = elsewhere.commands(self.tab, self.jobs, self._pages, show)
        await palette.offer(self, [*self.commands(), *others])

    def action_leave(self) -> None:
        if self.tab.enlarged:
            self.tab.shrink_pane()
        else:
            self.exit()

    async def on_header_tab_clicked(self, event: Header.TabClicked) -> None:
        await self.action_show_tab(event.tab)

    def on_tab_hints_changed(self) -> None:
        self._hints.show(self.tab.hints())

    async def on_tab_changed(self) -> None:
        await self._update()

    async def on_tab_page_wanted(self, event: Tab.PageWanted) -> None:
        await self.action_show_tab(event.index)

    async def on_tab_jobs_wanted(self, event: Tab.JobsWanted) -> None:
        if pages.JOBS in self._pages:
            await self.jobs.show_matching(event.filter)
        await self.action_show_tab(0)

    async def _update(self) -> None:
        state, now = self.session.monitor.state, time.time()
        await self._follow_pages(state)
        await self._follow_replay(state)
        titles = tuple(page.title for page in self._pages)
        self._header.show(status.heading(self.session, titles, self._page, now))
        self._notice.show(self.tab.notice() or status.notices(self.session))
        jobs = self.jobs if pages.JOBS in self._pages else None
        tabs = (jobs, self.nodes, self.queues, self.accounting, self.saleve, self.document)
        for tab in filter(None, tabs):
            tab.update(state)
        self._hints.show(self.tab.hints())
        if state.snapshot is not self._summarised:
            self._summarised = state.snapshot
            self._summariser.request(lambda: UsageLine.condensed(status.summary(state)))
        for warning in chain(self._warnings, *map(status.warnings, self.session.states)):
            self._warn(warning)
        self._announcer.announce()
        # Neither sweeps nor a store that was named need a batch system.
        content = self.tab is self.saleve or (self.session.store and self.tab is self.accounting)
        if not self.session.several and not content:
            self._offer_sources(state)

    async def _follow_pages(self, state: State) -> None:
        """A document has its own tabs, and its next version may have others."""
        if self.session.several:
            return
        earlier, self._pages = self._pages[self._page], pages.pages(state)
        index = min(self._page, len(self._pages) - 1)
        if state.edition and not self._has_document:
            self._has_document, index = True, self._page or pages.first_with_content(state)
        if index != self._page or self._pages[index] != earlier:
            await self._show_page(index)

    async def _follow_replay(self, state: State) -> None:
        if state.replay and self._timeline is None:
            from llview_tui.screens.replay import ReplayBar

            self._timeline = ReplayBar(self.session)
            await self.mount(self._timeline, before=self._hints)
        if self._timeline:
            self._timeline.display = state.replay is not None
            if state.replay:
                self._timeline.follow(state.replay)

    def _offer_sources(self, state: State) -> None:
        """Where there is no batch system, and again if the host that was then typed fails."""
        if self._shortcut and state.jobs_taken is not None:
            self.notify(f"Next time: llview-tui {self._shortcut}", timeout=10, markup=False)
            self._shortcut = ""
        problem = state.problem
        if problem is None or problem is self._offered or state.jobs_taken is not None:
            return
        if isinstance(problem, NoSchedulerError) or self._trying_source:
            from llview_tui.screens.dialogs import WelcomeDialog

            self._offered, self._trying_source = problem, False
            dialog = WelcomeDialog(problem.cause, self.session.monitor.source)
            self.push_screen(dialog, self._change_source)

    def _change_source(self, source: Source | None) -> None:
        from llview_tui.screens.dialogs import flags_for

        if source:
            self._trying_source = True
            self._shortcut = flags_for(source)
            self.session.monitor.stop()
            self.session.monitors[0] = BackgroundMonitor(source)
            self.session.monitor.attach(partial(self.call_later, self._update), self.ask)
