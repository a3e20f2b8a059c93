"""What the keys that act on jobs lead to. It is loaded when the first of them is pressed."""

from collections.abc import Callable, Sequence

from textual.app import App

from llview_tui.backends.abilities import PARTIAL_SIGNALS, SHELL
from llview_tui.backends.transports.base import Question
from llview_tui.base.text import one_line, plural
from llview_tui.model.actions import Action, Reach, Request, parse_signal
from llview_tui.model.fields import Fields
from llview_tui.model.status import JobStatus
from llview_tui.screens.dialogs import QuestionDialog
from llview_tui.screens.jobs.confirm import ConfirmDialog
from llview_tui.screens.jobs.picks import Pick, choices, fitting
from llview_tui.screens.menu import MenuDialog, Option
from llview_tui.screens.session import Session

#: An action that has a key in the table has the same one here.
_KEYS = dict(zip(Action, "xHUzcrsf", strict=True))
#: Of the tab's own actions, by their names there.
_ON_ONE_JOB = (
    Option("N", "Resubmit", "Launch it again, with changes", "resubmit"),
    Option("!", "Shell", "Open a shell on its node", "shell"),
    Option("F", "Fetch", "Copy its results to this machine", "fetch"),
)
_ON_MY_RUNNING_JOB = (
    Option("w", "Stacks", "Show where its ranks are", "stacks"),
    Option("D", "Debug", "Pause it and debug it", "debug"),
)
_REACHES = (
    Option("a", "All", "The batch script and all that it has started", Reach.ALL),
    Option("b", "Script", "The batch script alone", Reach.SCRIPT),
    Option("s", "Steps", "The steps, and not the batch script", Reach.STEPS),
)


class Acting:
    """It holds the rows as they were when the key was pressed, whatever the table does next."""

    def __init__(
        self,
        app: App[object],
        session: Session,
        picks: Sequence[Pick],
        fields: Fields,
        acted: Callable[[], object],
    ) -> None:
        self._app, self._session, self._picks = app, session, picks
        self._fields, self._acted = fields, acted

    def offer(self, on_one_job: Callable[[str], object] | None) -> None:
        def chosen(value: str | None) -> None:
            if value in set(Action):
                self.begin(Action(value))
            elif value and on_one_job:
                on_one_job(value)

        job, *others = (one.job for one in self._picks)
        title = f"Job {job.label} ({one_line(job.name, 40)})"
        options = [Option(_KEYS[one], one.capitalize(), one.effect, one) for one in self._fitting()]
        if on_one_job:
            shell = job.holds_cpus and SHELL in self._session.monitor.state.abilities
            options += (one for one in _ON_ONE_JOB if one.value != SHELL or shell)
            state = self._session.monitor.state
            if job.status is JobStatus.RUNNING and job.user == state.user:
                options += _ON_MY_RUNNING_JOB * ("debug" in state.abilities)
        title = plural(len(self._picks), "marked row") if others else title
        self._app.push_screen(MenuDialog(title, options), chosen)

    def _fitting(self) -> list[Action]:
        offered = [one for one in Action if one in self._session.monitor.state.abilities]
        # With none, the question says why the job is left alone.
        return fitting(offered, self._picks) or offered

    def begin(self, action: Action) -> None:
        request = Request(action, all_users=self._session.all_users)
        if action is Action.SIGNAL:
            self._ask_for_signal(request, "")
        else:
            self._confirm(request)

    def _ask_for_signal(self, request: Request, problem: str) -> None:
        def answered(text: str | None) -> None:
            if text is None:
                return
            try:
                self._ask_for_reach(request._replace(signal=parse_signal(text)))
            except ValueError as error:
                self._ask_for_signal(request, f"{error}.".replace("write", "Write"))

        question = Question("Which signal?", "Such as USR1, TERM or 10", problem)
        self._app.push_screen(QuestionDialog(question), answered)

    def _ask_for_reach(self, request: Request) -> None:
        def chosen(value: str | None) -> None:
            if value:
                self._confirm(request._replace(reach=Reach(value)))

        if PARTIAL_SIGNALS in self._session.monitor.state.abilities:
            self._app.push_screen(MenuDialog(f"Send {request.signal} to what?", _REACHES), chosen)
        else:
            self._confirm(request)

    def _confirm(self, request: Request) -> None:
        chosen = choices(self._picks, self._fields)
        self._app.push_screen(ConfirmDialog(self._session, request, chosen, self._acted))
