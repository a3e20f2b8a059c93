"""The timeline of a recording, and what its keys do."""

from collections.abc import Callable
from datetime import datetime

from llview_tui.backends.transports.base import Question
from llview_tui.base.units import parse_period
from llview_tui.monitor.replay import Replay
from llview_tui.screens.dialogs import QuestionDialog
from llview_tui.screens.session import Session
from llview_tui.widgets.timeline import Moment, Timeline

_MOVES: dict[str, Callable[[Replay, int], Replay]] = {
    "step": Replay.stepped,
    "leap": Replay.leapt,
    "speed": Replay.faster,
    "play": lambda replay, _: replay.toggled(),
}


class ReplayBar(Timeline):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._day = ""

    def follow(self, replay: Replay) -> None:
        time = datetime.fromtimestamp(replay.frame.time).strftime("%Y-%m-%d %H:%M:%S")
        self._day, speed = time[:10], f"{replay.speed:g}/s"
        state = "playing" if replay.playing else "newest," if replay.at_end else "stopped"
        self.show(
            Moment(time, replay.index, len(replay.frames), f"{state} {speed}", replay.playing)
        )

    def steer(self, move: str, amount: int) -> None:
        if move == "time":
            prompt = f"A time such as 14:30, {self._day} 14:30 or yesterday:"
            self.app.push_screen(QuestionDialog(Question("Go to a time", prompt)), self._go_to)
        else:
            self._session.monitor.steer(lambda replay: _MOVES[move](replay, amount))

    def on_timeline_clicked(self, event: Timeline.Clicked) -> None:
        self._session.monitor.steer(lambda replay: replay.at_fraction(event.fraction))

    def _go_to(self, text: str | None) -> None:
        if not (text := (text or "").strip()):
            return
        hour, colon, rest = text.partition(":")
        whole = f"{self._day} {hour:0>2}:{rest}" if colon and len(hour) <= 2 else text
        try:
            time = parse_period(whole)[1]
        except ValueError as error:
            self.notify(f"That is no time: {error}.", severity="warning", markup=False)
        else:
            self._session.monitor.steer(lambda replay: replay.at_time(time))
