"""The keys that do something with a job, each offered only where its cluster can."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from textual.binding import Binding

from llview_tui.base.text import one_line
from llview_tui.lml.job_table import Spot
from llview_tui.model.actions import Action
from llview_tui.screens.jobs.below import DETAILS, OUTPUT, PROCESSES
from llview_tui.screens.jobs.browser import JobBrowser
from llview_tui.screens.jobs.picks import Pick, fitting, pick
from llview_tui.screens.tab import Hints
from llview_tui.widgets.pane_rule import PaneRule

if TYPE_CHECKING:
    from llview_tui.screens.jobs.acting import Acting

#: By an action's name, the ability that it needs.
_NEEDS = {
    **dict.fromkeys(("actions", "mark", "mark_all"), "control"),
    **dict.fromkeys(("new_job", "resubmit", "fetch"), "launch"),
    **dict.fromkeys(("log", "switch_stream", "next_pane"), "output"),
    **dict.fromkeys(("stacks", "debug"), "debug"),
    **{name: name for name in ("processes", "history", "shell", "cancel", "hold", "release")},
}
_HINTS = (
    *(("/", "filter", ""), ("l", "log", "output"), ("x", "cancel", "cancel")),
    *(("a", "actions", "control"), ("n", "new", "launch"), ("h", "history", "history")),
    *(("s", "sort", ""), ("m", "mine", ""), ("tab", "pane", "output"), ("enter", "details", "")),
    ("w", "stacks", "debug"),
    *(("v", "mark", "control"), ("c", "columns", ""), ("y", "copy id", ""), ("r", "refresh", "")),
    ("^p", "commands", ""),
)


class JobsTab(JobBrowser):
    BINDINGS = [
        Binding("y", "copy_id", "Copy the job's id", priority=True),
        Binding("l", "log", "Log: its output, on the whole screen", priority=True),
        Binding("tab", "next_pane(1)", "The next pane below the table", priority=True),
        Binding("shift+tab", "next_pane(-1)", "The previous pane", priority=True),
        Binding("e", "switch_stream", "Its errors below, or its output", priority=True),
        Binding("P", "processes", "Its steps and processes", priority=True),
        Binding("w", "stacks", "Where is it stuck? The stacks of its ranks", priority=True),
        Binding("D", "debug", "Pause it and debug it", priority=True),
        Binding("v", "mark", "Mark or unmark the row", priority=True),
        Binding("V", "mark_all", "Mark all my jobs that match the filter", priority=True),
        Binding("a", "actions", "All actions on the job, or the marked", priority=True),
        Binding("x", "cancel", "Cancel the job, or the marked", priority=True),
        Binding("H", "hold", "Hold: keep it from starting", priority=True),
        Binding("U", "release", "Release: let it start", priority=True),
        Binding("n", "new_job", "Launch: submit a new job", priority=True),
        Binding("N", "resubmit", "Resubmit it, with changes", priority=True),
        Binding("exclamation_mark", "shell", "A shell on its node", priority=True),
        Binding("F", "fetch", "Fetch its results", priority=True),
    ]

    STANDALONE = ("new_job", "history", "toggle_mine", "columns")
    CHANGING = [
        name for name, needed in _NEEDS.items() if needed not in ("output", "processes", "history")
    ]

    def hints(self) -> Hints:
        if self.typing:
            return super().hints()
        offered = {"", *self.state.abilities}
        renamed = {"h": "queue"} if self.view.history else {}
        hidden = ("x", "m") if self.view.history else ()
        hints = [
            (key, renamed.get(key, words))
            for key, words, ability in _HINTS
            if ability in offered and key not in hidden
        ]
        return [*hints, *self.last_hints()]

    def offers(self, action: str) -> bool:
        needed, states = _NEEDS.get(action), self.session.states
        # The history has what was stored, even where the cluster has never answered.
        if needed == "history":
            return any(needed in one.abilities or (one.problem and not one.user) for one in states)
        return needed is None or needed in states[self.session.current].abilities

    def fits(self, action: str) -> bool:
        return action not in list(Action) or bool(fitting([Action(action)], self._picks()))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.offers(action) and not (self.typing and action == "next_pane")

    def commands(self) -> Iterator[tuple[str, Callable[[], object]]]:
        yield from super().commands()
        for title, action in self.keyless_actions():
            if self.fits(action):
                yield title, partial(self._control, action)

    def keyless_actions(self) -> Iterator[tuple[str, Action]]:
        for action in Action:
            if action in self.state.abilities and action not in _NEEDS:
                yield f"{action.capitalize()}: {action.effect.lower()}", action

    def action_copy_id(self) -> None:
        if self.job:
            self.app.copy_to_clipboard(self.job.id)
            self.notify(f"Copied {one_line(self.job.id, 60)}", timeout=2, markup=False)

    def action_log(self) -> None:
        from llview_tui.screens.output import OutputPane, OutputScreen

        if spot := self.spot:
            pane, monitor = self.below.pane, self.session.monitors[spot.table.cluster]
            stderr = isinstance(pane, OutputPane) and pane.stderr
            self.app.push_screen(OutputScreen(monitor, spot.task, stderr))

    def action_stacks(self) -> None:
        self._launch_on(self.spot, "stacks")

    def action_debug(self) -> None:
        self._launch_on(self.spot, "debug")

    async def action_next_pane(self, step: int) -> None:
        await self._bring_forward(self.below.next_title(step))

    async def action_processes(self) -> None:
        await self._bring_forward(DETAILS if self.below.front == PROCESSES else PROCESSES)

    async def action_switch_stream(self) -> None:
        from llview_tui.screens.output import OutputPane

        if self.below.front != OUTPUT:
            await self._bring_forward(OUTPUT)
        if isinstance(self.below.pane, OutputPane):
            self.below.pane.switch_stream()

    async def on_pane_rule_chosen(self, event: PaneRule.Chosen) -> None:
        await self._bring_forward(event.title)

    async def _bring_forward(self, title: str) -> None:
        await self.below.bring_forward(title)
        self.follower.selected()
        self.update(self.state)

    def action_mark(self) -> None:
        if spot := self.spot:
            picked = pick(spot)
            if self.marks.pop(picked.key, None) is None:
                self.marks[picked.key] = picked
            self.table_view.restyle()
            self.table_view.action_move(1)

    def action_mark_all(self) -> None:
        table, everyones = self.table, self.session.all_users
        spots = (table.spot(index) for index in range(len(table))) if table else ()
        picks = [
            pick(spot, matched=True)
            for spot in spots
            if (everyones or spot.job.user == spot.table.user)
            and not spot.table.is_nested(spot.job)
        ]
        if not picks:
            self.notify("No job of yours is in the table.")
        self.marks.clear()
        self.marks.update((one.key, one) for one in picks)
        self.table_view.restyle()
        self.follower.selected()

    def action_cancel(self) -> None:
        self._control(Action.CANCEL)

    def action_hold(self) -> None:
        self._control(Action.HOLD)

    def action_release(self) -> None:
        self._control(Action.RELEASE)

    def _control(self, action: Action) -> None:
        if acting := self._acting():
            acting.begin(action)

    def action_actions(self) -> None:
        spot = self.spot if self.offers("resubmit") and not self.marks else None
        if acting := self._acting():
            acting.offer(partial(self._launch_on, spot) if spot else None)

    def _picks(self) -> list[Pick]:
        return list(self.marks.values()) or ([pick(self.spot)] if self.spot else [])

    def _acting(self) -> "Acting | None":
        from llview_tui.screens.jobs.acting import Acting

        picks = self._picks()
        return Acting(self.app, self.session, picks, self.fields(), self.unmark) if picks else None

    def action_new_job(self) -> None:
        from llview_tui.screens.launch import new_job

        new_job(self.app, self.session.monitor, partial(self._submitted, self.session.current))

    def action_resubmit(self) -> None:
        self._launch_on(self.spot, "resubmit")

    def action_shell(self) -> None:
        self._launch_on(self.spot, "shell")

    def action_fetch(self) -> None:
        self._launch_on(self.spot, "fetch")

    def _launch_on(self, spot: Spot | None, what: str) -> None:
        from llview_tui.screens import launch

        if spot is None:
            return
        monitor = self.session.monitors[spot.table.cluster]
        if what == "resubmit":
            submitted = partial(self._submitted, spot.table.cluster)
            launch.resubmit_job(self.app, monitor, spot.task, submitted)
        elif what in ("stacks", "debug"):
            from llview_tui.screens.debug import entry

            show = entry.show_stacks if what == "stacks" else entry.offer_session
            show(self.app, self.session, monitor, spot.task)
        elif what == "shell":
            launch.open_shell(self.app, monitor, spot.task)
        else:
            launch.fetch_results(self.app, monitor, spot.task)

    def _submitted(self, cluster: int, job_id: str) -> None:
        self.session.monitors[cluster].expect_change()
        self.call_later(self.await_job, cluster, job_id)
