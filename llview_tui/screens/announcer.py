"""Shows the monitors' notices, each once."""

from typing import TYPE_CHECKING

from textual.app import App

from llview_tui.base.text import visible
from llview_tui.model.outcome import Cause, cause
from llview_tui.screens.jobs.messages import saleve_note
from llview_tui.screens.session import Session

if TYPE_CHECKING:
    from llview_tui.monitor.notices import Notice

_SECONDS = {"start": 6, "end": 10, "fail": 20}


class Announcer:
    def __init__(self, app: App[None], session: Session) -> None:
        self._app, self._session = app, session
        #: By cluster, the serial of the last one that was seen.
        self._seen: dict[int, int] = {}

    def announce(self) -> None:
        rings = False
        for cluster, state in enumerate(self._session.states):
            settings = state.config.notices
            for notice in state.notices:
                if notice.serial <= self._seen.get(cluster, 0):
                    continue
                self._seen[cluster] = notice.serial
                if self._was_asked_for(cluster, notice):
                    continue
                if notice.event in settings.events:
                    self._show(cluster, notice)
                    rings |= settings.bell and not notice.late
                if notice.over and "launch" in state.abilities:
                    self._fetch(cluster, notice)
        if rings:
            self._app.bell()

    def _was_asked_for(self, cluster: int, notice: "Notice") -> bool:
        jobs = {(cluster, job.family) for job in notice.jobs}
        return (
            notice.event == "end"
            and all(cause(job) is Cause.CANCELLED for job in notice.jobs)
            and jobs <= self._session.cancelled
        )

    def _show(self, cluster: int, notice: "Notice") -> None:
        titles = [self._session.labels[cluster]] * self._session.several
        one_end = len(notice.jobs) == 1 and notice.event == "end"
        note = saleve_note(notice.jobs[0]) if one_end else ""
        self._app.notify(
            visible(notice.text) + f". {note}" * bool(note),
            title=visible(", ".join(titles + ["While you were away"] * notice.late)),
            severity="error" if notice.event == "fail" else "information",
            timeout=_SECONDS[notice.event],
            markup=False,
        )

    def _fetch(self, cluster: int, notice: "Notice") -> None:
        from llview_tui.screens.launch import fetch_if_configured

        for job in notice.jobs:
            fetch_if_configured(self._app, self._session.monitors[cluster], job)
